//! The RBF and Matérn kernels.

use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use super::distance::Rescaled;
use super::{Block, Gradient, Kernel};
use crate::error::{Result, check_positive};
use crate::numeric::scratch::Scratch;
use crate::numeric::simd::{Math, add_scaled, dot, vectorized};
use crate::{Param, Parameterized, Prior, Sample};

/// A correlation that falls with the distance `r` between rows, measured in lengthscales.
///
/// Its variance is one; use [`scaled`](super::KernelExt::scaled) to learn another. By default each
/// column has its own lengthscale, started from that column's spread.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Stationary {
    profile: Profile,
    lengthscale: Param,
    isotropic: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Profile {
    Matern12,
    Matern32,
    Matern52,
    Rbf,
}

impl Stationary {
    fn new(profile: Profile) -> Self {
        Self { profile, lengthscale: Param::default(), isotropic: false }
    }

    /// `exp(-r)`: continuous functions without derivatives.
    pub fn matern12() -> Self {
        Self::new(Profile::Matern12)
    }

    /// `(1 + √3 r) exp(-√3 r)`: functions with one derivative.
    pub fn matern32() -> Self {
        Self::new(Profile::Matern32)
    }

    /// `(1 + √5 r + 5r²/3) exp(-√5 r)`: functions with two derivatives.
    pub fn matern52() -> Self {
        Self::new(Profile::Matern52)
    }

    /// `exp(-r²/2)`: infinitely smooth functions.
    pub fn rbf() -> Self {
        Self::new(Profile::Rbf)
    }

    /// Starts or fixes the lengthscale: one value for all the columns, or one for each.
    pub fn lengthscale(self, lengthscale: impl Into<Param>) -> Self {
        Self { lengthscale: lengthscale.into(), ..self }
    }

    /// Has the data choose one lengthscale for all the columns, which should share a unit.
    pub fn isotropic(self) -> Self {
        Self { isotropic: true, ..self }
    }

    fn rates(&self, columns: usize) -> Vec<f64> {
        self.lengthscale
            .values()
            .iter()
            .map(|length| length.recip())
            .cycle()
            .take(columns)
            .collect()
    }
}

impl Profile {
    /// Calls `visit` on each squared distance and item, with the correlation and its derivative in
    /// the squared distance.
    #[inline(always)]
    fn for_each<T>(
        self,
        math: Math,
        squared: &mut [f64],
        items: impl Iterator<Item = T>,
        visit: impl Fn(&mut f64, T, f64, f64),
    ) {
        // Matching outside the loop leaves each loop free of branches.
        macro_rules! each {
            (|$r2:ident| $value_and_slope:expr) => {
                for (entry, item) in squared.iter_mut().zip(items) {
                    // The cap keeps infinity times zero out of the Matérn polynomials.
                    let $r2 = if *entry < 1e10 { *entry } else { 1e10 };
                    let (value, slope) = $value_and_slope;
                    visit(entry, item, value, slope);
                }
            };
        }
        match self {
            Self::Matern12 => each!(|r2| {
                let r = r2.sqrt();
                let decay = math.decay(r);
                (decay, if r > 0.0 { -0.5 * decay / r } else { 0.0 })
            }),
            Self::Matern32 => each!(|r2| {
                let r = (3.0 * r2).sqrt();
                let decay = math.decay(r);
                ((1.0 + r) * decay, -1.5 * decay)
            }),
            Self::Matern52 => each!(|r2| {
                let r = (5.0 * r2).sqrt();
                let decay = math.decay(r);
                (math.mul_add(5.0 / 3.0, r2, 1.0 + r) * decay, -5.0 / 6.0 * (1.0 + r) * decay)
            }),
            Self::Rbf => each!(|r2| {
                let decay = math.decay(0.5 * r2);
                (decay, -0.5 * decay)
            }),
        }
    }
}

impl Parameterized for Stationary {
    fn params(&self) -> Vec<&Param> {
        vec![&self.lengthscale]
    }

    fn params_mut(&mut self) -> Vec<&mut Param> {
        vec![&mut self.lengthscale]
    }

    fn initialize(&mut self, sample: Sample<'_>) {
        if !self.lengthscale.values().is_empty() {
            return;
        }
        let variances: Vec<f64> = sample.spreads().iter().flatten().map(|sd| sd * sd).collect();
        self.lengthscale.initialize(Prior::PER_COLUMN, || match self.isotropic {
            false => sample.lengths(),
            true if variances.is_empty() => vec![1.0],
            true => vec![variances.iter().sum::<f64>().sqrt()],
        });
        // Rows on a grid would be this many to a side.
        let side = (sample.inputs.nrows() as f64).powf((variances.len().max(1) as f64).recip());
        self.lengthscale.allow_shrinking(side / 2.0);
    }

    fn check(&self, inputs: ArrayView2<'_, f64>) -> Result<()> {
        let lengths = self.lengthscale.values();
        self.lengthscale
            .check("lengthscales", if lengths.len() == 1 { 1 } else { inputs.ncols() })?;
        lengths.iter().try_for_each(|&length| check_positive("a lengthscale", length))
    }
}

impl Kernel for Stationary {
    fn add_block(&self, block: Block<'_>, scale: f64, out: &mut [f64]) {
        let mut values = Rescaled::new(block, &self.rates(block.a.ncols())).squared_distances();
        vectorized(
            #[inline(always)]
            |math| {
                let store = |entry: &mut f64, _, value, _| *entry = value;
                self.profile.for_each(math, &mut values, 0..usize::MAX, store);
            },
        );
        add_scaled(out, scale, &values);
    }

    fn add_gradient(&self, block: Block, weights: &[f64], scale: f64, mut out: Gradient) -> f64 {
        let rates = self.rates(block.a.ncols());
        let rescaled = Rescaled::new(block, &rates);
        let (mut slopes, mut values) =
            (rescaled.squared_distances(), Scratch::zeros(block.shape()));
        vectorized(
            #[inline(always)]
            |math| {
                let items = values.iter_mut().zip(weights);
                self.profile.for_each(
                    math,
                    &mut slopes,
                    items,
                    |entry, (kept, weight), value, slope| {
                        (*entry, *kept) = (scale * weight * slope, value);
                    },
                );
            },
        );
        let by_log_rate = rescaled.pull_back(&slopes, out.inputs.as_mut());
        for (column, (slope, rate)) in by_log_rate.iter().zip(&rates).enumerate() {
            out.params[column % out.params.len()] -= slope * rate;
        }
        dot(weights, &values)
    }
}
