//! A module's parameters: drawn from a seed, and read or replaced by name.

use std::collections::BTreeMap;

use burn::module::{Module, ModuleMapper, Param};
use burn::tensor::{Device, Tensor};
use ndarray::Array2;

use super::{to_array, to_tensor};

/// Matrices by the path of their field, such as `layers.0.norm1.bias`.
pub(crate) type Weights = BTreeMap<String, Array2<f32>>;

pub(crate) struct Initialiser(fastrand::Rng);

impl Initialiser {
    pub fn new(seed: u64) -> Self {
        Self(fastrand::Rng::with_seed(seed))
    }

    pub fn constant(shape: [usize; 2], value: f32) -> Param<Tensor<2>> {
        parameter(&Array2::from_elem(shape, value))
    }

    pub fn uniform(&mut self, shape: [usize; 2], bound: f32) -> Param<Tensor<2>> {
        parameter(&Array2::from_shape_simple_fn(shape, || bound * (2.0 * self.0.f32() - 1.0)))
    }

    pub fn xavier(&mut self, [rows, columns]: [usize; 2]) -> Param<Tensor<2>> {
        self.uniform([rows, columns], (6.0 / (rows + columns) as f32).sqrt())
    }
}

fn parameter(values: &Array2<f32>) -> Param<Tensor<2>> {
    Param::from_tensor(to_tensor(values.view(), &Device::flex()))
}

/// Lets `edit` change each parameter's values, but not its shape.
pub(crate) fn edit_weights<M: Module>(module: M, edit: impl FnMut(&str, &mut Array2<f32>)) -> M {
    module.map(&mut Editor { path: Vec::new(), edit })
}

pub(crate) fn weights_of(module: &impl Module) -> Weights {
    let mut weights = Weights::new();
    edit_weights(module.clone(), |name, values| drop(weights.insert(name.into(), values.clone())));
    weights
}

/// Fills `module` from `weights`, which must hold every parameter and nothing else.
pub(crate) fn fill_weights<M: Module>(module: M, mut weights: Weights) -> Result<M, String> {
    let mut faults = Vec::new();
    let module = edit_weights(module, |name, values| match weights.remove(name) {
        Some(given) if given.dim() == values.dim() => *values = given,
        Some(given) => faults.push(format!(
            "`{name}` has shape {:?}, and the net needs {:?}",
            given.shape(),
            values.shape()
        )),
        None => faults.push(format!("it lacks `{name}`")),
    });
    faults.extend(weights.keys().map(|name| format!("`{name}` has no place in the net")));
    faults.into_iter().next().map_or(Ok(module), Err)
}

struct Editor<F> {
    path: Vec<String>,
    edit: F,
}

impl<F: FnMut(&str, &mut Array2<f32>)> ModuleMapper for Editor<F> {
    fn enter_module(&mut self, name: &str, _: &str) {
        self.path.push(name.into());
    }

    fn exit_module(&mut self, _: &str, _: &str) {
        self.path.pop();
    }

    fn map_float<const D: usize>(&mut self, parameter: Param<Tensor<D>>) -> Param<Tensor<D>> {
        let dims = parameter.val().dims();
        let mut values = to_array(parameter.val().reshape([dims[0], dims[D - 1]]));
        (self.edit)(&self.path.join("."), &mut values);
        Param::from_tensor(to_tensor(values.view(), &Device::flex()).reshape(dims))
    }
}
