//! Standard deviations that agree with the leave-one-out errors of the training rows.
//!
//! A Gaussian process gives every molecule the same noise, yet an alkane is far easier to predict
//! than an amide. So the logarithm of the error's size is regressed on three clues: the process's
//! own standard deviation, its prediction, and the errors of the nearest training molecules.

use ndarray::{Array1, Array2, ArrayView1};
use serde::{Deserialize, Serialize};

use super::neighbours::Neighbour;
use crate::evaluation::{Z_68, Z_95, quantile};

const CLUES: usize = 3;
/// Clues are clipped here, in deviations, so that the regression never extrapolates.
const CLUE_LIMIT: f64 = 3.0;
/// Keeps one wild label from setting the slopes.
const MAX_ERROR: f64 = 8.0;
/// The precision of the prior on each slope, which matters with a few dozen rows.
const RIDGE: f64 = 16.0;
const SWEEPS: usize = 100;
/// How much the typical error counts beside that of the neighbours.
const TYPICAL_SHARE: f64 = 0.2;
/// The share of training rows that the 95% interval is held to.
const WIDE_COVERAGE: [f64; 2] = [0.94, 0.96];
/// With fewer labels, too little is known of the tails to narrow an interval.
const MIN_LABELS_TO_NARROW: usize = 20;

/// A process's prediction, and the training molecules near it.
pub(super) struct Guess<'a> {
    pub mean: f64,
    pub sd: f64,
    pub neighbours: &'a [Neighbour],
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Calibration {
    /// The size of each supporting molecule's error, over the mean of those.
    pub errors: Vec<f32>,
    centres: [f64; CLUES],
    spreads: [f64; CLUES],
    slopes: [f64; CLUES],
    factor: f64,
}

impl Calibration {
    /// Takes each training molecule's leave-one-out guess and labels, and which of them support the
    /// process. Gives nothing if there is no error to learn from.
    pub fn fit(guesses: &[Guess], labels: &[&[f64]], support: &[usize]) -> Option<Self> {
        let error = |row: usize, label: f64| (label - guesses[row].mean).abs() / guesses[row].sd;
        let size = |&row: &usize| error(row, labels[row][0]).min(MAX_ERROR);
        let typical = support.iter().map(size).sum::<f64>() / support.len() as f64;
        if !(1e-3..=MAX_ERROR).contains(&typical) {
            return None;
        }
        let mut fitted = Self {
            errors: support.iter().map(|row| (size(row) / typical) as f32).collect(),
            centres: [0.0; CLUES],
            spreads: [1.0; CLUES],
            slopes: [0.0; CLUES],
            factor: 1.0,
        };
        let labelled = labels.iter().enumerate();
        let (guessed, errors): (Vec<_>, Vec<_>) = labelled
            .flat_map(|(row, labels)| labels.iter().map(move |&label| (row, label)))
            .map(|(row, label)| (&guesses[row], error(row, label)))
            .unzip();

        let clues = Array2::from(guessed.iter().map(|g| fitted.clues(g)).collect::<Vec<_>>());
        fitted.centres = std::array::from_fn(|clue| clues.column(clue).mean().unwrap_or(0.0));
        fitted.spreads = std::array::from_fn(|clue| clues.column(clue).std(0.0).max(1e-9));
        let clues: Vec<_> = guessed.iter().map(|guess| fitted.scaled_clues(guess)).collect();
        fitted.slopes = regress(&clues.into(), errors.as_slice().into());

        let rescaled = guessed.iter().zip(&errors).map(|(g, error)| error * g.sd / fitted.sd(g));
        fitted.factor = factor(rescaled.collect());
        Some(fitted)
    }

    pub fn sd(&self, guess: &Guess) -> f64 {
        let terms = self.scaled_clues(guess).into_iter().zip(self.slopes);
        guess.sd * self.factor * terms.map(|(clue, slope)| clue * slope).sum::<f64>().exp()
    }

    fn clues(&self, guess: &Guess) -> [f64; CLUES] {
        // Weights fade to nothing at the last neighbour, so the result never jumps.
        let edge = guess.neighbours.last().map_or(0.0, |last| last.distance) + 1e-4;
        let (mut sum, mut total) = (0.0, f64::MIN_POSITIVE);
        for Neighbour { place, distance } in guess.neighbours {
            let weight = 1.0 - distance / edge;
            sum += weight * f64::from(self.errors[*place]);
            total += weight;
        }
        let local = TYPICAL_SHARE + (1.0 - TYPICAL_SHARE) * sum / total;
        [guess.sd.ln(), guess.mean, local.ln()]
    }

    fn scaled_clues(&self, guess: &Guess) -> [f64; CLUES] {
        let clues = self.clues(guess);
        std::array::from_fn(|clue| {
            ((clues[clue] - self.centres[clue]) / self.spreads[clue]).clamp(-CLUE_LIMIT, CLUE_LIMIT)
        })
    }
}

/// The slopes of the log scale of Laplace errors, by Newton steps on one coefficient at a time.
fn regress(clues: &Array2<f64>, errors: ArrayView1<f64>) -> [f64; CLUES] {
    let mut slopes = [0.0; CLUES];
    // Each error over its fitted scale.
    let mut ratios: Array1<f64> = errors.mapv(|error| error.min(MAX_ERROR));
    for _ in 0..SWEEPS {
        ratios /= ratios.mean().unwrap_or(1.0);
        for (slope, clue) in slopes.iter_mut().zip(clues.columns()) {
            let descent = clue.dot(&(&ratios - 1.0)) - RIDGE * *slope;
            let step = (descent / (clue.pow2().dot(&ratios) + RIDGE)).clamp(-0.3, 0.3);
            ratios *= &(-step * &clue).exp();
            *slope += step;
        }
    }
    slopes
}

/// The factor that makes the 68% interval right, moved as little as the 95% one requires. Errors
/// have heavier tails than a normal distribution, so no factor can suit both.
fn factor(mut errors: Vec<f64>) -> f64 {
    errors.sort_by(f64::total_cmp);
    let [least, most] = WIDE_COVERAGE.map(|share| quantile(&errors, share) / Z_95);
    let floor = if errors.len() < MIN_LABELS_TO_NARROW { 1.0 } else { 0.1 };
    (quantile(&errors, 0.68) / Z_68).min(most).max(least).max(floor)
}
