//! Self-attention within sequences of any lengths, which lie end to end in one matrix.
//!
//! SoDaDE's heads are four channels wide, too narrow for matrix products. So the heads are
//! interleaved, with channel `c` of head `h` in column `c * heads + h`, and each is one SIMD lane.

use std::ops::Range;
use std::sync::Arc;

use burn::backend::flex::FlexTensor;
use burn::tensor::Tensor;

use super::Dropout;
use super::dropout::Mask;
use super::kernel::{Kernel, columns, from_rows, vectorised};

/// The numbers of heads that there is a kernel for.
pub(crate) const HEAD_COUNTS: [usize; 3] = [4, 8, 16];

/// Which tokens each token attends to.
#[derive(Debug, Default)]
pub(crate) struct Visibility {
    /// The tokens that may be attended to, in order.
    keys: Vec<usize>,
    /// For each token, its part of `keys`.
    seen: Vec<Range<usize>>,
}

impl Visibility {
    /// Appends a sequence. If it is causal, no token sees a later one.
    pub fn push(&mut self, is_key: impl IntoIterator<Item = bool>, is_causal: bool) {
        let (first_token, first_key) = (self.seen.len(), self.keys.len());
        for is_key in is_key {
            self.keys.extend(is_key.then_some(self.seen.len()));
            self.seen.push(first_key..self.keys.len());
        }
        if !is_causal {
            self.seen[first_token..].fill(first_key..self.keys.len());
        }
    }

    fn keys_by_token(&self) -> impl Iterator<Item = &[usize]> {
        self.seen.iter().map(|part| &self.keys[part.clone()])
    }
}

/// `[token, width]` from `[token, 3 * width]`, whose rows hold a query, a key and a value.
pub(crate) fn attend(
    projections: Tensor<2>,
    heads: usize,
    visibility: &Arc<Visibility>,
    dropout: &mut Dropout,
) -> Tensor<2> {
    let (visibility, mask) = (visibility.clone(), dropout.mask());
    match heads {
        4 => Attention::<4> { visibility, mask }.apply([projections]),
        8 => Attention::<8> { visibility, mask }.apply([projections]),
        16 => Attention::<16> { visibility, mask }.apply([projections]),
        _ => unreachable!("an architecture is checked against `HEAD_COUNTS`"),
    }
}

#[derive(Debug, Clone)]
struct Attention<const HEADS: usize> {
    visibility: Arc<Visibility>,
    mask: Mask,
}

impl<const H: usize> Kernel<1> for Attention<H> {
    /// The input, and the softmax weight of each visible pair of tokens.
    type Tape = (FlexTensor, Vec<[f32; H]>);

    fn forward(&self, [input]: [FlexTensor; 1]) -> (FlexTensor, Self::Tape) {
        let (output, weights) = mix(self, Projections::of(&input));
        (from_rows(output.into_flattened(), columns(&input) / 3), (input, weights))
    }

    fn backward(&self, (input, weights): Self::Tape, gradient: FlexTensor) -> [FlexTensor; 1] {
        let gradient = gradient.storage::<f32>().as_chunks().0;
        let of_input = pull_back(self, Projections::of(&input), &weights, gradient);
        [from_rows(of_input.into_flattened(), columns(&input))]
    }
}

const QUERY: usize = 0;
const KEY: usize = 1;
const VALUE: usize = 2;

#[derive(Clone, Copy)]
struct Projections<'a, const H: usize> {
    channels: &'a [[f32; H]],
    /// The channels of one head.
    depth: usize,
}

impl<'a, const H: usize> Projections<'a, H> {
    fn of(input: &'a FlexTensor) -> Self {
        Self { channels: input.storage::<f32>().as_chunks().0, depth: columns(input) / (3 * H) }
    }

    #[inline(always)]
    fn span(self, token: usize, part: usize) -> Range<usize> {
        (3 * token + part) * self.depth..(3 * token + part + 1) * self.depth
    }

    #[inline(always)]
    fn get(self, token: usize, part: usize) -> &'a [[f32; H]] {
        &self.channels[self.span(token, part)]
    }

    fn score_scale(self) -> f32 {
        (self.depth as f32).sqrt().recip()
    }
}

vectorised! {
    fn mix<const H: usize>(
        attention: &Attention<H>,
        input: Projections<'_, H>,
    ) -> (Vec<[f32; H]>, Vec<[f32; H]>) {
        let Attention { visibility, mask } = attention;
        let mut output = vec![[0.0; H]; input.channels.len() / 3];
        let mut weights = Vec::with_capacity(visibility.keys_by_token().map(<[_]>::len).sum());
        let rows = visibility.keys_by_token().zip(output.chunks_exact_mut(input.depth));
        for (token, (keys, output)) in rows.enumerate() {
            let first = weights.len();
            for &key in keys {
                weights.push(dot(input.get(token, QUERY), input.get(key, KEY)));
            }
            softmax(&mut weights[first..], input.score_scale());
            for (pair, &key) in (first..).zip(keys) {
                add_scaled(output, dropped(*mask, pair, weights[pair]), input.get(key, VALUE));
            }
        }
        (output, weights)
    }
}

vectorised! {
    fn pull_back<const H: usize>(
        attention: &Attention<H>,
        input: Projections<'_, H>,
        weights: &[[f32; H]],
        gradient: &[[f32; H]],
    ) -> Vec<[f32; H]> {
        let Attention { visibility, mask } = attention;
        let mut of_input = vec![[0.0; H]; input.channels.len()];
        let (mut first, mut of_weights, scale) = (0, Vec::new(), input.score_scale());
        let rows = visibility.keys_by_token().zip(gradient.chunks_exact(input.depth));
        for (token, (keys, gradient)) in rows.enumerate() {
            let mut mean = [0.0; H];
            of_weights.clear();
            for (pair, &key) in (first..).zip(keys) {
                let used = dropped(*mask, pair, weights[pair]);
                add_scaled(&mut of_input[input.span(key, VALUE)], used, gradient);
                let of_weight = dropped(*mask, pair, dot(gradient, input.get(key, VALUE)));
                mean = lanes(|h| mean[h] + weights[pair][h] * of_weight[h]);
                of_weights.push(of_weight);
            }
            for ((&key, weight), of_weight) in keys.iter().zip(&weights[first..]).zip(&of_weights) {
                let of_score = lanes(|h| scale * weight[h] * (of_weight[h] - mean[h]));
                add_scaled(&mut of_input[input.span(token, QUERY)], of_score, input.get(key, KEY));
                add_scaled(&mut of_input[input.span(key, KEY)], of_score, input.get(token, QUERY));
            }
            first += keys.len();
        }
        of_input
    }
}

/// As `array::from_fn`, which is not always inlined and then misses the caller's instruction set.
#[inline(always)]
fn lanes<const H: usize>(lane: impl Fn(usize) -> f32) -> [f32; H] {
    let mut values = [0.0; H];
    for (head, value) in values.iter_mut().enumerate() {
        *value = lane(head);
    }
    values
}

#[inline(always)]
fn dot<const H: usize>(a: &[[f32; H]], b: &[[f32; H]]) -> [f32; H] {
    let mut sum = [0.0; H];
    for (a, b) in a.iter().zip(b) {
        sum = lanes(|h| sum[h] + a[h] * b[h]);
    }
    sum
}

#[inline(always)]
fn add_scaled<const H: usize>(sums: &mut [[f32; H]], scale: [f32; H], values: &[[f32; H]]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum = lanes(|h| sum[h] + scale[h] * value[h]);
    }
}

#[inline(always)]
fn dropped<const H: usize>(mask: Mask, pair: usize, values: [f32; H]) -> [f32; H] {
    lanes(|h| values[h] * mask.factor(pair * H + h))
}

#[inline(always)]
fn softmax<const H: usize>(scores: &mut [[f32; H]], scale: f32) {
    let (mut highest, mut total) = ([f32::NEG_INFINITY; H], [0.0; H]);
    for score in scores.iter() {
        highest = lanes(|h| if score[h] > highest[h] { score[h] } else { highest[h] });
    }
    for score in scores.iter_mut() {
        *score = lanes(|h| exp_of_negative(scale * (score[h] - highest[h])));
        total = lanes(|h| total[h] + score[h]);
    }
    let inverse: [f32; H] = lanes(|h| total[h].recip());
    for score in scores {
        *score = lanes(|h| score[h] * inverse[h]);
    }
}

/// eˣ for x ≤ 0, with no branch or call. It stops at e⁻²⁵, well clear of slow subnormal products.
#[inline(always)]
fn exp_of_negative(x: f32) -> f32 {
    use std::f32::consts::{LN_2, LOG2_E};
    /// Adding this rounds to an integer, and leaves its biased exponent in the lowest bits.
    const ROUNDER: f32 = 1.5 * (1 << 23) as f32 + 127.0;

    let x = if x < -25.0 { -25.0 } else { x };
    let rounded = x * LOG2_E + ROUNDER;
    let r = x - (rounded - ROUNDER) * LN_2;
    let tail = 1.0 / 6.0 + r * (1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0)));
    (1.0 + r * (1.0 + r * (0.5 + r * tail))) * f32::from_bits(rounded.to_bits() << 23)
}

#[cfg(test)]
mod tests {
    use burn::tensor::activation;
    use ndarray::Array2;

    use super::*;
    use crate::nn::{assert_same_function, to_tensor};

    #[test]
    fn values_and_gradients_equal_those_of_plain_tensors() {
        const DEPTH: usize = 3;
        let is_key = [true, false, true, true, true, false, true];
        let sequence_of = |token: usize| token / 4;
        for (heads, is_causal) in HEAD_COUNTS.into_iter().zip([true, false, true]) {
            let mut visibility = Visibility::default();
            is_key.chunks(4).for_each(|keys| visibility.push(keys.iter().copied(), is_causal));
            let visibility = Arc::new(visibility);
            let mask = Dropout::new(0.2, 5).mask();
            let sees = |(query, key): (usize, usize)| {
                is_key[key]
                    && sequence_of(query) == sequence_of(key)
                    && (key <= query || !is_causal)
            };
            let pair = |(query, key)| (0..7 * query + key).filter(|n| sees((n / 7, n % 7))).count();
            let plain = |[input]: [Tensor<2>; 1]| {
                let constant = |entry: &dyn Fn((usize, usize)) -> f32| {
                    to_tensor(Array2::from_shape_fn((7, 7), entry).view(), &input.device())
                };
                let head = |h: usize| {
                    let own = input.clone().reshape([7, 3 * DEPTH, heads]).narrow(2, h, 1);
                    let own = own.reshape([7, 3 * DEPTH]);
                    let [q, k, v] = [0, 1, 2].map(|n| own.clone().narrow(1, n * DEPTH, DEPTH));
                    let scores = q.matmul(k.transpose()) / (DEPTH as f32).sqrt()
                        + constant(&|at| if sees(at) { 0.0 } else { -1e9 });
                    let factors = constant(&|at| mask.factor(pair(at) * heads + h));
                    (activation::softmax(scores, 1) * factors).matmul(v)
                };
                Tensor::stack::<3>((0..heads).map(head).collect(), 2).reshape([7, DEPTH * heads])
            };
            let ours = |[input]: [Tensor<2>; 1]| {
                attend(input, heads, &visibility, &mut Dropout::new(0.2, 5))
            };
            assert_same_function([[7, 3 * DEPTH * heads]], ours, plain);
        }
    }

    #[test]
    fn the_exponential_is_accurate() {
        for x in (0..2500).map(|n| -0.01 * n as f32) {
            approx::assert_relative_eq!(exp_of_negative(x), x.exp(), max_relative = 2e-6);
        }
    }
}
