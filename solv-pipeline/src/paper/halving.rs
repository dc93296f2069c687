//! The schedule of successive halving (Jamieson and Talwalkar, 2016), here by thirds.

use std::iter::successors;

/// Each round has this many times the steps of the one before, for that many times fewer entrants.
const RATIO: usize = 3;
const MIN_STEPS: usize = 2;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Round {
    pub entrants: usize,
    pub steps: usize,
}

impl Round {
    /// The covariance matrices that one fit factorises: one a step, and one to predict with.
    pub fn work_of_a_fit(self) -> usize {
        self.steps.saturating_add(1)
    }
}

pub(super) fn work(rounds: &[Round], folds: usize) -> usize {
    let of_round = |round: &Round| round.work_of_a_fit().saturating_mul(round.entrants * folds);
    rounds.iter().map(of_round).fold(0, usize::saturating_add)
}

/// The rounds with the most finalists that `budget` pays for, ending in one of `steps` steps. It
/// is `None` if the budget does not cover a single finalist.
pub(super) fn plan(
    candidates: usize,
    folds: usize,
    steps: usize,
    budget: usize,
) -> Option<Vec<Round>> {
    let earlier = |&Round { entrants, steps }: &Round| {
        (entrants < candidates && steps / RATIO >= MIN_STEPS)
            .then(|| Round { entrants: candidates.min(entrants * RATIO), steps: steps / RATIO })
    };
    let backwards = |entrants| Vec::from_iter(successors(Some(Round { entrants, steps }), earlier));
    let narrowest = backwards(1);
    let shortened = (1..narrowest.len()).rev().map(|rounds| narrowest[..rounds].to_vec());
    let mut plans = (1..=candidates).rev().map(backwards).chain(shortened);
    let mut rounds = plans.find(|rounds| work(rounds, folds) <= budget)?;
    rounds.reverse();
    Some(rounds)
}
