//! A model's errors on labelled molecules.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{Dataset, Target};
use crate::{Error, Model, Pooling, Readout, Result};

/// Molecules whose features are in memory at a time.
const CHUNK: usize = 1024;

/// The errors of one output, in its unit.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Score {
    /// The target's name.
    pub name: String,
    /// Its unit.
    pub unit: String,
    /// The labels that were compared: molecules, or atoms for a per-atom target.
    pub count: usize,
    /// Those that were not, since the output was not trained on an element of their molecule.
    pub skipped: usize,
    /// The mean absolute error; NaN if nothing was compared.
    pub mae: f64,
    /// The root mean square error; NaN if nothing was compared.
    pub rmse: f64,
    /// The share of the labels' variance that is explained, if they vary.
    pub r2: Option<f64>,
    /// The mean absolute error of each element's atoms, or of the molecules that contain it.
    pub mae_by_element: BTreeMap<u8, f64>,
}

impl Model {
    /// The errors for each target that `data` has labels for.
    ///
    /// # Errors
    ///
    /// If a target matches no output in name, unit and kind, or the net cannot run on a molecule.
    pub fn evaluate(&self, data: &Dataset) -> Result<Vec<Score>> {
        let columns = data.targets().iter().map(|target| self.column_of(target));
        let columns = columns.collect::<Result<Vec<_>>>()?;
        let mut tallies = vec![Tally::default(); columns.len()];
        for (first, examples) in (0..).step_by(CHUNK).zip(data.examples().chunks(CHUNK)) {
            let geometries: Vec<_> = examples.iter().map(|example| &example.geometry).collect();
            let embeddings = self.embed(&geometries, Pooling::Mean);
            for (index, (example, embedding)) in (first..).zip(examples.iter().zip(embeddings)) {
                let embedding = embedding.map_err(|error| Error::example(index, error))?;
                let (whole, atoms) = (embedding.outputs().ok(), embedding.atom_outputs().ok());
                let elements = example.geometry.atomic_numbers();
                for (&target, label) in &example.labels {
                    let (tally, column) = (&mut tallies[target], columns[target]);
                    for (atom, label) in label.known() {
                        let (predicted, elements) = match atom {
                            Some(n) => (atoms.as_ref().map(|a| a[[n, column]]), &elements[n..=n]),
                            None => (whole.as_ref().map(|whole| whole[column]), elements),
                        };
                        tally.add(predicted.filter(|value| !value.is_nan()), label, elements);
                    }
                }
            }
        }
        let scores = tallies.iter().zip(data.targets()).map(|(tally, target)| tally.score(target));
        Ok(scores.filter(|score| score.count + score.skipped > 0).collect())
    }

    /// The place of a target among the molecular outputs, or among the per-atom ones.
    pub(super) fn column_of(&self, target: &Target) -> Result<usize> {
        let is_per_atom = target.readout == Readout::Atom;
        let mut alike = self.card().outputs.iter().filter(|o| o.is_per_atom() == is_per_atom);
        let column = alike.position(|o| o.name == target.name && o.unit == target.unit);
        let reason = "the model has no output of that name, unit and kind";
        column.ok_or_else(|| Error::target(&target.name, reason))
    }
}

#[derive(Clone, Default)]
struct Tally {
    labels: Vec<f64>,
    errors: Vec<f64>,
    errors_by_element: BTreeMap<u8, Vec<f64>>,
    skipped: usize,
}

impl Tally {
    fn add(&mut self, predicted: Option<f32>, label: f64, elements: &[u8]) {
        let Some(predicted) = predicted else {
            self.skipped += 1;
            return;
        };
        let error = (f64::from(predicted) - label).abs();
        self.labels.push(label);
        self.errors.push(error);
        for &element in BTreeSet::from_iter(elements) {
            self.errors_by_element.entry(element).or_default().push(error);
        }
    }

    fn score(&self, target: &Target) -> Score {
        let variance = mean_square_from(mean(&self.labels), &self.labels);
        let mean_square = mean_square_from(0.0, &self.errors);
        let by_element = self.errors_by_element.iter();
        Score {
            name: target.name.clone(),
            unit: target.unit.clone(),
            count: self.errors.len(),
            skipped: self.skipped,
            mae: mean(&self.errors),
            rmse: mean_square.sqrt(),
            r2: (variance > 0.0).then(|| 1.0 - mean_square / variance),
            mae_by_element: by_element.map(|(&element, errors)| (element, mean(errors))).collect(),
        }
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

fn mean_square_from(centre: f64, values: &[f64]) -> f64 {
    values.iter().map(|value| (value - centre).powi(2)).sum::<f64>() / values.len() as f64
}
