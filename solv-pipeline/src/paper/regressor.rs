//! One fitted configuration.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2};
use serde::{Deserialize, Serialize};
use solv_gp::{Gp, Predict};

use super::scaling::Affine;
use super::{Configuration, Scaler, Training, Transformer, check_labels, ensure};
use crate::{Error, Result};

/// Scaling, perhaps a transformer, and an exact Gaussian process.
///
/// It is saved without the process's Cholesky factor, and is checked when it is loaded.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "Parts")]
pub struct Regressor {
    inputs: Scaler,
    labels: Affine,
    transformer: Option<Transformer>,
    gp: Gp,
}

#[derive(Deserialize)]
struct Parts {
    inputs: Scaler,
    labels: Affine,
    transformer: Option<Transformer>,
    gp: Gp,
}

impl TryFrom<Parts> for Regressor {
    type Error = Error;

    fn try_from(Parts { inputs, labels, transformer, gp }: Parts) -> Result<Self> {
        ensure(labels.scale > 0.0, || format!("the labels' scale is {}", labels.scale))?;
        let regressor = Self { inputs, labels, transformer, gp };
        // Each stage checks the shape that it is handed.
        regressor.predict(Array2::from_elem((1, regressor.width()), f64::NAN).view())?;
        Ok(regressor)
    }
}

/// The distribution of a new label for each row, in the labels' units.
#[derive(Debug, Clone, PartialEq)]
pub struct Prediction {
    /// The expected value.
    pub mean: Array1<f64>,
    /// The variance, noise included.
    pub observed_variance: Array1<f64>,
}

impl Configuration {
    /// Trains on every column of `inputs`, which may hold NaN.
    ///
    /// # Errors
    /// If a setting is invalid, a row has no finite label, there are over
    /// [`Regressor::MAX_ROWS`], or the training diverges.
    pub fn fit(
        &self,
        inputs: ArrayView2<f64>,
        labels: ArrayView1<f64>,
        training: &Training,
    ) -> Result<Regressor> {
        self.check()?;
        training.check()?;
        check_labels(inputs, labels)?;
        Regressor::check_rows(labels.len())?;
        let (scaler, affine) = (self.scaling.fit(inputs), self.scaling.affine(labels));
        let (inputs, labels) = (scaler.apply(inputs)?, labels.mapv(|label| affine.apply(label)));
        let (transformer, gp) = training.run(self, inputs.view(), labels.view())?;
        Ok(Regressor { inputs: scaler, labels: affine, transformer, gp })
    }
}

impl Regressor {
    /// The most training rows. The time of a step grows with their cube.
    pub const MAX_ROWS: usize = 5000;

    pub(super) fn check_rows(rows: usize) -> Result<()> {
        ensure(rows <= Self::MAX_ROWS, || {
            format!("the paper's method takes up to {} rows, not {rows}", Self::MAX_ROWS)
        })
    }

    /// The number of input columns.
    pub fn width(&self) -> usize {
        self.inputs.width()
    }

    /// The trained transformer, if there is one.
    pub fn transformer(&self) -> Option<&Transformer> {
        self.transformer.as_ref()
    }

    /// The trained process, whose inputs and labels are scaled.
    pub fn gp(&self) -> &Gp {
        &self.gp
    }

    /// Predicts each row on its own. An undefined input takes its mean in training.
    ///
    /// # Errors
    /// If the number of columns is wrong, or an input is so large that the result overflows.
    pub fn predict(&self, inputs: ArrayView2<f64>) -> Result<Prediction> {
        let mut inputs = self.inputs.apply(inputs)?;
        if let Some(transformer) = &self.transformer {
            inputs = transformer.apply(inputs.view())?;
        }
        let (scaled, Affine { offset, scale, .. }) = (self.gp.predict(inputs.view())?, self.labels);
        Ok(Prediction {
            mean: scaled.mean * scale + offset,
            observed_variance: scaled.observed_variance * scale.powi(2),
        })
    }
}
