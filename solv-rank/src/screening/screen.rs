use std::fmt;

use serde::{Serialize, Serializer};
use solv_data::{Chem21Rank, Compound, HazardCode, Listing, Origin, Property};

use super::{HazardPolicy, reactive};

const ZERO_CELSIUS: f64 = 273.15;

/// What a compound must be to be offered as a solvent.
///
/// The default keeps liquids at 25 °C that have no [severe hazard](HazardPolicy) and no group too
/// reactive for a solvent. Passing says nothing of hazards that are not on record.
///
/// ```
/// use solv_data::Catalogue;
/// use solv_rank::Screen;
///
/// let catalogue = Catalogue::bundled();
/// let reasons = Screen::default().reasons(catalogue.compound("ethylene carbonate")?);
/// assert_eq!(reasons[0].to_string(), "solid: melts at 36 °C");
/// # Ok::<(), solv_data::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Screen {
    liquid_at: Option<f64>,
    policy: HazardPolicy,
    allows_reactive: bool,
}

/// Why a compound was dropped.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Reason {
    /// It melts above the working temperature, at this many kelvin.
    Solid(solv_data::Estimate),
    /// It boils below the working temperature.
    Gas(solv_data::Estimate),
    /// It has an excluded hazard statement.
    Code(HazardCode),
    /// It is on an excluded list.
    Listed(Listing),
    /// Its CHEM21 rank is too bad.
    Chem21(Chem21Rank),
    /// It has this group, which is too reactive for a solvent.
    Reactive(&'static str),
    /// A value that the screen or the metric needs is missing.
    Unknown(Property),
    /// Its structure could not be checked.
    Unreadable(String),
}

impl Default for Screen {
    fn default() -> Self {
        Self {
            liquid_at: Some(ZERO_CELSIUS + 25.0),
            policy: HazardPolicy::default(),
            allows_reactive: false,
        }
    }
}

impl Screen {
    /// Sets the temperature, in kelvin, at which a compound must be liquid; `None` keeps solids and
    /// gases too.
    pub fn liquid_at(self, kelvin: Option<f64>) -> crate::Result<Self> {
        let check = |t| crate::error::Allowed::Positive.check(t, || "the temperature in K".into());
        Ok(Self { liquid_at: kelvin.map(check).transpose()?, ..self })
    }

    /// Sets which hazards rule a compound out.
    pub fn hazards(self, policy: HazardPolicy) -> Self {
        Self { policy, ..self }
    }

    /// Sets whether to keep acid halides, isocyanates, peroxides and the like.
    pub fn allow_reactive(self, allows_reactive: bool) -> Self {
        Self { allows_reactive, ..self }
    }

    /// Whether `compound` passes.
    pub fn passes(&self, compound: &Compound) -> bool {
        self.objections(compound).next().is_none()
    }

    /// Every reason to drop `compound`; none if it passes.
    pub fn reasons(&self, compound: &Compound) -> Vec<Reason> {
        self.objections(compound).collect()
    }

    /// Lazily, so that the structure is built only for a compound that has passed the rest.
    fn objections<'a>(&'a self, compound: &'a Compound) -> impl Iterator<Item = Reason> + 'a {
        let phase = self.liquid_at.and_then(|kelvin| wrong_phase(compound, kelvin));
        let structure = std::iter::once_with(|| self.wrong_structure(compound)).flatten();
        self.policy.objections(compound.hazards()).chain(phase).chain(structure)
    }

    fn wrong_structure(&self, compound: &Compound) -> Option<Reason> {
        if self.allows_reactive {
            return None;
        }
        match compound.molecule().and_then(|molecule| Ok(reactive::group_in(&molecule)?)) {
            Ok(group) => group.map(Reason::Reactive),
            Err(error) => Some(Reason::Unreadable(error.to_string())),
        }
    }
}

fn wrong_phase(compound: &Compound, kelvin: f64) -> Option<Reason> {
    let get = |property| compound.profile().get(property).ok_or(Reason::Unknown(property));
    let (melting, boiling) = match (get(Property::MeltingPoint), get(Property::BoilingPoint)) {
        (Ok(melting), Ok(boiling)) => (melting, boiling),
        (Err(unknown), _) | (_, Err(unknown)) => return Some(unknown),
    };
    if melting.value > kelvin && (melting.is_measured() || !was_measured_liquid(compound, kelvin)) {
        Some(Reason::Solid(melting.clone()))
    } else {
        (boiling.value <= kelvin).then(|| Reason::Gas(boiling.clone()))
    }
}

/// A viscosity, or a refractive index or permittivity taken at `kelvin` or below, shows a liquid
/// more surely than a predicted melting point shows a solid.
fn was_measured_liquid(compound: &Compound, kelvin: f64) -> bool {
    let measured_at = |property| match &compound.profile().get(property)?.origin {
        Origin::Measured { temperature_k: None, .. } if property == Property::Viscosity => {
            Some(ZERO_CELSIUS + 25.0)
        }
        Origin::Measured { temperature_k, .. } => *temperature_k,
        _ => None,
    };
    let of_liquids = [Property::Viscosity, Property::RefractiveIndex, Property::Permittivity];
    of_liquids.into_iter().filter_map(measured_at).any(|temperature| temperature <= kelvin + 0.1)
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let celsius = |point: &solv_data::Estimate| {
            let degrees = point.value - ZERO_CELSIUS;
            if point.is_measured() {
                format!("{degrees:.0} °C")
            } else {
                format!("{degrees:.0} ± {:.0} °C (predicted)", point.sd)
            }
        };
        match self {
            Self::Solid(melting) => write!(f, "solid: melts at {}", celsius(melting)),
            Self::Gas(boiling) => write!(f, "gas: boils at {}", celsius(boiling)),
            Self::Code(code) => write!(f, "hazard {code}"),
            Self::Listed(listing) => write!(f, "listed: {listing}"),
            Self::Chem21(rank) => write!(f, "CHEM21: {rank}"),
            Self::Reactive(group) => write!(f, "too reactive: {group}"),
            Self::Unknown(property) => write!(f, "no {} is known", property.name()),
            Self::Unreadable(error) => write!(f, "unchecked: {error}"),
        }
    }
}

impl Serialize for Reason {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
