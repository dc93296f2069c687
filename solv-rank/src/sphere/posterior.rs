//! The spheres that the results allow, by Metropolis sampling.

use super::fit::BOUNDS;
use super::{Sphere, Trial};
use crate::random::Normals;

const SAMPLES: usize = 500;
const THINNING: usize = 40;
const WARM_UP: usize = 2000;
/// The chance that a verdict is wrong however far from the surface, say through a reaction.
const BLUNDER: f64 = 0.02;
/// A logistic curve of this steepness is close to the normal distribution function.
const PROBIT: f64 = 1.7;
/// A wide prior on the centre and the log radius, about those of common polymers. Without one,
/// results that bound the sphere on only one side would let it grow without end.
const TYPICAL: [(f64, f64); 4] = [(18.0, 3.0), (8.0, 8.0), (8.0, 10.0), (2.0, 0.7)];

pub(super) fn sample(trials: &[Trial], start: Sphere) -> Vec<Sphere> {
    let (mut normals, mut rng) = (Normals::new(0), fastrand::Rng::with_seed(1));
    let (mut sphere, mut density) = (start, log_density(trials, &start));
    let mut samples = Vec::with_capacity(SAMPLES);
    for step in 1..=WARM_UP + SAMPLES * THINNING {
        // Steps of many sizes suit both a tightly and a loosely bounded sphere.
        let size = 0.05 * 60f64.powf(rng.f64());
        let proposal = Sphere {
            centre: [0, 1, 2]
                .map(|axis| sphere.centre[axis] + [0.5, 1.0, 1.0][axis] * size * normals.draw()),
            radius: sphere.radius * (0.1 * size * normals.draw()).exp(),
        };
        let proposed = log_density(trials, &proposal);
        if rng.f64().ln() < proposed - density {
            (sphere, density) = (proposal, proposed);
        }
        if step > WARM_UP && step % THINNING == 0 {
            samples.push(sphere);
        }
    }
    samples
}

fn log_density(trials: &[Trial], sphere: &Sphere) -> f64 {
    if (0..3).any(|axis| !(0.0..=BOUNDS[axis]).contains(&sphere.centre[axis])) {
        return f64::NEG_INFINITY;
    }
    let values = sphere.centre.into_iter().chain([sphere.radius.ln()]);
    let prior = values.zip(TYPICAL).map(|(value, (mean, sd))| -0.5 * ((value - mean) / sd).powi(2));
    let agreement = |trial: &Trial| (1.0 + (PROBIT * trial.error(sphere) / trial.sd).exp()).recip();
    let likelihood =
        trials.iter().map(|trial| (BLUNDER + (1.0 - 2.0 * BLUNDER) * agreement(trial)).ln());
    prior.chain(likelihood).sum()
}
