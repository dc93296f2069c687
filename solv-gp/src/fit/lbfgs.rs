//! Minimisation by L-BFGS, with a line search that treats a failed evaluation as too long a step.

use lbfgs::Lbfgs;

use crate::numeric::simd::{add_scaled, dot};
use crate::{Evaluation, Result};

/// The pairs of steps and gradient changes that model the curvature.
const MEMORY: usize = 20;
/// No coordinate moves further in a step: a positive value changes at most twentyfold.
const MAX_MOVE: f64 = 3.0;
const MAX_TRIALS: usize = 12;
/// The constants of the weak Wolfe conditions.
const SUFFICIENT_DECREASE: f64 = 1e-4;
const CURVATURE: f64 = 0.9;
/// One slow step is common in a curved valley; this many in a row mean convergence.
const SLOW_STEPS: usize = 3;

pub type Function<'a> = dyn FnMut(&[f64]) -> Result<Evaluation> + 'a;

/// A point, and the function there.
pub struct Visit {
    pub point: Vec<f64>,
    pub at: Evaluation,
}

/// A descent in progress. Its point is always the lowest that it has accepted.
pub struct Descent {
    pub current: Visit,
    pub steps: usize,
    curvature: Lbfgs,
    /// Whether any step has gone into `curvature`.
    informed: bool,
    slow_steps: usize,
    tolerance: f64,
}

impl Descent {
    /// A descent that ends when its steps gain less than `tolerance`.
    pub fn new(function: &mut Function<'_>, start: Vec<f64>, tolerance: f64) -> Result<Self> {
        let curvature = Lbfgs::new(start.len().max(1), MEMORY).with_sy_epsilon(f64::MIN_POSITIVE);
        let slow_steps = if start.is_empty() { SLOW_STEPS } else { 0 };
        let current = Visit { at: function(&start)?, point: start };
        Ok(Self { current, steps: 0, curvature, informed: false, slow_steps, tolerance })
    }

    pub fn has_converged(&self) -> bool {
        self.slow_steps >= SLOW_STEPS
    }

    /// Moves to a lower point; `false` once it has converged.
    pub fn step(&mut self, function: &mut Function<'_>) -> bool {
        while !self.has_converged() {
            let Visit { point, at } = &self.current;
            self.curvature.update_hessian(&at.gradient, point);
            let mut direction: Vec<f64> = at.gradient.iter().map(|slope| -slope).collect();
            self.curvature.apply_hessian(&mut direction);
            if let Some(next) = search_line(function, &self.current, &direction, self.informed) {
                let slow = at.loss - next.at.loss < self.tolerance;
                self.slow_steps = if slow { self.slow_steps + 1 } else { 0 };
                (self.current, self.informed, self.steps) = (next, true, self.steps + 1);
                return true;
            }
            // Forget the curvature once; if the gradient leads nowhere either, this is the bottom.
            if !std::mem::take(&mut self.informed) {
                self.slow_steps = SLOW_STEPS;
            }
            self.curvature.reset();
        }
        false
    }
}

/// A lower point along `direction`, which has a meaningful length if it is `informed` by curvature.
fn search_line(
    function: &mut Function<'_>,
    from: &Visit,
    direction: &[f64],
    informed: bool,
) -> Option<Visit> {
    let slope = dot(&from.at.gradient, direction);
    // Anything flatter would change the loss by less than its rounding error.
    if slope.is_nan() || slope > -1e-15 * from.at.loss.abs().max(1.0) {
        return None;
    }
    let longest = MAX_MOVE / direction.iter().fold(0.0, |most, step| step.abs().max(most));
    let mut length = if informed { longest.min(1.0) } else { longest / 6.0 };
    let (mut short, mut long, mut found) = (0.0, None, None);
    for _ in 0..MAX_TRIALS {
        let mut point = from.point.clone();
        add_scaled(&mut point, length, direction);
        match function(&point) {
            Ok(at) if at.loss <= from.at.loss + SUFFICIENT_DECREASE * length * slope => {
                let flattened = dot(&at.gradient, direction) >= CURVATURE * slope;
                found = Some(Visit { point, at });
                if flattened || length >= longest {
                    break;
                }
                short = length;
                length = long.map_or((4.0 * length).min(longest), |long| 0.5 * (short + long));
            }
            too_long => {
                long = Some(length);
                // The minimum of the parabola through what is known, kept inside the bracket.
                let rise =
                    too_long.map_or(f64::INFINITY, |at| at.loss - from.at.loss - length * slope);
                let share =
                    if short > 0.0 { 0.5 } else { (-0.5 * slope * length / rise).clamp(0.1, 0.5) };
                length = short + share * (length - short);
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Error;

    #[test]
    fn finds_the_bottom_of_rosenbrocks_valley_past_failing_evaluations() {
        let mut failures = 0;
        let mut rosenbrock = |point: &[f64]| {
            let (x, y) = (point[0], point[1]);
            if y > 1.1 {
                failures += 1;
                return Err(Error::Overflow { what: "test function" });
            }
            let gradient = vec![-400.0 * x * (y - x * x) - 2.0 * (1.0 - x), 200.0 * (y - x * x)];
            Ok(Evaluation { loss: 100.0 * (y - x * x).powi(2) + (1.0 - x).powi(2), gradient })
        };
        let mut descent = Descent::new(&mut rosenbrock, vec![-1.2, 1.0], 1e-12).unwrap();
        let steps = (0..100).take_while(|_| descent.step(&mut rosenbrock)).count();
        assert!(steps < 50 && descent.has_converged() && failures > 0);
        assert!(descent.current.point.iter().all(|x| (x - 1.0).abs() < 1e-5));
    }
}
