//! Imputation by one Gaussian process over every solvent and property.

use std::path::Path;
use std::sync::OnceLock;

use ndarray::{Array1, Array2, ArrayView1, ArrayView2};
use serde::{Deserialize, Serialize};
use solv_gp::kernel::{AnyKernel, Coregion, KernelExt, Linear, MinMaxTanimoto, Stationary};
use solv_gp::mean::ZeroMean;
use solv_gp::{ExactGp, ExactParts, GpBuilder, Noise, Observations, Param, Predict, Prior};
use solv_graph::{BlockKind, Featurizer};

use super::normal::Normal;
use crate::encoder::{Encoder, EncoderState, Structure, all_records, distinct, stack};
use crate::error::check_at_most;
use crate::file::{self, Source, damaged};
use crate::limits::{MAX_PROCESS_PROPERTIES, MAX_PROCESS_VALUES};
use crate::nn::Weights;
use crate::scale::{Scales, Standardised, is_in_reach};
use crate::scaler::{Group, Scaler};
use crate::{Impute, Imputed, LiquidDescriptors, Record, Result};

const KIND: &str = "Gaussian process";
const FEATURES: &str = "features";

/// Of the Student-t noise, which keeps a misprint from blurring a whole property.
const DEGREES_OF_FREEDOM: f64 = 4.0;
const MAX_STEPS: usize = 40;
/// The widest block that also gets a linear kernel, with which it can extrapolate.
const MAX_LINEAR_COLUMNS: usize = 32;

/// A multi-output Gaussian process that [imputes](Impute) the properties of a small table.
///
/// It is a linear model of coregionalisation: a sum of kernels between molecules, each times its
/// own learned covariance between properties. A query's known values condition the rest exactly.
#[derive(Debug, Clone)]
pub struct GpImputer {
    encoder: Encoder,
    scales: Scales,
    /// `[record, feature]`
    features: Array2<f32>,
    /// The record and the property of each row of `gp`.
    cells: Vec<[usize; 2]>,
    gp: ExactGp<AnyKernel, ZeroMean>,
}

#[derive(Serialize, Deserialize)]
struct Description {
    encoder: EncoderState,
    scales: Scales,
    cells: Vec<[usize; 2]>,
    /// Without its inputs, which repeat each record's features for every property.
    parts: ExactParts<AnyKernel, ZeroMean>,
}

impl GpImputer {
    /// Fits a process to `records`, comparing molecules by the blocks of `featurizer`.
    ///
    /// # Errors
    /// If a record is bad, a property does not vary, or the table is past the [limits](crate::limits).
    pub fn fit(featurizer: impl Featurizer + 'static, records: &[Record]) -> Result<Self> {
        let scales = Scales::default().extended(records, true)?;
        let outputs = scales.0.len();
        check_at_most("properties", outputs, MAX_PROCESS_PROPERTIES)?;
        check_at_most("values", records.iter().map(|r| r.values.len()).sum(), MAX_PROCESS_VALUES)?;
        let rows = all_records(records.iter().map(|record| scales.standardise(record)))?;
        let (encoder, structures) = Encoder::fit(featurizer, records)?;
        let features = stack(&structures);

        let all_cells =
            (0..outputs).flat_map(|output| (0..rows.len()).map(move |row| [row, output]));
        let (cells, targets): (Vec<_>, Vec<_>) =
            all_cells.filter_map(|[row, output]| Some(([row, output], rows[row][output]?))).unzip();
        let inputs = tagged(features.view(), &cells);
        let noise = Param::from(vec![0.01; outputs]).above(1e-3).with_prior(near_start(1.0));
        let gp = GpBuilder::new(kernel(&encoder.state.scaler, &rows, outputs)?)
            .mean(ZeroMean)
            .noise(Noise::student_t(DEGREES_OF_FREEDOM).with_variance(noise).per_output(outputs))
            .standardize(false)
            .max_steps(MAX_STEPS)
            .fit_exact(&Observations::new(inputs.view(), ArrayView1::from(&targets))?)?;
        Ok(Self { encoder, scales, features, cells, gp })
    }

    /// The process that ships with this crate, for the [twelve properties](crate::spange) of the paper.
    ///
    /// # Errors
    /// Only if the crate was built from a damaged file.
    pub fn bundled() -> Result<Self> {
        let source = Source::bundled(include_bytes!("../../models/process.safetensors"));
        Self::from_source(&source, LiquidDescriptors)
    }

    /// Reads a file from [`save`](Self::save), given the featurizer that it was fitted with.
    ///
    /// # Errors
    /// If the file is unreadable, damaged or of another version, or the featurizer is another.
    pub fn load(path: impl AsRef<Path>, featurizer: impl Featurizer + 'static) -> Result<Self> {
        Self::from_source(&Source::read(path.as_ref())?, featurizer)
    }

    /// Writes a safetensors file, whole or not at all.
    ///
    /// # Errors
    /// If the file cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let description = Description {
            encoder: self.encoder.state.clone(),
            scales: self.scales.clone(),
            cells: self.cells.clone(),
            parts: ExactParts { inputs: Array2::default((0, 0)), ..self.gp.parts().clone() },
        };
        let weights = Weights::from([(FEATURES.into(), self.features.clone())]);
        file::write(path.as_ref(), &file::encode(KIND, &description, &weights))
    }

    fn from_source(source: &Source, featurizer: impl Featurizer + 'static) -> Result<Self> {
        let (encoder, scales, features, cells, gp) = source.parse(|bytes| {
            let (Description { encoder, scales, cells, parts }, mut weights) =
                file::decode(KIND, bytes)?;
            let features = weights.remove(FEATURES).unwrap_or_default();
            let agree = cells.len() <= MAX_PROCESS_VALUES
                && cells.iter().all(|&[row, _]| row < features.nrows())
                && parts.process.noise.variance().values().len() == scales.0.len();
            if !agree {
                return Err(damaged("its parts disagree"));
            }
            let parts = ExactParts { inputs: tagged(features.view(), &cells), ..parts };
            Ok((encoder, scales, features, cells, ExactGp::from_parts(parts).map_err(damaged)?))
        })?;
        Ok(Self { encoder: Encoder::restore(encoder, featurizer)?, scales, features, cells, gp })
    }

    /// The distribution of every property, before any is known.
    fn prior(&self, structure: &Structure) -> Result<Normal, solv_gp::Error> {
        let cells: Vec<_> = (0..self.scales.0.len()).map(|output| [0, output]).collect();
        let joint = self.gp.predict_joint(tagged(stack([structure]).view(), &cells).view())?;
        Ok(Normal { mean: joint.mean, covariance: joint.covariance })
    }

    fn imputed(&self, prior: &Normal, values: &Standardised, in_domain: bool) -> Imputed {
        let squared_scales = ArrayView1::from(self.gp.parts().process.noise.variance().values());
        let noise: Array1<f64> =
            &squared_scales * (DEGREES_OF_FREEDOM / (DEGREES_OF_FREEDOM - 2.0));
        let Normal { mean, covariance } = prior.given(values, noise.view());
        let estimate = |n: usize| {
            let (scale, sd) = (&self.scales.0[n], (covariance[[n, n]] + noise[n]).sqrt());
            (scale.name.clone(), scale.estimate(mean[n], sd, in_domain && is_in_reach(values)))
        };
        (0..values.len()).filter(|&n| values[n].is_none()).map(estimate).collect()
    }
}

impl Impute for GpImputer {
    fn properties(&self) -> Vec<&str> {
        self.scales.names()
    }

    fn impute(&self, records: &[Record]) -> Vec<Result<Imputed>> {
        let structures = self.encoder.encode(records);
        // The costly part depends on the molecule alone.
        let (molecules, places) = distinct(records);
        let priors: Vec<_> = molecules.iter().map(|_| OnceLock::new()).collect();
        let impute = |((record, structure), place): ((&Record, Result<Structure>), usize)| {
            let (structure, values) = (structure?, self.scales.standardise(record)?);
            let prior = priors[place].get_or_init(|| self.prior(&structure));
            Ok(self.imputed(prior.as_ref().map_err(Clone::clone)?, &values, structure.in_domain))
        };
        records.iter().zip(structures).zip(places).map(impute).collect()
    }
}

/// A row for each cell: its record's features, and then the number of its property.
fn tagged(features: ArrayView2<'_, f32>, cells: &[[usize; 2]]) -> Array2<f64> {
    Array2::from_shape_fn((cells.len(), features.ncols() + 1), |(cell, column)| {
        let [row, output] = cells[cell];
        features.get([row, column]).map_or(output as f64, |&value| value.into())
    })
}

fn near_start(sd: f64) -> Prior {
    Prior::NearStart { shared_sd: sd, own_sd: sd }
}

/// Each covariance between properties starts as a share of the table's own, and is held near it.
fn kernel(scaler: &Scaler, rows: &[Standardised], outputs: usize) -> Result<AnyKernel> {
    let tamed = |row: &Standardised| row.iter().map(|z| z.map(|z| z.clamp(-3.0, 3.0))).collect();
    let factor =
        Normal::fit(&rows.iter().map(tamed).collect::<Vec<_>>(), outputs, 0.01).cholesky_factor();
    let term = |(between_molecules, share): (AnyKernel, f64)| {
        let loadings: Vec<_> = factor.iter().map(|loading| share.sqrt() * loading).collect();
        let loadings = Param::from(loadings).with_prior(near_start(0.05 + 0.15 * share.sqrt()));
        let own = Param::from(vec![0.02 * share; outputs]).with_prior(near_start(1.0));
        between_molecules.times(Coregion::new(outputs, outputs).with_values(loadings, own))
    };

    // So short a length tells only whether two molecules are the same.
    let identity = Stationary::rbf().lengthscale(Param::fixed(0.01)).on_columns(0..scaler.width());
    let mut terms: Vec<(AnyKernel, f64)> = vec![(identity.into(), 0.02)];
    for Group { kind, columns, spread } in scaler.groups.iter().cloned() {
        if kind == BlockKind::Counts {
            terms.push((MinMaxTanimoto.on_columns(columns).into(), 0.1));
            continue;
        }
        if columns.len() <= MAX_LINEAR_COLUMNS {
            let linear =
                Linear.on_columns(columns.clone()).scaled_by(Param::fixed(spread.powi(-2)));
            terms.push((linear.into(), 0.2));
        }
        let smooth = Stationary::matern52().lengthscale(Param::fixed(2.0 * spread));
        terms.push((smooth.on_columns(columns).into(), 0.4));
    }
    Ok(AnyKernel::sum(terms.into_iter().map(term))?)
}
