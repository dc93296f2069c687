//! The model file: a signature, a format version, and a gzip stream of postcard data.
//!
//! It holds each supporting molecule's features once, and no table of labels. The Cholesky factors
//! would be far larger than all the rest, so loading computes them again.

use std::collections::HashMap;
use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;

use atomic_write_file::AtomicWriteFile;
use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use ndarray::Array2;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use solv_gp::{ExactGp, ExactParts, Gp, OutputTransform, Process, SparseGp, SparseParts};
use solv_graph::Featurizer;

use super::head::{Regressor, Support};
use super::learned::Learned;
use super::neighbours::Neighbours;
use super::{Head, Model};
use crate::feature_row::FeatureRow;
use crate::paper::Ensemble;
use crate::{Error, Result};

const SIGNATURE: &[u8] = b"solv model\n";
const FORMAT: u32 = 2;
/// The most bytes in a model file, packed or unpacked. The bundled model unpacks to about 8 MB.
const MAX_BYTES: u64 = 1 << 29;
/// The most training or inducing rows behind one target.
const MAX_SUPPORT: usize = 30_000;

#[derive(Serialize, Deserialize)]
struct Stored {
    featurizer: String,
    /// The SMILES and features of every supporting molecule.
    molecules: Vec<(String, FeatureRow)>,
    heads: Vec<StoredHead>,
    places: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
struct StoredHead {
    learned: Learned,
    /// An index into [`Stored::molecules`], and the related signals.
    support: Vec<(usize, FeatureRow)>,
    regressor: StoredRegressor,
}

/// Each string is JSON, so that the types in it may gain variants.
#[derive(Serialize, Deserialize)]
enum StoredRegressor {
    /// `process` is a [`Process`] and an [`OutputTransform`].
    Process {
        process: String,
        jitter: f64,
        posterior: Posterior,
    },
    Paper(String),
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
        let (mut molecules, mut indices) = (Vec::new(), HashMap::new());
        let mut store_support = |Support { smiles, features, related }: &Support| {
            let index = indices.entry(Arc::as_ptr(features)).or_insert_with(|| {
                molecules.push((smiles.clone(), FeatureRow::clone(features)));
                molecules.len() - 1
            });
            (*index, related.clone())
        };
        let store = |head: &Head| {
            let support = head.support.iter().map(&mut store_support).collect();
            Ok(StoredHead {
                learned: head.learned.clone(),
                support,
                regressor: store(&head.regressor)?,
            })
        };
        let heads = self.heads.iter().map(store).collect::<Result<_>>()?;
        let (featurizer, places) = (self.featurizer.identity(), self.places.clone());
        let stored = Stored { featurizer, molecules, heads, places };

        let header = [SIGNATURE, &FORMAT.to_le_bytes()].concat();
        let mut packer = GzEncoder::new(header, Compression::best());
        packer.write_all(&postcard::to_vec(&stored).map_err(corrupt)?).map_err(corrupt)?;
        packer.finish().map_err(corrupt)
    }

    /// Like [`Model::load`], from the contents of a model file.
    pub fn from_bytes(bytes: &[u8], featurizer: impl Featurizer + 'static) -> Result<Self> {
        let (format, packed) = (bytes.strip_prefix(SIGNATURE).and_then(<[u8]>::split_first_chunk))
            .ok_or_else(|| corrupt("it does not start as one"))?;
        let found = u32::from_le_bytes(*format);
        if found != FORMAT {
            return Err(Error::OtherFormat { found, known: FORMAT });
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
        let Stored { molecules, heads, places, .. } = stored;
        let molecules: Vec<_> = molecules.into_iter().map(|(m, row)| (m, Arc::new(row))).collect();
        let width = featurizer.width();
        let is_whole = places.iter().all(|&place| place < heads.len())
            && molecules.iter().all(|(_, row)| row.entries().all(|(column, _)| column < width))
            && heads
                .iter()
                .enumerate()
                .all(|(place, head)| head.suits(place, molecules.len(), width));
        if !is_whole {
            return Err(corrupt("its parts do not fit together"));
        }
        let heads = heads.into_par_iter().map(|head| head.restore(&molecules, width));
        Ok(Self::new(Arc::new(featurizer), heads.collect::<Result<_>>()?, places))
    }
}

fn store(regressor: &Regressor) -> Result<StoredRegressor> {
    let gp = match regressor {
        Regressor::Process(gp) => gp.as_ref(),
        Regressor::Paper(ensemble) => {
            return serde_json::to_string(ensemble).map(StoredRegressor::Paper).map_err(corrupt);
        }
    };
    let (process, jitter, posterior) = match gp {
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
    let process = serde_json::to_string(&process).map_err(corrupt)?;
    Ok(StoredRegressor::Process { process, jitter, posterior })
}

impl StoredHead {
    /// Whether it can stand at `place` in a model of so many molecules and feature columns.
    fn suits(&self, place: usize, molecules: usize, width: usize) -> bool {
        let Learned { sources, scaler, related_scaler, calibration, .. } = &self.learned;
        self.support.len() <= MAX_SUPPORT
            && self.support.iter().all(|&(index, _)| index < molecules)
            && sources.iter().all(|&source| source < place)
            && scaler.suits(width)
            && related_scaler.suits(sources.len())
            && calibration.as_ref().is_none_or(|fitted| fitted.errors.len() == self.support.len())
    }

    fn restore(self, molecules: &[(String, Arc<FeatureRow>)], width: usize) -> Result<Head> {
        let Self { learned, support, regressor } = self;
        let support = support.into_iter().map(|(index, related)| {
            let (smiles, features) = molecules[index].clone();
            Support { smiles, features, related }
        });
        let support: Vec<_> = support.collect();
        let inputs =
            learned.inputs(support.iter().map(|row| (row.features.as_ref(), &row.related)));
        let neighbours = Neighbours::new(&learned.scaler, inputs.view());
        let regressor = match regressor {
            StoredRegressor::Process { process, jitter, posterior } => {
                Regressor::Process(Box::new(posterior.restore(&process, inputs, jitter)?))
            }
            StoredRegressor::Paper(json) => match serde_json::from_str::<Ensemble>(&json) {
                Ok(ensemble) if ensemble.width() == width => Regressor::Paper(ensemble),
                Ok(_) => return Err(corrupt("its ensemble takes other features")),
                Err(error) => return Err(corrupt(error)),
            },
        };
        Ok(Head { learned, support, neighbours, regressor })
    }
}

impl Posterior {
    fn restore(self, process: &str, inputs: Array2<f64>, jitter: f64) -> Result<Gp> {
        let (process, transform): (Process, OutputTransform) =
            serde_json::from_str(process).map_err(corrupt)?;
        Ok(match self {
            Self::Exact { weights, row_noise } => {
                let (weights, row_noise) = (weights.into(), row_noise.into());
                let parts = ExactParts { process, transform, inputs, weights, row_noise, jitter };
                Gp::Exact(ExactGp::from_parts(parts)?)
            }
            Self::Sparse { whitened_mean, whitened_root } => {
                Gp::Sparse(SparseGp::from_parts(SparseParts {
                    process,
                    transform,
                    inducing: inputs,
                    whitened_mean: whitened_mean.into(),
                    whitened_root: whitened_root.into_iter().map(f64::from).collect(),
                    jitter,
                })?)
            }
        })
    }
}

fn corrupt(reason: impl ToString) -> Error {
    Error::Corrupt(reason.to_string())
}

fn file_error(path: &Path, cause: std::io::Error) -> Error {
    Error::File { path: path.display().to_string(), cause }
}
