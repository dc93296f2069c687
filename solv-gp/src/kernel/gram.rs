//! Whole covariance matrices and their gradients, computed tile by tile in parallel.

use std::cell::Cell;
use std::ops::Range;

use faer::{Mat, MatMut, MatRef};
use ndarray::{Array1, Array2, ArrayView2, s};
use rayon::prelude::*;

use super::block::Memo;
use super::{Block, Gradient, Kernel};
use crate::numeric::linalg::to_array;
use crate::numeric::scratch::Scratch;
use crate::numeric::simd::{LANES, add_scaled};

/// The part of a covariance matrix that is wanted.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Part {
    /// Every entry.
    Full,
    /// The lower triangle of a symmetric matrix.
    Lower,
    /// The diagonal, held as one column.
    Diagonal,
}

/// The inputs of a matrix's rows, then those of its columns.
pub type Sides<'a> = [ArrayView2<'a, f64>; 2];

/// A tiling of one covariance matrix. It depends on the shape alone, and tiles are summed in a
/// fixed order, so results do not depend on the number of threads.
pub struct Gram {
    part: Part,
    tiles: Vec<Tile>,
}

struct Tile {
    rows: Range<usize>,
    columns: Range<usize>,
    /// Whether it straddles the diagonal of a symmetric matrix.
    on_diagonal: bool,
    memo: Memo,
    allowance: Cell<usize>,
}

/// The derivatives of a weighted sum of covariances.
pub struct GramGradient {
    pub params: Vec<f64>,
    /// For each of the [`Sides`], if they were asked for.
    pub inputs: Option<[Array2<f64>; 2]>,
}

impl Gram {
    /// A tiling that may remember `allowance` matrices of sub-kernels with nothing to learn. With
    /// any allowance, it must always be given the same kernel expression and inputs.
    pub fn new(part: Part, [left, right]: Sides<'_>, allowance: usize) -> Self {
        // Preparing a tile's rows is repaid over more entries when rows are wide.
        let widest = if left.ncols() > 256 { 256 } else { 128 };
        let size = match part {
            Part::Full => widest,
            // Tiles on the diagonal are computed whole, so there should be several.
            Part::Lower => left.nrows().div_ceil(3).next_multiple_of(LANES).clamp(32, widest),
            Part::Diagonal => 2 * LANES,
        };
        let mut tiles = Vec::new();
        for columns in spans(0..right.nrows(), size) {
            let rows = match part {
                Part::Full => 0..left.nrows(),
                Part::Lower => columns.start..left.nrows(),
                Part::Diagonal => columns.clone(),
            };
            tiles.extend(spans(rows, size).map(|rows| Tile {
                on_diagonal: part != Part::Full && rows == columns,
                rows,
                columns: columns.clone(),
                memo: Memo::default(),
                allowance: Cell::new(allowance),
            }));
        }
        Self { part, tiles }
    }

    /// Writes the covariances to `out`.
    pub fn fill(&mut self, kernel: &dyn Kernel, sides: Sides<'_>, out: MatMut<'_, f64>) {
        let (part, targets) = (self.part, self.cut(out));
        self.tiles.par_iter_mut().zip(targets).for_each(|(tile, mut target)| {
            let values = tile.block(sides).values(kernel);
            match part {
                Part::Diagonal => {
                    target.copy_from(values.mat().diagonal().column_vector().as_mat())
                }
                Part::Full | Part::Lower => target.copy_from(values.mat().transpose()),
            }
        });
    }

    /// The derivatives of `Σ weights * K`, where `weights` is stored like the matrix itself.
    pub fn gradient(
        &mut self,
        kernel: &dyn Kernel,
        sides: Sides<'_>,
        weights: MatRef<'_, f64>,
        with_inputs: bool,
    ) -> GramGradient {
        const TILES_IN_FLIGHT: usize = 256;
        let (part, count) = (self.part, kernel.value_count());
        let mut total = GramGradient::zeros(count, sides, with_inputs);
        for tiles in self.tiles.chunks_mut(TILES_IN_FLIGHT) {
            let of_tile = |tile: &mut Tile| {
                let block = tile.block(sides);
                let mut sum = GramGradient::zeros(count, [block.b, block.a], with_inputs);
                let inputs = sum.inputs.as_mut().map(|[b, a]| [a.view_mut(), b.view_mut()]);
                let scale = if part == Part::Lower { 2.0 } else { 1.0 };
                let gradient = Gradient { params: &mut sum.params, inputs };
                block.add_gradient(kernel, &tile.weights(part, weights), scale, gradient);
                sum
            };
            let sums: Vec<GramGradient> = tiles.par_iter_mut().map(of_tile).collect();
            tiles.iter().zip(sums).for_each(|(tile, sum)| total.add_tile(tile, sum));
        }
        total
    }

    /// Splits `out` into one view for each tile.
    fn cut<'a>(&self, mut out: MatMut<'a, f64>) -> Vec<MatMut<'a, f64>> {
        let mut views = Vec::with_capacity(self.tiles.len());
        for tiles in self.tiles.chunk_by(|a, b| a.columns == b.columns) {
            let mut strip;
            if self.part == Part::Diagonal {
                (strip, out) = out.split_at_row_mut(tiles[0].rows.len());
            } else {
                (strip, out) = out.split_at_col_mut(tiles[0].columns.len());
                strip = strip.split_at_row_mut(tiles[0].rows.start).1;
            }
            for tile in tiles {
                let (view, below) = strip.split_at_row_mut(tile.rows.len());
                views.push(view);
                strip = below;
            }
        }
        views
    }
}

impl Tile {
    /// Kernels write row-major and faer stores column-major, so the block is the tile's transpose.
    fn block<'a>(&'a self, [left, right]: Sides<'a>) -> Block<'a> {
        let a = right.slice_move(s![self.columns.clone(), ..]);
        let b = left.slice_move(s![self.rows.clone(), ..]);
        let mut block = Block::new(a, b).remembering(&self.memo, &self.allowance);
        block.upper_only = self.on_diagonal;
        block
    }

    /// The block's weights. Those of a lower triangle will be counted twice.
    fn weights(&self, part: Part, all: MatRef<'_, f64>) -> Scratch {
        let mut weights = Scratch::zeros((self.columns.len(), self.rows.len()));
        if part == Part::Diagonal {
            weights
                .rows_mut()
                .enumerate()
                .for_each(|(i, row)| row[i] = all[(self.rows.start + i, 0)]);
            return weights;
        }
        weights
            .mat_mut()
            .transpose_mut()
            .copy_from(all.get(self.rows.clone(), self.columns.clone()));
        if self.on_diagonal {
            for (i, row) in weights.rows_mut().enumerate() {
                row[..i].fill(0.0);
                row[i] *= 0.5;
            }
        }
        weights
    }
}

impl GramGradient {
    fn zeros(count: usize, sides: Sides<'_>, with_inputs: bool) -> Self {
        let inputs = with_inputs.then(|| sides.map(|side| Array2::zeros(side.dim())));
        Self { params: vec![0.0; count], inputs }
    }

    fn add_tile(&mut self, tile: &Tile, sum: Self) {
        add_scaled(&mut self.params, 1.0, &sum.params);
        if let (Some([left, right]), Some([rows, columns])) = (&mut self.inputs, sum.inputs) {
            left.slice_mut(s![tile.rows.clone(), ..]).scaled_add(1.0, &rows);
            right.slice_mut(s![tile.columns.clone(), ..]).scaled_add(1.0, &columns);
        }
    }

    /// The derivative in the inputs of a matrix whose two sides are the same rows.
    pub fn both_sides(&mut self) -> Option<Array2<f64>> {
        self.inputs.take().map(|[left, right]| left + right)
    }
}

/// Cuts `range` into pieces of `size`, and a shorter last one.
pub fn spans(range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    let end = range.end;
    range.step_by(size).map(move |start| start..end.min(start + size))
}

/// The covariances between the rows of `left` and those of `right`.
pub fn cross(
    kernel: &dyn Kernel,
    left: ArrayView2<'_, f64>,
    right: ArrayView2<'_, f64>,
) -> Mat<f64> {
    let mut out = Mat::zeros(left.nrows(), right.nrows());
    let sides = [left.view(), right.view()];
    Gram::new(Part::Full, sides, 0).fill(kernel, sides, out.as_mut());
    out
}

/// The prior variance at each row.
pub fn variances(kernel: &dyn Kernel, inputs: ArrayView2<'_, f64>) -> Array1<f64> {
    let mut out = Mat::zeros(inputs.nrows(), 1);
    Gram::new(Part::Diagonal, [inputs; 2], 0).fill(kernel, [inputs; 2], out.as_mut());
    to_array(&out)
}
