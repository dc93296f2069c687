//! The layers that every block is made of.

use burn::module::{Module, Param, ParamId};
use burn::tensor::{Device, Tensor, TensorData};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::ops::{Activated, Linear, Operation};

/// Makes seeded parameters. They are drawn on first use, so a net that is about to be filled from
/// a checkpoint allocates nothing, whatever sizes the file claims.
pub(super) struct Initialiser {
    seeds: Xoshiro256PlusPlus,
    device: Device,
}

impl Initialiser {
    pub fn new(seed: u64, device: &Device) -> Self {
        Self { seeds: Xoshiro256PlusPlus::seed_from_u64(seed), device: device.clone() }
    }

    pub fn with<const D: usize>(
        &self,
        shape: [usize; D],
        mut value: impl FnMut(usize) -> f32 + Send + Sync + 'static,
    ) -> Param<Tensor<D>> {
        let draw = move |device: &Device, require_grad| {
            let values = (0..shape.iter().product()).map(&mut value).collect();
            Tensor::from_data(TensorData::new(values, shape), device).set_require_grad(require_grad)
        };
        Param::uninitialized(ParamId::new(), draw, self.device.clone(), true, shape.into())
    }

    /// Uniform about zero, with this standard deviation.
    pub fn random<const D: usize>(&mut self, shape: [usize; D], sd: f32) -> Param<Tensor<D>> {
        let mut rng = Xoshiro256PlusPlus::from_rng(&mut self.seeds);
        self.with(shape, move |_| sd * 3f32.sqrt() * rng.random_range(-1.0..1.0))
    }

    /// A layer with no bias, and Glorot's variance.
    pub fn linear(&mut self, inputs: usize, outputs: usize) -> Dense {
        let sd = (2.0 / (inputs + outputs) as f32).sqrt();
        Dense { weight: self.random([inputs, outputs], sd), bias: None }
    }

    /// A layer with a bias.
    pub fn affine(&mut self, inputs: usize, outputs: usize) -> Dense {
        Dense { bias: Some(self.with([outputs], |_| 0.0)), ..self.linear(inputs, outputs) }
    }

    pub fn residuals(&mut self, count: usize, width: usize) -> Vec<Residual> {
        let layer =
            |_| Residual { lin1: self.affine(width, width), lin2: self.affine(width, width) };
        (0..count).map(layer).collect()
    }
}

#[derive(Module, Debug)]
pub(super) struct Dense {
    /// `[input, output]`
    weight: Param<Tensor<2>>,
    bias: Option<Param<Tensor<1>>>,
}

impl Dense {
    pub fn weight(&self) -> Tensor<2> {
        self.weight.val()
    }

    /// The bias as one row; zeros if there is none.
    pub fn bias(&self) -> Tensor<2> {
        let zeros = || {
            let weight = self.weight();
            Tensor::zeros([1, weight.dims()[1]], (&weight.device(), weight.dtype()))
        };
        self.bias.as_ref().map_or_else(zeros, |bias| bias.val().unsqueeze())
    }

    /// `x · weight`
    pub fn project(&self, x: Tensor<2>) -> Tensor<2> {
        Linear.apply([x, self.weight()])
    }

    /// `silu(x · weight + bias)`
    pub fn activate(&self, x: Tensor<2>) -> Tensor<2> {
        Activated.apply([x, self.weight(), self.bias()])
    }

    /// `silu(x · weight + bias) + skip`
    pub fn activate_onto(&self, x: Tensor<2>, skip: Tensor<2>) -> Tensor<2> {
        Activated.apply([x, self.weight(), self.bias(), skip])
    }
}

#[derive(Module, Debug)]
pub(super) struct Residual {
    lin1: Dense,
    lin2: Dense,
}

impl Residual {
    pub fn forward_through(layers: &[Self], x: Tensor<2>) -> Tensor<2> {
        layers
            .iter()
            .fold(x, |x, layer| layer.lin2.activate_onto(layer.lin1.activate(x.clone()), x))
    }
}
