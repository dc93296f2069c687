//! Pre-training and fine-tuning.

use std::collections::BTreeSet;
use std::fmt;

use burn::module::Module;
use solv_graph::Featurizer;

use super::objective::Objective;
use super::sampler::Sampler;
use super::{Prompt, TrainingConfig, Transformer};
use crate::encoder::{Encoder, all_records};
use crate::error::{check_at_least, check_at_most};
use crate::limits::MAX_PROPERTIES;
use crate::net::{Architecture, Net};
use crate::nn::Optimiser;
use crate::scale::Scales;
use crate::{Error, Record, Result, Schedule};

/// Validation records are repeated, under other masks, to make at least this many sequences.
const VALIDATION_SEQUENCES: usize = 450;

/// Where a run stands, at one of its checks.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Progress {
    /// The updates made.
    pub step: usize,
    /// The updates in the whole run.
    pub steps: usize,
    /// The mean loss on the masked values since the last check, in standardised units.
    pub training_loss: f64,
    /// The same on the validation records, if there are any.
    pub validation_loss: Option<f64>,
}

/// Trains a [`Transformer`] on any table of properties, with any gaps.
///
/// Each step draws records, shuffles their properties, hides some of their values and predicts
/// those. To give a record more weight, repeat it.
///
/// ```
/// use solv_sodade::net::Architecture;
/// use solv_sodade::{Error, Impute, LiquidDescriptors, Record, Trainer, TrainingConfig};
///
/// let alkane = |carbons| Ok::<_, Error>(Record::new("C".repeat(carbons).parse()?));
/// let row = |carbons| Ok::<_, Error>(alkane(carbons)?.with("mass", 14.0 * carbons as f64 + 2.0));
/// let table = [3, 4, 5, 7, 8, 9].map(row).into_iter().collect::<Result<Vec<_>, _>>()?;
///
/// let trainer = Trainer::new(TrainingConfig::new().with_steps(150).with_batch_size(12));
/// let model = trainer.train(Architecture::new().with_layers(1), LiquidDescriptors, &table)?;
/// let hexane = model.impute(&[alkane(6)?]).remove(0)?;
/// assert!((hexane["mass"].value - 86.0).abs() < 14.0);
/// # Ok::<(), Error>(())
/// ```
pub struct Trainer<'a> {
    config: TrainingConfig,
    validation: &'a [Record],
    on_progress: Box<dyn Fn(Progress) + Send + Sync + 'a>,
}

impl<'a> Trainer<'a> {
    /// A trainer with these settings, which are checked when a run starts.
    pub fn new(config: TrainingConfig) -> Self {
        Self { config, validation: &[], on_progress: Box::new(|_| {}) }
    }

    /// Keeps the weights that predict `records` best, and lets them drive a plateau schedule.
    #[must_use]
    pub fn with_validation(self, records: &'a [Record]) -> Self {
        Self { validation: records, ..self }
    }

    /// Calls `callback` at each check.
    #[must_use]
    pub fn on_progress(self, callback: impl Fn(Progress) + Send + Sync + 'a) -> Self {
        Self { on_progress: Box::new(callback), ..self }
    }

    /// Trains a new net, whose structure token comes from `featurizer`.
    ///
    /// # Errors
    /// If a setting or a record is bad, a property does not vary, or training diverges.
    pub fn train(
        &self,
        architecture: Architecture,
        featurizer: impl Featurizer + 'static,
        records: &[Record],
    ) -> Result<Transformer> {
        self.config.check().and(architecture.check())?;
        let scales = Scales::default().extended(records, self.config.logarithms)?;
        let classes: BTreeSet<_> = records.iter().filter_map(|r| r.class.clone()).collect();
        check_at_most("classes", classes.len(), MAX_PROPERTIES)?;
        let (encoder, structures) = Encoder::fit(featurizer, records)?;
        let (features, words) = (encoder.state.scaler.width(), classes.len() + scales.0.len());
        let model = Transformer {
            net: Net::new(architecture, features, words, self.config.seed)?,
            encoder,
            classes: classes.into_iter().collect(),
            calibration: vec![None; scales.0.len()],
            scales,
        };
        let prompts = all_records(model.prompts(records, structures.into_iter().map(Ok)))?;
        self.run(model, &prompts, 0)
    }

    /// Trains `base` further. New properties join its own, and its calibration is dropped. Mix in
    /// some of its old records, or it will forget their properties.
    ///
    /// # Errors
    /// As for [`train`](Self::train), and if a record has a new class.
    pub fn fine_tune(&self, base: &Transformer, records: &[Record]) -> Result<Transformer> {
        self.config.check()?;
        let scales = base.scales.clone().extended(records, self.config.logarithms)?;
        let mut model = Transformer {
            net: base.net.with_words(base.classes.len() + scales.0.len(), self.config.seed)?,
            calibration: vec![None; scales.0.len()],
            scales,
            ..base.clone()
        };
        model.encoder.admit(records);
        let prompts = all_records(model.prompts(records, model.encoder.encode(records)))?;
        self.run(model, &prompts, base.scales.0.len())
    }

    /// The properties from `first_new` on are new to the net.
    fn run(&self, model: Transformer, prompts: &[Prompt], first_new: usize) -> Result<Transformer> {
        let config = self.config;
        let mut rng = fastrand::Rng::with_seed(config.seed).fork();
        let held_out =
            all_records(model.prompts(self.validation, model.encoder.encode(self.validation)))?;
        let plain = config.with_structure_dropout(0.0).with_jitter(0.0);
        let mut held_out = Sampler::new(&model, plain, &held_out, first_new);
        if config.schedule != Schedule::Cosine {
            check_at_least("validation records for a plateau schedule", held_out.records(), 1)?;
        }
        // Drawn once, so that the best check is not merely the luckiest.
        let validation = held_out.draw(
            held_out.records() * VALIDATION_SEQUENCES.div_ceil(held_out.records().max(1)),
            &mut rng,
        );

        let TrainingConfig { steps, schedule, learning_rate, weight_decay, .. } = config;
        let mut optimiser = Optimiser::new(schedule, learning_rate, weight_decay, steps);
        let mut sampler = Sampler::new(&model, config, prompts, first_new);
        let (mut net, mut best, mut losses) = (model.net.clone().train(), None, Vec::new());
        for step in 1..=steps {
            let examples = sampler.draw(config.batch_size, &mut rng);
            let (loss, gradients) =
                Objective::new(&examples).gradients(&net, config.dropout, rng.u64(..));
            net = optimiser.step(net, loss, gradients)?;
            losses.push(loss);

            if step % config.check_every == 0 || step == steps {
                let validation_loss =
                    (!validation.is_empty()).then(|| Objective::new(&validation).value(&net));
                if validation_loss.is_none_or(|loss| optimiser.check(loss)) {
                    best = Some(net.valid());
                }
                let training_loss = losses.iter().sum::<f64>() / losses.len() as f64;
                losses.clear();
                (self.on_progress)(Progress { step, steps, training_loss, validation_loss });
            }
        }
        Ok(Transformer { net: best.ok_or(Error::Diverged { step: steps })?, ..model })
    }
}

impl fmt::Debug for Trainer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Trainer").field("config", &self.config).finish_non_exhaustive()
    }
}
