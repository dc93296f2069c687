//! How well a yield model predicts solvents that it never saw.

use std::collections::BTreeMap;

use ndarray::{Array1, Array2, Axis, Zip};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::design::{self, Design, average_repeats, full_yield};
use super::{Learner, Prediction, Run, YieldTrainer};
use crate::Result;
use crate::error::{check, check_at_least};

/// More systems than this share folds.
const MAX_FOLDS: usize = 30;

/// The outcome of [`YieldTrainer::cross_validate`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Validation {
    /// The folds, in the order in which their solvents first appear.
    pub folds: Vec<Fold>,
}

/// The held-out runs of one fold, with repeats averaged.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Fold {
    /// The names of their solvents.
    pub name: String,
    /// `[run, yield]`
    pub measured: Array2<f64>,
    /// What a model of the other folds made of them.
    pub predicted: Prediction,
    /// The mean of each yield in the other folds: the prediction to beat.
    pub baseline: Array1<f64>,
}

impl Fold {
    /// The mean squared error over its runs and yields.
    pub fn mse(&self) -> f64 {
        mean((&self.predicted.mean - &self.measured).pow2())
    }

    /// The same for the [baseline](Self::baseline).
    pub fn baseline_mse(&self) -> f64 {
        mean((&self.measured - &self.baseline).pow2())
    }

    /// The share of its yields within 1.96 standard deviations, if the model gives those.
    pub fn coverage_95(&self) -> Option<f64> {
        let errors = &self.predicted.mean - &self.measured;
        let sd = self.predicted.sd.as_ref()?;
        Some(mean(
            Zip::from(&errors).and(sd).map_collect(|error, sd| f64::from(error.abs() < 1.96 * sd)),
        ))
    }
}

fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    Array1::from_iter(values).mean().unwrap_or(f64::NAN)
}

impl Validation {
    /// The unweighted mean of the folds' mean squared errors.
    pub fn mse(&self) -> f64 {
        mean(self.folds.iter().map(Fold::mse))
    }

    /// The standard error of [`mse`](Self::mse), from the scatter of the folds.
    pub fn standard_error(&self) -> f64 {
        let (mse, folds) = (self.mse(), self.folds.len() as f64);
        (mean(self.folds.iter().map(|fold| (fold.mse() - mse).powi(2))) / (folds - 1.0)).sqrt()
    }

    /// [`mse`](Self::mse) for the predictor that always gives the training mean.
    pub fn baseline_mse(&self) -> f64 {
        mean(self.folds.iter().map(Fold::baseline_mse))
    }

    /// The mean over folds of [`Fold::coverage_95`].
    pub fn coverage_95(&self) -> Option<f64> {
        self.folds.iter().map(Fold::coverage_95).collect::<Option<Vec<_>>>().map(mean)
    }

    /// What the [average](Prediction::average) of several models would have scored.
    ///
    /// # Errors
    /// If there are none, or they were not validated on the same runs.
    pub fn average(validations: &[&Self]) -> Result<Self> {
        check_at_least("validations", validations.len(), 1)?;
        let measured =
            |v: &Self| v.folds.iter().map(|fold| fold.measured.clone()).collect::<Vec<_>>();
        let agree = validations.iter().all(|other| measured(other) == measured(validations[0]));
        check(agree, "validations to average", "of the same runs", "of different ones")?;
        let average = |(index, fold): (usize, &Fold)| {
            let predicted =
                Prediction::average(validations.iter().map(|v| &v.folds[index].predicted))?;
            Ok(Fold { predicted, ..fold.clone() })
        };
        Ok(Self {
            folds: validations[0].folds.iter().enumerate().map(average).collect::<Result<_>>()?,
        })
    }
}

impl YieldTrainer {
    /// Holds out each solvent, or each pair of blended solvents, and predicts its runs with a new
    /// model of the rest. This is the protocol of the [Catechol benchmark](super::catechol).
    /// More than 30 are dealt into 30 folds. `on_fold` is given the number of folds as each ends.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit), and if there are fewer than three folds.
    pub fn cross_validate(
        &self,
        runs: &[Run],
        on_fold: impl Fn(usize) + Sync,
    ) -> Result<Validation> {
        full_yield(runs)?;
        let (mut numbers, mut names) = (BTreeMap::new(), vec![Vec::new(); MAX_FOLDS]);
        let fold_of = runs.iter().map(|run| {
            let next = numbers.len() % MAX_FOLDS;
            *numbers.entry(run.trial.system()).or_insert_with(|| {
                names[next].push(run.trial.solvent_names());
                next
            })
        });
        let fold_of: Vec<usize> = fold_of.collect();
        names.truncate(numbers.len());
        check_at_least("solvents or pairs to cross-validate", names.len(), 3)?;

        let trainer = self.tabulated(runs)?;
        let run_fold = |(fold, own_names): (usize, &Vec<String>)| {
            let part = |is_held_out| {
                runs.iter()
                    .zip(&fold_of)
                    .filter(move |&(_, &of)| (of == fold) == is_held_out)
                    .map(|(run, _)| run)
            };
            let (training, held_out) =
                (Vec::from_iter(part(false).cloned()), average_repeats(part(true)));
            let trials: Vec<_> = held_out.iter().map(|run| run.trial.clone()).collect();
            let predicted = trainer.fit(&training)?.predict(&trials)?;
            on_fold(names.len());
            let baseline = design::yields(&training).sum_axis(Axis(0)) / training.len() as f64;
            Ok(Fold {
                name: own_names.join(", "),
                measured: design::yields(&held_out),
                predicted,
                baseline,
            })
        };
        Ok(Validation { folds: names.par_iter().enumerate().map(run_fold).collect::<Result<_>>()? })
    }

    /// Works out once the features that no fold will change.
    fn tabulated(&self, runs: &[Run]) -> Result<Self> {
        let solvents = Design::new(runs.iter().map(|run| &run.trial))?.solvents;
        let mut trainer = self.clone();
        for (representation, learner) in &mut trainer.members {
            if !matches!(learner, Learner::Head(config) if config.tuning_rate.is_some()) {
                *representation = representation.tabulated(&solvents)?;
            }
        }
        Ok(trainer)
    }
}
