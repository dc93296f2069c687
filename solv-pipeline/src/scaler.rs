//! From feature rows to the inputs of a Gaussian process, as learned from its training rows alone.

use std::ops::Range;

use ndarray::ArrayViewMut2;
use serde::{Deserialize, Serialize};
use solv_graph::{Block, BlockKind};

use crate::feature_row::FeatureRow;

/// A rare group is many deviations from the mean, and would otherwise outweigh all the rest.
const CLIP: f64 = 5.0;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scaler {
    columns: Vec<Column>,
    /// The input columns of each block that has any.
    pub blocks: Vec<(BlockKind, Range<usize>)>,
}

/// What becomes of one feature column.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Column {
    /// Constant in training, and so of no use.
    Dropped,
    Standardised {
        input: usize,
        mean: f64,
        scale: f64,
    },
    /// Added to an input column. Those never seen in training share one, which leaves every
    /// similarity to a training row as it was.
    Counted {
        input: usize,
    },
}

impl Scaler {
    pub(crate) fn fit(blocks: &[Block], rows: &[&FeatureRow]) -> Self {
        let mut statistics =
            statistics(blocks.iter().map(|block| block.width).sum(), rows).into_iter();
        let (mut scaler, mut next) = (Self { columns: Vec::new(), blocks: Vec::new() }, 0);
        for block in blocks {
            let columns: Vec<_> = statistics.by_ref().take(block.width).collect();
            let spreads: Vec<_> = columns.iter().filter_map(|c| Some(c.sd / c.scale()?)).collect();
            // Brings the block's mean variance to one, as the kernel's lengths expect.
            let spread = (spreads.iter().map(|s| s * s).sum::<f64>() / spreads.len() as f64).sqrt();

            let start = next;
            let mut claim = || {
                next += 1;
                next - 1
            };
            let unseen = (block.kind == BlockKind::Counts).then(&mut claim);
            scaler.columns.extend(columns.iter().map(|column| match (unseen, column.scale()) {
                (Some(input), _) if column.mean == 0.0 => Column::Counted { input },
                (Some(_), _) => Column::Counted { input: claim() },
                (None, Some(scale)) => Column::Standardised {
                    input: claim(),
                    mean: column.mean,
                    scale: scale * spread,
                },
                (None, None) => Column::Dropped,
            }));
            if next > start {
                scaler.blocks.push((block.kind, start..next));
            }
        }
        scaler
    }

    pub(crate) fn width(&self) -> usize {
        self.blocks.last().map_or(0, |(_, columns)| columns.end)
    }

    /// Whether a loaded scaler can [apply](Self::apply) to rows of `features` columns.
    pub(crate) fn suits(&self, features: usize) -> bool {
        let is_inside = |column: &Column| match *column {
            Column::Dropped => true,
            Column::Standardised { input, .. } | Column::Counted { input } => input < self.width(),
        };
        self.columns.len() == features
            && self.width() <= 2 * features
            && self.blocks.iter().all(|(_, columns)| columns.end <= self.width())
            && self.columns.iter().all(is_inside)
    }

    /// Writes a row of inputs for each row of features. An undefined one takes the training mean.
    pub(crate) fn apply(&self, rows: &[&FeatureRow], mut inputs: ArrayViewMut2<f64>) {
        let standardised = |value: f64, mean: f64, scale: f64| {
            if value.is_finite() { ((value - mean) / scale).clamp(-CLIP, CLIP) } else { 0.0 }
        };
        let mut of_zeros = vec![0.0; self.width()];
        for column in &self.columns {
            if let Column::Standardised { input, mean, scale } = *column {
                of_zeros[input] = standardised(0.0, mean, scale);
            }
        }
        for (mut inputs, row) in inputs.rows_mut().into_iter().zip(rows) {
            inputs.assign(&ndarray::aview1(&of_zeros));
            for (column, value) in row.entries() {
                match self.columns.get(column) {
                    Some(&Column::Standardised { input, mean, scale }) => {
                        inputs[input] = standardised(value, mean, scale);
                    }
                    Some(&Column::Counted { input }) if value.is_finite() => inputs[input] += value,
                    _ => {}
                }
            }
        }
    }
}

/// One feature over the rows in which it is defined.
struct Statistics {
    mean: f64,
    sd: f64,
    range: f64,
}

impl Statistics {
    /// Between the standard deviation, which inflates a rare group, and the range, which one
    /// outlier sets. A constant has none; single precision leaves it a little scatter.
    fn scale(&self) -> Option<f64> {
        (self.range > 1e-6 * self.mean.abs()).then(|| (self.sd * self.range).sqrt())
    }
}

fn statistics(width: usize, rows: &[&FeatureRow]) -> Vec<Statistics> {
    let mut columns = vec![Vec::new(); width];
    for (column, value) in rows.iter().flat_map(|row| row.entries()) {
        columns[column].push(value);
    }
    let summarise = |mut values: Vec<f64>| {
        let zeros = rows.len() - values.len();
        values.retain(|value| value.is_finite());
        let count = (values.len() + zeros).max(1) as f64;
        let mean = values.iter().sum::<f64>() / count;
        let squares =
            values.iter().map(|v| (v - mean).powi(2)).sum::<f64>() + zeros as f64 * mean * mean;
        values.extend((zeros > 0).then_some(0.0));
        let range = values.iter().copied().fold(mean, f64::max)
            - values.iter().copied().fold(mean, f64::min);
        Statistics { mean, sd: (squares / count).sqrt(), range }
    };
    columns.into_iter().map(summarise).collect()
}
