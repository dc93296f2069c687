//! Our model files: safetensors, with a versioned and checksummed description in the metadata.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use ndarray::Array2;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::limits::MAX_FILE_BYTES;
use crate::nn::Weights;
use crate::{Error, Result};

const METADATA_KEY: &str = "solv-sodade";
const FORMAT_VERSION: u32 = 1;

/// A result whose error says what is wrong with a file, but not which.
pub(crate) type Parsed<T> = Result<T, String>;

/// The JSON under [`METADATA_KEY`].
#[derive(Serialize, Deserialize)]
struct Envelope {
    format_version: u32,
    #[serde(default)]
    kind: String,
    #[serde(default)]
    description: serde_json::Value,
    #[serde(default)]
    sha256: String,
}

/// The bytes of a file, and its name for errors.
pub(crate) struct Source {
    name: String,
    bytes: Cow<'static, [u8]>,
}

impl Source {
    pub fn bundled(bytes: &'static [u8]) -> Self {
        Self { name: "the bundled file".into(), bytes: bytes.into() }
    }

    pub fn read(path: &Path) -> Result<Self> {
        let (name, mut bytes) = (path.display().to_string(), Vec::new());
        File::open(path)
            .and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|reason| Error::Io { file: name.clone(), reason })?;
        if bytes.len() > MAX_FILE_BYTES {
            let reason = format!("it has more than {MAX_FILE_BYTES} bytes");
            return Err(Error::Format { file: name, reason });
        }
        Ok(Self { name, bytes: bytes.into() })
    }

    pub fn parse<T>(&self, parse: impl FnOnce(&[u8]) -> Parsed<T>) -> Result<T> {
        parse(&self.bytes).map_err(|reason| Error::Format { file: self.name.clone(), reason })
    }
}

/// Replaces the file whole or not at all.
pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let attempt = || {
        let mut file = AtomicWriteFile::open(path)?;
        file.write_all(bytes)?;
        file.commit()
    };
    attempt().map_err(|reason| Error::Io { file: path.display().to_string(), reason })
}

pub(crate) fn encode(kind: &str, description: &impl Serialize, weights: &Weights) -> Vec<u8> {
    const PLAIN: &str = "plain data has a JSON form";
    let description = serde_json::to_value(description).expect(PLAIN);
    let sha256 = checksum(&description, weights);
    let envelope =
        Envelope { format_version: FORMAT_VERSION, kind: kind.into(), description, sha256 };
    let metadata = (METADATA_KEY.to_owned(), serde_json::to_string(&envelope).expect(PLAIN));
    let bytes: Vec<_> = weights.values().map(little_endian).collect();
    let views = weights.iter().zip(&bytes).map(|((name, matrix), bytes)| {
        let view = TensorView::new(Dtype::F32, matrix.shape().into(), bytes);
        (name, view.expect("a matrix fills its shape"))
    });
    safetensors::serialize(views, Some(HashMap::from([metadata]))).expect("the header is valid")
}

pub(crate) fn decode<T: DeserializeOwned>(kind: &str, bytes: &[u8]) -> Parsed<(T, Weights)> {
    let (_, header) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
    let json = header.metadata().as_ref().and_then(|entries| entries.get(METADATA_KEY));
    let envelope: Envelope =
        serde_json::from_str(json.ok_or("solv-sodade did not write it")?).map_err(damaged)?;
    let version = envelope.format_version;
    if version != FORMAT_VERSION {
        return Err(format!(
            "it has format version {version}, and this release reads {FORMAT_VERSION}"
        ));
    }
    if envelope.kind != kind {
        return Err(format!("it holds a {}, not a {kind}", envelope.kind));
    }
    let weights = tensors(bytes)?;
    if checksum(&envelope.description, &weights) != envelope.sha256 {
        return Err("its contents do not match their checksum".into());
    }
    Ok((serde_json::from_value(envelope.description).map_err(damaged)?, weights))
}

/// Every tensor, as a matrix whose columns are its last axis.
pub(crate) fn tensors(bytes: &[u8]) -> Parsed<Weights> {
    let matrix = |(name, view): (&str, TensorView)| {
        let values: Vec<f32> =
            view.data().as_chunks().0.iter().copied().map(f32::from_le_bytes).collect();
        if view.dtype() != Dtype::F32 || !values.iter().all(|value| value.is_finite()) {
            return Err(format!("`{name}` does not hold finite 32-bit numbers"));
        }
        let columns = view.shape().last().map_or(1, |&columns| columns.max(1));
        let matrix = Array2::from_shape_vec((values.len() / columns, columns), values);
        Ok((name.to_owned(), matrix.map_err(damaged)?))
    };
    SafeTensors::deserialize(bytes).map_err(damaged)?.iter().map(matrix).collect()
}

pub(crate) fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

pub(crate) fn damaged(error: impl std::fmt::Display) -> String {
    format!("it is damaged ({error})")
}

fn checksum(description: &serde_json::Value, weights: &Weights) -> String {
    // Whether serde_json keeps the order of keys is up to the other crates in a build.
    let mut description = description.clone();
    description.sort_all_objects();
    let mut bytes = description.to_string().into_bytes();
    for (name, matrix) in weights {
        bytes.extend(name.bytes().chain(little_endian(matrix)));
    }
    sha256(&bytes)
}

fn little_endian(matrix: &Array2<f32>) -> Vec<u8> {
    matrix.iter().flat_map(|value| value.to_le_bytes()).collect()
}
