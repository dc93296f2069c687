//! Choosing inducing points.

use std::collections::HashSet;

use faer::Mat;
use fastrand::Rng;
use ndarray::{Array1, Array2, ArrayView2, Axis, CowArray};

use crate::kernel::{Kernel, gram};
use crate::numeric::linalg;
use crate::numeric::product::{self, FULL};
use crate::numeric::random::{permutation, subset};
use crate::numeric::simd::add_scaled;

/// Where a sparse or variational model's inducing points start.
#[derive(Debug, Clone, PartialEq)]
pub enum Inducing {
    /// This many training rows, chosen by [`select_inducing`](crate::GpBuilder::select_inducing).
    Select(usize),
    /// These training rows.
    Rows(Vec<usize>),
    /// These points.
    Points(Array2<f64>),
}

/// The choice is made among at most this many rows, or twice the number wanted.
pub const MAX_POOL: usize = 16_384;
/// The candidates that compete in each round.
const CANDIDATES: usize = 128;
/// A round ends once its best candidate has this share of the variance of its first pick.
const ROUND_FLOOR: f64 = 0.05;
/// A row with less than this share of its prior variance left is explained.
const EXPLAINED: f64 = 1e-9;

/// The indices of up to `count` distinct rows out of a random `pool`, by pivoted Cholesky factorisation.
///
/// Always taking the row with the most variance left would collect outliers, and would need one
/// pass over the inputs for each pivot. So each round draws candidates in proportion to that
/// variance and pivots greedily among them, after Epperly, Tropp and Webber's randomly pivoted
/// Cholesky.
pub fn select(
    kernel: &dyn Kernel,
    inputs: ArrayView2<f64>,
    (count, pool): (usize, usize),
    seed: u64,
) -> Vec<usize> {
    let mut rng = Rng::with_seed(seed);
    let pool = subset(&mut rng, inputs.nrows(), pool);
    let rows: CowArray<f64, _> = if pool.len() == inputs.nrows() {
        inputs.into()
    } else {
        inputs.select(Axis(0), &pool).into()
    };
    let mut pivoting = Pivoting::new(kernel, rows.view(), count);
    while pivoting.chosen.len() < count && pivoting.round(&mut rng) {}

    // The kernel's rank may run out first. Its lengthscales may yet shrink, so spend the rest.
    let bits = |row: usize| rows.row(row).iter().map(|x| (x + 0.0).to_bits()).collect::<Vec<_>>();
    let mut chosen = pivoting.chosen;
    if chosen.len() < count {
        let mut seen: HashSet<_> = chosen.iter().map(|&row| bits(row)).collect();
        let spare =
            permutation(&mut rng, pool.len()).into_iter().filter(|&row| seen.insert(bits(row)));
        chosen.extend(spare.take(count - chosen.len()));
    }
    chosen.into_iter().map(|row| pool[row]).collect()
}

struct Pivoting<'a> {
    kernel: &'a dyn Kernel,
    rows: ArrayView2<'a, f64>,
    chosen: Vec<usize>,
    /// The partial Cholesky factor, transposed: one column for each row.
    features: Mat<f64>,
    prior: Array1<f64>,
    left: Array1<f64>,
}

impl<'a> Pivoting<'a> {
    fn new(kernel: &'a dyn Kernel, rows: ArrayView2<'a, f64>, count: usize) -> Self {
        let (prior, features) = (gram::variances(kernel, rows), linalg::zeros(count, rows.nrows()));
        Self { kernel, rows, chosen: Vec::new(), features, left: prior.clone(), prior }
    }

    /// Adds some pivots; `false` if there were none to add.
    fn round(&mut self, rng: &mut Rng) -> bool {
        // The smallest exponential clocks are a weighted draw without replacement.
        let open = (0..self.left.len()).filter(|&row| self.left[row] > EXPLAINED * self.prior[row]);
        let mut clocks: Vec<_> = open.map(|row| (-rng.f64().ln() / self.left[row], row)).collect();
        clocks.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let candidates: Vec<usize> = clocks.iter().take(CANDIDATES).map(|&(_, row)| row).collect();

        let among = self.unexplained(&candidates, Some(&candidates));
        let room = (self.features.nrows() - self.chosen.len()).min(CANDIDATES / 2);
        let floor = candidates.iter().fold(0.0, |most, &row| self.prior[row].max(most)) * EXPLAINED;
        let (picks, factor) = pivot_greedily(among, room, floor);
        let picks: Vec<usize> = picks.into_iter().map(|pick| candidates[pick]).collect();

        let mut new = self.unexplained(&picks, None);
        linalg::solve_lower(factor.as_ref(), new.as_mut());
        self.left
            .iter_mut()
            .zip(new.col_iter())
            .for_each(|(left, new)| *left -= new.squared_norm_l2());
        self.features.subrows_mut(self.chosen.len(), picks.len()).copy_from(&new);
        picks.iter().for_each(|&row| self.left[row] = 0.0);
        self.chosen.extend(&picks);
        !picks.is_empty()
    }

    /// The covariance that the pivots leave between `some` rows and `others`, or else all rows.
    fn unexplained(&self, some: &[usize], others: Option<&[usize]>) -> Mat<f64> {
        let known = self.features.subrows(0, self.chosen.len());
        let gather = |rows: &[usize]| {
            let features = Mat::from_fn(known.nrows(), rows.len(), |i, j| known[(i, rows[j])]);
            (self.rows.select(Axis(0), rows), features)
        };
        let (left, right) = (gather(some), others.map(gather));
        let right =
            right.as_ref().map_or((self.rows.view(), known), |(x, a)| (x.view(), a.as_ref()));
        let mut out = gram::cross(self.kernel, left.0.view(), right.0);
        let (lhs, rhs) = ((left.1.transpose(), FULL), (right.1, FULL));
        product::add((out.as_mut(), FULL), -1.0, lhs, rhs);
        out
    }
}

/// Up to `room` pivots of a small covariance matrix, largest variance first, with their factor.
fn pivot_greedily(mut matrix: Mat<f64>, room: usize, mut floor: f64) -> (Vec<usize>, Mat<f64>) {
    let (mut picks, mut columns) = (Vec::new(), Vec::<Vec<f64>>::new());
    while picks.len() < room {
        let variances = linalg::diagonal(matrix.as_ref()).into_iter().enumerate();
        let best = variances.max_by(|a, b| a.1.total_cmp(&b.1));
        let Some((pick, variance)) = best.filter(|&(_, variance)| variance > floor) else { break };
        floor = floor.max(ROUND_FLOOR * variance);
        let column: Vec<f64> =
            matrix.col_as_slice(pick).iter().map(|c| c / variance.sqrt()).collect();
        for (j, entry) in column.iter().enumerate() {
            add_scaled(matrix.col_as_slice_mut(j), -entry, &column);
        }
        picks.push(pick);
        columns.push(column);
    }
    let factor = Mat::from_fn(picks.len(), picks.len(), |i, j| columns[j][picks[i]]);
    (picks, factor)
}
