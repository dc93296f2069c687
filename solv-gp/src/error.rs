//! The crate's error type and the checks that raise it.

use ndarray::ArrayView2;

/// A `Result` with this crate's [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

/// Why a model could not be built, fitted or queried.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Something that needs at least one element has none.
    #[error("there are no {what}")]
    Empty {
        /// What is missing.
        what: &'static str,
    },
    /// Two sizes that must agree do not.
    #[error("expected {expected} {what}, found {found}")]
    Shape {
        /// What was counted.
        what: &'static str,
        /// The count that the rest of the model implies.
        expected: usize,
        /// The count that was given.
        found: usize,
    },
    /// An array holds NaN or an infinity.
    #[error("row {row}, column {column} of the {what} is {value}")]
    NotFinite {
        /// The array.
        what: &'static str,
        /// The row, from zero.
        row: usize,
        /// The column, from zero.
        column: usize,
        /// The offending value.
        value: f64,
    },
    /// A setting, hyperparameter or target is outside its domain.
    #[error("{what} is {value}, but must be {requirement}")]
    Invalid {
        /// The quantity.
        what: &'static str,
        /// The offending value.
        value: f64,
        /// What it has to be.
        requirement: &'static str,
    },
    /// A row, column or output that does not exist was asked for.
    #[error("there is no {what} {index}: there are {len}, counted from zero")]
    OutOfRange {
        /// The kind of index.
        what: &'static str,
        /// The offending index.
        index: usize,
        /// How many there are.
        len: usize,
    },
    /// A covariance matrix could not be factorised, even with the most jitter allowed.
    #[error("the covariance matrix is not positive definite at row {row}, with jitter {jitter:e}")]
    NotPositiveDefinite {
        /// The first row that failed.
        row: usize,
        /// The largest amount that was added to the diagonal.
        jitter: f64,
    },
    /// Finite inputs gave a result that `f64` cannot hold.
    #[error("the {what} overflowed; rescale the data or the hyperparameters")]
    Overflow {
        /// The result.
        what: &'static str,
    },
    /// Two settings cannot be combined.
    #[error("{what} is not supported")]
    Unsupported {
        /// The combination.
        what: &'static str,
    },
    /// The work was refused because its matrices would not fit in memory.
    #[error(
        "{rows} rows need {} MiB, and {} MiB are available; use fewer rows or inducing points",
        needed >> 20,
        limit >> 20
    )]
    TooLarge {
        /// The number of rows.
        rows: usize,
        /// The bytes needed.
        needed: usize,
        /// The bytes allowed.
        limit: usize,
    },
}

pub(crate) fn check_not_empty(what: &'static str, len: usize) -> Result<()> {
    if len > 0 { Ok(()) } else { Err(Error::Empty { what }) }
}

pub(crate) fn check_len(what: &'static str, expected: usize, found: usize) -> Result<()> {
    if expected == found { Ok(()) } else { Err(Error::Shape { what, expected, found }) }
}

pub(crate) fn check_index(what: &'static str, index: usize, len: usize) -> Result<()> {
    if index < len { Ok(()) } else { Err(Error::OutOfRange { what, index, len }) }
}

/// Accepts a finite `value` for which the `requirement` holds.
pub(crate) fn check_value(
    what: &'static str,
    value: f64,
    holds: bool,
    requirement: &'static str,
) -> Result<()> {
    match (value.is_finite(), holds) {
        (true, true) => Ok(()),
        (true, false) => Err(Error::Invalid { what, value, requirement }),
        (false, _) => Err(Error::Invalid { what, value, requirement: "finite" }),
    }
}

pub(crate) fn check_positive(what: &'static str, value: f64) -> Result<()> {
    check_value(what, value, value > 0.0, "positive")
}

pub(crate) fn check_not_negative(what: &'static str, value: f64) -> Result<()> {
    check_value(what, value, value >= 0.0, "zero or more")
}

pub(crate) fn check_finite(what: &'static str, values: ArrayView2<'_, f64>) -> Result<()> {
    // The fold vectorises; the search for the culprit does not.
    if values.fold(true, |finite, value| finite & value.is_finite()) {
        return Ok(());
    }
    values.indexed_iter().try_for_each(|((row, column), &value)| {
        if value.is_finite() { Ok(()) } else { Err(Error::NotFinite { what, row, column, value }) }
    })
}

pub(crate) fn check_no_overflow<'a>(
    what: &'static str,
    values: impl IntoIterator<Item = &'a f64>,
) -> Result<()> {
    if values.into_iter().all(|v| v.is_finite()) { Ok(()) } else { Err(Error::Overflow { what }) }
}
