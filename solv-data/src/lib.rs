#![doc = include_str!("../README.md")]

mod catalogue;
mod error;
mod greek;
mod hazards;
mod molecule_file;
#[cfg(feature = "http")]
pub mod online;
mod profile;
mod property;
pub mod table;

pub use catalogue::{Catalogue, Compound, Found, Reading};
pub use error::{Error, Result};
pub use hazards::{Chem21, Chem21Rank, HazardCode, Hazards, Listing, Record};
pub use molecule_file::{Entry, Labelled, MoleculeFile, Values};
pub use profile::{Estimate, Origin, Predictor, Profile};
pub use property::{Property, ZERO_CELSIUS};
pub use solv_graph::Molecule;

/// Where every bundled value comes from, and on what terms, as Markdown.
pub const CREDITS: &str = include_str!("../data/SOURCES.md");

/// What to say once beside any output that shows hazards.
pub const SAFETY_NOTICE: &str = "Hazard records are incomplete, and a missing code does not mean \
                                 safe. This does not replace a safety data sheet.";
