//! Each kind of fit, with its defaults, learns what it is for.

use std::f64::consts::TAU;
use std::sync::Mutex;

use ndarray::{Array1, Array2, array};
use solv_gp::kernel::{KernelExt, SpectralForm, SpectralMixture, Stationary};
use solv_gp::mean::{LinearMean, ZeroMean};
use solv_gp::{
    GpBuilder, Inducing, Inference, MultiOutputGp, Noise, Observations, Param, Predict, Warp,
};

use crate::common::{Table, as_given, assert_close, coverage, line, noise, normals, rmse};

const INFERENCES: [Inference; 3] = [Inference::Exact, Inference::Sparse, Inference::Variational];

fn error(gp: &dyn Predict, test: &Table) -> f64 {
    rmse(&gp.predict_mean(test.x.view()).unwrap(), test.y.view())
}

fn small() -> GpBuilder<'static> {
    GpBuilder::default().inducing(Inducing::Select(40)).batch_size(64).batch_steps(300)
}

#[test]
fn every_inference_reaches_the_noise_level_with_honest_intervals() {
    let (train, test) = (Table::smooth(1, 600, 2), Table::smooth(2, 2000, 2));
    for inference in INFERENCES {
        let last = Mutex::new(None);
        let model = small().on_progress(|progress| *last.lock().unwrap() = Some(progress));
        let gp = model.fit_with(&train.data(), inference).unwrap();
        let covered =
            coverage(&gp.predict(test.x.view()).unwrap().interval(0.95).unwrap(), &test.y);
        assert!(
            error(&gp, &test) < 0.108 && (0.93..0.97).contains(&covered),
            "{inference:?}: {covered}"
        );
        let (report, last) = (gp.report().unwrap(), last.lock().unwrap().unwrap());
        assert_eq!((report.inference, report.steps), (inference, last.step));
        assert!(last.step <= last.max_steps);
    }
}

#[test]
fn minibatch_steps_alone_find_the_hyperparameters() {
    let (train, test) = (Table::smooth(3, 3000, 4), Table::smooth(4, 1000, 4));
    let model = small().max_steps(0).learn_inducing(true).learning_rate(0.05);
    let trained = model.fit_variational(&train.data()).unwrap();
    let untrained = model.batch_steps(0).fit_variational(&train.data()).unwrap();
    assert!(error(&trained, &test) < 0.11 && error(&untrained, &test) > 0.13);
}

#[test]
fn the_method_follows_the_size_and_the_memory() {
    let model = GpBuilder::default().memory_limit(1 << 30);
    assert_eq!([4_000, 4_001, 1_000_000].map(|rows| model.inference_for(rows)), INFERENCES);
    let gp = small().memory_limit(1 << 20).fit(&Table::smooth(5, 400, 2).data()).unwrap();
    assert_eq!(gp.report().unwrap().inference, Inference::Sparse);
}

#[test]
fn selected_inducing_rows_are_distinct_and_beat_random_ones() {
    let table = Table::smooth(6, 1500, 3);
    let model = as_given(Stationary::rbf().lengthscale(0.8));
    let loss = |rows: Vec<usize>| {
        let (model, data) = (model.clone().inducing(Inducing::Rows(rows)), table.data());
        model.objective(&data, Inference::Sparse).unwrap().evaluate().unwrap().loss
    };
    let chosen = model.select_inducing(&table.data(), 150).unwrap();
    assert_eq!(chosen.iter().collect::<std::collections::BTreeSet<_>>().len(), 150);
    assert!(loss(chosen) < loss((0..150).collect()) - 0.1);

    let repeated = table.select((0..60).map(|row| row % 6));
    assert_eq!(model.select_inducing(&repeated.data(), 20).unwrap().len(), 6);
}

#[test]
fn a_spectral_mixture_finds_and_extends_two_periods() {
    let signal =
        |x: &Array2<f64>| x.column(0).mapv(|t| (TAU * t).sin() + 0.5 * (TAU * 2.7 * t).cos());
    let x = line(0.0, 10.0, 150) + 0.02 * normals(7, 150, 1);
    let (train, future) = (Table { y: signal(&x) + noise(8, 150, 0.1), x }, line(10.0, 14.0, 80));
    let test = Table { y: signal(&future), x: future };
    let mixture = GpBuilder::new(SpectralMixture::new(3)).fit_exact(&train.data()).unwrap();
    let rbf = GpBuilder::new(Stationary::rbf().scaled()).fit_exact(&train.data()).unwrap();
    assert!(error(&mixture, &test) < 0.1 && error(&rbf, &test) > 0.6);
    let found: Vec<f64> =
        mixture.parts().process.kernel.components().map(|(_, means, _)| means[0]).collect();
    assert_close("frequencies", &found[..2], &[1.0, 2.7], 0.01);
}

#[test]
fn a_spectral_mixture_learns_in_200_columns() {
    let latent = Table::smooth(9, 300, 4);
    let all =
        Table { x: latent.x.dot(&normals(10, 4, 200)) + 0.3 * normals(11, 300, 200), ..latent };
    let (train, test) = (all.select(0..120), all.select(120..300));
    for form in [SpectralForm::Multivariate, SpectralForm::Product] {
        let model = GpBuilder::new(SpectralMixture::new(2).form(form));
        let [before, after] = [0, 25]
            .map(|steps| error(&model.clone().max_steps(steps).fit(&train.data()).unwrap(), &test));
        assert!(
            after < before && after < 0.3 * test.y.std(0.0),
            "{form:?}: {before}, then {after}"
        );
    }
}

#[test]
fn heavy_tails_discount_outliers() {
    let (mut train, x) = (Table::smooth(12, 300, 1), line(-1.5, 1.5, 50));
    (0..300).step_by(15).for_each(|row| train.y[row] += 6.0);
    let truth = Table { y: x.column(0).sin() + 0.5 * &x.column(0), x };
    for inference in INFERENCES {
        let [robust, gaussian] = [Noise::student_t(3.0), Noise::default()].map(|noise| {
            error(&small().noise(noise).fit_with(&train.data(), inference).unwrap(), &truth)
        });
        assert!(robust < 0.04 && gaussian > 0.3, "{inference:?}: {robust} against {gaussian}");
    }
    let gp = small().noise(Noise::student_t(3.0)).fit_exact(&train.data()).unwrap();
    let outlier = Table { x: array![[0.0]], y: array![50.0] };
    assert!(error(&gp.with_observations(&outlier.data()).unwrap(), &truth) < 0.04);
}

#[test]
fn the_heavy_tailed_bound_is_students_density_when_the_function_is_known() {
    let table = Table { x: line(0.0, 1.0, 4), y: array![0.1, -1.0, 3.0, 20.0] };
    let model = GpBuilder::new(Stationary::rbf().scaled_by(1e-14).frozen()).mean(ZeroMean);
    let model = model.noise(Noise::student_t(4.0).with_variance(Param::fixed(1.0)));
    let gp = model.standardize(false).tolerance(1e-12).fit(&table.data()).unwrap();
    let densities = table.y.mapv(|y| 0.375 * (1.0 + y * y / 4.0).powf(-2.5));
    assert_close("loss", &gp.report().unwrap().loss, &[-densities.ln().sum() / 4.0], 1e-9);
}

#[test]
fn intervals_have_the_quantiles_of_the_noise() {
    let table = Table { x: array![[0.0]], y: array![0.0] };
    // The 97.5th percentiles of the normal distribution, and of Student's t with 4 degrees of freedom.
    for (noise, quantile) in [(Noise::default(), 1.959_964), (Noise::student_t(4.0), 2.776_445)] {
        let model = as_given(Stationary::rbf().scaled_by(1e-14)).noise(noise.with_variance(1.0));
        let [low, high] = model
            .fit(&table.data())
            .unwrap()
            .predict(table.x.view())
            .unwrap()
            .interval(0.95)
            .unwrap();
        assert_close("quantiles", &[low[0], high[0]], &[-quantile, quantile], 1e-5);
    }
}

#[test]
fn warped_moments_match_samples() {
    let (x, query) = (line(0.0, 3.0, 8), array![[1.1], [4.0]]);
    let y = x.column(0).mapv(|x| 0.5 + 0.45 * (2.0 * x).sin());
    for warp in [Warp::Log, Warp::Logit { low: 0.0, high: 1.0 }, Warp::Asinh { scale: 0.3 }] {
        let kernel = Stationary::matern32().lengthscale(1.0).scaled_by(0.3);
        let model = GpBuilder::new(kernel)
            .noise(Noise::gaussian(Param::fixed(0.0)))
            .warp(warp)
            .max_steps(0);
        let gp = model.fit(&Observations::new(x.view(), y.view()).unwrap()).unwrap();
        assert_close("interpolation", &gp.predict(x.view()).unwrap().median(), &y, 1e-9);
        let samples = gp.predict_joint(query.view()).unwrap().sample(100_000, 1).unwrap();
        let prediction = gp.predict(query.view()).unwrap();
        let ratios = [
            samples.mean_axis(ndarray::Axis(0)).unwrap() / gp.predict_mean(query.view()).unwrap(),
            samples.var_axis(ndarray::Axis(0), 1.0) / prediction.latent_variance,
        ];
        assert_close(&format!("{warp:?}"), ratios.iter().flatten(), &[1.0; 4], 0.03);
    }
}

#[test]
fn an_output_with_few_labels_borrows_from_the_others() {
    let truth =
        |x: &Array2<f64>| (2.0 * &x.column(0)).sin() + (2.0 * &x.column(1)).cos() * x.column(2);
    let (x, queries) = (normals(13, 250, 3), normals(14, 300, 3));
    let (shared, scatter) = (truth(&x), 0.1 * normals(15, 250, 3));
    let y = Array2::from_shape_fn((250, 3), |(row, output)| match output {
        0 => (row < 33).then(|| 40.0 - 10.0 * (shared[row] + scatter[[row, 0]])),
        1 => Some(shared[row] + scatter[[row, 1]]),
        _ => (row % 3 == 0).then(|| x[[row, 1]] + scatter[[row, 2]]),
    });
    let test = Table { y: 40.0 - 10.0 * truth(&queries), x: queries };

    let together = GpBuilder::default().fit_multi_output(x.view(), y.view(), 1).unwrap();
    let together: MultiOutputGp =
        serde_json::from_str(&serde_json::to_string(&together).unwrap()).unwrap();
    let few = Table { y: y.column(0).mapv(Option::unwrap_or_default), x }.select(0..33);
    let alone = error(&GpBuilder::default().fit(&few.data()).unwrap(), &test);
    let prediction = together.predict(test.x.view(), 0).unwrap();
    assert!(rmse(&prediction.mean, test.y.view()) < 0.5 * alone);
    assert!(coverage(&prediction.interval(0.95).unwrap(), &test.y) > 0.9);
    assert!(together.correlations().unwrap()[[0, 1]] < -0.95);
    let joint = together.predict_joint(test.x.view(), 0).unwrap();
    assert_close("joint", joint.covariance.diag(), &prediction.latent_variance, 1e-8);
}

#[test]
fn fine_structure_is_not_mistaken_for_noise() {
    for (columns, rows, frequency) in [(1, 60, 4.0), (1, 400, 20.0), (2, 500, 3.0)] {
        let [train, test] = [17, 18].map(|seed| {
            let mut rng = fastrand::Rng::with_seed(seed);
            let x = Array2::from_shape_simple_fn((rows, columns), || 10.0 * rng.f64());
            let y = x.map_axis(ndarray::Axis(1), |row| (frequency * row.sum()).sin());
            Table { y: y + noise(seed, rows, 0.1), x }
        });
        let error = error(&GpBuilder::default().fit(&train.data()).unwrap(), &test);
        assert!(error < 0.35, "{columns} columns, frequency {frequency}: {error}");
    }
}

#[test]
fn restarts_escape_a_poor_start_and_follow_the_seed() {
    let x = line(0.0, 10.0, 60);
    let table = Table { y: (4.0 * &x.column(0)).sin() + noise(16, 60, 0.1), x };
    let model = GpBuilder::new(Stationary::rbf().lengthscale(3.0).scaled());
    let loss = |restarts| {
        let gp = model.clone().restarts(restarts).seed(3).fit(&table.data()).unwrap();
        gp.report().unwrap().loss.unwrap()
    };
    assert!(loss(12) < loss(0) - 0.5, "{} against {}", loss(12), loss(0));
    assert_eq!(loss(12), loss(12));
}

#[test]
fn fixed_values_stay_and_a_linear_mean_extrapolates() {
    let x = line(1990.0, 2000.0, 40);
    let table = Table { y: 3.0 * &x.column(0) + (3.0 * &x.column(0)).sin(), x };
    let kernel = Stationary::rbf().lengthscale(Param::fixed(0.6)).scaled();
    let gp = GpBuilder::new(kernel.clone()).mean(LinearMean::default()).fit(&table.data()).unwrap();
    assert_eq!(gp.process().kernel.kernel, kernel.kernel);
    let far: Array1<f64> = gp.predict_mean(array![[2030.0]].view()).unwrap();
    assert!((far[0] - 6090.0).abs() < 5.0, "{far}");
}
