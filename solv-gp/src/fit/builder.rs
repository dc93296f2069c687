//! The settings of a fit.

use std::fmt;
use std::sync::Arc;

use super::settings::Settings;
use crate::kernel::{AnyKernel, Kernel};
use crate::mean::{AnyMean, Mean};
use crate::{Inducing, Noise, Observations, Process, Progress, Warp};

/// Describes a model and how to fit it. The settings are checked when a fit starts.
///
/// By default the targets are standardised, so that given variances and means are in standard
/// deviations of the targets; the mean is a learned constant; and the noise is Gaussian.
///
/// ```
/// use ndarray::{Array1, Axis};
/// use solv_gp::kernel::{KernelExt, Stationary};
/// use solv_gp::{GpBuilder, Noise, Observations, Predict, Warp};
///
/// let x = Array1::<f64>::linspace(0.0, 6.0, 50).insert_axis(Axis(1));
/// let y = x.column(0).sin().exp();
/// let gp = GpBuilder::new(Stationary::matern32().scaled())
///     .noise(Noise::student_t(4.0))
///     .warp(Warp::Log)
///     .restarts(2)
///     .fit_exact(&Observations::new(x.view(), y.view())?)?;
/// let [low, _] = gp.predict(x.view())?.interval(0.95)?;
/// assert!(low.iter().all(|&bound| bound > 0.0));
/// # Ok::<(), solv_gp::Error>(())
/// ```
#[derive(Clone)]
pub struct GpBuilder<'a, K = AnyKernel, M = AnyMean> {
    pub(crate) process: Process<K, M>,
    pub(crate) settings: Settings,
    pub(crate) on_progress: Option<Arc<dyn Fn(Progress) + Send + Sync + 'a>>,
    pub(crate) validation: Option<Observations<'static>>,
}

impl Default for GpBuilder<'_> {
    /// A model with the default [`AnyKernel`].
    fn default() -> Self {
        Self::new(AnyKernel::default())
    }
}

impl<K: Kernel> GpBuilder<'_, K> {
    /// A model with this kernel.
    pub fn new(kernel: K) -> Self {
        Process { kernel, mean: AnyMean::default(), noise: Noise::default() }.into()
    }
}

impl<K, M> From<Process<K, M>> for GpBuilder<'_, K, M> {
    /// A model that starts from this process, such as that of an earlier fit.
    fn from(process: Process<K, M>) -> Self {
        Self { process, settings: Settings::default(), on_progress: None, validation: None }
    }
}

impl<'a, K, M> GpBuilder<'a, K, M> {
    /// Sets the prior mean.
    pub fn mean<N: Mean>(self, mean: N) -> GpBuilder<'a, K, N> {
        let Self { process: Process { kernel, noise, .. }, settings, on_progress, validation } =
            self;
        GpBuilder { process: Process { kernel, mean, noise }, settings, on_progress, validation }
    }

    /// Sets the observation noise.
    pub fn noise(mut self, noise: Noise) -> Self {
        self.process.noise = noise;
        self
    }

    /// Models a function of the targets, such as their logarithm.
    pub fn warp(mut self, warp: Warp) -> Self {
        self.settings.warp = warp;
        self
    }

    /// Whether to shift and scale the warped targets to mean zero and variance one. On by default.
    pub fn standardize(mut self, standardize: bool) -> Self {
        self.settings.standardize = standardize;
        self
    }

    /// The most L-BFGS steps from each start; 200 by default. Zero keeps the starting values.
    pub fn max_steps(mut self, steps: usize) -> Self {
        self.settings.max_steps = steps;
        self
    }

    /// L-BFGS stops after three steps that each gain fewer nats a row than this; 1e-5 by default.
    pub fn tolerance(mut self, tolerance: f64) -> Self {
        self.settings.tolerance = tolerance;
        self
    }

    /// Also runs L-BFGS from this many randomly moved starts, and keeps the best; none by default.
    pub fn restarts(mut self, restarts: usize) -> Self {
        self.settings.restarts = restarts;
        self
    }

    /// The seed of every random choice; zero by default.
    pub fn seed(mut self, seed: u64) -> Self {
        self.settings.seed = seed;
        self
    }

    /// The inducing points of approximate fits; by default, 512 selected training rows.
    pub fn inducing(mut self, inducing: Inducing) -> Self {
        self.settings.inducing = inducing;
        self
    }

    /// Whether the inducing points move during the fit. Off by default.
    pub fn learn_inducing(mut self, learn: bool) -> Self {
        self.settings.learn_inducing = learn;
        self
    }

    /// What is always added to the variance of each inducing point, as a share of the targets'
    /// variance; 1e-8 by default. It keeps the loss smooth when inducing points are close.
    pub fn inducing_jitter(mut self, share: f64) -> Self {
        self.settings.inducing_jitter = share;
        self
    }

    /// The rows in each minibatch of a variational fit; 1,024 by default.
    pub fn batch_size(mut self, rows: usize) -> Self {
        self.settings.batch_size = rows;
        self
    }

    /// The number of minibatch steps in a variational fit; 1,000 by default.
    pub fn batch_steps(mut self, steps: usize) -> Self {
        self.settings.batch_steps = steps;
        self
    }

    /// Adam's first step size in a variational fit, from which it falls to zero; 0.01 by default.
    pub fn learning_rate(mut self, rate: f64) -> Self {
        self.settings.learning_rate = rate;
        self
    }

    /// Refuses a fit whose matrices need more bytes than this. The default is the memory that is
    /// free on Linux, and 8 GiB elsewhere.
    pub fn memory_limit(mut self, bytes: usize) -> Self {
        self.settings.memory_limit = Some(bytes);
        self
    }

    /// Keeps the hyperparameters that predict `validation` best, and stops once ten checks in a row
    /// have not improved on them. The model is not conditioned on these rows.
    pub fn stop_early(mut self, validation: &Observations<'_>) -> Self {
        self.validation = Some(validation.select(&Vec::from_iter(0..validation.rows())));
        self
    }

    /// Calls `callback` after each step of the optimiser.
    pub fn on_progress(mut self, callback: impl Fn(Progress) + Send + Sync + 'a) -> Self {
        self.on_progress = Some(Arc::new(callback));
        self
    }
}

impl<K: fmt::Debug, M: fmt::Debug> fmt::Debug for GpBuilder<'_, K, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut builder = f.debug_struct("GpBuilder");
        builder
            .field("process", &self.process)
            .field("settings", &self.settings)
            .finish_non_exhaustive()
    }
}
