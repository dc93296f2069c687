//! A trained net, with all that it needs to take molecules and real units.

mod file;
mod objective;
mod sampler;
mod settings;
mod trainer;

use std::f64::consts::SQRT_2;

use ndarray::{Array2, ArrayView1};
use rayon::prelude::*;
use solv_graph::Features;

pub use settings::{Masking, TrainingConfig};
pub use trainer::{Progress, Trainer};

use crate::encoder::{Encoder, Structure, all_records, stack};
use crate::net::{Batch, Encoded, Net, Sequence, Slot};
use crate::nn::{Dropout, to_array};
use crate::scale::{Scales, Standardised, is_in_reach};
use crate::{Context, Error, Impute, Imputed, Record, Result, held_out_predictions};

/// The sequences that run together at inference, few enough to stay in cache.
const CHUNK: usize = 32;
/// The held-out values that it takes to calibrate a property.
const MIN_CALIBRATION_VALUES: usize = 20;

/// A trained SoDaDE transformer, which [imputes](Impute) properties and gives fingerprints.
/// A [`Trainer`] makes one.
#[derive(Debug, Clone)]
pub struct Transformer {
    pub(crate) net: Net,
    encoder: Encoder,
    /// The first words of the net's vocabulary. The properties follow.
    classes: Vec<String>,
    scales: Scales,
    /// For each property, what its raw standard deviations are multiplied by.
    calibration: Vec<Option<f64>>,
}

/// A record in the net's terms.
struct Prompt {
    structure: Structure,
    class: Option<usize>,
    values: Standardised,
}

impl Prompt {
    fn in_domain(&self) -> bool {
        self.structure.in_domain && is_in_reach(&self.values)
    }
}

impl Transformer {
    /// The net.
    pub fn net(&self) -> &Net {
        &self.net
    }

    /// For each record, the net's summary of its structure and values, or its own error.
    ///
    /// In the published layout the properties are given in the model's order, not a random one.
    pub fn fingerprints(&self, records: &[Record]) -> Vec<Result<Features>> {
        self.run(records, Slot::Missing, |prompts, encoded| {
            let fingerprints = to_array(encoded.fingerprints()).mapv(f64::from);
            let rows = fingerprints.outer_iter().zip(prompts);
            rows.map(|(row, prompt)| Features {
                values: row.to_owned(),
                in_domain: prompt.in_domain(),
            })
            .collect()
        })
    }

    /// Rescales the standard deviations to match the errors on `held_out`, which must not have been
    /// trained on. Properties with under 20 values there are left as they are.
    ///
    /// # Errors
    /// If a record cannot be imputed.
    pub fn calibrated(mut self, held_out: &[Record]) -> Result<Self> {
        let mut predictions = held_out_predictions(&self, held_out, Context::Structure)?;
        predictions.extend(held_out_predictions(&self, held_out, Context::AllOthers)?);
        for (scale, factor) in self.scales.0.iter().zip(&mut self.calibration) {
            let own = predictions.iter().filter(|cell| cell.property == scale.name);
            let mut ratios: Vec<_> = own.map(|cell| (cell.error() / cell.sd).abs()).collect();
            if ratios.len() >= 2 * MIN_CALIBRATION_VALUES {
                // The errors are heavy-tailed, so one outlier would set their mean square.
                ratios.sort_by(f64::total_cmp);
                *factor = Some(factor.unwrap_or(1.0) * ratios[ratios.len() * 95 / 100] / 1.96);
            }
        }
        Ok(self)
    }

    /// Whether the standard deviations of `property` were [calibrated](Self::calibrated). If not,
    /// they reflect the errors on the training records, and may be far too small; in the published
    /// layout, they are just the property's spread.
    pub fn is_calibrated(&self, property: &str) -> bool {
        self.scales.position(property).is_some_and(|column| self.calibration[column].is_some())
    }

    /// The net's input for the fingerprints of `records`, of which there must be at least one.
    pub(crate) fn fingerprint_batch(&self, records: &[Record]) -> Result<(Batch, Array2<f32>)> {
        let prompts = all_records(self.prompts(records, self.encoder.encode(records)))?;
        Ok(self.batch(&prompts.iter().collect::<Vec<_>>(), Slot::Missing))
    }

    fn prompts(
        &self,
        records: &[Record],
        structures: impl IntoIterator<Item = Result<Structure>>,
    ) -> Vec<Result<Prompt>> {
        let word = |class: &String| {
            self.classes
                .iter()
                .position(|known| known == class)
                .ok_or_else(|| Error::unknown("class", class, &self.classes))
        };
        let prompt = |(record, structure): (&Record, Result<Structure>)| {
            let class = record.class.as_ref().filter(|_| !self.classes.is_empty());
            let (class, values) = (class.map(word).transpose()?, self.scales.standardise(record)?);
            Ok(Prompt { structure: structure?, class, values })
        };
        records.iter().zip(structures).map(prompt).collect()
    }

    /// The tokens of `prompt`, given the column and slot of each property in turn.
    fn sequence(&self, prompt: &Prompt, slots: impl Iterator<Item = (usize, Slot)>) -> Sequence {
        let slots = slots.map(|(column, slot)| (self.classes.len() + column, slot));
        Sequence::new(self.net.architecture().layout, prompt.class, slots)
    }

    /// The known values come first, so that even a causal net sees them all.
    fn batch(&self, prompts: &[&Prompt], unknown: Slot) -> (Batch, Array2<f32>) {
        let sequence = |prompt: &&Prompt| {
            let columns = || prompt.values.iter().enumerate();
            let known = columns().filter_map(|(n, z)| Some((n, Slot::Known((*z)? as f32))));
            let rest = columns().filter(|(_, z)| z.is_none()).map(|(n, _)| (n, unknown));
            self.sequence(prompt, known.chain(rest))
        };
        let sequences: Vec<_> = prompts.iter().map(sequence).collect();
        (Batch::new(&self.net, &sequences), stack(prompts.iter().map(|prompt| &prompt.structure)))
    }

    /// Runs the sound records in parallel chunks. `read` gives a result for each in a chunk.
    fn run<T: Send>(
        &self,
        records: &[Record],
        unknown: Slot,
        read: impl Fn(&[&Prompt], Encoded<'_>) -> Vec<T> + Sync,
    ) -> Vec<Result<T>> {
        let prompts = self.prompts(records, self.encoder.encode(records));
        let sound: Vec<_> = prompts.iter().flatten().collect();
        let results = sound.par_chunks(CHUNK).flat_map_iter(|chunk| {
            let (batch, features) = self.batch(chunk, unknown);
            read(chunk, self.net.encode(&batch, features.view(), &mut Dropout::off()))
        });
        let mut results = results.collect::<Vec<_>>().into_iter();
        let mut next = || results.next().expect("each sound record has a result");
        prompts.into_iter().map(|prompt| prompt.map(|_| next())).collect()
    }

    fn imputed<'a>(
        &self,
        prompt: &Prompt,
        answers: &mut impl Iterator<Item = ArrayView1<'a, f32>>,
    ) -> Imputed {
        let unknown = (0..prompt.values.len()).filter(|&column| prompt.values[column].is_none());
        let estimate = |(column, answer): (usize, ArrayView1<f32>)| {
            // A Laplace distribution's standard deviation is √2 times its mean absolute error.
            let sd = answer.get(1).map_or(1.0, |&log_error| SQRT_2 * f64::from(log_error).exp());
            let (scale, factor) = (&self.scales.0[column], self.calibration[column].unwrap_or(1.0));
            (scale.name.clone(), scale.estimate(answer[0].into(), factor * sd, prompt.in_domain()))
        };
        unknown.zip(answers).map(estimate).collect()
    }
}

impl Impute for Transformer {
    fn properties(&self) -> Vec<&str> {
        self.scales.names()
    }

    fn impute(&self, records: &[Record]) -> Vec<Result<Imputed>> {
        self.run(records, Slot::Masked, |prompts, encoded| {
            let answers = encoded.answers().map(to_array).unwrap_or_default();
            let mut answers = answers.outer_iter();
            prompts.iter().map(|prompt| self.imputed(prompt, &mut answers)).collect()
        })
    }
}
