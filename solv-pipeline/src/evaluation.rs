use rayon::prelude::*;
use serde::Serialize;
use solv_data::Estimate;
use solv_graph::Molecule;

/// Half-widths, in standard deviations, of a normal distribution's central intervals.
pub(crate) const Z_68: f64 = 0.994_457_883;
pub(crate) const Z_95: f64 = 1.959_963_985;
const RESAMPLES: usize = 1000;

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

/// The 95% bootstrap interval of each of the [`Scores`], from its lower end to its upper.
///
/// It shows how a score would vary with another sample of molecules, the models staying as they are.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[allow(missing_docs, reason = "they are those of `Scores`")]
pub struct Intervals {
    pub rmse: [f64; 2],
    pub rrmse: Option<[f64; 2]>,
    pub r2: Option<[f64; 2]>,
    pub coverage_68: [f64; 2],
    pub coverage_95: [f64; 2],
}

impl Evaluation {
    /// Scores the predictions.
    pub fn scores(&self) -> Scores {
        score(&self.rows.iter().collect::<Vec<_>>())
    }

    /// Scores a thousand seeded resamples of the rows.
    pub fn intervals(&self) -> Intervals {
        let resample = |seed: usize| {
            let mut rng = fastrand::Rng::with_seed(seed as u64);
            let draw = |_| &self.rows[rng.usize(..self.rows.len())];
            score(&self.rows.iter().map(draw).collect::<Vec<_>>())
        };
        let resamples: Vec<_> = (0..RESAMPLES).into_par_iter().map(resample).collect();
        let interval = |of: fn(&Scores) -> Option<f64>| {
            let mut values: Vec<_> = resamples.iter().filter_map(of).collect();
            values.sort_by(f64::total_cmp);
            [0.025, 0.975].map(|share| quantile(&values, share))
        };
        let defined = |ends: [f64; 2]| Some(ends).filter(|ends| ends[0].is_finite());
        Intervals {
            rmse: interval(|scores| Some(scores.rmse)),
            rrmse: defined(interval(|scores| scores.rrmse)),
            r2: defined(interval(|scores| scores.r2)),
            coverage_68: interval(|scores| Some(scores.coverage_68)),
            coverage_95: interval(|scores| Some(scores.coverage_95)),
        }
    }
}

fn score(rows: &[&HeldOut]) -> Scores {
    let n = rows.len();
    let mean = |of: &dyn Fn(&HeldOut) -> f64| rows.iter().copied().map(of).sum::<f64>() / n as f64;
    let error = |row: &HeldOut| (row.estimate.value - row.label).abs();
    let coverage = |z: f64| mean(&|row| f64::from(error(row) <= z * row.estimate.sd));

    let (rmse, centre) = (mean(&|row| error(row).powi(2)).sqrt(), mean(&|row| row.label));
    let varies = rows.iter().any(|row| row.label != rows[0].label);
    let rrmse = varies.then(|| rmse / mean(&|row| (row.label - centre).powi(2)).sqrt());
    let r2 = rrmse.map(|rrmse| 1.0 - rrmse * rrmse);
    Scores { n, rmse, rrmse, r2, coverage_68: coverage(Z_68), coverage_95: coverage(Z_95) }
}

/// The value that one more draw would stay under with probability `share`, as far as the `sorted`
/// values reach. Infinite if there are none.
pub(crate) fn quantile(sorted: &[f64], share: f64) -> f64 {
    let Some(last) = sorted.len().checked_sub(1) else { return f64::INFINITY };
    let rank = (share * (sorted.len() + 1) as f64 - 1.0).clamp(0.0, last as f64);
    let [below, above] = [rank.floor(), rank.ceil()].map(|rank| sorted[rank as usize]);
    below + rank.fract() * (above - below)
}
