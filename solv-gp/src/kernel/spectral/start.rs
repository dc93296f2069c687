//! Starting values for a spectral mixture.

use std::f64::consts::TAU;

use fastrand::Rng;
use ndarray::{Array1, ArrayView1, Axis};
use rayon::prelude::*;

use crate::numeric::random::{normal, subset};
use crate::numeric::simd::{add_scaled, dot, sin_cos_turns};
use crate::{Prior, Sample};

/// The spectrum is taken from at most this many rows.
const MAX_ROWS: usize = 2048;
/// At most this many frequencies are tried.
const MAX_FREQUENCIES: usize = 1 << 14;
/// Frequencies tried within the width of one peak.
const OVERSAMPLING: f64 = 4.0;

pub struct Start {
    pub weights: Vec<f64>,
    pub means: Vec<f64>,
    pub scales: Vec<f64>,
    /// For each column, the least change of frequency that the data would notice.
    pub resolution: Vec<f64>,
    pub prior: Prior,
}

pub fn choose(components: usize, sample: Sample<'_>) -> Start {
    let spreads = sample.spreads();
    let varying: Vec<usize> = (0..spreads.len()).filter(|&c| spreads[c].is_some()).collect();
    // An envelope of lengthscale `l` has the spectral scale `1 / (2π l)`.
    let resolution: Vec<f64> = sample.lengths().iter().map(|l| (TAU * l).recip()).collect();
    let mut start = Start {
        weights: vec![sample.variance / components as f64; components],
        means: vec![0.0; components * spreads.len()],
        scales: resolution.repeat(components),
        resolution,
        prior: Prior::LOOSE,
    };
    let mut rng = Rng::with_seed(sample.seed);
    if let [column] = varying[..] {
        let rows = subset(&mut rng, sample.targets.len(), MAX_ROWS);
        let times = sample.inputs.column(column).select(Axis(0), &rows);
        let peaks = peaks(times.view(), sample.targets.select(Axis(0), &rows).view(), components);
        for (q, peak) in peaks.into_iter().enumerate() {
            start.weights[q] = sample.variance * peak.share;
            start.means[q * spreads.len() + column] = peak.frequency;
            // Lines start coherent across the whole record.
            start.scales[q * spreads.len() + column] *= 0.25;
        }
        return start;
    }
    // Frequencies are point estimates, and with as many of them as rows, one wave can pass through
    // every target. So the fewer the rows, the harder each value is held.
    let values_per_row = (2 * components * varying.len()) as f64 / sample.targets.len() as f64;
    start.prior = Prior::Lasso { shared_sd: 2.0, pull: 2.0 * (1.0 + values_per_row) };
    for q in 0..components {
        // The components range from half to twice the typical scale.
        let octave = 2f64.powf(2.0 * (q as f64 + 0.5) / components as f64 - 1.0);
        for &column in &varying {
            let index = q * spreads.len() + column;
            start.scales[index] *= 0.7 * octave;
            start.means[index] = 0.5 * start.scales[index] * normal(&mut rng);
        }
    }
    start
}

struct Peak {
    frequency: f64,
    /// The share of the variance that it explains.
    share: f64,
}

/// The trend, then the strongest sinusoids. Each is removed before the next is sought, so that a
/// strong line's side lobes are not mistaken for weak lines. The times may be irregular.
fn peaks(times: ArrayView1<'_, f64>, values: ArrayView1<'_, f64>, count: usize) -> Vec<Peak> {
    let centred = |values: ArrayView1<'_, f64>| (&values - values.mean().unwrap_or(0.0)).to_vec();
    let (times, mut residual) = (centred(times), centred(values));
    let total = dot(&residual, &residual).max(f64::MIN_POSITIVE);
    let mut grid = frequency_grid(&times);
    let step = grid.first().copied().unwrap_or(0.0);

    // A cubic stands for everything too slow to show as a line.
    let mut found = Vec::new();
    let reach = times.iter().fold(f64::MIN_POSITIVE, |reach, time| time.abs().max(reach));
    let mut powers = [0, 1, 2, 3].map(|p| times.iter().map(|t| (t / reach).powi(p)).collect());
    found.push((0.25 * step, remove(&mut powers, &mut residual)));
    while found.len() < count.max(2) {
        let strength = |&frequency: &f64| {
            let explained = remove(&mut sinusoid(&times, frequency), &mut residual.clone());
            (frequency, explained)
        };
        let strengths: Vec<(f64, f64)> = grid.par_iter().map(strength).collect();
        let best = strengths.into_iter().max_by(|a, b| a.1.total_cmp(&b.1));
        let Some((frequency, _)) = best else { break };
        found.push((frequency, remove(&mut sinusoid(&times, frequency), &mut residual)));
        grid.retain(|other| (other - frequency).abs() > 2.0 * OVERSAMPLING * step);
    }
    // A single component goes to the trend or to the first line, whichever explains more.
    found.sort_by(|a, b| b.1.total_cmp(&a.1));
    found.truncate(count);
    found
        .into_iter()
        .map(|(frequency, power)| Peak { frequency, share: (power / total).max(1e-3) })
        .collect()
}

/// Evenly spaced frequencies, up to the Nyquist frequency of the median gap.
fn frequency_grid(times: &[f64]) -> Vec<f64> {
    let mut sorted = times.to_vec();
    sorted.sort_by(f64::total_cmp);
    let mut gaps: Vec<f64> =
        sorted.windows(2).map(|w| w[1] - w[0]).filter(|&gap| gap > 0.0).collect();
    gaps.sort_by(f64::total_cmp);
    let Some(median) = gaps.get(gaps.len() / 2) else { return Vec::new() };
    let step = (OVERSAMPLING * gaps.iter().sum::<f64>()).recip();
    let count = ((0.5 / median / step) as usize).clamp(1, MAX_FREQUENCIES);
    Array1::linspace(step, count as f64 * step, count).to_vec()
}

fn sinusoid(times: &[f64], frequency: f64) -> [Vec<f64>; 2] {
    let turns: Vec<f64> = times.iter().map(|time| time * frequency).collect();
    let (mut sines, mut cosines) = (vec![0.0; times.len()], vec![0.0; times.len()]);
    sin_cos_turns(&turns, &mut sines, &mut cosines);
    [sines, cosines]
}

/// Takes the least-squares fit on `basis` out of `residual`; returns the sum of squares removed.
fn remove(basis: &mut [Vec<f64>], residual: &mut [f64]) -> f64 {
    let Some((first, rest)) = basis.split_first_mut() else { return 0.0 };
    let norm = dot(first, first);
    if norm < 1e-9 * first.len() as f64 {
        return remove(rest, residual);
    }
    let project_out = |vector: &mut [f64]| {
        let overlap = dot(first, vector);
        add_scaled(vector, -overlap / norm, first);
        overlap * overlap / norm
    };
    for vector in rest.iter_mut() {
        project_out(vector);
    }
    project_out(residual) + remove(rest, residual)
}
