//! The buffers of an objective, and the memory that they take.

use ndarray::ArrayView2;

use super::exact::ExactEngine;
use super::sparse::SparseEngine;
use crate::numeric::memory;
use crate::{Inference, Result};

pub struct Workspace {
    pub rows: usize,
    /// Whether it keeps the matrices of frozen kernels, and so suits only the training rows.
    pub remembers: bool,
    pub engine: Engine,
}

pub enum Engine {
    Exact(Box<ExactEngine>),
    Sparse(Box<SparseEngine>),
}

impl Workspace {
    pub fn new(
        inference: Inference,
        inducing: ArrayView2<'_, f64>,
        inputs: ArrayView2<'_, f64>,
        remembers: bool,
        memory_limit: Option<usize>,
    ) -> Result<Self> {
        let rows = inputs.nrows();
        let footprint = Footprint::of(inference, rows, inducing.nrows());
        memory::check(rows, footprint.buffers, memory_limit)?;
        let allowance = if remembers { footprint.allowance(memory_limit) } else { 0 };
        let engine = match inference {
            Inference::Exact => Engine::Exact(Box::new(ExactEngine::new(inputs, allowance))),
            _ => Engine::Sparse(Box::new(SparseEngine::new(inducing, inputs, allowance))),
        };
        Ok(Self { rows, remembers, engine })
    }
}

/// The memory that evaluating an objective takes, in bytes.
pub struct Footprint {
    pub buffers: usize,
    /// The size of one remembered sub-kernel.
    remembered: usize,
}

impl Footprint {
    pub fn of(inference: Inference, rows: usize, inducing: usize) -> Self {
        let (tall, square) = SparseEngine::MATRICES;
        match inference {
            Inference::Exact => Self {
                buffers: memory::matrices(ExactEngine::MATRICES, rows, rows),
                remembered: memory::matrices(1, rows, rows) / 2,
            },
            Inference::Sparse | Inference::Variational => Self {
                buffers: memory::matrices(tall, inducing, rows)
                    .saturating_add(memory::matrices(square, inducing, inducing)),
                remembered: memory::matrices(1, inducing, rows + inducing),
            },
        }
    }

    /// How many sub-kernels may be remembered: as many as fill half of the memory left.
    fn allowance(&self, limit: Option<usize>) -> usize {
        let spare = limit.unwrap_or_else(memory::available).saturating_sub(self.buffers);
        spare / 2 / self.remembered.max(1)
    }
}
