//! The paper's two kinds of pre-processing.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2};
use serde::{Deserialize, Serialize};

use super::check_count;
use crate::Result;

/// Spreads below this share of a column's mean are rounding error.
const RESOLUTION: f64 = 1e-12;

/// How to bring columns to a common scale.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Scaling {
    /// To mean zero and variance one.
    #[default]
    Standardise,
    /// To the range from zero to one.
    Normalise,
}

/// A [`Scaling`] as learned from some rows.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Scaler {
    columns: Vec<Affine>,
}

/// The map of one column: `(value - offset) / scale`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) struct Affine {
    pub offset: f64,
    pub scale: f64,
    /// Stands in for an undefined value.
    mean: f64,
}

impl Scaling {
    /// Learns each column's map from its finite values. A constant column is only shifted.
    pub fn fit(self, rows: ArrayView2<f64>) -> Scaler {
        Scaler { columns: rows.columns().into_iter().map(|column| self.affine(column)).collect() }
    }

    pub(super) fn affine(self, values: ArrayView1<f64>) -> Affine {
        let defined: Array1<f64> = values.iter().copied().filter(|v| v.is_finite()).collect();
        let Some(mean) = defined.mean() else {
            return Affine { offset: 0.0, scale: 1.0, mean: 0.0 };
        };
        let (offset, spread) = match self {
            Self::Standardise => (mean, defined.std(0.0)),
            Self::Normalise => {
                let least = defined.iter().copied().fold(f64::INFINITY, f64::min);
                (least, defined.iter().copied().fold(least, f64::max) - least)
            }
        };
        let varies = spread.is_finite() && spread > RESOLUTION * mean.abs();
        Affine { offset, scale: if varies { spread } else { 1.0 }, mean }
    }
}

impl Scaler {
    /// The number of columns.
    pub fn width(&self) -> usize {
        self.columns.len()
    }

    /// The scaled rows. A value that is not finite is first replaced by its column's mean.
    ///
    /// # Errors
    /// If the number of columns is wrong.
    pub fn apply(&self, rows: ArrayView2<f64>) -> Result<Array2<f64>> {
        check_count("columns", self.width(), rows.ncols())?;
        Ok(Array2::from_shape_fn(rows.dim(), |at| self.columns[at.1].apply(rows[at])))
    }
}

impl Affine {
    pub fn apply(self, value: f64) -> f64 {
        (if value.is_finite() { value } else { self.mean } - self.offset) / self.scale
    }
}
