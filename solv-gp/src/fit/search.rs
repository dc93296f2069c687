//! The search for the best hyperparameters: descents from several starts.

use fastrand::Rng;

use super::lbfgs::Descent;
use super::monitor::Monitor;
use super::settings::Settings;
use crate::kernel::Kernel;
use crate::mean::Mean;
use crate::numeric::random::normal;
use crate::objective::state::Rows;
use crate::{Evaluation, Objective, Param, Parameterized, Process, Result};

/// Each probe's lengthscales are this many times shorter than the last's.
const PROBE_RATIO: f64 = 2.5;
/// Each is tried at the starting noise, and at this share of it.
const QUIET_NOISE: f64 = 0.03;

pub fn free_len(process: &dyn Parameterized) -> usize {
    process.params().into_iter().map(Param::free_len).sum()
}

/// Runs L-BFGS from the current point and from the restarts, and stays at the best result.
/// Returns its loss, and whether it converged.
pub fn descend<K: Kernel + Clone, M: Mean + Clone>(
    objective: &mut Objective<'_, K, M>,
    settings: &Settings,
    max_steps: usize,
    monitor: &mut Monitor<'_>,
) -> Result<(f64, bool)> {
    let (start, movable) = (objective.coordinates(), free_len(objective.process()));
    let probes = probes(objective.process(), &start);
    let mut search = Search { objective, monitor, tolerance: settings.tolerance };
    let mut best = search.descend_from(start.clone(), max_steps)?;

    // Long lengthscales can explain fine structure away as noise, and no gradient leads out of that.
    let steps_left = max_steps - best.steps;
    if best.has_converged() && steps_left > 0 {
        let scored =
            probes.into_iter().filter_map(|at| Some((search.evaluate(&at).ok()?.loss, at)));
        let lower = scored.filter(|(loss, _)| *loss < best.current.at.loss);
        if let Some((_, probe)) = lower.min_by(|a, b| a.0.total_cmp(&b.0)) {
            best = search.descend_from(probe, steps_left)?;
        }
    }

    let mut rng = Rng::with_seed(settings.seed);
    for _ in 0..settings.restarts {
        let mut start = start.clone();
        start[..movable].iter_mut().for_each(|coordinate| *coordinate += normal(&mut rng));
        // A restart that lands where the loss cannot be evaluated has merely lost.
        if let Ok(other) = search.descend_from(start, max_steps)
            && other.current.at.loss < best.current.at.loss
        {
            best = other;
        }
    }
    objective.set_coordinates(&best.current.point);
    Ok((monitor.rewind(objective).unwrap_or(best.current.at.loss), best.has_converged()))
}

/// The starting point with its lengthscales ever shorter, down to the spacing of the rows. There
/// are none in many dimensions, where rows are never much closer than the starting lengthscales.
fn probes<K: Kernel, M: Mean>(process: &Process<K, M>, start: &[f64]) -> Vec<Vec<f64>> {
    let params = process.kernel.params();
    let rooms: Vec<f64> = params.iter().flat_map(|p| vec![p.room_below(); p.free_len()]).collect();
    let noise = free_len(process) - free_len(&process.noise)..free_len(process);
    let depths = (1..).map(|k| f64::from(k) * PROBE_RATIO.ln());
    let mut probes = Vec::new();
    for depth in depths.take_while(|depth| rooms.iter().any(|room| room >= depth)) {
        let mut probe = start.to_vec();
        probe.iter_mut().zip(&rooms).for_each(|(coordinate, room)| *coordinate -= depth.min(*room));
        probes.push(probe.clone());
        probe[noise.clone()].iter_mut().for_each(|coordinate| *coordinate += QUIET_NOISE.ln());
        probes.push(probe);
    }
    probes.dedup();
    probes
}

struct Search<'a, 'data, 'watch, K, M> {
    objective: &'a mut Objective<'data, K, M>,
    monitor: &'a mut Monitor<'watch>,
    tolerance: f64,
}

impl<K: Kernel + Clone, M: Mean + Clone> Search<'_, '_, '_, K, M> {
    fn evaluate(&mut self, point: &[f64]) -> Result<Evaluation> {
        self.objective.set_coordinates(point);
        self.objective.differentiate(None, Rows::Training).map(|(evaluation, _)| evaluation)
    }

    fn descend_from(&mut self, start: Vec<f64>, max_steps: usize) -> Result<Descent> {
        let tolerance = self.tolerance;
        let mut descent = Descent::new(&mut |at| self.evaluate(at), start, tolerance)?;
        loop {
            self.objective.set_coordinates(&descent.current.point);
            let stalled = self.monitor.score(self.objective, descent.current.at.loss).is_break();
            if stalled || descent.steps == max_steps || !descent.step(&mut |at| self.evaluate(at)) {
                return Ok(descent);
            }
            self.monitor.report(descent.current.at.loss);
        }
    }
}
