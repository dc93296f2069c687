#![doc = include_str!("../README.md")]

mod conformer;
mod drawing;
mod error;
mod featurizer;
mod files;
mod geometry;
mod molecule;
mod pattern;
mod radius_graph;
mod standardise;

pub use error::{Error, Result};
pub use featurizer::{
    Block, BlockKind, Concat, Descriptors, Features, Featurizer, MorganCounts, OrUndefined,
    featurize_each,
};
pub use files::{SdfReader, SdfRecord};
pub use geometry::{Geometry, element_symbol};
pub use molecule::Molecule;
pub use pattern::Pattern;
pub use radius_graph::{RadiusGraph, Triplets};

/// The sizes past which input is refused. Solvents are far smaller.
pub mod limits {
    /// Atoms in a molecule or geometry, hydrogens included.
    pub const MAX_ATOMS: usize = 500;
    /// Independent rings in a molecule. C₆₀ has 31.
    pub const MAX_RINGS: usize = 32;
    /// Bytes in a SMILES string.
    pub const MAX_SMILES_BYTES: usize = 8_000;
    /// Bytes in a SMARTS pattern.
    pub const MAX_SMARTS_BYTES: usize = 1_000;
    /// Bytes in a MOL block, an XYZ file or one SDF record with its data fields.
    pub const MAX_RECORD_BYTES: usize = 1 << 20;
    /// Atoms closer than this many ångström count as coincident. The bond of H₂ is 0.74 Å.
    pub const MIN_DISTANCE: f64 = 0.3;
}
