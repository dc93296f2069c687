use std::ops::RangeInclusive;

use solv_data::{Compound, Hazards, Listing, Origin, Property, ZERO_CELSIUS};
use solv_graph::{Pattern, element_symbol};

use super::{HazardPolicy, Reason, reactive};
use crate::error::Allowed;
use crate::{Error, Result};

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
    needs_guide: bool,
    limits: Vec<(Property, RangeInclusive<f64>)>,
    excluded_elements: Vec<u8>,
    /// Each pattern, and whether it is required rather than excluded.
    patterns: Vec<(Pattern, bool)>,
}

impl Default for Screen {
    fn default() -> Self {
        Self {
            liquid_at: Some(ZERO_CELSIUS + 25.0),
            policy: HazardPolicy::default(),
            allows_reactive: false,
            needs_guide: false,
            limits: Vec::new(),
            excluded_elements: Vec::new(),
            patterns: Vec::new(),
        }
    }
}

impl Screen {
    /// Sets the temperature, in kelvin, at which a compound must be liquid; `None` keeps solids and
    /// gases too.
    pub fn liquid_at(self, kelvin: Option<f64>) -> Result<Self> {
        let check = |t| Allowed::Positive.check(t, || "the temperature in K".into());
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

    /// Sets whether to keep only established solvents: those that the guides of CHEM21, GSK or ICH
    /// list. Fuller hazard records bring in many liquids that nobody uses as a solvent.
    pub fn established_only(self, needs_guide: bool) -> Self {
        Self { needs_guide, ..self }
    }

    /// Requires `property` to be within `range`, in its own unit; either end may be infinite.
    ///
    /// A compound fails if the value is missing or predicted outside its model's domain, except
    /// that water passes any least flash point.
    pub fn limit(mut self, property: Property, range: RangeInclusive<f64>) -> Result<Self> {
        if range.is_empty() {
            return Err(Error::Setting(format!("the range of the {} is empty", property.name())));
        }
        self.limits.push((property, range));
        Ok(self)
    }

    /// Drops compounds of any of these elements, given by their symbols.
    pub fn without_elements(mut self, symbols: &[&str]) -> Result<Self> {
        self.excluded_elements.extend(atomic_numbers(symbols)?);
        Ok(self)
    }

    /// Drops compounds of any other element than these and hydrogen.
    pub fn only_elements(mut self, symbols: &[&str]) -> Result<Self> {
        let allowed = atomic_numbers(symbols)?;
        self.excluded_elements.extend((2..=u8::MAX).filter(|z| !allowed.contains(z)));
        Ok(self)
    }

    /// Drops compounds in which `pattern` occurs.
    pub fn without_group(mut self, pattern: Pattern) -> Self {
        self.patterns.push((pattern, false));
        self
    }

    /// Keeps only compounds in which `pattern` occurs.
    pub fn with_group(mut self, pattern: Pattern) -> Self {
        self.patterns.push((pattern, true));
        self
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
        let limits =
            self.limits.iter().filter_map(|(property, range)| out_of(range, *property, compound));
        let structure = std::iter::once_with(|| {
            self.wrong_structure(compound)
                .unwrap_or_else(|e| vec![Reason::Unreadable(e.to_string())])
        });
        let obscure =
            (self.needs_guide && !is_in_a_guide(compound.hazards())).then_some(Reason::NotInGuides);
        let on_record = self.policy.objections(compound.hazards()).chain(obscure);
        on_record.chain(phase).chain(limits).chain(structure.flatten())
    }

    fn wrong_structure(&self, compound: &Compound) -> solv_data::Result<Vec<Reason>> {
        let molecule = compound.molecule()?;
        let atoms = molecule.atomic_numbers();
        let present = self.excluded_elements.iter().filter(|element| atoms.contains(element));
        let mut reasons: Vec<_> =
            present.filter_map(|&z| element_symbol(z)).map(Reason::Element).collect();
        for (pattern, is_required) in &self.patterns {
            match (pattern.is_in(&molecule)?, is_required) {
                (true, false) => reasons.push(Reason::Contains(pattern.to_string())),
                (false, true) => reasons.push(Reason::Lacks(pattern.to_string())),
                _ => {}
            }
        }
        if !self.allows_reactive {
            reasons.extend(reactive::group_in(&molecule)?.map(Reason::Reactive));
        }
        Ok(reasons)
    }
}

fn is_in_a_guide(hazards: &Hazards) -> bool {
    let has_ich_class =
        hazards.listings().iter().any(|listing| matches!(listing, Listing::IchClass(_)));
    hazards.chem21().is_some() || !hazards.gsk().is_empty() || has_ich_class
}

fn out_of(range: &RangeInclusive<f64>, property: Property, compound: &Compound) -> Option<Reason> {
    if property == Property::FlashPoint
        && compound.flat_smiles() == "O"
        && range.end().is_infinite()
    {
        return None;
    }
    match compound.profile().get(property).filter(|estimate| !estimate.is_extrapolated()) {
        Some(estimate) if range.contains(&estimate.value) => None,
        Some(estimate) => Some(Reason::OutOfRange(property, estimate.clone())),
        None => Some(Reason::Unknown(property)),
    }
}

fn atomic_numbers(symbols: &[&str]) -> Result<Vec<u8>> {
    let number = |symbol: &&str| {
        (1..=u8::MAX)
            .find(|&z| {
                element_symbol(z).is_some_and(|known| known.eq_ignore_ascii_case(symbol.trim()))
            })
            .ok_or_else(|| Error::Setting(format!("`{symbol}` is not the symbol of an element")))
    };
    symbols.iter().map(number).collect()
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
