//! The JSON of PubChem's PUG REST and PUG-View services.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::answer::Classification;
use crate::online::codes::codes_in;

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct FaultReply {
    pub fault: Fault,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Fault {
    pub code: String,
    #[serde(default)]
    pub message: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct PropertyReply {
    pub property_table: PropertyTable,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct PropertyTable {
    pub properties: Vec<Properties>,
}

#[derive(Deserialize)]
pub(super) struct Properties {
    /// Zero for a valid structure that PubChem does not hold.
    #[serde(rename = "CID", default)]
    pub cid: u64,
    #[serde(rename = "Title")]
    pub title: Option<String>,
    #[serde(rename = "SMILES")]
    pub smiles: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct ViewReply {
    pub record: Record,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
pub(super) struct Record {
    #[serde(rename = "RecordNumber")]
    pub cid: u64,
    #[serde(default)]
    section: Vec<Section>,
    #[serde(default)]
    reference: Vec<Reference>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Section {
    #[serde(rename = "TOCHeading")]
    heading: String,
    section: Vec<Section>,
    information: Vec<Information>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Information {
    reference_number: u32,
    name: String,
    value: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Value {
    string_with_markup: Vec<Markup>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Markup {
    string: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Reference {
    reference_number: u32,
    source_name: String,
}

impl Record {
    /// Each depositor's part of the section "GHS Classification".
    pub(super) fn classifications(&self) -> Vec<Classification> {
        let mut by_reference = BTreeMap::<_, Vec<_>>::new();
        let mut sections: Vec<_> = self.section.iter().collect();
        while let Some(section) = sections.pop() {
            sections.extend(&section.section);
            if section.heading == "GHS Classification" {
                for item in &section.information {
                    by_reference.entry(item.reference_number).or_default().push(item);
                }
            }
        }
        by_reference.iter().map(|(&number, items)| self.classification(number, items)).collect()
    }

    fn classification(&self, number: u32, items: &[&Information]) -> Classification {
        let reference = self.reference.iter().find(|r| r.reference_number == number);
        let statements = items.iter().filter(|item| item.name == "GHS Hazard Statements");
        let statements: Vec<_> = statements.flat_map(|item| item.lines()).collect();
        let says_unclassified = statements.iter().any(|s| s.eq_ignore_ascii_case("Not Classified"));
        let reports = items.iter().flat_map(|item| item.lines()).find_map(unclassified_reports);
        Classification {
            depositor: reference.map(|r| r.source_name.clone()).unwrap_or_default(),
            codes: statements.into_iter().flat_map(codes_in).collect(),
            unclassified_reports: reports.filter(|_| says_unclassified).unwrap_or(0),
        }
    }
}

impl Information {
    fn lines(&self) -> impl Iterator<Item = &str> {
        self.value.string_with_markup.iter().map(|markup| markup.string.trim())
    }
}

/// The 30 of "Reported as not meeting GHS hazard criteria by 30 of 31 companies".
fn unclassified_reports(line: &str) -> Option<u32> {
    let (_, rest) = line.split_once("not meeting GHS hazard criteria")?;
    rest.split_whitespace().nth(1)?.parse().ok()
}
