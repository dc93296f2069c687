//! A kernel on a subset of the input columns.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, Axis, CowArray, Ix2, s};
use serde::{Deserialize, Serialize};

use super::{Block, Gradient, Kernel};
use crate::error::{Result, check_index, check_not_empty};
use crate::{Param, Parameterized, Sample};

/// A kernel that sees only some columns. See [`KernelExt::on_columns`](super::KernelExt::on_columns).
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Columns<K> {
    /// Runs of adjacent columns. A single run is viewed without copying.
    runs: Vec<Range<usize>>,
    kernel: Box<K>,
}

impl<K> Columns<K> {
    pub(super) fn new(kernel: K, columns: impl IntoIterator<Item = usize>) -> Self {
        let mut runs: Vec<Range<usize>> = Vec::new();
        for column in columns {
            let end = column.saturating_add(1);
            match runs.last_mut() {
                Some(run) if run.end == column => run.end = end,
                _ => runs.push(column..end),
            }
        }
        Self { runs, kernel: Box::new(kernel) }
    }

    pub(super) fn map<L>(self, convert: impl FnOnce(K) -> L) -> Columns<L> {
        Columns { runs: self.runs, kernel: Box::new(convert(*self.kernel)) }
    }

    /// The kernel inside.
    pub fn kernel(&self) -> &K {
        &self.kernel
    }

    /// The columns that it sees, in order.
    pub fn columns(&self) -> impl Iterator<Item = usize> {
        self.runs.iter().cloned().flatten()
    }

    fn check_columns(&self, width: usize) -> Result<()> {
        check_not_empty("columns in a kernel's subset", self.runs.len())?;
        self.runs.iter().try_for_each(|run| {
            check_not_empty("columns in a kernel's subset", run.len())?;
            check_index("input column", run.end - 1, width)
        })
    }

    fn select<'a>(&self, inputs: ArrayView2<'a, f64>) -> CowArray<'a, f64, Ix2> {
        if let [run] = &self.runs[..] {
            return inputs.slice_move(s![.., run.clone()]).into();
        }
        let columns: Vec<usize> = self.columns().collect();
        Array2::from_shape_fn((inputs.nrows(), columns.len()), |(i, j)| inputs[[i, columns[j]]])
            .into()
    }
}

impl<K: Kernel> Parameterized for Columns<K> {
    fn params(&self) -> Vec<&Param> {
        self.kernel.params()
    }

    fn params_mut(&mut self) -> Vec<&mut Param> {
        self.kernel.params_mut()
    }

    fn initialize(&mut self, sample: Sample<'_>) {
        if self.check_columns(sample.inputs.ncols()).is_ok() {
            let inputs = self.select(sample.inputs);
            self.kernel.initialize(Sample { inputs: inputs.view(), ..sample });
        }
    }

    fn check(&self, inputs: ArrayView2<'_, f64>) -> Result<()> {
        self.check_columns(inputs.ncols())?;
        self.kernel.check(self.select(inputs).view())
    }
}

impl<K: Kernel> Kernel for Columns<K> {
    fn add_block(&self, block: Block<'_>, scale: f64, out: &mut [f64]) {
        let (a, b) = (self.select(block.a), self.select(block.b));
        block.operand(0).with_inputs(a.view(), b.view()).add(&*self.kernel, scale, out);
    }

    fn add_gradient(&self, block: Block, weights: &[f64], scale: f64, out: Gradient) -> f64 {
        let (a, b) = (self.select(block.a), self.select(block.b));
        let block = block.operand(0).with_inputs(a.view(), b.view());
        let Some(wide) = out.inputs else {
            return block.add_gradient(&*self.kernel, weights, scale, out);
        };
        let mut narrow = [Array2::zeros(a.dim()), Array2::zeros(b.dim())];
        let inputs = Some(narrow.each_mut().map(|side| side.view_mut()));
        let inner = Gradient { params: out.params, inputs };
        let total = block.add_gradient(&*self.kernel, weights, scale, inner);
        for (mut wide, narrow) in wide.into_iter().zip(&narrow) {
            for (column, values) in self.columns().zip(narrow.axis_iter(Axis(1))) {
                wide.column_mut(column).scaled_add(1.0, &values);
            }
        }
        total
    }
}
