/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a model could not be fitted, scored, saved or loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what its fields hold")]
pub enum Error {
    #[error(transparent)]
    Molecule(#[from] solv_graph::Error),
    #[error(transparent)]
    Data(#[from] solv_data::Error),
    #[error(transparent)]
    Gp(#[from] solv_gp::Error),
    #[error("`{target}` has {found} molecules to learn from; from {least} to {most} are needed")]
    Rows { target: String, found: usize, least: usize, most: usize },
    #[error("`{target}` of {smiles} is {value}, which is not {expected}")]
    Label { target: String, smiles: String, value: f64, expected: &'static str },
    #[error("no features of {smiles}: {cause}")]
    Features { smiles: String, cause: solv_graph::Error },
    #[error("{0}")]
    Setting(String),
    #[error("the model needs the featurizer `{saved}`, not `{given}`")]
    WrongFeaturizer { saved: String, given: String },
    #[error("the model file has format {found}, and this release reads format {known}")]
    OtherFormat { found: u32, known: u32 },
    #[error("not a usable model file: {0}")]
    Corrupt(String),
    #[error("{path}: {cause}")]
    File { path: String, cause: std::io::Error },
}
