//! Branch-free elementary functions, in loops compiled for the CPU found at run time.

use std::f64::consts::{LOG2_E, TAU};

use multiversion::multiversion;
use multiversion::target::target_cfg_f;

/// The width of hand-unrolled loops: one AVX-512 register, or two of AVX2.
pub const LANES: usize = 8;

/// Adding this rounds to an integer, and leaves that integer in the low bits.
const ROUND: f64 = 1.5 * (1u64 << 52) as f64;

/// `1 / i!`, for the Taylor series below.
const INVERSE_FACTORIALS: [f64; 17] = {
    let mut table = [1.0; 17];
    let mut i = 1;
    while i < table.len() {
        table[i] = table[i - 1] / i as f64;
        i += 1;
    }
    table
};

/// Runs `work` with the widest vector instructions that the CPU has.
///
/// Only code inlined into this function gains them, so mark the closure `#[inline(always)]`.
#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl+fma", "x86_64+avx2+fma"))]
pub fn vectorized<R>(work: impl FnOnce(Math) -> R) -> R {
    work(Math { fused: target_cfg_f!(any(target_feature = "fma", target_arch = "aarch64")) })
}

/// Elementary functions for the instruction set that [`vectorized`] chose.
#[derive(Clone, Copy)]
pub struct Math {
    /// Without the instruction, `f64::mul_add` is a slow call into the maths library.
    fused: bool,
}

impl Math {
    /// `a * b + c`.
    #[inline(always)]
    pub fn mul_add(self, a: f64, b: f64, c: f64) -> f64 {
        if self.fused { a.mul_add(b, c) } else { a * b + c }
    }

    /// `exp(-x)` for `x >= 0`. Results under 1e-100 become zero, because products of such
    /// numbers are subnormal, which slows a factorisation many times over.
    #[inline(always)]
    pub fn decay(self, x: f64) -> f64 {
        const CUTOFF: f64 = 230.0;
        // ln 2 in two parts; the first has enough trailing zeros for its multiples to be exact.
        const LN_2_HIGH: f64 = 0.693_147_180_369_123_8;
        const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
        let shifted = self.mul_add(x, -LOG2_E, ROUND);
        let halvings = ROUND - shifted;
        let rest = self.mul_add(halvings, LN_2_LOW, self.mul_add(halvings, LN_2_HIGH, -x));
        // Even and odd terms apart, which halves the chain of dependent instructions.
        let square = rest * rest;
        let series = self.mul_add(self.series(1, 11, square), rest, self.series(0, 12, square));
        let value = f64::from_bits(series.to_bits().wrapping_add(shifted.to_bits() << 52));
        if x <= CUTOFF { value } else { 0.0 }
    }

    /// [`decay`](Self::decay) of each lane.
    #[inline(always)]
    pub fn decay_lanes(self, mut lanes: [f64; LANES]) -> [f64; LANES] {
        for lane in &mut lanes {
            *lane = self.decay(*lane);
        }
        lanes
    }

    /// The sine and cosine of `turns` whole turns. In this unit the range reduction is exact.
    #[inline(always)]
    pub fn sin_cos_turns(self, turns: f64) -> (f64, f64) {
        let shifted = self.mul_add(turns, 4.0, ROUND);
        let quarters = shifted.to_bits();
        let angle = TAU * self.mul_add(shifted - ROUND, -0.25, turns);
        let square = -angle * angle;
        let (sin, cos) = (angle * self.series(1, 15, square), self.series(0, 16, square));
        let (sin, cos) = if quarters & 1 == 0 { (sin, cos) } else { (cos, -sin) };
        if quarters & 2 == 0 { (sin, cos) } else { (-sin, -cos) }
    }

    /// `1/first! + x/(first + 2)! + x²/(first + 4)! + …`, as far as `last!`.
    #[inline(always)]
    fn series(self, first: usize, last: usize, x: f64) -> f64 {
        let mut sum = INVERSE_FACTORIALS[last];
        for term in 1..(last - first) / 2 + 1 {
            sum = self.mul_add(sum, x, INVERSE_FACTORIALS[last - 2 * term]);
        }
        sum
    }

    /// The dot product, summed in lanes so that it vectorises.
    #[inline(always)]
    pub fn dot(self, a: &[f64], b: &[f64]) -> f64 {
        let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
        let mut sums = [0.0; LANES];
        for (a, b) in a.iter().zip(b) {
            for lane in 0..LANES {
                sums[lane] = self.mul_add(a[lane], b[lane], sums[lane]);
            }
        }
        sums.iter().sum::<f64>() + a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum::<f64>()
    }

    /// `out += scale * values`.
    #[inline(always)]
    pub fn add_scaled(self, out: &mut [f64], scale: f64, values: &[f64]) {
        for (out, &value) in out.iter_mut().zip(values) {
            *out = self.mul_add(scale, value, *out);
        }
    }
}

/// The dot product of two slices.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    vectorized(
        #[inline(always)]
        |math| math.dot(a, b),
    )
}

/// `out += scale * values`.
pub fn add_scaled(out: &mut [f64], scale: f64, values: &[f64]) {
    vectorized(
        #[inline(always)]
        |math| math.add_scaled(out, scale, values),
    );
}

/// The sines and cosines of angles in whole turns.
pub fn sin_cos_turns(turns: &[f64], sines: &mut [f64], cosines: &mut [f64]) {
    vectorized(
        #[inline(always)]
        |math| {
            for ((&turns, sin), cos) in turns.iter().zip(sines).zip(cosines) {
                (*sin, *cos) = math.sin_cos_turns(turns);
            }
        },
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    const WITH_AND_WITHOUT_FMA: [Math; 2] = [Math { fused: true }, Math { fused: false }];

    #[test]
    fn decay_matches_the_standard_library() {
        for math in WITH_AND_WITHOUT_FMA {
            for x in (0..23_000).map(|i| f64::from(i) * 0.009_999) {
                assert!((math.decay(x) / (-x).exp() - 1.0).abs() < 1e-15, "at {x}");
            }
            assert_eq!([0.0, 231.0, 1e300, f64::INFINITY].map(|x| math.decay(x)), [1., 0., 0., 0.]);
        }
    }

    #[test]
    fn sine_and_cosine_match_the_standard_library() {
        for math in WITH_AND_WITHOUT_FMA {
            for turns in (-20_000..20_000).map(|i| f64::from(i) * 0.123_457) {
                let (sin, cos) = (TAU * (turns - turns.round())).sin_cos();
                let ours = math.sin_cos_turns(turns);
                assert!((ours.0 - sin).abs() + (ours.1 - cos).abs() < 1.5e-15, "at {turns}");
            }
        }
    }
}
