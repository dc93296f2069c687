//! Estimates and hazards as table cells.

use std::fmt::Display;

use serde_json::{Value, json};
use solv_data::table::Cell;
use solv_data::{Catalogue, Compound, Estimate, Hazards, Listing, Property, Record, ZERO_CELSIUS};
use solv_rank::Analogue;

/// The decimals that show an uncertainty to two significant figures.
pub fn decimals(sd: f64) -> usize {
    (1.0 - sd.log10().floor()).clamp(0.0, 12.0) as usize
}

pub fn count(count: usize) -> Cell {
    Cell::Number(count as f64, 0)
}

pub fn joined(items: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

/// The headings of [`estimate_cells`].
pub fn estimate_headings(id: &str) -> [String; 3] {
    [id.into(), format!("{id}_sd"), format!("{id}_origin")]
}

/// The value, its standard deviation and its origin.
pub fn estimate_cells(estimate: Option<&Estimate>) -> [Cell; 3] {
    let Some(estimate) = estimate else { return [Cell::Empty, Cell::Empty, Cell::Empty] };
    let origin = if estimate.is_extrapolated() { "extrapolated" } else { estimate.origin.kind() };
    let decimals = decimals(estimate.sd);
    [Cell::Number(estimate.value, decimals), Cell::Number(estimate.sd, decimals), origin.into()]
}

pub fn record(hazards: &Hazards) -> &'static str {
    match hazards.record() {
        Record::None => "no record",
        Record::Partial => "partial",
        Record::Complete => "complete",
    }
}

/// All that is on record, in a few words. It is never blank, which would look safe.
pub fn hazards(hazards: &Hazards) -> String {
    let codes = Some(joined(hazards.codes(), " ")).filter(|codes| !codes.is_empty());
    let unclassified = (codes.is_none() && hazards.record() == Record::Complete)
        .then(|| "not classified by its source".into());
    let rank = hazards.chem21().map(|verdict| format!("CHEM21 {}", verdict.rank));
    // A limit matters most where it is all that is known.
    let is_shown = |listing: &&Listing| match listing {
        Listing::Iarc3 => false,
        Listing::Exposure(_) => hazards.record() == Record::None,
        _ => true,
    };
    let listings = hazards.listings().iter().filter(is_shown).map(Listing::to_string);
    let worst = hazards.gsk().values().min().map(|score| format!("GSK worst {score}/10"));
    let known = joined(
        codes.into_iter().chain(unclassified).chain(rank).chain(worst).chain(listings),
        "; ",
    );
    match hazards.record() {
        _ if known.is_empty() => "unknown".into(),
        Record::Partial if hazards.is_health_unknown() => known + "; health hazards unknown",
        _ => known,
    }
}

/// [`hazards`], led by a warning if the compound resembles a hazardous one.
pub fn hazards_or_analogue(record: &Hazards, analogue: Option<&Analogue>) -> String {
    let warning =
        analogue.map(|Analogue { of, reason, .. }| format!("LIKE {} ({reason})", of.name()));
    joined(warning.into_iter().chain([hazards(record)]), "; ")
}

pub fn analogue_json(Analogue { of, reason, similarity }: &Analogue) -> Value {
    json!({ "name": of.name(), "smiles": of.smiles(), "reason": reason, "similarity": similarity })
}

/// What is known of a compound, followed by the fields of the object `more`.
pub fn compound_json(compound: &Compound, mut more: Value) -> Value {
    more["name"] = compound.name().into();
    more["smiles"] = compound.smiles().into();
    more["cas"] = compound.cas().into();
    more["properties"] = json!(compound.profile());
    more["hazards"] = json!(compound.hazards());
    more
}

/// A boiling or flash point for a reader: `~` if predicted, `?` if not even that can be trusted.
pub fn celsius(compound: &Compound, property: Property) -> Cell {
    let text = match compound.profile().get(property) {
        Some(point) if !point.is_extrapolated() => {
            let degrees = (point.value - ZERO_CELSIUS).round() as i64;
            format!("{}{degrees}", if point.is_measured() { "" } else { "~" })
        }
        _ => "?".into(),
    };
    format!("{text:>5}").into()
}

pub fn percent(share: f64) -> Cell {
    Cell::Number(100.0 * share, 0)
}

/// Which hazard records and measurements are behind a result.
pub fn data_note(catalogue: &Catalogue) -> String {
    format!("Data: {}.", catalogue.datasets().join("; "))
}
