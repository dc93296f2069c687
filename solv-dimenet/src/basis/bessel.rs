//! The radial part of the spherical basis.

use std::f64::consts::{PI, SQRT_2};

use ndarray::{Array1, Array2};

/// The functions √2 j_l(z x) / |j_(l+1)(z)| on 0 ≤ x ≤ 1, for the first zeros z of each spherical
/// Bessel function j_l.
///
/// They are kept as Chebyshev series, good to 1e-10: one matrix product then evaluates them all,
/// where the direct way needs a sine and a cosine for each.
#[derive(Debug)]
pub(crate) struct BesselBasis {
    /// `[term, degree × zero]`
    coefficients: Array2<f64>,
}

impl BesselBasis {
    pub fn new(num_degrees: usize, num_zeros: usize) -> Self {
        let functions = zeros(num_degrees, num_zeros);
        // The series of a wave of frequency z converges fast once past z / 2 terms.
        let highest = functions.last().map_or(0.0, |&(_, zero)| zero);
        let terms = (0.65 * highest) as usize + 20;
        let angle = |node: usize| PI * (node as f64 + 0.5) / terms as f64;
        let samples = Array2::from_shape_fn((terms, functions.len()), |(node, function)| {
            let (degree, zero) = functions[function];
            normalised(degree, zero, 0.5 * (1.0 + angle(node).cos()))
        });
        let cosine_transform = Array2::from_shape_fn((terms, terms), |(term, node)| {
            let weight = if term == 0 { 1.0 } else { 2.0 };
            weight * (term as f64 * angle(node)).cos() / terms as f64
        });
        Self { coefficients: cosine_transform.dot(&samples) }
    }

    /// Every function at every `x`, times that point's `scale`: `[point, degree × zero]`.
    pub fn evaluate(&self, x: &Array1<f64>, scale: &Array1<f64>) -> Array2<f64> {
        let t = 2.0 * x - 1.0;
        let mut chebyshev = Array2::zeros((self.coefficients.nrows(), x.len()));
        // T₋₁ = T₁ starts the recurrence.
        let (mut previous, mut current) = (scale * &t, scale.clone());
        for mut row in chebyshev.rows_mut() {
            row.assign(&current);
            ndarray::azip!((before in &mut previous, &now in &current, &t in &t) {
                *before = 2.0 * t * now - *before;
            });
            std::mem::swap(&mut previous, &mut current);
        }
        chebyshev.t().dot(&self.coefficients)
    }
}

fn normalised(degree: usize, zero: f64, x: f64) -> f64 {
    SQRT_2 * spherical_bessel(degree, zero * x) / spherical_bessel(degree + 1, zero).abs()
}

/// j_degree(x) for x > 0.
fn spherical_bessel(degree: usize, x: f64) -> f64 {
    let odd = |n: usize| (2 * n + 1) as f64;
    if x < degree as f64 {
        // Here the recurrence below cancels badly, and the power series does not.
        let mut term: f64 = (1..=degree).map(|n| x / odd(n)).product();
        let mut sum = 0.0;
        for n in 1..=40 {
            sum += term;
            term *= -0.5 * x * x / (n as f64 * odd(degree + n));
        }
        return sum;
    }
    let (mut previous, mut current) = (x.cos() / x, x.sin() / x);
    for n in 0..degree {
        (previous, current) = (current, odd(n) / x * current - previous);
    }
    current
}

/// The first zeros of each j_degree, as pairs of degree and zero.
fn zeros(num_degrees: usize, num_zeros: usize) -> Vec<(usize, f64)> {
    let mut zeros: Vec<f64> = (1..num_zeros + num_degrees).map(|n| n as f64 * PI).collect();
    let mut all = Vec::new();
    for degree in 0..num_degrees {
        all.extend(zeros[..num_zeros].iter().map(|&zero| (degree, zero)));
        // Each zero of the next function lies between two of this one.
        zeros = zeros.windows(2).map(|pair| bisect(degree + 1, pair[0], pair[1])).collect();
    }
    all
}

fn bisect(degree: usize, mut low: f64, mut high: f64) -> f64 {
    let is_positive = |x| spherical_bessel(degree, x) > 0.0;
    let starts_positive = is_positive(low);
    for _ in 0..f64::MANTISSA_DIGITS {
        let middle = 0.5 * (low + high);
        if is_positive(middle) == starts_positive { low = middle } else { high = middle }
    }
    low
}

#[cfg(test)]
mod tests {
    use approx::assert_abs_diff_eq;

    use super::*;

    /// Poisson's integral: j_l(x) = xˡ / (2ˡ⁺¹ l!) ∫ cos(x cos θ) sin²ˡ⁺¹θ dθ over [0, π].
    fn by_quadrature(degree: usize, x: f64) -> f64 {
        let step = PI / 20_000.0;
        let angles = (0..20_000).map(|n| (f64::from(n) + 0.5) * step);
        let integrand =
            |angle: f64| (x * angle.cos()).cos() * angle.sin().powi(2 * degree as i32 + 1);
        let factor: f64 = (1..=degree).map(|n| x / (2 * n) as f64).product();
        0.5 * factor * step * angles.map(integrand).sum::<f64>()
    }

    #[test]
    fn bessel_functions_match_their_integral() {
        for degree in 0..=17 {
            for x in [0.01, 0.9, 3.0, 6.5, 15.9, 17.1, 27.0] {
                let expected = by_quadrature(degree, x);
                assert_abs_diff_eq!(spherical_bessel(degree, x), expected, epsilon = 1e-8);
            }
        }
    }

    #[test]
    fn zeros_match_the_tables() {
        let zeros = zeros(7, 6);
        for (index, expected) in [(6, 4.493409458), (20, 13.698023153), (41, 27.507868365)] {
            assert_abs_diff_eq!(zeros[index].1, expected, epsilon = 1e-9);
        }
    }

    #[test]
    fn the_series_match_the_functions_at_every_allowed_size() {
        let x = Array1::linspace(0.001, 1.0, 57);
        for (degrees, count) in [(1, 1), (7, 6), (16, 1), (3, 16), (16, 64)] {
            let series = BesselBasis::new(degrees, count).evaluate(&x, &Array1::ones(x.len()));
            for (column, (degree, zero)) in series.columns().into_iter().zip(zeros(degrees, count))
            {
                for (&value, &x) in column.iter().zip(&x) {
                    assert_abs_diff_eq!(value, normalised(degree, zero, x), epsilon = 1e-10);
                }
            }
        }
    }
}
