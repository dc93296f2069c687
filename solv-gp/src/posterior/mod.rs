//! Fitted models, and the one interface through which they predict.

mod any;
mod basis;
mod exact;
mod multi_output;
mod prediction;
mod sparse;

use ndarray::{Array1, ArrayView2};

pub use self::any::Gp;
use self::basis::HasBasis;
pub use self::exact::{ExactGp, ExactParts};
pub use self::multi_output::MultiOutputGp;
pub use self::prediction::{JointPrediction, Prediction};
pub use self::sparse::{SparseGp, SparseParts};
use crate::Result;

/// Prediction, by any fitted model.
///
/// A row's prediction does not depend on the rest of its batch. Rows are taken in parallel and in
/// pieces, so a batch of any size needs little more memory than its answer.
///
/// Every method fails if the inputs have the wrong number of columns or are not finite.
pub trait Predict: HasBasis + Send + Sync {
    /// The mean and variances at each row.
    fn predict(&self, inputs: ArrayView2<'_, f64>) -> Result<Prediction> {
        self.basis().predict(inputs)
    }

    /// Only [`Prediction::mean`]. It takes time linear in the number of training or inducing rows,
    /// where variances take quadratic time, except under a [`Warp`](crate::Warp), whose mean needs them.
    fn predict_mean(&self, inputs: ArrayView2<'_, f64>) -> Result<Array1<f64>> {
        self.basis().predict_mean(inputs)
    }

    /// The joint distribution of the latent function at all the rows, from which to draw samples.
    /// It also fails if the covariance matrix would not fit in memory.
    fn predict_joint(&self, inputs: ArrayView2<'_, f64>) -> Result<JointPrediction> {
        self.basis().predict_joint(inputs)
    }
}

impl<T: HasBasis + Send + Sync> Predict for T {}
