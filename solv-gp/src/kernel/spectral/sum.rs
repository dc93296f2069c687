//! The multivariate form: a sum of plane waves, each in a Gaussian envelope.
//!
//! The envelope comes from a matrix product, and `cos(α - β) = cos α cos β + sin α sin β` needs
//! a sine and a cosine only for each row, not for each pair.

use std::f64::consts::{PI, SQRT_2, TAU};

use ndarray::{Array2, ArrayView2, aview1};

use super::{SpectralMixture, split};
use crate::kernel::distance::{Rescaled, margins};
use crate::kernel::{Block, Gradient};
use crate::numeric::scratch::Scratch;
use crate::numeric::simd::{add_scaled, dot, sin_cos_turns, vectorized};

/// One plane wave at each row of one side of a block.
struct Wave {
    sines: Vec<f64>,
    cosines: Vec<f64>,
}

impl Wave {
    fn new(rows: ArrayView2<'_, f64>, means: &[f64]) -> Self {
        let turns = rows.dot(&aview1(means)).to_vec();
        let mut wave = Self { sines: vec![0.0; turns.len()], cosines: vec![0.0; turns.len()] };
        sin_cos_turns(&turns, &mut wave.sines, &mut wave.cosines);
        wave
    }
}

/// Both sides, moved near the origin so that phases keep their digits.
fn centred(block: Block<'_>) -> [Array2<f64>; 2] {
    [block.a, block.b].map(|side| &side - &block.origin())
}

/// The rates for which the envelope is `exp(-squared distance)`.
fn rates(scales: &[f64]) -> Vec<f64> {
    scales.iter().map(|scale| PI * SQRT_2 * scale).collect()
}

pub fn add_block(kernel: &SpectralMixture, block: Block<'_>, scale: f64, out: &mut [f64]) {
    let sides = centred(block);
    for (weight, means, scales) in kernel.components() {
        let squared = Rescaled::new(block, &rates(scales)).squared_distances();
        let [a, b] = sides.each_ref().map(|side| Wave::new(side.view(), means));
        vectorized(
            #[inline(always)]
            |math| {
                let rows = out.chunks_exact_mut(b.sines.len()).zip(squared.rows());
                for (i, (out, squared)) in rows.enumerate() {
                    let (sin_a, cos_a) =
                        (scale * weight * a.sines[i], scale * weight * a.cosines[i]);
                    let waves = b.sines.iter().zip(&b.cosines);
                    for ((out, &squared), (sin_b, cos_b)) in out.iter_mut().zip(squared).zip(waves)
                    {
                        *out += math.decay(squared) * (cos_a * cos_b + sin_a * sin_b);
                    }
                }
            },
        );
    }
}

pub fn add_gradient(
    kernel: &SpectralMixture,
    block: Block<'_>,
    weights: &[f64],
    scale: f64,
    mut out: Gradient<'_>,
) -> f64 {
    let (sides, columns) = (centred(block), block.a.ncols());
    let [by_weight, by_mean, by_scale] = split(out.params, kernel.components);
    let mut totals = Vec::new();
    for (q, (weight, means, scales)) in kernel.components().enumerate() {
        let (rates, size) = (rates(scales), scale * weight);
        let rescaled = Rescaled::new(block, &rates);
        let waves = sides.each_ref().map(|side| Wave::new(side.view(), means));
        let (mut in_phase, mut quadrature) =
            (rescaled.squared_distances(), Scratch::zeros(block.shape()));
        weigh(&waves, weights, &mut in_phase, &mut quadrature);
        totals.push(margins(&in_phase).0.iter().sum());

        // The envelope's slope in the squared distance is minus itself.
        in_phase.iter_mut().for_each(|value| *value *= -size);
        let by_log_rate = rescaled.pull_back(&in_phase, out.inputs.as_mut());
        for ((total, slope), scale) in
            by_scale[q * columns..].iter_mut().zip(by_log_rate).zip(scales)
        {
            *total += slope / scale;
        }

        let by_turn: [Vec<f64>; 2] = margins(&quadrature).into();
        for (side, factor) in [-TAU * size, TAU * size].into_iter().enumerate() {
            let slopes = aview1(&by_turn[side]).dot(&sides[side]).to_vec();
            add_scaled(&mut by_mean[q * columns..][..columns], factor, &slopes);
            if let Some(inputs) = &mut out.inputs {
                for (mut row, slope) in inputs[side].outer_iter_mut().zip(&by_turn[side]) {
                    row.scaled_add(factor * slope, &aview1(means));
                }
            }
        }
    }
    add_scaled(by_weight, scale, &totals);
    dot(kernel.weights.values(), &totals)
}

/// Replaces squared distances by `weight * envelope * cos(α - β)`, and writes the same with the
/// sine to `quadrature`.
fn weigh([a, b]: &[Wave; 2], weights: &[f64], squared: &mut Scratch, quadrature: &mut Scratch) {
    vectorized(
        #[inline(always)]
        |math| {
            let rows = squared.rows_mut().zip(quadrature.rows_mut());
            for (i, (squared, quadrature)) in rows.enumerate() {
                let (sin_a, cos_a) = (a.sines[i], a.cosines[i]);
                let entries = squared.iter_mut().zip(quadrature).zip(&weights[i * b.sines.len()..]);
                for (((entry, quadrature), weight), (sin_b, cos_b)) in
                    entries.zip(b.sines.iter().zip(&b.cosines))
                {
                    let size = weight * math.decay(*entry);
                    *entry = size * (cos_a * cos_b + sin_a * sin_b);
                    *quadrature = size * (sin_a * cos_b - cos_a * sin_b);
                }
            }
        },
    );
}
