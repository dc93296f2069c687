use std::fmt;

use serde::{Serialize, Serializer};
use solv_data::{Chem21Rank, Estimate, HazardCode, Listing, Property, ZERO_CELSIUS};
/// Why a compound was dropped.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Reason {
    /// This melting point is above the working temperature.
    Solid(Estimate),
    /// This boiling point is not above the working temperature.
    Gas(Estimate),
    /// It has an excluded hazard statement.
    Code(HazardCode),
    /// It is on an excluded list.
    Listed(Listing),
    /// Its CHEM21 rank is too bad.
    Chem21(Chem21Rank),
    /// GSK's score in this category is too low.
    Gsk(String, u8),
    /// No solvent guide lists it.
    NotInGuides,
    /// It has this group, which is too reactive for a solvent.
    Reactive(&'static str),
    /// This value is outside the limits set for it.
    OutOfRange(Property, Estimate),
    /// It contains an excluded element.
    Element(&'static str),
    /// It contains this excluded SMARTS pattern.
    Contains(String),
    /// It lacks this required SMARTS pattern.
    Lacks(String),
    /// Its distance has this standard deviation, which is too large.
    Uncertain(f64),
    /// A value that the screen needs is missing.
    Unknown(Property),
    /// Its structure could not be checked.
    Unreadable(String),
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let celsius = |point: &Estimate| {
            let degrees = (point.value - ZERO_CELSIUS).round() as i64;
            if point.is_measured() {
                format!("{degrees} °C")
            } else {
                format!("{degrees} ± {:.0} °C (predicted)", point.sd)
            }
        };
        match self {
            Self::Solid(melting) => write!(f, "solid: melts at {}", celsius(melting)),
            Self::Gas(boiling) => write!(f, "gas: boils at {}", celsius(boiling)),
            Self::Code(code) => write!(f, "hazard {code}"),
            Self::Listed(listing) => write!(f, "listed: {listing}"),
            Self::Chem21(rank) => write!(f, "CHEM21: {rank}"),
            Self::Gsk(category, score) => write!(f, "GSK {}: {score}", category.replace('_', " ")),
            Self::NotInGuides => f.write_str("in no solvent guide"),
            Self::Reactive(group) => write!(f, "too reactive: {group}"),
            Self::OutOfRange(property, point) if Property::TEMPERATURES.contains(property) => {
                write!(f, "{} out of range: {}", property.name(), celsius(point))
            }
            Self::OutOfRange(property, Estimate { value, .. }) => {
                write!(f, "{} out of range: {value:.2} {}", property.name(), property.unit())
            }
            Self::Element(symbol) => write!(f, "contains {symbol}"),
            Self::Contains(smarts) => write!(f, "contains {smarts}"),
            Self::Lacks(smarts) => write!(f, "lacks {smarts}"),
            Self::Uncertain(sd) => write!(f, "too uncertain: ± {sd:.2}"),
            Self::Unknown(property) => write!(f, "no {} is known", property.name()),
            Self::Unreadable(error) => write!(f, "unchecked: {error}"),
        }
    }
}

impl Serialize for Reason {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
