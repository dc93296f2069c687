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
    /// A penalty on moving from the starting values, in logarithms if they are positive.
    ///
    /// The values move together under a normal prior. Each departs from the rest under a smoothed
    /// Laplace prior, which like a lasso holds it back until the data insist. That keeps many
    /// lengthscales from overfitting few rows, and still finds the columns that matter.
    NearStart {
        /// The standard deviation of the shared move.
        sd: f64,
        /// The nats that each unit of departure costs.
        pull: f64,
    },
}

impl Prior {
    /// For one value a column, of which there may be more than the rows can settle.
    pub(crate) const PER_COLUMN: Self = Self::NearStart { sd: 2.0, pull: 2.0 };
    /// For a few values that only need keeping finite.
    pub(crate) const LOOSE: Self = Self::NearStart { sd: 2.0, pull: 0.5 };

    pub(crate) fn check(self) -> Result<()> {
        let (first, second) = match self {
            Self::Flat => return Ok(()),
            Self::Normal { mean, sd } => {
                check_value("a prior's mean", mean, true, "finite")?;
                (sd, sd)
            }
            Self::LogNormal { median, sd } => (median, sd),
            Self::Gamma { shape, rate } => (shape, rate),
            Self::NearStart { sd, pull } => (sd, pull),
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
        /// Departures under this size cost their square, which keeps the penalty smooth.
        const SOFTNESS: f64 = 0.15;
        let Self::NearStart { sd, pull } = self else { return 0.0 };
        let length = |departure: f64| (departure * departure + SOFTNESS * SOFTNESS).sqrt();
        let force = |departure: f64| pull * departure / length(departure);

        // The shared move is where the forces balance, and the balance rises with it.
        let reach = moves.iter().fold(0.0, |most, step| step.abs().max(most));
        let (mut low, mut high, mut shared) = (-reach, reach, 0.0);
        for _ in 0..f64::MANTISSA_DIGITS {
            let (mut balance, mut stiffness) = (shared / (sd * sd), (sd * sd).recip());
            for step in moves {
                balance -= force(step - shared);
                stiffness += pull * SOFTNESS * SOFTNESS / length(step - shared).powi(3);
            }
            let newton = shared - balance / stiffness;
            if (newton - shared).abs() <= 1e-13 * reach {
                break;
            }
            *if balance > 0.0 { &mut high } else { &mut low } = shared;
            shared = if low < newton && newton < high { newton } else { 0.5 * (low + high) };
        }

        gradient.iter_mut().zip(moves).for_each(|(slope, step)| *slope += force(step - shared));
        let departures: f64 = moves.iter().map(|step| length(step - shared) - SOFTNESS).sum();
        0.5 * (shared / sd).powi(2) + pull * departures
    }
}
