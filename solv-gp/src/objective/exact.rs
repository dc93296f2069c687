//! The exact marginal likelihood.

use std::f64::consts::TAU;

use faer::{Mat, MatMut};
use ndarray::{Array1, ArrayView2};

use super::engine::{Problem, Slopes};
use crate::Result;
use crate::kernel::Kernel;
use crate::kernel::gram::{Gram, Part};
use crate::numeric::linalg;
use crate::numeric::product::{self, LOWER, UPPER};
use crate::numeric::simd::vectorized;

/// The buffers of the exact loss, kept from step to step.
pub struct ExactEngine {
    gram: Gram,
    /// In turn the covariance, its factor, its inverse, and the loss's derivative in it.
    matrix: Mat<f64>,
    inverse_factor: Mat<f64>,
}

impl ExactEngine {
    /// The number of square matrices that it holds.
    pub const MATRICES: usize = 2;

    pub fn new(inputs: ArrayView2<'_, f64>, allowance: usize) -> Self {
        let gram = Gram::new(Part::Lower, [inputs; 2], allowance);
        let matrix = linalg::zeros(inputs.nrows(), inputs.nrows());
        Self { gram, matrix, inverse_factor: Mat::new() }
    }

    /// Factorises `K + diag(noise)` with at least `jitter` added. Returns the jitter used.
    pub fn factorize(
        &mut self,
        kernel: &dyn Kernel,
        inputs: ArrayView2<'_, f64>,
        noise: &Array1<f64>,
        jitter: f64,
    ) -> Result<f64> {
        linalg::cholesky_with_jitter(self.matrix.as_mut(), jitter, &mut |mut out: MatMut<f64>| {
            self.gram.fill(kernel, [inputs; 2], out.as_mut());
            noise.iter().enumerate().for_each(|(i, variance)| out[(i, i)] += variance);
        })
    }

    /// The factor left by [`factorize`](Self::factorize).
    pub fn into_factor(self) -> Mat<f64> {
        self.matrix
    }

    /// The negative log marginal likelihood.
    pub fn evaluate(&mut self, problem: Problem<'_>, with_inputs: bool) -> Result<Slopes> {
        let Problem { kernel, inputs, residuals, noise } = problem;
        let rows = residuals.len();
        self.factorize(kernel, inputs, noise, 0.0)?;
        let half_log_det = linalg::diagonal(self.matrix.as_ref()).ln().sum();

        if self.inverse_factor.nrows() != rows {
            self.inverse_factor = linalg::zeros(rows, rows);
        }
        linalg::invert_lower(self.inverse_factor.as_mut(), self.matrix.as_ref());
        let inverse = self.inverse_factor.as_ref();
        let whitened = product::apply((inverse, LOWER), residuals);
        let weights = product::apply((inverse.transpose(), UPPER), &whitened).to_vec();
        product::assign(
            (self.matrix.as_mut(), LOWER),
            (inverse.transpose(), UPPER),
            (inverse, LOWER),
        );

        // The loss's derivative in the covariance is (K⁻¹ - w wᵀ) / 2.
        vectorized(
            #[inline(always)]
            |_| {
                for (j, own) in weights.iter().enumerate() {
                    let column = &mut self.matrix.col_as_slice_mut(j)[j..];
                    for (entry, other) in column.iter_mut().zip(&weights[j..]) {
                        *entry = 0.5 * (*entry - own * other);
                    }
                }
            },
        );
        let mut gradient =
            self.gram.gradient(kernel, [inputs; 2], self.matrix.as_ref(), with_inputs);
        Ok(Slopes {
            loss: 0.5 * (whitened.dot(&whitened) + rows as f64 * TAU.ln()) + half_log_det,
            inputs: gradient.both_sides(),
            kernel: gradient.params,
            residuals: weights.into(),
            noise: linalg::diagonal(self.matrix.as_ref()),
            inducing: None,
        })
    }
}
