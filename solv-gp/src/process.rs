//! The three ingredients of a Gaussian process.

use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use crate::kernel::{AnyKernel, Kernel};
use crate::mean::{AnyMean, Mean};
use crate::{Noise, Param, Parameterized, Result, Sample};

/// A Gaussian process before it is conditioned on data.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Process<K = AnyKernel, M = AnyMean> {
    /// The covariance of the latent function.
    pub kernel: K,
    /// Its mean.
    pub mean: M,
    /// The scatter of observations about it.
    pub noise: Noise,
}

/// A process without its types, so that the numerical code is compiled once.
#[derive(Clone, Copy)]
pub(crate) struct ProcessRef<'a> {
    pub kernel: &'a dyn Kernel,
    pub mean: &'a dyn Mean,
    pub noise: &'a Noise,
}

impl<K: Kernel, M: Mean> Process<K, M> {
    pub(crate) fn erased(&self) -> ProcessRef<'_> {
        ProcessRef { kernel: &self.kernel, mean: &self.mean, noise: &self.noise }
    }
}

impl ProcessRef<'_> {
    pub fn check(&self, inputs: ArrayView2<'_, f64>) -> Result<()> {
        self.kernel.check(inputs)?;
        self.mean.check(inputs)?;
        self.noise.check(inputs)
    }
}

impl<K: Kernel, M: Mean> Parameterized for Process<K, M> {
    fn params(&self) -> Vec<&Param> {
        [self.kernel.params(), self.mean.params(), self.noise.params()].concat()
    }

    fn params_mut(&mut self) -> Vec<&mut Param> {
        let parts = [self.kernel.params_mut(), self.mean.params_mut(), self.noise.params_mut()];
        parts.into_iter().flatten().collect()
    }

    fn initialize(&mut self, sample: Sample<'_>) {
        self.kernel.initialize(sample);
        self.mean.initialize(sample);
        self.noise.initialize(sample);
    }

    fn check(&self, inputs: ArrayView2<'_, f64>) -> Result<()> {
        self.erased().check(inputs)
    }
}
