//! The activation x σ(x), in loops that vectorise.

use std::array::from_fn;
use std::f32::consts::LOG2_E;

use pulp::Simd;

use super::simd::{kernel, mul_add};

/// Values taken through each stage together. One vector alone would leave the CPU waiting on it.
const GROUP: usize = 32;

kernel! {
    /// Appends `silu(x) + skip` to `output`, and the derivatives of SiLU to `slopes`.
    pub(super) fn activate(
        simd, output: &'a mut Vec<f32>, slopes: Option<&'a mut Vec<f32>>, x: &'a [f32],
        skip: Option<&'a [f32]>,
    ) {
        let mut slopes = slopes;
        let whole_groups = x.len() / GROUP * GROUP;
        for start in (0..whole_groups).step_by(GROUP) {
            append::<S, GROUP>(simd, output, &mut slopes, &x[start..], skip.map(|skip| &skip[start..]));
        }
        for start in whole_groups..x.len() {
            append::<S, 1>(simd, output, &mut slopes, &x[start..], skip.map(|skip| &skip[start..]));
        }
    }
}

#[inline(always)]
fn append<S: Simd, const N: usize>(
    simd: S,
    output: &mut Vec<f32>,
    slopes: &mut Option<&mut Vec<f32>>,
    x: &[f32],
    skip: Option<&[f32]>,
) {
    let sigmoids = sigmoids::<S, N>(simd, &x[..N]);
    let mut values: [f32; N] = from_fn(|n| x[n] * sigmoids[n]);
    if let Some(slopes) = slopes {
        let mut group = [0.0; N];
        for n in 0..N {
            group[n] = mul_add(simd, values[n], 1.0 - sigmoids[n], sigmoids[n]);
        }
        slopes.extend_from_slice(&group);
    }
    if let Some(skip) = skip {
        values.iter_mut().zip(&skip[..N]).for_each(|(value, skip)| *value += skip);
    }
    output.extend_from_slice(&values);
}

/// 1 / (1 + e⁻ˣ) to one part in a million, with no branch or call.
#[inline(always)]
fn sigmoids<S: Simd, const N: usize>(simd: S, x: &[f32]) -> [f32; N] {
    /// Adding this rounds to an integer, and leaves its biased exponent in the lowest bits.
    const ROUNDER: f32 = 1.5 * (1 << 23) as f32 + 127.0;

    let [mut whole_powers, mut fractions, mut above, mut below] = [[0.0; N]; 4];
    for n in 0..N {
        // The bound keeps what follows away from subnormal numbers, which are slow.
        let exponent = (-LOG2_E * x[n]).clamp(-60.0, 60.0);
        let rounded = exponent + ROUNDER;
        whole_powers[n] = f32::from_bits(rounded.to_bits() << 23);
        fractions[n] = exponent - (rounded - ROUNDER);
    }
    for n in 0..N {
        // A minimax fit of 2ᶠ as (even + f) / (even - f), whose division merges with the sigmoid's.
        let even = mul_add(simd, fractions[n] * fractions[n], 0.115_236_07, 2.885_408_2);
        above[n] = even - fractions[n];
        below[n] = mul_add(simd, whole_powers[n], even + fractions[n], above[n]);
    }
    from_fn(|n| above[n] / below[n])
}

#[cfg(test)]
mod tests {
    use approx::assert_relative_eq;

    use super::*;

    #[test]
    fn values_and_slopes_are_accurate_with_and_without_simd() {
        let inputs: Vec<f32> =
            (-2000..=2000).map(|n| n as f32 * 0.0517).chain([-1e6, 1e30]).collect();
        let (mut values, mut slopes) = (Vec::new(), Vec::new());
        activate(&mut values, Some(&mut slopes), &inputs, None);
        assert_eq!([values.len(), slopes.len()], [inputs.len(); 2]);
        for ((x, vectorised), slope) in inputs.into_iter().zip(values).zip(slopes) {
            let exact = (1.0 / (1.0 + f64::from(-x).exp())) as f32;
            for value in [vectorised, x * sigmoids::<_, 1>(pulp::Scalar, &[x])[0]] {
                assert_relative_eq!(value, x * exact, epsilon = 1e-9, max_relative = 2e-6);
            }
            assert_relative_eq!(slope, exact * (1.0 + x * (1.0 - exact)), epsilon = 5e-6);
        }
    }

    #[test]
    fn nan_stays_nan() {
        let mut values = Vec::new();
        activate(&mut values, None, &[f32::NAN; 40], None);
        assert_eq!(values.iter().filter(|value| value.is_nan()).count(), 40);
    }
}
