//! Seeded draws.

use std::f64::consts::TAU;

use fastrand::Rng;

/// A standard normal draw, by the Box-Muller transform.
pub fn normal(rng: &mut Rng) -> f64 {
    (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (TAU * rng.f64()).cos()
}

/// The numbers below `len`, in random order.
pub fn permutation(rng: &mut Rng, len: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..len).collect();
    rng.shuffle(&mut order);
    order
}

/// At most `count` distinct numbers below `len`, in increasing order.
pub fn subset(rng: &mut Rng, len: usize, count: usize) -> Vec<usize> {
    let mut chosen = permutation(rng, len);
    chosen.truncate(count);
    chosen.sort_unstable();
    chosen
}
