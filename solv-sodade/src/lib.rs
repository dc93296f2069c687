#![doc = include_str!("../README.md")]

mod descriptors;
mod encoder;
mod error;
mod file;
mod fingerprint;
mod impute;
pub mod net;
mod nn;
mod record;
mod scale;
mod scaler;
pub mod spange;
mod transformer;
pub mod yields;

pub use descriptors::LiquidDescriptors;
pub use error::{Error, Result};
pub use fingerprint::SodadeFeaturizer;
pub use impute::{Context, GpImputer, HeldOut, Impute, Imputed, Imputer, held_out_predictions};
pub use nn::Schedule;
pub use record::Record;
pub use transformer::{Masking, Progress, Trainer, TrainingConfig, Transformer};

/// The sizes past which input is refused.
pub mod limits {
    /// Properties, or classes of solvent, in one transformer.
    pub const MAX_PROPERTIES: usize = 256;
    /// Values in the table of a [`GpImputer`](crate::GpImputer), whose time grows as their cube.
    pub const MAX_PROCESS_VALUES: usize = 5_000;
    /// Properties in the table of a [`GpImputer`](crate::GpImputer).
    pub const MAX_PROCESS_PROPERTIES: usize = 32;
    /// Runs in a table of reactions.
    pub const MAX_RUNS: usize = 20_000;
    /// Distinct solvents in a table of reactions.
    pub const MAX_SOLVENTS: usize = 2_000;
    /// Bytes in a model's file. The published weights have 4 million.
    pub const MAX_FILE_BYTES: usize = 256 << 20;
}
