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

/// The best point found.
pub struct Minimum {
    pub point: Vec<f64>,
    pub at: Evaluation,
    pub converged: bool,
}

/// Descends from `start` until steps gain less than `tolerance`, calling `on_step` with each loss.
/// It fails only if `function` fails at `start`.
pub fn minimize(
    function: &mut Function<'_>,
    start: Vec<f64>,
    max_steps: usize,
    tolerance: f64,
    on_step: &mut dyn FnMut(f64),
) -> Result<Minimum> {
    let mut best = Minimum { at: function(&start)?, converged: start.is_empty(), point: start };
    if best.converged {
        return Ok(best);
    }
    let mut curvature = Lbfgs::new(best.point.len(), MEMORY).with_sy_epsilon(f64::MIN_POSITIVE);
    let (mut slow_steps, mut informed) = (0, false);
    for _ in 0..max_steps {
        curvature.update_hessian(&best.at.gradient, &best.point);
        let mut direction: Vec<f64> = best.at.gradient.iter().map(|slope| -slope).collect();
        curvature.apply_hessian(&mut direction);
        let Some(next) = search_line(function, &best, &direction, informed) else {
            // Forget the curvature once; if the gradient leads nowhere either, this is the bottom.
            best.converged = !informed;
            if best.converged {
                break;
            }
            curvature.reset();
            informed = false;
            continue;
        };
        slow_steps = if best.at.loss - next.at.loss < tolerance { slow_steps + 1 } else { 0 };
        (best, informed) = (Minimum { converged: slow_steps == SLOW_STEPS, ..next }, true);
        on_step(best.at.loss);
        if best.converged {
            break;
        }
    }
    Ok(best)
}

/// A lower point along `direction`, which has a meaningful length if it is `informed` by curvature.
fn search_line(
    function: &mut Function<'_>,
    from: &Minimum,
    direction: &[f64],
    informed: bool,
) -> Option<Minimum> {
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
                found = Some(Minimum { point, at, converged: false });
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
        let found = minimize(&mut rosenbrock, vec![-1.2, 1.0], 100, 1e-12, &mut |_| {}).unwrap();
        assert!(found.converged && failures > 0);
        assert!(found.point.iter().all(|x| (x - 1.0).abs() < 1e-5), "{:?}", found.point);
    }
}
