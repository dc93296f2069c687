//! The folder that holds downloads, the tables imported from them, and PubChem's answers.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use etcetera::BaseStrategy;
use rayon::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Answer, Query};
use crate::{Error, Result};

/// Tables in the layout of [`Catalogue::with_folder`](crate::Catalogue::with_folder), by file name.
pub(crate) type Tables = BTreeMap<String, Vec<u8>>;

/// The user's downloaded data, for [`Catalogue::with_cache`](crate::Catalogue::with_cache).
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Cache {
    folder: PathBuf,
}

/// What one downloaded table gave.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Imported {
    /// The id under which hazard records and measurements credit it.
    pub source: String,
    /// What it is, and whose.
    pub title: String,
    /// The terms on which it is offered.
    pub terms: String,
    /// The checksum of the download.
    pub sha256: String,
    /// The catalogue's structures that it covers, counting stereoisomers once.
    pub structures: usize,
}

/// Written after the tables, so that it vouches only for a finished import.
#[derive(Serialize, Deserialize)]
struct Manifest {
    sources: Vec<Imported>,
    checksums: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    format: u32,
    #[serde(flatten)]
    content: T,
}

impl Cache {
    /// The version of the files that this crate reads and writes.
    pub const FORMAT: u32 = 1;

    /// The cache under `root`, which need not exist yet. It uses only `root/data`.
    pub fn at(root: impl AsRef<Path>) -> Self {
        Self { folder: root.as_ref().join("data") }
    }

    /// The cache under `$SOLV_CACHE`, or else under `solv` in the user's cache folder.
    pub fn locate() -> Result<Self> {
        if let Some(root) = std::env::var_os("SOLV_CACHE").filter(|root| !root.is_empty()) {
            return Ok(Self::at(root));
        }
        let folders = etcetera::choose_base_strategy().map_err(|_| Error::NoCacheFolder)?;
        Ok(Self::at(folders.cache_dir().join("solv")))
    }

    /// The folder that holds it all, and may be deleted.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The imported tables, for [`Catalogue::with_folder`](crate::Catalogue::with_folder).
    pub fn fetched_folder(&self) -> PathBuf {
        self.folder.join("fetched")
    }

    /// The downloaded files as their authors wrote them, each under its [name](super::Source::file).
    pub fn downloads_folder(&self) -> PathBuf {
        self.folder.join("downloads")
    }

    /// What the last finished [`Fetch`](super::Fetch) imported. Damaged tables are an error.
    pub fn imported(&self) -> Result<Vec<Imported>> {
        Ok(self.read_fetched()?.map(|(sources, _)| sources).unwrap_or_default())
    }

    /// Every answer kept from PubChem, in a fixed order.
    pub fn pubchem_answers(&self) -> Result<Vec<Answer>> {
        let folder = self.pubchem_folder();
        let list = || folder.read_dir()?.map(|entry| Ok(entry?.path())).collect();
        let mut paths: Vec<PathBuf> = if_present(&folder, list())?.unwrap_or_default();
        // A write that was killed may have left a temporary file, which has another extension.
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
        paths.sort();
        paths.par_iter().filter_map(|path| read_json(path).transpose()).collect()
    }

    pub(super) fn pubchem_folder(&self) -> PathBuf {
        self.folder.join("pubchem")
    }

    /// Named by a hash, so that no text of the user's becomes part of a path.
    pub(super) fn answer_path(&self, query: &Query) -> PathBuf {
        let (kind, text) = query.parts();
        let text = if let Query::Name(_) = query { text.to_lowercase() } else { text.into() };
        self.pubchem_folder().join(sha256(format!("{kind}:{text}").as_bytes()) + ".json")
    }

    /// All the imported tables, checked against the manifest, or none if there is no manifest.
    pub(crate) fn read_fetched(&self) -> Result<Option<(Vec<Imported>, Tables)>> {
        let folder = self.fetched_folder();
        let Some(Manifest { sources, checksums }) = read_json(&folder.join("manifest.json"))?
        else {
            return Ok(None);
        };
        let read = |(name, checksum): (String, String)| {
            let path = folder.join(&name);
            let bytes = fs::read(&path).map_err(|error| unusable(&path, error))?;
            if sha256(&bytes) != checksum {
                return Err(unusable(&path, "it has changed since it was imported"));
            }
            Ok((name, bytes))
        };
        Ok(Some((sources, checksums.into_iter().map(read).collect::<Result<_>>()?)))
    }

    pub(super) fn write_fetched(&self, sources: &[Imported], tables: &Tables) -> Result<()> {
        let folder = self.fetched_folder();
        tables.iter().try_for_each(|(name, bytes)| write(&folder.join(name), bytes))?;
        let checksums = tables.iter().map(|(name, bytes)| (name.clone(), sha256(bytes))).collect();
        write_json(&folder.join("manifest.json"), &Manifest { sources: sources.into(), checksums })
    }
}

pub(super) fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// Replaces the file whole or not at all.
pub(super) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let attempt = || {
        path.parent().map(fs::create_dir_all).transpose()?;
        let mut file = AtomicWriteFile::open(path)?;
        file.write_all(bytes)?;
        file.commit()
    };
    attempt().map_err(|error| Error::file(path.display(), error))
}

pub(super) fn write_json(path: &Path, content: &impl Serialize) -> Result<()> {
    let json = serde_json::to_vec_pretty(&Versioned { format: Cache::FORMAT, content });
    write(path, &json.map_err(|error| Error::file(path.display(), error))?)
}

pub(super) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    let Some(bytes) = if_present(path, fs::read(path))? else { return Ok(None) };
    let damaged = |error| unusable(path, error);
    // The version comes first, since another format's content may not parse, or mean otherwise.
    let Versioned { format, content } =
        serde_json::from_slice::<Versioned<serde_json::Value>>(&bytes).map_err(damaged)?;
    if format != Cache::FORMAT {
        let reason = format!("it has format {format}, and this version reads {}", Cache::FORMAT);
        return Err(unusable(path, reason));
    }
    serde_json::from_value(content).map(Some).map_err(damaged)
}

fn if_present<T>(path: &Path, outcome: io::Result<T>) -> Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some).map_err(|error| unusable(path, error)),
    }
}

fn unusable(path: &Path, reason: impl Display) -> Error {
    Error::Cache { file: path.display().to_string(), reason: reason.to_string() }
}
