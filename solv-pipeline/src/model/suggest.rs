//! Which molecules to measure next.

use ndarray::{Array2, Axis};
use serde::Serialize;
use solv_data::Estimate;
use solv_gp::{Gp, Predict};
use solv_graph::Molecule;

use super::head::Regressor;
use super::process::evenly_spaced;
use super::{Model, cases, read_all};
use crate::feature_row::FeatureRow;
use crate::{Error, Result};

/// A molecule that is worth measuring.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Suggestion {
    /// Its place among the candidates.
    #[serde(skip)]
    pub candidate: usize,
    /// What the model expects of it today.
    pub estimate: Estimate,
    /// The share of all the candidates' variance that measuring it removes, once the suggestions
    /// before it are measured too.
    pub gain: f64,
}

impl Model {
    /// The most candidates that [`Model::suggest`] weighs. Of more, it takes an even sample.
    pub const MAX_CANDIDATES: usize = 4000;

    /// The `count` candidates whose measurements of `target` would teach the most about all of them.
    ///
    /// Each in turn is the one that most reduces their total variance. So the list is varied, and
    /// favours a molecule that stands for many over one that is merely odd.
    ///
    /// # Errors
    ///
    /// If there is no such target, a candidate has no features, or the model is the paper's.
    pub fn suggest(
        &self,
        target: &str,
        candidates: &[Molecule],
        count: usize,
    ) -> Result<Vec<Suggestion>> {
        let place = self.heads.iter().position(|head| head.target().id == target);
        let place = place.ok_or_else(|| Error::Setting(format!("the model has no `{target}`")))?;
        let head = &self.heads[place];
        let Regressor::Process(gp) = &head.regressor else {
            return Err(Error::Setting("the paper's preset cannot suggest molecules".into()));
        };
        let sample = evenly_spaced(candidates.len(), Self::MAX_CANDIDATES);
        if sample.is_empty() {
            return Ok(Vec::new());
        }
        let molecules: Vec<_> = sample.iter().map(|&index| &candidates[index]).collect();
        let features = FeatureRow::of_all(&self.featurizer, &molecules, |_| {})?;
        let featurized: Vec<_> = molecules.into_iter().zip(&features).collect();
        let readings = read_all(&self.heads[..=place], &featurized)?;
        let inputs = head.learned.inputs_of(&cases(head, &featurized, &readings));

        let chosen = choose(gp.predict_joint(inputs.view())?.covariance, noise(gp), count);
        let suggestion = |(row, gain): (usize, f64)| Suggestion {
            candidate: sample[row],
            estimate: readings[place][row].estimate.clone(),
            gain,
        };
        Ok(chosen.into_iter().map(suggestion).collect())
    }
}

/// The variance of a measurement, in the units of a joint prediction.
fn noise(gp: &Gp) -> f64 {
    let transform = match gp {
        Gp::Exact(gp) => gp.parts().transform,
        Gp::Sparse(gp) => gp.parts().transform,
    };
    gp.process().noise.variance().values()[0] * transform.scale.powi(2)
}

/// Greedily, the rows whose noisy observation most reduces the trace, and by what share of it.
fn choose(mut covariance: Array2<f64>, noise: f64, count: usize) -> Vec<(usize, f64)> {
    let total = covariance.diag().sum().max(f64::MIN_POSITIVE);
    let mut left: Vec<usize> = (0..covariance.nrows()).collect();
    let mut chosen = Vec::new();
    while chosen.len() < count {
        let variance = |row: usize| covariance[[row, row]].max(0.0) + noise;
        let gain = |&row: &usize| covariance.row(row).dot(&covariance.row(row)) / variance(row);
        let gains = left.iter().map(gain).enumerate();
        let Some((index, gain)) = gains.min_by(|a, b| b.1.total_cmp(&a.1)) else { break };
        let row = left.remove(index);
        let update = &covariance.row(row) / variance(row).sqrt();
        for (mut others, &weight) in covariance.axis_iter_mut(Axis(0)).zip(&update) {
            others.scaled_add(-weight, &update);
        }
        chosen.push((row, gain / total));
    }
    chosen
}

#[cfg(test)]
mod tests {
    #[test]
    fn one_of_a_pair_of_twins_comes_first_and_the_other_last() {
        let covariance = ndarray::array![[1.5, 0.0, 0.0], [0.0, 1.0, 1.0], [0.0, 1.0, 1.0]];
        let (rows, gains): (Vec<_>, Vec<_>) =
            super::choose(covariance, 1e-9, 5).into_iter().unzip();
        assert_eq!(rows, [1, 0, 2]);
        approx::assert_abs_diff_eq!(gains[..], [2.0 / 3.5, 1.5 / 3.5, 0.0], epsilon = 1e-6);
    }
}
