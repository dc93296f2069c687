//! Fitting and using a yield model.

use burn::tensor::Device;
use ndarray::{Array2, ArrayView2, Axis};
use serde::{Deserialize, Serialize};
use solv_graph::Block;

use super::design::{self, Design, average_repeats, full_yield, system_weights};
use super::head::{Head, HeadConfig};
use super::head_training::{self, Examples, Tuning, tensor};
use super::process::Processes;
use super::{Representation, Run, Trial};
use crate::error::{check_at_least, check_at_most, check_count};
use crate::limits::MAX_RUNS;
use crate::nn::{Dropout, to_array};
use crate::scaler::Scaler;
use crate::{Error, Result};

/// A way to learn yields.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Learner {
    /// A Gaussian process for each yield, which gives standard deviations.
    Process,
    /// A neural net, which gives none.
    Head(HeadConfig),
}

/// Describes a yield model: the mean of one or more learners, each on its own representation.
#[derive(Debug, Clone)]
pub struct YieldTrainer {
    pub(super) members: Vec<(Representation, Learner)>,
}

/// A fitted [`YieldTrainer`].
#[derive(Debug, Clone)]
pub struct YieldModel {
    members: Vec<Member>,
    conditions: Scaler,
    /// The lowest and highest value of each condition in training.
    ranges: Vec<[f64; 2]>,
    full_yield: f64,
}

#[derive(Debug, Clone)]
struct Member {
    representation: Representation,
    scaler: Scaler,
    regressor: Regressor,
}

#[derive(Debug, Clone)]
enum Regressor {
    Processes(Processes),
    Head(Box<Head>),
}

/// Predicted yields, in the unit of the training runs.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Prediction {
    /// `[trial, yield]`, from zero to a full yield.
    pub mean: Array2<f64>,
    /// The standard deviation of each, if the model has a [`Learner::Process`].
    pub sd: Option<Array2<f64>>,
}

impl Prediction {
    /// The mean of several models' predictions of the same trials. Their errors are far from
    /// independent, so the standard deviations are averaged too.
    ///
    /// # Errors
    /// If there are none, or their shapes differ.
    pub fn average<'a>(predictions: impl IntoIterator<Item = &'a Self> + Clone) -> Result<Self> {
        let mean_of = |matrices: Vec<ArrayView2<f64>>| {
            ndarray::stack(Axis(0), &matrices).ok()?.mean_axis(Axis(0))
        };
        let mean = mean_of(predictions.clone().into_iter().map(|p| p.mean.view()).collect());
        let sd =
            mean_of(predictions.into_iter().filter_map(|p| Some(p.sd.as_ref()?.view())).collect());
        let unlike = || Error::value("predictions to average", "of one shape", "none or several");
        Ok(Self { mean: mean.ok_or_else(unlike)?, sd })
    }
}

impl YieldTrainer {
    /// A model of one learner.
    pub fn new(representation: Representation, learner: Learner) -> Self {
        Self { members: vec![(representation, learner)] }
    }

    /// Adds a learner to the average. Learners that differ make up for each other's errors.
    #[must_use]
    pub fn and(mut self, representation: Representation, learner: Learner) -> Self {
        self.members.push((representation, learner));
        self
    }

    /// Fits a new model to `runs`. Repeats are averaged, and all scaling is learned from them.
    ///
    /// # Errors
    /// If a setting or a run is bad, a solvent has no features, or all the solvents are alike.
    pub fn fit(&self, runs: &[Run]) -> Result<YieldModel> {
        let full_yield = full_yield(runs)?;
        let runs = average_repeats(runs);
        let design = Design::new(runs.iter().map(|run| &run.trial))?;
        let given = design.conditions.view();
        let range = |values: ndarray::ArrayView1<f64>| {
            values.fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], &v| {
                [low.min(v), high.max(v)]
            })
        };
        let mut model = YieldModel {
            members: Vec::new(),
            conditions: Scaler::fit(&[Block::continuous("conditions", given.ncols())], given),
            ranges: given.columns().into_iter().map(range).collect(),
            full_yield,
        };
        let (conditions, yields) =
            (model.scaled_conditions(&design), design::yields(&runs) / full_yield);
        let weights = system_weights(&runs);

        for (representation, learner) in &self.members {
            let mut representation = representation.clone();
            let features = representation.describe(&design.solvents)?;
            let scaler = Scaler::fit(&representation.blocks(), features.view()).balanced();
            check_at_least("features that differ between the solvents", scaler.width(), 1)?;
            let solvents = scaler.apply(features.view());
            let regressor = match learner {
                Learner::Process => {
                    let blends = design.fractions.dot(&solvents);
                    Regressor::Processes(Processes::fit(
                        blends.view(),
                        conditions.view(),
                        yields.view(),
                    )?)
                }
                Learner::Head(config) => {
                    let examples = Examples {
                        solvents: solvents.view(),
                        fractions: design.fractions.view(),
                        conditions: conditions.view(),
                        yields: yields.view(),
                        weights: &weights,
                    };
                    Regressor::Head(Box::new(fit_head(
                        config,
                        &examples,
                        &mut representation,
                        &design,
                        &scaler,
                    )?))
                }
            };
            model.members.push(Member { representation, scaler, regressor });
        }
        Ok(model)
    }
}

/// Trains a head, and tunes `representation` with it if `config` says so.
fn fit_head(
    config: &HeadConfig,
    examples: &Examples,
    representation: &mut Representation,
    design: &Design,
    scaler: &Scaler,
) -> Result<Head> {
    config.check()?;
    match (config.tuning_rate, representation) {
        (None, _) => Ok(head_training::train(config, examples, None)?.0),
        (Some(_), Representation::Sodade(featurizer)) => {
            let tuning = Tuning::new(featurizer, &design.solvents, scaler)?;
            let (head, net) = head_training::train(config, examples, Some(&tuning))?;
            featurizer.transformer.net = net.expect("a tuning gives a net");
            Ok(head)
        }
        (Some(rate), _) => {
            Err(Error::value("tuning_rate", "unset without SoDaDE fingerprints", rate))
        }
    }
}

impl YieldModel {
    /// The yields of `trials`.
    ///
    /// # Errors
    /// If a trial is bad, or its solvent has no features.
    pub fn predict(&self, trials: &[Trial]) -> Result<Prediction> {
        check_at_least("trials", trials.len(), 1)?;
        check_at_most("trials", trials.len(), MAX_RUNS)?;
        for (index, trial) in trials.iter().enumerate() {
            trial.check(self.ranges.len()).map_err(|error| error.at("trial", index))?;
        }
        let design = Design::new(trials)?;
        let conditions = self.scaled_conditions(&design);
        let predict = |Member { representation, scaler, regressor }: &Member| {
            let solvents = scaler.apply(representation.describe(&design.solvents)?.view());
            let blends = design.fractions.dot(&solvents);
            let (mean, sd) = match regressor {
                Regressor::Processes(processes) => {
                    let [mean, sd] = processes.predict(blends.view(), conditions.view())?;
                    (mean, Some(sd * self.full_yield))
                }
                Regressor::Head(head) => {
                    let [blends, conditions] =
                        [&blends, &conditions].map(|x| tensor(x.view(), &Device::flex()));
                    (
                        to_array(head.forward(blends, conditions, &mut Dropout::off()))
                            .mapv(f64::from),
                        None,
                    )
                }
            };
            Ok(Prediction { mean: mean.clamp(0.0, 1.0) * self.full_yield, sd })
        };
        Prediction::average(&self.members.iter().map(predict).collect::<Result<Vec<_>>>()?)
    }

    /// Whether every condition of `trial` lies within the range of the training runs.
    ///
    /// # Errors
    /// If it has another number of conditions.
    pub fn covers(&self, trial: &Trial) -> Result<bool> {
        check_count("the number of conditions", self.ranges.len(), trial.conditions.len())?;
        Ok(self
            .ranges
            .iter()
            .zip(&trial.conditions)
            .all(|(&[low, high], c)| (low..=high).contains(c)))
    }

    /// A column of zeros stands in if no condition varies, so that the learners need no second form.
    fn scaled_conditions(&self, design: &Design) -> Array2<f64> {
        let scaled = self.conditions.apply(design.conditions.view());
        if scaled.ncols() == 0 { Array2::zeros((scaled.nrows(), 1)) } else { scaled }
    }
}
