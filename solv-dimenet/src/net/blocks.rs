//! The blocks of both nets. Fields have PyG's names, from which a state dict's keys are made.
//!
//! `messages` is `[edge, hidden_channels]`, and `rbf`, the radial basis, is `[edge, num_radial]`.

use std::f32::consts::PI;

use burn::module::{Module, Param};
use burn::tensor::Tensor;

use super::layers::{Dense, Initialiser, Residual};
use super::{Batch, BlockOutput};
use crate::limits::MAX_ATOMIC_NUMBER;
use crate::ops::{Activated, Coupling, Linear, Modulated, Operation};
use crate::{NetConfig, Variant};

/// Sine waves of learned frequencies, under the envelope.
#[derive(Module, Debug)]
pub(super) struct RadialBasis {
    pub freq: Param<Tensor<1>>,
}

impl RadialBasis {
    pub fn new(config: &NetConfig, init: &Initialiser) -> Self {
        Self { freq: init.with([config.num_radial], |n| (n + 1) as f32 * PI) }
    }

    pub fn forward(&self, batch: &Batch) -> Tensor<2> {
        (batch.scaled_lengths.clone() * self.freq.val().unsqueeze()).sin() * batch.envelope.clone()
    }
}

#[derive(Module, Debug)]
struct ElementTable {
    /// `[atomic number, hidden_channels]`
    weight: Param<Tensor<2>>,
}

/// The first message of each edge, from its two elements and its length.
#[derive(Module, Debug)]
pub(super) struct EmbeddingBlock {
    emb: ElementTable,
    lin_rbf: Dense,
    lin: Dense,
}

impl EmbeddingBlock {
    pub fn new(config: &NetConfig, init: &mut Initialiser) -> Self {
        let (elements, hidden) = (usize::from(MAX_ATOMIC_NUMBER) + 1, config.hidden_channels);
        Self {
            emb: ElementTable { weight: init.random([elements, hidden], 1.0) },
            lin_rbf: init.affine(config.num_radial, hidden),
            lin: init.affine(3 * hidden, hidden),
        }
    }

    pub fn forward(&self, rbf: Tensor<2>, batch: &Batch) -> Tensor<2> {
        let atoms = self.emb.weight.val().select(0, batch.atomic_numbers.clone());
        let hidden = atoms.dims()[1];
        // `lin` reads [receiver, sender, length]. Its first two thirds need run only once an atom.
        let third = |index: usize| self.lin.weight().narrow(0, index * hidden, hidden);
        let receivers = Linear.apply([atoms.clone(), third(0)]) + self.lin.bias();
        let senders = Linear.apply([atoms, third(1)]);
        let ends =
            receivers.select(0, batch.receivers.clone()) + senders.select(0, batch.senders.clone());
        Activated.apply([self.lin_rbf.activate(rbf), third(2), ends])
    }
}

/// Updates each message j→i from the messages k→j.
#[derive(Module, Debug)]
pub(super) struct InteractionBlock {
    lin_kj: Dense,
    lin_ji: Dense,
    aggregation: Aggregation,
    layers_before_skip: Vec<Residual>,
    lin: Dense,
    layers_after_skip: Vec<Residual>,
}

impl InteractionBlock {
    pub fn new(config: &NetConfig, init: &mut Initialiser) -> Self {
        let hidden = config.hidden_channels;
        Self {
            lin_kj: init.affine(hidden, hidden),
            lin_ji: init.affine(hidden, hidden),
            aggregation: Aggregation::new(config, init),
            layers_before_skip: init.residuals(config.num_before_skip, hidden),
            lin: init.affine(hidden, hidden),
            layers_after_skip: init.residuals(config.num_after_skip, hidden),
        }
    }

    pub fn forward(&self, messages: Tensor<2>, rbf: Tensor<2>, batch: &Batch) -> Tensor<2> {
        let incoming = self.lin_kj.activate(messages.clone());
        let aggregate = match &self.aggregation {
            Aggregation::Bilinear(layers) => layers.forward(incoming, rbf, batch),
            Aggregation::Gated(layers) => layers.forward(incoming, rbf, batch),
        };
        let update = self.lin_ji.activate_onto(messages.clone(), aggregate);
        let update = Residual::forward_through(&self.layers_before_skip, update);
        Residual::forward_through(&self.layers_after_skip, self.lin.activate_onto(update, messages))
    }
}

/// The part of an interaction block in which the two nets differ.
#[derive(Module, Debug)]
#[allow(clippy::large_enum_variant, reason = "a net holds a handful")]
enum Aggregation {
    Bilinear(Bilinear),
    Gated(Gated),
}

impl Aggregation {
    fn new(config: &NetConfig, init: &mut Initialiser) -> Self {
        let (hidden, radial) = (config.hidden_channels, config.num_radial);
        let spherical = config.num_spherical * radial;
        match config.variant {
            Variant::DimeNet { num_bilinear } => Self::Bilinear(Bilinear {
                lin_rbf: init.linear(radial, hidden),
                lin_sbf: init.linear(spherical, num_bilinear),
                bilinear: init.random([hidden, num_bilinear, hidden], 2.0 / hidden as f32),
            }),
            Variant::DimeNetPlusPlus { int_emb_size, basis_emb_size, .. } => Self::Gated(Gated {
                lin_rbf1: init.linear(radial, basis_emb_size),
                lin_rbf2: init.linear(basis_emb_size, hidden),
                lin_sbf1: init.linear(spherical, basis_emb_size),
                lin_sbf2: init.linear(basis_emb_size, int_emb_size),
                lin_down: init.linear(hidden, int_emb_size),
                lin_up: init.linear(int_emb_size, hidden),
            }),
        }
    }
}

/// DimeNet's aggregation.
#[derive(Module, Debug)]
struct Bilinear {
    lin_rbf: Dense,
    lin_sbf: Dense,
    /// `[input, filter channel, output]`; PyG calls it `W`.
    bilinear: Param<Tensor<3>>,
}

impl Bilinear {
    fn forward(&self, incoming: Tensor<2>, rbf: Tensor<2>, batch: &Batch) -> Tensor<2> {
        let incoming = Modulated.apply([rbf, self.lin_rbf.weight(), incoming]);
        // The weight is the same for every triplet, so it is applied before them, once an edge.
        let rows = Linear.apply([incoming, self.bilinear.val().flatten(1, 2)]);
        batch.triplet_sum(Coupling::Mix).apply([rows, self.lin_sbf.weight()])
    }
}

/// The aggregation of DimeNet++.
#[derive(Module, Debug)]
struct Gated {
    lin_rbf1: Dense,
    lin_rbf2: Dense,
    lin_sbf1: Dense,
    lin_sbf2: Dense,
    lin_down: Dense,
    lin_up: Dense,
}

impl Gated {
    fn forward(&self, incoming: Tensor<2>, rbf: Tensor<2>, batch: &Batch) -> Tensor<2> {
        // Nothing comes between a basis's two projections, so they merge into one.
        let radial_weight = self.lin_rbf2.project(self.lin_rbf1.weight());
        let spherical_weight = self.lin_sbf2.project(self.lin_sbf1.weight());
        let narrowed = self.lin_down.activate(Modulated.apply([rbf, radial_weight, incoming]));
        self.lin_up.activate(batch.triplet_sum(Coupling::Gate).apply([narrowed, spherical_weight]))
    }
}

/// Sums the messages into each atom, and reads its features and outputs from them.
#[derive(Module, Debug)]
pub(super) struct OutputBlock {
    lin_rbf: Dense,
    lin_up: Option<Dense>,
    lins: Vec<Dense>,
    lin: Dense,
}

impl OutputBlock {
    pub fn new(config: &NetConfig, init: &mut Initialiser) -> Self {
        let (hidden, width) = (config.hidden_channels, config.feature_width());
        let widens = matches!(config.variant, Variant::DimeNetPlusPlus { .. });
        Self {
            lin_rbf: init.linear(config.num_radial, hidden),
            lin_up: widens.then(|| init.linear(hidden, width)),
            lins: (0..config.num_output_layers).map(|_| init.affine(width, width)).collect(),
            lin: init.linear(width, config.out_channels),
        }
    }

    pub fn forward(&self, messages: Tensor<2>, rbf: Tensor<2>, batch: &Batch) -> BlockOutput {
        let mut atoms =
            batch.sum_into_receivers(Modulated.apply([rbf, self.lin_rbf.weight(), messages]));
        if let Some(lin_up) = &self.lin_up {
            atoms = lin_up.project(atoms);
        }
        let features = self.lins.iter().fold(atoms, |atoms, layer| layer.activate(atoms));
        BlockOutput { outputs: self.lin.project(features.clone()), features }
    }
}
