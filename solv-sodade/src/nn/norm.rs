//! Layer normalisation in one pass, where burn's gradient takes some twenty.

use burn::backend::flex::FlexTensor;
use burn::module::{Module, Param};
use burn::tensor::Tensor;

use super::Initialiser;
use super::kernel::{Kernel, columns, from_rows, vectorised};

#[derive(Module, Debug)]
pub(crate) struct Norm {
    weight: Param<Tensor<2>>,
    bias: Param<Tensor<2>>,
    #[module(skip)]
    epsilon: f32,
}

impl Norm {
    pub fn new(width: usize, epsilon: f32) -> Self {
        let [weight, bias] = [1.0, 0.0].map(|value| Initialiser::constant([1, width], value));
        Self { weight, bias, epsilon }
    }

    pub fn forward(&self, x: Tensor<2>) -> Tensor<2> {
        Normalise { epsilon: self.epsilon }.apply([x, self.weight.val(), self.bias.val()])
    }
}

#[derive(Debug, Clone, Copy)]
struct Normalise {
    epsilon: f32,
}

#[derive(Debug, Clone)]
struct Tape {
    standardised: Vec<f32>,
    inverse_sds: Vec<f32>,
    weight: FlexTensor,
}

impl Kernel<3> for Normalise {
    type Tape = Tape;

    fn forward(&self, [x, weight, bias]: [FlexTensor; 3]) -> (FlexTensor, Tape) {
        let mut tape = Tape { standardised: x.storage().to_vec(), inverse_sds: Vec::new(), weight };
        let output = normalise(&mut tape, bias.storage(), self.epsilon);
        (from_rows(output, columns(&x)), tape)
    }

    fn backward(&self, tape: Tape, mut gradient: FlexTensor) -> [FlexTensor; 3] {
        let width = columns(&gradient);
        let [of_weight, of_bias] = pull_back(&tape, gradient.storage_mut());
        [gradient, from_rows(of_weight, width), from_rows(of_bias, width)]
    }
}

vectorised! {
    fn normalise(tape: &mut Tape, bias: &[f32], epsilon: f32) -> Vec<f32> {
        let weight = tape.weight.storage::<f32>();
        let mut output = vec![0.0; tape.standardised.len()];
        let rows = tape.standardised.chunks_exact_mut(bias.len());
        for (row, output) in rows.zip(output.chunks_exact_mut(bias.len())) {
            let mean = mean_of(row, row, |x, _| x);
            let variance = mean_of(row, row, |x, _| (x - mean) * (x - mean));
            let inverse_sd = (variance + epsilon).sqrt().recip();
            for ((x, output), (weight, bias)) in row.iter_mut().zip(output).zip(weight.iter().zip(bias)) {
                *x = (*x - mean) * inverse_sd;
                *output = *x * weight + bias;
            }
            tape.inverse_sds.push(inverse_sd);
        }
        output
    }
}

vectorised! {
    // Turns `gradient` into that of the input, and returns those of the weight and the bias.
    fn pull_back(tape: &Tape, gradient: &mut [f32]) -> [Vec<f32>; 2] {
        let weight = tape.weight.storage::<f32>();
        let width = weight.len();
        let (mut of_weight, mut of_bias) = (vec![0.0; width], vec![0.0; width]);
        let rows = gradient.chunks_exact_mut(width).zip(tape.standardised.chunks_exact(width));
        for ((slopes, x), inverse_sd) in rows.zip(&tape.inverse_sds) {
            for n in 0..width {
                of_weight[n] += slopes[n] * x[n];
                of_bias[n] += slopes[n];
                slopes[n] *= weight[n];
            }
            let shift = mean_of(slopes, x, |slope, _| slope);
            let stretch = mean_of(slopes, x, |slope, x| slope * x);
            for (slope, x) in slopes.iter_mut().zip(x) {
                *slope = (*slope - shift - stretch * x) * inverse_sd;
            }
        }
        [of_weight, of_bias]
    }
}

/// The mean of `term` over pairs, in separate sums, since one running sum cannot be vectorised.
#[inline(always)]
fn mean_of(a: &[f32], b: &[f32], term: impl Fn(f32, f32) -> f32) -> f32 {
    const LANES: usize = 8;
    let ((a_groups, a_rest), (b_groups, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
    let mut sums = [0.0; LANES];
    for (a, b) in a_groups.iter().zip(b_groups) {
        for lane in 0..LANES {
            sums[lane] += term(a[lane], b[lane]);
        }
    }
    let rest = a_rest.iter().zip(b_rest).map(|(&a, &b)| term(a, b));
    sums.into_iter().chain(rest).sum::<f32>() / a.len() as f32
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::nn::assert_same_function;

    #[test]
    fn values_and_gradients_equal_those_of_plain_tensors() {
        let plain = |[x, weight, bias]: [Tensor<2>; 3]| {
            let centred = x.clone() - x.mean_dim(1);
            centred.clone() / (centred.square().mean_dim(1) + 0.01).sqrt() * weight + bias
        };
        let ours = |inputs| Normalise { epsilon: 0.01 }.apply(inputs);
        assert_same_function([[6, 19], [1, 19], [1, 19]], ours, plain);
    }
}
