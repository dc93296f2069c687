//! What predicting returns.

use faer::{Mat, MatMut};
use ndarray::{Array1, Array2, Zip};

use crate::OutputTransform;
use crate::error::{Result, check_len, check_no_overflow, check_value};
use crate::noise::{Tails, half_width};
use crate::numeric::linalg;
use crate::numeric::product::{self, FULL, LOWER};
use crate::numeric::{memory, random};

/// The predictive distribution of each row on its own, in the targets' units.
///
/// Under a [`Warp`](crate::Warp) the moments are those of the unwarped distribution, with
/// heavy-tailed noise taken as a normal of the same variance.
#[derive(Debug, Clone, PartialEq)]
pub struct Prediction {
    /// The expected value of a new observation.
    pub mean: Array1<f64>,
    /// The variance of the noise-free function. It is never negative.
    pub latent_variance: Array1<f64>,
    /// The variance of a new observation, noise included: the one to compare with data.
    pub observed_variance: Array1<f64>,
    transform: OutputTransform,
    tails: Tails,
    /// The latent mean and variance, and the noise's squared scale, in the process's units.
    raw: [Array1<f64>; 3],
}

impl Prediction {
    pub(super) fn new(
        transform: OutputTransform,
        tails: Tails,
        raw: [Array1<f64>; 3],
    ) -> Result<Self> {
        let [centre, latent, noise] = &raw;
        let [_, latent_variance] = transform.moments(centre, latent);
        let [mean, observed_variance] =
            transform.moments(centre, &(latent + noise * tails.variance()));
        check_no_overflow("prediction", mean.iter().chain(&observed_variance))?;
        Ok(Self { mean, latent_variance, observed_variance, transform, tails, raw })
    }

    /// The same prediction, for a process that was fitted to already transformed targets.
    pub(super) fn under(self, transform: OutputTransform) -> Result<Self> {
        Self::new(transform, self.tails, self.raw)
    }

    /// The value that a new observation is as likely to exceed as not. Without a warp it is the mean.
    pub fn median(&self) -> Array1<f64> {
        self.raw[0].mapv(|centre| self.transform.invert(centre))
    }

    /// The lower and upper ends of the central interval that holds a new observation with
    /// probability `level`. It follows the warp and the noise's tails.
    ///
    /// # Errors
    /// Unless `level` is strictly between zero and one.
    pub fn interval(&self, level: f64) -> Result<[Array1<f64>; 2]> {
        check_value("an interval's level", level, 0.0 < level && level < 1.0, "between 0 and 1")?;
        let ([centre, latent, noise], mixture) = (&self.raw, self.tails.mixture());
        let widths =
            Zip::from(latent).and(noise).map_collect(|&v, &n| half_width(&mixture, v, n, level));
        Ok([centre - &widths, centre + &widths]
            .map(|ends| ends.mapv(|end| self.transform.invert(end))))
    }
}

/// The joint normal distribution of the latent function at several rows.
///
/// The mean and covariance are in the targets' units, or those of the warped targets under a
/// [`Warp`](crate::Warp). Samples are always in the targets' units.
#[derive(Debug, Clone, PartialEq)]
pub struct JointPrediction {
    /// The mean at each row.
    pub mean: Array1<f64>,
    /// The covariance between the rows.
    pub covariance: Array2<f64>,
    transform: OutputTransform,
    /// What rounding may have taken from the covariance's diagonal.
    rounding: f64,
}

impl JointPrediction {
    pub(super) fn new(
        transform: OutputTransform,
        mean: Array1<f64>,
        covariance: Array2<f64>,
        prior_variance: f64,
    ) -> Self {
        let rounding = (1e-12 * prior_variance).max(f64::MIN_POSITIVE);
        Self { mean, covariance, transform: OutputTransform::IDENTITY, rounding }.under(transform)
    }

    /// The same distribution, for a process that was fitted to already transformed targets.
    pub(super) fn under(self, transform: OutputTransform) -> Self {
        let OutputTransform { offset, scale, .. } = transform;
        let (mean, covariance) = (offset + scale * self.mean, self.covariance * (scale * scale));
        Self { mean, covariance, transform, rounding: self.rounding * scale * scale }
    }

    /// Draws `count` functions, one to a row.
    ///
    /// # Errors
    /// If the covariance cannot be factorised, or the samples would not fit in memory.
    pub fn sample(&self, count: usize, seed: u64) -> Result<Array2<f64>> {
        let rows = self.mean.len();
        check_len("covariances", rows * rows, self.covariance.len())?;
        memory::check(rows, memory::matrices(3, rows.max(1), count.max(rows)), None)?;
        let mut factor = Mat::zeros(rows, rows);
        linalg::cholesky_with_jitter(factor.as_mut(), self.rounding, &mut |mut out: MatMut<
            f64,
        >| {
            self.covariance.iter().enumerate().for_each(|(i, &c)| out[(i % rows, i / rows)] = c);
        })?;
        let mut rng = fastrand::Rng::with_seed(seed);
        let draws = Mat::from_fn(rows, count, |_, _| random::normal(&mut rng));
        let mut offsets = Mat::zeros(rows, count);
        product::assign((offsets.as_mut(), FULL), (factor.as_ref(), LOWER), (draws.as_ref(), FULL));
        let value = |(draw, row): (usize, usize)| {
            self.transform.warp.invert(self.mean[row] + offsets[(row, draw)])
        };
        Ok(Array2::from_shape_fn((count, rows), value))
    }
}
