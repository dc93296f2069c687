//! The Gaussian process of one target.

use std::collections::BTreeSet;
use std::f64::consts::SQRT_2;
use std::sync::Arc;

use ndarray::Array1;
use solv_data::{Estimate, Origin, Property};
use solv_gp::kernel::{AnyKernel, KernelExt, MinMaxTanimoto, Stationary};
use solv_gp::{Gp, GpBuilder, Inducing, Inference, Observations, Param, Predict, Prior, Warp};
use solv_graph::{Block, BlockKind, Molecule};

use crate::feature_row::FeatureRow;
use crate::scaler::Scaler;
use crate::{Error, Result, Summary, Target};

/// The two lengthscales of a continuous block, over the root of its width.
const LENGTHS: [f64; 2] = [1.5, 6.0];
/// A standard deviation of 2 on each term's log weight. A few dozen labels would otherwise switch most terms
/// off, and be too sure of the rest.
const WEIGHT_PRIOR: Prior = Prior::NearStart { shared_sd: SQRT_2, own_sd: SQRT_2 };
/// That of an exponential distribution.
const MAX_SKEWNESS: f64 = 2.0;
const MAX_STEPS: usize = 80;

#[derive(Clone, Copy)]
pub(crate) struct Recipe {
    pub max_exact_rows: usize,
    pub inducing_points: usize,
}

pub(crate) struct Example<'a> {
    pub molecule: &'a Molecule,
    pub features: &'a Arc<FeatureRow>,
    pub label: f64,
}

pub(crate) struct Head {
    pub(super) target: Target,
    pub(super) training_rows: usize,
    pub(super) elements: BTreeSet<u8>,
    pub(super) scaler: Scaler,
    /// The features behind the process's training or inducing inputs.
    pub(super) support: Vec<Arc<FeatureRow>>,
    pub(super) gp: Gp,
}

impl Head {
    pub(crate) fn fit(
        target: &Target,
        examples: &[Example],
        blocks: &[Block],
        recipe: Recipe,
        on_step: &(dyn Fn(usize, usize) + Sync),
    ) -> Result<Self> {
        let rows: Vec<_> = examples.iter().map(|example| example.features.as_ref()).collect();
        let scaler = Scaler::fit(blocks, &rows);
        if scaler.width() == 0 {
            return Err(Error::Setting("every training molecule has the same features".into()));
        }
        let inputs = scaler.apply(&rows);
        let labels: Array1<f64> = examples.iter().map(|example| example.label).collect();
        let data = Observations::new(inputs.view(), labels.view())?;

        let builder = GpBuilder::new(kernel(&scaler)?)
            .warp(warp(target, &labels))
            .max_steps(MAX_STEPS)
            .on_progress(|progress| on_step(progress.step, progress.max_steps));
        let (gp, support) = if rows.len() <= recipe.max_exact_rows {
            (builder.fit_with(&data, Inference::Exact)?, (0..rows.len()).collect())
        } else {
            let chosen = builder.select_inducing(&data, recipe.inducing_points.min(rows.len()))?;
            let inference = match builder.inference_for(rows.len()) {
                Inference::Exact => Inference::Sparse,
                approximate => approximate,
            };
            (builder.inducing(Inducing::Rows(chosen.clone())).fit_with(&data, inference)?, chosen)
        };
        Ok(Self {
            target: target.clone(),
            training_rows: rows.len(),
            elements: examples
                .iter()
                .flat_map(|example| example.molecule.atomic_numbers())
                .collect(),
            scaler,
            support: support.into_iter().map(|row| examples[row].features.clone()).collect(),
            gp,
        })
    }

    pub(crate) fn estimate(&self, batch: &[(&Molecule, &FeatureRow)]) -> Result<Vec<Estimate>> {
        if batch.is_empty() {
            return Ok(Vec::new());
        }
        let rows: Vec<_> = batch.iter().map(|&(_, row)| row).collect();
        let prediction = self.gp.predict(self.scaler.apply(&rows).view())?;
        let is_flash_point = self.target.property() == Some(Property::FlashPoint);
        let estimate = |(index, (molecule, row)): (usize, &(&Molecule, &FeatureRow))| {
            let atoms = molecule.atomic_numbers();
            let in_domain = row.in_domain
                && atoms.iter().all(|atom| self.elements.contains(atom))
                && (!is_flash_point || surely_burns(&atoms));
            Estimate {
                value: prediction.mean[index].max(self.target.minimum.unwrap_or(f64::NEG_INFINITY)),
                sd: prediction.observed_variance[index].sqrt(),
                origin: Origin::Predicted { in_domain },
            }
        };
        Ok(batch.iter().enumerate().map(estimate).collect())
    }

    pub(super) fn summary(&self) -> Summary {
        Summary {
            target: self.target.id.clone(),
            n: self.training_rows,
            inducing_points: matches!(self.gp, Gp::Sparse(_)).then_some(self.support.len()),
            elements: self.elements.iter().filter_map(|&z| solv_graph::element_symbol(z)).collect(),
        }
    }
}

/// Compresses a long upper tail, whose few labels would otherwise set the scale for all the rest.
fn warp(target: &Target, labels: &Array1<f64>) -> Warp {
    let mut sorted = labels.to_vec();
    sorted.sort_by(f64::total_cmp);
    let (least, median) = (sorted[0], sorted[sorted.len() / 2]);
    match labels.mean() {
        _ if target.logarithmic => Warp::Log,
        Some(mean) if least >= 0.0 && median > 0.0 => {
            let skewness = ((labels - mean) / labels.std(0.0)).powi(3).sum() / labels.len() as f64;
            if skewness > MAX_SKEWNESS { Warp::Asinh { scale: median } } else { Warp::Identity }
        }
        _ => Warp::Identity,
    }
}

fn kernel(scaler: &Scaler) -> Result<AnyKernel> {
    let mut terms = Vec::<AnyKernel>::new();
    for (kind, columns) in &scaler.blocks {
        match kind {
            BlockKind::Counts => terms.push(MinMaxTanimoto.on_columns(columns.clone()).into()),
            BlockKind::Continuous => terms.extend(LENGTHS.map(|length| {
                let length = Param::fixed(length * (columns.len() as f64).sqrt());
                Stationary::matern32()
                    .isotropic()
                    .lengthscale(length)
                    .on_columns(columns.clone())
                    .into()
            })),
        }
    }
    let share = 1.0 / terms.len() as f64;
    let weight = Param::from(share).with_prior(WEIGHT_PRIOR);
    Ok(AnyKernel::sum(terms.into_iter().map(|term| term.scaled_by(weight.clone())))?)
}

/// Water and chloroform have no flash point, which a model of those that do cannot know.
fn surely_burns(atomic_numbers: &[u8]) -> bool {
    let count = |elements: &[u8]| atomic_numbers.iter().filter(|z| elements.contains(z)).count();
    count(&[6]) > 0 && count(&[1]) > count(&[9, 17, 35, 53])
}
