//! The distribution of the inducing values, in coordinates where their prior is standard normal.
//!
//! With `L Lᵀ` the covariance of the inducing points, the features of a row are `a = L⁻¹ k`, and
//! a sparse process is Bayesian linear regression on them.

use faer::Mat;
use ndarray::Array1;

use crate::kernel::gram::spans;
use crate::numeric::linalg;
use crate::numeric::product::{self, FULL, LOWER, UPPER};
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
        Self { information: linalg::zeros(size, size), pull: Array1::zeros(size) }
    }

    /// Replaces the evidence by that of the rows whose features are the columns of `features`.
    /// It takes as many at a time as `buffer` has columns.
    pub fn gather(
        &mut self,
        features: &Mat<f64>,
        precisions: &Array1<f64>,
        residuals: &Array1<f64>,
        buffer: &mut Mat<f64>,
    ) {
        self.information.fill(0.0);
        for span in spans(0..features.ncols(), buffer.ncols()) {
            for (slot, row) in span.clone().enumerate() {
                let (weighted, precision) =
                    (buffer.col_as_slice_mut(slot).iter_mut(), precisions[row]);
                weighted.zip(features.col_as_slice(row)).for_each(|(out, a)| *out = precision * a);
            }
            let plain = features.subcols(span.start, span.len()).transpose();
            let weighted = buffer.subcols(0, span.len());
            product::add((self.information.as_mut(), LOWER), 1.0, (weighted, FULL), (plain, FULL));
        }
        linalg::mirror(self.information.as_mut());
        self.pull = product::apply((features.as_ref(), FULL), &(precisions * residuals));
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
        let (mut factor, mut inverse) = (linalg::zeros(size, size), linalg::zeros(size, size));
        factor.copy_from(self.information.reverse_rows_and_cols());
        (0..size).for_each(|i| factor[(i, i)] += 1.0);
        linalg::cholesky(factor.as_mut())
            .map_err(|row| Error::NotPositiveDefinite { row: size - 1 - row, jitter: 0.0 })?;
        linalg::invert_lower(inverse.as_mut(), factor.as_ref());
        let mut root = factor;
        root.copy_from(inverse.transpose().reverse_rows_and_cols());
        let half = product::apply((root.transpose(), UPPER), &self.pull);
        Ok(Whitened { mean: product::apply((root.as_ref(), LOWER), &half), root })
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
        let mut root = linalg::zeros(size, size);
        (0..size).for_each(|i| root[(i, i)] = 1.0);
        Self { mean: Array1::zeros(size), root }
    }

    /// The mean, then the packed root.
    pub fn coordinates(&self) -> Vec<f64> {
        self.mean.iter().copied().chain(linalg::pack_lower(&self.root)).collect()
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

    /// Appends `scale` times the gradient of the negative bound to `out`, laid out like
    /// [`coordinates`](Self::coordinates). `square` is overwritten.
    pub fn append_gradient(
        &self,
        evidence: &Evidence,
        square: &mut Mat<f64>,
        scale: f64,
        out: &mut Vec<f64>,
    ) {
        let (information, size) = ((evidence.information.as_ref(), FULL), self.mean.len());
        out.reserve_exact(size * (size + 3) / 2);
        out.extend(scale * (&self.mean + product::apply(information, &self.mean) - &evidence.pull));
        product::assign((square.as_mut(), LOWER), information, (self.root.as_ref(), LOWER));
        for j in 0..size {
            square[(j, j)] -= self.root[(j, j)].recip();
            let entries = square.col_as_slice(j)[j..].iter().zip(&self.root.col_as_slice(j)[j..]);
            out.extend(entries.map(|(data, prior)| scale * (data + prior)));
        }
    }
}
