//! The model file: a signature, a format version, and a gzip stream of postcard data.
//!
//! It holds each supporting molecule's features once, and no table of labels. The Cholesky factors
//! would be far larger than all the rest, so loading computes them again.

use std::collections::{BTreeSet, HashMap};
use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;

use atomic_write_file::AtomicWriteFile;
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use solv_gp::{ExactGp, ExactParts, Gp, OutputTransform, Process, SparseGp, SparseParts};
use solv_graph::Featurizer;

use super::{Head, Model};
use crate::feature_row::FeatureRow;
use crate::scaler::Scaler;
use crate::{Error, Result, Target};

const SIGNATURE: &[u8] = b"solv model\n";
const FORMAT: u32 = 1;
/// The most bytes in a model file, packed or unpacked. The bundled model unpacks to about 8 MB.
const MAX_BYTES: u64 = 1 << 29;
/// The most training or inducing rows behind one target.
const MAX_SUPPORT: usize = 30_000;

#[derive(Serialize, Deserialize)]
struct Stored {
    featurizer: String,
    features: Vec<FeatureRow>,
    heads: Vec<StoredHead>,
}

#[derive(Serialize, Deserialize)]
struct StoredHead {
    target: Target,
    training_rows: usize,
    elements: BTreeSet<u8>,
    scaler: Scaler,
    /// Indices into [`Stored::features`].
    support: Vec<usize>,
    /// A [`Process`] and an [`OutputTransform`], as JSON so that solv-gp may gain variants.
    process: String,
    jitter: f64,
    posterior: Posterior,
}

#[derive(Serialize, Deserialize)]
enum Posterior {
    Exact { weights: Vec<f64>, row_noise: Vec<f64> },
    Sparse { whitened_mean: Vec<f64>, whitened_root: Vec<f32> },
}

impl Model {
    /// Writes the model. If that is interrupted, a file already at `path` stays whole.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let bytes = self.to_bytes()?;
        let write = |mut file: AtomicWriteFile| file.write_all(&bytes).and_then(|()| file.commit());
        AtomicWriteFile::open(&path)
            .and_then(write)
            .map_err(|cause| file_error(path.as_ref(), cause))
    }

    /// Reads a model that was fitted on `featurizer`; any other is an error.
    pub fn load(path: impl AsRef<Path>, featurizer: impl Featurizer + 'static) -> Result<Self> {
        let mut bytes = Vec::new();
        std::fs::File::open(&path)
            .and_then(|file| file.take(MAX_BYTES).read_to_end(&mut bytes))
            .map_err(|cause| file_error(path.as_ref(), cause))?;
        Self::from_bytes(&bytes, featurizer)
    }

    /// The contents of a model file.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let (mut features, mut places) = (Vec::new(), HashMap::new());
        let mut place_of = |row: &Arc<FeatureRow>| {
            *places.entry(Arc::as_ptr(row)).or_insert_with(|| {
                features.push(FeatureRow::clone(row));
                features.len() - 1
            })
        };
        let store = |head: &Head| store(head, head.support.iter().map(&mut place_of).collect());
        let heads = self.heads.iter().map(store).collect::<Result<_>>()?;
        let stored = Stored { featurizer: self.featurizer.identity(), features, heads };

        let header = [SIGNATURE, &FORMAT.to_le_bytes()].concat();
        let mut packer = GzEncoder::new(header, Compression::best());
        packer.write_all(&postcard::to_stdvec(&stored).map_err(corrupt)?).map_err(corrupt)?;
        packer.finish().map_err(corrupt)
    }

    /// Like [`Model::load`], from the contents of a model file.
    pub fn from_bytes(bytes: &[u8], featurizer: impl Featurizer + 'static) -> Result<Self> {
        let (format, packed) = (bytes.strip_prefix(SIGNATURE).and_then(<[u8]>::split_first_chunk))
            .ok_or_else(|| corrupt("it does not start as one"))?;
        let found = u32::from_le_bytes(*format);
        if found > FORMAT {
            return Err(Error::NewerFormat { found, newest: FORMAT });
        }
        let mut unpacked = Vec::new();
        GzDecoder::new(packed).take(MAX_BYTES).read_to_end(&mut unpacked).map_err(corrupt)?;
        let stored: Stored = postcard::from_bytes(&unpacked).map_err(corrupt)?;
        if stored.featurizer != featurizer.identity() {
            return Err(Error::WrongFeaturizer {
                saved: stored.featurizer,
                given: featurizer.identity(),
            });
        }
        let features: Vec<_> = stored.features.into_iter().map(Arc::new).collect();
        let width = featurizer.width();
        let heads = stored.heads.into_par_iter().map(|head| restore(head, &features, width));
        Self::new(Arc::new(featurizer), heads.collect::<Result<_>>()?)
    }
}

fn store(head: &Head, support: Vec<usize>) -> Result<StoredHead> {
    let (process, jitter, posterior) = match &head.gp {
        Gp::Exact(gp) => {
            let ExactParts { process, transform, weights, row_noise, jitter, .. } = gp.parts();
            let (weights, row_noise) = (weights.to_vec(), row_noise.to_vec());
            ((process, transform), *jitter, Posterior::Exact { weights, row_noise })
        }
        Gp::Sparse(gp) => {
            let SparseParts { process, transform, whitened_mean, whitened_root, jitter, .. } =
                gp.parts();
            let whitened_root = whitened_root.iter().map(|&entry| entry as f32).collect();
            let posterior =
                Posterior::Sparse { whitened_mean: whitened_mean.to_vec(), whitened_root };
            ((process, transform), *jitter, posterior)
        }
    };
    Ok(StoredHead {
        target: head.target.clone(),
        training_rows: head.training_rows,
        elements: head.elements.clone(),
        scaler: head.scaler.clone(),
        support,
        process: serde_json::to_string(&process).map_err(corrupt)?,
        jitter,
        posterior,
    })
}

fn restore(stored: StoredHead, features: &[Arc<FeatureRow>], width: usize) -> Result<Head> {
    let StoredHead { target, training_rows, elements, scaler, jitter, .. } = stored;
    let support: Option<Vec<_>> =
        stored.support.iter().map(|&row| features.get(row).cloned()).collect();
    let support = (support.filter(|rows| rows.len() <= MAX_SUPPORT && scaler.suits(width)))
        .ok_or_else(|| corrupt("its parts do not fit together"))?;
    let inputs = scaler.apply(&support.iter().map(Arc::as_ref).collect::<Vec<_>>());
    let (process, transform): (Process, OutputTransform) =
        serde_json::from_str(&stored.process).map_err(corrupt)?;
    let gp = match stored.posterior {
        Posterior::Exact { weights, row_noise } => {
            let (weights, row_noise) = (weights.into(), row_noise.into());
            let parts = ExactParts { process, transform, inputs, weights, row_noise, jitter };
            Gp::Exact(ExactGp::from_parts(parts)?)
        }
        Posterior::Sparse { whitened_mean, whitened_root } => {
            Gp::Sparse(SparseGp::from_parts(SparseParts {
                process,
                transform,
                inducing: inputs,
                whitened_mean: whitened_mean.into(),
                whitened_root: whitened_root.into_iter().map(f64::from).collect(),
                jitter,
            })?)
        }
    };
    Ok(Head { target, training_rows, elements, scaler, support, gp })
}

fn corrupt(reason: impl ToString) -> Error {
    Error::Corrupt(reason.to_string())
}

fn file_error(path: &Path, cause: std::io::Error) -> Error {
    Error::File { path: path.display().to_string(), cause }
}
