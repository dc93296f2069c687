//! The loss on masked sequences, and its gradient.

use burn::module::Module;
use burn::optim::{GradientsAccumulator, GradientsParams};
use burn::tensor::Tensor;
use ndarray::{Array1, Array2, Axis};
use rayon::prelude::*;

use super::sampler::Example;
use crate::encoder::stack;
use crate::net::{Batch, Net};
use crate::nn::{Dropout, to_tensor};

/// A batch is split into parts of at least this many tokens, which run in parallel.
const PART_TOKENS: usize = 400;
/// The weight of the loss on the net's estimates of its own errors.
const ERROR_WEIGHT: f32 = 0.03;
/// The weight of the loss on what the fingerprint holds.
const PROBE_WEIGHT: f32 = 0.3;

/// The mean loss over a list of examples, of which there is at least one.
pub(super) struct Objective<'a> {
    examples: &'a [Example<'a>],
    masked_values: f32,
    all_values: f32,
}

impl<'a> Objective<'a> {
    pub fn new(examples: &'a [Example<'a>]) -> Self {
        let total = |count: fn(&Example) -> usize| examples.iter().map(count).sum::<usize>().max(1);
        Self {
            examples,
            masked_values: total(|example| example.targets.len()) as f32,
            all_values: total(|example| example.values.iter().flatten().count()) as f32,
        }
    }

    /// The loss on the masked values alone, with no dropout.
    pub fn value(&self, net: &Net) -> f64 {
        let net = net.valid();
        let of_part = |part| self.losses(&net, part, &mut Dropout::off())[0].clone().into_scalar();
        self.parts().map(of_part).collect::<Vec<f64>>().iter().sum()
    }

    /// The loss on the masked values, and the gradient of the whole objective.
    pub fn gradients(&self, net: &Net, dropout: f64, seed: u64) -> (f64, GradientsParams) {
        let of_part = |(index, part)| {
            // burn locks a whole autodiff graph, so parts must not share the leaves of one.
            let net = net.valid().train();
            let mut dropout = Dropout::new(dropout, seed.wrapping_add(index as u64));
            let [masked, auxiliary] = self.losses(&net, part, &mut dropout);
            let gradients = (masked.clone() + auxiliary).backward();
            (masked.into_scalar::<f64>(), GradientsParams::from_grads(gradients, &net))
        };
        let (mut loss, mut sum) = (0.0, GradientsAccumulator::new());
        for (part_loss, gradients) in self.parts().enumerate().map(of_part).collect::<Vec<_>>() {
            loss += part_loss;
            sum.accumulate(net, gradients);
        }
        (loss, sum.grads())
    }

    /// The split depends on the examples alone, so the result does not depend on the threads.
    fn parts(&self) -> impl IndexedParallelIterator<Item = &'a [Example<'a>]> {
        let tokens: usize = self.examples.iter().map(|example| example.sequence.tokens.len()).sum();
        self.examples.par_chunks(self.examples.len().div_ceil((tokens / PART_TOKENS).max(1)))
    }

    /// A part's share of the loss on the masked values, and of the auxiliary losses.
    fn losses(&self, net: &Net, part: &[Example], dropout: &mut Dropout) -> [Tensor<1>; 2] {
        let mut features = stack(part.iter().map(|example| example.structure));
        for (_, mut row) in part.iter().zip(features.rows_mut()).filter(|(e, _)| e.hides_structure)
        {
            row.fill(0.0);
        }
        let batch = Batch::new(net, part.iter().map(|example| &example.sequence));
        let (encoded, device) = (net.encode(&batch, features.view(), dropout), net.device());

        // Taken from the net, so that even a part with no mask has a gradient.
        let zero = encoded.fingerprints().sum() * 0.0;
        let (mut masked, mut auxiliary) = (zero.clone(), zero);
        if let Some(answers) = encoded.answers() {
            let targets: Array1<f32> = part.iter().flat_map(|e| &e.targets).copied().collect();
            let errors = answers.clone().narrow(1, 0, 1)
                - to_tensor(targets.view().insert_axis(Axis(1)), &device);
            if answers.dims()[1] == 1 {
                masked = errors.square().sum() / self.masked_values;
            } else {
                // Laplace's likelihood, which moves the expected errors and not the values.
                let log_scales = answers.narrow(1, 1, 1);
                let misfits = errors.clone().detach().abs() * log_scales.clone().neg().exp();
                auxiliary = (misfits + log_scales).sum() * (ERROR_WEIGHT / self.masked_values);
                masked = huber(errors).sum() / self.masked_values;
            }
        }
        if let Some(probed) = encoded.probed() {
            let [rows, words] = probed.dims();
            let properties = part[0].values.len();
            let table = |cell: fn(Option<f64>) -> f64| {
                let at = |(row, column): (usize, usize)| cell(part[row].values[column]) as f32;
                to_tensor(Array2::from_shape_fn((rows, properties), at).view(), &device)
            };
            let errors =
                probed.narrow(1, words - properties, properties) - table(Option::unwrap_or_default);
            let losses = huber(errors * table(|value| value.is_some().into()));
            auxiliary = auxiliary + losses.sum() * (PROBE_WEIGHT / self.all_values);
        }
        [masked, auxiliary]
    }
}

/// The square of a small error, and twice the size of a large one: handbooks hold misprints.
fn huber(errors: Tensor<2>) -> Tensor<2> {
    ((errors.square() + 1.0).sqrt() - 1.0) * 2.0
}
