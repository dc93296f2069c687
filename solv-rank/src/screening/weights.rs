use std::collections::BTreeMap;
use std::str::FromStr;

use solv_data::{Catalogue, Property};

use crate::error::Allowed;
use crate::{Error, Result};

/// How much each parameter counts.
///
/// It parses from `r2`, `process`, `equal`, `perovskite`, `opv`, or a list such as `hansen_p=2,kt_beta=1`.
#[derive(Debug, Clone, Default, PartialEq)]
pub enum Weights {
    /// All nine, each by its model's cross-validated r², so that the best known count most.
    #[default]
    RSquared,
    /// Those, and the boiling point with weight 1: for a solvent that must also evaporate alike.
    Process,
    /// All nine alike.
    Equal,
    /// For perovskite inks: the Hansen parameters, permittivity, donor number and β, alike.
    Perovskite,
    /// For organic photovoltaics: the Hansen parameters, alike.
    OrganicPhotovoltaics,
    /// Your own. A property that is not listed does not count.
    Custom(BTreeMap<Property, f64>),
}

impl Weights {
    /// The properties that count, with their weights.
    pub fn resolve(&self, catalogue: &Catalogue) -> Result<Vec<(Property, f64)>> {
        use Property::{DonorNumber, HansenD, HansenH, HansenP, KtBeta, Permittivity};
        let alike = |properties: &[Property]| properties.iter().map(|&p| (p, 1.0)).collect();
        let by_r_squared = Property::SOLVENT_PARAMETERS
            .map(|p| (p, catalogue.r_squared(p).unwrap_or(0.0).max(0.0)));
        let mut weights: Vec<_> = match self {
            Self::RSquared => by_r_squared.into(),
            Self::Process => {
                by_r_squared.into_iter().chain([(Property::BoilingPoint, 1.0)]).collect()
            }
            Self::Equal => alike(&Property::SOLVENT_PARAMETERS),
            Self::Perovskite => {
                alike(&[HansenD, HansenP, HansenH, Permittivity, DonorNumber, KtBeta])
            }
            Self::OrganicPhotovoltaics => alike(&Property::HANSEN),
            Self::Custom(weights) => weights.iter().map(|(&p, &weight)| (p, weight)).collect(),
        };
        for &(property, weight) in &weights {
            Allowed::NotNegative.check(weight, || format!("the weight of {property}"))?;
        }
        weights.retain(|&(_, weight)| weight > 0.0);
        if weights.is_empty() { Err(Error::NoWeight) } else { Ok(weights) }
    }
}

impl FromStr for Weights {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_lowercase().as_str() {
            "r2" => return Ok(Self::RSquared),
            "process" => return Ok(Self::Process),
            "equal" => return Ok(Self::Equal),
            "perovskite" => return Ok(Self::Perovskite),
            "opv" => return Ok(Self::OrganicPhotovoltaics),
            _ => {}
        }
        let mut weights = BTreeMap::new();
        for item in text.split(',') {
            let pair = item.split_once('=').and_then(|(id, w)| Some((id, w.trim().parse().ok()?)));
            let (id, weight) = pair.ok_or_else(|| {
                Error::Setting(format!(
                    "`{item}` is not a weight; give r2, process, equal, perovskite, opv, \
                     or a list such as hansen_p=2,kt_beta=0.5"
                ))
            })?;
            if weights.insert(id.parse()?, weight).is_some() {
                return Err(Error::Setting(format!("`{id}` has two weights")));
            }
        }
        Ok(Self::Custom(weights))
    }
}
