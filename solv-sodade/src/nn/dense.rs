//! A linear layer, with its bias, ReLU and dropout applied in place.

use burn::backend::Flex;
use burn::backend::flex::FlexTensor;
use burn::backend::ops::FloatTensorOps;
use burn::module::{Module, Param};
use burn::tensor::{Device, Tensor};

use super::dropout::Mask;
use super::kernel::{Kernel, columns, from_rows, vectorised};
use super::{Dropout, Initialiser};

#[derive(Module, Debug)]
pub(crate) struct Dense {
    /// `[input, output]`
    weight: Param<Tensor<2>>,
    bias: Param<Tensor<2>>,
}

impl Dense {
    pub fn new(inputs: usize, outputs: usize, init: &mut Initialiser) -> Self {
        let bias_bound = (inputs as f32).sqrt().recip();
        Self {
            weight: init.xavier([inputs, outputs]),
            bias: init.uniform([1, outputs], bias_bound),
        }
    }

    pub fn device(&self) -> Device {
        self.weight.val().device()
    }

    /// `x · weight + bias`
    pub fn forward(&self, x: Tensor<2>) -> Tensor<2> {
        self.dropped(x, &mut Dropout::off())
    }

    /// `dropout(x · weight + bias)`
    pub fn dropped(&self, x: Tensor<2>, dropout: &mut Dropout) -> Tensor<2> {
        self.run(x, Affine { rectifies: false, mask: dropout.mask() })
    }

    /// `dropout(relu(x · weight + bias))`
    pub fn rectified(&self, x: Tensor<2>, dropout: &mut Dropout) -> Tensor<2> {
        self.run(x, Affine { rectifies: true, mask: dropout.mask() })
    }

    fn run(&self, x: Tensor<2>, kernel: Affine) -> Tensor<2> {
        kernel.apply([x, self.weight.val(), self.bias.val()])
    }
}

#[derive(Debug, Clone, Copy)]
struct Affine {
    rectifies: bool,
    mask: Mask,
}

impl Kernel<3> for Affine {
    /// The input, the weight and, after a ReLU, the output.
    type Tape = (FlexTensor, FlexTensor, Option<FlexTensor>);

    fn forward(&self, [x, weight, bias]: [FlexTensor; 3]) -> (FlexTensor, Self::Tape) {
        let mut output = Flex::float_matmul(x.clone(), weight.clone());
        let floor = if self.rectifies { 0.0 } else { f32::NEG_INFINITY };
        add_bias(output.storage_mut(), bias.storage(), floor);
        self.mask.multiply(output.storage_mut());
        let rectified = self.rectifies.then(|| output.clone());
        (output, (x, weight, rectified))
    }

    fn backward(&self, tape: Self::Tape, mut gradient: FlexTensor) -> [FlexTensor; 3] {
        let ((x, weight, rectified), outputs) = (tape, columns(&gradient));
        self.mask.multiply(gradient.storage_mut());
        if let Some(output) = rectified {
            keep_where_positive(gradient.storage_mut(), output.storage());
        }
        let of_bias = from_rows(sum_rows(gradient.storage(), outputs), outputs);
        let of_x = Flex::float_matmul(gradient.clone(), Flex::float_transpose(weight));
        [of_x, Flex::float_matmul(Flex::float_transpose(x), gradient), of_bias]
    }
}

vectorised! {
    fn add_bias(matrix: &mut [f32], bias: &[f32], floor: f32) {
        for row in matrix.chunks_exact_mut(bias.len()) {
            for (value, bias) in row.iter_mut().zip(bias) {
                // Unlike `max`, this keeps a NaN, by which divergence is noticed.
                *value = if *value + bias < floor { floor } else { *value + bias };
            }
        }
    }
}

vectorised! {
    fn keep_where_positive(values: &mut [f32], signs: &[f32]) {
        for (value, &sign) in values.iter_mut().zip(signs) {
            *value = if sign > 0.0 { *value } else { 0.0 };
        }
    }
}

vectorised! {
    fn sum_rows(matrix: &[f32], columns: usize) -> Vec<f32> {
        let mut sums = vec![0.0; columns];
        for row in matrix.chunks_exact(columns) {
            for (sum, value) in sums.iter_mut().zip(row) {
                *sum += value;
            }
        }
        sums
    }
}

#[cfg(test)]
mod tests {
    use burn::tensor::activation::relu;

    use super::*;
    use crate::nn::assert_same_function;

    #[test]
    fn values_and_gradients_equal_those_of_plain_tensors() {
        let mask = Dropout::new(0.3, 1).mask();
        for rectifies in [false, true] {
            let plain = |[x, weight, bias]: [Tensor<2>; 3]| {
                let sum = x.matmul(weight) + bias;
                let factors = mask.apply([sum.ones_like()]);
                (if rectifies { relu(sum) } else { sum }) * factors
            };
            let ours = |inputs| Affine { rectifies, mask }.apply(inputs);
            assert_same_function([[7, 5], [5, 19], [1, 19]], ours, plain);
        }
    }
}
