//! A net's parameters as one vector, which is all that an optimiser needs to know of it.

use std::ops::Range;

use burn::module::{Module, ModuleVisitor, Param};
use burn::optim::GradientsParams;
use burn::tensor::{Tensor, TensorData};

use super::Net;

/// One parameter's place in the vector.
pub(crate) struct Span {
    pub values: Range<usize>,
    /// Its shape, if it is the weight of a layer between two sets of hidden channels.
    pub hidden_matrix: Option<[usize; 2]>,
}

/// Whether the parameter of this name gives an output block's outputs.
pub(crate) fn is_last_layer(name: &str) -> bool {
    name.starts_with("output_blocks.") && name.ends_with(".lin.weight")
}

impl Net {
    /// The span of every parameter.
    pub(crate) fn spans(&self) -> Vec<Span> {
        let mut spans = Vec::<Span>::new();
        let _ = self.clone().replace(|name, shape, _| {
            let is_outer =
                is_last_layer(name) || ["rbf", "sbf", "emb.emb"].iter().any(|n| name.contains(n));
            let start = spans.last().map_or(0, |span| span.values.end);
            spans.push(Span {
                values: start..start + shape.iter().product::<usize>(),
                hidden_matrix: <[usize; 2]>::try_from(shape).ok().filter(|_| !is_outer),
            });
            None
        });
        spans
    }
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
