use std::path::{Path, PathBuf};

use crate::limits::MAX_ATOMIC_NUMBER;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a molecule, a setting, a label or a checkpoint was refused, or training ended early.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what its fields hold")]
pub enum Error {
    #[error(transparent)]
    Molecule(#[from] solv_graph::Error),
    #[error(
        "element {atomic_number} is past {MAX_ATOMIC_NUMBER}, the last that the nets can embed"
    )]
    UnknownElement { atomic_number: u8 },
    #[error("no prediction: the model was not trained on {}", symbols(.atomic_numbers))]
    UntrainedElements { atomic_numbers: Vec<u8> },
    #[error("the net's output for this molecule is not finite")]
    NotFinite,
    #[error("too large: {found} {what}, and the limit is {limit}")]
    TooLarge { what: &'static str, found: usize, limit: usize },
    #[error("{name} must be {expected}, not {value}")]
    Setting { name: &'static str, expected: String, value: String },
    #[error("{}: {reason}", path.display())]
    Io { path: PathBuf, reason: std::io::Error },
    #[error("{} is not a usable checkpoint: {reason}", path.display())]
    Format { path: PathBuf, reason: String },
    #[error("the checkpoint lacks the tensor `{name}`")]
    MissingTensor { name: String },
    #[error("the checkpoint's tensor `{name}` has no place in the net")]
    UnusedTensor { name: String },
    #[error("the tensor `{name}` has shape {found:?}, and the net needs {expected:?}")]
    Shape { name: String, found: Vec<usize>, expected: Vec<usize> },
    #[error("the tensor `{name}` holds values that are not finite")]
    NotFiniteTensor { name: String },
    #[error(
        "this DimeNet++ has as many layers after the skip as before it, like those of PyG 2.1 to \
         2.4, which also measured another angle; say which angle it was trained with"
    )]
    AmbiguousAngle,
    #[error("`{name}`: {reason}")]
    Target { name: String, reason: String },
    #[error("molecule {} of the data: {reason}", index + 1)]
    Example { index: usize, reason: Box<Error> },
    #[error("{}, line {line}: {reason}", path.display())]
    DataFile { path: PathBuf, line: usize, reason: String },
    #[error(
        "{} was saved by a run with other data, settings or starting weights; remove it to start \
         afresh",
        path.display()
    )]
    OtherRun { path: PathBuf },
    #[error("the loss or its gradient is not finite at step {step}; try a lower learning rate")]
    Diverged { step: usize },
    #[error("training was stopped after step {step}")]
    Stopped { step: usize },
    #[error("cannot download {url}: {reason}")]
    Download { url: String, reason: String },
    #[error("the user's cache folder is unknown: there is no home folder")]
    NoCacheFolder,
}

impl Error {
    pub(crate) fn io(path: &Path, reason: std::io::Error) -> Self {
        Self::Io { path: path.into(), reason }
    }

    pub(crate) fn format(path: &Path, reason: impl ToString) -> Self {
        Self::Format { path: path.into(), reason: reason.to_string() }
    }

    pub(crate) fn target(name: &str, reason: impl ToString) -> Self {
        Self::Target { name: name.into(), reason: reason.to_string() }
    }

    pub(crate) fn example(index: usize, reason: Self) -> Self {
        Self::Example { index, reason: reason.into() }
    }

    pub(crate) fn setting(
        name: &'static str,
        expected: impl ToString,
        value: impl ToString,
    ) -> Self {
        Self::Setting { name, expected: expected.to_string(), value: value.to_string() }
    }
}

/// The error of one molecule's row, as a featurizer gives it.
impl From<Error> for solv_graph::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Molecule(error) => error,
            other => Self::Featurizer { featurizer: "DimeNet".into(), reason: other.to_string() },
        }
    }
}

pub(crate) fn check_size(what: &'static str, found: usize, limit: usize) -> Result<()> {
    if found > limit { Err(Error::TooLarge { what, found, limit }) } else { Ok(()) }
}

fn symbols(atomic_numbers: &[u8]) -> String {
    let symbol = |&number: &u8| solv_graph::element_symbol(number).unwrap_or("?");
    atomic_numbers.iter().map(symbol).collect::<Vec<_>>().join(", ")
}
