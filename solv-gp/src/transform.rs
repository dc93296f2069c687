//! The map between the user's targets and those that the process models.

use std::f64::consts::TAU;

use ndarray::{Array1, ArrayView1, Zip};
use serde::{Deserialize, Serialize};

use crate::Observations;
use crate::data::varies;
use crate::error::{Result, check_no_overflow, check_positive, check_value};

/// An increasing function of the targets, which the process models in their place.
/// Predictions come back in the targets' own units.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Warp {
    /// The targets as they are.
    #[default]
    Identity,
    /// The natural logarithm, for positive targets.
    Log,
    /// The logit of the position between two bounds.
    Logit {
        /// The lower bound, which every target must exceed.
        low: f64,
        /// The upper bound, which every target must stay under.
        high: f64,
    },
    /// `asinh(y / scale)`, for targets of either sign that span orders of magnitude.
    Asinh {
        /// The size below which the warp is close to linear.
        scale: f64,
    },
}

impl Warp {
    fn check(self) -> Result<()> {
        match self {
            Self::Identity | Self::Log => Ok(()),
            Self::Logit { low, high } => check_positive("the logit's range", high - low),
            Self::Asinh { scale } => check_positive("the scale of asinh", scale),
        }
    }

    /// The warped target, and the warp's slope there.
    fn apply(self, y: f64) -> Result<(f64, f64)> {
        Ok(match self {
            Self::Identity => (y, 1.0),
            Self::Log => {
                check_positive("a target under the log warp", y)?;
                (y.ln(), y.recip())
            }
            Self::Logit { low, high } => {
                check_value("a target", y, low < y && y < high, "between the logit's bounds")?;
                (((y - low) / (high - y)).ln(), (high - low) / ((y - low) * (high - y)))
            }
            Self::Asinh { scale } => ((y / scale).asinh(), y.hypot(scale).recip()),
        })
    }

    pub(crate) fn invert(self, z: f64) -> f64 {
        match self {
            Self::Identity => z,
            Self::Log => z.exp(),
            Self::Logit { low, high } => low + (high - low) / (1.0 + (-z).exp()),
            Self::Asinh { scale } => scale * z.sinh(),
        }
    }

    /// The mean and variance of a target whose warped value is normal.
    pub(crate) fn moments(self, mean: f64, variance: f64) -> (f64, f64) {
        match self {
            Self::Identity => (mean, variance),
            Self::Log => {
                let expected = (mean + 0.5 * variance).exp();
                (expected, expected * expected * variance.exp_m1())
            }
            Self::Asinh { scale } => {
                let spread = 0.5 * variance.exp_m1() * (variance.exp() * (2.0 * mean).cosh() + 1.0);
                (scale * (0.5 * variance).exp() * mean.sinh(), scale * scale * spread)
            }
            Self::Logit { .. } => {
                // The trapezoid rule converges geometrically under a normal weight.
                const STEP: f64 = 0.125;
                let nodes: [(f64, f64); 129] = std::array::from_fn(|i| {
                    let z = (i as f64 - 64.0) * STEP;
                    let weight = STEP * (-0.5 * z * z).exp() / TAU.sqrt();
                    (weight, self.invert(mean + z * variance.sqrt()))
                });
                let expected: f64 = nodes.iter().map(|(weight, y)| weight * y).sum();
                (expected, nodes.iter().map(|(weight, y)| weight * (y - expected).powi(2)).sum())
            }
        }
    }
}

/// A fitted output transform: the process models `(warp(y) - offset) / scale`, and its
/// hyperparameters are in those units.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct OutputTransform {
    /// The function applied first.
    pub warp: Warp,
    /// The mean of the warped training targets, or zero without standardisation.
    pub offset: f64,
    /// Their standard deviation, or one without standardisation.
    pub scale: f64,
}

impl OutputTransform {
    /// The transform that changes nothing.
    pub const IDENTITY: Self = Self { warp: Warp::Identity, offset: 0.0, scale: 1.0 };

    pub(crate) fn fit(warp: Warp, standardize: bool, targets: ArrayView1<'_, f64>) -> Result<Self> {
        warp.check()?;
        if !standardize {
            return Ok(Self { warp, ..Self::IDENTITY });
        }
        let warped: Array1<f64> =
            targets.iter().map(|&y| Ok(warp.apply(y)?.0)).collect::<Result<_>>()?;
        let (offset, scale) = location_and_scale(warped.view());
        check_no_overflow("variance of the targets", &[offset, scale])?;
        Ok(Self { warp, offset, scale })
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.warp.check()?;
        check_value("the output offset", self.offset, true, "finite")?;
        check_positive("the output scale", self.scale)
    }

    /// A target in the process's units, and the transform's slope there.
    pub(crate) fn apply_to(&self, target: f64) -> Result<(f64, f64)> {
        let (warped, slope) = self.warp.apply(target)?;
        Ok(((warped - self.offset) / self.scale, slope / self.scale))
    }

    /// The observations in the process's units. Known noise is carried over to first order.
    pub(crate) fn apply<'a>(&self, data: &'a Observations<'_>) -> Result<Observations<'a>> {
        let (mut targets, mut noise) = (data.targets.to_owned(), data.noise.to_owned());
        for (target, variance) in targets.iter_mut().zip(&mut noise) {
            let slope;
            (*target, slope) = self.apply_to(*target)?;
            *variance = (variance.sqrt() * slope).powi(2);
        }
        Ok(Observations {
            inputs: data.inputs.view().into(),
            targets: targets.into(),
            noise: noise.into(),
        })
    }

    /// A value of the process, in the targets' units.
    pub(crate) fn invert(&self, value: f64) -> f64 {
        self.warp.invert(self.offset + self.scale * value)
    }

    /// The means and variances, in the targets' units, of normal values of the process.
    pub(crate) fn moments(&self, mean: &Array1<f64>, variance: &Array1<f64>) -> [Array1<f64>; 2] {
        let moments = Zip::from(mean).and(variance).map_collect(|mean, variance| {
            self.warp.moments(self.offset + self.scale * mean, self.scale * self.scale * variance)
        });
        [moments.mapv(|(mean, _)| mean), moments.mapv(|(_, variance)| variance)]
    }
}

/// The mean and standard deviation. Constant values get their own size as a scale, or else one.
pub(crate) fn location_and_scale(values: ArrayView1<'_, f64>) -> (f64, f64) {
    let (mean, sd) = (values.mean().unwrap_or(0.0), values.std(0.0));
    match (varies(mean, sd), mean == 0.0) {
        (true, _) => (mean, sd),
        (false, false) => (mean, mean.abs()),
        (false, true) => (mean, 1.0),
    }
}
