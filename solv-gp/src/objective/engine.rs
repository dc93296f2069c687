//! What every kind of inference takes and gives back.

use ndarray::{Array1, Array2, ArrayView2};

use crate::kernel::Kernel;

/// A zero-mean regression problem with independent Gaussian noise.
#[derive(Clone, Copy)]
pub struct Problem<'a> {
    pub kernel: &'a dyn Kernel,
    pub inputs: ArrayView2<'a, f64>,
    /// The targets less the prior mean.
    pub residuals: &'a Array1<f64>,
    /// The noise variance of each row.
    pub noise: &'a Array1<f64>,
}

/// A loss in nats, and its derivatives in each part of a [`Problem`].
pub struct Slopes {
    pub loss: f64,
    pub kernel: Vec<f64>,
    pub residuals: Array1<f64>,
    pub noise: Array1<f64>,
    pub inputs: Option<Array2<f64>>,
    pub inducing: Option<Array2<f64>>,
}
