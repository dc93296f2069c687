//! What a fit says while it runs, and when it is done.

use ndarray::{ArrayView2, s};

use crate::Inference;
use crate::kernel::{Kernel, gram};

/// One step of a fit, for [`GpBuilder::on_progress`](crate::GpBuilder::on_progress).
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The steps taken, over all restarts.
    pub step: usize,
    /// The most steps that the fit can take. It usually converges sooner.
    pub max_steps: usize,
    /// The loss for each row, at this step.
    pub loss: f64,
}

/// How a fit went.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct FitReport {
    /// The method that was used.
    pub inference: Inference,
    /// The final [loss](crate::Evaluation::loss), on the transformed targets. It is `None` if no
    /// step was allowed, and an average over the last minibatches under variational inference.
    pub loss: Option<f64>,
    /// The optimiser's steps, over all restarts.
    pub steps: usize,
    /// Whether the loss stopped falling before the steps ran out. Variational fits always take all
    /// their steps, and say `false`.
    pub converged: bool,
    /// What was added to the diagonal of the covariance matrix so that it would factorise.
    pub jitter: f64,
    /// The median, over a sample of training rows, of the correlation with the closest other row.
    pub neighbor_correlation: f64,
}

impl FitReport {
    /// Whether the kernel sees the rows as unrelated, so that it predicts the prior mean nearly
    /// everywhere. Either the lengthscales are far too short, or the targets are noise.
    pub fn is_near_diagonal(&self) -> bool {
        self.neighbor_correlation < 0.01
    }
}

pub(super) fn neighbor_correlation(kernel: &dyn Kernel, inputs: ArrayView2<'_, f64>) -> f64 {
    const NEIGHBORS: usize = 1024;
    const PROBES: usize = 16;
    let rows = inputs.slice(s![..;inputs.nrows().div_ceil(NEIGHBORS), ..]);
    let step = rows.nrows().div_ceil(PROBES);
    let covariances = gram::cross(kernel, rows, rows.slice(s![..;step, ..]));
    let spreads = gram::variances(kernel, rows).sqrt();
    let closest = |probe: usize| {
        let others = (0..rows.nrows()).filter(|&row| row != probe * step);
        let correlation =
            |row| covariances[(row, probe)].abs() / (spreads[row] * spreads[probe * step]);
        others.map(correlation).fold(0.0, f64::max)
    };
    let mut correlations: Vec<f64> = (0..covariances.ncols()).map(closest).collect();
    correlations.sort_by(f64::total_cmp);
    correlations[correlations.len() / 2]
}
