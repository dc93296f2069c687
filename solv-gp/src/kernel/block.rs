//! What a kernel is handed: two sets of rows, and somewhere to add derivatives.

use std::cell::{Cell, OnceCell};
use std::ops::Range;

use ndarray::{ArrayView1, ArrayView2, ArrayViewMut2, Axis};

use super::Kernel;
use crate::numeric::scratch::Scratch;
use crate::numeric::simd::{add_scaled, dot};

/// The rows between which covariances are wanted. Neither set is empty.
///
/// A kernel that wraps others passes each a [`Block::new`], never its own block, which carries
/// values remembered for its own place in the expression.
#[derive(Debug, Clone, Copy)]
pub struct Block<'a> {
    /// The inputs of the result's rows.
    pub a: ArrayView2<'a, f64>,
    /// The inputs of the result's columns.
    pub b: ArrayView2<'a, f64>,
    /// Whether `a` and `b` are the same rows, and entries below the diagonal will be ignored.
    pub(super) upper_only: bool,
    memo: Option<(&'a Memo, &'a Cell<usize>)>,
}

/// One block's values for each sub-kernel with nothing to learn, shaped like the expression.
#[derive(Debug, Default)]
pub(super) struct Memo {
    values: OnceCell<Option<Vec<f64>>>,
    operands: OnceCell<Box<[Memo; 2]>>,
}

impl<'a> Block<'a> {
    /// The block between the rows of `a` and those of `b`.
    pub fn new(a: ArrayView2<'a, f64>, b: ArrayView2<'a, f64>) -> Self {
        Self { a, b, upper_only: false, memo: None }
    }

    /// The numbers of rows and columns in the result.
    pub fn shape(&self) -> (usize, usize) {
        (self.a.nrows(), self.b.nrows())
    }

    /// A point to subtract from both sides before multiplying them, so that distant data keep their
    /// digits. `b` is the training side, so it does not depend on the batch being predicted.
    pub(super) fn origin(&self) -> ArrayView1<'a, f64> {
        self.b.index_axis_move(Axis(0), self.b.nrows() / 2)
    }

    /// Lets the block keep up to `allowance` sub-kernels' values in `memo`.
    pub(super) fn remembering(self, memo: &'a Memo, allowance: &'a Cell<usize>) -> Self {
        Self { memo: Some((memo, allowance)), ..self }
    }

    /// The same place in the expression, with other views of the rows.
    pub(super) fn with_inputs<'b>(self, a: ArrayView2<'b, f64>, b: ArrayView2<'b, f64>) -> Block<'b>
    where
        'a: 'b,
    {
        Block { a, b, upper_only: self.upper_only, memo: self.memo }
    }

    /// The block for the first or second operand of a composite kernel.
    pub(super) fn operand(self, index: usize) -> Self {
        let descend = |(memo, allowance): (&'a Memo, _)| {
            (&memo.operands.get_or_init(Box::default)[index], allowance)
        };
        Self { memo: self.memo.map(descend), ..self }
    }

    /// [`Kernel::add_block`], from memory if possible.
    pub(super) fn add(self, kernel: &dyn Kernel, scale: f64, out: &mut [f64]) {
        match self.remembered(kernel) {
            Some(values) => add_scaled(out, scale, values),
            None => kernel.add_block(self, scale, out),
        }
    }

    pub(super) fn values(self, kernel: &dyn Kernel) -> Scratch {
        let mut values = Scratch::zeros(self.shape());
        self.add(kernel, 1.0, &mut values);
        values
    }

    /// [`Kernel::add_gradient`], skipping derivatives that nobody needs.
    pub(super) fn add_gradient(
        self,
        kernel: &dyn Kernel,
        weights: &[f64],
        scale: f64,
        gradient: Gradient<'_>,
    ) -> f64 {
        if gradient.inputs.is_some() || !is_frozen(kernel) {
            return kernel.add_gradient(self, weights, scale, gradient);
        }
        match self.remembered(kernel) {
            Some(values) => dot(weights, values),
            None => dot(weights, &self.values(kernel)),
        }
    }

    fn remembered(self, kernel: &dyn Kernel) -> Option<&'a [f64]> {
        let (memo, allowance) = self.memo?;
        let compute = || {
            (allowance.get() > 0 && is_frozen(kernel)).then(|| {
                allowance.set(allowance.get() - 1);
                Block::new(self.a, self.b).values(kernel).to_vec()
            })
        };
        memo.values.get_or_init(compute).as_deref()
    }
}

fn is_frozen(kernel: &dyn Kernel) -> bool {
    kernel.params().iter().all(|param| param.is_fixed())
}

/// Where a kernel adds its derivatives.
#[derive(Debug)]
pub struct Gradient<'a> {
    /// One entry for each value of [`params`](crate::Parameterized::params), in their order.
    pub params: &'a mut [f64],
    /// Arrays shaped like the block's `a` and `b`, if derivatives in the inputs are wanted.
    pub inputs: Option<[ArrayViewMut2<'a, f64>; 2]>,
}

impl Gradient<'_> {
    /// The gradient for a wrapped kernel, whose values are those in `range`.
    pub fn part(&mut self, range: Range<usize>) -> Gradient<'_> {
        let inputs = self.inputs.as_mut().map(|[a, b]| [a.view_mut(), b.view_mut()]);
        Gradient { params: &mut self.params[range], inputs }
    }
}
