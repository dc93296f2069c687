//! Dense layers that finish a few rows at a time, while those are still in cache.

use std::cell::RefCell;
use std::ops::Range;

use burn::backend::flex::FlexTensor;
use burn::tensor::Tensor;
use burn::tensor::activation::silu;

use super::panels::{Panels, Scratch};
use super::product::{Product, rows};
use super::silu::activate;
use super::simd::{add_rows, append_products, set_to_products};
use super::{Operation, matrix, width};

const CHUNK_ROWS: usize = 48;

thread_local! {
    /// For a layer's packed weight and for one chunk. Every layer reuses them, so they stay in cache.
    static SCRATCH: RefCell<[Scratch; 2]> = RefCell::default();
}

/// `x · weight`, of `[x, weight]`.
#[derive(Debug, Clone)]
pub(crate) struct Linear;

impl Operation<2> for Linear {
    fn plain(&self, [x, weight]: [Tensor<2>; 2]) -> Tensor<2> {
        x.matmul(weight)
    }

    fn forward(&self, [x, weight]: &[FlexTensor; 2], _: Option<&mut Vec<f32>>) -> FlexTensor {
        product(x, weight, None, |output, chunk, _| output.extend_from_slice(chunk))
    }

    fn backward(
        &self,
        [x, weight]: &[FlexTensor; 2],
        _: &[f32],
        gradient: FlexTensor,
    ) -> [FlexTensor; 2] {
        product_gradients(x, weight, |chunk, span| chunk.copy_from_slice(&gradient.storage()[span]))
    }
}

/// `(x · weight) ∘ factor`, of `[x, weight, factor]`.
#[derive(Debug, Clone)]
pub(crate) struct Modulated;

impl Operation<3> for Modulated {
    fn plain(&self, [x, weight, factor]: [Tensor<2>; 3]) -> Tensor<2> {
        x.matmul(weight) * factor
    }

    fn forward(
        &self,
        [x, weight, factor]: &[FlexTensor; 3],
        _: Option<&mut Vec<f32>>,
    ) -> FlexTensor {
        product(x, weight, None, |output, chunk, span| {
            append_products(output, chunk, &factor.storage()[span])
        })
    }

    fn backward(
        &self,
        [x, weight, factor]: &[FlexTensor; 3],
        _: &[f32],
        gradient: FlexTensor,
    ) -> [FlexTensor; 3] {
        let [of_x, of_weight] = product_gradients(x, weight, |chunk, span| {
            set_to_products(chunk, &gradient.storage()[span.clone()], &factor.storage()[span]);
        });
        [of_x, of_weight, self.forward(&[x.clone(), weight.clone(), gradient], None)]
    }
}

/// `silu(x · weight + bias)` of `[x, weight, bias]`, plus `skip` if that follows them. The bias is
/// one row, or a row for each of `x`.
#[derive(Debug, Clone)]
pub(crate) struct Activated;

impl Operation<3> for Activated {
    fn plain(&self, [x, weight, bias]: [Tensor<2>; 3]) -> Tensor<2> {
        silu(x.matmul(weight) + bias)
    }

    fn forward(
        &self,
        [x, weight, bias]: &[FlexTensor; 3],
        slopes: Option<&mut Vec<f32>>,
    ) -> FlexTensor {
        activated([x, weight, bias], None, slopes)
    }

    fn backward(
        &self,
        [x, weight, bias]: &[FlexTensor; 3],
        slopes: &[f32],
        gradient: FlexTensor,
    ) -> [FlexTensor; 3] {
        let mut of_bias = vec![0.0; bias.storage::<f32>().len()];
        let [of_x, of_weight] = product_gradients(x, weight, |chunk, span| {
            set_to_products(chunk, &gradient.storage()[span.clone()], &slopes[span.clone()]);
            add_rows(&mut of_bias[bias_span(bias, span)], chunk);
        });
        [of_x, of_weight, matrix(of_bias, width(bias))]
    }
}

impl Operation<4> for Activated {
    fn plain(&self, [x, weight, bias, skip]: [Tensor<2>; 4]) -> Tensor<2> {
        self.plain([x, weight, bias]) + skip
    }

    fn forward(
        &self,
        [x, weight, bias, skip]: &[FlexTensor; 4],
        slopes: Option<&mut Vec<f32>>,
    ) -> FlexTensor {
        activated([x, weight, bias], Some(skip), slopes)
    }

    fn backward(
        &self,
        [layer @ .., _]: &[FlexTensor; 4],
        slopes: &[f32],
        gradient: FlexTensor,
    ) -> [FlexTensor; 4] {
        let [of_x, of_weight, of_bias] = self.backward(layer, slopes, gradient.clone());
        [of_x, of_weight, of_bias, gradient]
    }
}

fn activated(
    [x, weight, bias]: [&FlexTensor; 3],
    skip: Option<&FlexTensor>,
    mut slopes: Option<&mut Vec<f32>>,
) -> FlexTensor {
    if let Some(slopes) = &mut slopes {
        slopes.reserve_exact(height(x) * width(weight));
    }
    product(x, weight, Some(bias), |output, chunk, span| {
        activate(output, slopes.as_deref_mut(), chunk, skip.map(|skip| &skip.storage()[span]));
    })
}

/// The part of `bias` that goes with this span of the output.
fn bias_span(bias: &FlexTensor, span: Range<usize>) -> Range<usize> {
    if height(bias) == 1 { 0..width(bias) } else { span }
}

/// Shows `append` each chunk of `x · weight + bias` and its span, to extend the output with.
fn product(
    x: &FlexTensor,
    weight: &FlexTensor,
    bias: Option<&FlexTensor>,
    mut append: impl FnMut(&mut Vec<f32>, &[f32], Range<usize>),
) -> FlexTensor {
    let (inputs, outputs) = (width(x), width(weight));
    let mut output = Vec::with_capacity(height(x) * outputs);
    SCRATCH.with_borrow_mut(|[panels, chunk]| {
        let weight = Panels::new(weight.storage(), outputs, panels);
        for x in x.storage::<f32>().chunks(CHUNK_ROWS * inputs) {
            let span = output.len()..output.len() + x.len() / inputs * outputs;
            let bias = bias.map(|bias| {
                let stride = if height(bias) == 1 { 0 } else { outputs };
                rows(&bias.storage()[bias_span(bias, span.clone())], stride)
            });
            let chunk = chunk.take(span.len());
            weight.multiply(chunk, x, bias);
            append(&mut output, chunk, span);
        }
    });
    matrix(output, outputs)
}

/// The gradients of both factors of `x · weight`. `fill` writes each chunk of the product's.
fn product_gradients(
    x: &FlexTensor,
    weight: &FlexTensor,
    mut fill: impl FnMut(&mut [f32], Range<usize>),
) -> [FlexTensor; 2] {
    let (inputs, outputs) = (width(x), width(weight));
    let mut of_x = Vec::with_capacity(height(x) * inputs);
    let mut of_weight = vec![0.0; inputs * outputs];
    SCRATCH.with_borrow_mut(|[panels, of_product]| {
        let transposed = Panels::transposed(weight.storage(), outputs, panels);
        for x in x.storage::<f32>().chunks(CHUNK_ROWS * inputs) {
            let (first, count) = (of_x.len() / inputs, x.len() / inputs);
            let of_product = of_product.take(count * outputs);
            fill(of_product, first * outputs..(first + count) * outputs);
            transposed.multiply(grow(&mut of_x, x.len()), of_product, None);
            let outer = Product::new(inputs, count, outputs).left_transposed().accumulating();
            outer.run(rows(&mut of_weight, outputs), rows(x, inputs), rows(of_product, outputs));
        }
    });
    [matrix(of_x, inputs), matrix(of_weight, outputs)]
}

fn height(matrix: &FlexTensor) -> usize {
    matrix.layout().shape()[0]
}

/// Appends `count` zeros and returns them. Cleared just before use, they are in cache for it.
fn grow(values: &mut Vec<f32>, count: usize) -> &mut [f32] {
    let start = values.len();
    values.resize(start + count, 0.0);
    &mut values[start..]
}
