use std::fmt::Display;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a look-up, a table or a value was refused.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what its fields hold")]
pub enum Error {
    #[error(transparent)]
    Molecule(#[from] solv_graph::Error),
    #[error("`{query}` is not a known name or CAS number{}{}", not_smiles(.as_smiles), did_you_mean(.suggestions))]
    NotFound { query: String, as_smiles: Option<String>, suggestions: Vec<String> },
    #[error("`{query}` is ambiguous: {reason}")]
    Ambiguous { query: String, reason: String },
    #[error("`{smiles}` is not in the catalogue")]
    NotCatalogued { smiles: String },
    #[error("`{text}` is not {expected}")]
    Value { text: String, expected: String },
    /// Something is wrong with a whole file.
    #[error("{file}: {reason}")]
    File { file: String, reason: String },
    /// Something is wrong with one row, counted from 1 as an editor or spreadsheet does.
    #[error("{file}, row {row}: {cause}")]
    Row { file: String, row: usize, cause: Box<Error> },
    #[error("{0}")]
    Layout(String),
    #[error("cannot get {url}: {reason}")]
    Download { url: String, reason: String },
    /// A file in the cache is damaged or of another format. None of the cache has been used.
    #[error("the cached file {file} cannot be used: {reason}")]
    Cache { file: String, reason: String },
    #[error("there is no cache folder; set SOLV_CACHE to one")]
    NoCacheFolder,
    /// For predictors outside this crate.
    #[error("the prediction failed: {0}")]
    Prediction(String),
}

impl Error {
    pub(crate) fn file(file: impl Display, reason: impl Display) -> Self {
        Self::File { file: file.to_string(), reason: reason.to_string() }
    }

    pub(crate) fn value(text: &str, expected: impl Into<String>) -> Self {
        Self::Value { text: text.into(), expected: expected.into() }
    }

    /// This error, placed in a row of a file.
    pub fn in_row(self, file: &str, row: usize) -> Self {
        Self::Row { file: file.into(), row, cause: Box::new(self) }
    }
}

fn not_smiles(reason: &Option<String>) -> String {
    reason.as_ref().map_or_else(String::new, |reason| format!(", nor SMILES ({reason})"))
}

fn did_you_mean(suggestions: &[String]) -> String {
    match suggestions {
        [] => String::new(),
        _ => format!(". Did you mean `{}`?", suggestions.join("` or `")),
    }
}
