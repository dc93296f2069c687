//! TensorFlow's checkpoints of the DimeNet authors' models: an index, and shards of raw values.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ndarray::ArrayD;
use prost::Message;

use super::files::{self, Parsed, Precision, decode};
use super::{Contents, Published, table};
use crate::limits::MAX_FILE_BYTES;
use crate::net::StateDict;
use crate::{Error, Result};

/// The only entry that is no weight: a description of the Python objects.
const OBJECT_GRAPH: &[u8] = b"_CHECKPOINTABLE_OBJECT_GRAPH";
const VARIABLE_SUFFIX: &str = "/.ATTRIBUTES/VARIABLE_VALUE";
const FLOAT32: i32 = 1;

/// TensorFlow's `BundleHeaderProto`.
#[derive(PartialEq, Message)]
struct Header {
    #[prost(uint32, tag = "1")]
    num_shards: u32,
    #[prost(bool, tag = "2")]
    is_big_endian: bool,
}

/// TensorFlow's `BundleEntryProto`.
#[derive(PartialEq, Message)]
struct Entry {
    #[prost(int32, tag = "1")]
    dtype: i32,
    #[prost(message, required, tag = "2")]
    shape: Shape,
    #[prost(uint32, tag = "3")]
    shard: u32,
    #[prost(uint64, tag = "4")]
    offset: u64,
    #[prost(uint64, tag = "5")]
    size: u64,
    #[prost(fixed32, tag = "6")]
    masked_crc: u32,
    #[prost(bytes = "vec", optional, tag = "7")]
    slices: Option<Vec<u8>>,
}

#[derive(PartialEq, Message)]
struct Shape {
    #[prost(message, repeated, tag = "2")]
    dimensions: Vec<Dimension>,
}

#[derive(PartialEq, Message)]
struct Dimension {
    #[prost(uint64, tag = "1")]
    size: u64,
}

/// The index file, if `path` is one, or is the prefix or the folder of one.
pub(super) fn find_index(path: &Path) -> Option<PathBuf> {
    if path.is_dir() {
        return Some(path.join("ckpt.index"));
    }
    if path.extension().is_some_and(|extension| extension == "index") {
        return Some(path.into());
    }
    Some(path.with_added_extension("index")).filter(|index| !path.exists() && index.exists())
}

pub(super) fn read(index_path: &Path) -> Result<Contents> {
    let read_shard = |extension: &str| files::read(&index_path.with_extension(extension));
    parse(index_path, &files::read(index_path)?, read_shard)
}

/// `read_shard` gets a shard's file extension. `origin` names the index in errors.
pub(super) fn parse(
    origin: &Path,
    index: &[u8],
    mut read_shard: impl FnMut(&str) -> Result<Vec<u8>>,
) -> Result<Contents> {
    let unusable = |reason| Error::format(origin, reason);
    let Index { num_shards, shards } = Index::parse(index).map_err(unusable)?;
    let mut tensors = StateDict::new();
    for (number, entries) in shards {
        let shard = read_shard(&format!("data-{number:05}-of-{num_shards:05}"))?;
        let total = entries.iter().map(|(_, entry)| entry.size).fold(0, u64::saturating_add);
        if total > shard.len() as u64 {
            return Err(unusable(format!(
                "shard {number} has {} of its {total} bytes",
                shard.len()
            )));
        }
        for (key, entry) in entries {
            let (name, tensor) = to_pyg(&key, entry.read(&key, &shard).map_err(unusable)?);
            if tensors.insert(name, tensor).is_some() {
                return Err(unusable(format!("it holds `{key}` twice")));
            }
        }
    }
    let card = Published::recognise(index).map(|published| published.card()).unwrap_or_default();
    Ok(Contents { tensors, config: None, card })
}

struct Index {
    num_shards: u32,
    /// For each shard that holds weights, their keys and entries.
    shards: BTreeMap<u32, Vec<(String, Entry)>>,
}

impl Index {
    fn parse(bytes: &[u8]) -> Parsed<Self> {
        let damaged = |error| format!("an entry is damaged ({error})");
        let mut records = table::records(bytes)?.into_iter();
        let (_, header) =
            records.next().filter(|(key, _)| key.is_empty()).ok_or("it has no header")?;
        let Header { num_shards, is_big_endian } = Header::decode(header).map_err(damaged)?;
        if is_big_endian {
            return Err("it is big-endian".into());
        }
        let mut shards = BTreeMap::<u32, Vec<_>>::new();
        let mut total = 0_u64;
        for (key, value) in records.filter(|(key, _)| key != OBJECT_GRAPH) {
            let key = String::from_utf8_lossy(&key).into_owned();
            let entry = Entry::decode(value).map_err(damaged)?;
            if entry.dtype != FLOAT32 || entry.slices.is_some() {
                return Err(format!("`{key}` is not one whole float32 tensor"));
            }
            total = total.saturating_add(entry.size);
            if total > MAX_FILE_BYTES as u64 {
                return Err(format!("its tensors claim over {MAX_FILE_BYTES} bytes"));
            }
            shards.entry(entry.shard).or_default().push((key, entry));
        }
        Ok(Self { num_shards, shards })
    }
}

impl Entry {
    fn read(&self, key: &str, shard: &[u8]) -> Parsed<ArrayD<f32>> {
        let to_usize = |value: u64| usize::try_from(value).unwrap_or(usize::MAX);
        let bytes =
            shard.get(to_usize(self.offset)..).and_then(|rest| rest.get(..to_usize(self.size)));
        let bytes = bytes.ok_or_else(|| format!("`{key}` lies past the end of its shard"))?;
        if table::masked_crc(bytes) != self.masked_crc {
            return Err(format!("`{key}` fails its checksum"));
        }
        let shape: Vec<usize> =
            self.shape.dimensions.iter().map(|axis| to_usize(axis.size)).collect();
        decode(key, &shape, Precision::Single, bytes)
    }
}

/// PyG's name and layout for a variable. A name that neither net has passes through, and is
/// reported as left over.
fn to_pyg(key: &str, tensor: ArrayD<f32>) -> (String, ArrayD<f32>) {
    let key = key.strip_suffix(VARIABLE_SUFFIX).unwrap_or(key);
    let rename = |part: &str| match part {
        "rbf_layer" => "rbf".into(),
        "frequencies" => "freq".into(),
        "emb_block" => "emb".into(),
        "embeddings" => "emb.weight".into(),
        "int_blocks" => "interaction_blocks".into(),
        "bilinear" => "W".into(),
        "down_projection" => "lin_down".into(),
        "up_projection" => "lin_up".into(),
        "dense_layers" => "lins".into(),
        "dense_1" => "lin1".into(),
        "dense_2" => "lin2".into(),
        "final_before_skip" | "dense_final" => "lin".into(),
        "kernel" => "weight".into(),
        other => other.replace("dense", "lin"),
    };
    let name = key.split('/').map(rename).collect::<Vec<String>>().join(".");
    (name, if key.ends_with("/kernel") { tensor.reversed_axes() } else { tensor })
}

#[cfg(test)]
pub(super) mod tests;
