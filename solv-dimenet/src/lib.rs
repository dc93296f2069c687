#![doc = include_str!("../README.md")]

mod basis;
mod checkpoint;
mod config;
mod embedding;
mod error;
mod featurizer;
mod model;
mod net;
mod ops;
mod output;
pub mod train;

pub use burn;
pub use checkpoint::{LoadOptions, Published};
pub use config::{Angle, NetConfig, Variant};
pub use embedding::{AtomEmbedding, Embedding, Pooling};
pub use error::{Error, Result};
pub use featurizer::DimeNetFeaturizer;
pub use model::{Model, ModelCard};
pub use net::{Batch, BlockOutput, Net};
pub use output::{Output, Readout};

/// The sizes past which input is refused.
pub mod limits {
    /// The heaviest element that the embedding table has a row for: plutonium.
    pub const MAX_ATOMIC_NUMBER: u8 = 94;
    /// Directed edges in one molecule. At a 5 Å cut-off, 500 atoms of a liquid have about 25,000.
    pub const MAX_EDGES: usize = 40_000;
    /// Triplets in one molecule.
    pub const MAX_TRIPLETS: usize = 4_000_000;
    /// Bytes in one file of a checkpoint. The published ones have 8 million.
    pub const MAX_FILE_BYTES: usize = 256 << 20;
}
