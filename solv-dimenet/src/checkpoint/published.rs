//! The QM9 checkpoints of DimeNet's authors, which PyG's `from_qm9_pretrained` uses.

use std::fmt;

use sha2::{Digest, Sha256};

use crate::{Error, ModelCard, Output, Result};

/// Each line has a net, a target, and the [`pin`]s of its index's SHA-256 and of its weight
/// shard's git object id.
const PINS: &str = include_str!("published.tsv");

/// H, C, N, O and F.
const QM9_ELEMENTS: [u8; 5] = [1, 6, 7, 8, 9];

/// One of the 22 published checkpoints: two nets, and eleven QM9 targets for each.
///
/// ```
/// use solv_dimenet::Published;
///
/// assert_eq!(Published::all().count(), 22);
/// assert_eq!(Published::find("dimenet_pp", "mu")?.card().outputs[0].unit, "D");
/// # Ok::<(), solv_dimenet::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Published {
    pub(super) net: &'static str,
    pub(super) target: &'static str,
    pub(super) index_pin: &'static str,
    pub(super) shard_pin: &'static str,
}

impl Published {
    /// Whose weights these are, and the gist of their licence. Show it to whoever fetches them.
    pub const NOTICE: &str = "\
        These weights are copyright 2020 Johannes Gasteiger, under the Hippocratic License 2.1, \
        and were converted from TensorFlow's format by solv. That is not an open-source licence: it \
        binds you to human-rights conditions, arbitration and an indemnity, and whoever you pass \
        the weights to must get the licence and this notice. Read it at \
        https://github.com/gasteigerjo/dimenet/blob/master/LICENSE.md";

    /// Every one.
    pub fn all() -> impl Iterator<Item = Self> {
        PINS.lines().filter_map(|line| {
            let [net, target, index_pin, shard_pin] =
                line.split('\t').collect::<Vec<_>>().try_into().ok()?;
            Some(Self { net, target, index_pin, shard_pin })
        })
    }

    /// The checkpoint of `net` (`dimenet`, or `dimenet_pp` or `dimenet++`) for `target` (`mu`,
    /// `alpha`, `homo`, `lumo`, `r2`, `zpve`, `U0`, `U`, `H`, `G` or `Cv`), in any letter case.
    pub fn find(net: &str, target: &str) -> Result<Self> {
        let name = net.to_lowercase().replace("++", "_pp").replace('-', "_");
        let of_net: Vec<Self> = Self::all().filter(|published| published.net == name).collect();
        if of_net.is_empty() {
            return Err(Error::setting("the net", "dimenet or dimenet_pp", net));
        }
        let found = of_net.iter().find(|published| published.target.eq_ignore_ascii_case(target));
        found.copied().ok_or_else(|| {
            let targets: Vec<&str> = of_net.iter().map(Self::target).collect();
            Error::setting("the target", format!("one of {}", targets.join(", ")), target)
        })
    }

    /// The checkpoint whose `ckpt.index` has exactly these bytes.
    pub fn recognise(index: &[u8]) -> Option<Self> {
        let pin = pin(&Sha256::digest(index));
        Self::all().find(|published| published.index_pin == pin)
    }

    /// `dimenet` or `dimenet_pp`.
    pub fn net(&self) -> &'static str {
        self.net
    }

    /// The QM9 target, such as `mu`. `U0`, `U`, `H` and `G` are atomisation energies.
    pub fn target(&self) -> &'static str {
        self.target
    }

    /// Its one output, the five elements of QM9, and [`Self::NOTICE`].
    pub fn card(&self) -> ModelCard {
        let unit = match self.target {
            "mu" => "D",
            "alpha" => "bohr^3",
            "r2" => "bohr^2",
            "Cv" => "cal/(mol K)",
            _ => "eV",
        };
        let card = ModelCard::default().with_outputs([Output::new(self.target, unit)]);
        card.with_elements(QM9_ELEMENTS).with_notice(Self::NOTICE)
    }
}

impl fmt::Display for Published {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}-{}", self.net, self.target)
    }
}

/// The SHA-256 of a file's digest, in hexadecimal: one form for digests of any kind.
pub(super) fn pin(digest: &[u8]) -> String {
    hex::encode(Sha256::digest(digest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[ignore = "needs SOLV_SHARED"]
    fn the_pins_are_those_of_the_manifest() {
        let shared = std::env::var("SOLV_SHARED").expect("SOLV_SHARED is set");
        let manifest = std::fs::read(shared + "/dimenet/fixtures/published_index/manifest.json");
        let manifest: serde_json::Value = serde_json::from_slice(&manifest.unwrap()).unwrap();
        let checkpoints = manifest["checkpoints"].as_array().unwrap();
        assert_eq!(checkpoints.len(), Published::all().count());
        for checkpoint in checkpoints {
            let field = |name: &str| checkpoint[name].as_str().unwrap();
            let pin_of = |name| pin(&hex::decode(field(name)).unwrap());
            let published = Published::find(field("net"), field("folder")).unwrap();
            assert_eq!(published.index_pin, pin_of("index_sha256"));
            assert_eq!(published.shard_pin, pin_of("weights_git_blob_sha1"));
        }
    }
}
