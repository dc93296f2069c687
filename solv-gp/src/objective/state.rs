//! The part of an objective that does not depend on the types of the kernel and the mean.

use ndarray::{Array1, Array2, ArrayView2, s};

use super::engine::{Problem, Slopes};
use super::exact::ExactEngine;
use super::sparse::SparseEngine;
use super::whitened::{Evidence, Whitened};
use super::workspace::{Engine, Workspace};
use crate::error::{Result, check_len, check_positive};
use crate::kernel::gram::spans;
use crate::noise::Tails;
use crate::numeric::memory;
use crate::numeric::product::in_pool;
use crate::process::ProcessRef;
use crate::{Inference, Observations, Param};

/// What is learned besides the process, and the buffers that evaluations reuse.
pub struct State {
    pub inference: Inference,
    /// The number of training rows, which a minibatch stands for.
    pub rows: usize,
    /// The inducing points, row after row; none for exact inference.
    pub inducing: Param,
    /// The logarithm of each row's trust, where heavy tails are fitted to all the rows at once.
    pub log_trust: Param,
    /// The distribution of the inducing values, for variational inference.
    pub values: Option<Whitened>,
    pub inducing_jitter: f64,
    pub memory_limit: Option<usize>,
    pub workspace: Option<Workspace>,
}

/// Which rows an evaluation is given, and what it should return for them.
#[derive(Clone, Copy, PartialEq)]
pub enum Rows {
    /// The training rows, as at every other such call.
    Training,
    /// Some of the training rows.
    Batch,
    /// Rows in which the gradient is wanted too.
    Moving,
}

/// A loss in nats, with its derivatives in the values of the process's and then the state's
/// hyperparameters.
pub struct Loss {
    pub value: f64,
    pub by_value: Vec<f64>,
    pub by_input: Option<Array2<f64>>,
}

/// The inducing points as a matrix.
pub fn points(inducing: &Param, columns: usize) -> ArrayView2<'_, f64> {
    let shape = (inducing.values().len() / columns, columns);
    ArrayView2::from_shape(shape, inducing.values()).expect("whole rows were stored")
}

impl State {
    pub fn evaluate(
        &mut self,
        process: ProcessRef,
        data: &Observations,
        rows: Rows,
    ) -> Result<Loss> {
        let (kernel, inputs) = (process.kernel, data.inputs.view());
        let with_inputs = rows == Rows::Moving || self.inducing.free_len() > 0;
        let weight = self.values.as_ref().map_or(1.0, |_| self.rows as f64 / data.rows() as f64);
        let (residuals, scales) = self.residuals_and_scales(process, data)?;
        let mut trust = self.trust(data.rows())?;
        let mut noise = &scales / &trust;

        let mut workspace = self.take_workspace(inputs, rows == Rows::Training)?;
        let (inducing, jitter) = (points(&self.inducing, inputs.ncols()), self.inducing_jitter);
        let slopes = in_pool(|| {
            let problem = Problem { kernel, inputs, residuals: &residuals, noise: &noise };
            let engine = match &mut workspace.engine {
                Engine::Exact(engine) => return engine.evaluate(problem, with_inputs),
                Engine::Sparse(engine) => engine,
            };
            engine.project(kernel, [inducing.view(), inputs.view()], Some(jitter))?;
            let Some(values) = &self.values else {
                return engine.collapsed(problem, inducing, with_inputs);
            };
            // Given the inducing values, each row's best trust has a closed form.
            let marginals = engine.marginals(values);
            trust = process.noise.tails().trusts(marginals.misfit(&residuals), &scales);
            noise = &scales / &trust;
            let problem = Problem { kernel, inputs, residuals: &residuals, noise: &noise };
            engine.gather(problem, weight);
            Ok(engine.slopes(problem, weight, inducing, (values, &marginals), with_inputs))
        });
        self.workspace = Some(workspace);
        Ok(self.chain(process, inputs, slopes?, (&noise, &trust), weight))
    }

    /// The same values, without the buffers.
    pub fn snapshot(&self) -> Self {
        let (inducing, log_trust) = (self.inducing.clone(), self.log_trust.clone());
        Self { inducing, log_trust, values: self.values.clone(), workspace: None, ..*self }
    }

    /// Carries an engine's derivatives back to the mean, the noise and the trusts.
    fn chain(
        &self,
        process: ProcessRef<'_>,
        inputs: ArrayView2<'_, f64>,
        mut slopes: Slopes,
        (noise, trust): (&Array1<f64>, &Array1<f64>),
        weight: f64,
    ) -> Loss {
        let (penalty, by_trust) = process.noise.tails().trust_penalty(trust);
        let by_mean = -slopes.residuals;
        let mut by_value = slopes.kernel;
        by_value.extend(process.mean.gradient(inputs, by_mean.view()));
        by_value.extend(process.noise.gradient(inputs, &(&slopes.noise / trust)));
        match slopes.inducing {
            Some(by_inducing) => by_value.extend(by_inducing),
            None => by_value.resize(by_value.len() + self.inducing.values().len(), 0.0),
        }
        if !self.log_trust.values().is_empty() {
            by_value.extend(by_trust * trust - slopes.noise * noise);
        }
        if let Some(by_input) = &mut slopes.inputs {
            process.mean.add_input_gradient(inputs, by_mean.view(), by_input.view_mut());
        }
        Loss { value: slopes.loss + weight * penalty, by_value, by_input: slopes.inputs }
    }

    /// The targets less the mean, and each row's noise before its trust divides it.
    pub fn residuals_and_scales(
        &self,
        process: ProcessRef<'_>,
        data: &Observations<'_>,
    ) -> Result<(Array1<f64>, Array1<f64>)> {
        let scales = process.noise.at(data.inputs.view()) + &data.noise;
        if self.inference != Inference::Exact {
            scales
                .iter()
                .try_for_each(|&v| check_positive("a sparse model's noise variance", v))?;
        }
        Ok((&data.targets - &process.mean.values(data.inputs.view()), scales))
    }

    pub fn trust(&self, rows: usize) -> Result<Array1<f64>> {
        let logarithms = self.log_trust.values();
        if logarithms.is_empty() {
            return Ok(Array1::ones(rows));
        }
        check_len("rows under heavy-tailed noise", logarithms.len(), rows)?;
        Ok(logarithms.iter().map(|logarithm| logarithm.exp()).collect())
    }

    /// The evidence of the rows last evaluated.
    pub fn evidence(&self) -> Option<&Evidence> {
        match &self.workspace.as_ref()?.engine {
            Engine::Sparse(engine) => Some(engine.evidence()),
            Engine::Exact(_) => None,
        }
    }

    /// Appends the last evaluation's gradient, for each row, in the distribution of the inducing
    /// values, if that is learned.
    pub fn append_values_gradient(&mut self, gradient: &mut Vec<f64>) {
        if let (Some(values), Some(Workspace { engine: Engine::Sparse(engine), .. })) =
            (&self.values, &mut self.workspace)
        {
            in_pool(|| engine.append_gradient(values, (self.rows as f64).recip(), gradient));
        }
    }

    /// The exact engine for the training `inputs`, with whatever it remembers of them.
    pub fn take_exact_engine(&mut self, inputs: ArrayView2<'_, f64>) -> Result<ExactEngine> {
        if let Some(Workspace { engine: Engine::Exact(engine), remembers: true, .. }) =
            self.workspace.take()
        {
            return Ok(*engine);
        }
        let rows = inputs.nrows();
        memory::check(rows, memory::matrices(1, rows, rows), self.memory_limit)?;
        Ok(ExactEngine::new(inputs, 0))
    }

    /// The best distribution of the inducing values given all of `data`, and the jitter used. It
    /// reads the rows in pieces, so that their number does not matter to memory.
    pub fn best_values(
        &mut self,
        process: ProcessRef,
        data: &Observations,
    ) -> Result<(Whitened, f64)> {
        const ROWS_AT_ONCE: usize = 4096;
        self.workspace = None;
        let (kernel, tails) = (process.kernel, process.noise.tails());
        let inducing = points(&self.inducing, data.inputs.ncols());
        let (residuals, scales) = self.residuals_and_scales(process, data)?;
        let noise = &scales / &self.trust(data.rows())?;
        let (mut total, mut jitter, mut current) = (Evidence::none(inducing.nrows()), 0.0, None);
        for span in spans(0..data.rows(), ROWS_AT_ONCE) {
            let inputs = data.inputs.slice(s![span.clone(), ..]);
            let (mut engine, start) = match current.take() {
                Some(engine) if span.len() == ROWS_AT_ONCE => (engine, None),
                _ => (SparseEngine::new(inducing, inputs, 0), Some(self.inducing_jitter)),
            };
            jitter =
                engine.project(kernel, [inducing.view(), inputs.view()], start)?.unwrap_or(jitter);
            let [residuals, mut noise] =
                [&residuals, &noise].map(|all| all.slice(s![span.clone()]).to_owned());
            if let (Some(values), Tails::StudentT(_)) = (&self.values, tails) {
                noise /= &tails.trusts(engine.marginals(values).misfit(&residuals), &noise);
            }
            let problem = Problem { kernel, inputs, residuals: &residuals, noise: &noise };
            total.blend(1.0, 1.0, engine.gather(problem, 1.0));
            current = Some(engine);
        }
        Ok((total.posterior()?, jitter))
    }

    /// The buffers for these rows: those of the last evaluation if they suit, else new ones.
    fn take_workspace(
        &mut self,
        inputs: ArrayView2<'_, f64>,
        remembers: bool,
    ) -> Result<Workspace> {
        let (rows, remembers) = (inputs.nrows(), remembers && self.inducing.free_len() == 0);
        if let Some(old) =
            self.workspace.take().filter(|old| (old.rows, old.remembers) == (rows, remembers))
        {
            return Ok(old);
        }
        let inducing = points(&self.inducing, inputs.ncols());
        Workspace::new(self.inference, inducing, inputs, remembers, self.memory_limit)
    }
}
