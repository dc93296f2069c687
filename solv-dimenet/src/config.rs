//! The architecture of a net.

use burn::config::Config;
use serde::{Deserialize, Serialize};

use crate::Error;

/// Which net, with the sizes that only it has. The names are PyG's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Variant {
    /// Gasteiger, Groß and Günnemann (2020): a bilinear layer mixes angles and messages.
    #[serde(rename = "dimenet")]
    DimeNet {
        /// The width to which the spherical basis is projected.
        num_bilinear: usize,
    },
    /// Gasteiger, Giri, Margraf and Günnemann (2020): angles gate narrowed messages.
    #[serde(rename = "dimenet_pp")]
    DimeNetPlusPlus {
        /// The width to which messages are narrowed.
        int_emb_size: usize,
        /// The width through which both bases are projected.
        basis_emb_size: usize,
        /// The width of the atom features.
        out_emb_channels: usize,
    },
}

impl Variant {
    /// `dimenet` or `dimenet_pp`.
    pub fn name(self) -> &'static str {
        match self {
            Self::DimeNet { .. } => "dimenet",
            Self::DimeNetPlusPlus { .. } => "dimenet_pp",
        }
    }
}

/// The angle that describes a triplet k→j→i. Weights work only with the one they were trained on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Angle {
    /// The angle j–i–k: a slip in DimeNet's code, on which its published weights depend.
    AtReceiver,
    /// π minus the angle k–j–i, so that a straight chain has 0. DimeNet++ uses it.
    AtMiddle,
}

/// The sizes of a net, under PyG's names. [`Net::new`](crate::Net::new) checks them.
///
/// ```
/// use solv_dimenet::NetConfig;
///
/// let compact = NetConfig::dimenet_pp().with_hidden_channels(64).with_num_blocks(3);
/// assert!(compact.check().is_ok());
/// assert!(compact.with_cutoff(-1.0).check().is_err());
/// ```
#[derive(Config, Debug, Copy, PartialEq)]
pub struct NetConfig {
    /// Which net.
    pub variant: Variant,
    /// Which angle enters the spherical basis.
    pub angle: Angle,
    /// The width of a message.
    #[config(default = 128)]
    pub hidden_channels: usize,
    /// The number of values predicted.
    #[config(default = 1)]
    pub out_channels: usize,
    /// The number of interaction blocks. There is one output block more.
    #[config(default = 4)]
    pub num_blocks: usize,
    /// The number of Legendre polynomials in the spherical basis.
    #[config(default = 7)]
    pub num_spherical: usize,
    /// The number of radial functions in each basis.
    #[config(default = 6)]
    pub num_radial: usize,
    /// The distance in ångström below which atoms exchange messages.
    #[config(default = 5.0)]
    pub cutoff: f64,
    /// How sharply the bases fall to zero at the cut-off.
    #[config(default = 5)]
    pub envelope_exponent: usize,
    /// Residual layers before an interaction block's skip connection.
    #[config(default = 1)]
    pub num_before_skip: usize,
    /// Residual layers after it.
    #[config(default = 2)]
    pub num_after_skip: usize,
    /// Dense layers in an output block.
    #[config(default = 3)]
    pub num_output_layers: usize,
}

impl NetConfig {
    /// DimeNet at its published size.
    pub fn dimenet() -> Self {
        Self::new(Variant::DimeNet { num_bilinear: 8 }, Angle::AtReceiver).with_num_blocks(6)
    }

    /// DimeNet++ at its published size.
    pub fn dimenet_pp() -> Self {
        let variant =
            Variant::DimeNetPlusPlus { int_emb_size: 64, basis_emb_size: 8, out_emb_channels: 256 };
        Self::new(variant, Angle::AtMiddle)
    }

    /// A DimeNet++ of three blocks, with the published proportions at another width. With 64
    /// channels it is small enough to train on a CPU.
    pub fn compact(hidden_channels: usize) -> Self {
        let variant = Variant::DimeNetPlusPlus {
            int_emb_size: hidden_channels.div_ceil(2),
            basis_emb_size: 8,
            out_emb_channels: hidden_channels.saturating_mul(2),
        };
        Self { variant, hidden_channels, num_blocks: 3, ..Self::dimenet_pp() }
    }

    /// The number of features that each output block gives an atom.
    pub fn feature_width(&self) -> usize {
        match self.variant {
            Variant::DimeNet { .. } => self.hidden_channels,
            Variant::DimeNetPlusPlus { out_emb_channels, .. } => out_emb_channels,
        }
    }

    /// Names the first setting that is out of range, and its range.
    pub fn check(&self) -> crate::Result<()> {
        let mut sizes = vec![
            ("hidden_channels", self.hidden_channels, 1..=1024),
            ("out_channels", self.out_channels, 1..=1024),
            ("num_blocks", self.num_blocks, 1..=32),
            ("num_spherical", self.num_spherical, 1..=16),
            ("num_radial", self.num_radial, 1..=64),
            ("envelope_exponent", self.envelope_exponent, 1..=32),
            ("num_before_skip", self.num_before_skip, 0..=8),
            ("num_after_skip", self.num_after_skip, 0..=8),
            ("num_output_layers", self.num_output_layers, 0..=8),
        ];
        match self.variant {
            Variant::DimeNet { num_bilinear } => sizes.push(("num_bilinear", num_bilinear, 1..=64)),
            Variant::DimeNetPlusPlus { int_emb_size, basis_emb_size, out_emb_channels } => {
                sizes.push(("int_emb_size", int_emb_size, 1..=1024));
                sizes.push(("basis_emb_size", basis_emb_size, 1..=1024));
                sizes.push(("out_emb_channels", out_emb_channels, 1..=1024));
            }
        }
        for (name, size, range) in sizes {
            if !range.contains(&size) {
                let expected = format!("from {} to {}", range.start(), range.end());
                return Err(Error::setting(name, expected, size));
            }
        }
        if !(self.cutoff.is_finite() && self.cutoff > 0.0) {
            return Err(Error::setting("cutoff", "positive and finite", self.cutoff));
        }
        Ok(())
    }
}
