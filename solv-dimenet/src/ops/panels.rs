//! Laying weights out for the cache.

use super::product::{Product, Rows, rows};

/// Values in a vector of the widest instruction set, and in a cache line.
const LINE: usize = 16;

/// A reusable buffer that starts on a cache line, so that no vector straddles two.
#[derive(Default)]
pub(super) struct Scratch(Vec<f32>);

impl Scratch {
    /// `len` values, which are whatever was left there.
    pub fn take(&mut self, len: usize) -> &mut [f32] {
        self.0.resize(self.0.len().max(len + LINE), 0.0);
        let start = self.0.as_ptr().align_offset(LINE * size_of::<f32>()).min(LINE);
        &mut self.0[start..start + len]
    }
}

/// A right factor that is used for many rows, copied into narrow panels that each fit the cache.
pub(super) struct Panels<'a> {
    values: &'a [f32],
    depth: usize,
    width: usize,
}

impl<'a> Panels<'a> {
    const WIDTH: usize = 2 * LINE;

    /// Of `matrix`, whose rows have `width` values.
    pub fn new(matrix: &[f32], width: usize, scratch: &'a mut Scratch) -> Self {
        let depth = matrix.len() / width;
        let values = scratch.take(depth * width.next_multiple_of(Self::WIDTH));
        let (packed, _) = values.as_chunks_mut::<{ 2 * LINE }>();
        for (step, row) in matrix.chunks_exact(width).enumerate() {
            let (whole, rest) = row.as_chunks();
            for (panel, part) in whole.iter().enumerate() {
                packed[panel * depth + step] = *part;
            }
            if !rest.is_empty() {
                packed[whole.len() * depth + step][..rest.len()].copy_from_slice(rest);
            }
        }
        Self { values, depth, width }
    }

    /// Of the transpose of `matrix`, whose rows have `depth` values.
    pub fn transposed(matrix: &[f32], depth: usize, scratch: &'a mut Scratch) -> Self {
        let width = matrix.len() / depth;
        let values = scratch.take(depth * width.next_multiple_of(Self::WIDTH));
        let panels = values.as_chunks_mut::<{ 2 * LINE }>().0.chunks_exact_mut(depth);
        for (panel, rows) in panels.zip(matrix.chunks(Self::WIDTH * depth)) {
            for (column, row) in (0..Self::WIDTH).zip(rows.chunks_exact(depth)) {
                for (packed, &value) in panel.iter_mut().zip(row) {
                    packed[column] = value;
                }
            }
        }
        Self { values, depth, width }
    }

    /// Sets `output` to `left` times this matrix, plus `addend`.
    pub fn multiply(&self, output: &mut [f32], left: &[f32], addend: Option<Rows<&[f32]>>) {
        let Self { values, depth, width } = *self;
        let columns = (0..width).step_by(Self::WIDTH);
        for (column, panel) in columns.zip(values.chunks_exact(depth * Self::WIDTH)) {
            let mut product =
                Product::new(left.len() / depth, depth, Self::WIDTH.min(width - column));
            if let Some(addend) = addend {
                product = product.plus(rows(&addend.values[column..], addend.stride));
            }
            product.run(
                rows(&mut output[column..], width),
                rows(left, depth),
                rows(panel, Self::WIDTH),
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ops::product::tests::{WIDTHS, factors, flat};

    #[test]
    fn panels_match_ndarray() {
        let (mut first, mut second) = Default::default();
        for width in WIDTHS {
            let [left, right] = factors(9, width);
            let plain = Panels::new(&flat(right.view()), width, &mut first);
            for panels in [plain, Panels::transposed(&flat(right.t()), 5, &mut second)] {
                let mut output = vec![f32::NAN; 9 * width];
                panels.multiply(&mut output, &flat(left.view()), None);
                assert_eq!(output, flat(left.dot(&right).view()));
            }
        }
    }
}
