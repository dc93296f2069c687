//! Hazard codes in other people's text, and the rule by which sources are merged.

use std::collections::BTreeSet;

use crate::HazardCode;

pub(super) type Codes = BTreeSet<HazardCode>;

/// Mutagenic, carcinogenic and toxic to reproduction, category 1.
pub(super) const CMR: [HazardCode; 3] =
    [HazardCode::h(340), HazardCode::h(350), HazardCode::h(360)];

/// The codes among other words, as in `H372 ** (liver)` or `H300+H310 (12%): Fatal`.
pub(super) fn codes_in(text: &str) -> Codes {
    text.split(|c: char| !c.is_ascii_alphanumeric()).filter_map(|word| word.parse().ok()).collect()
}

/// The part of NITE's classification that joins a record.
///
/// NITE is far stricter than the EU, so beside another source's whole classification only its
/// gravest findings count. Ethanol gets none: NITE alone gives it H350 and H360.
pub(super) fn from_nite(codes: &Codes, flat_smiles: &str, is_classified_elsewhere: bool) -> Codes {
    const ETHANOL: &str = "CCO";
    let counts = |code: &HazardCode| {
        flat_smiles != ETHANOL && (!is_classified_elsewhere || CMR.contains(code))
    };
    codes.iter().copied().filter(counts).collect()
}
