//! Training a transformer and a Gaussian process together.

use std::f64::consts::PI;

use ndarray::{ArrayView1, ArrayView2};
use solv_dimenet::burn::module::Param;
use solv_dimenet::burn::optim::{AdamConfig, GradientsParams};
use solv_dimenet::burn::tensor::Device;
use solv_gp::kernel::AnyKernel;
use solv_gp::mean::AnyMean;
use solv_gp::{Gp, GpBuilder, Inference, Observations};

use super::transformer::{values, vector};
use super::{Configuration, Transformer, ensure};
use crate::Result;

/// How to minimise the negative log marginal likelihood: by Adam on all the rows at once, with
/// rates that fall to zero along half a cosine.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Training {
    /// The number of steps; 60 by default. Zero keeps the starting values.
    pub steps: usize,
    /// The first rate of the process's hyperparameters; 0.2 by default.
    pub process_rate: f64,
    /// The first rate of the transformer's weights; 0.01 by default.
    pub transformer_rate: f64,
    /// The seed of every random choice.
    pub seed: u64,
}

impl Default for Training {
    fn default() -> Self {
        Self { steps: 60, process_rate: 0.2, transformer_rate: 0.01, seed: 0 }
    }
}

impl Training {
    pub(super) fn check(&self) -> Result<()> {
        let rates = [self.process_rate, self.transformer_rate];
        ensure(rates.iter().all(|rate| rate.is_finite() && *rate >= 0.0), || {
            format!("each rate must be finite and not negative in {self:?}")
        })
    }

    /// Trains on inputs and labels that are already scaled.
    pub(super) fn run(
        &self,
        configuration: &Configuration,
        inputs: ArrayView2<f64>,
        labels: ArrayView1<f64>,
    ) -> Result<(Option<Transformer>, Gp)> {
        // An untrained transformer changes nothing, so the process starts on the inputs.
        let data = Observations::new(inputs, labels)?;
        let mut objective = GpBuilder::new(AnyKernel::from(configuration.kernel))
            .mean(AnyMean::from(configuration.mean))
            .standardize(false)
            .seed(self.seed)
            .objective(&data, Inference::Exact)?;
        let mut step_process = self.adam(&objective.parameters(), self.process_rate);

        let Some(attention) = configuration.attention else {
            for _ in 0..self.steps {
                let gradient = objective.evaluate()?.gradient;
                objective.set_parameters(&step_process(&gradient))?;
            }
            return Ok((None, objective.to_model(&data)?));
        };
        let mut transformer = Transformer::new(inputs.ncols(), attention, self.seed)?;
        let mut step_transformer = self.adam(transformer.weights(), self.transformer_rate);
        let mut adjusted = inputs.to_owned();
        for _ in 0..self.steps {
            let (at, by_input) =
                objective.evaluate_on(&Observations::new(adjusted.view(), labels)?)?;
            let by_weight = transformer.gradient(inputs, by_input.view())?;
            objective.set_parameters(&step_process(&at.gradient))?;
            transformer = transformer.with_weights(step_transformer(&by_weight))?;
            adjusted = transformer.apply(inputs)?;
        }
        Ok((Some(transformer), objective.to_model(&Observations::new(adjusted.view(), labels)?)?))
    }

    /// An optimiser that takes the gradient at its point, and returns its next point.
    fn adam(&self, start: &[f64], rate: f64) -> impl FnMut(&[f64]) -> Vec<f64> + use<> {
        let (mut adam, device) = (AdamConfig::new().init(), Device::flex());
        let mut point = Param::from_tensor(vector(start, &device.clone().autodiff()));
        let (mut phase, steps) = (0.0f64, self.steps);
        move |gradient| {
            let mut gradients = GradientsParams::new();
            gradients.register(point.id, vector(gradient, &device));
            point = adam.step(rate * 0.5 * (1.0 + phase.cos()), point.clone(), gradients);
            phase += PI / steps as f64;
            values(point.val())
        }
    }
}
