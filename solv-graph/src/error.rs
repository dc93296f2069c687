/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a structure was refused, or a calculation on it failed.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what its fields hold")]
pub enum Error {
    #[error("the structure has no atoms")]
    Empty,
    #[error("`{text}` is not valid {format}: {reason}")]
    Syntax { format: &'static str, text: String, reason: String },
    #[error("cannot read the {format} text: {reason}")]
    File { format: &'static str, reason: String },
    #[error("`{smiles}` has an impossible valence or aromatic ring: {reason}")]
    Valence { smiles: String, reason: String },
    #[error("`{smiles}` is a salt; only neutral molecules are supported")]
    Salt { smiles: String },
    #[error("`{smiles}` is an ion of charge {charge:+}; only neutral molecules are supported")]
    Ion { smiles: String, charge: i32 },
    #[error("`{smiles}` is a mixture of {components} molecules; give one at a time")]
    Mixture { smiles: String, components: usize },
    #[error("`{smiles}` is a radical; only closed-shell molecules are supported")]
    Radical { smiles: String },
    #[error("`{smiles}` is not supported: {reason}")]
    Unsupported { smiles: String, reason: String },
    #[error("`{smiles}` has impossible stereochemistry: no 3D shape satisfies it")]
    ImpossibleStereo { smiles: String },
    #[error("no 3D conformer of `{smiles}` was found: {reason}")]
    NoConformer { smiles: String, reason: String },
    #[error("the 3D coordinates lack {missing} hydrogen atoms; add them, or give a SMILES")]
    MissingHydrogens { missing: usize },
    #[error("too large: {found} {what}, and the limit is {limit}")]
    TooLarge { what: &'static str, found: usize, limit: usize },
    /// Atoms are counted from 1, as in files.
    #[error("atoms {first} and {second} are coincident: {distance:.3} Å apart")]
    CoincidentAtoms { first: usize, second: usize, distance: f64 },
    #[error("invalid geometry: {reason}")]
    Geometry { reason: String },
    #[error("{name} must be {expected}, not {value}")]
    Setting { name: &'static str, expected: &'static str, value: f64 },
    /// For featurizers outside this crate, when no other variant fits.
    #[error("{featurizer}: {reason}")]
    Featurizer { featurizer: String, reason: String },
}

pub(crate) fn check_size(what: &'static str, found: usize, limit: usize) -> Result<()> {
    if found > limit { Err(Error::TooLarge { what, found, limit }) } else { Ok(()) }
}
