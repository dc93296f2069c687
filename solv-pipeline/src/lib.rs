#![doc = include_str!("../README.md")]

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
mod scaler;

pub use dataset::{Dataset, Target};
pub use error::{Error, Result};
pub use evaluation::{Evaluation, HeldOut, Scores};
pub use features::{SolventDescriptors, default_featurizer};
pub use file_features::FileFeatures;
pub use folds::{FoldTable, Folds};
pub use model::{Model, Summary};
pub use pipeline::{Pipeline, Progress};
