//! The data file: JSON Lines, with a header that declares the targets.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use serde::Deserialize;
use solv_graph::Geometry;
use solv_graph::limits::MAX_RECORD_BYTES;

use super::{Dataset, Label, Target};
use crate::{Error, Result};

const FORMAT_VERSION: u32 = 1;

#[derive(Deserialize)]
struct Header {
    format_version: u32,
    targets: Vec<Target>,
}

#[derive(Deserialize)]
struct Row {
    atomic_numbers: Vec<u8>,
    positions: Vec<[f64; 3]>,
    labels: BTreeMap<String, Option<Label>>,
    #[serde(default)]
    held_out: bool,
}

/// The molecules of some data files, as those files divide them.
#[derive(Debug, Clone, Default, PartialEq)]
#[non_exhaustive]
pub struct Split {
    /// The molecules to learn from.
    pub training: Dataset,
    /// Those marked `held_out`, with the same targets.
    pub held_out: Dataset,
}

impl Split {
    /// Reads files of JSON Lines, and joins their targets by name. Positions are in ångström, a
    /// label that is absent or null is missing, and other keys of a molecule are ignored.
    ///
    /// ```json
    /// {"format_version": 1, "targets": [{"name": "q", "unit": "e", "readout": "atom"}]}
    /// {"atomic_numbers": [9, 1], "positions": [[0, 0, 0], [0.9, 0, 0]], "labels": {"q": [-0.3, 0.3]}}
    /// {"atomic_numbers": [18], "positions": [[0, 0, 0]], "labels": {"q": [0]}, "held_out": true}
    /// ```
    ///
    /// # Errors
    ///
    /// If a file is unreadable, or at the first line that is not valid, which it names.
    pub fn read(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Result<Self> {
        let mut split = Self::default();
        paths.into_iter().try_for_each(|path| split.append(path.as_ref()))?;
        Ok(split)
    }

    fn append(&mut self, path: &Path) -> Result<()> {
        let unreadable = |reason| Error::io(path, reason);
        let mut file = BufReader::new(File::open(path).map_err(unreadable)?);
        for line in 1.. {
            let mut bytes = Vec::new();
            let mut bounded = file.by_ref().take(MAX_RECORD_BYTES as u64 + 1);
            let outcome = match bounded.read_until(b'\n', &mut bytes).map_err(unreadable)? {
                length if length > MAX_RECORD_BYTES => {
                    Err(format!("it has over {MAX_RECORD_BYTES} bytes").into())
                }
                _ if line == 1 => self.add_header(&bytes),
                0 => break,
                _ if bytes.trim_ascii().is_empty() => Ok(()),
                _ => self.add_row(&bytes),
            };
            let located = |reason: String| Error::DataFile { path: path.into(), line, reason };
            outcome.map_err(|reason| located(reason.to_string()))?;
        }
        Ok(())
    }

    fn add_header(&mut self, line: &[u8]) -> Result<(), Box<dyn std::error::Error>> {
        let Header { format_version, targets } = serde_json::from_slice(line)?;
        if format_version != FORMAT_VERSION {
            return Err(Error::setting("format_version", FORMAT_VERSION, format_version).into());
        }
        for target in targets {
            self.training.declare(target.clone())?;
            self.held_out.declare(target)?;
        }
        Ok(())
    }

    fn add_row(&mut self, line: &[u8]) -> Result<(), Box<dyn std::error::Error>> {
        let row: Row = serde_json::from_slice(line)?;
        let dataset = if row.held_out { &mut self.held_out } else { &mut self.training };
        let labels = row.labels.into_iter().filter_map(|(name, label)| Some((name, label?)));
        Ok(dataset.push(Geometry::new(row.atomic_numbers, row.positions)?, labels)?)
    }
}
