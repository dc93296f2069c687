#![doc = include_str!("../README.md")]

mod clusters;
mod dataset;
mod error;
mod evaluation;
mod feature_row;
mod features;
mod file_features;
mod folds;
mod model;
pub mod paper;
mod pipeline;
mod rule;
mod scaler;
mod split;
mod study;

pub use dataset::{Dataset, Target};
pub use error::{Error, Result};
pub use evaluation::{Evaluation, HeldOut, Intervals, Scores};
pub use features::{
    QuantumDescriptors, SolventDescriptors, default_featurizer, paper_featurizer,
    structure_featurizer,
};
pub use file_features::FileFeatures;
pub use folds::{FoldTable, Folds};
pub use model::{Assessment, Model, Suggestion, Summary};
pub use pipeline::{Pipeline, Progress};
pub use rule::{Evidence, ZeroRule};
pub use split::Split;
pub use study::Study;
