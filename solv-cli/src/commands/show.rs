//! Estimates and hazards as table cells.

use std::fmt::Display;

use solv_data::table::Cell;
use solv_data::{Estimate, Hazards, Listing, Record};

pub const ZERO_CELSIUS: f64 = 273.15;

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
    let known = joined(codes.into_iter().chain(unclassified).chain(rank).chain(listings), "; ");
    if known.is_empty() { "unknown".into() } else { known }
}
