//! The loss.

use burn::optim::GradientsParams;
use burn::tensor::Tensor;

use super::{Dataset, Example, baseline};
use crate::output::{constant, read_out};
use crate::{Batch, Error, Net, Output, Result};

/// The error, in spreads, below which the absolute value is rounded into a parabola.
const SMOOTHING: f64 = 0.01;

/// The loss that [`Trainer`](super::Trainer) minimises, for use in a loop of one's own.
///
/// A molecule's loss is the weighted sum, over the targets that it has labels for, of its smoothed
/// absolute error over the target's spread. A per-atom target counts the mean over labelled atoms.
/// The spread is the mean absolute error left by a least-squares offset for each element.
#[derive(Debug, Clone, PartialEq)]
pub struct Objective {
    pub(super) outputs: Vec<Output>,
    spreads: Vec<f64>,
    weights: Vec<f64>,
}

impl Objective {
    /// Fits each target's offsets, scale and spread to the labels of `training`.
    ///
    /// # Errors
    ///
    /// If there is no target, or one has no label.
    pub fn new(training: &Dataset) -> Result<Self> {
        let targets = training.targets();
        if targets.is_empty() {
            return Err(Error::setting("the number of targets", "at least 1", 0));
        }
        let fits = (0..targets.len()).map(|index| baseline::fit(training, index));
        let (outputs, spreads) = fits.collect::<Result<_>>()?;
        Ok(Self { outputs, spreads, weights: targets.iter().map(|target| target.weight).collect() })
    }

    /// What a net that is trained on this loss predicts, for its [card](crate::ModelCard).
    pub fn outputs(&self) -> &[Output] {
        &self.outputs
    }

    /// The mean loss of `examples`, which must have the training set's targets, and its gradient.
    ///
    /// # Errors
    ///
    /// If `net` lacks one output channel for each target, and as [`Net::batch`].
    pub fn gradients(&self, net: &Net, examples: &[&Example]) -> Result<(f64, GradientsParams)> {
        let channels = net.config().out_channels;
        if channels != self.outputs.len() {
            return Err(Error::setting("out_channels", self.outputs.len(), channels));
        }
        let geometries: Vec<_> = examples.iter().map(|example| &example.geometry).collect();
        net.gradients(&geometries, |net, batch, part| {
            self.total_loss(net, batch, &examples[part]) / examples.len() as f64
        })
    }

    fn total_loss(&self, net: &Net, batch: &Batch, examples: &[&Example]) -> Tensor<1> {
        let geometries: Vec<_> = examples.iter().map(|example| &example.geometry).collect();
        let values = read_out(&self.outputs, net.predict_atoms(batch), batch, &geometries);
        // One table, with the molecules' rows above the atoms'. A missing label has no weight.
        let predicted = Tensor::cat(vec![values.molecules, values.atoms], 0);
        let [rows, width] = predicted.dims();
        let (mut labels, mut weights) = (vec![0.0; rows * width], vec![0.0; rows * width]);
        for (molecule, (example, atoms)) in examples.iter().zip(batch.atom_ranges()).enumerate() {
            for (&target, label) in example.labels.range(..width) {
                let weight = self.weights[target] / label.known().count() as f64;
                for (atom, value) in label.known() {
                    let row = atom.map_or(molecule, |atom| examples.len() + atoms.start + atom);
                    labels[row * width + target] = value;
                    weights[row * width + target] = weight;
                }
            }
        }
        let [labels, weights, spreads] =
            [labels, weights, self.spreads.clone()].map(|values| constant(values, &predicted));
        let errors = (predicted - labels) / spreads;
        (((errors.square() + SMOOTHING.powi(2)).sqrt() - SMOOTHING) * weights).sum()
    }
}
