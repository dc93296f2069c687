//! Between values in their own units and the standardised ones that models work on.

use std::collections::BTreeMap;

use ndarray::Array1;
use serde::{Deserialize, Serialize};
use solv_data::{Estimate, Origin, Property};

use crate::error::{check, check_at_least, check_at_most, check_positive};
use crate::limits::MAX_PROPERTIES;
use crate::{Error, Record, Result};

/// Past this many standard deviations a known value is capped, and is outside the domain.
const REACH: f64 = 8.0;
/// Past this skewness, a positive property is modelled as its logarithm.
const MAX_SKEWNESS: f64 = 1.0;

/// The standardisation of one property.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scale {
    pub name: String,
    is_logarithmic: bool,
    mean: f64,
    sd: f64,
}

impl Scale {
    fn fit(name: &str, values: Array1<f64>, allows_logarithm: bool) -> Result<Self> {
        let skewness =
            |x: &Array1<f64>| ((x - mean(x)) / x.std(0.0)).powi(3).sum() / x.len() as f64;
        let is_logarithmic = allows_logarithm
            && values.iter().all(|&value| value > 0.0)
            && skewness(&values) > MAX_SKEWNESS;
        let values = if is_logarithmic { values.ln() } else { values };
        let sd = values.std(1.0);
        check_positive(&format!("the standard deviation of `{name}`"), sd)?;
        Ok(Self { name: name.into(), is_logarithmic, mean: mean(&values), sd })
    }

    fn standardise(&self, value: f64) -> Result<f64> {
        let unscaled = if self.is_logarithmic { value.ln() } else { value };
        let expected = if self.is_logarithmic { "positive and finite" } else { "finite" };
        check(unscaled.is_finite(), &self.name, expected, value)?;
        Ok(((unscaled - self.mean) / self.sd).clamp(-REACH, REACH))
    }

    /// A standardised prediction in the property's units. A logarithmic one gives its median.
    pub fn estimate(&self, mean: f64, sd: f64, in_domain: bool) -> Estimate {
        let (value, sd) = (self.mean + self.sd * mean, self.sd * sd);
        let (value, sd) =
            if self.is_logarithmic { (value.exp(), value.exp() * sd) } else { (value, sd) };
        let minimum = self.name.parse().map_or(f64::NEG_INFINITY, Property::minimum);
        Estimate { value: value.max(minimum), sd, origin: Origin::Predicted { in_domain } }
    }
}

fn mean(values: &Array1<f64>) -> f64 {
    values.sum() / values.len() as f64
}

/// A model's properties, in order.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scales(pub Vec<Scale>);

/// A record's standardised value of each property, where it has one.
pub(crate) type Standardised = Vec<Option<f64>>;

impl Scales {
    /// These scales, followed by one for each new property of `records`.
    pub fn extended(mut self, records: &[Record], allows_logarithms: bool) -> Result<Self> {
        let mut columns = BTreeMap::<&str, Vec<f64>>::new();
        for (index, record) in records.iter().enumerate() {
            for (name, &value) in &record.values {
                check(value.is_finite(), name, "finite", value)
                    .map_err(|e| e.at("record", index))?;
                columns.entry(name).or_default().push(value);
            }
        }
        check_at_least("properties with values", columns.len(), 1)?;
        columns.retain(|name, _| self.position(name).is_none());
        check_at_most("properties", self.0.len() + columns.len(), MAX_PROPERTIES)?;
        for (name, values) in columns {
            self.0.push(Scale::fit(name, values.into(), allows_logarithms)?);
        }
        Ok(self)
    }

    pub fn names(&self) -> Vec<&str> {
        self.0.iter().map(|scale| scale.name.as_str()).collect()
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        self.0.iter().position(|scale| scale.name == name)
    }

    pub fn standardise(&self, record: &Record) -> Result<Standardised> {
        let mut row = vec![None; self.0.len()];
        for (name, &value) in &record.values {
            let column = self
                .position(name)
                .ok_or_else(|| Error::unknown("property", name, &self.names()))?;
            row[column] = Some(self.0[column].standardise(value)?);
        }
        Ok(row)
    }
}

/// Whether no value had to be capped.
pub(crate) fn is_in_reach(values: &Standardised) -> bool {
    values.iter().flatten().all(|value| value.abs() < REACH)
}
