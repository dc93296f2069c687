use std::sync::Arc;

use serde::{Serialize, Serializer};
use solv_graph::Molecule;

use crate::{Property, Result};

/// A value that knows how uncertain it is and where it came from.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Estimate {
    /// The value, in the [unit](Property::unit) of its property.
    pub value: f64,
    /// One standard deviation, in the same unit.
    pub sd: f64,
    /// How the value was obtained.
    #[serde(flatten)]
    pub origin: Origin,
}

/// How an [`Estimate`] was obtained.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "origin", rename_all = "lowercase")]
pub enum Origin {
    /// Taken from a table of measurements.
    Measured {
        /// The table's id; for bundled values, see [`CREDITS`](crate::CREDITS).
        #[serde(serialize_with = "as_text")]
        source: Arc<str>,
        /// The temperature in kelvin, where the table gives one.
        #[serde(skip_serializing_if = "Option::is_none")]
        temperature_k: Option<f64>,
    },
    /// Given by a model.
    Predicted {
        /// False if the model never saw such a molecule, so that even `sd` is in doubt.
        in_domain: bool,
    },
    /// Set by a structural rule.
    Rule,
}

fn as_text<S: Serializer>(text: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(text)
}

impl Origin {
    /// `measured`, `predicted` or `rule`.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Measured { .. } => "measured",
            Self::Predicted { .. } => "predicted",
            Self::Rule => "rule",
        }
    }
}

impl Estimate {
    /// Whether the value was measured.
    pub fn is_measured(&self) -> bool {
        matches!(self.origin, Origin::Measured { .. })
    }

    /// Whether the value was predicted outside its model's domain.
    pub fn is_extrapolated(&self) -> bool {
        matches!(self.origin, Origin::Predicted { in_domain: false })
    }
}

/// What is known of one compound: at most one [`Estimate`] for each [`Property`].
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Profile {
    /// Sorted by property.
    estimates: Vec<(Property, Estimate)>,
}

impl Profile {
    /// The estimate of `property`, if there is one.
    pub fn get(&self, property: Property) -> Option<&Estimate> {
        self.position(property).ok().map(|index| &self.estimates[index].1)
    }

    /// The value of `property`, if it was measured.
    pub fn measured(&self, property: Property) -> Option<f64> {
        self.get(property).filter(|estimate| estimate.is_measured()).map(|estimate| estimate.value)
    }

    /// Sets an estimate, except that only a measurement replaces a measurement.
    ///
    /// Predictions are moved so that nothing melts or flashes above its boiling point.
    pub fn insert(&mut self, property: Property, estimate: Estimate) {
        match self.position(property) {
            Err(index) => self.estimates.insert(index, (property, estimate)),
            Ok(index) if estimate.is_measured() || !self.estimates[index].1.is_measured() => {
                self.estimates[index].1 = estimate;
            }
            Ok(_) => {}
        }
        if Property::TEMPERATURES.contains(&property) {
            self.keep_below_boiling(Property::MeltingPoint);
            self.keep_below_boiling(Property::FlashPoint);
        }
    }

    /// Every estimate, in the order of [`Property::ALL`].
    pub fn iter(&self) -> impl Iterator<Item = (Property, &Estimate)> {
        self.estimates.iter().map(|(property, estimate)| (*property, estimate))
    }

    fn keep_below_boiling(&mut self, property: Property) {
        let (Ok(lower), Ok(boiling)) =
            (self.position(property), self.position(Property::BoilingPoint))
        else {
            return;
        };
        let [low, high] = [lower, boiling].map(|index| self.estimates[index].1.value);
        let movable = [lower, boiling].into_iter().find(|&n| !self.estimates[n].1.is_measured());
        if let Some(index) = movable.filter(|_| low > high) {
            self.estimates[index].1.value = if index == lower { high } else { low };
        }
    }

    fn position(&self, property: Property) -> Result<usize, usize> {
        self.estimates.binary_search_by_key(&property, |(held, _)| *held)
    }
}

impl Extend<(Property, Estimate)> for Profile {
    fn extend<I: IntoIterator<Item = (Property, Estimate)>>(&mut self, estimates: I) {
        for (property, estimate) in estimates {
            self.insert(property, estimate);
        }
    }
}

impl FromIterator<(Property, Estimate)> for Profile {
    fn from_iter<I: IntoIterator<Item = (Property, Estimate)>>(estimates: I) -> Self {
        let mut profile = Self::default();
        profile.extend(estimates);
        profile
    }
}

impl IntoIterator for Profile {
    type Item = (Property, Estimate);
    type IntoIter = std::vec::IntoIter<Self::Item>;

    fn into_iter(self) -> Self::IntoIter {
        self.estimates.into_iter()
    }
}

impl Serialize for Profile {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

/// Molecules in, estimates out. The [`Catalogue`](crate::Catalogue) answers from its tables, and
/// solv-pipeline's models from the structure.
pub trait Predictor: Send + Sync {
    /// For each molecule, its profile or its own error.
    fn predict(&self, molecules: &[Molecule]) -> Vec<Result<Profile>>;
}
