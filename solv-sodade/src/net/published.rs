//! The authors' checkpoint.

use std::path::Path;

use ndarray::{Array2, Axis};

use super::{Architecture, Net};
use crate::nn::{Weights, fill_weights};
use crate::{Result, file};

/// The width of a ChemBERTa vector.
const FEATURES: usize = 384;
/// 14 classes of solvent, then 12 properties.
const WORDS: usize = 26;
/// A stored constant, which we compute.
const POSITION_CODES: &str = "embeddings_module.position_encodings.pe";

/// The authors' names, and ours.
const NAMES: [(&str, &str); 13] = [
    ("embeddings_module.smiles_proj.fc1", "structure.hidden"),
    ("embeddings_module.smiles_proj.fc2", "structure.output"),
    ("embeddings_module.token_type_embeddings.weight", "embedding.kinds"),
    ("embeddings_module.property_embedding.weight", "embedding.words"),
    ("embeddings_module.value_proj.bias", "embedding.offset"),
    ("embeddings_module.value_proj.weight", "embedding.slopes"),
    ("embeddings_module.LayerNorm", "embedding.norm"),
    ("transformer_decoder_layers", "layers"),
    ("self_attn.in_proj_", "attention_in."),
    ("self_attn.out_proj", "attention_out"),
    ("regression_head.0", "head.hidden"),
    ("regression_head.2", "head.norm"),
    ("regression_head.3", "head.output"),
];

impl Net {
    /// Loads the authors' weights from a safetensors file of their state dict.
    ///
    /// Its features are the 384 mean-pooled outputs of `DeepChem/ChemBERTa-77M-MLM`, which the
    /// caller supplies. Words 0 to 13 are its classes of solvent, and 14 to 25 the properties of
    /// [`spange::PROPERTIES`](crate::spange::PROPERTIES).
    ///
    /// # Errors
    /// If the file cannot be read, or does not hold exactly the published tensors.
    pub fn published(path: impl AsRef<Path>) -> Result<Self> {
        let architecture = Architecture::published();
        let blank = Self::new(architecture, FEATURES, WORDS, 0)?;
        file::Source::read(path.as_ref())?.parse(|bytes| {
            let mut theirs = file::tensors(bytes)?;
            theirs.remove(POSITION_CODES);
            let ours = theirs.into_iter().map(|(name, values)| {
                let name =
                    NAMES.iter().fold(name, |name, (theirs, ours)| name.replace(theirs, ours));
                let values = our_layout(&name, values, architecture);
                (name, values)
            });
            fill_weights(blank, ours.collect::<Weights>())
        })
    }
}

/// PyTorch puts a weight's outputs first, and keeps the channels of each head together.
fn our_layout(name: &str, values: Array2<f32>, architecture: Architecture) -> Array2<f32> {
    let Architecture { width, heads, .. } = architecture;
    let is_as_ours = values.nrows() == 1 && name != "head.output.weight"
        || ["embedding.kinds", "embedding.words"].contains(&name);
    let values = if is_as_ours { values } else { values.reversed_axes() };
    let axis = match name {
        _ if name.contains("attention_in") => Axis(1),
        _ if name.ends_with("attention_out.weight") => Axis(0),
        _ => return values,
    };
    let theirs = |ours: usize| {
        let (part, head, channel) = (ours / width, ours % heads, ours % width / heads);
        part * width + head * (width / heads) + channel
    };
    // Rounding down leaves a tensor of the wrong size to be refused by its shape.
    let whole_parts = values.len_of(axis) / width * width;
    values.select(axis, &(0..whole_parts).map(theirs).collect::<Vec<_>>())
}
