//! Reading and writing weights.

mod architecture;
#[cfg(feature = "http")]
mod download;
pub(crate) mod files;
mod published;
mod pytorch;
mod safetensors;
mod table;
mod tensorflow;

use std::path::Path;
use std::sync::LazyLock;

pub use published::Published;

use crate::net::StateDict;
use crate::{Angle, Error, Model, ModelCard, Net, NetConfig, Output, Result};

/// What a caller knows about a checkpoint. It replaces what the file says, or what is assumed.
///
/// The files of PyG and TensorFlow hold only tensors. Their shapes give every size, and the rest
/// is taken to be as published unless it is stated here.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct LoadOptions {
    /// The cut-off in ångström, if it was not 5.
    pub cutoff: Option<f64>,
    /// The envelope's exponent, if it was not 5.
    pub envelope_exponent: Option<usize>,
    /// The angle that the net was trained with. A DimeNet++ from PyG 2.1 to 2.4 needs
    /// [`Angle::AtReceiver`].
    pub angle: Option<Angle>,
    /// The outputs, elements or notice. What this leaves empty is taken from the file.
    pub card: ModelCard,
}

impl LoadOptions {
    /// States the cut-off.
    #[must_use]
    pub fn with_cutoff(self, cutoff: f64) -> Self {
        Self { cutoff: Some(cutoff), ..self }
    }

    /// States the envelope's exponent.
    #[must_use]
    pub fn with_envelope_exponent(self, exponent: usize) -> Self {
        Self { envelope_exponent: Some(exponent), ..self }
    }

    /// States the angle.
    #[must_use]
    pub fn with_angle(self, angle: Angle) -> Self {
        Self { angle: Some(angle), ..self }
    }

    /// States the outputs, elements or notice.
    #[must_use]
    pub fn with_card(self, card: ModelCard) -> Self {
        Self { card, ..self }
    }
}

/// A checkpoint as read, with as much as its format tells.
#[derive(Default)]
struct Contents {
    tensors: StateDict,
    config: Option<NetConfig>,
    card: ModelCard,
}

impl Model {
    /// The DimeNet++ that ships with this crate. It knows H, B, C, N, O, F, Si, P, S, Cl, Br and I.
    ///
    /// Its outputs `xtb_*` stand in for GFN2-xTB: charges, dipoles, frontier orbitals and solvation
    /// energies. Its outputs `qm9_*` are QM9's twelve, for molecules of H, C, N, O and F alone.
    pub fn bundled() -> Self {
        static BUNDLED: LazyLock<Model> = LazyLock::new(|| {
            Model::from_bytes(include_bytes!("../../models/solvents.safetensors"))
                .expect("the bundled weights are tested")
        });
        BUNDLED.clone()
    }

    /// Reads a checkpoint onto the CPU, and works out its architecture. `path` may be:
    ///
    /// - a file written by [`Model::save`];
    /// - a PyG state dict, from `torch.save` or in safetensors;
    /// - a TensorFlow checkpoint: its `.index` file, its prefix, or a folder with `ckpt.index`.
    ///   A [`Published`] one is recognised, and gets its output's name, unit and elements.
    ///
    /// # Errors
    ///
    /// If the file is unreadable or fails a checksum, or any tensor is missing, left over,
    /// misshapen or not finite.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::load_with(path, &LoadOptions::default())
    }

    /// As [`Model::load`], with what the caller knows of the file.
    pub fn load_with(path: impl AsRef<Path>, options: &LoadOptions) -> Result<Self> {
        let path = path.as_ref();
        let contents = match tensorflow::find_index(path) {
            Some(index) => tensorflow::read(&index)?,
            None => match files::read(path)? {
                bytes if safetensors::is_safetensors(&bytes) => {
                    safetensors::parse(&bytes).map_err(|reason| Error::format(path, reason))?
                }
                bytes => pytorch::read(path, bytes.len())?,
            },
        };
        contents.into_model(options)
    }

    /// Reads the bytes of a file written by [`Model::save`], say from `include_bytes!`.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let unusable = |reason| Error::format(Path::new("the data"), reason);
        safetensors::parse(bytes).map_err(unusable)?.into_model(&LoadOptions::default())
    }

    /// Atomically writes a safetensors file that also records its format version, the
    /// architecture, the card and a checksum.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let description = Some((self.net().config(), self.card()));
        files::write(path.as_ref(), &safetensors::serialise(&self.net().state_dict(), description))
    }

    /// Atomically writes only the tensors, as safetensors, for PyG's
    /// `model.load_state_dict(safetensors.torch.load_file(path))`.
    ///
    /// # Errors
    ///
    /// If an output has a scale, offsets or a read-out, which PyG would silently leave out.
    pub fn export_state_dict(&self, path: impl AsRef<Path>) -> Result<()> {
        if let Some(output) = self.card().outputs.iter().find(|output| !output.is_plain()) {
            let reason = "a state dict has no place for its read-out, scale and offsets";
            return Err(Error::target(&output.name, reason));
        }
        files::write(path.as_ref(), &safetensors::serialise(&self.net().state_dict(), None))
    }

    /// The SHA-256 of the architecture, card and weights, in hexadecimal.
    pub fn checksum(&self) -> String {
        safetensors::checksum(&self.net().state_dict(), self.net().config(), self.card())
    }
}

impl Contents {
    fn into_model(self, options: &LoadOptions) -> Result<Model> {
        let mut config = match self.config {
            Some(config) => config,
            None => architecture::infer(&self.tensors)?,
        };
        let is_ambiguous = self.config.is_none() && architecture::may_be_from_old_pyg(&config);
        config.cutoff = options.cutoff.unwrap_or(config.cutoff);
        config.envelope_exponent = options.envelope_exponent.unwrap_or(config.envelope_exponent);
        config.angle = options.angle.unwrap_or(config.angle);
        let net = Net::from_state_dict(config, self.tensors)?;
        if is_ambiguous && options.angle.is_none() {
            return Err(Error::AmbiguousAngle);
        }
        let mut stated = options.card.clone();
        // Naming an output anew must not change its values.
        for (output, saved) in stated.outputs.iter_mut().zip(&self.card.outputs) {
            if output.is_plain() {
                *output = Output {
                    name: output.name.clone(),
                    unit: output.unit.clone(),
                    ..saved.clone()
                };
            }
        }
        let card = ModelCard {
            outputs: if stated.outputs.is_empty() { self.card.outputs } else { stated.outputs },
            elements: stated.elements.or(self.card.elements),
            notice: stated.notice.or(self.card.notice),
        };
        Model::new(net, card)
    }
}
