//! A normal distribution over one solvent's standardised properties.

use ndarray::{Array1, Array2, ArrayView1, Axis};

use crate::scale::Standardised;

#[derive(Debug, Clone)]
pub(super) struct Normal {
    pub mean: Array1<f64>,
    pub covariance: Array2<f64>,
}

impl Normal {
    /// Fits rows with gaps by expectation-maximisation. `ridge` is added to every variance.
    pub fn fit(rows: &[Standardised], size: usize, ridge: f64) -> Self {
        const ROUNDS: usize = 30;
        let mut normal = Self { mean: Array1::zeros(size), covariance: Array2::eye(size) };
        for _ in 0..ROUNDS {
            let (mut sum, mut squares) =
                (Array1::<f64>::zeros(size), Array2::<f64>::zeros((size, size)));
            for row in rows {
                let Self { mean, covariance } = normal.given(row, Array1::zeros(size).view());
                squares = squares + covariance + outer(&mean);
                sum += &mean;
            }
            let count = rows.len() as f64;
            normal.mean = sum / count;
            normal.covariance = squares / count - outer(&normal.mean);
            normal.covariance.diag_mut().mapv_inplace(|variance| variance + ridge);
        }
        normal
    }

    /// The distribution once `values` are seen through independent `noise` of these variances.
    pub fn given(&self, values: &[Option<f64>], noise: ArrayView1<'_, f64>) -> Self {
        let mut normal = self.clone();
        for (index, value) in values.iter().enumerate() {
            if let Some(value) = *value {
                normal.observe(index, value, noise[index]);
            }
        }
        normal
    }

    /// The lower triangular `L` for which `L Lᵀ` is the covariance.
    pub fn cholesky_factor(mut self) -> Array2<f64> {
        let mut factor = Array2::zeros(self.covariance.dim());
        for (index, mut column) in factor.columns_mut().into_iter().enumerate() {
            column.assign(&self.observe(index, 0.0, 0.0));
        }
        factor
    }

    /// Conditions on one value, and returns how far the mean moves for each deviation of surprise.
    fn observe(&mut self, index: usize, value: f64, noise: f64) -> Array1<f64> {
        let sd = (self.covariance[[index, index]] + noise).sqrt();
        let shift = &self.covariance.column(index) / sd;
        let surprise = (value - self.mean[index]) / sd;
        self.mean.scaled_add(surprise, &shift);
        self.covariance -= &outer(&shift);
        shift
    }
}

fn outer(vector: &Array1<f64>) -> Array2<f64> {
    &vector.view().insert_axis(Axis(1)) * vector
}

#[cfg(test)]
mod tests {
    use nalgebra::{Matrix2, Matrix3, Vector2};
    use ndarray::array;

    use super::*;

    fn example() -> Normal {
        let covariance = array![[2.0, 0.6, -0.4], [0.6, 1.0, 0.3], [-0.4, 0.3, 1.5]];
        Normal { mean: array![1.0, 0.0, -1.0], covariance }
    }

    #[test]
    fn conditioning_equals_the_textbook_formula() {
        let given = example().given(&[Some(2.0), None, Some(1.0)], array![0.1, 0.0, 0.2].view());
        let inverse = Matrix2::new(2.1, -0.4, -0.4, 1.7).try_inverse().unwrap();
        let (cross, surprise) = (Vector2::new(0.6, 0.3), Vector2::new(1.0, 2.0));
        assert!((given.mean[1] - cross.dot(&(inverse * surprise))).abs() < 1e-12);
        assert!((given.covariance[[1, 1]] - 1.0 + cross.dot(&(inverse * cross))).abs() < 1e-12);
    }

    #[test]
    fn the_factor_is_choleskys() {
        let expected = Matrix3::from_iterator(example().covariance).cholesky().unwrap().l();
        assert!(
            (Matrix3::from_row_iterator(example().cholesky_factor()) - expected).norm() < 1e-12
        );
    }

    #[test]
    fn a_fit_sees_through_gaps() {
        let row = |n: i32| {
            let x = f64::from(n) / 10.0;
            vec![Some(x), (n < 5).then_some(-x)]
        };
        let normal = Normal::fit(&Vec::from_iter((-10..=10).map(row)), 2, 1e-6);
        // The mean of the second column's known values is 0.3.
        assert!(normal.mean[1].abs() < 0.01);
        assert!((normal.covariance[[0, 1]] + normal.covariance[[0, 0]]).abs() < 0.01);
    }
}
