//! Muon (Jordan and others, 2024): momentum whose singular values are all brought near one.

use ndarray::{Array2, ArrayView2};

const MOMENTUM: f32 = 0.95;
/// The polynomial of a Newton–Schulz step.
const COEFFICIENTS: [f32; 3] = [3.4445, -4.7750, 2.0315];
const ITERATIONS: usize = 5;
/// The root mean square of a direction. It is about Adam's, so both can share a learning rate.
const SIZE: f32 = 0.2;

/// Adds the gradient of one matrix to its `momentum`, and gives the direction to step against.
pub(super) fn direction(shape: [usize; 2], gradient: &[f32], momentum: &mut [f32]) -> Array2<f32> {
    let look_ahead = |(&slope, momentum): (&f32, &mut f32)| {
        *momentum += (1.0 - MOMENTUM) * (slope - *momentum);
        slope + MOMENTUM * (*momentum - slope)
    };
    let ahead = gradient.iter().zip(momentum).map(look_ahead).collect();
    let ahead = Array2::from_shape_vec(shape, ahead).expect("a gradient fills its shape");
    orthogonalised(ahead.view()) * (SIZE * (shape[0].max(shape[1]) as f32).sqrt())
}

fn orthogonalised(matrix: ArrayView2<f32>) -> Array2<f32> {
    if matrix.nrows() > matrix.ncols() {
        return orthogonalised(matrix.t()).reversed_axes();
    }
    let [a, b, c] = COEFFICIENTS;
    let mut x = &matrix / (matrix.pow2().sum().sqrt() + 1e-12);
    for _ in 0..ITERATIONS {
        let gram = x.dot(&x.t());
        x = (c * gram.dot(&gram) + b * gram).dot(&x) + a * x;
    }
    x
}

#[cfg(test)]
mod tests {
    use nalgebra::DMatrix;
    use ndarray::Array2;

    #[test]
    fn singular_values_come_near_one_and_their_vectors_stay() {
        for shape in [(5, 9), (9, 5)] {
            let matrix =
                Array2::from_shape_fn(shape, |(i, j)| ((i * 7 + j * j * i + j) as f32).sin());
            let [before, after] = [&matrix, &super::orthogonalised(matrix.view())]
                .map(|array| DMatrix::from_fn(shape.0, shape.1, |i, j| array[[i, j]]));
            let svd = before.svd(true, true);
            let core = svd.u.unwrap().transpose() * after * svd.v_t.unwrap().transpose();
            assert!(core.diagonal().iter().all(|value| (0.65..1.25).contains(value)), "{core}");
            assert!((&core - DMatrix::from_diagonal(&core.diagonal())).norm() < 1e-3, "{core}");
        }
    }
}
