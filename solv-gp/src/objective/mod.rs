//! The loss that fitting minimises, open to any optimiser.

mod condition;
mod engine;
pub(crate) mod exact;
mod sparse;
pub(crate) mod state;
pub(crate) mod whitened;
pub(crate) mod workspace;

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use self::state::{Rows, State, points};
use self::whitened::Whitened;
use crate::error::{Result, check_index, check_len, check_no_overflow, check_not_empty};
use crate::kernel::{AnyKernel, Kernel};
use crate::mean::{AnyMean, Mean};
use crate::{Observations, OutputTransform, Param, Parameterized, Process};

/// A way of fitting a process to `n` rows, where `m` is the number of inducing points.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Inference {
    /// The marginal likelihood itself, in time `n³` and memory `n²`.
    Exact,
    /// Titsias's collapsed bound (SGPR), in time `n m²` and memory `n m`.
    Sparse,
    /// Minibatch variational inference (SVGP), whose steps do not depend on `n`.
    Variational,
}

/// The loss and its gradient at one point.
#[derive(Debug, Clone, PartialEq)]
pub struct Evaluation {
    /// The negative log marginal likelihood, or its bound, less the log priors, for each row.
    pub loss: f64,
    /// The gradient in [`Objective::parameters`].
    pub gradient: Vec<f64>,
}

/// A model in training, for driving with an optimiser of your own. Make one with
/// [`GpBuilder::objective`](crate::GpBuilder::objective).
///
/// [`evaluate_on`](Self::evaluate_on) also differentiates in the inputs, so that a network can be
/// trained in front of the process:
///
/// ```
/// use ndarray::{Array2, array};
/// use solv_gp::{GpBuilder, Inference, Observations};
///
/// let raw = Array2::from_shape_fn((40, 3), |(i, j)| ((i * (j + 2)) as f64).sin());
/// let y = raw.column(0).mapv(|x| (3.0 * x).sin());
/// let mut layer = array![[0.5], [0.3], [0.2]];
///
/// // Start the process on the features that it will see.
/// let first = raw.dot(&layer);
/// let first = Observations::new(first.view(), y.view())?;
/// let mut objective = GpBuilder::default().objective(&first, Inference::Exact)?;
/// for _ in 0..200 {
///     let features = raw.dot(&layer);
///     let (at, by_feature) = objective.evaluate_on(&Observations::new(features.view(), y.view())?)?;
///     layer.scaled_add(-0.01, &raw.t().dot(&by_feature));
///     let moved = objective.parameters().into_iter().zip(at.gradient).map(|(p, g)| p - 0.01 * g);
///     objective.set_parameters(&moved.collect::<Vec<_>>())?;
/// }
/// assert!(layer[[0, 0]] > 5.0 * layer[[1, 0]].abs());
/// # Ok::<(), solv_gp::Error>(())
/// ```
pub struct Objective<'a, K = AnyKernel, M = AnyMean> {
    process: Process<K, M>,
    transform: OutputTransform,
    /// The training data, transformed.
    pub(crate) data: Observations<'a>,
    pub(crate) state: State,
    /// The coordinates at the start, on which some priors are centred.
    start: Vec<f64>,
}

impl<'a, K: Kernel, M: Mean> Objective<'a, K, M> {
    pub(crate) fn new(
        process: Process<K, M>,
        transform: OutputTransform,
        data: Observations<'a>,
        state: State,
    ) -> Self {
        let mut objective = Self { process, transform, data, state, start: Vec::new() };
        objective.start = objective.coordinates();
        objective
    }

    /// The process at the current parameters.
    pub fn process(&self) -> &Process<K, M> {
        &self.process
    }

    /// The current inducing points; none for exact inference.
    pub fn inducing_points(&self) -> ArrayView2<'_, f64> {
        points(&self.state.inducing, self.data.inputs.ncols())
    }

    /// Everything that is learned, as unconstrained numbers of similar scale.
    ///
    /// In order: the free values of the kernel, the mean and the noise; the inducing points, if
    /// they are learned; a weight for each row under heavy-tailed noise; and for variational
    /// inference, in place of those weights, the whitened mean and the lower triangle of the
    /// whitened Cholesky factor, column after column.
    pub fn parameters(&self) -> Vec<f64> {
        let mut parameters = self.coordinates();
        parameters.extend(self.state.values.iter().flat_map(Whitened::coordinates));
        parameters
    }

    /// Moves to other [`parameters`](Self::parameters).
    ///
    /// # Errors
    /// If their number is wrong or one is not finite.
    pub fn set_parameters(&mut self, parameters: &[f64]) -> Result<()> {
        let size = self.state.values.as_ref().map_or(0, |values| values.mean.len());
        check_len("parameters", self.start.len() + size * (size + 3) / 2, parameters.len())?;
        check_no_overflow("parameters", parameters)?;
        let (coordinates, values) = parameters.split_at(self.start.len());
        self.set_coordinates(coordinates);
        if let Some(current) = &mut self.state.values {
            *current = Whitened::from_coordinates(size, values);
        }
        Ok(())
    }

    /// The loss on all the training rows.
    ///
    /// # Errors
    /// If the matrices do not fit in memory, cannot be factorised, or overflow.
    pub fn evaluate(&mut self) -> Result<Evaluation> {
        let (evaluation, _) = self.differentiate(None, Rows::Training)?;
        Ok(self.with_distribution(evaluation))
    }

    /// The loss on some of the training rows. Under variational inference it is an unbiased
    /// estimate of the loss on all of them.
    ///
    /// # Errors
    /// As for [`evaluate`](Self::evaluate), and if there are no rows or one does not exist.
    pub fn evaluate_batch(&mut self, rows: &[usize]) -> Result<Evaluation> {
        check_not_empty("rows in the batch", rows.len())?;
        rows.iter().try_for_each(|&row| check_index("row", row, self.data.rows()))?;
        let (evaluation, _) = self.differentiate(Some(&self.data.select(rows)), Rows::Batch)?;
        Ok(self.with_distribution(evaluation))
    }

    /// The loss on `data` in place of the training rows, or as a batch of them, and its gradient
    /// in each of the inputs.
    ///
    /// # Errors
    /// As for [`evaluate`](Self::evaluate), and if `data` does not suit the model.
    pub fn evaluate_on(&mut self, data: &Observations<'_>) -> Result<(Evaluation, Array2<f64>)> {
        let (evaluation, by_input) = self.differentiate(Some(&self.admit(data)?), Rows::Moving)?;
        Ok((self.with_distribution(evaluation), by_input.unwrap_or_default()))
    }

    /// Checks that `data` suits the model, and transforms it.
    pub(crate) fn admit<'b>(&self, data: &'b Observations<'_>) -> Result<Observations<'b>> {
        check_len("input columns", self.data.inputs.ncols(), data.inputs.ncols())?;
        self.process.check(data.inputs.view())?;
        self.transform.apply(data)
    }

    fn params(&self) -> Vec<&Param> {
        [self.process.params(), vec![&self.state.inducing, &self.state.log_trust]].concat()
    }

    /// The parameters, without the distribution of the inducing values.
    pub(crate) fn coordinates(&self) -> Vec<f64> {
        self.params().into_iter().flat_map(Param::coordinates).collect()
    }

    /// Sets the leading coordinates, as many as are given.
    pub(crate) fn set_coordinates(&mut self, mut coordinates: &[f64]) {
        let state = [&mut self.state.inducing, &mut self.state.log_trust];
        for param in self.process.params_mut().into_iter().chain(state) {
            let own;
            (own, coordinates) = coordinates.split_at(param.free_len().min(coordinates.len()));
            param.set_coordinates(own);
        }
    }

    /// The loss with its gradient in the [`coordinates`](Self::coordinates), on transformed `data`
    /// or else on the training rows.
    pub(crate) fn differentiate(
        &mut self,
        data: Option<&Observations<'_>>,
        rows: Rows,
    ) -> Result<(Evaluation, Option<Array2<f64>>)> {
        let (process, own) = (self.process.erased(), self.data.view());
        let data = data.map_or(own, Observations::view);
        let loss = self.state.evaluate(process, &data, rows)?;
        let count = if self.state.values.is_some() { self.state.rows } else { data.rows() } as f64;

        let (mut total, mut gradient) = (loss.value, vec![0.0; self.start.len()]);
        let (mut by_value, mut done) = (&loss.by_value[..], 0);
        for param in self.params() {
            let own = done..done + param.free_len();
            total +=
                param.pull_back(by_value, &self.start[own.clone()], &mut gradient[own.clone()]);
            (by_value, done) = (&by_value[param.values().len()..], own.end);
        }
        check_no_overflow("loss or its gradient", gradient.iter().chain([&total]))?;
        gradient.iter_mut().for_each(|slope| *slope /= count);
        Ok((
            Evaluation { loss: total / count, gradient },
            loss.by_input.map(|slopes| slopes / count),
        ))
    }

    fn with_distribution(&mut self, mut evaluation: Evaluation) -> Evaluation {
        self.state.append_values_gradient(&mut evaluation.gradient);
        evaluation
    }
}
