//! Priors on hyperparameters.

use std::f64::consts::TAU;

use serde::{Deserialize, Serialize};

use crate::error::{Result, check_positive, check_value};

/// Under [`Prior::Lasso`], moves below this size cost their square, which keeps the loss smooth.
const SOFTNESS: f64 = 0.15;

/// A belief about each value of a [`Param`](crate::Param). Fitting finds the posterior mode.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Prior {
    /// No preference, which gives maximum marginal likelihood.
    Flat,
    /// A normal density.
    Normal {
        /// The mean.
        mean: f64,
        /// The standard deviation.
        sd: f64,
    },
    /// A log-normal density.
    LogNormal {
        /// The median.
        median: f64,
        /// The standard deviation of the logarithm.
        sd: f64,
    },
    /// A gamma density, whose mean is `shape / rate`.
    Gamma {
        /// The shape.
        shape: f64,
        /// The rate.
        rate: f64,
    },
    /// A normal penalty on moving from the starting values, in logarithms if they are positive.
    NearStart {
        /// The standard deviation of a move that all the values make together.
        shared_sd: f64,
        /// The standard deviation of each value's own move.
        own_sd: f64,
    },
    /// Like `NearStart`, but each value's own move has a smoothed Laplace prior, which holds it
    /// back until the data insist. That keeps many lengthscales from overfitting few rows, and
    /// still finds the columns that matter.
    Lasso {
        /// The standard deviation of a move that all the values make together.
        shared_sd: f64,
        /// The nats that each unit of a value's own move costs.
        pull: f64,
    },
}

impl Prior {
    /// For one value a column, of which there may be more than the rows can settle.
    pub(crate) const PER_COLUMN: Self = Self::Lasso { shared_sd: 2.0, pull: 2.0 };
    /// For a few values that only need keeping finite.
    pub(crate) const LOOSE: Self = Self::NearStart { shared_sd: 2.0, own_sd: 2.0 };

    pub(crate) fn check(self) -> Result<()> {
        let (first, second) = match self {
            Self::Flat => return Ok(()),
            Self::Normal { mean, sd } => {
                check_value("a prior's mean", mean, true, "finite")?;
                (sd, sd)
            }
            Self::LogNormal { median, sd } => (median, sd),
            Self::Gamma { shape, rate } => (shape, rate),
            Self::NearStart { shared_sd, own_sd } => (shared_sd, own_sd),
            Self::Lasso { shared_sd, pull } => (shared_sd, pull),
        };
        check_positive("a prior's parameter", first)?;
        check_positive("a prior's parameter", second)
    }

    /// The negative log density at `value`, and its derivative.
    pub(crate) fn value_penalty(self, value: f64) -> (f64, f64) {
        let normal = |offset: f64, sd: f64| {
            (0.5 * (offset / sd).powi(2) + (sd * TAU.sqrt()).ln(), offset / (sd * sd))
        };
        match self {
            Self::Flat | Self::NearStart { .. } | Self::Lasso { .. } => (0.0, 0.0),
            Self::Normal { mean, sd } => normal(value - mean, sd),
            Self::LogNormal { median, sd } => {
                let (penalty, slope) = normal((value / median).ln(), sd);
                (penalty + value.ln(), (slope + 1.0) / value)
            }
            Self::Gamma { shape, rate } => (
                rate * value - (shape - 1.0) * value.ln() - shape * rate.ln() + libm::lgamma(shape),
                rate - (shape - 1.0) / value,
            ),
        }
    }

    /// The penalty on `moves` of the optimiser's coordinates. Its gradient is added to `gradient`.
    pub(crate) fn move_penalty(self, moves: &[f64], gradient: &mut [f64]) -> f64 {
        match self {
            Self::NearStart { shared_sd, own_sd } => {
                penalize_moves(moves, shared_sd, gradient, |own| {
                    [0.5 * (own / own_sd).powi(2), own / (own_sd * own_sd), own_sd.powi(-2)]
                })
            }
            Self::Lasso { shared_sd, pull } => penalize_moves(moves, shared_sd, gradient, |own| {
                let length = (own * own + SOFTNESS * SOFTNESS).sqrt();
                [length - SOFTNESS, own / length, SOFTNESS * SOFTNESS / length.powi(3)]
                    .map(|x| pull * x)
            }),
            _ => 0.0,
        }
    }
}

/// Splits `moves` into a shared move and their own in the cheapest way, and returns its cost.
/// `cost` gives the convex cost of one own move, and its first two derivatives.
fn penalize_moves(
    moves: &[f64],
    shared_sd: f64,
    gradient: &mut [f64],
    cost: impl Fn(f64) -> [f64; 3],
) -> f64 {
    // Newton's method, kept inside a shrinking bracket.
    let reach = moves.iter().fold(0.0, |most, step| step.abs().max(most));
    let (mut low, mut high, mut shared) = (-reach, reach, 0.0);
    for _ in 0..f64::MANTISSA_DIGITS {
        let (mut slope, mut curvature) = (shared * shared_sd.powi(-2), shared_sd.powi(-2));
        for [_, own_slope, own_curvature] in moves.iter().map(|step| cost(step - shared)) {
            (slope, curvature) = (slope - own_slope, curvature + own_curvature);
        }
        let newton = shared - slope / curvature;
        if (newton - shared).abs() <= 1e-13 * reach {
            break;
        }
        (low, high) = if slope > 0.0 { (low, shared) } else { (shared, high) };
        shared = if low < newton && newton < high { newton } else { 0.5 * (low + high) };
    }

    let mut total = 0.5 * (shared / shared_sd).powi(2);
    for (slope, [own, own_slope, _]) in
        gradient.iter_mut().zip(moves.iter().map(|step| cost(step - shared)))
    {
        (total, *slope) = (total + own, *slope + own_slope);
    }
    total
}
