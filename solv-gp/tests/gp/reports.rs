//! Faults that users of other GP libraries reported, each as the behaviour they should have had.

use std::assert_matches;

use ndarray::{Array1, Array2, Axis, array, concatenate, s};
use solv_gp::kernel::{AnyKernel, Kernel, KernelExt, SpectralForm, SpectralMixture, Stationary};
use solv_gp::mean::ZeroMean;
use solv_gp::{
    Error, GpBuilder, Inducing, Inference, Noise, Observations, Param, Parameterized, Predict,
};

use crate::common::{Table, as_given, assert_close, coverage, line, noise, normals, rmse};

const FORMS: [SpectralForm; 2] = [SpectralForm::Multivariate, SpectralForm::Product];

/// The kernel with the starting values that it takes from `table`.
fn started<K: Kernel + Clone>(kernel: K, table: &Table) -> K {
    let data = table.data();
    GpBuilder::new(kernel).objective(&data, Inference::Exact).unwrap().process().kernel.clone()
}

/// The held-out error, as a share of that of predicting the mean.
fn relative_error(gp: &dyn Predict, test: &Table) -> f64 {
    rmse(&gp.predict_mean(test.x.view()).unwrap(), test.y.view()) / test.y.std(0.0)
}

/// GPyTorch #1049.
#[test]
fn a_constant_column_changes_nothing() {
    let tiny = Table { x: array![[0.0], [1.0], [2.0]], y: array![0.3, 1.0, -0.4] };
    for table in [tiny, Table::smooth(1, 30, 2)] {
        let sevens = Array2::from_elem((table.y.len(), 1), 7.0);
        let wide = Table { x: concatenate![Axis(1), table.x, sevens], y: table.y.clone() };
        let kernels = FORMS.map(|form| SpectralMixture::new(2).form(form).into());
        for kernel in kernels.into_iter().chain([AnyKernel::default()]) {
            let [with, without] = [&wide, &table].map(|table| {
                let gp = GpBuilder::new(kernel.clone())
                    .tolerance(1e-12)
                    .fit_exact(&table.data())
                    .unwrap();
                assert!(
                    gp.parts()
                        .process
                        .params()
                        .iter()
                        .flat_map(|p| p.values())
                        .all(|v| v.is_finite())
                );
                gp.leave_one_out().unwrap()
            });
            assert_close("mean", &with.mean, &without.mean, 1e-5);
            assert_close("variance", &with.observed_variance, &without.observed_variance, 1e-5);
        }
    }
}

/// GPyTorch #1198.
#[test]
fn the_two_spectral_forms_are_named_and_differ() {
    let values = FORMS.map(|form| {
        let kernel = SpectralMixture::new(1).with_values(1.0, [0.25; 2], [1e-9; 2]).form(form);
        kernel.matrix(array![[1.0, -1.0]].view(), array![[0.0, 0.0]].view()).unwrap()[[0, 0]]
    });
    assert_close("cosine of the sum, product of cosines", &values, &[1.0, 0.0], 1e-12);
}

/// GPyTorch #1981.
#[test]
fn the_prior_variance_does_not_depend_on_the_dimension() {
    for (form, columns) in FORMS.into_iter().flat_map(|form| [1, 64, 200].map(|d| (form, d))) {
        let table = Table::smooth(2, 50, columns);
        let spectrum = vec![0.1; 2 * columns];
        let given = SpectralMixture::new(2).with_values([0.05, 0.15], spectrum.clone(), spectrum);
        let matrix = given.form(form).matrix(table.x.view(), table.x.view()).unwrap();
        assert_close("given", matrix.diag(), &[0.2; 50], 1e-12);

        let kernel = started(SpectralMixture::new(4).form(form), &table);
        let matrix = kernel.matrix(table.x.view(), table.x.view()).unwrap();
        assert!((0.5..1.5).contains(&matrix[[0, 0]]), "{form:?}, {columns}: {}", matrix[[0, 0]]);
        assert!(matrix.abs().mean().unwrap() > 0.2, "{form:?} collapsed at {columns} columns");
    }
}

/// GPyTorch #817.
#[test]
fn a_kernel_starts_on_the_features_that_it_sees() {
    let raw = Table::smooth(3, 60, 12);
    let features = Table { x: raw.x.dot(&normals(4, 12, 2)), y: raw.y.clone() };
    let data = features.data();
    let mut objective =
        GpBuilder::new(SpectralMixture::new(3)).objective(&data, Inference::Exact).unwrap();
    assert_eq!(objective.evaluate_on(&data).unwrap().1.dim(), (60, 2));
    assert_matches!(
        objective.evaluate_on(&raw.data()),
        Err(Error::Shape { expected: 2, found: 12, .. })
    );

    let subset = started(SpectralMixture::new(3).on_columns([3, 9]), &raw);
    assert!(subset.kernel().components().all(|(_, means, _)| means.len() == 2));
}

/// GPyTorch #1122.
#[test]
fn lengthscales_follow_the_data_and_a_diagonal_matrix_is_flagged() {
    let [train, test] = [5, 6].map(|seed| {
        let mut rng = fastrand::Rng::with_seed(seed);
        let x = Array2::from_shape_simple_fn((30, 7), || 100.0 * rng.f64());
        Table { y: (&x.column(0) / 30.0).sin() + &x.column(1) / 50.0, x }
    });
    let gp = GpBuilder::default().fit_exact(&train.data()).unwrap();
    assert!(relative_error(&gp, &test) < 0.3 && !gp.report().unwrap().is_near_diagonal());
    let collapsed =
        GpBuilder::new(Stationary::rbf().lengthscale(1.0).scaled()).fit_exact(&train.data());
    assert!(collapsed.unwrap().report().unwrap().is_near_diagonal());
}

/// GPyTorch #635 and #1418.
#[test]
fn a_prediction_does_not_depend_on_its_batch() {
    let table = Table::smooth(7, 200, 3);
    let mut queries = table.x.slice(s![..5, ..]).to_owned();
    queries.row_mut(4).fill(1e6);
    for inference in [Inference::Exact, Inference::Sparse] {
        let model = GpBuilder::default().inducing(Inducing::Select(20));
        let gp = model.fit_with(&table.data(), inference).unwrap();
        let together = gp.predict(queries.view()).unwrap();
        let alone = gp.predict(queries.slice(s![2..3, ..])).unwrap();
        let expected = [together.mean[2], together.latent_variance[2]];
        assert_close("alone", &[alone.mean[0], alone.latent_variance[0]], &expected, 1e-11);
        assert!(together.latent_variance.iter().all(|&variance| variance >= 0.0));
    }
}

/// GPyTorch #864.
#[test]
fn wildly_uneven_noise_matches_a_dense_solve() {
    let x = line(0.0, 8.0, 40);
    let (y, variances) = (x.column(0).sin(), Array1::from_shape_fn(40, |i| [1e-8, 10.0][i % 2]));
    let data = Observations::new(x.view(), y.view()).unwrap().with_noise(variances.view()).unwrap();
    let model = as_given(Stationary::rbf().lengthscale(0.5)).mean(ZeroMean);
    let gp = model.noise(Noise::gaussian(Param::fixed(0.0))).fit_exact(&data).unwrap();
    let ours = gp.predict(x.view()).unwrap();

    // The reference conditions the dense prior on one row after another, as a Kalman filter does.
    let (mut mean, mut covariance) =
        (Array1::<f64>::zeros(40), (-2.0 * (&x - &x.t()).pow2()).exp());
    for row in 0..40 {
        let link = covariance.column(row).to_owned();
        let gain = &link / (link[row] + variances[row]);
        mean = &mean + (y[row] - mean[row]) * &gain;
        covariance -= &(gain.insert_axis(Axis(1)) * link);
    }
    assert_close("mean", &ours.mean, &mean, 1e-10);
    assert_close("variance", &ours.latent_variance, covariance.diag(), 1e-12);
    assert!(ours.latent_variance.iter().all(|&variance| variance > 0.0));
}

/// GPyTorch #1600.
#[test]
fn sparse_variances_stay_sound_where_data_are_dense() {
    let x = line(0.0, 0.1, 200);
    let table = Table { y: x.column(0).sin() + noise(8, 200, 0.01), x };
    let model = as_given(Stationary::rbf().lengthscale(1.0)).noise(Noise::gaussian(1e-4));
    let exact = model.fit_exact(&table.data()).unwrap().predict(table.x.view()).unwrap();
    for inducing in [Inducing::Select(10), Inducing::Rows((0..200).collect())] {
        let gp = model.clone().inducing(inducing).fit_sparse(&table.data()).unwrap();
        let sparse = gp.predict(table.x.view()).unwrap();
        assert_close("mean", &sparse.mean, &exact.mean, 1e-5);
        assert_close(
            "variance",
            &(sparse.latent_variance / &exact.latent_variance),
            &[1.0; 200],
            0.02,
        );
    }
}

/// GPyTorch #1370.
#[test]
fn collapsed_features_get_bounded_reported_jitter() {
    let table = Table { x: Array2::ones((20, 2)), y: noise(9, 20, 1.0) };
    let noiseless = GpBuilder::default().noise(Noise::gaussian(Param::fixed(0.0)));
    let gp = noiseless.clone().max_steps(0).fit_exact(&table.data()).unwrap();
    assert!((1e-11..=1e-4).contains(&gp.report().unwrap().jitter));

    let losses = std::sync::Mutex::new(Vec::new());
    let model =
        GpBuilder::default().on_progress(|progress| losses.lock().unwrap().push(progress.loss));
    let gp = model.fit_exact(&table.data()).unwrap();
    let best = losses.lock().unwrap().iter().copied().reduce(f64::min);
    assert_eq!(gp.report().unwrap().loss, best);
    assert_close(
        "variance",
        &[gp.predict(table.x.view()).unwrap().observed_variance[0]],
        &[table.y.var(0.0)],
        0.2,
    );
}

/// lightning-uq-box #508.
#[test]
fn rescaling_the_inputs_changes_nothing() {
    let errors = [1.0, 4.0, 1e6].map(|factor| {
        let [train, test] =
            [10, 11].map(|seed| Table::smooth(seed, 80, 3)).map(|t| Table { x: t.x * factor, ..t });
        relative_error(&GpBuilder::default().fit(&train.data()).unwrap(), &test)
    });
    assert!(errors[0] < 0.25);
    assert_close("errors", &errors, &[errors[0]; 3], 1e-6);
}

/// AbstractGPs.jl #297.
#[test]
fn pure_noise_in_many_columns_is_not_explained() {
    for kernel in [AnyKernel::default(), SpectralMixture::new(4).into()] {
        let covered = Array1::from_shape_fn(20, |seed| {
            let seed = 100 + seed as u64;
            let all = Table { x: normals(seed, 230, 50), y: noise(!seed, 230, 1.0) };
            let (train, test) = (all.select(0..30), all.select(30..230));
            let gp = GpBuilder::new(kernel.clone()).fit(&train.data()).unwrap();
            coverage(&gp.predict(test.x.view()).unwrap().interval(0.95).unwrap(), &test.y)
        });
        assert!(covered.mean().unwrap() > 0.9, "{covered}");
    }
}

/// AbstractGPs.jl #297 again, for lengthscales that were started by hand and so have no prior.
#[test]
fn early_stopping_guards_against_overfitting() {
    let all = Table { x: normals(16, 560, 50), y: noise(17, 560, 1.0) };
    let [train, validation, test] = [0..30, 30..60, 60..560].map(|rows| all.select(rows));
    let kernel = Stationary::rbf().lengthscale(vec![7.0; 50]).scaled();
    let model = GpBuilder::new(kernel).batch_steps(300).learning_rate(0.1);
    for inference in [Inference::Exact, Inference::Sparse, Inference::Variational] {
        let [free, stopped] =
            [model.clone(), model.clone().stop_early(&validation.data())].map(|model| {
                let gp = model.fit_with(&train.data(), inference).unwrap();
                coverage(&gp.predict(test.x.view()).unwrap().interval(0.95).unwrap(), &test.y)
            });
        assert!(free < 0.8 && stopped > 0.85, "{inference:?}: {free}, and {stopped} when stopped");
    }
}

/// GPflux #37.
#[test]
fn intervals_include_the_noise() {
    let x = line(0.0, 10.0, 500);
    let y = &x.column(0) + noise(12, 500, 1.0);
    let gp = GpBuilder::default().fit(&Observations::new(x.view(), y.view()).unwrap()).unwrap();
    let prediction = gp.predict(x.view()).unwrap();
    assert!(prediction.latent_variance[250] < 0.05);
    assert!((prediction.observed_variance[250] - 1.0).abs() < 0.2);
    assert!((0.92..0.98).contains(&coverage(&prediction.interval(0.95).unwrap(), &y)));
}

/// scikit-learn #18371.
#[test]
fn a_constant_target_is_predicted() {
    for (level, inference) in
        [(0.0, Inference::Exact), (0.1, Inference::Exact), (0.0, Inference::Sparse)]
    {
        let table = Table { x: line(5.0, 9.0, 5), y: Array1::from_elem(5, level) };
        let gp = GpBuilder::default().fit_with(&table.data(), inference).unwrap();
        let prediction = gp.predict(array![[6.5], [40.0]].view()).unwrap();
        assert_close("mean", &prediction.mean, &[level; 2], 1e-9);
        assert!(prediction.observed_variance.iter().all(|variance| (0.0..1.0).contains(variance)));
    }
}

/// scikit-learn #15782.
#[test]
fn predictions_keep_the_targets_units() {
    let (table, queries) = (Table::smooth(14, 40, 2), normals(15, 10, 2));
    let scaled = Table { x: table.x.clone(), y: 1000.0 * &table.y + 5.0 };
    let [small, large] = [table, scaled].map(|table| {
        GpBuilder::default().fit(&table.data()).unwrap().predict(queries.view()).unwrap()
    });
    assert_close("mean", &large.mean, &(1000.0 * small.mean + 5.0), 1e-6);
    assert_close(
        "sd",
        &large.observed_variance.sqrt(),
        &(1000.0 * small.observed_variance.sqrt()),
        1e-6,
    );
}

/// egobox #77.
#[test]
fn noise_absorbs_conflicting_targets() {
    let table =
        Table { x: array![[0.0], [1.0], [1.0], [1.0 + 1e-7]], y: array![0.0, 1.0, 2.0, 1.0] };
    let prediction =
        GpBuilder::default().fit(&table.data()).unwrap().predict(array![[1.0]].view()).unwrap();
    assert!((0.95..1.4).contains(&prediction.mean[0]), "{prediction:?}");
    assert!((0.1..1.0).contains(&prediction.observed_variance[0]), "{prediction:?}");
}

/// friedrich #43.
#[test]
fn the_smallest_tables_give_a_result() {
    let (x, y) = (array![[1.0], [1.0]], array![3.0, 3.0]);
    let first = |rows| Observations::new(x.slice(s![..rows, ..]), y.slice(s![..rows]));
    assert_eq!(first(0).unwrap_err(), Error::Empty { what: "training rows" });
    for kernel in [AnyKernel::default(), SpectralMixture::new(3).into()] {
        let model = GpBuilder::new(kernel).noise(Noise::gaussian(Param::fixed(0.0)));
        for rows in [1, 2] {
            let gp = model.fit(&first(rows).unwrap()).unwrap();
            assert_close("mean", &gp.predict_mean(x.view()).unwrap(), &y, 1e-6);
        }
    }
}
