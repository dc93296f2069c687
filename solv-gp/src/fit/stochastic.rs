//! Minibatch training: Adam for the hyperparameters, natural gradients for the inducing values.

use std::f64::consts::PI;

use fastrand::Rng;

use super::monitor::Monitor;
use super::settings::Settings;
use crate::kernel::Kernel;
use crate::mean::Mean;
use crate::numeric::product::in_pool;
use crate::numeric::random::permutation;
use crate::objective::state::Rows;
use crate::objective::whitened::Evidence;
use crate::{Objective, Result};

/// The share of the inducing values' evidence that each batch replaces.
const NATURAL_STEP: f64 = 0.1;
/// The hyperparameters wait this many steps for the inducing values to settle.
const SETTLING_STEPS: usize = 5;
const STEPS_BETWEEN_SCORES: usize = 25;

/// Trains `objective`, and returns a running mean of the losses.
pub fn train<K: Kernel + Clone, M: Mean + Clone>(
    objective: &mut Objective<'_, K, M>,
    settings: &Settings,
    monitor: &mut Monitor<'_>,
) -> Result<Option<f64>> {
    let mut batches = Batches::new(objective.data.rows(), settings.batch_size, settings.seed);
    let mut evidence = Evidence::none(objective.inducing_points().nrows());
    let mut point = objective.coordinates();
    let (mut adam, mut last_sound, mut loss) = (Adam::new(point.len()), point.clone(), None);
    for step in 0..settings.batch_steps {
        let batch = objective.data.select(batches.next());
        let evaluation = match objective.differentiate(Some(&batch), Rows::Batch) {
            Ok((evaluation, _)) => evaluation,
            Err(error) if step == 0 => return Err(error),
            Err(_) => {
                point.clone_from(&last_sound);
                objective.set_coordinates(&point);
                continue;
            }
        };
        last_sound.clone_from(&point);
        monitor.report(evaluation.loss);
        let share = NATURAL_STEP.max(1.0 / (step + 1) as f64);
        let mean = (1.0 - share) * loss.unwrap_or(0.0) + share * evaluation.loss;
        loss = Some(mean);
        if step % STEPS_BETWEEN_SCORES == SETTLING_STEPS
            && monitor.score(objective, mean).is_break()
        {
            break;
        }

        // With Gaussian noise a natural-gradient step is a moving average of the evidence.
        if let Some(latest) = objective.state.evidence() {
            evidence.blend(1.0 - share, share, latest);
        }
        objective.state.values = Some(in_pool(|| evidence.posterior())?);
        if step >= SETTLING_STEPS {
            let cooling = 0.5 + 0.5 * (PI * step as f64 / settings.batch_steps as f64).cos();
            adam.step(&mut point, &evaluation.gradient, cooling * settings.learning_rate);
            objective.set_coordinates(&point);
        }
    }
    objective.set_coordinates(&last_sound);
    Ok(monitor.rewind(objective).or(loss))
}

/// Equal batches of rows, without replacement until the rows run out.
struct Batches {
    rng: Rng,
    order: Vec<usize>,
    size: usize,
    used: usize,
}

impl Batches {
    fn new(rows: usize, size: usize, seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        Self { order: permutation(&mut rng, rows), rng, size: size.min(rows), used: 0 }
    }

    fn next(&mut self) -> &[usize] {
        if self.used + self.size > self.order.len() {
            self.rng.shuffle(&mut self.order);
            self.used = 0;
        }
        self.used += self.size;
        &self.order[self.used - self.size..self.used]
    }
}

/// The optimiser of Kingma and Ba (2015).
struct Adam {
    /// Running means of each slope and of its square.
    moments: Vec<[f64; 2]>,
    steps: i32,
}

impl Adam {
    const DECAYS: [f64; 2] = [0.9, 0.999];

    fn new(len: usize) -> Self {
        Self { moments: vec![[0.0; 2]; len], steps: 0 }
    }

    fn step(&mut self, point: &mut [f64], gradient: &[f64], rate: f64) {
        self.steps = self.steps.saturating_add(1);
        let [first_bias, second_bias] = Self::DECAYS.map(|decay| 1.0 - decay.powi(self.steps));
        for ((value, slope), [first, second]) in
            point.iter_mut().zip(gradient).zip(&mut self.moments)
        {
            *first += (1.0 - Self::DECAYS[0]) * (slope - *first);
            *second += (1.0 - Self::DECAYS[1]) * (slope * slope - *second);
            *value -= rate * (*first / first_bias) / ((*second / second_bias).sqrt() + 1e-8);
        }
    }
}
