#![doc = include_str!("../README.md")]

#[macro_use]
mod any_of;
mod data;
mod error;
mod fit;
pub mod kernel;
pub mod mean;
mod noise;
mod numeric;
mod objective;
mod param;
mod posterior;
mod prior;
mod process;
mod transform;

pub use data::{Observations, Sample};
pub use error::{Error, Result};
pub use fit::{FitReport, GpBuilder, Inducing, Progress};
pub use noise::Noise;
pub use objective::{Evaluation, Inference, Objective};
pub use param::{Param, Parameterized};
pub use posterior::{
    ExactGp, ExactParts, Gp, JointPrediction, MultiOutputGp, Predict, Prediction, SparseGp,
    SparseParts,
};
pub use prior::Prior;
pub use process::Process;
pub use transform::{OutputTransform, Warp};
