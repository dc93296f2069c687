//! The sphere with the best DATAFIT, by differential evolution over its centre.

use fastrand::Rng;
use rayon::prelude::*;

use super::{Sphere, Trial};

const RUNS: u64 = 6;
const POPULATION: usize = 30;
const GENERATIONS: usize = 200;
/// Small enough to matter only between spheres that fit equally well.
const SIZE_PENALTY: f64 = 1e-7;
/// Keeps the relative energy difference finite.
const MIN_RADIUS: f64 = 0.01;

/// The largest δD, δP and δH that a centre may have; none may be negative.
pub(super) const BOUNDS: [f64; 3] = [40.0, 50.0, 60.0];

pub(super) fn total_error(trials: &[Trial], sphere: &Sphere) -> f64 {
    trials.iter().map(|trial| trial.error(sphere).max(0.0)).sum()
}

pub(super) fn best_sphere(trials: &[Trial]) -> Sphere {
    let runs: Vec<_> = (0..RUNS).into_par_iter().map(|seed| evolve(trials, seed)).collect();
    fittest(&runs).1
}

fn fittest(scored: &[(f64, Sphere)]) -> (f64, Sphere) {
    scored.iter().fold(scored[0], |best, &other| if other.0 < best.0 { other } else { best })
}

fn evolve(trials: &[Trial], seed: u64) -> (f64, Sphere) {
    let good: Vec<_> = trials.iter().filter(|trial| trial.is_good).collect();
    let mut distances = Vec::with_capacity(trials.len());
    // The error falls with the radius until the sphere holds as many solvents as are good.
    let mut score = |centre: [f64; 3]| {
        let centre = [0, 1, 2].map(|axis| centre[axis].clamp(0.0, BOUNDS[axis]));
        let mut sphere = Sphere { centre, radius: 0.0 };
        distances.clear();
        distances.extend(trials.iter().map(|trial| sphere.distance(trial.point)));
        sphere.radius =
            distances.select_nth_unstable_by(good.len() - 1, f64::total_cmp).1.max(MIN_RADIUS);
        (total_error(trials, &sphere) + SIZE_PENALTY * sphere.radius, sphere)
    };

    let mut rng = Rng::with_seed(seed);
    // Each run starts farther from the good solvents than the last.
    let scatter = 2f64.powi(seed as i32);
    let mut start =
        || good[rng.usize(..good.len())].point.map(|x| x + scatter * (2.0 * rng.f64() - 1.0));
    let mut population: Vec<_> = (0..POPULATION).map(|_| score(start())).collect();
    for member in (0..POPULATION).cycle().take(POPULATION * GENERATIONS) {
        let [a, b, c] = [(); 3].map(|()| population[rng.usize(..POPULATION)].1.centre);
        let step = 0.4 + 0.5 * rng.f64();
        let challenger = score([0, 1, 2].map(|axis| a[axis] + step * (b[axis] - c[axis])));
        // A copy of another member would soon leave no differences to step by.
        if b != c && challenger.0 <= population[member].0 {
            population[member] = challenger;
        }
    }
    fittest(&population)
}
