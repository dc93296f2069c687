//! Priors on hyperparameters.

use std::f64::consts::TAU;

use serde::{Deserialize, Serialize};

use crate::error::{Result, check_positive, check_value};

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
}

impl Prior {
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
            Self::Flat | Self::NearStart { .. } => (0.0, 0.0),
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
        let Self::NearStart { shared_sd, own_sd } = self else { return 0.0 };
        let (shared, own) = (shared_sd * shared_sd, own_sd * own_sd);
        // Sherman-Morrison inverse of the covariance `own * I + shared * ones`.
        let common = moves.iter().sum::<f64>() * shared / (own + shared * moves.len() as f64);
        let mut penalty = 0.0;
        for (step, slope) in moves.iter().zip(gradient) {
            let pull = (step - common) / own;
            penalty += 0.5 * step * pull;
            *slope += pull;
        }
        penalty
    }
}
