//! Everything that changes during a run: the update of it, and its file.

use std::collections::HashMap;
use std::path::Path;

use rayon::prelude::*;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::muon;
use crate::checkpoint::files::{self, Parsed};
use crate::net::Span;
use crate::{Error, Result};

const METADATA_KEY: &str = "solv-dimenet-training";
const FORMAT_VERSION: u32 = 1;
const TENSORS: [&str; 4] = ["weights", "average", "first_moment", "second_moment"];

// As in Kingma and Ba (2015).
const FIRST_DECAY: f64 = 0.9;
const SECOND_DECAY: f64 = 0.999;
const EPSILON: f32 = 1e-8;

/// Each vector is laid out as by [`Net::flatten`](crate::Net::flatten).
pub(super) struct State {
    /// The number of updates made.
    pub step: usize,
    pub weights: Vec<f32>,
    pub average: Vec<f32>,
    first_moment: Vec<f32>,
    second_moment: Vec<f32>,
}

/// The JSON under [`METADATA_KEY`].
#[derive(Serialize, Deserialize)]
struct Description {
    format_version: u32,
    /// The digest of the settings, the data and the starting model.
    run: String,
    step: usize,
    sha256: String,
}

impl State {
    pub fn new(weights: Vec<f32>) -> Self {
        let zeros = vec![0.0; weights.len()];
        let average = weights.clone();
        Self { step: 0, weights, average, first_moment: zeros.clone(), second_moment: zeros }
    }

    /// One step of Muon for the hidden matrices and of Adam for the rest, and one of the exponential
    /// average of the weights.
    pub fn update(&mut self, spans: &[Span], gradient: &[f32], rate: f64, averaging: f64) {
        self.step += 1;
        let step = self.step as f64;
        let corrections = [FIRST_DECAY, SECOND_DECAY].map(|decay| (1.0 - decay.powf(step)) as f32);
        let (mut first, mut second) = (&mut self.first_moment[..], &mut self.second_moment[..]);
        let moments = spans.iter().map(|span| {
            [&mut first, &mut second].map(|rest| rest.split_off_mut(..span.values.len()))
        });
        let direction = |(span, moments): (&Span, [Option<&mut [f32]>; 2])| {
            let [first, second] = moments.map(|part| part.expect("the spans cover the net"));
            let gradient = &gradient[span.values.clone()];
            match span.hidden_matrix {
                Some(shape) => muon::direction(shape, gradient, first).into_iter().collect(),
                None => adam(gradient, first, second, corrections),
            }
        };
        let parts: Vec<_> = spans.iter().zip(moments).collect();
        let directions: Vec<Vec<f32>> = parts.into_par_iter().map(direction).collect();

        // A short memory at first, or the random start would linger in the average.
        let uptake = (1.0 - averaging.min(step / (step + 9.0))) as f32;
        let weights = self.weights.iter_mut().zip(&mut self.average);
        for ((weight, average), direction) in weights.zip(directions.concat()) {
            *weight -= rate as f32 * direction;
            *average += uptake * (*weight - *average);
        }
    }

    pub fn save(&self, path: &Path, run: &str) -> Result<()> {
        let vectors = [&self.weights, &self.average, &self.first_moment, &self.second_moment];
        let bytes: [Vec<u8>; 4] =
            vectors.map(|vector| vector.iter().flat_map(|value| value.to_le_bytes()).collect());
        let description = Description {
            format_version: FORMAT_VERSION,
            run: run.to_owned(),
            step: self.step,
            sha256: checksum(self.step, bytes.iter().map(Vec::as_slice)),
        };
        let json = serde_json::to_string(&description).expect("plain data has a JSON form");
        let views = TENSORS.into_iter().zip(&bytes).map(|(name, bytes)| {
            let view = TensorView::new(Dtype::F32, vec![self.weights.len()], bytes);
            (name, view.expect("the vectors have one length"))
        });
        let file =
            safetensors::serialize(views, Some(HashMap::from([(METADATA_KEY.into(), json)])));
        files::write(path, &file.expect("the header is small and valid"))
    }

    /// Reads the state that `run` saved, whose net has this many `parameters`.
    pub fn load(path: &Path, run: &str, parameters: usize) -> Result<Self> {
        let (state, saved_by) =
            Self::parse(&files::read(path)?).map_err(|reason| Error::format(path, reason))?;
        if saved_by != run || state.weights.len() != parameters {
            return Err(Error::OtherRun { path: path.into() });
        }
        Ok(state)
    }

    fn parse(bytes: &[u8]) -> Parsed<(Self, String)> {
        let damaged = |error| format!("its safetensors are damaged ({error})");
        let (_, header) = SafeTensors::read_metadata(bytes).map_err(damaged)?;
        let json = header.metadata().as_ref().and_then(|entries| entries.get(METADATA_KEY));
        let Description { format_version, run, step, sha256 } =
            serde_json::from_str(json.ok_or("it does not hold the state of a training run")?)
                .map_err(|error| format!("its description is damaged ({error})"))?;
        if format_version != FORMAT_VERSION {
            return Err(format!(
                "it has format version {format_version}, and this release reads {FORMAT_VERSION}"
            ));
        }
        let file = SafeTensors::deserialize(bytes).map_err(damaged)?;
        let data = TENSORS.map(|name| file.tensor(name).map_or(&[][..], |view| view.data()));
        if data.iter().any(|bytes| bytes.len() != data[0].len()) || checksum(step, data) != sha256 {
            return Err("its contents do not match their checksum".into());
        }
        let [weights, average, first_moment, second_moment] =
            data.map(|bytes| bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect());
        Ok((Self { step, weights, average, first_moment, second_moment }, run))
    }
}

/// Updates both moments, and gives the direction to step against.
fn adam(
    gradient: &[f32],
    first: &mut [f32],
    second: &mut [f32],
    corrections: [f32; 2],
) -> Vec<f32> {
    let direction = |((&slope, first), second): ((&f32, &mut f32), &mut f32)| {
        *first = flushed(*first + (1.0 - FIRST_DECAY) as f32 * (slope - *first));
        *second = flushed(*second + (1.0 - SECOND_DECAY) as f32 * (slope * slope - *second));
        *first / corrections[0] / ((*second / corrections[1]).sqrt() + EPSILON)
    };
    gradient.iter().zip(first).zip(second).map(direction).collect()
}

/// The moments of a rare element's weights decay into subnormal numbers, which are slow.
fn flushed(value: f32) -> f32 {
    if value.is_subnormal() { 0.0 } else { value }
}

fn checksum<'a>(step: usize, vectors: impl IntoIterator<Item = &'a [u8]>) -> String {
    let mut hasher = Sha256::new_with_prefix((step as u64).to_le_bytes());
    vectors.into_iter().for_each(|bytes| hasher.update(bytes));
    hex::encode(hasher.finalize())
}
