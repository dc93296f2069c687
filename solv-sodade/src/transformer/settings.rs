//! The settings that decide a run's result.

use burn::config::Config;
use serde::{Deserialize, Serialize};

use crate::Schedule;
use crate::error::{check, check_positive, check_share};

/// Which of a record's values are hidden, to be predicted from the others.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Masking {
    /// Each, with this probability.
    Rate(f64),
    /// Any number from one to all, equally often: the net meets every amount of knowledge.
    AnyNumber,
}

/// How a [`Trainer`](super::Trainer) runs AdamW.
#[derive(Config, Debug, Copy, PartialEq)]
pub struct TrainingConfig {
    /// The number of updates.
    #[config(default = 2000)]
    pub steps: usize,
    /// The sequences in one update.
    #[config(default = 48)]
    pub batch_size: usize,
    /// The learning rate at its peak.
    #[config(default = 2e-3)]
    pub learning_rate: f64,
    /// How the learning rate changes.
    #[config(default = "Schedule::Cosine")]
    pub schedule: Schedule,
    /// The weight decay, on every parameter.
    #[config(default = 0.05)]
    pub weight_decay: f64,
    /// The dropout inside the net.
    #[config(default = 0.05)]
    pub dropout: f64,
    /// The share of sequences whose molecule is hidden.
    #[config(default = 0.1)]
    pub structure_dropout: f64,
    /// How far the values of each sequence are moved, in standard deviations, along the difference
    /// between two other records. Without it, a net learns a small table by heart from the
    /// structures, and ignores the values that it is given. Fine-tuning moves only the new
    /// properties. Set it to zero for a table of thousands of molecules.
    #[config(default = 0.3)]
    pub jitter: f64,
    /// Which values are hidden.
    #[config(default = "Masking::AnyNumber")]
    pub masking: Masking,
    /// Whether a positive, skewed property is modelled as its logarithm.
    #[config(default = true)]
    pub logarithms: bool,
    /// The number of updates between checks of the validation loss.
    #[config(default = 250)]
    pub check_every: usize,
    /// Decides the new weights, the orders, the masks and the dropout.
    #[config(default = 0)]
    pub seed: u64,
}

impl TrainingConfig {
    /// The paper's schedule for a table of this many `records`: 100 epochs, in each of which every
    /// record comes 50 times.
    pub fn published(records: usize) -> Self {
        let epoch = records.saturating_mul(50).div_ceil(32);
        Self {
            steps: epoch.saturating_mul(100),
            batch_size: 32,
            learning_rate: 1e-3,
            schedule: Schedule::Plateau { patience: 5 },
            weight_decay: 0.01,
            dropout: 0.1,
            structure_dropout: 0.0,
            jitter: 0.0,
            masking: Masking::Rate(0.3),
            logarithms: false,
            check_every: epoch,
            seed: 0,
        }
    }

    /// Names the first setting that is out of range, and its range.
    pub fn check(&self) -> crate::Result<()> {
        check(self.steps > 0, "steps", "at least 1", self.steps)?;
        check(self.check_every > 0, "check_every", "at least 1", self.check_every)?;
        check((1..=4096).contains(&self.batch_size), "batch_size", "1 to 4096", self.batch_size)?;
        check_positive("learning_rate", self.learning_rate)?;
        check_share("weight_decay", self.weight_decay)?;
        check_share("dropout", self.dropout)?;
        check_share("structure_dropout", self.structure_dropout)?;
        check_share("jitter", self.jitter)?;
        match self.masking {
            Masking::Rate(rate) => {
                check(rate > 0.0 && rate <= 1.0, "the masking rate", "over 0 and at most 1", rate)
            }
            Masking::AnyNumber => Ok(()),
        }
    }
}
