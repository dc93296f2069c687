use std::collections::HashSet;

use anyhow::Result;
use serde_json::json;
use solv_data::online::{Cache, Imported, PubChem};
use solv_data::{Record, table};

use super::fetch;
use crate::commands::show;
use crate::context::Context;
use crate::output::{Format, OutputArgs, table_bytes};

pub fn run(context: &Context, output: &OutputArgs) -> Result<()> {
    let (catalogue, cache) = (context.catalogue()?, context.cache());
    let mut sources = cache.as_ref().map(Cache::imported).transpose()?.unwrap_or_default();
    let answers = cache.as_ref().map(Cache::pubchem_answers).transpose()?.unwrap_or_default();
    let has_fetched = !sources.is_empty();
    if !answers.is_empty() {
        sources.push(Imported {
            source: "pubchem".into(),
            title: format!("PubChem's answers to {} look-ups", answers.len()),
            terms: PubChem::TERMS.into(),
            sha256: String::new(),
            structures: answers.iter().filter_map(|a| a.smiles()).collect::<HashSet<_>>().len(),
        });
    }
    let compounds = catalogue.compounds();
    let [complete, partial, none] = [Record::Complete, Record::Partial, Record::None]
        .map(|record| compounds.iter().filter(|c| c.hazards().record() == record).count());
    let folder = cache.map(|cache| cache.folder().display().to_string());
    let rows = sources.iter().map(fetch::cells).collect();

    if output.format() != Format::Table {
        let json = json!({
            "cache": folder, "datasets": catalogue.datasets(), "compounds": compounds.len(),
            "hazard_records": { "complete": complete, "partial": partial, "none": none },
            "sources": sources,
        });
        return output.document(&json, &fetch::HEADINGS, rows);
    }
    let mut text = format!(
        "Data: {}\nCache: {}\n\
         Hazard records: {} of {} compounds ({complete} complete, {partial} partial)\n",
        show::joined(catalogue.datasets(), ", "),
        folder.as_deref().unwrap_or("not used"),
        complete + partial,
        compounds.len(),
    );
    if !sources.is_empty() {
        let table = table_bytes(table::Format::Text, &fetch::HEADINGS, rows)?;
        text += &format!("\n{}\nTerms\n", String::from_utf8(table)?);
        text.extend(sources.iter().map(|source| format!("{}: {}\n", source.source, source.terms)));
    }
    if !has_fetched && folder.is_some() {
        text += "\n`solv data fetch` downloads fuller hazard records.\n";
    }
    output.text(&text)
}
