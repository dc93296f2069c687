//! Saving and loading a transformer.

use std::path::Path;

use serde::{Deserialize, Serialize};
use solv_graph::Featurizer;

use super::Transformer;
use crate::encoder::{Encoder, EncoderState};
use crate::file::{self, Source, damaged};
use crate::net::{Architecture, Net};
use crate::nn::{fill_weights, weights_of};
use crate::scale::Scales;
use crate::{LiquidDescriptors, Result};

const KIND: &str = "transformer";

#[derive(Serialize, Deserialize)]
struct Description {
    architecture: Architecture,
    encoder: EncoderState,
    classes: Vec<String>,
    scales: Scales,
    calibration: Vec<Option<f64>>,
}

impl Transformer {
    /// The transformer that ships with this crate, on [`LiquidDescriptors`].
    ///
    /// # Errors
    /// Only if the crate was built from a damaged file.
    pub fn bundled() -> Result<Self> {
        let source = Source::bundled(include_bytes!("../../models/transformer.safetensors"));
        Self::from_source(&source, LiquidDescriptors)
    }

    /// Reads a file from [`save`](Self::save), given the featurizer that it was trained with.
    ///
    /// # Errors
    /// If the file is unreadable, damaged or of another version, or the featurizer is another.
    pub fn load(path: impl AsRef<Path>, featurizer: impl Featurizer + 'static) -> Result<Self> {
        Self::from_source(&Source::read(path.as_ref())?, featurizer)
    }

    /// Writes a safetensors file, whole or not at all.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        file::write(path.as_ref(), &self.to_bytes())
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let description = Description {
            architecture: self.net.architecture(),
            encoder: self.encoder.state.clone(),
            classes: self.classes.clone(),
            scales: self.scales.clone(),
            calibration: self.calibration.clone(),
        };
        file::encode(KIND, &description, &weights_of(&self.net))
    }

    fn from_source(source: &Source, featurizer: impl Featurizer + 'static) -> Result<Self> {
        let (description, net) = source.parse(|bytes| {
            let (description, weights): (Description, _) = file::decode(KIND, bytes)?;
            let Description { architecture, encoder, classes, scales, calibration } = &description;
            if calibration.len() != scales.0.len() {
                return Err(damaged("its lists of properties differ"));
            }
            let words = classes.len() + scales.0.len();
            let blank =
                Net::new(*architecture, encoder.scaler.width(), words, 0).map_err(damaged)?;
            Ok((description, fill_weights(blank, weights)?))
        })?;
        let Description { encoder, classes, scales, calibration, .. } = description;
        Ok(Self {
            net,
            encoder: Encoder::restore(encoder, featurizer)?,
            classes,
            scales,
            calibration,
        })
    }
}
