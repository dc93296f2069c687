//! What is on record about a compound's hazards.

mod code;
mod listing;

use std::collections::{BTreeMap, BTreeSet};

use serde::ser::{Serialize, SerializeStruct, Serializer};

pub use code::HazardCode;
pub use listing::{Chem21, Chem21Rank, Listing};

/// How much is known. No level means "safe".
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Record {
    /// Nobody's assessment is on file.
    None,
    /// Some hazard codes, a CHEM21 rank or ICH class 3. There may be other hazards.
    Partial,
    /// One source's whole classification.
    Complete,
}

/// A compound's hazard codes, listings and scores. The default is "no record".
///
/// Everything that adds to it keeps the worse of two findings, so more data never removes a hazard.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Hazards {
    codes: BTreeSet<HazardCode>,
    complete: bool,
    listings: BTreeSet<Listing>,
    chem21: Option<Chem21>,
    gsk: BTreeMap<String, u8>,
    sources: BTreeSet<String>,
}

impl Hazards {
    /// How much is known. ICH class 2 or an exposure limit alone is no assessment.
    pub fn record(&self) -> Record {
        let is_assessed = !self.codes.is_empty()
            || self.chem21.is_some()
            || self.listings.contains(&Listing::IchClass(3));
        match (self.complete, is_assessed) {
            (true, _) => Record::Complete,
            (false, true) => Record::Partial,
            (false, false) => Record::None,
        }
    }

    /// Whether nothing on record speaks of health, as when a partial record holds only "flammable".
    pub fn is_health_unknown(&self) -> bool {
        !(self.complete
            || self.codes.iter().any(|code| code.series() == Some(3))
            || self.chem21.is_some()
            || self.listings.contains(&Listing::IchClass(3)))
    }

    /// The GHS hazard statements on record.
    pub fn codes(&self) -> &BTreeSet<HazardCode> {
        &self.codes
    }

    /// Whether `code` is on record.
    pub fn has(&self, code: HazardCode) -> bool {
        self.codes.contains(&code)
    }

    /// The official lists on which the compound is known to be.
    pub fn listings(&self) -> &BTreeSet<Listing> {
        &self.listings
    }

    /// The verdict of the CHEM21 solvent guide.
    pub fn chem21(&self) -> Option<Chem21> {
        self.chem21
    }

    /// GSK's scores by category, from 1 to 10 (best).
    pub fn gsk(&self) -> &BTreeMap<String, u8> {
        &self.gsk
    }

    /// The ids of the sources behind all of this.
    pub fn sources(&self) -> &BTreeSet<String> {
        &self.sources
    }

    /// Adds hazard statements; `complete` says that they are a source's whole classification.
    pub fn add_codes(&mut self, codes: impl IntoIterator<Item = HazardCode>, complete: bool) {
        self.codes.extend(codes);
        self.complete |= complete;
    }

    /// Adds a listing.
    pub fn add_listing(&mut self, listing: Listing) {
        self.listings.insert(listing);
    }

    /// Adds a CHEM21 verdict.
    pub fn add_chem21(&mut self, verdict: Chem21) {
        self.chem21 = Some(self.chem21.map_or(verdict, |held| held.worse(verdict)));
    }

    /// Adds one of GSK's scores.
    pub fn add_gsk(&mut self, category: &str, score: u8) {
        let held = self.gsk.entry(category.into()).or_insert(score);
        *held = score.min(*held);
    }

    /// Credits a source.
    pub fn add_source(&mut self, source: &str) {
        self.sources.insert(source.into());
    }

    /// Adds all of `other`.
    pub fn merge(&mut self, other: &Self) {
        self.add_codes(other.codes.iter().copied(), other.complete);
        self.listings.extend(other.listings.iter().cloned());
        self.sources.extend(other.sources.iter().cloned());
        if let Some(verdict) = other.chem21 {
            self.add_chem21(verdict);
        }
        for (category, &score) in &other.gsk {
            self.add_gsk(category, score);
        }
    }
}

impl Serialize for Hazards {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Hazards", 7)?;
        fields.serialize_field("record", &self.record())?;
        fields.serialize_field("health_unknown", &self.is_health_unknown())?;
        fields.serialize_field("h_codes", &self.codes)?;
        fields.serialize_field("listings", &self.listings)?;
        fields.serialize_field("chem21", &self.chem21)?;
        fields.serialize_field("gsk", &self.gsk)?;
        fields.serialize_field("sources", &self.sources)?;
        fields.end()
    }
}
