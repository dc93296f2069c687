use std::fmt;
use std::str::FromStr;

use serde::{Serialize, Serializer};

use crate::{Error, Result};

/// A place on an official list.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Listing {
    /// Carcinogenic, mutagenic or toxic to reproduction, category 1, in the EU.
    EuCmr,
    /// Proposed for that classification.
    EuCmrProposed,
    /// A substance of very high concern under REACH.
    ReachCandidate,
    /// IARC group 1: carcinogenic.
    Iarc1,
    /// IARC group 2A: probably carcinogenic.
    Iarc2A,
    /// IARC group 2B: possibly carcinogenic.
    Iarc2B,
    /// IARC group 3: not classifiable.
    Iarc3,
    /// A known or reasonably anticipated carcinogen in the US National Toxicology Program's report.
    Ntp,
    /// The ICH Q3C class of a residual solvent, from 1 (avoid) to 3 (low toxic potential).
    IchClass(u8),
    /// An occupational exposure limit or skin notation, in words.
    Exposure(String),
}

impl Listing {
    /// Reads the `list` and `value` cells of a row of `listings.csv`.
    pub(crate) fn parse(list: &str, value: &str) -> Result<Self> {
        Ok(match (list.to_lowercase().as_str(), value.to_lowercase().as_str()) {
            ("eu_cmr", _) => Self::EuCmr,
            ("eu_cmr_proposed", _) => Self::EuCmrProposed,
            ("reach_candidate", "listed") => Self::ReachCandidate,
            ("iarc_group", "1") => Self::Iarc1,
            ("iarc_group", "2a") => Self::Iarc2A,
            ("iarc_group", "2b") => Self::Iarc2B,
            ("iarc_group", "3") => Self::Iarc3,
            ("ntp", "known" | "reasonably_anticipated") => Self::Ntp,
            ("ich_q3c_class", "1") => Self::IchClass(1),
            ("ich_q3c_class", "2") => Self::IchClass(2),
            ("ich_q3c_class", "3") => Self::IchClass(3),
            ("ontario_skin", "true") => Self::Exposure("absorbed through skin".into()),
            ("ontario_twa_ppm", limit) => Self::exposure_limit(limit, "ppm"),
            ("ontario_twa_mg_m3", limit) => Self::exposure_limit(limit, "mg/m³"),
            // An unknown list might be a severe one, so it cannot be passed over.
            _ => return Err(Error::value(&format!("{list} = {value}"), "a known listing")),
        })
    }

    fn exposure_limit(limit: &str, unit: &str) -> Self {
        Self::Exposure(format!("exposure limit {} {unit}", limit.replace(',', ".")))
    }
}

impl fmt::Display for Listing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::EuCmr => "EU CMR",
            Self::EuCmrProposed => "EU CMR proposed",
            Self::ReachCandidate => "REACH candidate list",
            Self::Iarc1 => "IARC 1",
            Self::Iarc2A => "IARC 2A",
            Self::Iarc2B => "IARC 2B",
            Self::Iarc3 => "IARC 3",
            Self::Ntp => "NTP carcinogen",
            Self::IchClass(class) => return write!(f, "ICH class {class}"),
            Self::Exposure(words) => words,
        })
    }
}

impl Serialize for Listing {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The verdict of the CHEM21 guide (Prat et al., Green Chem. 2016). Scores run from 1 (best) to 10.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Chem21 {
    /// The ranking after discussion, or the default one where there was no discussion.
    pub rank: Chem21Rank,
    /// The safety score.
    pub safety: Option<u8>,
    /// The health score.
    pub health: Option<u8>,
    /// The environment score.
    pub environment: Option<u8>,
}

impl Chem21 {
    pub(super) fn worse(self, other: Self) -> Self {
        Self {
            rank: self.rank.max(other.rank),
            safety: self.safety.max(other.safety),
            health: self.health.max(other.health),
            environment: self.environment.max(other.environment),
        }
    }
}

/// CHEM21's four ranks, from best to worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Chem21Rank {
    /// To be tried first.
    Recommended,
    /// Usable in the laboratory; scale-up needs specific measures.
    Problematic,
    /// Substitution is a priority.
    Hazardous,
    /// To be avoided even in the laboratory.
    HighlyHazardous,
}

impl FromStr for Chem21Rank {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        [Self::Recommended, Self::Problematic, Self::Hazardous, Self::HighlyHazardous]
            .into_iter()
            .find(|rank| rank.to_string() == text.trim().to_lowercase().replace(['_', '-'], " "))
            .ok_or_else(|| Error::value(text, "a CHEM21 rank"))
    }
}

impl fmt::Display for Chem21Rank {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Recommended => "recommended",
            Self::Problematic => "problematic",
            Self::Hazardous => "hazardous",
            Self::HighlyHazardous => "highly hazardous",
        })
    }
}
