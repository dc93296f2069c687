//! Watching a fit: reporting its progress, and stopping it early.

use std::ops::ControlFlow;

use crate::kernel::Kernel;
use crate::mean::Mean;
use crate::{Objective, Observations, Progress};

/// A descent stops after this many scores without a new best.
const PATIENCE: usize = 10;

pub struct Monitor<'a> {
    pub steps: usize,
    max_steps: usize,
    callback: Option<&'a (dyn Fn(Progress) + Send + Sync)>,
    /// The held-out rows, transformed.
    validation: Option<Observations<'a>>,
    best: Option<Checkpoint>,
    scores_since_best: usize,
}

/// The coordinates that predicted the held-out rows best.
struct Checkpoint {
    score: f64,
    loss: f64,
    coordinates: Vec<f64>,
}

impl<'a> Monitor<'a> {
    pub fn new(
        max_steps: usize,
        callback: Option<&'a (dyn Fn(Progress) + Send + Sync)>,
        validation: Option<Observations<'a>>,
    ) -> Self {
        Self { steps: 0, max_steps, callback, validation, best: None, scores_since_best: 0 }
    }

    /// Counts and reports one step.
    pub fn report(&mut self, loss: f64) {
        self.steps += 1;
        if let Some(callback) = self.callback {
            callback(Progress { step: self.steps, max_steps: self.max_steps, loss });
        }
    }

    /// Scores the objective's current point on the held-out rows, if there are any, and says
    /// whether the descent should go on.
    pub fn score<K: Kernel + Clone, M: Mean + Clone>(
        &mut self,
        objective: &Objective<'_, K, M>,
        loss: f64,
    ) -> ControlFlow<()> {
        let Some(validation) = &self.validation else { return ControlFlow::Continue(()) };
        let score = objective.current_model().and_then(|model| model.surprise(validation));
        self.scores_since_best += 1;
        if let Ok(score) = score
            && score < self.best.as_ref().map_or(f64::INFINITY, |best| best.score)
        {
            self.best = Some(Checkpoint { score, loss, coordinates: objective.coordinates() });
            self.scores_since_best = 0;
        }
        if self.scores_since_best < PATIENCE {
            return ControlFlow::Continue(());
        }
        self.scores_since_best = 0;
        ControlFlow::Break(())
    }

    /// Takes the objective back to the point that scored best, if any did, and returns its loss.
    pub fn rewind<K: Kernel, M: Mean>(&mut self, objective: &mut Objective<K, M>) -> Option<f64> {
        let best = self.best.take()?;
        self.scores_since_best = 0;
        objective.set_coordinates(&best.coordinates);
        Some(best.loss)
    }
}
