//! The one matrix product under every kernel.
//!
//! The nets' matrices are small and many are strided, so a general library's allocating and packing
//! would rival the arithmetic. This product works on its operands where they lie.

use std::hint::black_box;

use pulp::Simd;

use super::simd::kernel;

/// A matrix whose rows start `stride` values apart.
#[derive(Clone, Copy)]
pub(super) struct Rows<T> {
    pub values: T,
    pub stride: usize,
}

pub(super) fn rows<T>(values: T, stride: usize) -> Rows<T> {
    Rows { values, stride }
}

/// The product of a `height × depth` matrix and a `depth × width` one.
#[derive(Clone, Copy)]
pub(super) struct Product<'a> {
    height: usize,
    depth: usize,
    width: usize,
    is_left_transposed: bool,
    addend: Addend<'a>,
}

#[derive(Clone, Copy)]
enum Addend<'a> {
    Nothing,
    Output,
    Matrix(Rows<&'a [f32]>),
}

impl<'a> Product<'a> {
    pub fn new(height: usize, depth: usize, width: usize) -> Self {
        Self { height, depth, width, is_left_transposed: false, addend: Addend::Nothing }
    }

    /// The left factor is stored as `depth × height`.
    pub fn left_transposed(self) -> Self {
        Self { is_left_transposed: true, ..self }
    }

    /// The product is added to the output, and does not replace it.
    pub fn accumulating(self) -> Self {
        Self { addend: Addend::Output, ..self }
    }

    /// `matrix` is added to the product. With a stride of zero it is a bias.
    pub fn plus(self, matrix: Rows<&'a [f32]>) -> Self {
        Self { addend: Addend::Matrix(matrix), ..self }
    }

    pub fn run(self, output: Rows<&mut [f32]>, left: Rows<&[f32]>, right: Rows<&[f32]>) {
        multiply(&mut Job { product: self, output, left, right });
    }
}

struct Job<'a> {
    product: Product<'a>,
    output: Rows<&'a mut [f32]>,
    left: Rows<&'a [f32]>,
    right: Rows<&'a [f32]>,
}

kernel! {
    fn multiply(simd, job: &'a mut Job<'a>) {
        let mut row = 0;
        // Six rows of two vectors fill 12 of AVX2's 16 registers. A band of under four rows
        // leaves the multipliers waiting, so seven to nine rows are split evenly.
        while row < job.product.height {
            row += match job.product.height - row {
                1 => band::<S, 1>(simd, job, row),
                2 => band::<S, 2>(simd, job, row),
                3 => band::<S, 3>(simd, job, row),
                4 | 7 | 8 => band::<S, 4>(simd, job, row),
                5 | 9 => band::<S, 5>(simd, job, row),
                _ => band::<S, 6>(simd, job, row),
            };
        }
    }
}

/// Computes `ROWS` rows from `row` on, and returns their number.
#[inline(always)]
fn band<S: Simd, const ROWS: usize>(simd: S, job: &mut Job, row: usize) -> usize {
    let Product { depth, is_left_transposed, .. } = job.product;
    let Rows { values, stride } = job.left;
    if is_left_transposed {
        let column =
            |step: usize| *values[step * stride + row..].first_chunk().expect("a full row");
        tiles::<S, ROWS>(simd, job, row, column);
    } else {
        let mut left: [&[f32]; ROWS] = [&[]; ROWS];
        for (offset, left) in left.iter_mut().enumerate() {
            // Seeing through these, the compiler works each address out anew at every step.
            *left = &black_box(&values[(row + offset) * stride..])[..depth];
        }
        tiles::<S, ROWS>(simd, job, row, |step| std::array::from_fn(|offset| left[offset][step]));
    }
    ROWS
}

#[inline(always)]
fn tiles<S: Simd, const ROWS: usize>(
    simd: S,
    job: &mut Job,
    row: usize,
    left: impl Fn(usize) -> [f32; ROWS],
) {
    let (width, lanes) = (job.product.width, S::F32_LANES);
    let mut column = 0;
    while column + 2 * lanes <= width {
        tile::<S, ROWS, 2>(simd, job, [row, column], 2 * lanes, &left);
        column += 2 * lanes;
    }
    if column + lanes <= width {
        tile::<S, ROWS, 1>(simd, job, [row, column], lanes, &left);
        column += lanes;
    }
    if column < width {
        tile::<S, ROWS, 1>(simd, job, [row, column], (width - column).min(lanes - 1), &left);
    }
}

/// Computes `span` columns of `ROWS` rows, with every sum in a register.
#[inline(always)]
#[allow(clippy::needless_range_loop, reason = "loops over constant ranges unroll")]
fn tile<S: Simd, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    job: &mut Job,
    [row, column]: [usize; 2],
    span: usize,
    left: &impl Fn(usize) -> [f32; ROWS],
) {
    let &mut Job { product, ref mut output, right, .. } = job;
    let mut sums = [[simd.splat_f32s(0.0); VECTORS]; ROWS];
    let addend = match product.addend {
        Addend::Nothing => None,
        Addend::Output => Some(rows(&*output.values, output.stride)),
        Addend::Matrix(matrix) => Some(matrix),
    };
    if let Some(Rows { values, stride }) = addend {
        for offset in 0..ROWS {
            sums[offset] =
                load::<S, VECTORS>(simd, &values[(row + offset) * stride + column..][..span]);
        }
    }
    for step in 0..product.depth {
        let start = step * right.stride + column;
        let factors = load::<S, VECTORS>(simd, &right.values[start..start + span]);
        let scales = left(step);
        for offset in 0..ROWS {
            let (scale, sums) = (simd.splat_f32s(scales[offset]), &mut sums[offset]);
            for vector in 0..VECTORS {
                sums[vector] = simd.mul_add_e_f32s(scale, factors[vector], sums[vector]);
            }
        }
    }
    for offset in 0..ROWS {
        let target = &mut output.values[(row + offset) * output.stride + column..][..span];
        match S::as_mut_simd_f32s(target) {
            ([], part) => simd.partial_store_f32s(part, sums[offset][0]),
            (whole, _) => whole.copy_from_slice(&sums[offset]),
        }
    }
}

/// `values` are either `VECTORS` vectors, or a part of one.
#[inline(always)]
fn load<S: Simd, const VECTORS: usize>(simd: S, values: &[f32]) -> [S::f32s; VECTORS] {
    match S::as_simd_f32s(values).0.first_chunk() {
        Some(whole) => *whole,
        None => [simd.partial_load_f32s(values); VECTORS],
    }
}

#[cfg(test)]
pub(super) mod tests {
    use ndarray::Array2;

    use super::*;

    /// Small integers keep the sums exact.
    pub fn factors(height: usize, width: usize) -> [Array2<f32>; 2] {
        let left = Array2::from_shape_fn((height, 5), |(i, j)| (3 * i + j) as f32);
        [left, Array2::from_shape_fn((5, width), |(i, j)| ((i + 1) * j % 11) as f32)]
    }

    pub fn flat(matrix: ndarray::ArrayView2<f32>) -> Vec<f32> {
        matrix.iter().copied().collect()
    }

    pub const WIDTHS: [usize; 8] = [1, 7, 8, 16, 29, 32, 50, 71];

    #[test]
    fn every_shape_and_layout_matches_ndarray() {
        for (height, width) in (1..=16).flat_map(|height| WIDTHS.map(|width| (height, width))) {
            let [left, right] = factors(height, width);
            let (product, stored) = (Product::new(height, 5, width), flat(right.view()));
            let mut output = vec![f32::NAN; height * width];
            product.run(
                rows(&mut output, width),
                rows(&flat(left.view()), 5),
                rows(&stored, width),
            );
            let again = product.left_transposed().accumulating();
            again.run(
                rows(&mut output, width),
                rows(&flat(left.t()), height),
                rows(&stored, width),
            );
            assert_eq!(output, flat((2.0 * left.dot(&right)).view()));

            let biased = product.plus(rows(&stored, 0));
            biased.run(rows(&mut output, width), rows(&flat(left.view()), 5), rows(&stored, width));
            assert_eq!(output, flat((left.dot(&right) + right.row(0)).view()));
        }
    }

    /// `Scalar512b` has the lanes of AVX-512 on any CPU.
    #[test]
    fn other_vector_lengths_match_ndarray() {
        fn check<S: Simd>(simd: S) {
            for width in WIDTHS {
                let [left, right] = factors(6, width);
                let (stored_left, stored_right) = (flat(left.view()), flat(right.view()));
                let mut output = vec![f32::NAN; 6 * width];
                let mut job = Job {
                    product: Product::new(6, 5, width),
                    output: rows(&mut output, width),
                    left: rows(&stored_left, 5),
                    right: rows(&stored_right, width),
                };
                band::<S, 6>(simd, &mut job, 0);
                assert_eq!(output, flat(left.dot(&right).view()));
            }
        }
        check(pulp::Scalar);
        check(pulp::Scalar512b);
    }
}
