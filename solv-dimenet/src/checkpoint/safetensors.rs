//! Our weight file: a PyG state dict in safetensors, with one entry of metadata.

use std::collections::HashMap;

use ndarray::ArrayD;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Contents;
use super::files::{Parsed, Precision, decode};
use crate::net::StateDict;
use crate::{ModelCard, NetConfig};

const METADATA_KEY: &str = "solv-dimenet";
const FORMAT_VERSION: u32 = 1;

/// The JSON under [`METADATA_KEY`].
#[derive(Serialize, Deserialize)]
struct Description {
    format_version: u32,
    config: NetConfig,
    card: ModelCard,
    sha256: String,
}

/// The part of a [`Description`] that every version will have.
#[derive(Deserialize)]
struct Versioned {
    format_version: u32,
}

/// The format starts with the length of its header, and then that header's JSON object.
pub(super) fn is_safetensors(bytes: &[u8]) -> bool {
    bytes.get(4..9) == Some(b"\0\0\0\0{")
}

pub(super) fn parse(bytes: &[u8]) -> Parsed<Contents> {
    let damaged = |error| format!("its safetensors are damaged ({error})");
    let file = SafeTensors::deserialize(bytes).map_err(damaged)?;
    let entry = |(name, view): (&str, TensorView)| {
        let precision = match view.dtype() {
            Dtype::F32 => Precision::Single,
            Dtype::F64 => Precision::Double,
            other => return Err(format!("`{name}` is {other}, not F32 or F64")),
        };
        Ok((name.to_owned(), decode(name, view.shape(), precision, view.data())?))
    };
    let tensors = file.iter().map(entry).collect::<Parsed<_>>()?;

    let (_, header) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
    let Some(json) = header.metadata().as_ref().and_then(|entries| entries.get(METADATA_KEY))
    else {
        return Ok(Contents { tensors, ..Contents::default() });
    };
    let unreadable = |error| format!("its description is damaged ({error})");
    let Versioned { format_version } = serde_json::from_str(json).map_err(unreadable)?;
    if format_version != FORMAT_VERSION {
        return Err(format!(
            "it has format version {format_version}, and this release reads {FORMAT_VERSION}"
        ));
    }
    let Description { config, card, sha256, .. } =
        serde_json::from_str(json).map_err(unreadable)?;
    if checksum(&tensors, &config, &card) != sha256 {
        return Err("its contents do not match their checksum".into());
    }
    Ok(Contents { tensors, config: Some(config), card })
}

pub(super) fn serialise(
    tensors: &StateDict,
    description: Option<(&NetConfig, &ModelCard)>,
) -> Vec<u8> {
    let metadata = description.map(|(&config, card)| {
        let sha256 = checksum(tensors, &config, card);
        let description =
            Description { format_version: FORMAT_VERSION, config, card: card.clone(), sha256 };
        HashMap::from([(METADATA_KEY.to_owned(), to_json(&description))])
    });
    let bytes: Vec<Vec<u8>> = tensors.values().map(encode).collect();
    let views = tensors.iter().zip(&bytes).map(|((name, tensor), bytes)| {
        let view = TensorView::new(Dtype::F32, tensor.shape().to_vec(), bytes);
        (name, view.expect("a tensor fills its shape"))
    });
    safetensors::serialize(views, metadata).expect("a net's header is small and valid")
}

pub(super) fn checksum(tensors: &StateDict, config: &NetConfig, card: &ModelCard) -> String {
    let mut hasher = Sha256::new_with_prefix(to_json(&(config, card)));
    for (name, tensor) in tensors {
        hasher.update(name);
        hasher.update(encode(tensor));
    }
    hex::encode(hasher.finalize())
}

fn encode(tensor: &ArrayD<f32>) -> Vec<u8> {
    tensor.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("plain data has a JSON form")
}
