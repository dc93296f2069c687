//! Multiples, sums and products of kernels. [`KernelExt`](super::KernelExt) builds them.

use ndarray::{ArrayView2, s};
use serde::{Deserialize, Serialize};

use super::{Block, Gradient, Kernel, gram};
use crate::numeric::scratch::Scratch;
use crate::{Param, Parameterized, Prior, Result, Sample};

/// A kernel times a variance.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Scale<K> {
    /// The multiplier.
    pub variance: Param,
    /// The kernel that is multiplied.
    pub kernel: Box<K>,
}

impl<K: Kernel> Parameterized for Scale<K> {
    fn params(&self) -> Vec<&Param> {
        std::iter::once(&self.variance).chain(self.kernel.params()).collect()
    }

    fn params_mut(&mut self) -> Vec<&mut Param> {
        std::iter::once(&mut self.variance).chain(self.kernel.params_mut()).collect()
    }

    fn initialize(&mut self, sample: Sample<'_>) {
        const PROBED_ROWS: usize = 128;
        self.kernel.initialize(Sample { variance: 1.0, ..sample });
        let step = sample.inputs.nrows().div_ceil(PROBED_ROWS).max(1);
        let probe = sample.inputs.slice(s![..;step, ..]);
        self.variance.initialize(Prior::Flat, || {
            // An invalid kernel cannot be evaluated; the check that follows reports it.
            let size = self.kernel.check(probe).map(|()| gram::variances(&*self.kernel, probe));
            let size = size.ok().and_then(|sizes| sizes.mean()).filter(|size| size.is_normal());
            vec![sample.variance / size.unwrap_or(1.0)]
        });
    }

    fn check(&self, inputs: ArrayView2<'_, f64>) -> Result<()> {
        self.variance.check("kernel variances", 1)?;
        self.kernel.check(inputs)
    }
}

impl<K: Kernel> Kernel for Scale<K> {
    fn add_block(&self, block: Block<'_>, scale: f64, out: &mut [f64]) {
        block.operand(0).add(&*self.kernel, scale * self.variance.value(), out);
    }

    fn add_gradient(&self, block: Block, weights: &[f64], scale: f64, mut out: Gradient) -> f64 {
        let (variance, inner) = (self.variance.value(), out.part(1..out.params.len()));
        let total = block.operand(0).add_gradient(&*self.kernel, weights, scale * variance, inner);
        out.params[0] += scale * total;
        variance * total
    }
}

/// The sum of two kernels.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sum<A, B>(pub Box<A>, pub Box<B>);

/// The product of two kernels.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Product<A, B>(pub Box<A>, pub Box<B>);

/// Passes [`Parameterized`] on to two operands, between which `$share` divides the variance.
macro_rules! pair_of_kernels {
    ($name:ident, $share:expr) => {
        impl<A: Kernel, B: Kernel> Parameterized for $name<A, B> {
            fn params(&self) -> Vec<&Param> {
                self.0.params().into_iter().chain(self.1.params()).collect()
            }

            fn params_mut(&mut self) -> Vec<&mut Param> {
                self.0.params_mut().into_iter().chain(self.1.params_mut()).collect()
            }

            fn initialize(&mut self, sample: Sample<'_>) {
                let variance = $share(sample.variance);
                let mut seeds = fastrand::Rng::with_seed(sample.seed);
                self.0.initialize(Sample { variance, seed: seeds.u64(..), ..sample });
                self.1.initialize(Sample { variance, seed: seeds.u64(..), ..sample });
            }

            fn check(&self, inputs: ArrayView2<'_, f64>) -> Result<()> {
                self.0.check(inputs).and_then(|()| self.1.check(inputs))
            }
        }
    };
}

pair_of_kernels!(Sum, |variance: f64| variance / 2.0);
pair_of_kernels!(Product, f64::sqrt);

impl<A: Kernel, B: Kernel> Kernel for Sum<A, B> {
    fn add_block(&self, block: Block<'_>, scale: f64, out: &mut [f64]) {
        block.operand(0).add(&*self.0, scale, out);
        block.operand(1).add(&*self.1, scale, out);
    }

    fn add_gradient(&self, block: Block, weights: &[f64], scale: f64, mut out: Gradient) -> f64 {
        let (split, end) = (self.0.value_count(), out.params.len());
        block.operand(0).add_gradient(&*self.0, weights, scale, out.part(0..split))
            + block.operand(1).add_gradient(&*self.1, weights, scale, out.part(split..end))
    }
}

impl<A: Kernel, B: Kernel> Kernel for Product<A, B> {
    fn add_block(&self, block: Block<'_>, scale: f64, out: &mut [f64]) {
        let (first, second) =
            (block.operand(0).values(&*self.0), block.operand(1).values(&*self.1));
        for ((out, first), second) in out.iter_mut().zip(&*first).zip(&*second) {
            *out += scale * first * second;
        }
    }

    fn add_gradient(&self, block: Block, weights: &[f64], scale: f64, mut out: Gradient) -> f64 {
        let (split, end) = (self.0.value_count(), out.params.len());
        let weighted = |mut values: Scratch| {
            values.iter_mut().zip(weights).for_each(|(value, weight)| *value *= weight);
            values
        };
        let (first, second) = (block.operand(0), block.operand(1));
        first.add_gradient(&*self.0, &weighted(second.values(&*self.1)), scale, out.part(0..split));
        second.add_gradient(
            &*self.1,
            &weighted(first.values(&*self.0)),
            scale,
            out.part(split..end),
        )
    }
}
