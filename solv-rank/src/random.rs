use std::f64::consts::TAU;

use fastrand::Rng;

/// An endless stream of standard normal numbers, by the Box-Muller transform.
pub(crate) struct Normals {
    rng: Rng,
    spare: Option<f64>,
}

impl Normals {
    pub(crate) fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), spare: None }
    }

    pub(crate) fn draw(&mut self) -> f64 {
        self.spare.take().unwrap_or_else(|| {
            let radius = (-2.0 * (1.0 - self.rng.f64()).ln()).sqrt();
            let (sin, cos) = (TAU * self.rng.f64()).sin_cos();
            self.spare = Some(radius * sin);
            radius * cos
        })
    }

    /// A possible true value behind an estimate.
    pub(crate) fn around(&mut self, value: crate::Value) -> crate::Value {
        crate::Value { mean: value.mean + value.sd * self.draw(), ..value }
    }
}
