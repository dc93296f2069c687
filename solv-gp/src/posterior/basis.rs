//! The form that every posterior takes: kernel functions centred on a basis of rows.

use faer::{Mat, MatRef};
use ndarray::{Array1, Array2, ArrayView2, Axis, Zip};
use rayon::prelude::*;

use super::{JointPrediction, Prediction};
use crate::error::{Result, check_finite, check_len, check_no_overflow};
use crate::kernel::gram;
use crate::numeric::linalg;
use crate::numeric::memory;
use crate::numeric::product::{self, FULL, LOWER, UPPER};
use crate::process::ProcessRef;
use crate::{Observations, OutputTransform, Warp};

/// The rows that one thread predicts at a time.
const ROWS_AT_ONCE: usize = 128;

/// Seals [`Predict`](super::Predict).
pub trait HasBasis {
    #[doc(hidden)]
    fn basis(&self) -> Basis<'_>;
}

/// With `k` the covariances of a row with the basis and `a = factor⁻¹ k`, the posterior mean is
/// `prior + weights · k`, and the variance is `prior - |a|² + |rootᵀ a|²`.
pub struct Basis<'a> {
    pub(super) process: ProcessRef<'a>,
    pub(super) transform: OutputTransform,
    pub(super) rows: ArrayView2<'a, f64>,
    pub(super) weights: &'a Array1<f64>,
    pub(super) factor: MatRef<'a, f64>,
    /// `None` for an exact posterior, where it would be zero.
    pub(super) root: Option<MatRef<'a, f64>>,
}

/// The latent function at some rows, in the process's units.
pub(super) struct Latent {
    pub mean: Array1<f64>,
    /// `prior - |a|²`.
    pub unexplained: Array1<f64>,
    /// `|rootᵀ a|²`.
    pub uncertain: Array1<f64>,
}

impl Basis<'_> {
    pub(super) fn predict(&self, inputs: ArrayView2<'_, f64>) -> Result<Prediction> {
        let Latent { mean, unexplained, uncertain } = self.latent(inputs)?;
        self.prediction(mean, unexplained + uncertain, self.process.noise.at(inputs))
    }

    pub(super) fn predict_mean(&self, inputs: ArrayView2<'_, f64>) -> Result<Array1<f64>> {
        if self.transform.warp != Warp::Identity {
            return Ok(self.predict(inputs)?.mean);
        }
        self.check(inputs)?;
        let pieces = in_pieces(inputs, |piece| self.mean(piece, &self.covariances(piece)));
        let mean: Array1<f64> =
            pieces.iter().flatten().map(|&z| self.transform.invert(z)).collect();
        check_no_overflow("prediction", &mean).map(|()| mean)
    }

    pub(super) fn predict_joint(&self, inputs: ArrayView2<'_, f64>) -> Result<JointPrediction> {
        self.check(inputs)?;
        let rows = inputs.nrows();
        memory::check(rows, memory::matrices(2, rows, rows + self.rows.nrows()), None)?;
        let covariances = self.covariances(inputs);
        let mean = self.mean(inputs, &covariances);
        let mut joint = gram::cross(self.process.kernel, inputs, inputs);
        let prior_variance = linalg::diagonal(joint.as_ref()).mean().unwrap_or(0.0);
        for (features, sign) in self.features(covariances).iter().zip([-1.0, 1.0]) {
            let (lhs, rhs) = ((features.transpose(), FULL), (features.as_ref(), FULL));
            product::add((joint.as_mut(), LOWER), sign, lhs, rhs);
        }
        let mut covariance =
            Array2::from_shape_fn((rows, rows), |(i, j)| joint[(i.max(j), i.min(j))]);
        check_no_overflow("prediction", mean.iter().chain(&covariance))?;
        covariance.diag_mut().mapv_inplace(|variance| variance.max(0.0));
        Ok(JointPrediction::new(self.transform, mean, covariance, prior_variance))
    }

    pub(super) fn latent(&self, inputs: ArrayView2<'_, f64>) -> Result<Latent> {
        self.check(inputs)?;
        let pieces = in_pieces(inputs, |piece| {
            let covariances = self.covariances(piece);
            let mean = self.mean(piece, &covariances);
            let [explained, uncertain] = self.features(covariances).map(|features| {
                features.col_iter().map(|column| column.squared_norm_l2()).collect::<Array1<f64>>()
            });
            [mean, gram::variances(self.process.kernel, piece) - explained, uncertain]
        });
        let [mean, unexplained, uncertain] =
            [0, 1, 2].map(|part| pieces.iter().flat_map(|piece| &piece[part]).copied().collect());
        Ok(Latent { mean, unexplained, uncertain })
    }

    /// Converts the latent function and the noise's squared scale to the targets' units.
    pub(super) fn prediction(
        &self,
        mean: Array1<f64>,
        mut variance: Array1<f64>,
        noise: Array1<f64>,
    ) -> Result<Prediction> {
        check_no_overflow("prediction", &variance)?;
        // Rounding can take a variance that is nearly zero just below it.
        Zip::from(&mut variance).for_each(|variance| *variance = variance.max(0.0));
        Prediction::new(self.transform, self.process.noise.tails(), [mean, variance, noise])
    }

    /// The noise variance with which each of these rows should enter, given the `latent` function
    /// without it. Heavy tails inflate it for a target that is far from its prediction.
    pub(super) fn discounted_noise(&self, data: &Observations<'_>, latent: &Latent) -> Array1<f64> {
        const ROUNDS: usize = 50;
        let (tails, mut noise) = (self.process.noise.tails(), self.scales(data));
        for (i, noise) in noise.iter_mut().enumerate().filter(|(_, noise)| **noise > 0.0) {
            let (scale, error) = (*noise, data.targets[i] - latent.mean[i]);
            let variance = (latent.unexplained[i] + latent.uncertain[i]).max(0.0);
            for _ in 0..ROUNDS {
                let shrink = *noise / (*noise + variance);
                *noise =
                    scale / tails.trust(((shrink * error).powi(2) + shrink * variance) / scale);
            }
        }
        noise
    }

    /// The squared scale of the noise in each of these rows.
    pub(super) fn scales(&self, data: &Observations<'_>) -> Array1<f64> {
        self.process.noise.at(data.inputs.view()) + &data.noise
    }

    fn check(&self, inputs: ArrayView2<'_, f64>) -> Result<()> {
        check_len("input columns", self.rows.ncols(), inputs.ncols())?;
        check_finite("inputs", inputs)?;
        self.process.check(inputs)
    }

    /// One column for each row of `inputs`.
    pub(super) fn covariances(&self, inputs: ArrayView2<'_, f64>) -> Mat<f64> {
        gram::cross(self.process.kernel, self.rows, inputs)
    }

    fn mean(&self, inputs: ArrayView2<'_, f64>, covariances: &Mat<f64>) -> Array1<f64> {
        self.process.mean.values(inputs)
            + product::apply((covariances.transpose(), FULL), self.weights)
    }

    /// `a` and `rootᵀ a`; the second has no rows for an exact posterior.
    fn features(&self, mut covariances: Mat<f64>) -> [Mat<f64>; 2] {
        linalg::solve_lower(self.factor, covariances.as_mut());
        let mut spread = Mat::zeros(self.root.map_or(0, |root| root.nrows()), covariances.ncols());
        if let Some(root) = self.root {
            let (lhs, rhs) = ((root.transpose(), UPPER), (covariances.as_ref(), FULL));
            product::assign((spread.as_mut(), FULL), lhs, rhs);
        }
        [covariances, spread]
    }
}

fn in_pieces<T: Send>(
    inputs: ArrayView2<'_, f64>,
    work: impl Fn(ArrayView2<'_, f64>) -> T + Send + Sync,
) -> Vec<T> {
    let pieces: Vec<_> = inputs.axis_chunks_iter(Axis(0), ROWS_AT_ONCE).collect();
    pieces.into_par_iter().map(work).collect()
}
