//! The distribution of the inducing values, in coordinates where their prior is standard normal.
//!
//! With `L Lᵀ` the covariance of the inducing points, the features of a row are `a = L⁻¹ k`, and
//! a sparse process is Bayesian linear regression on them.

use faer::{Accum, Mat, MatRef};
use ndarray::Array1;

use crate::kernel::gram::spans;
use crate::numeric::linalg::{self, FULL, LOWER, UPPER};
use crate::numeric::simd::add_scaled;
use crate::{Error, Result};

/// All that Gaussian observations say about the inducing values.
#[derive(Clone)]
pub struct Evidence {
    /// `Σ precision a aᵀ`, in both triangles.
    pub information: Mat<f64>,
    /// `Σ precision residual a`.
    pub pull: Array1<f64>,
}

impl Evidence {
    pub fn none(size: usize) -> Self {
        Self { information: Mat::zeros(size, size), pull: Array1::zeros(size) }
    }

    /// Replaces the evidence by that of the rows whose features are the columns of `features`.
    pub fn gather(
        &mut self,
        features: &Mat<f64>,
        precisions: &Array1<f64>,
        residuals: &Array1<f64>,
        buffer: &mut Mat<f64>,
    ) {
        const ROWS_AT_ONCE: usize = 1024;
        let size = features.nrows();
        buffer.resize_with(size, features.ncols().min(ROWS_AT_ONCE), |_, _| 0.0);
        for span in spans(0..features.ncols(), ROWS_AT_ONCE) {
            for (slot, row) in span.clone().enumerate() {
                let weighted = buffer.col_as_slice_mut(slot).iter_mut();
                weighted
                    .zip(features.col_as_slice(row))
                    .for_each(|(out, a)| *out = precisions[row] * a);
            }
            linalg::multiply(
                (self.information.as_mut(), LOWER),
                if span.start == 0 { Accum::Replace } else { Accum::Add },
                (buffer.subcols(0, span.len()), FULL),
                (features.subcols(span.start, span.len()).transpose(), FULL),
                1.0,
                linalg::threads_for(size, size, span.len()),
            );
        }
        linalg::mirror(self.information.as_mut());
        self.pull = linalg::apply((features.as_ref(), FULL), &(precisions * residuals));
    }

    /// `self = keep * self + gain * other`.
    pub fn blend(&mut self, keep: f64, gain: f64, other: &Self) {
        for j in 0..self.pull.len() {
            let column = self.information.col_as_slice_mut(j);
            column.iter_mut().for_each(|entry| *entry *= keep);
            add_scaled(column, gain, other.information.col_as_slice(j));
        }
        self.pull = keep * &self.pull + gain * &other.pull;
    }

    /// The posterior, which is also the distribution that maximises the variational bound.
    pub fn posterior(&self) -> Result<Whitened> {
        // Factorising the precision with its order reversed gives the lower triangular root of the
        // covariance without forming the covariance, which would square the condition number.
        let size = self.pull.len();
        let mut factor = self.information.reverse_rows_and_cols().to_owned();
        (0..size).for_each(|i| factor[(i, i)] += 1.0);
        linalg::cholesky(factor.as_mut())
            .map_err(|row| Error::NotPositiveDefinite { row: size - 1 - row, jitter: 0.0 })?;
        let mut inverse = Mat::zeros(size, size);
        linalg::invert_lower(inverse.as_mut(), factor.as_ref());
        let root = inverse.transpose().reverse_rows_and_cols().to_owned();
        let half = linalg::apply((root.transpose(), UPPER), &self.pull);
        Ok(Whitened { mean: linalg::apply((root.as_ref(), LOWER), &half), root })
    }
}

/// A normal distribution of covariance `root rootᵀ`, where `root` is lower triangular.
#[derive(Debug, Clone)]
pub struct Whitened {
    pub mean: Array1<f64>,
    pub root: Mat<f64>,
}

impl Whitened {
    pub fn prior(size: usize) -> Self {
        Self { mean: Array1::zeros(size), root: Mat::identity(size, size) }
    }

    /// The mean, then the packed root.
    pub fn coordinates(&self) -> Vec<f64> {
        [self.mean.to_vec(), linalg::pack_lower(&self.root)].concat()
    }

    pub fn from_coordinates(size: usize, coordinates: &[f64]) -> Self {
        let (mean, root) = coordinates.split_at(size);
        Self { mean: mean.to_vec().into(), root: linalg::unpack_lower(size, root) }
    }

    /// The Kullback-Leibler divergence from the prior.
    pub fn divergence(&self) -> f64 {
        let log_det: f64 = linalg::diagonal(self.root.as_ref()).abs().ln().sum();
        let squares = self.root.squared_norm_l2() + self.mean.dot(&self.mean);
        0.5 * (squares - self.mean.len() as f64) - log_det
    }

    /// The gradient of the negative bound, laid out like [`coordinates`](Self::coordinates).
    pub fn gradient(&self, evidence: &Evidence) -> Vec<f64> {
        let information: MatRef<'_, f64> = evidence.information.as_ref();
        let mean = &self.mean + linalg::apply((information, FULL), &self.mean) - &evidence.pull;
        let (size, mut root) = (mean.len(), self.root.clone());
        let (par, out) = (linalg::threads_for(size, size, size), (root.as_mut(), LOWER));
        linalg::multiply(
            out,
            Accum::Add,
            (information, FULL),
            (self.root.as_ref(), LOWER),
            1.0,
            par,
        );
        (0..size).for_each(|i| root[(i, i)] -= self.root[(i, i)].recip());
        Self { mean, root }.coordinates()
    }
}
