//! The min/max Tanimoto kernel, in time proportional to the non-zero entries that rows share.

use ndarray::{ArrayView2, ArrayViewMut2, Zip};
use serde::{Deserialize, Serialize};

use super::dot::Overlaps;
use super::{Block, Gradient, Kernel};
use crate::Parameterized;
use crate::numeric::scratch::Scratch;
use crate::numeric::simd::LANES;

/// `Σ min(a, b) / Σ max(a, b)`, for count fingerprints. Two rows of zeros have similarity one.
///
/// A negative entry counts as a separate feature from a positive one, which keeps the kernel
/// valid for all inputs.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
pub struct MinMaxTanimoto;

/// A non-zero input. Its feature is twice its column, plus one if it is negative.
#[derive(Clone, Copy, Default)]
struct Entry {
    row: usize,
    feature: usize,
    size: f64,
}

/// The non-zero entries, and the sum of their sizes in each row.
fn entries(inputs: ArrayView2<'_, f64>) -> (Vec<Entry>, Vec<f64>) {
    let (mut entries, mut sizes) = (Vec::new(), vec![0.0; inputs.nrows()]);
    for (row, values) in inputs.outer_iter().enumerate() {
        let values = values.as_standard_layout();
        let values = values.as_slice().expect("the layout is standard");
        for (index, run) in values.chunks(LANES).enumerate() {
            // Most runs are all zeros, which one vector test can tell.
            if run.iter().fold(0, |bits, value| bits | value.to_bits()) == 0 {
                continue;
            }
            for (column, &value) in (index * LANES..).zip(run).filter(|(_, value)| **value != 0.0) {
                let feature = 2 * column + usize::from(value < 0.0);
                entries.push(Entry { row, feature, size: value.abs() });
                sizes[row] += value.abs();
            }
        }
    }
    (entries, sizes)
}

fn overlaps(block: Block<'_>) -> Overlaps {
    let ((a, a_sizes), (b, b_sizes)) = (entries(block.a), entries(block.b));

    // A counting sort, after which feature `f` occupies `starts[f]..starts[f + 1]`.
    let mut starts = vec![0; 2 * block.b.ncols() + 1];
    b.iter().for_each(|entry| starts[entry.feature] += 1);
    (1..starts.len()).for_each(|feature| starts[feature] += starts[feature - 1]);
    let mut by_feature = vec![Entry::default(); b.len()];
    for entry in b {
        starts[entry.feature] -= 1;
        by_feature[starts[entry.feature]] = entry;
    }

    let mut shared = Scratch::zeros(block.shape());
    for entry in a {
        let row = &mut shared[entry.row * b_sizes.len()..];
        for other in &by_feature[starts[entry.feature]..starts[entry.feature + 1]] {
            row[other.row] += entry.size.min(other.size);
        }
    }
    Overlaps { shared, sizes: [a_sizes, b_sizes] }
}

/// The sign, with zero at zero.
fn sign(value: f64) -> f64 {
    f64::from(value > 0.0) - f64::from(value < 0.0)
}

/// Adds the derivatives in one side's rows. At a kink they are the mean of the two slopes.
fn add_to_side(
    mut out: ArrayViewMut2<'_, f64>,
    [own, other]: [ArrayView2<'_, f64>; 2],
    by_shared: ArrayView2<'_, f64>,
    by_size: &[f64],
    scale: f64,
) {
    for (i, (mut out, own)) in out.outer_iter_mut().zip(own.rows()).enumerate() {
        out.zip_mut_with(&own, |out, &own| *out += scale * by_size[i] * sign(own));
        for (other, slope) in other.outer_iter().zip(by_shared.row(i)) {
            // What two entries share is (|a| + |b| - |a - b|) / 2.
            Zip::from(&mut out).and(own).and(other).for_each(|out, &own, &other| {
                *out += 0.5 * scale * slope * (sign(own) - sign(own - other));
            });
        }
    }
}

impl Parameterized for MinMaxTanimoto {}

impl Kernel for MinMaxTanimoto {
    fn add_block(&self, block: Block<'_>, scale: f64, out: &mut [f64]) {
        overlaps(block).add_similarities(scale, out);
    }

    fn add_gradient(&self, block: Block, weights: &[f64], scale: f64, out: Gradient) -> f64 {
        let (total, Overlaps { shared, sizes }) = overlaps(block).pull_back(weights);
        if let Some([by_a, by_b]) = out.inputs {
            add_to_side(by_a, [block.a, block.b], shared.view(), &sizes[0], scale);
            add_to_side(by_b, [block.b, block.a], shared.view().t(), &sizes[1], scale);
        }
        total
    }
}
