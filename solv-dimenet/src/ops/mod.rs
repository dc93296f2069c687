//! Operations that burn lacks, or runs too slowly on a CPU.
//!
//! Each has SIMD kernels for its value and its gradients, which serve f32 on the CPU, and a plain
//! form in burn's own tensor operations, which serves f64 and GPUs and tests the kernels.

mod dense;
mod panels;
mod product;
mod silu;
mod simd;
mod triplets;

use std::fmt::Debug;

use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::{
    BalancedCheckpointing, CheckpointStrategy, NoCheckpointing,
};
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::flex::FlexTensor;
use burn::backend::{Autodiff, DispatchKindConversion, DispatchTensor, Flex};
use burn::tensor::{DType, Tensor, TensorData};

pub(crate) use dense::{Activated, Linear, Modulated};
pub(crate) use triplets::{Coupling, TripletSum};

/// A differentiable function of `N` matrices. The kernels get them contiguous and in f32.
pub(crate) trait Operation<const N: usize>: Debug + Clone + Send + 'static {
    fn plain(&self, inputs: [Tensor<2>; N]) -> Tensor<2>;

    /// If there is a `tape`, gradients will be asked for, and it may be filled for their sake.
    fn forward(&self, inputs: &[FlexTensor; N], tape: Option<&mut Vec<f32>>) -> FlexTensor;

    /// The gradient of each input, given that of the output.
    fn backward(
        &self,
        inputs: &[FlexTensor; N],
        tape: &[f32],
        gradient: FlexTensor,
    ) -> [FlexTensor; N];

    /// Runs the form that suits the inputs' device and precision.
    fn apply(self, inputs: [Tensor<2>; N]) -> Tensor<2> {
        if inputs[0].dtype() != DType::F32 {
            return self.plain(inputs);
        }
        if let Some(primitives) = try_map(&inputs, |input| input.try_into_primitive::<Flex>().ok())
        {
            let output = self.forward(&primitives.map(|input| input.to_contiguous()), None);
            return Tensor::from_primitive::<Flex>(output);
        }
        record::<_, NoCheckpointing, N>(&self, &inputs)
            .or_else(|| record::<_, BalancedCheckpointing, N>(&self, &inputs))
            .unwrap_or_else(|| self.plain(inputs))
    }
}

fn try_map<T, const N: usize>(
    inputs: &[Tensor<2>; N],
    convert: impl Fn(Tensor<2>) -> Option<T>,
) -> Option<[T; N]> {
    inputs.iter().cloned().map(convert).collect::<Option<Vec<T>>>()?.try_into().ok()
}

/// Runs the kernel as one step of burn's autodiff graph, if the inputs are on such a CPU device.
fn record<O: Operation<N>, C: CheckpointStrategy, const N: usize>(
    operation: &O,
    inputs: &[Tensor<2>; N],
) -> Option<Tensor<2>>
where
    DispatchTensor: DispatchKindConversion<Autodiff<Flex, C>>,
{
    let inputs = try_map(inputs, |input| input.try_into_primitive::<Autodiff<Flex, C>>().ok())?;
    let values = inputs.each_ref().map(|input| input.primitive().to_contiguous());
    let step = Step(operation.clone()).prepare::<C>(inputs.map(|input| input.node()));
    let output = match step.compute_bound().stateful() {
        OpsKind::Tracked(step) => {
            let mut tape = Vec::new();
            let output = operation.forward(&values, Some(&mut tape));
            step.finish((values, tape), output)
        }
        OpsKind::UnTracked(step) => step.finish(operation.forward(&values, None)),
    };
    Some(Tensor::from_primitive::<Autodiff<Flex, C>>(output))
}

#[derive(Debug)]
struct Step<O>(O);

impl<O: Operation<N>, const N: usize> Backward<Flex, N> for Step<O> {
    type State = ([FlexTensor; N], Vec<f32>);

    fn backward(self, step: Ops<Self::State, N>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let of_output = gradients.consume::<Flex>(&step.node).to_contiguous();
        let (inputs, tape) = &step.state;
        let of_inputs = self.0.backward(inputs, tape, of_output);
        for (parent, gradient) in step.parents.into_iter().zip(of_inputs) {
            if let Some(parent) = parent {
                gradients.register::<Flex>(parent.id, gradient);
            }
        }
    }
}

fn width(matrix: &FlexTensor) -> usize {
    matrix.layout().shape()[1]
}

fn matrix(values: Vec<f32>, width: usize) -> FlexTensor {
    let rows = values.len() / width;
    FlexTensor::from_data(TensorData::new(values, [rows, width]))
}

/// Stops glibc from handing each batch's memory back to the system, only to fault it in again for
/// the next. It keeps twice the largest block yet freed, up to 32 MiB, so one such block is enough.
pub(crate) fn keep_freed_memory() {
    static ONCE: std::sync::Once = std::sync::Once::new();
    ONCE.call_once(|| drop(std::hint::black_box(Vec::<u8>::with_capacity(31 << 20))));
}
