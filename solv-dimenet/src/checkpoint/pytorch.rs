//! State dicts written by `torch.save`. The pickle is parsed, never run.

use std::path::Path;

use pytorch_reader::{DType, PytorchReader};

use super::Contents;
use super::files::{Parsed, Precision, decode};
use crate::net::StateDict;
use crate::{Error, Result};

pub(super) fn read(path: &Path, file_bytes: usize) -> Result<Contents> {
    let tensors = tensors(path, file_bytes).map_err(|reason| Error::format(path, reason))?;
    Ok(Contents { tensors, ..Contents::default() })
}

fn tensors(path: &Path, file_bytes: usize) -> Parsed<StateDict> {
    let reader = PytorchReader::new(path)
        .map_err(|error| format!("it is not safetensors, nor a readable PyTorch file ({error})"))?;
    let tensors = reader.tensors();
    // A view can repeat one stored value into gigabytes. The factor leaves room for tied weights.
    let claimed = tensors.values().map(|tensor| tensor.byte_len()).fold(0, usize::saturating_add);
    if claimed / 4 > file_bytes {
        return Err(format!("its {file_bytes} bytes claim to hold {claimed} bytes of tensors"));
    }
    // Wrappers such as `DataParallel` and `{"model": …}` put a prefix on every name.
    let prefix = tensors.keys().filter_map(|name| name.strip_suffix("emb.emb.weight")).min();
    let entry = |(name, tensor): (&String, &pytorch_reader::Tensor)| {
        let precision = match tensor.dtype() {
            DType::F32 => Precision::Single,
            DType::F64 => Precision::Double,
            other => return Err(format!("`{name}` is {other:?}, not F32 or F64")),
        };
        let bytes = tensor.read().map_err(|error| error.to_string())?;
        let short_name = prefix.and_then(|prefix| name.strip_prefix(prefix)).unwrap_or(name);
        Ok((short_name.to_owned(), decode(name, tensor.shape(), precision, &bytes)?))
    };
    let state_dict: StateDict = tensors.iter().map(entry).collect::<Parsed<_>>()?;
    if state_dict.len() < tensors.len() {
        return Err("it holds more than one net".into());
    }
    Ok(state_dict)
}
