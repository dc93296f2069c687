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
    least_gsk: u8,
}

impl Default for HazardPolicy {
    fn default() -> Self {
        Self {
            codes: SEVERE_CODES.map(HazardCode::h).into(),
            listings: SEVERE_LISTINGS.into(),
            worst_rank: Chem21Rank::Problematic,
            least_gsk: 0,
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
            least_gsk: 0,
        }
    }

    /// The default, and also what is toxic (H301, H311, H331), a suspected mutagen or reproductive
    /// toxicant (H341, H361, H362), a respiratory sensitiser (H334), damaging to organs (H370,
    /// H372), very toxic to aquatic life (H400, H410), in IARC group 2B, or proposed as an EU CMR.
    pub fn strict() -> Self {
        let mut policy = Self::default();
        policy
            .codes
            .extend([301, 311, 331, 334, 341, 361, 362, 370, 372, 400, 410].map(HazardCode::h));
        policy.listings.extend([Listing::Iarc2B, Listing::EuCmrProposed]);
        policy
    }

    /// The green solvent screening paper's setting: no H3xx or H4xx code, and nothing else.
    pub fn paper() -> Self {
        Self { codes: (300..500).map(HazardCode::h).collect(), ..Self::none() }
    }

    /// Lets one code pass that the policy would drop. A listing or rank may still drop the compound.
    pub fn allow(mut self, code: HazardCode) -> Self {
        self.codes.remove(&code);
        self
    }

    /// Sets the least of GSK's scores, from 1 to 10 (best), that passes in any category. It applies
    /// where the scores are known.
    pub fn least_gsk_score(self, least_gsk: u8) -> Self {
        Self { least_gsk, ..self }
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
        let scores = hazards.gsk().iter().filter(|&(_, &score)| score < self.least_gsk);
        (codes.chain(listings.cloned().map(Reason::Listed)).chain(rank.map(Reason::Chem21)))
            .chain(scores.map(|(category, &score)| Reason::Gsk(category.clone(), score)))
    }
}

impl std::str::FromStr for HazardPolicy {
    type Err = Error;

    /// Reads `default`, `strict`, `paper` or `none`.
    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_lowercase().as_str() {
            "default" => Ok(Self::default()),
            "strict" => Ok(Self::strict()),
            "paper" => Ok(Self::paper()),
            "none" => Ok(Self::none()),
            _ => Err(Error::Setting(format!(
                "`{text}` is not a policy; choose default, strict, paper or none"
            ))),
        }
    }
}
