//! Temporary matrices whose memory is reused.
//!
//! Allocators hand blocks of this size back to the operating system, and the page faults of
//! getting them again cost more than the arithmetic done in them.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};
use std::slice::{ChunksExact, ChunksExactMut};

use faer::{MatMut, MatRef};
use ndarray::{ArrayView2, ArrayViewMut2};

use super::simd::LANES;

/// Larger buffers are freed, so that an idle thread holds little memory.
const MAX_POOLED_LEN: usize = 1 << 18;

thread_local! {
    static POOL: RefCell<Vec<Vec<f64>>> = const { RefCell::new(Vec::new()) };
}

/// A row-major matrix, borrowed from this thread's pool until it is dropped.
pub struct Scratch {
    buffer: Vec<f64>,
    /// Where the matrix starts: on a cache line, so that no vector load straddles two.
    start: usize,
    shape: (usize, usize),
}

impl Scratch {
    pub fn zeros(shape: (usize, usize)) -> Self {
        let mut buffer = POOL.with_borrow_mut(Vec::pop).unwrap_or_default();
        buffer.clear();
        buffer.reserve(shape.0 * shape.1 + LANES);
        let start = buffer.as_ptr().align_offset(size_of::<[f64; LANES]>()).min(LANES);
        buffer.resize(start + shape.0 * shape.1, 0.0);
        Self { buffer, start, shape }
    }

    pub fn copy_of(source: ArrayView2<'_, f64>) -> Self {
        let mut copy = Self::zeros(source.dim());
        copy.view_mut().assign(&source);
        copy
    }

    pub fn rows(&self) -> ChunksExact<'_, f64> {
        self.chunks_exact(self.shape.1)
    }

    pub fn rows_mut(&mut self) -> ChunksExactMut<'_, f64> {
        let columns = self.shape.1;
        self.chunks_exact_mut(columns)
    }

    pub fn row(&self, index: usize) -> &[f64] {
        &self[index * self.shape.1..][..self.shape.1]
    }

    pub fn mat(&self) -> MatRef<'_, f64> {
        MatRef::from_row_major_slice(self, self.shape.0, self.shape.1)
    }

    pub fn mat_mut(&mut self) -> MatMut<'_, f64> {
        let (rows, columns) = self.shape;
        MatMut::from_row_major_slice_mut(self, rows, columns)
    }

    pub fn view(&self) -> ArrayView2<'_, f64> {
        ArrayView2::from_shape(self.shape, self).expect("the length matches the shape")
    }

    pub fn view_mut(&mut self) -> ArrayViewMut2<'_, f64> {
        ArrayViewMut2::from_shape(self.shape, self).expect("the length matches the shape")
    }
}

impl Deref for Scratch {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        &self.buffer[self.start..]
    }
}

impl DerefMut for Scratch {
    fn deref_mut(&mut self) -> &mut [f64] {
        &mut self.buffer[self.start..]
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if self.buffer.capacity() <= MAX_POOLED_LEN {
            POOL.with_borrow_mut(|pool| pool.push(std::mem::take(&mut self.buffer)));
        }
    }
}
