//! From other people's tables to the catalogue's own.

mod eu;
mod identity;
mod larsen;
mod nite;
mod spange;

use std::collections::{BTreeMap, BTreeSet};
use std::io::Cursor;

use identity::{Register, Structure};

use super::cache::Tables;
use super::codes::{CMR, Codes, from_nite};
use super::{Dataset, Source};
use crate::table::{Cell, Format, Table, Text, Writer};
use crate::{Catalogue, Error, HazardCode, Property, Result};

/// What the tables read so far say about the catalogue's compounds.
pub(super) struct Import<'a> {
    catalogue: &'a Catalogue,
    register: Register<'a>,
    /// No codes means "not classified". A source that does not know has no entry.
    codes: BTreeMap<(Structure<'a>, Dataset), Codes>,
    candidate_list: BTreeSet<Structure<'a>>,
    gsk: Vec<(Structure<'a>, Vec<Option<f64>>)>,
    /// By the compound's key, since stereoisomers do not share measurements.
    measurements: BTreeMap<(&'a str, Property), f64>,
}

/// The structures that a table says something about.
type Covered<'a> = BTreeSet<Structure<'a>>;

impl<'a> Import<'a> {
    pub(super) fn new(catalogue: &'a Catalogue) -> Self {
        Self {
            catalogue,
            register: Register::new(catalogue),
            codes: BTreeMap::new(),
            candidate_list: BTreeSet::new(),
            gsk: Vec::new(),
            measurements: BTreeMap::new(),
        }
    }

    /// Reads every sheet of a source, and counts the structures that it covers.
    pub(super) fn read(&mut self, source: &Source, bytes: Vec<u8>) -> Result<usize> {
        let (key, read): (_, fn(&mut Self, Table) -> Result<Covered<'a>>) = match source.dataset {
            Dataset::Larsen => (larsen::CAS, larsen::read),
            Dataset::ClpAnnexVi => (eu::CAS, eu::read_annex_vi),
            Dataset::Svhc => (eu::CAS, eu::read_candidate_list),
            Dataset::Nite => (nite::CAS, nite::read),
            Dataset::Spange => (spange::SMILES, spange::read),
            Dataset::Catechol => return Ok(0),
        };
        let text = Text::new(source.file(), Cursor::new(bytes))?;
        let mut covered = Covered::new();
        for table in Table::sheets(source.file(), text, &[key], usize::MAX)? {
            covered.extend(read(self, table)?);
        }
        Ok(covered.len())
    }

    fn add_codes(&mut self, dataset: Dataset, structures: &Covered<'a>, codes: &Codes) {
        for &structure in structures {
            self.codes.entry((structure, dataset)).or_default().extend(codes);
        }
    }

    pub(super) fn into_tables(self) -> Result<Tables> {
        let (mut unmerged, mut hazards, mut listings) = (Vec::new(), Vec::new(), Vec::new());
        for (&(structure, dataset), codes) in &self.codes {
            let (key, source) = (structure.key, dataset.id());
            unmerged.push(text_row(&[key, &joined(codes), source]));

            let is_complete = dataset == Dataset::Larsen;
            let in_larsen = self.codes.contains_key(&(structure, Dataset::Larsen));
            let counted = match dataset {
                Dataset::Nite => &from_nite(codes, structure.flat_smiles, in_larsen),
                _ => codes,
            };
            if is_complete || !counted.is_empty() {
                hazards.push(text_row(&[key, &joined(counted), source, &is_complete.to_string()]));
            }
            let cmr = joined(CMR.iter().filter(|code| codes.contains(code)));
            if matches!(dataset, Dataset::ClpAnnexVi | Dataset::Svhc) && !cmr.is_empty() {
                listings.push(text_row(&[key, "eu_cmr", &cmr, source]));
            }
        }
        listings.extend(self.candidate_list.iter().map(|structure| {
            text_row(&[structure.key, "reach_candidate", "listed", Dataset::Svhc.id()])
        }));

        let number = |value| Cell::Number(value, 0);
        let greenness = self.gsk.iter().map(|(structure, scores)| {
            let scores = scores.iter().map(|score| score.map_or(Cell::Empty, number));
            [structure.key.into(), Dataset::Larsen.id().into()].into_iter().chain(scores).collect()
        });
        let gsk_headings = [&["gsk_source"][..], &larsen::GSK.map(|(_, ours)| ours)].concat();
        let measurements = self.measurements.iter().map(|(&(key, property), &value)| {
            vec![key.into(), property.id().into(), number(value), Dataset::Spange.id().into()]
        });
        Ok(Tables::from([
            csv("hazards.csv", &["h_codes", "source", "complete"], hazards)?,
            csv("hazards_by_source.csv", &["h_codes", "source"], unmerged)?,
            csv("listings.csv", &["list", "value", "source"], listings)?,
            csv("greenness.csv", &gsk_headings, greenness)?,
            csv("measurements.csv", &["property", "value", "source"], measurements)?,
        ]))
    }
}

fn text_row(cells: &[&str]) -> Vec<Cell> {
    cells.iter().copied().map(Cell::from).collect()
}

fn joined<'c>(codes: impl IntoIterator<Item = &'c HazardCode>) -> String {
    codes.into_iter().map(HazardCode::to_string).collect::<Vec<_>>().join("|")
}

/// A table whose first column is the key.
fn csv(
    name: &str,
    headings: &[&str],
    rows: impl IntoIterator<Item = Vec<Cell>>,
) -> Result<(String, Vec<u8>)> {
    let headings = ["inchikey"].iter().chain(headings).map(|&heading| heading.into()).collect();
    let bytes = Writer::new(Vec::new(), Format::Csv, headings).and_then(|mut writer| {
        rows.into_iter().try_for_each(|row| writer.row(row))?;
        writer.finish()
    });
    Ok((name.into(), bytes.map_err(|error| Error::file(name, error))?))
}
