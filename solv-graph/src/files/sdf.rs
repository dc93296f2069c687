use std::io::{BufRead, Read};

use crate::error::check_size;
use crate::limits::MAX_RECORD_BYTES;
use crate::{Error, Molecule, Result};

/// Streams the records of an SD file, one in memory at a time.
///
/// Records are only split here. [`SdfRecord::molecule`] does the costly part, so that it can run
/// in parallel and a bad structure spoils no other record. The stream ends after a read error or
/// an oversized record.
pub struct SdfReader<R> {
    source: Option<R>,
}

/// One record of an SD file: a MOL block and its data fields.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SdfRecord {
    text: String,
}

impl<R: BufRead> SdfReader<R> {
    /// Reads from `source`. A lone MOL block counts as one record.
    pub fn new(source: R) -> Self {
        Self { source: Some(source) }
    }
}

impl<R: BufRead> Iterator for SdfReader<R> {
    type Item = Result<SdfRecord>;

    fn next(&mut self) -> Option<Self::Item> {
        let record = read_record(self.source.as_mut()?).transpose();
        if !matches!(record, Some(Ok(_))) {
            self.source = None;
        }
        record
    }
}

fn read_record(source: &mut impl BufRead) -> Result<Option<SdfRecord>> {
    let mut source = source.take(MAX_RECORD_BYTES as u64 + 1);
    let mut bytes = Vec::new();
    loop {
        let start = bytes.len();
        let length = (source.read_until(b'\n', &mut bytes))
            .map_err(|error| Error::File { format: "SDF", reason: error.to_string() })?;
        check_size("or more bytes in an SDF record", bytes.len(), MAX_RECORD_BYTES)?;
        if length == 0 && bytes.trim_ascii().is_empty() {
            return Ok(None);
        }
        if length == 0 || bytes[start..].trim_ascii_end() == b"$$$$" {
            let text = String::from_utf8_lossy(&bytes[..start]).into_owned();
            return Ok(Some(SdfRecord { text }));
        }
    }
}

impl SdfRecord {
    /// The first line, which usually names the compound and may be empty.
    pub fn title(&self) -> &str {
        self.text.lines().next().unwrap_or_default().trim()
    }

    /// Reads the structure, as [`Molecule::from_mol_block`] does.
    pub fn molecule(&self) -> Result<Molecule> {
        Molecule::from_mol_block(&self.text)
    }

    /// The name and value of each data field, in order.
    pub fn fields(&self) -> Vec<(&str, String)> {
        let mut lines = self.text.lines().skip_while(|line| !line.starts_with("M  END"));
        let mut fields = Vec::new();
        while let Some(line) = lines.next() {
            let name =
                line.strip_prefix('>').and_then(|rest| rest.split_once('<')?.1.split_once('>'));
            if let Some((name, _)) = name {
                let value: Vec<_> = lines.by_ref().take_while(|l| !l.trim().is_empty()).collect();
                fields.push((name, value.join("\n")));
            }
        }
        fields
    }
}
