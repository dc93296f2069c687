use serde::Serialize;
use solv_data::Estimate;
use solv_graph::Molecule;

/// Half-widths, in standard deviations, of a normal distribution's central intervals.
const Z_68: f64 = 0.994_457_883;
const Z_95: f64 = 1.959_963_985;

/// The outcome of [cross-validation](crate::Pipeline::cross_validate).
#[derive(Debug, Clone)]
pub struct Evaluation {
    /// Every held-out row.
    pub rows: Vec<HeldOut>,
}

/// A label, and what a model that never saw it predicted.
#[derive(Debug, Clone)]
pub struct HeldOut {
    /// The molecule.
    pub molecule: Molecule,
    /// The fold in which it was held out.
    pub fold: usize,
    /// The true value.
    pub label: f64,
    /// The prediction.
    pub estimate: Estimate,
}

/// Scores of the pooled held-out predictions, in the target's own units.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Scores {
    /// The number of predictions.
    pub n: usize,
    /// The root-mean-square error.
    pub rmse: f64,
    /// `rmse` over the standard deviation of the labels, unless they are all equal.
    pub rrmse: Option<f64>,
    /// The share of variance explained: 1 − `rrmse`².
    pub r2: Option<f64>,
    /// The share of labels within the 68% interval, `value` ± 0.99 `sd`.
    pub coverage_68: f64,
    /// The share of labels within the 95% interval, `value` ± 1.96 `sd`.
    pub coverage_95: f64,
}

impl Evaluation {
    /// Scores the predictions.
    pub fn scores(&self) -> Scores {
        let n = self.rows.len();
        let mean = |of: &dyn Fn(&HeldOut) -> f64| self.rows.iter().map(of).sum::<f64>() / n as f64;
        let error = |row: &HeldOut| (row.estimate.value - row.label).abs();
        let coverage = |z: f64| mean(&|row| f64::from(error(row) <= z * row.estimate.sd));

        let (rmse, centre) = (mean(&|row| error(row).powi(2)).sqrt(), mean(&|row| row.label));
        let varies = self.rows.iter().any(|row| row.label != self.rows[0].label);
        let rrmse = varies.then(|| rmse / mean(&|row| (row.label - centre).powi(2)).sqrt());
        let r2 = rrmse.map(|rrmse| 1.0 - rrmse * rrmse);
        Scores { n, rmse, rrmse, r2, coverage_68: coverage(Z_68), coverage_95: coverage(Z_95) }
    }
}
