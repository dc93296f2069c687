//! Observation noise.

use std::f64::consts::SQRT_2;

use ndarray::{Array1, ArrayView1, ArrayView2};
use serde::{Deserialize, Serialize};

use crate::error::{Result, check_value};
use crate::kernel::check_outputs;
use crate::{Param, Parameterized, Prior, Sample};

/// The least learned noise, as a share of the targets' variance. It bounds the condition number.
const FLOOR: f64 = 1e-6;

/// The scatter of observations about the latent function. The default is Gaussian, and learned.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub struct Noise {
    variance: Param,
    degrees_of_freedom: Option<f64>,
    outputs: Option<usize>,
}

impl Noise {
    /// Gaussian noise with a variance that is started, or fixed, at `variance`.
    pub fn gaussian(variance: impl Into<Param>) -> Self {
        Self { variance: variance.into(), ..Self::default() }
    }

    /// Student-t noise, which discounts outliers; 4 is a common choice, and more than 2 is needed.
    pub fn student_t(degrees_of_freedom: f64) -> Self {
        Self { degrees_of_freedom: Some(degrees_of_freedom), ..Self::default() }
    }

    /// Starts or fixes the variance; for Student-t noise, the square of its scale.
    pub fn with_variance(self, variance: impl Into<Param>) -> Self {
        Self { variance: variance.into(), ..self }
    }

    /// Gives each of `outputs` outputs its own variance. The last input column names the output,
    /// as it does for [`Coregion`](crate::kernel::Coregion).
    pub fn per_output(self, outputs: usize) -> Self {
        Self { outputs: Some(outputs), ..self }
    }

    /// The variance, or squared scale, in the units of the [transform](crate::OutputTransform).
    pub fn variance(&self) -> &Param {
        &self.variance
    }

    pub(crate) fn tails(&self) -> Tails {
        self.degrees_of_freedom.map_or(Tails::Gaussian, Tails::StudentT)
    }

    fn slot(&self, row: ArrayView1<'_, f64>) -> usize {
        self.outputs.and(row.last()).map_or(0, |&output| output as usize)
    }

    /// The squared scale of the noise at each row.
    pub(crate) fn at(&self, inputs: ArrayView2<'_, f64>) -> Array1<f64> {
        inputs.outer_iter().map(|row| self.variance.values()[self.slot(row)]).collect()
    }

    /// The gradient of `weights · at(inputs)` in the variances.
    pub(crate) fn gradient(&self, inputs: ArrayView2<'_, f64>, weights: &Array1<f64>) -> Vec<f64> {
        let mut gradient = vec![0.0; self.value_count()];
        for (row, weight) in inputs.outer_iter().zip(weights) {
            gradient[self.slot(row)] += weight;
        }
        gradient
    }
}

impl Parameterized for Noise {
    fn params(&self) -> Vec<&Param> {
        vec![&self.variance]
    }

    fn params_mut(&mut self) -> Vec<&mut Param> {
        vec![&mut self.variance]
    }

    fn initialize(&mut self, sample: Sample<'_>) {
        self.variance
            .initialize(Prior::LOOSE, || vec![0.1 * sample.variance; self.outputs.unwrap_or(1)]);
        self.variance.suggest_floor(FLOOR * sample.variance);
    }

    fn check(&self, inputs: ArrayView2<'_, f64>) -> Result<()> {
        if let Some(nu) = self.degrees_of_freedom {
            check_value("the degrees of freedom", nu, nu > 2.0, "more than 2")?;
        }
        self.outputs.map_or(Ok(()), |outputs| check_outputs(inputs, outputs))?;
        self.variance.check("noise variances", self.outputs.unwrap_or(1))?;
        let not_negative = |&v: &f64| check_value("a noise variance", v, v >= 0.0, "zero or more");
        self.variance.values().iter().try_for_each(not_negative)
    }
}

/// The shape of the noise.
///
/// Student-t noise is Gaussian noise whose precision is multiplied, row by row, by a
/// gamma-distributed *trust*. Fitting maximises a variational bound over the trusts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Tails {
    Gaussian,
    StudentT(f64),
}

impl Tails {
    /// The variance of noise of unit scale.
    pub fn variance(self) -> f64 {
        match self {
            Self::Gaussian => 1.0,
            Self::StudentT(nu) => nu / (nu - 2.0),
        }
    }

    /// The best trust in a row whose expected squared error is `misfit` squared scales.
    pub fn trust(self, misfit: f64) -> f64 {
        match self {
            Self::Gaussian => 1.0,
            Self::StudentT(nu) => (nu + 1.0) / (nu + misfit),
        }
    }

    /// The best trust in each row, from its expected squared error and its squared scale.
    pub fn trusts(self, squared_errors: Array1<f64>, scales: &Array1<f64>) -> Array1<f64> {
        (squared_errors / scales).mapv_into(|misfit| self.trust(misfit))
    }

    /// What the trusts add to the Gaussian loss, and the derivative in each.
    pub fn trust_penalty(self, trust: &Array1<f64>) -> (f64, Array1<f64>) {
        let Self::StudentT(nu) = self else { return (0.0, Array1::zeros(trust.len())) };
        let (half, shape) = (0.5 * nu, 0.5 * (nu + 1.0));
        let constant = libm::lgamma(half) - libm::lgamma(shape) + 0.5 * half.ln()
            - shape * (1.0 - (shape / half).ln());
        let penalty = trust.iter().map(|t| half * (t - t.ln()) + constant).sum();
        (penalty, trust.mapv(|t| half * (1.0 - t.recip())))
    }

    /// Weights and variance multipliers of a normal mixture that stands for the noise.
    pub fn mixture(self) -> Vec<(f64, f64)> {
        let Self::StudentT(nu) = self else { return vec![(1.0, 1.0)] };
        // The trapezoid rule over the logarithm of the trust, whose spread is about √(2/ν).
        let step = 0.5 * (2.0 / nu).sqrt();
        let log_trusts = (-40..=16).map(|i| f64::from(i) * step);
        let nodes: Vec<_> =
            log_trusts.map(|u| ((0.5 * nu * (u - u.exp_m1())).exp(), (-u).exp())).collect();
        let total: f64 = nodes.iter().map(|(weight, _)| weight).sum();
        nodes.into_iter().map(|(weight, inflation)| (weight / total, inflation)).collect()
    }
}

/// The half-width of the central interval that holds `level` of latent error plus noise.
pub(crate) fn half_width(mixture: &[(f64, f64)], latent: f64, noise: f64, level: f64) -> f64 {
    let spreads: Vec<_> = mixture
        .iter()
        .map(|(weight, by)| (weight, SQRT_2 * (latent + noise * by).sqrt()))
        .collect();
    if latent + noise == 0.0 {
        return 0.0;
    }
    // Coverage is concave in the width, so Newton's method climbs to it from zero.
    let mut width = 0.0;
    for _ in 0..100 {
        let (mut outside, mut density) = (0.0, 0.0);
        for (weight, spread) in &spreads {
            let z: f64 = width / spread;
            outside += *weight * libm::erfc(z);
            density += *weight * std::f64::consts::FRAC_2_SQRT_PI * (-z * z).exp() / spread;
        }
        let step = (outside - (1.0 - level)) / density;
        width += step;
        if step <= 1e-12 * width {
            break;
        }
    }
    width
}
