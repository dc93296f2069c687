//! The training loop.

use std::ops::ControlFlow;
use std::path::PathBuf;

use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::SliceRandom;
use rayon::prelude::*;
use sha2::{Digest, Sha256};

use super::start::Start;
use super::state::State;
use super::{Dataset, Example, Score, TrainingConfig};
use crate::{Error, Model, Net, NetConfig, Result};

/// Where a run stands, after an update.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The epoch, counted from one.
    pub epoch: usize,
    /// The updates made, with those before a resumption.
    pub step: usize,
    /// The updates in the whole run.
    pub steps: usize,
    /// The rate of this update.
    pub learning_rate: f64,
    /// The mean [loss](super::Objective) of this update's molecules.
    pub loss: f64,
    /// At the end of an epoch, and only then, the averaged weights' held-out errors.
    pub held_out: Option<Vec<Score>>,
}

/// Trains a net on the CPU. The [module](super) has an example.
#[derive(Debug, Clone)]
pub struct Trainer {
    start: Start,
    config: TrainingConfig,
    checkpoint: Option<(PathBuf, usize)>,
}

impl Trainer {
    /// Starts from random weights. The targets decide `out_channels`.
    pub fn new(net: NetConfig) -> Self {
        Self { start: Start::Random(net), config: TrainingConfig::new(), checkpoint: None }
    }

    /// Starts from `model`, whose notice the result keeps. A target with the name, unit and
    /// read-out of one of its outputs carries on from that output; any other gets a new one.
    pub fn fine_tune(model: Model) -> Self {
        let start = Start::Trained(Box::new(model));
        Self { start, config: TrainingConfig::new(), checkpoint: None }
    }

    /// Replaces the default settings.
    #[must_use]
    pub fn with_config(self, config: TrainingConfig) -> Self {
        Self { config, ..self }
    }

    /// Atomically saves the run to `path` every so many `steps`, and when it ends or is stopped.
    /// If that file exists, the run resumes from it, and ends with the same weights as if it had
    /// never stopped.
    #[must_use]
    pub fn with_checkpoint(self, path: impl Into<PathBuf>, steps: usize) -> Self {
        Self { checkpoint: Some((path.into(), steps)), ..self }
    }

    /// Trains, and returns the averaged weights at the end of the schedule.
    ///
    /// `held_out`, which may be empty, is scored after each epoch and has no effect on the result.
    /// `progress` is called after each update, and may stop the run.
    ///
    /// # Errors
    ///
    /// Before any training: if a setting is out of range, a target has no label, a molecule is past
    /// the [`limits`](crate::limits), or the checkpoint is unusable or from another run. After:
    /// [`Error::Stopped`], [`Error::Diverged`], or a failure to write the checkpoint.
    pub fn fit(
        &self,
        training: &Dataset,
        held_out: &Dataset,
        mut progress: impl FnMut(&Progress) -> ControlFlow<()>,
    ) -> Result<Model> {
        let config = &self.config;
        config.check()?;
        let (start, objective) = self.start.prepare(training, config.seed)?;
        held_out.targets().iter().try_for_each(|target| start.column_of(target).map(drop))?;
        check_molecules(start.net(), training)?;
        check_molecules(start.net(), held_out)?;
        let (run, spans) = (self.digest(&start, training), start.net().spans());
        let mut state = self.open(start.net(), &run)?;
        let averaged =
            |state: &State| Model::new(start.net().with_flat(&state.average), start.card().clone());

        let steps_per_epoch = training.examples().len().div_ceil(config.batch_size);
        let steps = steps_per_epoch.saturating_mul(config.epochs);
        for epoch in state.step / steps_per_epoch..config.epochs {
            let order = shuffled(training, config.seed, epoch);
            for examples in order.chunks(config.batch_size).skip(state.step % steps_per_epoch) {
                let net = start.net().with_flat(&state.weights);
                let (loss, gradients) = objective.gradients(&net, examples)?;
                let gradient = clipped(net.flatten_gradients(&gradients), config.max_gradient_norm)
                    .filter(|_| loss.is_finite())
                    .ok_or(Error::Diverged { step: state.step + 1 })?;
                let learning_rate = config.learning_rate_at(state.step, steps);
                state.update(&spans, &gradient, learning_rate, config.averaging);

                let step = state.step;
                let ends_epoch = step.is_multiple_of(steps_per_epoch);
                let held_out =
                    ends_epoch.then(|| averaged(&state)?.evaluate(held_out)).transpose()?;
                let report =
                    Progress { epoch: epoch + 1, step, steps, learning_rate, loss, held_out };
                let stops = progress(&report).is_break() && step < steps;
                if let Some((path, interval)) = &self.checkpoint
                    && (stops || step == steps || step.is_multiple_of(*interval))
                {
                    state.save(path, &run)?;
                }
                if stops {
                    return Err(Error::Stopped { step });
                }
            }
        }
        averaged(&state)
    }

    /// The checkpoint's state, or else a new one. That is saved at once, to find a bad path early.
    fn open(&self, net: &Net, run: &str) -> Result<State> {
        let state = State::new(net.flatten());
        match &self.checkpoint {
            None => Ok(state),
            Some((_, 0)) => Err(Error::setting("the steps between checkpoints", "at least 1", 0)),
            Some((path, _)) if path.exists() => State::load(path, run, state.weights.len()),
            Some((path, _)) => state.save(path, run).map(|()| state),
        }
    }

    /// A digest of everything that decides the result.
    fn digest(&self, start: &Model, training: &Dataset) -> String {
        let mut hasher = Sha256::new_with_prefix(start.checksum());
        hasher.update(serde_json::to_string(&self.config).expect("plain data has a JSON form"));
        training.targets().iter().for_each(|target| hasher.update(target.weight.to_le_bytes()));
        for Example { geometry, labels } in training.examples() {
            hasher.update(geometry.atomic_numbers());
            let coordinates = geometry.positions().iter().flat_map(|position| position.iter());
            coordinates.for_each(|coordinate| hasher.update(coordinate.to_le_bytes()));
            for (&target, label) in labels {
                for (atom, value) in label.known() {
                    let words = [target as u64, atom.unwrap_or(0) as u64, value.to_bits()];
                    hasher.update(words.map(u64::to_le_bytes).as_flattened());
                }
            }
        }
        hex::encode(hasher.finalize())
    }
}

/// Finds now the molecule that would otherwise end the run hours in.
fn check_molecules(net: &Net, data: &Dataset) -> Result<()> {
    let failure = data.examples().par_iter().enumerate().find_map_first(|(index, example)| {
        net.work(&example.geometry).err().map(|error| Error::example(index, error))
    });
    failure.map_or(Ok(()), Err)
}

/// The order depends on the seed and the epoch alone, so a checkpoint need not record it.
fn shuffled(data: &Dataset, seed: u64, epoch: usize) -> Vec<&Example> {
    let key = Sha256::digest([seed, epoch as u64].map(u64::to_le_bytes).as_flattened());
    let mut order: Vec<_> = data.examples().iter().collect();
    order.shuffle(&mut Xoshiro256PlusPlus::from_seed(key.into()));
    order
}

/// `gradient`, cut to a length of at most `limit`; nothing if it is not finite.
fn clipped(mut gradient: Vec<f32>, limit: f64) -> Option<Vec<f32>> {
    let norm = gradient.iter().map(|&slope| f64::from(slope).powi(2)).sum::<f64>().sqrt();
    if norm > limit {
        gradient.iter_mut().for_each(|slope| *slope *= (limit / norm) as f32);
    }
    norm.is_finite().then_some(gradient)
}
