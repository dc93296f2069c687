//! From rows of features to a model's inputs, as learned from its training rows alone.

use std::ops::Range;

use burn::tensor::Tensor;
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis};
use serde::{Deserialize, Serialize};
use solv_graph::{Block, BlockKind};

use crate::nn::{to_indices, to_single, to_tensor};

/// A rare group is many deviations from the mean, and would otherwise outweigh all the rest.
const REACH: f64 = 6.0;

/// Drops constant columns, standardises continuous ones, and leaves counts as they are.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scaler {
    columns: Vec<Column>,
    /// The blocks that kept a column.
    pub groups: Vec<Group>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Group {
    pub kind: BlockKind,
    pub columns: Range<usize>,
    /// The root mean square distance of the scaled training rows from their mean.
    pub spread: f64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Column {
    source: usize,
    centre: f64,
    factor: f64,
    /// The largest size of a scaled value.
    bound: f64,
}

impl Scaler {
    /// `rows` must have the columns of `blocks`.
    pub fn fit(blocks: &[Block], rows: ArrayView2<'_, f64>) -> Self {
        let mut scaler = Self { columns: Vec::new(), groups: Vec::new() };
        let mut sources = rows.columns().into_iter().enumerate();
        for &Block { kind, width, .. } in blocks {
            let (first, mut variance) = (scaler.width(), 0.0);
            for (source, values) in sources.by_ref().take(width) {
                let Some((mean, sd)) = mean_and_sd(values) else { continue };
                let column = match kind {
                    BlockKind::Continuous => {
                        Column { source, centre: mean, factor: sd.recip(), bound: REACH }
                    }
                    BlockKind::Counts => {
                        Column { source, centre: 0.0, factor: 1.0, bound: f32::MAX.into() }
                    }
                };
                variance += (sd * column.factor).powi(2);
                scaler.columns.push(column);
            }
            if scaler.width() > first {
                let columns = first..scaler.width();
                scaler.groups.push(Group { kind, columns, spread: f64::sqrt(variance) });
            }
        }
        scaler
    }

    /// Weighs the blocks equally, and gives whole rows a spread of one.
    pub fn balanced(mut self) -> Self {
        let share = (self.groups.len() as f64).sqrt().recip();
        for group in &mut self.groups {
            for column in &mut self.columns[group.columns.clone()] {
                column.factor *= share / group.spread;
                column.bound *= share / group.spread;
            }
            group.spread = share;
        }
        self
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    /// Whether a loaded scaler can take rows of this many `features`.
    pub fn suits(&self, features: usize) -> bool {
        self.columns.iter().all(|column| column.source < features && column.bound > 0.0)
    }

    /// An undefined feature becomes zero: the training mean, or no count.
    pub fn apply(&self, rows: ArrayView2<'_, f64>) -> Array2<f64> {
        Array2::from_shape_fn((rows.nrows(), self.width()), |(row, column)| {
            let Column { source, centre, factor, bound } = self.columns[column];
            let scaled = (rows[[row, source]] - centre) * factor;
            if scaled.is_nan() { 0.0 } else { scaled.clamp(-bound, bound) }
        })
    }

    /// As [`Self::apply`], for features that are being trained.
    pub fn apply_to_tensor(&self, rows: Tensor<2>) -> Tensor<2> {
        let device = rows.device();
        let row_of = |field: fn(&Column) -> f64| {
            let values = Array1::from_iter(self.columns.iter().map(field)).insert_axis(Axis(0));
            to_tensor(to_single(values.view()).view(), &device)
        };
        let sources: Vec<_> = self.columns.iter().map(|column| column.source).collect();
        let centred = rows.select(1, to_indices(&sources, &device)) - row_of(|c| c.centre);
        (centred * row_of(|c| c.factor / c.bound)).clamp(-1.0, 1.0) * row_of(|c| c.bound)
    }
}

/// Of the finite values, unless they vary by no more than single precision leaves in a constant.
fn mean_and_sd(values: ArrayView1<'_, f64>) -> Option<(f64, f64)> {
    let finite: Array1<f64> = values.iter().copied().filter(|value| value.is_finite()).collect();
    let (mean, sd) = (finite.mean()?, finite.std(0.0));
    (sd.is_finite() && sd > 1e-6 * mean.abs()).then_some((mean, sd))
}

#[cfg(test)]
mod tests {
    use burn::tensor::Device;
    use ndarray::array;

    use super::*;
    use crate::nn::to_array;

    #[test]
    fn arrays_and_tensors_are_scaled_and_capped_alike() {
        let training = array![[7.0, 1.0, 10.0], [7.0, 3.0, 30.0]];
        let scaler = Scaler::fit(&[Block::continuous("x", 3)], training.view()).balanced();
        let rows = array![[9.0, 3.0, 500.0]];
        let expected = array![[1.0, REACH]] / 2f64.sqrt();
        let tensor =
            scaler.apply_to_tensor(to_tensor(to_single(rows.view()).view(), &Device::flex()));
        for scaled in [scaler.apply(rows.view()), to_array(tensor).mapv(f64::from)] {
            assert!((scaled - &expected).abs().sum() < 1e-5);
        }
    }
}
