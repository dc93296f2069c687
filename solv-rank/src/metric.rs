//! Distances between two profiles.

use multiversion::multiversion;

use crate::error::{Allowed, check_shape};
use crate::{Error, Result, Value};

/// A distance that is a function of a sum with one term for each parameter.
///
/// Ranking, several references and uncertainty all follow from [`Metric::term`].
pub trait Metric: Send + Sync {
    /// The number of parameters.
    fn dimension(&self) -> usize;

    /// What `parameter`, which is below [`Metric::dimension`], adds to the sum: a finite number,
    /// zero for equal values and never negative.
    fn term(&self, parameter: usize, reference: Value, candidate: Value) -> f64;

    /// The distance for a sum of terms, which it must rise with.
    fn distance(&self, sum: f64) -> f64 {
        sum.sqrt()
    }

    /// Adds each candidate's term to its sum. There is no need to implement this: it is here so
    /// that the loop is compiled, and vectorised, for each metric.
    fn accumulate(
        &self,
        parameter: usize,
        reference: Value,
        means: &[f64],
        sds: &[f64],
        sums: &mut [f64],
    ) {
        add_terms(self, parameter, reference, means, sds, sums);
    }
}

#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2"))]
fn add_terms<M: Metric + ?Sized>(
    metric: &M,
    parameter: usize,
    reference: Value,
    means: &[f64],
    sds: &[f64],
    sums: &mut [f64],
) {
    for ((sum, &mean), &sd) in sums.iter_mut().zip(means).zip(sds) {
        *sum += metric.term(parameter, reference, Value { mean, sd });
    }
}

/// The weighted Euclidean distance R, with R² = Σ w² (Δ / scale)².
///
/// With [`Profiles::scales`](crate::Profiles::scales) this is equation 1 of the green solvent
/// screening paper.
#[derive(Debug, Clone, PartialEq)]
pub struct Euclidean {
    pub(crate) factors: Vec<f64>,
}

impl Euclidean {
    /// Takes one weight and one scale for each parameter.
    pub fn new(weights: &[f64], scales: &[f64]) -> Result<Self> {
        check_shape("scales", weights.len(), scales.len())?;
        let factor = |(squared, &scale): (f64, &f64)| {
            Ok(squared / Allowed::Positive.check(scale, || "a scale".into())?.powi(2))
        };
        let factors = squared(weights)?.into_iter().zip(scales).map(factor);
        Ok(Self { factors: factors.collect::<Result<_>>()? })
    }

    /// Hansen's Ra over δD, δP and δH, in MPa^½: Ra² = 4 ΔδD² + ΔδP² + ΔδH².
    pub fn hansen() -> Self {
        Self { factors: vec![4.0, 1.0, 1.0] }
    }
}

impl Metric for Euclidean {
    fn dimension(&self) -> usize {
        self.factors.len()
    }

    #[inline]
    fn term(&self, parameter: usize, reference: Value, candidate: Value) -> f64 {
        self.factors[parameter] * (candidate.mean - reference.mean).powi(2)
    }
}

/// The Mahalanobis distance D for independent errors, with D² = Σ w² Δ² / (σ₁² + σ₂²).
///
/// It asks how surely two profiles differ, so an uncertain candidate looks close.
#[derive(Debug, Clone, PartialEq)]
pub struct Mahalanobis {
    factors: Vec<f64>,
}

impl Mahalanobis {
    /// Takes one weight for each parameter.
    pub fn new(weights: &[f64]) -> Result<Self> {
        Ok(Self { factors: squared(weights)? })
    }
}

impl Metric for Mahalanobis {
    fn dimension(&self) -> usize {
        self.factors.len()
    }

    #[inline]
    fn term(&self, parameter: usize, reference: Value, candidate: Value) -> f64 {
        let variance = reference.sd.powi(2) + candidate.sd.powi(2);
        self.factors[parameter] * (candidate.mean - reference.mean).powi(2) / variance
    }
}

/// Σ w² KL(candidate ‖ reference) for normal distributions, in nats.
///
/// In this direction it asks how surprising the candidate's possible values would be for the
/// reference, so an uncertain candidate looks far.
#[derive(Debug, Clone, PartialEq)]
pub struct KullbackLeibler {
    factors: Vec<f64>,
}

impl KullbackLeibler {
    /// Takes one weight for each parameter.
    pub fn new(weights: &[f64]) -> Result<Self> {
        Ok(Self { factors: squared(weights)? })
    }
}

impl Metric for KullbackLeibler {
    fn dimension(&self) -> usize {
        self.factors.len()
    }

    #[inline]
    fn term(&self, parameter: usize, reference: Value, candidate: Value) -> f64 {
        let shift = (candidate.mean - reference.mean) / reference.sd;
        let ratio = candidate.sd / reference.sd;
        let divergence = (shift.powi(2) + ratio.powi(2) - 1.0) / 2.0 - ratio.ln();
        self.factors[parameter] * divergence.max(0.0)
    }

    fn distance(&self, sum: f64) -> f64 {
        sum
    }
}

fn squared(weights: &[f64]) -> Result<Vec<f64>> {
    let square = |&weight| Ok(Allowed::NotNegative.check(weight, || "a weight".into())?.powi(2));
    let squares: Vec<_> = weights.iter().map(square).collect::<Result<_>>()?;
    if squares.iter().any(|&square| square > 0.0) { Ok(squares) } else { Err(Error::NoWeight) }
}
