//! Bounded reads, atomic writes, and tensors from bytes.

use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use ndarray::ArrayD;

use crate::limits::MAX_FILE_BYTES;
use crate::{Error, Result};

/// Why bytes could not be parsed. The caller adds which file they came from.
pub(crate) type Parsed<T> = std::result::Result<T, String>;

pub(crate) fn read(path: &Path) -> Result<Vec<u8>> {
    let failed = |reason| Error::io(path, reason);
    let file = File::open(path).map_err(failed)?;
    let limit = MAX_FILE_BYTES as u64;
    let claimed = file.metadata().map_err(failed)?.len();
    let mut bytes = Vec::new();
    // A pipe or device claims a length of zero, so the read has its own bound.
    if claimed > limit
        || file.take(limit + 1).read_to_end(&mut bytes).map_err(failed)? > MAX_FILE_BYTES
    {
        return Err(Error::format(path, format!("it has over {MAX_FILE_BYTES} bytes")));
    }
    Ok(bytes)
}

pub(crate) fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        let mut file = AtomicWriteFile::open(path)?;
        file.write_all(bytes)?;
        file.commit()
    };
    write().map_err(|reason| Error::io(path, reason))
}

/// The floating-point types that a checkpoint may hold, both little-endian.
#[derive(Clone, Copy)]
pub(super) enum Precision {
    Single,
    Double,
}

pub(super) fn decode(
    name: &str,
    shape: &[usize],
    precision: Precision,
    bytes: &[u8],
) -> Parsed<ArrayD<f32>> {
    let (values, rest) = match precision {
        Precision::Single => {
            let (values, rest) = bytes.as_chunks();
            (values.iter().map(|&value| f32::from_le_bytes(value)).collect(), rest)
        }
        Precision::Double => {
            let (values, rest) = bytes.as_chunks();
            (values.iter().map(|&value| f64::from_le_bytes(value) as f32).collect(), rest)
        }
    };
    let array = ArrayD::from_shape_vec(shape, values).ok().filter(|_| rest.is_empty());
    array.ok_or_else(|| format!("`{name}` has {} bytes for the shape {shape:?}", bytes.len()))
}
