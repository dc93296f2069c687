//! Products of full and triangular matrices, on faer's kernels and rayon's threads.
//!
//! Work is divided by `rayon::join`, not by faer's own threading, whose workers spin while they
//! wait. Joins are as fast on an idle machine, and nest inside a caller's parallel loop.

use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::prelude::ReborrowMut;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use ndarray::Array1;
use rayon::prelude::*;

use super::linalg::{column, to_array};

pub const FULL: BlockStructure = BlockStructure::Rectangular;
pub const LOWER: BlockStructure = BlockStructure::TriangularLower;
pub const UPPER: BlockStructure = BlockStructure::TriangularUpper;

/// A matrix, and the part of it that is read.
pub type Operand<'a> = (MatRef<'a, f64>, BlockStructure);
/// A matrix, and the part of it that is written.
pub type Target<'a> = (MatMut<'a, f64>, BlockStructure);

/// Whether an operation of this many multiplications repays sharing among `threads`.
pub fn worth_sharing(threads: usize, sizes: [usize; 3]) -> bool {
    threads > 1 && sizes.into_iter().fold(1, usize::saturating_mul) >= 3 << 20
}

/// Where to cut `len` in two: near the middle, and on a whole number of faer's register blocks.
pub fn middle(len: usize) -> usize {
    const BLOCK: usize = 12;
    if len < 8 * BLOCK { len / 2 } else { (len + BLOCK) / (2 * BLOCK) * BLOCK }
}

/// Runs `work` on a thread of the pool, from where sharing work costs far less than from outside.
pub fn in_pool<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    rayon::scope(|_| work())
}

/// `out = lhs * rhs`.
pub fn assign(out: Target<'_>, lhs: Operand<'_>, rhs: Operand<'_>) {
    multiply(rayon::current_num_threads(), out, Accum::Replace, [lhs, rhs], 1.0);
}

/// `out += scale * lhs * rhs`.
pub fn add(out: Target<'_>, scale: f64, lhs: Operand<'_>, rhs: Operand<'_>) {
    multiply(rayon::current_num_threads(), out, Accum::Add, [lhs, rhs], scale);
}

/// `out += scale * lhs * rhs` on this thread, for work inside a tile.
pub fn add_in_tile(out: MatMut<'_, f64>, scale: f64, lhs: MatRef<'_, f64>, rhs: MatRef<'_, f64>) {
    multiply(1, (out, FULL), Accum::Add, [(lhs, FULL), (rhs, FULL)], scale);
}

/// `matrix * vector`.
pub fn apply(matrix: Operand<'_>, vector: &Array1<f64>) -> Array1<f64> {
    let mut out = Mat::zeros(matrix.0.nrows(), 1);
    assign((out.as_mut(), FULL), matrix, (column(vector).as_ref(), FULL));
    to_array(&out)
}

fn multiply(
    threads: usize,
    out: Target<'_>,
    accum: Accum,
    [lhs, rhs]: [Operand<'_>; 2],
    scale: f64,
) {
    let (rows, columns, depth) = (out.0.nrows(), out.0.ncols(), lhs.0.ncols());
    if !worth_sharing(threads, [rows, columns, depth]) {
        return triangular::matmul(
            out.0,
            out.1,
            accum,
            lhs.0,
            lhs.1,
            rhs.0,
            rhs.1,
            scale,
            Par::Seq,
        );
    }
    // Where the two halves of the result cost the same, each gets half of the threads.
    let half = |out, operands| multiply(threads.div_ceil(2), (out, FULL), accum, operands, scale);
    if out.1 == FULL && rhs.1 == FULL && (lhs.1 != FULL || columns >= rows) {
        let (out, rhs) =
            (out.0.split_at_col_mut(middle(columns)), rhs.0.split_at_col(middle(columns)));
        rayon::join(|| half(out.0, [lhs, (rhs.0, FULL)]), || half(out.1, [lhs, (rhs.1, FULL)]));
    } else if out.1 == FULL && lhs.1 == FULL {
        let (out, lhs) = (out.0.split_at_row_mut(middle(rows)), lhs.0.split_at_row(middle(rows)));
        rayon::join(|| half(out.0, [(lhs.0, FULL), rhs]), || half(out.1, [(lhs.1, FULL), rhs]));
    } else {
        multiply_by_quadrants(threads, out, accum, [lhs, rhs], scale);
    }
}

fn multiply_by_quadrants(
    threads: usize,
    out: Target,
    accum: Accum,
    operands: [Operand; 2],
    scale: f64,
) {
    let (rows, columns) = (out.0.nrows(), out.0.ncols());
    let (top_left, top_right, bottom_left, bottom_right) =
        out.0.split_at_mut(middle(rows), middle(columns));
    let targets = [(top_left, 0, 0), (top_right, 0, 1), (bottom_left, 1, 0), (bottom_right, 1, 1)];
    targets.into_par_iter().for_each(|(mut target, i, j)| {
        let Some(structure) = structure_of(out.1, i, j) else { return };
        let mut accum = accum;
        for k in 0..2 {
            if let (Some(lhs), Some(rhs)) =
                (quadrant(operands[0], i, k), quadrant(operands[1], k, j))
            {
                multiply(threads, (target.rb_mut(), structure), accum, [lhs, rhs], scale);
                accum = Accum::Add;
            }
        }
        if accum == Accum::Replace {
            target.fill(0.0);
        }
    });
}

fn quadrant((matrix, structure): Operand<'_>, i: usize, j: usize) -> Option<Operand<'_>> {
    let (a, b, c, d) = matrix.split_at(middle(matrix.nrows()), middle(matrix.ncols()));
    Some(([[a, b], [c, d]][i][j], structure_of(structure, i, j)?))
}

/// The structure of one quadrant, or `None` if it is all zeros.
fn structure_of(whole: BlockStructure, i: usize, j: usize) -> Option<BlockStructure> {
    let zero = (whole == LOWER && i < j) || (whole == UPPER && i > j);
    (!zero).then_some(if i == j { whole } else { FULL })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shared_products_match_the_definition_for_every_structure() {
        const SIZE: usize = 301;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
        let mut rng = fastrand::Rng::with_seed(1);
        let [lhs, rhs] = [(); 2].map(|()| Mat::from_fn(SIZE, SIZE, |_, _| rng.f64()));
        let read = |(matrix, structure): Operand<'_>, i, j| {
            structure_of(structure, i, j).map_or(0.0, |_| matrix[(i, j)])
        };
        for code in 0..27 {
            let [out_part, lhs_part, rhs_part] =
                [1, 3, 9].map(|place| [FULL, LOWER, UPPER][code / place % 3]);
            let (lhs, rhs) = ((lhs.as_ref(), lhs_part), (rhs.as_ref(), rhs_part));
            let mut out = Mat::full(SIZE, SIZE, -1.0);
            pool.install(|| assign((out.as_mut(), out_part), lhs, rhs));
            for (i, j) in (0..500).map(|_| (rng.usize(..SIZE), rng.usize(..SIZE))) {
                let product = (0..SIZE).map(|k| read(lhs, i, k) * read(rhs, k, j)).sum();
                let expected = structure_of(out_part, i, j).map_or(-1.0, |_| product);
                assert!((out[(i, j)] - expected).abs() < 1e-10, "case {code} at {i}, {j}");
            }
        }
    }
}
