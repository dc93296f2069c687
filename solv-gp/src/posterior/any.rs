//! A model whose kind was chosen at run time.

use serde::{Deserialize, Serialize};

use super::basis::{Basis, HasBasis, Latent};
use crate::kernel::{AnyKernel, Kernel};
use crate::mean::{AnyMean, Mean};
use crate::{ExactGp, FitReport, Observations, Process, Result, SparseGp};

/// An exact or an approximate model. It predicts through [`Predict`](super::Predict).
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(bound(deserialize = "K: Kernel + Deserialize<'de>, M: Mean + Deserialize<'de>"))]
pub enum Gp<K = AnyKernel, M = AnyMean> {
    /// The result of exact inference.
    Exact(ExactGp<K, M>),
    /// The result of sparse or variational inference.
    Sparse(SparseGp<K, M>),
}

impl<K: Kernel, M: Mean> Gp<K, M> {
    /// The fitted kernel, mean and noise.
    pub fn process(&self) -> &Process<K, M> {
        match self {
            Self::Exact(gp) => &gp.parts().process,
            Self::Sparse(gp) => &gp.parts().process,
        }
    }

    /// The mean negative log predictive density of transformed `data`, up to a constant.
    pub(crate) fn surprise(&self, data: &Observations<'_>) -> Result<f64> {
        let basis = self.basis();
        let Latent { mean, unexplained, uncertain } = basis.latent(data.inputs.view())?;
        let variance =
            unexplained + uncertain + basis.scales(data) * basis.process.noise.tails().variance();
        Ok(0.5 * ((mean - &data.targets).pow2() / &variance + variance.ln()).sum()
            / data.rows() as f64)
    }

    /// How the fit went, and by which method; `None` for a model that was loaded.
    pub fn report(&self) -> Option<&FitReport> {
        match self {
            Self::Exact(gp) => gp.report(),
            Self::Sparse(gp) => gp.report(),
        }
    }
}

impl<K: Kernel, M: Mean> HasBasis for Gp<K, M> {
    fn basis(&self) -> Basis<'_> {
        match self {
            Self::Exact(gp) => gp.basis(),
            Self::Sparse(gp) => gp.basis(),
        }
    }
}
