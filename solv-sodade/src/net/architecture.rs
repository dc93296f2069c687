//! The settings that decide a net's shape.

use burn::config::Config;
use serde::{Deserialize, Serialize};

use crate::error::check;
use crate::nn::HEAD_COUNTS;

/// How a solvent is written as tokens.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Layout {
    /// The paper's: each property is a name and then a value, tokens have position codes, and each
    /// sees only those before it. Answers depend on the order of the properties.
    Published,
    /// Each property is one token that holds both its name and its value, and sees every known
    /// one. Order has no effect, and a missing property costs nothing. The net also estimates its
    /// own errors, and trains its fingerprint to hold every property.
    Set,
}

/// The shape of a [`Net`](super::Net). The defaults are those of the bundled one.
#[derive(Config, Debug, Copy, PartialEq)]
pub struct Architecture {
    /// How a solvent is written as tokens.
    #[config(default = "Layout::Set")]
    pub layout: Layout,
    /// The width of a token, and so of a fingerprint.
    #[config(default = 64)]
    pub width: usize,
    /// The number of attention heads: 4, 8 or 16.
    #[config(default = 16)]
    pub heads: usize,
    /// The number of layers.
    #[config(default = 3)]
    pub layers: usize,
    /// The width of the hidden layer between the features and the structure token.
    #[config(default = 256)]
    pub structure_width: usize,
}

impl Architecture {
    /// The shape of the published net.
    pub fn published() -> Self {
        Self { layout: Layout::Published, width: 64, heads: 16, layers: 5, structure_width: 1536 }
    }

    /// Names the first setting that is out of range, and its range.
    pub fn check(&self) -> crate::Result<()> {
        let Self { width, heads, layers, structure_width, .. } = *self;
        check(HEAD_COUNTS.contains(&heads), "heads", "4, 8 or 16", heads)?;
        let fits_heads = (1..=512).contains(&width) && width.is_multiple_of(heads);
        check(fits_heads, "width", "a multiple of heads, up to 512", width)?;
        check((1..=16).contains(&layers), "layers", "1 to 16", layers)?;
        check(
            (1..=4096).contains(&structure_width),
            "structure_width",
            "1 to 4096",
            structure_width,
        )
    }
}
