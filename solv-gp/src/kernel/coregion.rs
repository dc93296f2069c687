//! The covariance between outputs.

use ndarray::{Array2, ArrayView2};
use serde::{Deserialize, Serialize};

use super::{Block, Gradient, Kernel};
use crate::error::{Result, check_not_empty, check_value};
use crate::numeric::random::normal;
use crate::numeric::simd::dot;
use crate::{Param, Parameterized, Prior, Sample};

/// A learned covariance `W Wᵀ + diag(own)` between outputs. The last input column holds the
/// number of each row's output.
///
/// Times a kernel on the other columns it is the intrinsic coregionalisation model, which
/// [`fit_multi_output`](crate::GpBuilder::fit_multi_output) sets up. A sum of such products is the
/// linear model of coregionalisation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Coregion {
    outputs: usize,
    rank: usize,
    loadings: Param,
    own: Param,
}

impl Coregion {
    /// A covariance between `outputs` outputs that share `rank` latent functions.
    pub fn new(outputs: usize, rank: usize) -> Self {
        Self { outputs, rank, loadings: Param::default().signed(), own: Param::default() }
    }

    /// Starts or fixes `W`, row after row, and each output's own variance.
    pub fn with_values(self, loadings: impl Into<Param>, own: impl Into<Param>) -> Self {
        Self { loadings: loadings.into().signed(), own: own.into(), ..self }
    }

    /// The covariance between the outputs.
    ///
    /// # Errors
    /// If the hyperparameters have no values yet, or the wrong number of them.
    pub fn covariance(&self) -> Result<Array2<f64>> {
        self.check_values().map(|()| self.table())
    }

    fn check_values(&self) -> Result<()> {
        check_not_empty("outputs", self.outputs)?;
        self.loadings.check("loadings", self.outputs.saturating_mul(self.rank))?;
        self.own.check("variances of the outputs", self.outputs)
    }

    fn loadings_of(&self, output: usize) -> &[f64] {
        &self.loadings.values()[output * self.rank..][..self.rank]
    }

    fn table(&self) -> Array2<f64> {
        Array2::from_shape_fn((self.outputs, self.outputs), |(p, q)| {
            let own = if p == q { self.own.values()[p] } else { 0.0 };
            own + dot(self.loadings_of(p), self.loadings_of(q))
        })
    }
}

/// Checks that the last column holds only the numbers of outputs.
pub(crate) fn check_outputs(inputs: ArrayView2<'_, f64>, outputs: usize) -> Result<()> {
    check_not_empty("input columns", inputs.ncols())?;
    inputs.column(inputs.ncols() - 1).iter().try_for_each(|&value| {
        let valid = value.fract() == 0.0 && (0.0..outputs as f64).contains(&value);
        check_value("the last input column", value, valid, "the number of an output")
    })
}

/// The pair of outputs at each entry of the block, in row-major order.
fn output_pairs(block: Block<'_>) -> impl Iterator<Item = [usize; 2]> {
    let last = block.a.ncols() - 1;
    let [a, b] = [block.a, block.b].map(|side| side.column(last).mapv(|value| value as usize));
    a.into_iter().flat_map(move |p| b.to_vec().into_iter().map(move |q| [p, q]))
}

impl Parameterized for Coregion {
    fn params(&self) -> Vec<&Param> {
        vec![&self.loadings, &self.own]
    }

    fn params_mut(&mut self) -> Vec<&mut Param> {
        vec![&mut self.loadings, &mut self.own]
    }

    fn initialize(&mut self, sample: Sample<'_>) {
        // Small loadings presume no sign for the correlations; zero would be a saddle point.
        let mut rng = fastrand::Rng::with_seed(sample.seed);
        let unit = sample.variance.sqrt();
        let size = 0.1 * unit / (self.rank as f64).sqrt();
        self.loadings.set_units(vec![unit]);
        self.loadings.initialize(Prior::Flat, || {
            (0..self.outputs * self.rank).map(|_| size * normal(&mut rng)).collect()
        });
        self.own.initialize(Prior::LOOSE, || vec![0.5 * sample.variance; self.outputs]);
    }

    fn check(&self, inputs: ArrayView2<'_, f64>) -> Result<()> {
        self.check_values().and_then(|()| check_outputs(inputs, self.outputs))
    }
}

impl Kernel for Coregion {
    fn add_block(&self, block: Block<'_>, scale: f64, out: &mut [f64]) {
        let table = self.table() * scale;
        output_pairs(block).enumerate().for_each(|(index, pair)| out[index] += table[pair]);
    }

    fn add_gradient(&self, block: Block, weights: &[f64], scale: f64, out: Gradient) -> f64 {
        let mut totals = Array2::<f64>::zeros((self.outputs, self.outputs));
        output_pairs(block).enumerate().for_each(|(index, pair)| totals[pair] += weights[index]);
        let (by_loading, by_own) = out.params.split_at_mut(self.outputs * self.rank);
        for p in 0..self.outputs {
            by_own[p] += scale * totals[[p, p]];
            for q in 0..self.outputs {
                let weight = scale * (totals[[p, q]] + totals[[q, p]]);
                for (slope, loading) in
                    by_loading[p * self.rank..].iter_mut().zip(self.loadings_of(q))
                {
                    *slope += weight * loading;
                }
            }
        }
        (totals * self.table()).sum()
    }
}
