use std::fmt::Display;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a record, a table, a setting or a file was refused, or a fit failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what its fields hold")]
pub enum Error {
    #[error(transparent)]
    Molecule(#[from] solv_graph::Error),
    #[error(transparent)]
    Data(#[from] solv_data::Error),
    #[error(transparent)]
    Process(#[from] solv_gp::Error),
    #[error("{name} must be {expected}, not {value}")]
    Value { name: String, expected: String, value: String },
    #[error("the model knows no {what} `{name}`; choose from {}", known.join(", "))]
    Unknown { what: &'static str, name: String, known: Vec<String> },
    #[error("too large: {found} {what}, and the limit is {limit}")]
    TooLarge { what: &'static str, found: usize, limit: usize },
    #[error("too few {what}: {found}, and at least {needed} are needed")]
    TooFew { what: &'static str, found: usize, needed: usize },
    /// Records and runs are counted from 1.
    #[error("{what} {number}: {cause}")]
    In { what: &'static str, number: usize, cause: Box<Error> },
    #[error("{file} has no row for the solvent `{solvent}`")]
    Undescribed { file: String, solvent: String },
    #[error("training diverged at step {step}; lower the learning rate")]
    Diverged { step: usize },
    #[error("{file}: {reason}")]
    Io { file: String, reason: std::io::Error },
    #[error("{file} is not a usable model: {reason}")]
    Format { file: String, reason: String },
    #[error("the model was trained on the features `{saved}`, not `{given}`")]
    OtherFeaturizer { saved: String, given: String },
}

impl Error {
    pub(crate) fn value(name: impl Display, expected: impl Display, value: impl Display) -> Self {
        let (name, expected, value) = (name.to_string(), expected.to_string(), value.to_string());
        Self::Value { name, expected, value }
    }

    pub(crate) fn unknown(what: &'static str, name: &str, known: &[impl AsRef<str>]) -> Self {
        let known = known.iter().map(|name| name.as_ref().into()).collect();
        Self::Unknown { what, name: name.into(), known }
    }

    /// This error, placed in the `what` at `index` of a list.
    pub(crate) fn at(self, what: &'static str, index: usize) -> Self {
        Self::In { what, number: index + 1, cause: Box::new(self) }
    }
}

pub(crate) fn check(holds: bool, name: &str, expected: &str, value: impl Display) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::value(name, expected, value)) }
}

pub(crate) fn check_count(name: &str, expected: usize, found: usize) -> Result<()> {
    if found == expected { Ok(()) } else { Err(Error::value(name, expected, found)) }
}

pub(crate) fn check_at_most(what: &'static str, found: usize, limit: usize) -> Result<()> {
    if found > limit { Err(Error::TooLarge { what, found, limit }) } else { Ok(()) }
}

pub(crate) fn check_at_least(what: &'static str, found: usize, needed: usize) -> Result<()> {
    if found < needed { Err(Error::TooFew { what, found, needed }) } else { Ok(()) }
}

pub(crate) fn check_share(name: &str, share: f64) -> Result<()> {
    check((0.0..1.0).contains(&share), name, "at least 0 and under 1", share)
}

pub(crate) fn check_positive(name: &str, value: f64) -> Result<()> {
    check(value.is_finite() && value > 0.0, name, "positive and finite", value)
}
