//! The product form: one mixture for each column, multiplied together.
//!
//! It does not reduce to matrix products. Instead each row of `a` meets [`LANES`] rows of `b` at a
//! time, and everything that the derivatives need of that meeting stays in the first-level cache.

use std::f64::consts::{PI, TAU};

use super::{SpectralMixture, split};
use crate::kernel::gram::spans;
use crate::kernel::{Block, Gradient};
use crate::numeric::scratch::Scratch;
use crate::numeric::simd::{LANES, Math, sin_cos_turns, vectorized};

type Lanes = [f64; LANES];

/// One component in one column.
struct Term {
    /// The component's share of the total weight.
    share: f64,
    mean: f64,
    /// The envelope is `exp(-sharpness * lag²)`.
    sharpness: f64,
}

/// A block, ready for evaluation. Terms are listed column after column.
struct Prepared {
    components: usize,
    variance: f64,
    terms: Vec<Term>,
    a: Side,
    b: Side,
}

/// Groups of rows, with the rows of a group interleaved: their centred inputs, and each term's wave.
struct Side {
    inputs: Scratch,
    sines: Scratch,
    cosines: Scratch,
}

/// What one meeting leaves for the derivatives.
struct Meeting<'a> {
    lags: &'a mut [Lanes],
    mixtures: &'a mut [Lanes],
    envelopes: &'a mut [Lanes],
    /// Each term's envelope times the cosine, and times the sine, of its phase.
    waves: &'a mut [[Lanes; 2]],
}

impl Prepared {
    fn new(kernel: &SpectralMixture, block: Block<'_>) -> Self {
        let (components, columns) = (kernel.components, block.a.ncols());
        let variance: f64 = kernel.weights.values().iter().sum();
        let term = |column| {
            kernel.components().map(move |(weight, means, scales): (_, &[f64], &[f64])| {
                let (mean, scale): (f64, f64) = (means[column], scales[column]);
                Term { share: weight / variance, mean, sharpness: 2.0 * (PI * scale).powi(2) }
            })
        };
        let terms: Vec<Term> = (0..columns).flat_map(term).collect();
        let origin = block.origin();
        let [a, b] = [(block.a, 1), (block.b, LANES)].map(|(rows, lanes)| {
            let groups = rows.nrows().div_ceil(lanes);
            let mut inputs = Scratch::zeros((groups, columns * lanes));
            for (i, row) in rows.outer_iter().enumerate() {
                for (column, (value, origin)) in row.iter().zip(origin).enumerate() {
                    inputs[(i / lanes * columns + column) * lanes + i % lanes] = value - origin;
                }
            }
            let shape = (groups, terms.len() * lanes);
            let (mut turns, mut sines, mut cosines) =
                (Scratch::zeros(shape), Scratch::zeros(shape), Scratch::zeros(shape));
            let by_column = inputs.chunks_exact(lanes).zip(terms.chunks_exact(components).cycle());
            for ((inputs, terms), turns) in
                by_column.zip(turns.chunks_exact_mut(components * lanes))
            {
                for (q, term) in terms.iter().enumerate() {
                    turns[q * lanes..]
                        .iter_mut()
                        .zip(inputs)
                        .for_each(|(turns, x)| *turns = x * term.mean);
                }
            }
            sin_cos_turns(&turns, &mut sines, &mut cosines);
            Side { inputs, sines, cosines }
        });
        Self { components, variance, terms, a, b }
    }

    /// The memory for a [`Meeting`].
    fn room(&self) -> Scratch {
        Scratch::zeros((2 * self.terms.len() / self.components + 3 * self.terms.len(), LANES))
    }

    fn meeting<'a>(&self, room: &'a mut Scratch) -> Meeting<'a> {
        let columns = self.terms.len() / self.components;
        let (lags, rest) = room.as_chunks_mut().0.split_at_mut(columns);
        let (mixtures, rest) = rest.split_at_mut(columns);
        let (envelopes, waves) = rest.split_at_mut(self.terms.len());
        Meeting { lags, mixtures, envelopes, waves: waves.as_chunks_mut().0 }
    }

    /// The correlations of one row of `a` with one group of `b`. Only derivatives need `WAVES`.
    #[inline(always)]
    fn meet<const WAVES: bool>(
        &self,
        math: Math,
        row: usize,
        group: usize,
        meeting: &mut Meeting,
    ) -> Lanes {
        let Meeting { lags, envelopes, mixtures, waves } = meeting;
        let inputs = self.a.inputs.row(row).iter().zip(lanes(self.b.inputs.row(group)));
        let terms = self
            .terms
            .chunks_exact(self.components)
            .zip(envelopes.chunks_exact_mut(self.components));
        for ((lag, (&a, &b)), (terms, exponents)) in lags.iter_mut().zip(inputs).zip(terms) {
            *lag = each(|l| a - b[l]);
            let square = each(|l| lag[l] * lag[l]);
            for (term, exponent) in terms.iter().zip(exponents) {
                *exponent = each(|l| term.sharpness * square[l]);
            }
        }
        // On their own in one long loop, the exponentials overlap in the processor's pipeline.
        for envelope in envelopes.as_flattened_mut() {
            *envelope = math.decay(*envelope);
        }

        let count = self.terms.len();
        let (a_sines, b_sines) =
            (&self.a.sines.row(row)[..count], &lanes(self.b.sines.row(group))[..count]);
        let (a_cosines, b_cosines) =
            (&self.a.cosines.row(row)[..count], &lanes(self.b.cosines.row(group))[..count]);
        let (terms, envelopes, waves) = (&self.terms[..], &envelopes[..count], &mut waves[..count]);
        let mut product = [1.0; LANES];
        for (column, kept) in mixtures.iter_mut().enumerate() {
            let mut mixture = [0.0; LANES];
            for t in column * self.components..count.min((column + 1) * self.components) {
                let (sin_a, cos_a, sin_b, cos_b) =
                    (a_sines[t], a_cosines[t], b_sines[t], b_cosines[t]);
                let (share, envelope) = (terms[t].share, envelopes[t]);
                let cos = each(|l| envelope[l] * math.mul_add(cos_a, cos_b[l], sin_a * sin_b[l]));
                mixture = each(|l| math.mul_add(share, cos[l], mixture[l]));
                if WAVES {
                    waves[t] = [
                        cos,
                        each(|l| envelope[l] * math.mul_add(sin_a, cos_b[l], -cos_a * sin_b[l])),
                    ];
                }
            }
            (*kept, product) = (mixture, times(product, mixture));
        }
        product
    }
}

#[inline(always)]
fn lanes(values: &[f64]) -> &[Lanes] {
    values.as_chunks().0
}

#[inline(always)]
fn each(lane: impl Fn(usize) -> f64) -> Lanes {
    let mut out = [0.0; LANES];
    for (l, out) in out.iter_mut().enumerate() {
        *out = lane(l);
    }
    out
}

/// The product, flushed to zero well before it would turn subnormal and slow.
#[inline(always)]
fn times(a: Lanes, b: Lanes) -> Lanes {
    each(|l| if (a[l] * b[l]).abs() < 1e-100 { 0.0 } else { a[l] * b[l] })
}

pub fn add_block(kernel: &SpectralMixture, block: Block<'_>, scale: f64, out: &mut [f64]) {
    let prepared = Prepared::new(kernel, block);
    let (mut room, (rows, width)) = (prepared.room(), block.shape());
    let mut meeting = prepared.meeting(&mut room);
    vectorized(
        #[inline(always)]
        |math| {
            for (group, span) in spans(0..width, LANES).enumerate() {
                for row in 0..if block.upper_only { span.end } else { rows } {
                    let correlations = prepared.meet::<false>(math, row, group, &mut meeting);
                    let out = &mut out[row * width..][span.clone()];
                    math.add_scaled(out, scale * prepared.variance, &correlations);
                }
            }
        },
    );
}

pub fn add_gradient(
    kernel: &SpectralMixture,
    block: Block<'_>,
    weights: &[f64],
    scale: f64,
    mut out: Gradient<'_>,
) -> f64 {
    let prepared = Prepared::new(kernel, block);
    let (mut room, (rows, width)) = (prepared.room(), block.shape());
    let mut meeting = prepared.meeting(&mut room);
    let (components, columns, size) =
        (prepared.components, block.a.ncols(), scale * prepared.variance);
    // For each term, weighted sums of `cos`, `lag * sin` and `lag² * cos`.
    let mut moments = Scratch::zeros((3 * prepared.terms.len(), LANES));
    let moments: &mut [[Lanes; 3]] = moments.as_chunks_mut().0.as_chunks_mut().0;
    let mut others = vec![[0.0; LANES]; columns];
    let mut total = 0.0;
    vectorized(
        #[inline(always)]
        |math| {
            for (group, span) in spans(0..width, LANES).enumerate() {
                for row in 0..if block.upper_only { span.end } else { rows } {
                    let mut weight = [0.0; LANES];
                    weight[..span.len()].copy_from_slice(&weights[row * width..][span.clone()]);
                    total +=
                        math.dot(&weight, &prepared.meet::<true>(math, row, group, &mut meeting));
                    meeting.weigh_other_columns(weight, &mut others);
                    meeting.add_moments(math, &others, moments);
                    let Some([by_a, by_b]) = &mut out.inputs else { continue };
                    for (column, others) in others.iter().enumerate() {
                        let slopes = meeting.slopes(&prepared, column);
                        for (l, other_row) in span.clone().enumerate() {
                            by_a[[row, column]] += size * others[l] * slopes[l];
                            by_b[[other_row, column]] -= size * others[l] * slopes[l];
                        }
                    }
                }
            }
        },
    );

    let [by_weight, by_mean, by_scale] = split(out.params, components);
    // Raising one weight raises the variance, and dilutes every share in every column.
    by_weight.iter_mut().for_each(|slope| *slope += scale * total * (1.0 - columns as f64));
    for (t, (term, moments)) in prepared.terms.iter().zip(moments).enumerate() {
        let [plain, odd, even] = moments.map(|lanes| lanes.iter().sum::<f64>());
        let (q, index) = (t % components, t % components * columns + t / components);
        by_weight[q] += scale * plain;
        by_mean[index] -= size * term.share * TAU * odd;
        by_scale[index] -= size * term.share * TAU * TAU * kernel.scales.values()[index] * even;
    }
    prepared.variance * total
}

impl Meeting<'_> {
    /// For each column, `weight` times the mixtures of all the others. Dividing the whole product
    /// by one mixture would fail where that is zero.
    #[inline(always)]
    fn weigh_other_columns(&self, weight: Lanes, others: &mut [Lanes]) {
        let (mut before, mut after) = (weight, [1.0; LANES]);
        for (other, &mixture) in others.iter_mut().zip(&*self.mixtures) {
            (*other, before) = (before, times(before, mixture));
        }
        for (other, &mixture) in others.iter_mut().zip(&*self.mixtures).rev() {
            (*other, after) = (times(*other, after), times(after, mixture));
        }
    }

    #[inline(always)]
    fn add_moments(&self, math: Math, others: &[Lanes], moments: &mut [[Lanes; 3]]) {
        let components = self.waves.len() / others.len();
        let terms = moments.chunks_exact_mut(components).zip(self.waves.chunks_exact(components));
        for ((moments, waves), (&weight, &lag)) in terms.zip(others.iter().zip(&*self.lags)) {
            let once = each(|l| weight[l] * lag[l]);
            let twice = each(|l| once[l] * lag[l]);
            for (sums, &[cos, sin]) in moments.iter_mut().zip(waves) {
                let [plain, odd, even] = *sums;
                *sums = [
                    each(|l| math.mul_add(weight[l], cos[l], plain[l])),
                    each(|l| math.mul_add(once[l], sin[l], odd[l])),
                    each(|l| math.mul_add(twice[l], cos[l], even[l])),
                ];
            }
        }
    }

    /// The derivative of one column's mixture in its lag.
    #[inline(always)]
    fn slopes(&self, prepared: &Prepared, column: usize) -> Lanes {
        let (lag, mut slopes) = (self.lags[column], [0.0; LANES]);
        for t in column * prepared.components..(column + 1) * prepared.components {
            let (Term { share, mean, sharpness }, [cos, sin]) = (&prepared.terms[t], self.waves[t]);
            slopes = each(|l| {
                slopes[l] - share * (2.0 * sharpness * lag[l] * cos[l] + TAU * mean * sin[l])
            });
        }
        slopes
    }
}
