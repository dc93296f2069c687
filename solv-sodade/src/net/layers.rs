//! The parts of the net, in the order that a sequence passes them.

use std::sync::Arc;

use burn::module::{Module, Param};
use burn::tensor::activation::gelu;
use burn::tensor::{Device, IndexingUpdateOp, Tensor};

use super::{Batch, Layout, TokenKind};
use crate::nn::{Dense, Dropout, Initialiser, Norm, Visibility, attend, to_indices, to_tensor};

/// How many times wider than a token the hidden layers are.
const EXPANSION: usize = 4;
const EPSILON: f32 = 1e-5;
const EMBEDDING_EPSILON: f32 = 1e-12;

/// From a molecule's features to its token.
#[derive(Module, Debug)]
pub(super) struct Projection {
    hidden: Dense,
    output: Dense,
}

impl Projection {
    pub fn new([features, hidden, width]: [usize; 3], init: &mut Initialiser) -> Self {
        Self { hidden: Dense::new(features, hidden, init), output: Dense::new(hidden, width, init) }
    }

    pub fn forward(&self, features: Tensor<2>) -> Tensor<2> {
        self.output.forward(self.hidden.rectified(features, &mut Dropout::off()))
    }

    pub fn device(&self) -> Device {
        self.hidden.device()
    }
}

#[derive(Module, Debug)]
pub(super) struct Embedding {
    kinds: Param<Tensor<2>>,
    words: Param<Tensor<2>>,
    offset: Param<Tensor<2>>,
    /// One row for all properties as published, or one for each.
    slopes: Param<Tensor<2>>,
    norm: Norm,
}

impl Embedding {
    pub fn new(layout: Layout, words: usize, width: usize, init: &mut Initialiser) -> Self {
        let (slopes, offset_bound) =
            if layout == Layout::Published { (1, 1.0) } else { (words, 0.0) };
        Self {
            kinds: init.xavier([TokenKind::ALL.len(), width]),
            words: init.xavier([words, width]),
            offset: init.uniform([1, width], offset_bound),
            slopes: init.xavier([slopes, width]),
            norm: Norm::new(width, EMBEDDING_EPSILON),
        }
    }

    /// `[token, width]`, given a `structure` token for each sequence.
    pub fn forward(&self, batch: &Batch, structure: Tensor<2>, dropout: &mut Dropout) -> Tensor<2> {
        let device = structure.device();
        let table = [&self.kinds, &self.words, &self.offset, &self.slopes].map(Param::val);
        let places = to_indices(&batch.structure_tokens, &device);
        let mut sum = to_tensor(batch.coefficients.view(), &device)
            .matmul(Tensor::cat(table.into(), 0))
            .select_assign(0, places, structure, IndexingUpdateOp::Add);
        if let Some(codes) = &batch.position_codes {
            sum = sum + to_tensor(codes.view(), &device);
        }
        let normalised = self.norm.forward(dropout.apply(sum));
        dropout.apply(normalised)
    }
}

/// Self-attention and a feed-forward net, each followed by its residual sum and a norm.
#[derive(Module, Debug)]
pub(super) struct Layer {
    attention_in: Dense,
    attention_out: Dense,
    norm1: Norm,
    linear1: Dense,
    linear2: Dense,
    norm2: Norm,
}

impl Layer {
    pub fn new(width: usize, init: &mut Initialiser) -> Self {
        Self {
            attention_in: Dense::new(width, 3 * width, init),
            attention_out: Dense::new(width, width, init),
            norm1: Norm::new(width, EPSILON),
            linear1: Dense::new(width, EXPANSION * width, init),
            linear2: Dense::new(EXPANSION * width, width, init),
            norm2: Norm::new(width, EPSILON),
        }
    }

    pub fn forward(
        &self,
        x: Tensor<2>,
        heads: usize,
        visibility: &Arc<Visibility>,
        dropout: &mut Dropout,
    ) -> Tensor<2> {
        let attended = attend(self.attention_in.forward(x.clone()), heads, visibility, dropout);
        let x = self.norm1.forward(self.attention_out.dropped(attended, dropout) + x);
        let hidden = self.linear1.rectified(x.clone(), dropout);
        self.norm2.forward(self.linear2.dropped(hidden, dropout) + x)
    }
}

/// From a masked token's state to its value.
#[derive(Module, Debug)]
pub(super) struct Head {
    hidden: Dense,
    norm: Norm,
    output: Dense,
}

impl Head {
    pub fn new(layout: Layout, width: usize, init: &mut Initialiser) -> Self {
        let outputs = if layout == Layout::Published { 1 } else { 2 };
        Self {
            hidden: Dense::new(width, EXPANSION * width, init),
            norm: Norm::new(EXPANSION * width, EPSILON),
            output: Dense::new(EXPANSION * width, outputs, init),
        }
    }

    pub fn forward(&self, x: Tensor<2>) -> Tensor<2> {
        self.output.forward(self.norm.forward(gelu(self.hidden.forward(x))))
    }
}
