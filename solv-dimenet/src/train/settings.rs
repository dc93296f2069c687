//! The settings that decide a run's result.

use std::f64::consts::PI;

use burn::config::Config;

use crate::Error;

/// How a [`Trainer`](super::Trainer) runs its optimiser: Muon for the hidden layers' matrices, and
/// Adam for the rest.
///
/// ```
/// use solv_dimenet::train::TrainingConfig;
///
/// let config = TrainingConfig::new().with_learning_rate(0.01).with_warmup(0.1);
/// let rates = [0, 9, 55, 100].map(|step| config.learning_rate_at(step, 100));
/// assert_eq!(rates, [0.001, 0.01, 0.005, 0.0]);
/// assert!(config.with_batch_size(0).check().is_err());
/// ```
#[derive(Config, Debug, Copy, PartialEq)]
pub struct TrainingConfig {
    /// The number of passes over the training molecules.
    #[config(default = 30)]
    pub epochs: usize,
    /// The number of molecules in one update.
    #[config(default = 32)]
    pub batch_size: usize,
    /// The learning rate at its peak.
    #[config(default = 1e-3)]
    pub learning_rate: f64,
    /// The share of the run over which the rate rises. It then falls to zero along half a cosine.
    #[config(default = 0.02)]
    pub warmup: f64,
    /// The decay of the moving average of the weights, which is the result. Zero turns it off.
    #[config(default = 0.999)]
    pub averaging: f64,
    /// The length to which a longer gradient is cut.
    #[config(default = 10.0)]
    pub max_gradient_norm: f64,
    /// Decides the new weights and the order of the molecules.
    #[config(default = 0)]
    pub seed: u64,
}

impl TrainingConfig {
    /// Names the first setting that is out of range, and its range.
    pub fn check(&self) -> crate::Result<()> {
        for (name, count) in [("epochs", self.epochs), ("batch_size", self.batch_size)] {
            if count == 0 {
                return Err(Error::setting(name, "at least 1", count));
            }
        }
        let sizes =
            [("learning_rate", self.learning_rate), ("max_gradient_norm", self.max_gradient_norm)];
        for (name, size) in sizes {
            if !(size.is_finite() && size > 0.0) {
                return Err(Error::setting(name, "positive and finite", size));
            }
        }
        for (name, share) in [("warmup", self.warmup), ("averaging", self.averaging)] {
            if !(0.0..1.0).contains(&share) {
                return Err(Error::setting(name, "at least 0 and under 1", share));
            }
        }
        Ok(())
    }

    /// The learning rate of a `step`, counted from zero, in a run of `steps`.
    pub fn learning_rate_at(&self, step: usize, steps: usize) -> f64 {
        let (step, steps) = (step as f64, steps as f64);
        let rising = (self.warmup * steps).floor();
        if step < rising {
            return self.learning_rate * (step + 1.0) / rising;
        }
        self.learning_rate * (1.0 + (PI * (step - rising) / (steps - rising)).cos()) / 2.0
    }
}
