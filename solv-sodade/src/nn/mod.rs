//! The layers and the optimiser that the transformer and the yield heads share.
//!
//! Every tensor is an `f32` matrix on the CPU, and a vector is a matrix of one row.

mod attention;
mod dense;
mod dropout;
mod kernel;
mod norm;
mod optimiser;
mod weights;

use burn::tensor::{Device, Int, Tensor, TensorData};
use ndarray::{Array2, ArrayView2};

pub(crate) use attention::{HEAD_COUNTS, Visibility, attend};
pub(crate) use dense::Dense;
pub(crate) use dropout::Dropout;
pub(crate) use norm::Norm;
pub use optimiser::Schedule;
pub(crate) use optimiser::{Deck, Optimiser};
pub(crate) use weights::{Initialiser, Weights, edit_weights, fill_weights, weights_of};

pub(crate) fn to_tensor(matrix: ArrayView2<'_, f32>, device: &Device) -> Tensor<2> {
    let values = matrix.as_slice().map_or_else(|| matrix.iter().copied().collect(), <[_]>::to_vec);
    Tensor::from_data(TensorData::new(values, [matrix.nrows(), matrix.ncols()]), device)
}

pub(crate) fn to_array(tensor: Tensor<2>) -> Array2<f32> {
    let shape = tensor.dims();
    let values = tensor.try_into_vec_as().expect("the CPU returns what it holds");
    Array2::from_shape_vec(shape, values).expect("a tensor fills its shape")
}

pub(crate) fn to_indices(indices: &[usize], device: &Device) -> Tensor<1, Int> {
    let values: Vec<i64> = indices.iter().map(|&index| index as i64).collect();
    Tensor::from_data(TensorData::new(values, [indices.len()]), device)
}

pub(crate) fn to_single(matrix: ArrayView2<'_, f64>) -> Array2<f32> {
    matrix.mapv(|value| value as f32)
}

/// A seeded matrix for tests, with values between -1 and 1.
#[cfg(test)]
fn random_tensor(shape: [usize; 2], seed: u64) -> Tensor<2> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let values = Array2::from_shape_simple_fn(shape, || 2.0 * rng.f32() - 1.0);
    to_tensor(values.view(), &Device::flex().autodiff())
}

/// Asserts that two functions of random matrices agree in value and in every gradient.
#[cfg(test)]
fn assert_same_function<const N: usize>(
    shapes: [[usize; 2]; N],
    ours: impl Fn([Tensor<2>; N]) -> Tensor<2>,
    reference: impl Fn([Tensor<2>; N]) -> Tensor<2>,
) {
    let run = |function: &dyn Fn([Tensor<2>; N]) -> Tensor<2>| {
        let inputs = std::array::from_fn(|n| random_tensor(shapes[n], n as u64).require_grad());
        let output = function(inputs.clone());
        let gradients = (output.clone() * random_tensor(output.dims(), 99)).sum().backward();
        let of_inputs = inputs.into_iter().map(|input| input.grad(&gradients).unwrap());
        of_inputs.chain([output]).flat_map(to_array).collect::<Vec<f32>>()
    };
    approx::assert_abs_diff_eq!(run(&ours)[..], run(&reference)[..], epsilon = 2e-5);
}
