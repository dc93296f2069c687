//! One transformer layer over the columns of a row.

use ndarray::{Array1, Array2, ArrayView2, Axis};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use solv_dimenet::burn::tensor::activation::{relu, softmax};
use solv_dimenet::burn::tensor::{DType, Device, Tensor, TensorData};

use super::{check_count, ensure};
use crate::{Error, Result};

/// The attention scores of one pass. More would leave the cache.
const SCORES_PER_PASS: usize = 1 << 15;
/// As in PyTorch's layer norm.
const EPSILON: f64 = 1e-5;

/// The size of a [`Transformer`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attention {
    /// The channels of each token, from 1 to [`Attention::MAX_WIDTH`].
    pub width: usize,
    /// The number of heads, which must divide `width`.
    pub heads: usize,
}

impl Attention {
    /// The paper's smaller choice.
    pub const ONE_HEAD: Self = Self { width: 4, heads: 1 };
    /// The paper's larger choice: as many heads as the layer has channels.
    pub const HEAD_PER_CHANNEL: Self = Self { width: 4, heads: 4 };
    /// The most channels of a token.
    pub const MAX_WIDTH: usize = 64;

    pub(super) fn check(self) -> Result<()> {
        let Self { width, heads } = self;
        ensure((1..=Self::MAX_WIDTH).contains(&width) && width.is_multiple_of(heads), || {
            let most = Self::MAX_WIDTH;
            format!("{self:?} needs a width from 1 to {most} that its heads divide")
        })
    }
}

/// A pre-norm transformer encoder layer whose tokens are the columns of one row.
///
/// Each value is embedded along its column's own direction, the layer mixes the tokens, and a
/// read-out of each token is added to its value. The read-out starts at zero, so training starts
/// from the inputs as they are. Rows never attend to each other.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Parts")]
pub struct Transformer {
    columns: usize,
    attention: Attention,
    weights: Vec<f64>,
}

#[derive(Deserialize)]
struct Parts {
    columns: usize,
    attention: Attention,
    weights: Vec<f64>,
}

impl TryFrom<Parts> for Transformer {
    type Error = Error;

    fn try_from(Parts { columns, attention, weights }: Parts) -> Result<Self> {
        Self::new(columns, attention, 0)?.with_weights(weights)
    }
}

impl Transformer {
    /// The most columns. The time of each row grows with their square.
    pub const MAX_COLUMNS: usize = 256;

    /// An untrained layer, which changes nothing yet.
    ///
    /// # Errors
    /// If a size is outside its limits.
    pub fn new(columns: usize, attention: Attention, seed: u64) -> Result<Self> {
        attention.check()?;
        ensure((1..=Self::MAX_COLUMNS).contains(&columns), || {
            format!("attention takes from 1 to {} columns, not {columns}", Self::MAX_COLUMNS)
        })?;
        let (mut rng, mut weights) = (fastrand::Rng::with_seed(seed), Vec::new());
        for ([rows, columns], bound) in matrices(columns, attention.width) {
            weights.extend((0..rows * columns).map(|_| bound * (2.0 * rng.f64() - 1.0)));
        }
        Ok(Self { columns, attention, weights })
    }

    /// Every weight, matrix after matrix and row after row.
    ///
    /// First come each column's direction and its origin. Then come the maps for queries, keys,
    /// values, merging the heads, the two feed-forward layers and the read-out, each as
    /// `[input, output]` with its bias as a last row.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// The layer with other [`weights`](Self::weights).
    ///
    /// # Errors
    /// If their number is wrong, or one is not finite.
    pub fn with_weights(self, weights: Vec<f64>) -> Result<Self> {
        check_count("transformer weights", self.weights.len(), weights.len())?;
        let are_finite = weights.iter().all(|weight| weight.is_finite());
        ensure(are_finite, || "a transformer weight is not finite".into())?;
        Ok(Self { weights, ..self })
    }

    /// The adjusted rows.
    ///
    /// # Errors
    /// If the number of columns is wrong.
    pub fn apply(&self, rows: ArrayView2<f64>) -> Result<Array2<f64>> {
        check_count("columns", self.columns, rows.ncols())?;
        let device = Device::flex();
        let pass =
            |rows| values(self.forward(vector(&self.weights, &device), matrix(rows, &device)));
        let adjusted = self.passes(rows).into_par_iter().flat_map_iter(pass).collect();
        Ok(Array2::from_shape_vec(rows.dim(), adjusted).expect("the layer keeps the shape"))
    }

    /// The gradient of a loss in the [`weights`](Self::weights), given its gradient in the result
    /// of [`apply`](Self::apply), such as [`solv_gp::Objective::evaluate_on`] returns.
    ///
    /// # Errors
    /// If a shape is wrong.
    pub fn gradient(&self, rows: ArrayView2<f64>, by_output: ArrayView2<f64>) -> Result<Vec<f64>> {
        check_count("columns", self.columns, rows.ncols())?;
        check_count("columns of slopes", self.columns, by_output.ncols())?;
        check_count("rows of slopes", rows.nrows(), by_output.nrows())?;
        let device = Device::flex().autodiff();
        let pass = |(rows, slopes)| {
            let weights = vector(&self.weights, &device).require_grad();
            let output = self.forward(weights.clone(), matrix(rows, &device));
            let gradients = (output * matrix(slopes, &device)).sum().backward();
            Array1::from(values(weights.grad(&gradients).expect("the output uses the weights")))
        };
        let passes = self.passes(rows).into_par_iter().zip(self.passes(by_output));
        // Added in order, so that the sum does not depend on the threads.
        let parts: Vec<_> = passes.map(pass).collect();
        Ok(parts.iter().fold(Array1::zeros(self.weights.len()), |sum, part| sum + part).to_vec())
    }

    fn passes<'a>(&self, mut rows: ArrayView2<'a, f64>) -> Vec<ArrayView2<'a, f64>> {
        let size = SCORES_PER_PASS.div_ceil(self.attention.heads * self.columns.pow(2));
        let mut passes = Vec::new();
        while rows.nrows() > 0 {
            let pass;
            (pass, rows) = rows.split_at(Axis(0), size.min(rows.nrows()));
            passes.push(pass);
        }
        passes
    }

    /// `[row, column]` to `[row, column]`.
    fn forward(&self, weights: Tensor<1>, x: Tensor<2>) -> Tensor<2> {
        let ([rows, columns], Attention { width, heads }) = (x.dims(), self.attention);
        let (mut start, head_width) = (0, width / heads);
        let [direction, origin, query, key, value, merge, expand, contract, read_out] =
            matrices(columns, width).map(|(shape, _)| {
                let len = shape[0] * shape[1];
                start += len;
                weights.clone().narrow(0, start - len, len).reshape(shape)
            });
        let flat = [rows * columns, width];
        let tokens = x.clone().reshape([rows, columns, 1]) * direction.unsqueeze::<3>();
        let tokens = (tokens + origin.unsqueeze::<3>()).reshape(flat);

        // `[row, head, column, channel]`
        let normed = layer_norm(tokens.clone());
        let [queries, keys, values] = [query / (head_width as f64).sqrt(), key, value].map(|map| {
            dense(normed.clone(), map).reshape([rows, columns, heads, head_width]).swap_dims(1, 2)
        });
        let mixed = softmax(queries.matmul(keys.swap_dims(2, 3)), 3).matmul(values);
        let tokens = tokens + dense(mixed.swap_dims(1, 2).reshape(flat), merge);

        let hidden = relu(dense(layer_norm(tokens.clone()), expand));
        x + dense(tokens + dense(hidden, contract), read_out).reshape([rows, columns])
    }
}

/// The shape of each matrix of weights, and the bound of its uniform starting values.
fn matrices(columns: usize, width: usize) -> [([usize; 2], f64); 9] {
    let map = |inputs: usize, outputs| ([inputs + 1, outputs], (inputs as f64).sqrt().recip());
    let (table, square) = (([columns, width], 1.0), map(width, width));
    let (expand, contract) = (map(width, 2 * width), map(2 * width, width));
    [table, table, square, square, square, square, expand, contract, ([width + 1, 1], 0.0)]
}

fn dense(x: Tensor<2>, map: Tensor<2>) -> Tensor<2> {
    let inputs = x.dims()[1];
    x.matmul(map.clone().narrow(0, 0, inputs)) + map.narrow(0, inputs, 1)
}

/// It has no gain or bias, which the dense layer after it would absorb.
fn layer_norm(x: Tensor<2>) -> Tensor<2> {
    let centred = x.clone() - x.mean_dim(1);
    centred.clone() / (centred.square().mean_dim(1) + EPSILON).sqrt()
}

pub(super) fn vector(values: &[f64], device: &Device) -> Tensor<1> {
    Tensor::from_data(TensorData::new(values.to_vec(), [values.len()]), (device, DType::F64))
}

fn matrix(rows: ArrayView2<f64>, device: &Device) -> Tensor<2> {
    vector(&Vec::from_iter(rows.iter().copied()), device).reshape([rows.nrows(), rows.ncols()])
}

pub(super) fn values<const D: usize>(tensor: Tensor<D>) -> Vec<f64> {
    tensor.try_into_vec_as().expect("the device returns what it holds")
}
