//! Kernels made of dot products. None has a hyperparameter; scale them to learn a variance.

use faer::{MatMut, MatRef};
use ndarray::ArrayViewMut2;
use serde::{Deserialize, Serialize};

use super::distance::margins;
use super::{Block, Gradient, Kernel};
use crate::Parameterized;
use crate::numeric::product::add_in_tile;
use crate::numeric::scratch::Scratch;
use crate::numeric::simd::dot;

/// A covariance of one between all rows: an unknown offset.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
pub struct Constant;

impl Parameterized for Constant {}

impl Kernel for Constant {
    fn add_block(&self, _: Block<'_>, scale: f64, out: &mut [f64]) {
        out.iter_mut().for_each(|value| *value += scale);
    }

    fn add_gradient(&self, _: Block<'_>, weights: &[f64], _: f64, _: Gradient<'_>) -> f64 {
        weights.iter().sum()
    }
}

/// `a·b`: Bayesian linear regression through the origin.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
pub struct Linear;

impl Parameterized for Linear {}

impl Kernel for Linear {
    fn add_block(&self, block: Block<'_>, scale: f64, out: &mut [f64]) {
        let ((rows, columns), [a, b]) = (block.shape(), [block.a, block.b].map(Scratch::copy_of));
        let out = MatMut::from_row_major_slice_mut(out, rows, columns);
        add_in_tile(out, scale, a.mat(), b.mat().transpose());
    }

    fn add_gradient(&self, block: Block, weights: &[f64], scale: f64, out: Gradient) -> f64 {
        if let Some(mut inputs) = out.inputs {
            pull_back_products(block, weights, scale, &mut inputs);
        }
        dot(weights, &Block::new(block.a, block.b).values(self))
    }
}

/// Adds the derivatives of `scale * Σ weights * a·b` in `a` and `b`.
fn pull_back_products(
    block: Block,
    weights: &[f64],
    scale: f64,
    out: &mut [ArrayViewMut2<f64>; 2],
) {
    let (rows, columns) = block.shape();
    let weights = MatRef::from_row_major_slice(weights, rows, columns);
    for (out, (weights, other)) in
        out.iter_mut().zip([(weights, block.b), (weights.transpose(), block.a)])
    {
        let mut pulled = Scratch::zeros(out.dim());
        add_in_tile(pulled.mat_mut(), 1.0, weights, Scratch::copy_of(other).mat());
        out.scaled_add(scale, &pulled.view());
    }
}

/// `a·b / (a·a + b·b - a·b)`: the Jaccard index of binary fingerprints, extended to real vectors.
/// Two rows of zeros have similarity one.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
pub struct Tanimoto;

impl Tanimoto {
    fn overlaps(block: Block<'_>) -> Overlaps {
        let sizes = [block.a, block.b].map(|side| side.outer_iter().map(|x| x.dot(&x)).collect());
        Overlaps { shared: Block::new(block.a, block.b).values(&Linear), sizes }
    }
}

impl Parameterized for Tanimoto {}

impl Kernel for Tanimoto {
    fn add_block(&self, block: Block<'_>, scale: f64, out: &mut [f64]) {
        Self::overlaps(block).add_similarities(scale, out);
    }

    fn add_gradient(&self, block: Block, weights: &[f64], scale: f64, out: Gradient) -> f64 {
        let (total, slopes) = Self::overlaps(block).pull_back(weights);
        if let Some(mut inputs) = out.inputs {
            pull_back_products(block, &slopes.shared, scale, &mut inputs);
            for ((mut out, own), by_size) in
                inputs.into_iter().zip([block.a, block.b]).zip(slopes.sizes)
            {
                for ((mut out, own), slope) in out.outer_iter_mut().zip(own.rows()).zip(by_size) {
                    out.scaled_add(2.0 * scale * slope, &own);
                }
            }
        }
        total
    }
}

/// The ingredients of a Tanimoto similarity, `shared / (size_a + size_b - shared)`.
pub(super) struct Overlaps {
    pub shared: Scratch,
    pub sizes: [Vec<f64>; 2],
}

impl Overlaps {
    pub fn add_similarities(&self, scale: f64, out: &mut [f64]) {
        let [a_sizes, b_sizes] = &self.sizes;
        let rows = out.chunks_exact_mut(b_sizes.len()).zip(self.shared.rows());
        for ((out, shared), a_size) in rows.zip(a_sizes) {
            for ((out, shared), b_size) in out.iter_mut().zip(shared).zip(b_sizes) {
                let union = a_size + b_size - shared;
                *out += scale * if union == 0.0 { 1.0 } else { shared / union };
            }
        }
    }

    /// `Σ weights * similarities`, and its derivative in each ingredient.
    pub fn pull_back(mut self, weights: &[f64]) -> (f64, Self) {
        let [a_sizes, b_sizes] = &self.sizes;
        let mut by_size = Scratch::zeros((a_sizes.len(), b_sizes.len()));
        let mut total = 0.0;
        for (index, (shared, weight)) in self.shared.iter_mut().zip(weights).enumerate() {
            let union = a_sizes[index / b_sizes.len()] + b_sizes[index % b_sizes.len()] - *shared;
            if union == 0.0 {
                total += weight;
                continue;
            }
            let similarity = *shared / union;
            total += weight * similarity;
            by_size[index] = -weight * similarity / union;
            *shared = weight * (1.0 + similarity) / union;
        }
        (total, Self { shared: self.shared, sizes: margins(&by_size).into() })
    }
}
