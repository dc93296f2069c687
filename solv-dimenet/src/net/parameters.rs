//! A net's parameters under PyG's names and in PyG's layout.

use std::collections::BTreeMap;

use burn::module::{Module, ModuleMapper, Param};
use burn::tensor::{DType, Device, Tensor, TensorData};
use ndarray::ArrayD;

use super::Net;
use crate::{Error, NetConfig, Result};

/// Tensors as PyG names and lays them out.
pub(crate) type StateDict = BTreeMap<String, ArrayD<f32>>;

impl Net {
    /// Fills a net from `tensors`, which must hold every parameter and nothing else.
    pub(crate) fn from_state_dict(config: NetConfig, mut tensors: StateDict) -> Result<Self> {
        let device = Device::flex();
        let mut failure = None;
        let net = Self::new(config, 0, &device)?.replace(|name, shape, _| {
            let array =
                take(&mut tensors, name, shape).map_err(|error| failure.get_or_insert(error));
            let values: Vec<f32> = array.ok()?.iter().copied().collect();
            Some(TensorData::new(values, shape.to_vec()))
        });
        let unused = tensors.into_keys().next().map(|name| Error::UnusedTensor { name });
        failure.or(unused).map_or(Ok(net), Err)
    }

    pub(crate) fn state_dict(&self) -> StateDict {
        let mut tensors = StateDict::new();
        self.clone().replace(|name, shape, read| {
            let array = ArrayD::from_shape_vec(shape, read().iter().collect());
            let array = swap_layout(name, array.expect("a tensor fills its shape"));
            tensors.insert(name.to_owned(), array);
            None
        });
        tensors
    }

    /// The same net in double precision, to check numerics with. It runs many times slower.
    #[must_use]
    pub fn into_f64(self) -> Self {
        self.replace(|_, _, read| Some(read().convert_dtype(DType::F64)))
    }

    /// Shows `visit` each parameter's name and shape, with a way to read it, and takes what it
    /// returns as the new value.
    pub(super) fn replace(
        self,
        visit: impl FnMut(&str, &[usize], &dyn Fn() -> TensorData) -> Option<TensorData>,
    ) -> Self {
        self.map(&mut Walk { path: Vec::new(), visit })
    }
}

fn take(tensors: &mut StateDict, name: &str, shape: &[usize]) -> Result<ArrayD<f32>> {
    let name = name.to_owned();
    let Some(array) = tensors.remove(&name) else { return Err(Error::MissingTensor { name }) };
    let mut expected = shape.to_vec();
    if is_transposed(&name) {
        expected.reverse();
    }
    if array.shape() != expected {
        return Err(Error::Shape { name, found: array.shape().to_vec(), expected });
    }
    if !array.iter().all(|value| value.is_finite()) {
        return Err(Error::NotFiniteTensor { name });
    }
    Ok(swap_layout(&name, array))
}

/// PyG puts a weight's output axis first, and we put it last. The element table is no such weight.
fn is_transposed(name: &str) -> bool {
    name != "emb.emb.weight"
}

fn swap_layout(name: &str, array: ArrayD<f32>) -> ArrayD<f32> {
    if is_transposed(name) { array.reversed_axes() } else { array }
}

struct Walk<F> {
    path: Vec<Option<String>>,
    visit: F,
}

impl<F: FnMut(&str, &[usize], &dyn Fn() -> TensorData) -> Option<TensorData>> ModuleMapper
    for Walk<F>
{
    fn enter_module(&mut self, name: &str, container: &str) {
        // PyG keeps an aggregation's layers directly in their interaction block.
        let is_named = name != "aggregation" && !container.starts_with("Enum:");
        self.path.push(is_named.then(|| if name == "bilinear" { "W" } else { name }.to_owned()));
    }

    fn exit_module(&mut self, _: &str, _: &str) {
        self.path.pop();
    }

    fn map_float<const D: usize>(&mut self, parameter: Param<Tensor<D>>) -> Param<Tensor<D>> {
        let name = self.path.iter().flatten().cloned().collect::<Vec<_>>().join(".");
        let read = || parameter.val().into_data();
        let Some(data) = (self.visit)(&name, &parameter.lazy_shape().dims::<D>(), &read) else {
            return parameter;
        };
        let dtype = data.dtype();
        let mut replacement =
            Param::from_tensor(Tensor::from_data(data, (&parameter.lazy_device(), dtype)));
        replacement.id = parameter.id;
        replacement
    }
}
