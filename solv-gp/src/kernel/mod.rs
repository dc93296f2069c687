//! Covariance functions, and the ways to combine them.
//!
//! ```
//! use solv_gp::Param;
//! use solv_gp::kernel::{AnyKernel, KernelExt, MinMaxTanimoto, Stationary};
//!
//! // Two weights to learn; each Gram matrix is computed once for the whole fit.
//! let dense = Stationary::matern32().lengthscale(Param::fixed(4.0)).on_columns(0..16).scaled();
//! let counts = MinMaxTanimoto.on_columns(16..2064).scaled();
//! let kernel: AnyKernel = dense.plus(counts).into();
//! ```
//!
//! For a kernel of your own, implement [`PairwiseKernel`].

mod any;
mod block;
mod columns;
mod compose;
mod coregion;
mod distance;
mod dot;
pub(crate) mod gram;
mod min_max;
mod pairwise;
mod spectral;
mod stationary;

use ndarray::{Array2, ArrayView2};

pub use self::any::AnyKernel;
pub use self::block::{Block, Gradient};
pub use self::columns::Columns;
pub use self::compose::{Product, Scale, Sum};
pub use self::coregion::Coregion;
pub(crate) use self::coregion::check_outputs;
pub use self::dot::{Constant, Linear, Tanimoto};
pub use self::min_max::MinMaxTanimoto;
pub use self::pairwise::PairwiseKernel;
pub use self::spectral::{SpectralForm, SpectralMixture};
pub use self::stationary::Stationary;
use crate::error::{Result, check_finite, check_len, check_no_overflow, check_not_empty};
use crate::{Param, Parameterized};

/// A covariance function, evaluated a block at a time.
///
/// The crate cuts every matrix into cache-sized blocks, spreads them over threads and skips those
/// that symmetry gives, so an implementation needs none of that. Most users want
/// [`PairwiseKernel`], which provides this trait.
pub trait Kernel: Parameterized {
    /// Adds `scale * k(a, b)` to `out`, which is row-major with one row for each row of `block.a`.
    fn add_block(&self, block: Block<'_>, scale: f64, out: &mut [f64]);

    /// Returns `Σ weights * k(a, b)`, and adds `scale` times its derivatives to `gradient`.
    /// `weights` is laid out like the output of [`add_block`](Self::add_block).
    fn add_gradient(
        &self,
        block: Block<'_>,
        weights: &[f64],
        scale: f64,
        gradient: Gradient<'_>,
    ) -> f64;
}

/// The algebra of kernels.
pub trait KernelExt: Kernel + Sized {
    /// This kernel times a learned variance.
    fn scaled(self) -> Scale<Self> {
        self.scaled_by(Param::default())
    }

    /// This kernel times a variance that is started, or fixed, at `variance`.
    fn scaled_by(self, variance: impl Into<Param>) -> Scale<Self> {
        Scale { variance: variance.into(), kernel: Box::new(self) }
    }

    /// The sum of two kernels.
    fn plus<B: Kernel>(self, other: B) -> Sum<Self, B> {
        Sum(Box::new(self), Box::new(other))
    }

    /// The product of two kernels.
    fn times<B: Kernel>(self, other: B) -> Product<Self, B> {
        Product(Box::new(self), Box::new(other))
    }

    /// This kernel on some of the input columns.
    fn on_columns(self, columns: impl IntoIterator<Item = usize>) -> Columns<Self> {
        Columns::new(self, columns)
    }

    /// Fixes every hyperparameter, at its given value or else at the one chosen from the data.
    /// A fit computes the matrix of a kernel with nothing to learn only once.
    fn frozen(mut self) -> Self {
        self.params_mut().into_iter().for_each(|param| param.set_fixed(true));
        self
    }

    /// The covariances between the rows of `a` and those of `b`.
    ///
    /// # Errors
    /// If a hyperparameter has no value yet, or the inputs are not finite or do not suit the kernel.
    fn matrix(&self, a: ArrayView2<'_, f64>, b: ArrayView2<'_, f64>) -> Result<Array2<f64>> {
        check_not_empty("input columns", a.ncols())?;
        check_len("input columns", a.ncols(), b.ncols())?;
        check_finite("inputs", a).and(check_finite("inputs", b))?;
        self.check(a).and(self.check(b))?;
        let values = gram::cross(self, a, b);
        let values = Array2::from_shape_fn((a.nrows(), b.nrows()), |index| values[index]);
        check_no_overflow("covariance matrix", &values)?;
        Ok(values)
    }
}

impl<K: Kernel> KernelExt for K {}
