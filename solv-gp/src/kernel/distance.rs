//! Squared distances between rescaled rows, and their derivatives, by matrix products.

use ndarray::{ArrayViewMut2, Zip, aview1};

use super::Block;
use crate::numeric::product::add_in_tile;
use crate::numeric::scratch::Scratch;
use crate::numeric::simd::vectorized;

/// Below this share of the squared norms, `|a|² + |b|² - 2 a·b` has lost too many digits.
const CANCELLATION: f64 = 1e-6;

/// A block's rows, moved near the origin and multiplied by a rate for each column.
pub struct Rescaled<'a> {
    a: Scratch,
    b: Scratch,
    rates: &'a [f64],
}

impl<'a> Rescaled<'a> {
    pub fn new(block: Block<'_>, rates: &'a [f64]) -> Self {
        let origin = block.origin().to_vec();
        let [a, b] = [block.a, block.b].map(|side| {
            let mut rows = Scratch::copy_of(side);
            vectorized(
                #[inline(always)]
                |_| {
                    for row in rows.rows_mut() {
                        for ((value, origin), rate) in row.iter_mut().zip(&origin).zip(rates) {
                            *value = (*value - origin) * rate;
                        }
                    }
                },
            );
            rows
        });
        Self { a, b, rates }
    }

    /// The squared distances. They are never negative, and exactly zero between equal rows.
    pub fn squared_distances(&self) -> Scratch {
        let mut out = Scratch::zeros((self.a.rows().len(), self.b.rows().len()));
        add_in_tile(out.mat_mut(), -2.0, self.a.mat(), self.b.mat().transpose());
        vectorized(
            #[inline(always)]
            |math| {
                let mut b_norms = vec![0.0; self.b.rows().len()];
                for (norm, b) in b_norms.iter_mut().zip(self.b.rows()) {
                    *norm = math.dot(b, b);
                }
                for (a, row) in self.a.rows().zip(out.rows_mut()) {
                    let a_norm = math.dot(a, a);
                    // Rows this close have nearly equal norms, so one of them will do.
                    let threshold = CANCELLATION * a_norm;
                    let mut sound = true;
                    for (value, b_norm) in row.iter_mut().zip(&b_norms) {
                        *value += a_norm + b_norm;
                        sound &= *value >= threshold;
                    }
                    if !sound {
                        self.recompute_close_pairs(a, threshold, row);
                    }
                }
            },
        );
        out
    }

    fn recompute_close_pairs(&self, a: &[f64], threshold: f64, row: &mut [f64]) {
        for (value, b) in row.iter_mut().zip(self.b.rows()) {
            if *value < threshold || value.is_nan() {
                *value = a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum();
            }
        }
    }

    /// Given the derivative in each squared distance, adds those in the inputs to `inputs` and
    /// returns those in the logarithms of the rates.
    pub fn pull_back(
        &self,
        slopes: &Scratch,
        inputs: Option<&mut [ArrayViewMut2<'_, f64>; 2]>,
    ) -> Vec<f64> {
        let (row_sums, column_sums) = margins(slopes);
        let mut pulled_a = Scratch::zeros(self.a.view().dim());
        add_in_tile(pulled_a.mat_mut(), 1.0, slopes.mat(), self.b.mat());

        // Σ slope (a - b)² expands into two sums over rows and one over the product above.
        let mut by_log_rate = vec![0.0; self.rates.len()];
        vectorized(
            #[inline(always)]
            |_| {
                for ((a, pulled), sum) in self.a.rows().zip(pulled_a.rows()).zip(&row_sums) {
                    for ((total, a), pulled) in by_log_rate.iter_mut().zip(a).zip(pulled) {
                        *total += 2.0 * a * (sum * a - 2.0 * pulled);
                    }
                }
                for (b, sum) in self.b.rows().zip(&column_sums) {
                    for (total, b) in by_log_rate.iter_mut().zip(b) {
                        *total += 2.0 * sum * b * b;
                    }
                }
            },
        );

        if let Some([by_a, by_b]) = inputs {
            let mut pulled_b = Scratch::zeros(self.b.view().dim());
            add_in_tile(pulled_b.mat_mut(), 1.0, slopes.mat().transpose(), self.a.mat());
            self.add_to_side(by_a, &self.a, &pulled_a, &row_sums);
            self.add_to_side(by_b, &self.b, &pulled_b, &column_sums);
        }
        by_log_rate
    }

    fn add_to_side(
        &self,
        out: &mut ArrayViewMut2<f64>,
        own: &Scratch,
        pull: &Scratch,
        sums: &[f64],
    ) {
        let rows = out.outer_iter_mut().zip(own.rows()).zip(pull.rows()).zip(sums);
        for (((out, own), pull), sum) in rows {
            Zip::from(out)
                .and(aview1(own))
                .and(aview1(pull))
                .and(aview1(self.rates))
                .for_each(|out, own, pull, rate| *out += 2.0 * rate * (sum * own - pull));
        }
    }
}

/// The sums of the rows, and of the columns.
pub fn margins(matrix: &Scratch) -> (Vec<f64>, Vec<f64>) {
    let (rows, columns) = matrix.view().dim();
    let (mut row_sums, mut column_sums) = (vec![0.0; rows], vec![0.0; columns]);
    let ones = vec![1.0; columns];
    vectorized(
        #[inline(always)]
        |math| {
            for (sum, row) in row_sums.iter_mut().zip(matrix.rows()) {
                *sum = math.dot(row, &ones);
                math.add_scaled(&mut column_sums, 1.0, row);
            }
        },
    );
    (row_sums, column_sums)
}
