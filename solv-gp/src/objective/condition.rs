//! From an objective to the model that its parameters describe.

use super::Objective;
use super::whitened::Whitened;
use crate::kernel::Kernel;
use crate::mean::Mean;
use crate::numeric::linalg;
use crate::numeric::product::in_pool;
use crate::{ExactGp, ExactParts, Gp, Inference, Observations, Result, SparseGp, SparseParts};

impl<K: Kernel + Clone, M: Mean + Clone> Objective<'_, K, M> {
    /// The model at the current parameters, conditioned on `data`. The inducing values, if any,
    /// get the distribution that is best for it.
    ///
    /// # Errors
    /// As for [`evaluate_on`](Self::evaluate_on).
    pub fn to_model(&self, data: &Observations<'_>) -> Result<Gp<K, M>> {
        self.condition(self.admit(data)?)
    }

    /// The model as training has it now, which under variational inference needs no pass over the rows.
    pub(crate) fn current_model(&self) -> Result<Gp<K, M>> {
        match &self.state.values {
            Some(values) => {
                self.sparse_model(values.clone(), self.state.inducing_jitter).map(Gp::Sparse)
            }
            None => self.condition(self.data.view()),
        }
    }

    fn condition(&self, transformed: Observations<'_>) -> Result<Gp<K, M>> {
        let copy = Objective::new(
            self.process.clone(),
            self.transform,
            transformed,
            self.state.snapshot(),
        );
        match self.state.inference {
            Inference::Exact => copy.into_exact().map(Gp::Exact),
            Inference::Sparse | Inference::Variational => copy.into_sparse().map(Gp::Sparse),
        }
    }

    pub(crate) fn into_exact(self) -> Result<ExactGp<K, M>> {
        let Self { process, transform, data, mut state, .. } = self;
        let inputs = data.inputs.view();
        let (residuals, scales) = state.residuals_and_scales(process.erased(), &data)?;
        let row_noise = scales / state.trust(inputs.nrows())?;
        let mut engine = state.take_exact_engine(inputs)?;
        let jitter = engine.factorize(&process.kernel, inputs, &row_noise, 0.0)?;
        let factor = engine.into_factor();
        let weights = linalg::solve(factor.as_ref(), &residuals);
        let inputs = inputs.as_standard_layout().into_owned();
        ExactGp::new(ExactParts { process, transform, inputs, weights, row_noise, jitter }, factor)
    }

    pub(crate) fn into_sparse(mut self) -> Result<SparseGp<K, M>> {
        let (values, jitter) =
            in_pool(|| self.state.best_values(self.process.erased(), &self.data))?;
        self.sparse_model(values, jitter)
    }

    fn sparse_model(&self, values: Whitened, jitter: f64) -> Result<SparseGp<K, M>> {
        SparseGp::from_parts(SparseParts {
            process: self.process.clone(),
            transform: self.transform,
            inducing: self.inducing_points().to_owned(),
            whitened_root: linalg::pack_lower(&values.root).collect(),
            whitened_mean: values.mean,
            jitter,
        })
    }
}
