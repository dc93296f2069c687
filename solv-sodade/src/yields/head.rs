//! The neural nets from a solvent and conditions to yields.

use burn::config::Config;
use burn::module::Module;
use burn::tensor::Tensor;
use burn::tensor::activation::{sigmoid, silu};
use serde::{Deserialize, Serialize};

use crate::error::{check, check_positive, check_share};
use crate::nn::{Dense, Dropout, Initialiser, Norm};

/// The form of a yield head.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum HeadShape {
    /// The solvent's features beside the conditions, two SiLU layers, and outputs bounded by a
    /// sigmoid, which suits a reaction that levels off.
    Compact,
    /// The paper's: the solvent passes a small ReLU net and each condition a linear map; these are
    /// normalised and added, and a second ReLU net gives the outputs.
    Published {
        /// How many times wider than `width` the hidden layers are, from 1 to 8.
        expansion: usize,
    },
}

/// A yield head, and how AdamW trains it under a cosine schedule.
#[derive(Config, Debug, Copy, PartialEq)]
pub struct HeadConfig {
    /// The form of the net.
    #[config(default = "HeadShape::Compact")]
    pub shape: HeadShape,
    /// The width of its layers.
    #[config(default = 64)]
    pub width: usize,
    /// The number of updates.
    #[config(default = 600)]
    pub steps: usize,
    /// The runs in one update.
    #[config(default = 64)]
    pub batch_size: usize,
    /// The learning rate at its peak.
    #[config(default = 5e-3)]
    pub learning_rate: f64,
    /// The weight decay.
    #[config(default = 0.05)]
    pub weight_decay: f64,
    /// The dropout, in the head and in a transformer that is tuned.
    #[config(default = 0.1)]
    pub dropout: f64,
    /// Whether every solvent or pair counts equally, however many runs it has.
    #[config(default = true)]
    pub balanced: bool,
    /// The share of the training runs that is set aside to choose the best of 50 checkpoints.
    #[config(default = 0.0)]
    pub validation_share: f64,
    /// The learning rate of the transformer behind [`Representation::Sodade`](super::Representation),
    /// if it is to be fine-tuned.
    pub tuning_rate: Option<f64>,
    /// Decides the weights, the batches and the dropout.
    #[config(default = 0)]
    pub seed: u64,
}

impl HeadConfig {
    /// The paper's head. Its 2,000 steps are about the paper's 50 epochs on the Catechol data. To
    /// fine-tune as it does, add a `tuning_rate` of 1e-5.
    pub fn published() -> Self {
        Self {
            shape: HeadShape::Published { expansion: 3 },
            steps: 2000,
            batch_size: 16,
            learning_rate: 1e-4,
            weight_decay: 0.01,
            dropout: 0.05,
            balanced: false,
            validation_share: 0.2,
            ..Self::new()
        }
    }

    /// Names the first setting that is out of range, and its range.
    pub fn check(&self) -> crate::Result<()> {
        if let HeadShape::Published { expansion } = self.shape {
            check((1..=8).contains(&expansion), "expansion", "1 to 8", expansion)?;
        }
        check((1..=1024).contains(&self.width), "width", "1 to 1024", self.width)?;
        check(self.steps > 0, "steps", "at least 1", self.steps)?;
        check((1..=4096).contains(&self.batch_size), "batch_size", "1 to 4096", self.batch_size)?;
        check_positive("learning_rate", self.learning_rate)?;
        self.tuning_rate.map_or(Ok(()), |rate| check_positive("tuning_rate", rate))?;
        check_share("weight_decay", self.weight_decay)?;
        check_share("dropout", self.dropout)?;
        check_share("validation_share", self.validation_share)
    }
}

#[derive(Module, Debug)]
#[allow(clippy::large_enum_variant, reason = "there is one to a model")]
pub(super) enum Head {
    Compact(Compact),
    Published(Published),
}

#[derive(Module, Debug)]
pub(super) struct Compact {
    first: Dense,
    second: Dense,
    output: Dense,
}

#[derive(Module, Debug)]
pub(super) struct Published {
    solvent_hidden: Dense,
    solvent_output: Dense,
    conditions: Vec<Dense>,
    norm: Norm,
    hidden: Dense,
    output: Dense,
}

/// The solvent's features have a spread of one together, and each condition has one alone.
const SOLVENT_GAIN: f32 = 2.0;

impl Head {
    pub fn new(config: &HeadConfig, [features, conditions, yields]: [usize; 3]) -> Self {
        let (init, width) = (&mut Initialiser::new(config.seed), config.width);
        match config.shape {
            HeadShape::Compact => Self::Compact(Compact {
                first: Dense::new(features + conditions, width, init),
                second: Dense::new(width, width, init),
                output: Dense::new(width, yields, init),
            }),
            HeadShape::Published { expansion } => Self::Published(Published {
                solvent_hidden: Dense::new(features, expansion * width, init),
                solvent_output: Dense::new(expansion * width, width, init),
                conditions: (0..conditions).map(|_| Dense::new(1, width, init)).collect(),
                norm: Norm::new(width, 1e-12),
                hidden: Dense::new(width, expansion * width, init),
                output: Dense::new(expansion * width, yields, init),
            }),
        }
    }

    /// `[trial, yield]` as fractions, from `[trial, feature]` and `[trial, condition]`.
    pub fn forward(
        &self,
        solvent: Tensor<2>,
        conditions: Tensor<2>,
        dropout: &mut Dropout,
    ) -> Tensor<2> {
        let solvent = solvent * SOLVENT_GAIN;
        match self {
            Self::Compact(net) => {
                let first = silu(net.first.forward(Tensor::cat(vec![solvent, conditions], 1)));
                sigmoid(net.output.forward(silu(net.second.forward(dropout.apply(first)))))
            }
            Self::Published(net) => {
                let solvent = net.solvent_hidden.rectified(solvent, &mut Dropout::off());
                let mut sum = dropout.apply(net.norm.forward(net.solvent_output.forward(solvent)));
                for (column, map) in net.conditions.iter().enumerate() {
                    let condition = map.forward(conditions.clone().narrow(1, column, 1));
                    sum = sum + dropout.apply(net.norm.forward(condition));
                }
                net.output.forward(net.hidden.rectified(sum, &mut Dropout::off()))
            }
        }
    }
}
