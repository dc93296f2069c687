//! Dropout from a seed of its own, where burn's draws on a global generator.

use burn::backend::flex::FlexTensor;
use burn::tensor::Tensor;

use super::kernel::{Kernel, vectorised};

/// The source of one forward pass's masks.
pub(crate) struct Dropout {
    rate: f64,
    seeds: fastrand::Rng,
}

impl Dropout {
    pub fn new(rate: f64, seed: u64) -> Self {
        Self { rate, seeds: fastrand::Rng::with_seed(seed) }
    }

    pub fn off() -> Self {
        Self::new(0.0, 0)
    }

    pub fn apply(&mut self, x: Tensor<2>) -> Tensor<2> {
        if self.rate == 0.0 { x } else { self.mask().apply([x]) }
    }

    pub(super) fn mask(&mut self) -> Mask {
        let threshold = (self.rate * f64::from(u32::MAX)) as u32;
        Mask { seed: self.seeds.u32(..), threshold, scale: (1.0 - self.rate).recip() as f32 }
    }
}

/// A mask that is a hash of each entry's index, so that it vectorises and need not be stored.
#[derive(Debug, Clone, Copy)]
pub(super) struct Mask {
    seed: u32,
    threshold: u32,
    scale: f32,
}

impl Mask {
    /// Zero if the entry is dropped, and otherwise what keeps its expected value.
    #[inline(always)]
    pub fn factor(self, index: usize) -> f32 {
        // The finaliser of MurmurHash3.
        let mut hash = self.seed.wrapping_add(index as u32);
        hash = (hash ^ (hash >> 16)).wrapping_mul(0x85eb_ca6b);
        hash = (hash ^ (hash >> 13)).wrapping_mul(0xc2b2_ae35);
        if hash >= self.threshold { self.scale } else { 0.0 }
    }

    pub fn multiply(self, values: &mut [f32]) {
        if self.threshold > 0 {
            multiply(self, values);
        }
    }
}

vectorised! {
    fn multiply(mask: Mask, values: &mut [f32]) {
        for (index, value) in values.iter_mut().enumerate() {
            *value *= mask.factor(index);
        }
    }
}

impl Kernel<1> for Mask {
    type Tape = ();

    fn forward(&self, [mut x]: [FlexTensor; 1]) -> (FlexTensor, ()) {
        self.multiply(x.storage_mut());
        (x, ())
    }

    fn backward(&self, (): (), gradient: FlexTensor) -> [FlexTensor; 1] {
        [self.forward([gradient]).0]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn masks_drop_their_share_independently_and_keep_the_mean() {
        const COUNT: usize = 100_000;
        let mut dropout = Dropout::new(0.3, 1);
        let (first, second) = (dropout.mask(), dropout.mask());
        let mean = |of: &dyn Fn(usize) -> f32| (0..COUNT).map(of).sum::<f32>() / COUNT as f32;
        assert!((mean(&|n| f32::from(first.factor(n) == 0.0)) - 0.3).abs() < 0.01);
        assert!((mean(&|n| first.factor(n)) - 1.0).abs() < 0.01);
        assert!((mean(&|n| first.factor(n) * first.factor(n + 1)) - 1.0).abs() < 0.02);
        assert!((mean(&|n| first.factor(n) * second.factor(n)) - 1.0).abs() < 0.02);
    }
}
