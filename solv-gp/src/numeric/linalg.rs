//! The few dense operations that the crate needs from faer, each instantiated once.
//!
//! Symmetric and triangular matrices live in their lower triangle; the rest is unspecified.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{LltError, cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::{triangular_inverse, triangular_solve};
use faer::prelude::{Reborrow, ReborrowMut};
use faer::{Accum, Mat, MatMut, MatRef, Par};
use ndarray::Array1;

use crate::{Error, Result};

pub const FULL: BlockStructure = BlockStructure::Rectangular;
pub const LOWER: BlockStructure = BlockStructure::TriangularLower;
pub const UPPER: BlockStructure = BlockStructure::TriangularUpper;

/// The amounts tried on the diagonal of a matrix that will not factorise, as shares of its mean.
const JITTER_STEPS: [f64; 5] = [0.0, 1e-10, 1e-8, 1e-6, 1e-4];
/// A squared pivot under this share of its diagonal entry is rounding error.
const MIN_PIVOT: f64 = 1e-14;

/// All threads, if an operation of this many multiplications repays waking them.
pub fn threads_for(rows: usize, columns: usize, depth: usize) -> Par {
    let worthwhile = rows.saturating_mul(columns).saturating_mul(depth) >= 1 << 22;
    if worthwhile && rayon::current_num_threads() > 1 { Par::rayon(0) } else { Par::Seq }
}

/// `out (+)= scale * lhs * rhs`, reading and writing only the stated part of each matrix.
pub fn multiply(
    out: (MatMut<'_, f64>, BlockStructure),
    accum: Accum,
    lhs: (MatRef<'_, f64>, BlockStructure),
    rhs: (MatRef<'_, f64>, BlockStructure),
    scale: f64,
    par: Par,
) {
    triangular::matmul(out.0, out.1, accum, lhs.0, lhs.1, rhs.0, rhs.1, scale, par);
}

/// `out = lhs * rhs`, on as many threads as the size repays.
pub fn assign_product(
    out: (MatMut<'_, f64>, BlockStructure),
    lhs: (MatRef<'_, f64>, BlockStructure),
    rhs: (MatRef<'_, f64>, BlockStructure),
) {
    let par = threads_for(out.0.nrows(), out.0.ncols(), lhs.0.ncols());
    multiply(out, Accum::Replace, lhs, rhs, 1.0, par);
}

/// `out += scale * lhs * rhs` on this thread, for work inside a tile.
pub fn add_product(out: MatMut<'_, f64>, lhs: MatRef<'_, f64>, rhs: MatRef<'_, f64>, scale: f64) {
    multiply((out, FULL), Accum::Add, (lhs, FULL), (rhs, FULL), scale, Par::Seq);
}

/// `matrix * vector`.
pub fn apply(matrix: (MatRef<'_, f64>, BlockStructure), vector: &Array1<f64>) -> Array1<f64> {
    let mut out = Mat::zeros(matrix.0.nrows(), 1);
    assign_product((out.as_mut(), FULL), matrix, (column(vector).as_ref(), FULL));
    to_array(&out)
}

pub fn column(vector: &Array1<f64>) -> Mat<f64> {
    Mat::from_fn(vector.len(), 1, |row, _| vector[row])
}

pub fn to_array(column: &Mat<f64>) -> Array1<f64> {
    column.col_as_slice(0).to_vec().into()
}

pub fn diagonal(matrix: MatRef<'_, f64>) -> Array1<f64> {
    (0..matrix.nrows()).map(|i| matrix[(i, i)]).collect()
}

/// Copies the lower triangle over the upper.
pub fn mirror(mut matrix: MatMut<'_, f64>) {
    let size = matrix.nrows();
    if size <= 16 {
        for column in 0..size {
            (0..column).for_each(|row| matrix[(row, column)] = matrix[(column, row)]);
        }
        return;
    }
    // Halving keeps the transposed reads in cache.
    let (top, mut upper, lower, bottom) = matrix.split_at_mut(size / 2, size / 2);
    upper.copy_from(lower.rb().transpose());
    mirror(top);
    mirror(bottom);
}

/// Overwrites `matrix` with its Cholesky factor, or names the row where that failed.
pub fn cholesky(mut matrix: MatMut<'_, f64>) -> std::result::Result<(), usize> {
    let (size, before) = (matrix.nrows(), diagonal(matrix.rb()));
    let par = threads_for(size, size, size / 6);
    let mut buffer = MemBuffer::new(cholesky_in_place_scratch::<f64>(size, par, <_>::default()));
    let stack = MemStack::new(&mut buffer);
    cholesky_in_place(matrix.rb_mut(), <_>::default(), par, stack, <_>::default())
        .map_err(|LltError::NonPositivePivot { index }| index)?;
    let sound = |&i: &usize| matrix[(i, i)].powi(2) > MIN_PIVOT * before[i];
    (0..size).find(|i| !sound(i)).map_or(Ok(()), Err)
}

/// Factorises the matrix that `fill` writes, with `jitter` on its diagonal, and with more in
/// bounded steps if that fails. Returns the jitter used.
pub fn cholesky_with_jitter(
    mut matrix: MatMut<'_, f64>,
    jitter: f64,
    fill: &mut dyn FnMut(MatMut<'_, f64>),
) -> Result<f64> {
    let mut failure = Error::Overflow { what: "covariance matrix" };
    for step in JITTER_STEPS {
        fill(matrix.rb_mut());
        let size = diagonal(matrix.rb()).mean().unwrap_or(0.0);
        if !size.is_finite() {
            break;
        }
        let jitter = jitter + step * size;
        (0..matrix.nrows()).for_each(|i| matrix[(i, i)] += jitter);
        match cholesky(matrix.rb_mut()) {
            Ok(()) => return Ok(jitter),
            Err(row) => failure = Error::NotPositiveDefinite { row, jitter },
        }
    }
    Err(failure)
}

/// Writes the inverse of a lower triangular matrix.
pub fn invert_lower(out: MatMut<'_, f64>, lower: MatRef<'_, f64>) {
    let size = lower.nrows();
    triangular_inverse::invert_lower_triangular(out, lower, threads_for(size, size, size / 6));
}

/// `rhs = lower⁻¹ * rhs`.
pub fn solve_lower(lower: MatRef<'_, f64>, rhs: MatMut<'_, f64>, par: Par) {
    triangular_solve::solve_lower_triangular_in_place(lower, rhs, par);
}

/// `(lower * lowerᵀ)⁻¹ * vector`.
pub fn solve(lower: MatRef<'_, f64>, vector: &Array1<f64>) -> Array1<f64> {
    let mut half = column(vector);
    solve_lower(lower, half.as_mut(), Par::Seq);
    backward_solve(lower, &to_array(&half))
}

/// `lower⁻ᵀ * vector`.
pub fn backward_solve(lower: MatRef<'_, f64>, vector: &Array1<f64>) -> Array1<f64> {
    let mut solution = column(vector);
    triangular_solve::solve_upper_triangular_in_place(
        lower.transpose(),
        solution.as_mut(),
        Par::Seq,
    );
    to_array(&solution)
}

/// The lower triangle, column after column.
pub fn pack_lower(matrix: &Mat<f64>) -> Vec<f64> {
    let columns: Vec<_> = (0..matrix.ncols()).map(|j| &matrix.col_as_slice(j)[j..]).collect();
    columns.concat()
}

/// The reverse of [`pack_lower`]. `packed` must hold `size * (size + 1) / 2` values.
pub fn unpack_lower(size: usize, mut packed: &[f64]) -> Mat<f64> {
    let mut matrix = Mat::zeros(size, size);
    for j in 0..size {
        let (column, rest) = packed.split_at(size - j);
        matrix.col_as_slice_mut(j)[j..].copy_from_slice(column);
        packed = rest;
    }
    matrix
}

/// Replaces the lower triangle by that of `scale * (matrix + matrixᵀ) / 2`.
pub fn symmetrize(mut matrix: MatMut<'_, f64>, scale: f64) {
    // Going down narrow strips keeps the transposed reads in cache.
    const STRIP: usize = 8;
    let size = matrix.nrows();
    for first in (0..size).step_by(STRIP) {
        for row in first..size {
            for column in first..(first + STRIP).min(row + 1) {
                matrix[(row, column)] =
                    0.5 * scale * (matrix[(row, column)] + matrix[(column, row)]);
            }
        }
    }
}
