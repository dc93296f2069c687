//! From compounds to the arrays that metrics work on.

use std::str::FromStr;

use ndarray::Array2;
use solv_data::{Catalogue, Compound, Property};

use super::Weights;
use crate::{Error, Euclidean, KullbackLeibler, Mahalanobis, Metric, Profiles, Result, Value};

/// Which of the built-in metrics to rank by.
///
/// It parses from `euclidean`, `mahalanobis`, `kl` or `hansen`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Measure {
    /// [`Euclidean`], with each parameter [scaled](Profiles::scales) over the catalogue.
    #[default]
    Euclidean,
    /// [`Mahalanobis`].
    Mahalanobis,
    /// [`KullbackLeibler`].
    KullbackLeibler,
    /// [Hansen's Ra](Euclidean::hansen), which takes no weights.
    Hansen,
}

impl FromStr for Measure {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_lowercase().as_str() {
            "euclidean" => Ok(Self::Euclidean),
            "mahalanobis" => Ok(Self::Mahalanobis),
            "kl" | "kullback-leibler" => Ok(Self::KullbackLeibler),
            "hansen" | "ra" => Ok(Self::Hansen),
            _ => Err(Error::Setting(format!(
                "`{text}` is not a metric; choose euclidean, mahalanobis, kl or hansen"
            ))),
        }
    }
}

/// The properties that count, and the metric over them.
pub(super) struct Space {
    pub properties: Vec<Property>,
    metric: Chosen,
}

enum Chosen {
    Euclidean(Euclidean),
    Other(Box<dyn Metric>),
}

impl Space {
    pub(super) fn new(measure: Measure, weights: &Weights, catalogue: &Catalogue) -> Result<Self> {
        if measure == Measure::Hansen && *weights != Weights::default() {
            return Err(Error::Setting("Hansen's Ra has fixed weights; use euclidean".into()));
        }
        let weights =
            if measure == Measure::Hansen { &Weights::OrganicPhotovoltaics } else { weights };
        let (properties, weights): (Vec<_>, Vec<_>) =
            weights.resolve(catalogue)?.into_iter().unzip();
        let metric = match measure {
            Measure::Euclidean => {
                let complete = |compound: &&Compound| missing(&properties, compound).is_none();
                let all: Vec<_> = catalogue.compounds().iter().filter(complete).collect();
                Chosen::Euclidean(Euclidean::new(&weights, &profiles(&properties, &all)?.scales())?)
            }
            Measure::Hansen => Chosen::Euclidean(Euclidean::hansen()),
            Measure::Mahalanobis => Chosen::Other(Box::new(Mahalanobis::new(&weights)?)),
            Measure::KullbackLeibler => Chosen::Other(Box::new(KullbackLeibler::new(&weights)?)),
        };
        Ok(Self { properties, metric })
    }

    pub(super) fn metric(&self) -> &dyn Metric {
        match &self.metric {
            Chosen::Euclidean(metric) => metric,
            Chosen::Other(metric) => metric.as_ref(),
        }
    }

    pub(super) fn euclidean(&self) -> Option<&Euclidean> {
        if let Chosen::Euclidean(metric) = &self.metric { Some(metric) } else { None }
    }
}

/// The first of `properties` of which `compound` has no value.
pub(super) fn missing(properties: &[Property], compound: &Compound) -> Option<Property> {
    properties.iter().copied().find(|&property| compound.profile().get(property).is_none())
}

pub(super) fn value(compound: &Compound, property: Property) -> Result<Value> {
    let estimate = compound.profile().get(property);
    let estimate =
        estimate.ok_or_else(|| Error::Missing { compound: compound.name().into(), property })?;
    Ok(Value { mean: estimate.value, sd: estimate.sd })
}

pub(super) fn point(properties: &[Property], compound: &Compound) -> Result<Vec<Value>> {
    properties.iter().map(|&property| value(compound, property)).collect()
}

pub(super) fn profiles(properties: &[Property], compounds: &[&Compound]) -> Result<Profiles> {
    let mut means = Array2::zeros((compounds.len(), properties.len()));
    let mut sds = means.clone();
    for (row, compound) in compounds.iter().enumerate() {
        for (column, &property) in properties.iter().enumerate() {
            Value { mean: means[[row, column]], sd: sds[[row, column]] } =
                value(compound, property)?;
        }
    }
    Profiles::new(means.view(), sds.view())
}
