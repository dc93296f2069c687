use serde::{Deserialize, Serialize};
use solv_data::{Catalogue, Property};
use solv_graph::Molecule;

use crate::{Error, Result};

/// What a model predicts, and what is known of it beforehand.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Target {
    /// Its name in results: a [`Property::id`], or the heading of your own column.
    pub id: String,
    /// Predictions are kept at or above this.
    pub minimum: Option<f64>,
    /// Whether to model the logarithm, as suits positive values that span orders of magnitude.
    pub logarithmic: bool,
}

impl Target {
    /// An unbounded quantity, unless `id` is that of a [`Property`].
    pub fn new(id: &str) -> Self {
        let unbounded = Self { id: id.into(), minimum: None, logarithmic: false };
        id.parse::<Property>().map_or(unbounded, |known| Self { id: id.into(), ..known.into() })
    }

    /// The catalogue's property of this name, if there is one.
    pub fn property(&self) -> Option<Property> {
        self.id.parse().ok()
    }

    /// Whether a prediction of one is an input to the other. Boiling, melting and flash points have
    /// thousands of labels, and would slow every other fit for little gain.
    pub(crate) fn is_related_to(&self, other: &Self) -> bool {
        let [own, others] = [self, other]
            .map(|target| target.property().is_some_and(|p| Property::TEMPERATURES.contains(&p)));
        own == others
    }
}

impl From<Property> for Target {
    fn from(property: Property) -> Self {
        Self {
            id: property.id().into(),
            minimum: Some(property.minimum()).filter(|minimum| minimum.is_finite()),
            logarithmic: matches!(property, Property::Permittivity | Property::Viscosity),
        }
    }
}

/// Molecules with their values of one [`Target`]. Repeated molecules count as replicates.
#[derive(Debug, Clone)]
pub struct Dataset {
    target: Target,
    rows: Vec<(Molecule, f64)>,
}

impl Dataset {
    /// The fewest rows from which a value and its scatter can be learned.
    pub const MIN_ROWS: usize = 3;
    /// The most rows. Each takes about 35 kB while a model is fitted.
    pub const MAX_ROWS: usize = 200_000;
    /// The green solvent screening paper leaves out permittivities above this.
    pub const PAPER_MAX_PERMITTIVITY: f64 = 100.0;

    /// Checks the rows, and sorts them so that their order cannot affect a model.
    pub fn new(target: Target, mut rows: Vec<(Molecule, f64)>) -> Result<Self> {
        Self::check_size(&target, rows.len())?;
        for (molecule, value) in &rows {
            let is_far_below = |minimum: f64| {
                *value < minimum - target.property().map_or(0.0, |p| 3.0 * p.measurement_sd(*value))
            };
            let expected = match *value {
                value if !value.is_finite() => "finite",
                value if target.logarithmic && value <= 0.0 => "positive",
                _ if target.minimum.is_some_and(is_far_below) => "physically possible",
                _ => continue,
            };
            let (target, smiles) = (target.id, molecule.to_string());
            return Err(Error::Label { target, smiles, value: *value, expected });
        }
        rows.sort_by(|a, b| a.0.smiles().cmp(b.0.smiles()).then(a.1.total_cmp(&b.1)));
        Ok(Self { target, rows })
    }

    /// Every measurement of `property` in the catalogue.
    pub fn measured(catalogue: &Catalogue, property: Property) -> Result<Self> {
        let measured = catalogue.compounds().iter().filter_map(|compound| {
            let value = compound.profile().measured(property)?;
            Some(compound.molecule().map(|molecule| (molecule, value)))
        });
        Self::new(property.into(), measured.collect::<solv_data::Result<_>>()?)
    }

    /// Like [`Dataset::measured`], within [`Self::PAPER_MAX_PERMITTIVITY`] so that scores compare
    /// with the paper's. Formamide really is above it, so do not train on this.
    pub fn benchmark(catalogue: &Catalogue, property: Property) -> Result<Self> {
        let Self { target, mut rows } = Self::measured(catalogue, property)?;
        if property == Property::Permittivity {
            rows.retain(|&(_, value)| value <= Self::PAPER_MAX_PERMITTIVITY);
        }
        Self::new(target, rows)
    }

    /// The [benchmark](Dataset::benchmark) datasets that the bundled recipe needs to score
    /// `properties`: their own, and those of related properties that are well measured.
    pub fn benchmarks(catalogue: &Catalogue, properties: &[Property]) -> Result<Vec<Self>> {
        let helps = |&other: &Property| {
            Property::MODELLED.contains(&other)
                && properties.iter().any(|&p| Target::from(p).is_related_to(&other.into()))
                && Self::is_well_measured(catalogue, other)
        };
        let needed = Property::ALL.iter().filter(|p| properties.contains(p) || helps(p));
        needed.map(|&property| Self::benchmark(catalogue, property)).collect()
    }

    /// Whether the catalogue has the ten measurements that it takes to cross-validate `property`.
    pub fn is_well_measured(catalogue: &Catalogue, property: Property) -> bool {
        catalogue.compounds().iter().filter_map(|c| c.profile().measured(property)).count() >= 10
    }

    /// What the values are.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// Each molecule and its value.
    pub fn rows(&self) -> &[(Molecule, f64)] {
        &self.rows
    }

    pub(crate) fn check_size(target: &Target, found: usize) -> Result<()> {
        let (least, most) = (Self::MIN_ROWS, Self::MAX_ROWS);
        if (least..=most).contains(&found) {
            Ok(())
        } else {
            Err(Error::Rows { target: target.id.clone(), found, least, most })
        }
    }
}
