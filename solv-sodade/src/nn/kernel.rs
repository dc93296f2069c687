//! Hand-written loops as single steps of burn's autodiff graph.

use std::fmt::Debug;

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::NoCheckpointing;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::flex::FlexTensor;
use burn::backend::{Autodiff, Flex};
use burn::tensor::{Tensor, TensorData};

/// Compiles a function for each instruction set, and picks among them at run time.
macro_rules! vectorised {
    ($function:item) => {
        #[multiversion::multiversion(targets(
            "x86_64+avx512f+avx512dq+avx512vl+fma",
            "x86_64+avx2+fma"
        ))]
        $function
    };
}
pub(super) use vectorised;

/// A differentiable function of `N` contiguous matrices.
pub(super) trait Kernel<const N: usize>: Debug + Clone + Send + 'static {
    /// What the gradient needs of the inputs and the work done on them.
    type Tape: Debug + Clone + Send + 'static;

    fn forward(&self, inputs: [FlexTensor; N]) -> (FlexTensor, Self::Tape);

    /// The gradient of each input, given that of the output.
    fn backward(&self, tape: Self::Tape, gradient: FlexTensor) -> [FlexTensor; N];

    fn apply(self, inputs: [Tensor<2>; N]) -> Tensor<2> {
        const ON_CPU: &str = "this crate keeps every tensor on the CPU";
        if !inputs.iter().any(Tensor::is_autodiff) {
            let values = inputs.map(|input| input.try_into_primitive::<Flex>().expect(ON_CPU));
            let (output, _) = self.forward(values.map(|value| value.to_contiguous()));
            return Tensor::from_primitive::<Flex>(output);
        }
        let inputs =
            inputs.map(|input| input.try_into_primitive::<Autodiff<Flex>>().expect(ON_CPU));
        let (output, tape) = self.forward(inputs.each_ref().map(|x| x.primitive().to_contiguous()));
        let step = Step(self).prepare::<NoCheckpointing>(inputs.map(|input| input.node()));
        Tensor::from_primitive::<Autodiff<Flex>>(match step.compute_bound().stateful() {
            OpsKind::Tracked(step) => step.finish(tape, output),
            OpsKind::UnTracked(step) => step.finish(output),
        })
    }
}

#[derive(Debug)]
struct Step<K>(K);

impl<K: Kernel<N>, const N: usize> Backward<Flex, N> for Step<K> {
    type State = K::Tape;

    fn backward(self, step: Ops<K::Tape, N>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let of_output = contiguous(gradients.consume::<Flex>(&step.node));
        let of_inputs = step.parents.into_iter().zip(self.0.backward(step.state, of_output));
        for (parent, gradient) in of_inputs.filter_map(|(parent, of)| Some((parent?, of))) {
            gradients.register::<Flex>(parent.id, gradient);
        }
    }
}

/// Drops the original, so that the result can be changed in place without a copy.
fn contiguous(tensor: FlexTensor) -> FlexTensor {
    tensor.to_contiguous()
}

pub(super) fn columns(matrix: &FlexTensor) -> usize {
    matrix.layout().shape()[1]
}

pub(super) fn from_rows(values: Vec<f32>, columns: usize) -> FlexTensor {
    let shape = [values.len() / columns, columns];
    FlexTensor::from_data(TensorData::new(values, shape))
}
