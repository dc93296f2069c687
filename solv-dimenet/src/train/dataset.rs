//! Geometries with labels.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use solv_graph::Geometry;

use crate::{Error, Readout, Result};

/// A property to learn.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Target {
    /// What it is, such as `mu`.
    pub name: String,
    /// The unit of its labels, and of the trained model's output.
    pub unit: String,
    /// How the net's values for atoms make it.
    pub readout: Readout,
    /// Its weight in the loss, where its error is measured against the spread of its labels.
    #[serde(default = "default_weight")]
    pub weight: f64,
}

fn default_weight() -> f64 {
    1.0
}

impl Target {
    /// A target of weight 1.
    pub fn new(name: impl Into<String>, unit: impl Into<String>, readout: Readout) -> Self {
        Self { name: name.into(), unit: unit.into(), readout, weight: default_weight() }
    }

    /// Changes its weight in the loss.
    #[must_use]
    pub fn with_weight(self, weight: f64) -> Self {
        Self { weight, ..self }
    }
}

/// What is known of one [`Target`] for one molecule.
#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(untagged, expecting = "a label must be a number, or a list with one for each atom")]
pub enum Label {
    /// The value of a molecular target.
    Molecule(f64),
    /// Each atom's value, where it is known, of a [`Readout::Atom`] target.
    Atoms(Vec<Option<f64>>),
}

impl Label {
    /// Each known value, with its atom unless it is the molecule's.
    pub(super) fn known(&self) -> impl Iterator<Item = (Option<usize>, f64)> {
        let (whole, atoms) = match self {
            Self::Molecule(value) => (Some((None, *value)), &[][..]),
            Self::Atoms(values) => (None, &values[..]),
        };
        let atoms = atoms.iter().enumerate();
        whole.into_iter().chain(atoms.filter_map(|(atom, &value)| Some((Some(atom), value?))))
    }
}

/// One molecule of a [`Dataset`].
#[derive(Debug, Clone, PartialEq)]
pub struct Example {
    pub(super) geometry: Geometry,
    /// By the index of their target.
    pub(super) labels: BTreeMap<usize, Label>,
}

impl Example {
    /// Its atoms.
    pub fn geometry(&self) -> &Geometry {
        &self.geometry
    }
}

/// Molecules to train on or to hold out. Each has labels for any of the targets.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Dataset {
    targets: Vec<Target>,
    examples: Vec<Example>,
}

impl Dataset {
    /// No molecules yet. A target that is given twice counts once.
    ///
    /// # Errors
    ///
    /// If a target has no name, the name of a different one, or a weight that is not positive.
    pub fn new(targets: impl IntoIterator<Item = Target>) -> Result<Self> {
        let mut dataset = Self::default();
        targets.into_iter().try_for_each(|target| dataset.declare(target))?;
        Ok(dataset)
    }

    pub(super) fn declare(&mut self, target: Target) -> Result<()> {
        if target.name.is_empty() {
            return Err(Error::setting("a target's name", "given", "empty"));
        }
        if !(target.weight.is_finite() && target.weight > 0.0) {
            let reason = format!("its weight must be positive, not {}", target.weight);
            return Err(Error::target(&target.name, reason));
        }
        match self.targets.iter().find(|known| known.name == target.name) {
            None => self.targets.push(target),
            Some(known) if *known == target => {}
            Some(_) => return Err(Error::target(&target.name, "it has two different definitions")),
        }
        Ok(())
    }

    /// Adds a molecule, with labels by the name of their target. Leave out those that are missing.
    ///
    /// # Errors
    ///
    /// If a label has no target, does not suit its read-out, or is not finite in single precision.
    pub fn push(
        &mut self,
        geometry: Geometry,
        labels: impl IntoIterator<Item = (impl AsRef<str>, Label)>,
    ) -> Result<()> {
        let labels = labels.into_iter().map(|(name, label)| {
            let name = name.as_ref();
            let index = self.targets.iter().position(|target| target.name == name);
            let index = index.ok_or_else(|| Error::target(name, "it was not declared"))?;
            check_label(&label, &self.targets[index], geometry.num_atoms())?;
            Ok((index, label))
        });
        let labels = labels.collect::<Result<_>>()?;
        self.examples.push(Example { geometry, labels });
        Ok(())
    }

    /// The targets, in the order of a trained model's outputs.
    pub fn targets(&self) -> &[Target] {
        &self.targets
    }

    /// The molecules, in the order that they were added.
    pub fn examples(&self) -> &[Example] {
        &self.examples
    }

    /// The atomic numbers in the molecules that have a label.
    pub(super) fn elements(&self) -> BTreeSet<u8> {
        let has_label = |example: &&Example| example.labels.values().any(|l| l.known().count() > 0);
        let labelled = self.examples.iter().filter(has_label);
        labelled.flat_map(|example| example.geometry.atomic_numbers()).copied().collect()
    }
}

fn check_label(label: &Label, target: &Target, atoms: usize) -> Result<()> {
    let refuse = |reason: String| Err(Error::target(&target.name, reason));
    match (label, target.readout) {
        (Label::Atoms(values), Readout::Atom) if values.len() != atoms => {
            refuse(format!("{atoms} atoms have {} labels", values.len()))
        }
        (Label::Molecule(value), Readout::Atom) => {
            refuse(format!("it needs a label for each atom, not the one number {value}"))
        }
        (Label::Atoms(_), readout) if readout != Readout::Atom => {
            refuse("it needs one label for the molecule, not a list".into())
        }
        (Label::Molecule(value), Readout::Dipole) if *value < 0.0 => {
            refuse(format!("the length of a dipole cannot be {value}"))
        }
        _ => match label.known().find(|&(_, value)| !(value as f32).is_finite()) {
            Some((_, value)) => refuse(format!("a label must be finite, not {value:e}")),
            None => Ok(()),
        },
    }
}
