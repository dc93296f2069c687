//! The settings that do not depend on the kernel's type, and the starting state that they imply.

use ndarray::{Array2, Axis};

use super::inducing::{self, MAX_POOL};
use crate::error::{
    Result, check_finite, check_index, check_len, check_not_empty, check_not_negative,
    check_positive,
};
use crate::kernel::Kernel;
use crate::noise::Tails;
use crate::numeric::memory;
use crate::objective::state::State;
use crate::objective::whitened::Whitened;
use crate::objective::workspace::Footprint;
use crate::transform::location_and_scale;
use crate::{Inducing, Inference, Observations, Param, Sample, Warp};

/// See the methods of [`GpBuilder`](crate::GpBuilder).
#[derive(Debug, Clone)]
pub(crate) struct Settings {
    pub warp: Warp,
    pub standardize: bool,
    pub max_steps: usize,
    pub tolerance: f64,
    pub restarts: usize,
    pub seed: u64,
    pub inducing: Inducing,
    pub learn_inducing: bool,
    pub inducing_jitter: f64,
    pub batch_size: usize,
    pub batch_steps: usize,
    pub learning_rate: f64,
    pub memory_limit: Option<usize>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            warp: Warp::Identity,
            standardize: true,
            max_steps: 200,
            tolerance: 1e-5,
            restarts: 0,
            seed: 0,
            inducing: Inducing::Select(512),
            learn_inducing: false,
            inducing_jitter: 1e-8,
            batch_size: 1024,
            batch_steps: 1000,
            learning_rate: 0.01,
            memory_limit: None,
        }
    }
}

impl Settings {
    pub fn check(&self) -> Result<()> {
        check_not_negative("the tolerance", self.tolerance)?;
        check_not_negative("the inducing points' jitter", self.inducing_jitter)?;
        check_not_empty("rows in a batch", self.batch_size)?;
        check_positive("the learning rate", self.learning_rate)
    }

    pub fn check_memory(&self, inference: Inference, rows: usize) -> Result<()> {
        let inducing = match &self.inducing {
            Inducing::Select(count) => rows.min(*count),
            Inducing::Rows(chosen) => chosen.len(),
            Inducing::Points(points) => points.nrows(),
        };
        let at_once =
            if inference == Inference::Variational { rows.min(self.batch_size) } else { rows };
        memory::check(rows, Footprint::of(inference, at_once, inducing).buffers, self.memory_limit)
    }

    pub fn sample<'a>(&self, data: &'a Observations<'_>) -> Sample<'a> {
        let (inputs, targets) = (data.inputs.view(), data.targets.view());
        Sample { inputs, targets, variance: location_and_scale(targets).1.powi(2), seed: self.seed }
    }

    pub fn select_inducing(
        &self,
        kernel: &dyn Kernel,
        data: &Observations<'_>,
        count: usize,
    ) -> Result<Vec<usize>> {
        let (rows, count) = (data.rows(), count.min(data.rows()));
        let pool = rows.min(MAX_POOL.max(2 * count));
        memory::check(rows, memory::matrices(1, count, pool), self.memory_limit)?;
        Ok(inducing::select(kernel, data.inputs.view(), (count, pool), self.seed))
    }

    pub fn inducing_points(&self, kernel: &dyn Kernel, data: &Observations) -> Result<Array2<f64>> {
        let points = match &self.inducing {
            Inducing::Select(count) => {
                data.inputs.select(Axis(0), &self.select_inducing(kernel, data, *count)?)
            }
            Inducing::Rows(rows) => {
                rows.iter().try_for_each(|&row| check_index("row", row, data.rows()))?;
                data.inputs.select(Axis(0), rows)
            }
            Inducing::Points(points) => points.clone(),
        };
        check_not_empty("inducing points", points.nrows())?;
        check_len("columns in the inducing points", data.inputs.ncols(), points.ncols())?;
        check_finite("inducing points", points.view())?;
        Ok(points)
    }

    pub fn state(
        &self,
        inference: Inference,
        tails: Tails,
        data: &Observations<'_>,
        points: &Array2<f64>,
    ) -> State {
        let (sample, rows) = (self.sample(data), data.rows());
        let variational = inference == Inference::Variational;

        let mut inducing = Param::from(points.iter().copied().collect::<Vec<_>>());
        inducing.set_fixed(!self.learn_inducing);
        if self.learn_inducing {
            // Powers of two convert exactly, so a column of output numbers stays whole.
            inducing
                .set_units(sample.units().iter().map(|unit| unit.log2().round().exp2()).collect());
        }

        let trusted_rows = if tails == Tails::Gaussian || variational { 0 } else { rows };
        let mut log_trust = Param::from(vec![0.0; trusted_rows]);
        // One row's trust bends the loss far less than a hyperparameter, which acts on all rows.
        log_trust.set_units(vec![(rows as f64).powf(0.25)]);

        State {
            inference,
            rows,
            inducing,
            log_trust,
            values: variational.then(|| Whitened::prior(points.nrows())),
            inducing_jitter: self.inducing_jitter * sample.variance,
            memory_limit: self.memory_limit,
            workspace: None,
        }
    }
}
