/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why profiles could not be compared.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what its fields hold")]
pub enum Error {
    #[error("expected {expected} {what}, found {found}")]
    Shape { what: &'static str, expected: usize, found: usize },
    #[error("{name} must be {expected}, not {value}")]
    Number { name: String, expected: &'static str, value: f64 },
    #[error("at least one weight must be above zero")]
    NoWeight,
    #[error("at least one reference is needed")]
    NoReference,
    #[error("{0}")]
    Setting(String),
    #[cfg(feature = "catalogue")]
    #[error("{compound} has no value of {property}")]
    Missing { compound: String, property: solv_data::Property },
    #[cfg(feature = "catalogue")]
    #[error(transparent)]
    Data(#[from] solv_data::Error),
}

pub(crate) fn check_shape(what: &'static str, expected: usize, found: usize) -> Result<()> {
    if expected == found { Ok(()) } else { Err(Error::Shape { what, expected, found }) }
}

/// What a number may be. Magnitudes are bounded so that no square or quotient overflows.
#[derive(Clone, Copy)]
pub(crate) enum Allowed {
    Any,
    NotNegative,
    Positive,
}

impl Allowed {
    pub(crate) fn check(self, value: f64, name: impl FnOnce() -> String) -> Result<f64> {
        let (least, expected) = match self {
            Self::Any => (-1e30, "between -1e30 and 1e30"),
            Self::NotNegative => (0.0, "between 0 and 1e30"),
            Self::Positive => (1e-30, "above zero (1e-30 to 1e30)"),
        };
        if (least..=1e30).contains(&value) {
            Ok(value)
        } else {
            Err(Error::Number { name: name(), expected, value })
        }
    }
}
