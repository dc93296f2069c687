//! The search over configurations.

use std::sync::{Mutex, PoisonError};

use ndarray::{ArrayView1, ArrayView2};
use rayon::prelude::*;
use solv_graph::Block;

use super::folds::{InnerFolds, deal};
use super::layout::Layout;
use super::{Configuration, Ensemble, Member, Regressor, Selection, Training};
use super::{check_labels, ensure, halving};
use crate::{Error, Result};

/// A search for the configuration and the net's output that cross-validate best. Its result is the
/// average of the winner's fold models. The default searches the paper's Table 1.
///
/// Of a [`DimeNetFeaturizer`](solv_dimenet::DimeNetFeaturizer)'s columns, a candidate takes the
/// block sums of one output. Every other block counts as descriptors, which are selected anew in
/// each fold.
///
/// If the [budget](Self::budget) does not cover training every candidate in full, many get a few
/// steps, the best third get three times as many, and so on. If it does not cover even that, a
/// random sample enters, with the outputs equally represented. The same input and seed give the
/// same result on any number of threads.
///
/// ```
/// use solv_pipeline::paper::{Configuration, Sweep};
///
/// let without_attention = Configuration::table_1().into_iter().filter(|c| c.attention.is_none());
/// let thorough = Sweep::of(without_attention).budget(usize::MAX);
/// let fixed = Sweep::of([Configuration::default()]).outputs([0]);
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Sweep {
    configurations: Vec<Configuration>,
    outputs: Option<Vec<usize>>,
    net_outputs: Option<usize>,
    selection: Selection,
    training: Training,
    folds: usize,
    budget: usize,
}

/// All that a [`Sweep`] found.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Outcome {
    /// The winner's fold models.
    pub ensemble: Ensemble,
    /// Every trial, the last round first and the best first within a round: so the winner leads.
    pub trials: Vec<Trial>,
}

/// One candidate in one round of a [`Sweep`].
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct Trial {
    /// What was trained.
    pub configuration: Configuration,
    /// The net's output whose block sums it saw, if there is a net.
    pub output: Option<usize>,
    /// The steps of training in this round.
    pub steps: usize,
    /// The error over the inner folds; infinite if a fit failed. It chose the winner, so it
    /// flatters it.
    pub rmse: f64,
}

impl Default for Sweep {
    fn default() -> Self {
        Self::of(Configuration::table_1())
    }
}

impl Sweep {
    /// The [budget](Self::budget) unless another is set.
    pub const DEFAULT_BUDGET: usize = 6000;

    /// A search over these configurations, each with every output of the net.
    pub fn of(configurations: impl IntoIterator<Item = Configuration>) -> Self {
        Self {
            configurations: configurations.into_iter().collect(),
            outputs: None,
            net_outputs: None,
            selection: Selection::default(),
            training: Training::default(),
            folds: 5,
            budget: Self::DEFAULT_BUDGET,
        }
    }

    /// Tries only these outputs of the net, counted from zero.
    pub fn outputs(self, outputs: impl IntoIterator<Item = usize>) -> Self {
        Self { outputs: Some(outputs.into_iter().collect()), ..self }
    }

    /// States how many outputs the net has. By default that is worked out from the widths of the
    /// blocks, which can overcount if many of the outputs are per atom.
    pub fn net_outputs(self, count: usize) -> Self {
        Self { net_outputs: Some(count), ..self }
    }

    /// Sets how descriptors are selected.
    pub fn selection(self, selection: Selection) -> Self {
        Self { selection, ..self }
    }

    /// Sets the training of the last round, and the seed of the whole search.
    pub fn training(self, training: Training) -> Self {
        Self { training, ..self }
    }

    /// Sets the number of inner folds, and so of models in the result; 5 by default.
    pub fn folds(self, folds: usize) -> Self {
        Self { folds, ..self }
    }

    /// Sets the most work, in steps of training over all candidates and folds; 6,000 by default.
    /// Each fit costs one step more, to condition the process.
    pub fn budget(self, steps: usize) -> Self {
        Self { budget: steps, ..self }
    }

    /// Searches on raw `features`, which may hold NaN. Rows with the same entry in `groups` share a
    /// fold. `on_progress` gets the work done and the work planned.
    ///
    /// # Errors
    /// If a setting is invalid, the arguments disagree in size, a label is not finite, there are
    /// under three groups or over [`Regressor::MAX_ROWS`] rows, or every fit of a round fails.
    pub fn run(
        &self,
        features: ArrayView2<f64>,
        blocks: &[Block],
        labels: ArrayView1<f64>,
        groups: &[usize],
        on_progress: &(dyn Fn(usize, usize) + Sync),
    ) -> Result<Outcome> {
        self.training.check()?;
        check_labels(features, labels)?;
        Regressor::check_rows(labels.len())?;
        let layout = Layout::new(blocks, features.ncols(), self.net_outputs)?;
        let mut field = self.candidates(layout.outputs)?;
        let dealt = deal(groups, self.folds, self.training.seed)?;
        let folds =
            InnerFolds::new(features.view(), labels.view(), &layout, &dealt, &self.selection)?;
        let (count, steps, budget) = (folds.count(), self.training.steps, self.budget);
        let rounds = halving::plan(field.len(), count, steps, budget).ok_or_else(|| {
            Error::Setting(format!("a budget of {budget} cannot train {count} folds {steps} steps"))
        })?;

        let (done, total) = (Mutex::new(0), halving::work(&rounds, count));
        let (mut trials, mut members) = (Vec::new(), Vec::new());
        for round in rounds {
            let on_fit = || {
                let mut done = done.lock().unwrap_or_else(PoisonError::into_inner);
                *done += round.work_of_a_fit();
                on_progress(*done, total);
            };
            let training = Training { steps: round.steps, ..self.training };
            (field, members) = race(&field[..round.entrants], &folds, &training, &on_fit)?;
            trials.splice(..0, field.iter().copied());
        }
        Ok(Outcome { ensemble: Ensemble::new(features.ncols(), members)?, trials })
    }

    /// Every candidate, untried, in a random order in which the outputs take turns.
    fn candidates(&self, net_outputs: usize) -> Result<Vec<Trial>> {
        self.configurations.iter().try_for_each(Configuration::check)?;
        let outputs: Vec<_> = match &self.outputs {
            None if net_outputs == 0 => vec![None],
            None => (0..net_outputs).map(Some).collect(),
            Some(listed) => {
                ensure(listed.iter().all(|&output| output < net_outputs), || {
                    format!("the net has {net_outputs} outputs, so not all of {listed:?} exist")
                })?;
                listed.iter().copied().map(Some).collect()
            }
        };
        let (mut rng, mut turns) = (fastrand::Rng::with_seed(self.training.seed), Vec::new());
        for output in outputs {
            let mut configurations = self.configurations.clone();
            rng.shuffle(&mut configurations);
            let untried = |configuration| Trial { configuration, output, steps: 0, rmse: f64::NAN };
            turns.extend(configurations.into_iter().map(untried).enumerate());
        }
        ensure(!turns.is_empty(), || "the sweep has nothing to try".into())?;
        turns.sort_by_key(|&(turn, _)| turn);
        Ok(turns.into_iter().map(|(_, trial)| trial).collect())
    }
}

/// One round: the entrants' trials, best first, and the fold models of the best.
fn race(
    entrants: &[Trial],
    folds: &InnerFolds,
    training: &Training,
    on_fit: &(dyn Fn() + Sync),
) -> Result<(Vec<Trial>, Vec<Member>)> {
    let run = |&Trial { configuration, output, .. }: &Trial| {
        let fitted = folds.cross_validate(&configuration, output, training, on_fit);
        let rmse = fitted.as_ref().map_or(f64::INFINITY, |&(_, rmse)| rmse);
        (vec![Trial { configuration, output, steps: training.steps, rmse }], fitted)
    };
    // Only the leader's models are kept as the results come in. A tie goes to the earlier entrant.
    let merge = |(mut trials, first): (Vec<_>, Result<(_, f64)>),
                 (later, second): (_, Result<_>)| {
        trials.extend(later);
        let is_overtaken = match (&first, &second) {
            (Ok((_, first)), Ok((_, second))) => second < first,
            _ => second.is_ok(),
        };
        (trials, if is_overtaken { second } else { first })
    };
    let (mut trials, leader) =
        entrants.par_iter().map(run).reduce_with(merge).expect("a round has an entrant");
    trials.sort_by(|a, b| a.rmse.total_cmp(&b.rmse));
    Ok((trials, leader?.0))
}
