//! The default recipe: one Gaussian process, whose kernel is a weighted sum over blocks of inputs.

use std::f64::consts::SQRT_2;
use std::ops::Range;

use ndarray::{ArrayView1, ArrayView2, Axis};
use solv_gp::kernel::{AnyKernel, KernelExt, Linear, MinMaxTanimoto, Stationary};
use solv_gp::{
    Gp, GpBuilder, Inducing, Inference, Observations, Param, Prediction, Prior, Process, Warp,
};
use solv_graph::BlockKind;

use crate::scaler::Scaler;
use crate::{Result, Target};

/// The two lengthscales of a continuous block, over the root of its width.
const LENGTHS: [f64; 2] = [1.5, 6.0];
/// A block of up to this many columns also gets a linear kernel, which follows a trend past the data.
const MAX_LINEAR_WIDTH: usize = 32;
/// A standard deviation of 2 on each term's log weight. A few dozen labels would otherwise switch
/// most terms off, and be too sure of the rest.
const WEIGHT_PRIOR: Prior = Prior::NearStart { shared_sd: SQRT_2, own_sd: SQRT_2 };
/// That of an exponential distribution.
const MAX_SKEWNESS: f64 = 2.0;
const MAX_STEPS: usize = 80;
/// The rows on which the weights are learned. There are too few weights to need more.
const TUNING_ROWS: usize = 1500;

#[derive(Clone, Copy)]
pub(crate) struct Recipe {
    pub max_exact_rows: usize,
    pub inducing_points: usize,
}

pub(super) struct Fit {
    pub gp: Gp,
    /// The rows that are its training or inducing inputs.
    pub support: Vec<usize>,
    pub leave_one_out: Prediction,
}

impl Recipe {
    /// `inputs` are those of `scaler`, and then the predictions of related targets.
    pub(super) fn fit(
        self,
        target: &Target,
        scaler: &Scaler,
        inputs: ArrayView2<f64>,
        labels: ArrayView1<f64>,
        on_step: &(dyn Fn(usize, usize) + Sync),
    ) -> Result<Fit> {
        let (rows, warp) = (labels.len(), warp(target, labels));
        let sample = evenly_spaced(rows, TUNING_ROWS);
        let (some_inputs, some_labels) =
            (inputs.select(Axis(0), &sample), labels.select(Axis(0), &sample));
        let tuned = GpBuilder::new(kernel(scaler, scaler.width()..inputs.ncols())?)
            .warp(warp)
            .max_steps(MAX_STEPS)
            .on_progress(|progress| on_step(progress.step, progress.max_steps))
            .fit_exact(&Observations::new(some_inputs.view(), some_labels.view())?)?;

        let Process { kernel, mean, noise } = tuned.parts().process.clone();
        let builder = GpBuilder::new(kernel).mean(mean).noise(noise).warp(warp).max_steps(0);
        let data = Observations::new(inputs, labels)?;
        if rows <= self.max_exact_rows {
            let gp = if rows == sample.len() { tuned } else { builder.fit_exact(&data)? };
            let leave_one_out = gp.leave_one_out()?;
            return Ok(Fit { gp: Gp::Exact(gp), support: (0..rows).collect(), leave_one_out });
        }
        let support = builder.select_inducing(&data, self.inducing_points.min(rows))?;
        let builder = builder.inducing(Inducing::Rows(support.clone())).batch_steps(0);
        let gp = match builder.inference_for(rows) {
            Inference::Variational => builder.fit_variational(&data)?,
            _ => builder.fit_sparse(&data)?,
        };
        Ok(Fit { leave_one_out: gp.leave_one_out(&data)?, gp: Gp::Sparse(gp), support })
    }
}

/// At most `most` of the numbers below `count`.
pub(super) fn evenly_spaced(count: usize, most: usize) -> Vec<usize> {
    let taken = count.min(most);
    (0..taken).map(|index| index * count / taken).collect()
}

/// Compresses a long upper tail, whose few labels would otherwise set the scale for all the rest.
fn warp(target: &Target, labels: ArrayView1<f64>) -> Warp {
    let mut sorted = labels.to_vec();
    sorted.sort_by(f64::total_cmp);
    let (least, median) = (sorted[0], sorted[sorted.len() / 2]);
    match labels.mean() {
        _ if target.logarithmic => Warp::Log,
        Some(mean) if least >= 0.0 && median > 0.0 => {
            let skewness = ((&labels - mean) / labels.std(0.0)).powi(3).sum() / labels.len() as f64;
            if skewness > MAX_SKEWNESS { Warp::Asinh { scale: median } } else { Warp::Identity }
        }
        _ => Warp::Identity,
    }
}

fn kernel(scaler: &Scaler, related: Range<usize>) -> Result<AnyKernel> {
    let related = (!related.is_empty()).then_some((BlockKind::Continuous, related));
    let mut terms = Vec::<AnyKernel>::new();
    for (kind, columns) in scaler.blocks.iter().cloned().chain(related) {
        if kind == BlockKind::Counts {
            terms.push(MinMaxTanimoto.on_columns(columns).into());
            continue;
        }
        let width = columns.len() as f64;
        terms.extend(LENGTHS.map(|length| {
            let matern = Stationary::matern32().isotropic();
            matern
                .lengthscale(Param::fixed(length * width.sqrt()))
                .on_columns(columns.clone())
                .into()
        }));
        if columns.len() <= MAX_LINEAR_WIDTH {
            terms.push(Linear.scaled_by(Param::fixed(width.recip())).on_columns(columns).into());
        }
    }
    let share = 1.0 / terms.len() as f64;
    let weight = Param::from(share).with_prior(WEIGHT_PRIOR);
    Ok(AnyKernel::sum(terms.into_iter().map(|term| term.scaled_by(weight.clone())))?)
}
