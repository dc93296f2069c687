//! The average of several models.

use ndarray::{Array1, ArrayView2, Axis};
use serde::{Deserialize, Serialize};

use super::{Prediction, Regressor, check_count, ensure};
use crate::{Error, Result};

/// Models of one target that predict together, such as those of the folds of a
/// [`Sweep`](super::Sweep). It is checked when it is loaded.
///
/// The prediction is the equal mixture of theirs. Its variance is the mean of their variances plus
/// the variance of their means. It does not shrink with their number, as it would for independent
/// estimates: they share most of their rows, and all of a new label's noise.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "Parts")]
pub struct Ensemble {
    width: usize,
    members: Vec<Member>,
}

#[derive(Deserialize)]
struct Parts {
    width: usize,
    members: Vec<Member>,
}

impl TryFrom<Parts> for Ensemble {
    type Error = Error;

    fn try_from(Parts { width, members }: Parts) -> Result<Self> {
        Self::new(width, members)
    }
}

/// One model of an [`Ensemble`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Member {
    /// The feature columns that it takes as its inputs.
    pub columns: Vec<usize>,
    /// The model.
    pub regressor: Regressor,
}

impl Ensemble {
    /// Joins models that draw on features of `width` columns.
    ///
    /// # Errors
    /// If there are none, or the columns of one do not suit it or the features.
    pub fn new(width: usize, members: Vec<Member>) -> Result<Self> {
        ensure(!members.is_empty(), || "an ensemble needs a member".into())?;
        for Member { columns, regressor } in &members {
            check_count("columns for a member", regressor.width(), columns.len())?;
            ensure(columns.iter().all(|&column| column < width), || {
                format!("a member takes the columns {columns:?}, and there are {width}")
            })?;
        }
        Ok(Self { width, members })
    }

    /// The number of feature columns.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The models.
    pub fn members(&self) -> &[Member] {
        &self.members
    }

    /// Predicts each row of raw features on its own.
    ///
    /// # Errors
    /// As [`Regressor::predict`].
    pub fn predict(&self, features: ArrayView2<f64>) -> Result<Prediction> {
        check_count("feature columns", self.width, features.ncols())?;
        let predict = |member: &Member| member.predict(features);
        let parts = self.members.iter().map(predict).collect::<Result<Vec<_>>>()?;
        let average = |term: &dyn Fn(&Prediction) -> Array1<f64>| {
            let sum = parts.iter().fold(Array1::zeros(features.nrows()), |sum, p| sum + term(p));
            sum / parts.len() as f64
        };
        let mean = average(&|part| part.mean.clone());
        let observed_variance =
            average(&|part| (&part.mean - &mean).pow2() + &part.observed_variance);
        Ok(Prediction { mean, observed_variance })
    }
}

impl Member {
    pub(super) fn predict(&self, features: ArrayView2<f64>) -> Result<Prediction> {
        self.regressor.predict(features.select(Axis(1), &self.columns).view())
    }
}
