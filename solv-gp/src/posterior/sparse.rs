//! The posterior of sparse and variational fits.

use faer::{Mat, MatMut};
use ndarray::{Array1, Array2, Axis};
use serde::{Deserialize, Serialize, Serializer};

use super::basis::{Basis, HasBasis, Latent};
use crate::error::{Error, Result, check_finite, check_len, check_not_empty, check_not_negative};
use crate::kernel::gram::{Gram, Part};
use crate::kernel::{AnyKernel, Kernel};
use crate::mean::{AnyMean, Mean};
use crate::numeric::{linalg, memory};
use crate::{FitReport, Observations, OutputTransform, Parameterized, Prediction, Process};

/// All that defines a [`SparseGp`], which is also its serialised form.
///
/// With `L Lᵀ` the covariance of the inducing points, the function's values there are the prior
/// mean plus `L v`, and the whitened `v` is normal. Its mean and root are well conditioned, and
/// may be stored in single precision.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SparseParts<K = AnyKernel, M = AnyMean> {
    /// The kernel, mean and noise.
    pub process: Process<K, M>,
    /// The map from the targets to the units of the other fields.
    pub transform: OutputTransform,
    /// The inducing points.
    pub inducing: Array2<f64>,
    /// The mean of `v`.
    pub whitened_mean: Array1<f64>,
    /// The Cholesky factor of the covariance of `v`: its lower triangle, column after column.
    pub whitened_root: Array1<f64>,
    /// What was added to the variance of each inducing point.
    pub jitter: f64,
}

/// A process conditioned through inducing points. It predicts through [`Predict`](super::Predict).
#[derive(Debug, Clone, Deserialize)]
#[serde(
    try_from = "SparseParts<K, M>",
    bound = "K: Kernel + Deserialize<'de>, M: Mean + Deserialize<'de>"
)]
pub struct SparseGp<K = AnyKernel, M = AnyMean> {
    parts: SparseParts<K, M>,
    factor: Mat<f64>,
    root: Mat<f64>,
    weights: Array1<f64>,
    report: Option<FitReport>,
}

impl<K: Kernel, M: Mean> SparseGp<K, M> {
    pub(crate) fn with_report(self, report: FitReport) -> Self {
        Self { report: Some(FitReport { jitter: self.parts.jitter, ..report }), ..self }
    }

    /// Rebuilds a model, factorising the covariance of its inducing points again.
    ///
    /// # Errors
    /// If the parts are invalid or disagree, or the factor would not fit in memory.
    pub fn from_parts(mut parts: SparseParts<K, M>) -> Result<Self> {
        let (inducing, size) = (parts.inducing.view(), parts.inducing.nrows());
        check_not_empty("inducing points", inducing.len())?;
        check_finite("inducing points", inducing)?;
        memory::check(size, memory::matrices(2, size, size), None)?;
        for (what, len, values) in [
            ("whitened means", size, &parts.whitened_mean),
            ("entries of the whitened root", size * (size + 1) / 2, &parts.whitened_root),
        ] {
            check_len(what, len, values.len())?;
            check_finite(what, values.view().insert_axis(Axis(1)))?;
        }
        check_not_negative("the jitter", parts.jitter)?;
        parts.transform.check()?;
        parts.process.check(inducing)?;

        let (mut factor, mut gram) =
            (linalg::zeros(size, size), Gram::new(Part::Lower, [inducing; 2], 0));
        let fill = &mut |out: MatMut<f64>| gram.fill(&parts.process.kernel, [inducing; 2], out);
        parts.jitter = linalg::cholesky_with_jitter(factor.as_mut(), parts.jitter, fill)?;
        let weights = linalg::backward_solve(factor.as_ref(), &parts.whitened_mean);
        let root = linalg::unpack_lower(size, &parts.whitened_root.to_vec());
        Ok(Self { parts, factor, root, weights, report: None })
    }

    /// What defines the model.
    pub fn parts(&self) -> &SparseParts<K, M> {
        &self.parts
    }

    /// What defines the model, without copying.
    pub fn into_parts(self) -> SparseParts<K, M> {
        self.parts
    }

    /// How the fit went; `None` for a model that was loaded.
    pub fn report(&self) -> Option<&FitReport> {
        self.report.as_ref()
    }

    /// The prediction of each row of the training `data` from all the others, in closed form. The
    /// hyperparameters and the inducing points stay as they were fitted to all the rows.
    ///
    /// # Errors
    /// If `data` does not suit the model.
    pub fn leave_one_out(&self, data: &Observations<'_>) -> Result<Prediction> {
        let (basis, data) = (self.basis(), self.parts.transform.apply(data)?);
        let Latent { mean, unexplained, uncertain } = basis.latent(data.inputs.view())?;
        let (errors, scales) = (&data.targets - &mean, basis.scales(&data));
        let trust =
            basis.process.noise.tails().trusts(errors.pow2() + &unexplained + &uncertain, &scales);
        // One minus each row's leverage, as in linear regression.
        let slack = (1.0 - &uncertain * trust / &scales).mapv(|slack| slack.max(f64::EPSILON));
        basis.prediction(
            &data.targets - &(errors / &slack),
            unexplained + uncertain / slack,
            scales,
        )
    }
}

impl<K: Kernel, M: Mean> HasBasis for SparseGp<K, M> {
    fn basis(&self) -> Basis<'_> {
        Basis {
            process: self.parts.process.erased(),
            transform: self.parts.transform,
            rows: self.parts.inducing.view(),
            weights: &self.weights,
            factor: self.factor.as_ref(),
            root: Some(self.root.as_ref()),
        }
    }
}

impl<K: Kernel, M: Mean> TryFrom<SparseParts<K, M>> for SparseGp<K, M> {
    type Error = Error;

    fn try_from(parts: SparseParts<K, M>) -> Result<Self> {
        Self::from_parts(parts)
    }
}

impl<K: Serialize, M: Serialize> Serialize for SparseGp<K, M> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        self.parts.serialize(serializer)
    }
}
