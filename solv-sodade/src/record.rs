//! One row of a table of properties.

use std::collections::BTreeMap;

use solv_data::Compound;
use solv_graph::Molecule;

use crate::Result;

/// A molecule and what is known of it: a row to learn from, or a question.
#[derive(Debug, Clone)]
pub struct Record {
    /// The structure.
    pub molecule: Molecule,
    /// A class such as `ether`. A model that was trained without classes ignores it.
    pub class: Option<String>,
    /// The known values, by the name of their property.
    pub values: BTreeMap<String, f64>,
}

impl Record {
    /// A molecule of which nothing is known.
    pub fn new(molecule: Molecule) -> Self {
        Self { molecule, class: None, values: BTreeMap::new() }
    }

    /// A compound with its measured values, by [property ID](solv_data::Property::id).
    ///
    /// # Errors
    /// If its structure cannot be built.
    pub fn measured(compound: &Compound) -> Result<Self> {
        Ok(Self { values: measured_values(compound), ..Self::new(compound.molecule()?) })
    }

    /// Sets the value of `property`.
    #[must_use]
    pub fn with(mut self, property: impl Into<String>, value: f64) -> Self {
        self.values.insert(property.into(), value);
        self
    }

    /// The same record with the values of these `properties` alone.
    #[must_use]
    pub fn restricted_to(&self, properties: &[&str]) -> Self {
        let mut record = self.clone();
        record.values.retain(|name, _| properties.contains(&name.as_str()));
        record
    }
}

pub(crate) fn measured_values(compound: &Compound) -> BTreeMap<String, f64> {
    let measured = compound.profile().iter().filter(|(_, estimate)| estimate.is_measured());
    measured.map(|(property, estimate)| (property.id().into(), estimate.value)).collect()
}
