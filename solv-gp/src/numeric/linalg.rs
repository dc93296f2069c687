//! Factorisations and triangular solves: faer's on small blocks, joined by recursion, which puts
//! most of the arithmetic into large parallel products.
//!
//! Symmetric and triangular matrices live in their lower triangle; the rest is unspecified.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{LltError, cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::{triangular_inverse, triangular_solve};
use faer::prelude::{Reborrow, ReborrowMut};
use faer::{Mat, MatMut, MatRef, Par};
use ndarray::Array1;

use super::product::{self, FULL, LOWER, in_pool, middle, worth_sharing};
use crate::{Error, Result};

/// Matrices up to this size go to faer whole.
const LEAF: usize = 160;
/// The amounts tried on the diagonal of a matrix that will not factorise, as shares of its mean.
const JITTER_STEPS: [f64; 5] = [0.0, 1e-10, 1e-8, 1e-6, 1e-4];
/// A squared pivot under this share of its diagonal entry is rounding error.
const MIN_PIVOT: f64 = 1e-14;

/// A matrix of zeros. Columns a power of two apart would share cache sets, so those are padded.
pub fn zeros(rows: usize, columns: usize) -> Mat<f64> {
    let mut matrix = Mat::zeros(if rows.is_multiple_of(64) { rows + 8 } else { rows }, columns);
    matrix.truncate(rows, columns);
    matrix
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
    let (top, mut upper, lower, bottom) = matrix.split_at_mut(middle(size), middle(size));
    upper.copy_from(lower.rb().transpose());
    mirror(top);
    mirror(bottom);
}

/// Overwrites `matrix` with its Cholesky factor, or names the row where that failed.
pub fn cholesky(mut matrix: MatMut<'_, f64>) -> std::result::Result<(), usize> {
    let before = diagonal(matrix.rb());
    in_pool(|| factorize(matrix.rb_mut()))?;
    let sound = |&i: &usize| matrix[(i, i)].powi(2) > MIN_PIVOT * before[i];
    (0..before.len()).find(|i| !sound(i)).map_or(Ok(()), Err)
}

fn factorize(matrix: MatMut<'_, f64>) -> std::result::Result<(), usize> {
    let size = matrix.nrows();
    if size <= LEAF {
        let mut buffer =
            MemBuffer::new(cholesky_in_place_scratch::<f64>(size, Par::Seq, <_>::default()));
        return cholesky_in_place(
            matrix,
            <_>::default(),
            Par::Seq,
            MemStack::new(&mut buffer),
            <_>::default(),
        )
        .map(drop)
        .map_err(|LltError::NonPositivePivot { index }| index);
    }
    let (mut top, _, mut side, mut bottom) = matrix.split_at_mut(middle(size), middle(size));
    factorize(top.rb_mut())?;
    solve_lower(top.rb(), side.rb_mut().transpose_mut());
    product::add((bottom.rb_mut(), LOWER), -1.0, (side.rb(), FULL), (side.rb().transpose(), FULL));
    factorize(bottom).map_err(|row| row + middle(size))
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
    let half = middle(lower.nrows());
    if lower.nrows() <= LEAF {
        return triangular_inverse::invert_lower_triangular(out, lower, Par::Seq);
    }
    let (mut out_top, _, mut out_side, out_bottom) = out.split_at_mut(half, half);
    let (top, _, side, bottom) = lower.split_at(half, half);
    rayon::join(|| invert_lower(out_top.rb_mut(), top), || invert_lower(out_bottom, bottom));
    out_side.fill(0.0);
    product::add((out_side.rb_mut(), FULL), -1.0, (side, FULL), (out_top.rb(), LOWER));
    solve_lower(bottom, out_side);
}

/// `rhs = lower⁻¹ * rhs`.
pub fn solve_lower(lower: MatRef<'_, f64>, rhs: MatMut<'_, f64>) {
    solve_on(rayon::current_num_threads(), lower, rhs);
}

fn solve_on(threads: usize, lower: MatRef<'_, f64>, rhs: MatMut<'_, f64>) {
    const MIN_COLUMNS: usize = 32;
    let (size, columns) = rhs.shape();
    if columns < MIN_COLUMNS || !worth_sharing(threads, [size, size, columns]) {
        return triangular_solve::solve_lower_triangular_in_place(lower, rhs, Par::Seq);
    }
    let ((left, right), threads) = (rhs.split_at_col_mut(middle(columns)), threads.div_ceil(2));
    rayon::join(|| solve_on(threads, lower, left), || solve_on(threads, lower, right));
}

/// `(lower * lowerᵀ)⁻¹ * vector`.
pub fn solve(lower: MatRef<'_, f64>, vector: &Array1<f64>) -> Array1<f64> {
    let mut half = column(vector);
    solve_lower(lower, half.as_mut());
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
pub fn pack_lower(matrix: &Mat<f64>) -> impl Iterator<Item = f64> {
    (0..matrix.ncols()).flat_map(|j| &matrix.col_as_slice(j)[j..]).copied()
}

/// The reverse of [`pack_lower`]. `packed` must hold `size * (size + 1) / 2` values.
pub fn unpack_lower(size: usize, mut packed: &[f64]) -> Mat<f64> {
    let mut matrix = zeros(size, size);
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
