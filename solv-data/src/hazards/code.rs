use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::{Error, Result};

/// A GHS hazard statement such as H360, or one of the EU's supplements such as EUH019.
///
/// Suffixes are dropped: H360Df is H360.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct HazardCode {
    is_eu_supplement: bool,
    number: u16,
}

impl HazardCode {
    /// The GHS statement with this number.
    pub const fn h(number: u16) -> Self {
        Self { is_eu_supplement: false, number }
    }

    /// 2 for physical, 3 for health and 4 for environmental hazards; none for an EU supplement.
    pub fn series(self) -> Option<u16> {
        (!self.is_eu_supplement).then_some(self.number / 100)
    }

    /// Reads codes separated by `|`, `+`, `,`, `;`, `/` or spaces.
    pub fn parse_list(text: &str) -> Result<Vec<Self>> {
        let is_separator = |c: char| c.is_whitespace() || "|+,;/".contains(c);
        text.split(is_separator).filter(|code| !code.is_empty()).map(str::parse).collect()
    }
}

impl FromStr for HazardCode {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let upper = text.trim().to_ascii_uppercase();
        let code = upper.strip_prefix("EU").unwrap_or(&upper);
        let is_eu_supplement = code.len() < upper.len();
        let digits = code.strip_prefix('H').map(|rest| rest.trim_end_matches(['A', 'D', 'F', 'I']));
        match digits.filter(|digits| digits.len() == 3).and_then(|digits| digits.parse().ok()) {
            Some(number) if is_eu_supplement || (200..500).contains(&number) => {
                Ok(Self { is_eu_supplement, number })
            }
            _ => Err(Error::value(text, "a hazard code such as H360")),
        }
    }
}

impl fmt::Display for HazardCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}H{:03}", if self.is_eu_supplement { "EU" } else { "" }, self.number)
    }
}

impl Serialize for HazardCode {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for HazardCode {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}
