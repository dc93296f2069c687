//! AdamW under a schedule, and the order in which examples are drawn.

use std::f64::consts::PI;

use burn::module::Module;
use burn::optim::{AdamWConfig, GradientsParams, ModuleOptimizer};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// How the learning rate changes during a run.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Schedule {
    /// It rises for the first 2% of the run, and falls to zero along half a cosine.
    Cosine,
    /// It halves whenever more than `patience` checks in a row have not lowered the validation
    /// loss, as under PyTorch's `ReduceLROnPlateau`.
    Plateau {
        /// The number of checks to wait.
        patience: usize,
    },
}

const WARM_UP: f64 = 0.02;
/// The share by which a loss must fall to count as lower, on a plateau.
const PLATEAU_THRESHOLD: f64 = 1e-4;
const LOWEST_RATE: f64 = 1e-8;

pub(crate) struct Optimiser {
    adamw: ModuleOptimizer,
    schedule: Schedule,
    rate: f64,
    step: usize,
    steps: usize,
    best_loss: f64,
    checks_since_best: usize,
}

impl Optimiser {
    pub fn new(schedule: Schedule, rate: f64, weight_decay: f64, steps: usize) -> Self {
        // glibc returns each step's memory to the system, only to fault it in again, unless it has
        // seen a block this large freed.
        drop(std::hint::black_box(Vec::<u8>::with_capacity(31 << 20)));
        let adamw = AdamWConfig::new().with_epsilon(1e-8).with_weight_decay(weight_decay as f32);
        let (best_loss, checks_since_best) = (f64::INFINITY, 0);
        Self { adamw: adamw.init(), schedule, rate, step: 0, steps, best_loss, checks_since_best }
    }

    /// One update, given the loss that `gradients` belong to.
    pub fn step<M: Module>(
        &mut self,
        module: M,
        loss: f64,
        gradients: GradientsParams,
    ) -> Result<M> {
        let rate = self.rate();
        self.step += 1;
        if !loss.is_finite() {
            return Err(Error::Diverged { step: self.step });
        }
        Ok(self.adamw.step(rate, module, gradients))
    }

    /// Takes note of a validation loss, and says whether it is the lowest so far.
    pub fn check(&mut self, loss: f64) -> bool {
        let is_best = loss < self.best_loss * (1.0 - PLATEAU_THRESHOLD);
        if is_best {
            (self.best_loss, self.checks_since_best) = (loss, 0);
        } else {
            self.checks_since_best += 1;
        }
        if matches!(self.schedule, Schedule::Plateau { patience } if self.checks_since_best > patience)
        {
            (self.rate, self.checks_since_best) = ((self.rate / 2.0).max(LOWEST_RATE), 0);
        }
        is_best
    }

    fn rate(&self) -> f64 {
        let (step, steps) = (self.step as f64, self.steps as f64);
        match self.schedule {
            Schedule::Plateau { .. } => self.rate,
            Schedule::Cosine => {
                let rising = ((step + 1.0) / (WARM_UP * steps)).min(1.0);
                self.rate * rising * (1.0 + (PI * step / steps).cos()) / 2.0
            }
        }
    }
}

/// Deals indices in random order, and shuffles again whenever all have been dealt.
pub(crate) struct Deck {
    cards: Vec<usize>,
    dealt: usize,
}

impl Deck {
    /// There must be at least one card.
    pub fn new(cards: Vec<usize>) -> Self {
        Self { dealt: cards.len(), cards }
    }

    pub fn deal(&mut self, count: usize, rng: &mut fastrand::Rng) -> Vec<usize> {
        let next = |_| {
            if self.dealt == self.cards.len() {
                rng.shuffle(&mut self.cards);
                self.dealt = 0;
            }
            self.dealt += 1;
            self.cards[self.dealt - 1]
        };
        (0..count).map(next).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_plateau_halves_the_rate_when_pytorch_does() {
        let mut optimiser = Optimiser::new(Schedule::Plateau { patience: 1 }, 1.0, 0.0, 9);
        let rates = [3.0, 2.0, 2.5, 1.9999, 2.1, 1.0, 1.0, 1.0, 1.0].map(|loss| {
            optimiser.check(loss);
            optimiser.rate()
        });
        assert_eq!(rates, [1.0, 1.0, 1.0, 0.5, 0.5, 0.5, 0.5, 0.25, 0.25]);
    }
}
