//! From settings and data to a fitted model.

use fastrand::Rng;
use ndarray::Array2;

use super::monitor::Monitor;
use super::report::neighbor_correlation;
use super::search::{descend, free_len};
use super::settings::Settings;
use super::stochastic;
use crate::error::{Result, check_no_overflow};
use crate::kernel::Kernel;
use crate::mean::Mean;
use crate::numeric::random::subset;
use crate::{
    ExactGp, FitReport, Gp, GpBuilder, Inference, Objective, Observations, OutputTransform,
    Parameterized, Process, SparseGp,
};

/// [`GpBuilder::fit`] is exact up to this many rows.
const MAX_EXACT_ROWS: usize = 4_000;
/// Beyond that it is sparse up to this many, and then variational.
const MAX_SPARSE_ROWS: usize = 30_000;
/// A variational fit starts with this many L-BFGS steps at most, on a few batches' worth of rows.
const WARM_UP_STEPS: usize = 30;
const WARM_UP_BATCHES: usize = 4;

impl<K: Kernel + Clone, M: Mean + Clone> GpBuilder<'_, K, M> {
    /// Fits by the method that [`inference_for`](Self::inference_for) picks for this many rows. The
    /// model's [report](Gp::report) names it.
    ///
    /// # Errors
    /// If a setting or hyperparameter is invalid or does not suit the data, the matrices would not
    /// fit in memory, or the starting covariance cannot be factorised.
    pub fn fit(&self, data: &Observations<'_>) -> Result<Gp<K, M>> {
        self.fit_with(data, self.inference_for(data.rows()))
    }

    /// Exact up to 4,000 rows, sparse up to 30,000, then variational; or the next of these, if one
    /// would not fit in memory.
    pub fn inference_for(&self, rows: usize) -> Inference {
        let sizes = [(Inference::Exact, MAX_EXACT_ROWS), (Inference::Sparse, MAX_SPARSE_ROWS)];
        let suits = |&(inference, most): &(_, usize)| {
            rows <= most && self.settings.check_memory(inference, rows).is_ok()
        };
        sizes.into_iter().find(suits).map_or(Inference::Variational, |(inference, _)| inference)
    }

    /// Fits by the given method.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit).
    pub fn fit_with(&self, data: &Observations<'_>, inference: Inference) -> Result<Gp<K, M>> {
        match inference {
            Inference::Exact => self.fit_exact(data).map(Gp::Exact),
            Inference::Sparse => self.fit_sparse(data).map(Gp::Sparse),
            Inference::Variational => self.fit_variational(data).map(Gp::Sparse),
        }
    }

    /// Maximises the marginal likelihood by L-BFGS.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit).
    pub fn fit_exact(&self, data: &Observations<'_>) -> Result<ExactGp<K, M>> {
        let (objective, report) = self.train(data, Inference::Exact)?;
        Ok(objective.into_exact()?.with_report(report))
    }

    /// Maximises the collapsed sparse bound (SGPR) by L-BFGS.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit).
    pub fn fit_sparse(&self, data: &Observations<'_>) -> Result<SparseGp<K, M>> {
        let (objective, report) = self.train(data, Inference::Sparse)?;
        Ok(objective.into_sparse()?.with_report(report))
    }

    /// Maximises the variational bound (SVGP) on minibatches, after a short sparse fit to a sample
    /// of the rows. A last pass over all the rows sets the inducing values in closed form.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit).
    pub fn fit_variational(&self, data: &Observations<'_>) -> Result<SparseGp<K, M>> {
        let (objective, report) = self.train(data, Inference::Variational)?;
        Ok(objective.into_sparse()?.with_report(report))
    }

    /// The indices of `count` training rows that cover the data well under the starting kernel,
    /// best first; fewer, if there are fewer distinct rows. It is a pivoted Cholesky factorisation
    /// that pivots greedily among candidates drawn in proportion to their unexplained variance.
    ///
    /// # Errors
    /// If the kernel does not suit the data, or `count` is too large for memory.
    pub fn select_inducing(&self, data: &Observations<'_>, count: usize) -> Result<Vec<usize>> {
        let (process, _, data) = self.start(data)?;
        self.settings.select_inducing(&process.kernel, &data, count)
    }

    /// The loss at the starting values, for an optimiser of your own.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit).
    pub fn objective<'d>(
        &self,
        data: &'d Observations<'_>,
        inference: Inference,
    ) -> Result<Objective<'d, K, M>> {
        self.settings.check_memory(inference, data.rows())?;
        let (process, transform, data) = self.start(data)?;
        let inducing = match inference {
            Inference::Exact => Array2::zeros((0, data.inputs.ncols())),
            _ => self.settings.inducing_points(&process.kernel, &data)?,
        };
        process.check(inducing.view())?;
        let state = self.settings.state(inference, process.noise.tails(), &data, &inducing);
        Ok(Objective::new(process, transform, data, state))
    }

    /// The process with its starting values, and the data in its units.
    fn start<'d>(
        &self,
        data: &'d Observations<'_>,
    ) -> Result<(Process<K, M>, OutputTransform, Observations<'d>)> {
        let Settings { warp, standardize, .. } = self.settings;
        self.settings.check()?;
        let transform = OutputTransform::fit(warp, standardize, data.targets.view())?;
        let (data, mut process) = (transform.apply(data)?, self.process.clone());
        let sample = self.settings.sample(&data);
        check_no_overflow("variance of the targets", &[sample.variance, sample.variance.recip()])?;
        process.initialize(sample);
        process.check(data.inputs.view())?;
        Ok((process, transform, data))
    }

    fn train<'d>(
        &self,
        data: &'d Observations<'_>,
        inference: Inference,
    ) -> Result<(Objective<'d, K, M>, FitReport)> {
        let (settings, mut objective) = (&self.settings, self.objective(data, inference)?);
        let variational = inference == Inference::Variational;
        let descent_steps =
            settings.max_steps.min(if variational { WARM_UP_STEPS } else { usize::MAX });
        let max_steps = descent_steps
            .saturating_mul(settings.restarts.saturating_add(1))
            .saturating_add(if variational { settings.batch_steps } else { 0 });
        let validation = self.validation.as_ref().map(|rows| objective.admit(rows)).transpose()?;
        let mut monitor =
            Monitor::new(max_steps, self.on_progress.as_deref().map(|f| f as _), validation);

        let (mut loss, mut converged) = (None, false);
        if variational {
            if descent_steps > 0 {
                let mut warm_up = self.warm_up(&objective);
                descend(&mut warm_up, settings, descent_steps, &mut monitor)?;
                objective.set_coordinates(&warm_up.coordinates()[..free_len(warm_up.process())]);
            }
            loss = stochastic::train(&mut objective, settings, &mut monitor)?;
        } else if descent_steps > 0 {
            let lowest;
            (lowest, converged) = descend(&mut objective, settings, descent_steps, &mut monitor)?;
            loss = Some(lowest);
        }
        let neighbor_correlation =
            neighbor_correlation(&objective.process().kernel, data.inputs.view());
        let steps = monitor.steps;
        Ok((
            objective,
            FitReport { inference, loss, steps, converged, jitter: 0.0, neighbor_correlation },
        ))
    }

    /// The sparse objective on a random sample of a variational objective's rows.
    fn warm_up(&self, full: &Objective<'_, K, M>) -> Objective<'static, K, M> {
        let settings = Settings { learn_inducing: false, ..self.settings.clone() };
        let size = settings.batch_size.saturating_mul(WARM_UP_BATCHES);
        let data =
            full.data.select(&subset(&mut Rng::with_seed(settings.seed), full.data.rows(), size));
        let (process, inducing) = (full.process().clone(), full.inducing_points().to_owned());
        let state = settings.state(Inference::Sparse, process.noise.tails(), &data, &inducing);
        Objective::new(process, OutputTransform::IDENTITY, data, state)
    }
}
