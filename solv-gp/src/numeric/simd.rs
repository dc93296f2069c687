//! Branch-free elementary functions, in loops compiled for the CPU found at run time.

use std::f64::consts::{LOG2_E, TAU};

use multiversion::multiversion;
use multiversion::target::target_cfg_f;

/// The width of hand-unrolled loops: one AVX-512 register, or two of AVX2.
pub const LANES: usize = 8;

/// Adding this rounds to an integer, and leaves that integer in the low bits.
const ROUND: f64 = 1.5 * (1u64 << 52) as f64;

/// `1/first!, 1/(first + 2)!, …`: the Taylor series of the sine or cosine, in minus the square.
const fn inverse_factorials<const N: usize>(first: usize) -> [f64; N] {
    let mut table = [1.0; N];
    let mut i = 1;
    while i < N {
        table[i] = table[i - 1] / ((first + 2 * i - 1) * (first + 2 * i)) as f64;
        i += 1;
    }
    table
}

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
        /// A Chebyshev fit of `2^r` on `[-1/2, 1/2]`, good to 5e-16: its even and its odd powers.
        const EVEN: [f64; 6] = [
            1.0,
            0.24022650695910075,
            0.009618129107618665,
            0.00015403530424776529,
            1.3215451633221434e-6,
            7.070977866508138e-9,
        ];
        const ODD: [f64; 5] = [
            0.6931471805599462,
            0.05550410866465167,
            0.0013333558200794592,
            1.5252672924850737e-5,
            1.0205905413765595e-7,
        ];
        let shifted = self.mul_add(x, -LOG2_E, ROUND);
        let rest = self.mul_add(x, -LOG2_E, ROUND - shifted);
        // Two short chains of dependent instructions run faster than one long one.
        let square = rest * rest;
        let power = self.mul_add(self.polynomial(ODD, square), rest, self.polynomial(EVEN, square));
        let value = f64::from_bits(power.to_bits().wrapping_add(shifted.to_bits() << 52));
        if x <= CUTOFF { value } else { 0.0 }
    }

    /// The sine and cosine of `turns` whole turns. In this unit the range reduction is exact.
    #[inline(always)]
    pub fn sin_cos_turns(self, turns: f64) -> (f64, f64) {
        let shifted = self.mul_add(turns, 4.0, ROUND);
        let quarters = shifted.to_bits();
        let angle = TAU * self.mul_add(shifted - ROUND, -0.25, turns);
        let square = -angle * angle;
        let sin = angle * self.polynomial(const { inverse_factorials::<8>(1) }, square);
        let cos = self.polynomial(const { inverse_factorials::<9>(0) }, square);
        let (sin, cos) = if quarters & 1 == 0 { (sin, cos) } else { (cos, -sin) };
        if quarters & 2 == 0 { (sin, cos) } else { (-sin, -cos) }
    }

    /// Horner's rule, for coefficients from the constant term up.
    #[inline(always)]
    fn polynomial<const N: usize>(self, coefficients: [f64; N], x: f64) -> f64 {
        let mut sum = coefficients[N - 1];
        for i in 2..N + 1 {
            sum = self.mul_add(sum, x, coefficients[N - i]);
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
                assert!((math.decay(x) / (-x).exp() - 1.0).abs() < 1e-15 + 2e-16 * x, "at {x}");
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
