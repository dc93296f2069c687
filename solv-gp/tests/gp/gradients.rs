//! Every gradient against central differences, along random directions at random points.

use ndarray::{Array1, Axis, concatenate};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde::{Deserialize, Serialize};
use solv_gp::kernel::{Coregion, Kernel, KernelExt, PairwiseKernel, Stationary};
use solv_gp::mean::{ConstantMean, LinearMean, Mean};
use solv_gp::{GpBuilder, Inducing, Inference, Noise, Observations, Param, Prior};

use crate::common::{Table, assert_close, every_kernel, noise, normals};

const STEP: f64 = 1e-6;
const INFERENCES: [Inference; 3] = [Inference::Exact, Inference::Sparse, Inference::Variational];

/// Checks the gradients in the parameters, and in the first three input columns.
fn check<K: Kernel + Clone, M: Mean + Clone>(
    name: &str,
    model: &GpBuilder<K, M>,
    table: &Table,
    seed: u64,
) {
    let known_noise = noise(seed, table.y.len(), 0.1).pow2();
    let data = table.data().with_noise(known_noise.view()).unwrap();
    for inference in INFERENCES {
        let what = format!("{name}, {inference:?}");
        let mut objective = model.objective(&data, inference).unwrap();
        let start = Array1::from(objective.parameters());
        let point = &start + noise(seed ^ 1, start.len(), 0.1);
        let direction = noise(seed ^ 2, start.len(), 1.0);
        let [above, below, at] = [STEP, -STEP, 0.0].map(|step| {
            objective.set_parameters(&(&point + step * &direction).to_vec()).unwrap();
            objective.evaluate().unwrap()
        });
        let slope = direction.dot(&Array1::from(at.gradient.clone()));
        assert_close(&what, &[slope], &[(above.loss - below.loss) / (2.0 * STEP)], 2e-6);

        let mut direction = normals(seed ^ 3, table.x.nrows(), table.x.ncols());
        direction.columns_mut().into_iter().skip(3).for_each(|mut column| column.fill(0.0));
        let [above, below, (fresh, by_input)] = [STEP, -STEP, 0.0].map(|step| {
            let x = &table.x + step * &direction;
            let moved = Observations::new(x.view(), table.y.view()).unwrap();
            objective.evaluate_on(&moved.with_noise(known_noise.view()).unwrap()).unwrap()
        });
        let difference = (above.0.loss - below.0.loss) / (2.0 * STEP);
        assert_close(
            &format!("{what}, inputs"),
            &[(by_input * direction).sum()],
            &[difference],
            2e-6,
        );
        assert_close(&format!("{what}, without memory"), &fresh.gradient, &at.gradient, 1e-8);
    }
}

fn points(seed: u64) -> Inducing {
    Inducing::Points(normals(!seed ^ 7, 3, 3))
}

/// A kernel as a user would write it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct RationalQuadratic(pub [Param; 2]);

impl PairwiseKernel for RationalQuadratic {
    fn covariance(&self, a: &[f64], b: &[f64]) -> f64 {
        let [length, shape] = self.0.each_ref().map(Param::value);
        let squared: f64 = a.iter().zip(b).map(|(a, b)| ((a - b) / length).powi(2)).sum();
        (1.0 + squared / (2.0 * shape)).powf(-shape)
    }

    fn hyperparameters(&self) -> &[Param] {
        &self.0
    }

    fn hyperparameters_mut(&mut self) -> &mut [Param] {
        &mut self.0
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 6,
        max_shrink_iters: 0,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn of_every_kernel(seed: u64, rows in 2..80usize, learn_inducing: bool) {
        let table = Table::smooth(seed, rows, 3);
        for (name, kernel) in every_kernel() {
            let model = GpBuilder::new(kernel).inducing(points(seed)).learn_inducing(learn_inducing);
            check(name, &model.seed(seed), &table, seed);
        }
    }

    #[test]
    fn of_a_users_kernel(seed: u64, rows in 2..40usize) {
        let kernel = RationalQuadratic([1.5.into(), 2.0.into()]).scaled().plus(Stationary::rbf());
        let model = GpBuilder::new(kernel).inducing(points(seed)).learn_inducing(true);
        check("rational quadratic", &model, &Table::smooth(seed, rows, 3), seed);
    }

    #[test]
    fn of_priors_heavy_tails_and_the_linear_mean(seed: u64, rows in 2..80usize) {
        let lengths = Param::from([1.0, 2.0, 3.0]).with_prior(Prior::Gamma { shape: 3.0, rate: 2.0 });
        let variance = Param::from(0.7).with_prior(Prior::LogNormal { median: 2.0, sd: 0.5 });
        let level = Param::from(0.2).with_prior(Prior::Normal { mean: -1.0, sd: 2.0 });
        let model = GpBuilder::new(Stationary::matern52().lengthscale(lengths).scaled_by(variance))
            .mean(LinearMean::new(level, [0.1, -0.2, 0.3]))
            .noise(Noise::student_t(4.0))
            .inducing(points(seed));
        check("extras", &model, &Table::smooth(seed, rows, 3), seed);
    }

    #[test]
    fn of_coregionalisation(seed: u64, rows in 6..80usize) {
        let Table { x, y } = Table::smooth(seed, rows, 3);
        let outputs = Array1::from_shape_fn(rows, |row| (row % 3) as f64).insert_axis(Axis(1));
        let model = GpBuilder::new(Stationary::rbf().on_columns(0..3).times(Coregion::new(3, 2)))
            .mean(ConstantMean::default().per_output(3))
            .noise(Noise::default().per_output(3))
            .inducing(Inducing::Select(5));
        check("coregion", &model, &Table { x: concatenate![Axis(1), x, outputs], y }, seed);
    }
}

#[test]
fn across_many_tiles() {
    let model = GpBuilder::default().inducing(Inducing::Select(150)).learn_inducing(true);
    check("large", &model, &Table::smooth(1, 1100, 3), 1);
}
