//! A net's parameters as one vector, which is all that an optimiser needs to know of it.

use burn::module::{Module, ModuleVisitor, Param};
use burn::optim::GradientsParams;
use burn::tensor::{Tensor, TensorData};

use super::Net;

impl Net {
    /// Every parameter, in the order of the net's fields.
    pub(crate) fn flatten(&self) -> Vec<f32> {
        let mut flat = Flatten { gradients: None, values: Vec::new() };
        self.visit(&mut flat);
        flat.values
    }

    /// Every parameter's gradient, laid out as by [`Net::flatten`].
    pub(crate) fn flatten_gradients(&self, gradients: &GradientsParams) -> Vec<f32> {
        let mut flat = Flatten { gradients: Some(gradients), values: Vec::new() };
        self.visit(&mut flat);
        flat.values
    }

    /// This net with other parameters, which must be laid out as by [`Net::flatten`].
    pub(crate) fn with_flat(&self, mut values: &[f32]) -> Self {
        self.clone().replace(|_, shape, _| {
            let own = values.split_off(..shape.iter().product())?;
            Some(TensorData::new(own.to_vec(), shape.to_vec()))
        })
    }
}

struct Flatten<'a> {
    gradients: Option<&'a GradientsParams>,
    values: Vec<f32>,
}

impl ModuleVisitor for Flatten<'_> {
    fn visit_float<const D: usize>(&mut self, parameter: &Param<Tensor<D>>) {
        let tensor = match self.gradients {
            Some(all) => all.get(parameter.id).unwrap_or_else(|| parameter.val().zeros_like()),
            None => parameter.val(),
        };
        let values: Vec<f32> = tensor.try_into_vec_as().expect("the device returns what it holds");
        self.values.extend(values);
    }
}
