use std::collections::BTreeSet;

use solv_data::{Chem21Rank, HazardCode, Hazards, Listing};

use super::Reason;
use crate::{Error, Result};

/// Fatal, mutagenic, carcinogenic, toxic to reproduction, or harmful to the ozone layer.
const SEVERE_CODES: [u16; 8] = [300, 310, 330, 340, 350, 351, 360, 420];
const SEVERE_LISTINGS: [Listing; 6] = [
    Listing::EuCmr,
    Listing::ReachCandidate,
    Listing::Iarc1,
    Listing::Iarc2A,
    Listing::Ntp,
    Listing::IchClass(1),
];

/// Which recorded hazards rule a compound out.
///
/// The default drops the severe ones: H300, H310, H330, H340, H350, H351, H360 and H420; the EU CMR
/// and REACH candidate lists; IARC 1 and 2A; NTP; ICH class 1; and CHEM21's "hazardous" or worse.
#[derive(Debug, Clone, PartialEq)]
pub struct HazardPolicy {
    codes: BTreeSet<HazardCode>,
    listings: Vec<Listing>,
    worst_rank: Chem21Rank,
}

impl Default for HazardPolicy {
    fn default() -> Self {
        Self {
            codes: SEVERE_CODES.map(HazardCode::h).into(),
            listings: SEVERE_LISTINGS.into(),
            worst_rank: Chem21Rank::Problematic,
        }
    }
}

impl HazardPolicy {
    /// Drops nothing, however hazardous.
    pub fn none() -> Self {
        Self {
            codes: BTreeSet::new(),
            listings: Vec::new(),
            worst_rank: Chem21Rank::HighlyHazardous,
        }
    }

    /// Also drops one code, such as `H314`, or a family, such as `H2xx` or `H41x`.
    ///
    /// `H3xx` is drastic: it removes ethanol and ethyl acetate, which irritate the eyes.
    pub fn exclude(mut self, codes: &str) -> Result<Self> {
        let family = codes.trim().to_lowercase();
        let [first, last] = ["0", "9"].map(|digit| family.replace('x', digit));
        let prefix = family.trim_end_matches('x');
        let number = |code: &str| code.strip_prefix('h')?.parse::<u16>().ok();
        match (first.parse::<HazardCode>(), number(&first).zip(number(&last))) {
            (Ok(code), _) if first == last => self.codes.extend([code]),
            (Ok(_), Some((first, last))) if !prefix.contains('x') => {
                self.codes.extend((first..=last).map(HazardCode::h));
            }
            _ => {
                let reason =
                    format!("`{codes}` is neither a code like H314 nor a family like H4xx");
                return Err(Error::Setting(reason));
            }
        }
        Ok(self)
    }

    /// Sets the worst CHEM21 rank that passes.
    pub fn worst_chem21_rank(self, worst_rank: Chem21Rank) -> Self {
        Self { worst_rank, ..self }
    }

    /// Everything in `hazards` that this policy rules out.
    pub fn objections<'a>(&'a self, hazards: &'a Hazards) -> impl Iterator<Item = Reason> + 'a {
        let codes = hazards.codes().intersection(&self.codes).copied().map(Reason::Code);
        let listings = hazards.listings().iter().filter(|listing| self.listings.contains(listing));
        let rank =
            hazards.chem21().map(|verdict| verdict.rank).filter(|&rank| rank > self.worst_rank);
        codes.chain(listings.cloned().map(Reason::Listed)).chain(rank.map(Reason::Chem21))
    }
}
