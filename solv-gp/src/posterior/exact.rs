//! The exact posterior.

use faer::{Mat, MatMut};
use ndarray::{Array1, Array2, Axis};
use serde::{Deserialize, Serialize, Serializer};

use super::basis::{Basis, HasBasis};
use crate::error::{
    Error, Result, check_finite, check_len, check_no_overflow, check_not_empty, check_not_negative,
};
use crate::kernel::{AnyKernel, Kernel, gram};
use crate::mean::{AnyMean, Mean};
use crate::noise::Tails;
use crate::numeric::linalg;
use crate::numeric::memory;
use crate::numeric::product::{self, FULL, LOWER, UPPER};
use crate::objective::exact::ExactEngine;
use crate::{FitReport, Observations, OutputTransform, Parameterized, Prediction, Process};

/// All that defines an [`ExactGp`], which is also its serialised form. It holds no square matrix
/// and no table of targets, though they can be worked out from it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ExactParts<K = AnyKernel, M = AnyMean> {
    /// The kernel, mean and noise.
    pub process: Process<K, M>,
    /// The map from the targets to the units of the other fields.
    pub transform: OutputTransform,
    /// The training inputs.
    pub inputs: Array2<f64>,
    /// `(K + noise)⁻¹ (y - mean)`. Their terms cancel in a prediction, so keep all their digits.
    pub weights: Array1<f64>,
    /// The whole noise variance of each training row.
    pub row_noise: Array1<f64>,
    /// What was added to the diagonal besides, so that it would factorise; usually zero.
    pub jitter: f64,
}

/// A process conditioned on all of its training rows. It predicts through [`Predict`](super::Predict).
#[derive(Debug, Clone, Deserialize)]
#[serde(
    try_from = "ExactParts<K, M>",
    bound = "K: Kernel + Deserialize<'de>, M: Mean + Deserialize<'de>"
)]
pub struct ExactGp<K = AnyKernel, M = AnyMean> {
    parts: ExactParts<K, M>,
    factor: Mat<f64>,
    report: Option<FitReport>,
}

impl<K: Kernel, M: Mean> ExactGp<K, M> {
    pub(crate) fn new(parts: ExactParts<K, M>, factor: Mat<f64>) -> Result<Self> {
        check_no_overflow("weights", &parts.weights)?;
        Ok(Self { parts, factor, report: None })
    }

    pub(crate) fn with_report(self, report: FitReport) -> Self {
        Self { report: Some(FitReport { jitter: self.parts.jitter, ..report }), ..self }
    }

    /// Rebuilds a model, factorising its covariance again.
    ///
    /// # Errors
    /// If the parts are invalid or disagree, or the factor would not fit in memory.
    pub fn from_parts(mut parts: ExactParts<K, M>) -> Result<Self> {
        let (inputs, rows) = (parts.inputs.view(), parts.inputs.nrows());
        check_not_empty("training inputs", inputs.len())?;
        check_finite("inputs", inputs)?;
        check_len("weights", rows, parts.weights.len())?;
        check_finite("weights", parts.weights.view().insert_axis(Axis(1)))?;
        check_len("noise variances", rows, parts.row_noise.len())?;
        parts.row_noise.iter().try_for_each(|&v| check_not_negative("a noise variance", v))?;
        check_not_negative("the jitter", parts.jitter)?;
        parts.transform.check()?;
        parts.process.check(inputs)?;
        memory::check(rows, memory::matrices(1, rows, rows), None)?;

        let mut engine = ExactEngine::new(inputs, 0);
        parts.jitter =
            engine.factorize(&parts.process.kernel, inputs, &parts.row_noise, parts.jitter)?;
        Self::new(parts, engine.into_factor())
    }

    /// What defines the model.
    pub fn parts(&self) -> &ExactParts<K, M> {
        &self.parts
    }

    /// What defines the model, without copying.
    pub fn into_parts(self) -> ExactParts<K, M> {
        self.parts
    }

    /// How the fit went; `None` for a model that was loaded or extended.
    pub fn report(&self) -> Option<&FitReport> {
        self.report.as_ref()
    }

    /// The prediction of each training row from all the others, in closed form. The
    /// hyperparameters stay as they were fitted to all the rows.
    ///
    /// # Errors
    /// If a second square matrix would not fit in memory.
    pub fn leave_one_out(&self) -> Result<Prediction> {
        let ExactParts { process, inputs, weights, row_noise, jitter, .. } = &self.parts;
        let rows = weights.len();
        memory::check(rows, memory::matrices(1, rows, rows), None)?;
        let mut inverse = linalg::zeros(rows, rows);
        linalg::invert_lower(inverse.as_mut(), self.factor.as_ref());
        let total: Array1<f64> =
            inverse.col_iter().map(|column| column.squared_norm_l2().recip()).collect();
        let mean = process.mean.values(inputs.view()) + self.residuals() - weights * &total;
        let noise = match process.noise.tails() {
            Tails::Gaussian => row_noise.clone(),
            // A row's own noise was inflated by how badly its target fitted.
            Tails::StudentT(_) => process.noise.at(inputs.view()),
        };
        self.basis().prediction(mean, total - row_noise - *jitter, noise)
    }

    /// The model after more observations, with the same hyperparameters. It extends the factor, in
    /// time quadratic in the number of rows.
    ///
    /// # Errors
    /// If `data` does not suit the model, or the larger factor would not fit in memory.
    pub fn with_observations(&self, data: &Observations<'_>) -> Result<Self>
    where
        K: Clone,
        M: Clone,
    {
        let (basis, data) = (self.basis(), self.parts.transform.apply(data)?);
        let (process, inputs) = (&self.parts.process, data.inputs.view());
        let (old, rows) = (self.parts.weights.len(), self.parts.weights.len() + data.rows());
        memory::check(rows, memory::matrices(1, rows, rows + data.rows()), None)?;
        let noise = basis.discounted_noise(&data, &basis.latent(inputs)?);
        let residuals = &data.targets - &process.mean.values(inputs);

        let mut factor = linalg::zeros(rows, rows);
        let (mut top, _, mut side, corner) = factor.as_mut().split_at_mut(old, old);
        top.copy_from_triangular_lower(&self.factor);
        let mut features = basis.covariances(inputs);
        linalg::solve_lower(self.factor.as_ref(), features.as_mut());
        side.copy_from(features.transpose());
        let jitter =
            linalg::cholesky_with_jitter(corner, self.parts.jitter, &mut |mut out: MatMut<
                f64,
            >| {
                out.copy_from(gram::cross(&process.kernel, inputs, inputs));
                noise.iter().enumerate().for_each(|(i, variance)| out[(i, i)] += variance);
                let (lhs, rhs) = ((features.transpose(), FULL), (features.as_ref(), FULL));
                product::add((out, LOWER), -1.0, lhs, rhs);
            })?;

        let mut parts = self.parts.clone();
        parts.inputs.append(Axis(0), inputs).expect("the widths were checked");
        parts.row_noise =
            parts.row_noise.into_iter().chain(noise + (jitter - parts.jitter)).collect();
        let residuals = self.residuals().into_iter().chain(residuals).collect();
        parts.weights = linalg::solve(factor.as_ref(), &residuals);
        Self::new(parts, factor)
    }

    /// The training targets less the prior mean, recovered from the weights.
    fn residuals(&self) -> Array1<f64> {
        let half = product::apply((self.factor.transpose(), UPPER), &self.parts.weights);
        product::apply((self.factor.as_ref(), LOWER), &half)
    }
}

impl<K: Kernel, M: Mean> HasBasis for ExactGp<K, M> {
    fn basis(&self) -> Basis<'_> {
        Basis {
            process: self.parts.process.erased(),
            transform: self.parts.transform,
            rows: self.parts.inputs.view(),
            weights: &self.parts.weights,
            factor: self.factor.as_ref(),
            root: None,
        }
    }
}

impl<K: Kernel, M: Mean> TryFrom<ExactParts<K, M>> for ExactGp<K, M> {
    type Error = Error;

    fn try_from(parts: ExactParts<K, M>) -> Result<Self> {
        Self::from_parts(parts)
    }
}

impl<K: Serialize, M: Serialize> Serialize for ExactGp<K, M> {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        self.parts.serialize(serializer)
    }
}
