//! Bad data, settings and saved models give errors that name the cause, and never a panic.

use std::assert_matches;

use ndarray::{Array2, array};
use serde_json::Value;
use solv_gp::kernel::{AnyKernel, Coregion, KernelExt, SpectralMixture, Stationary};
use solv_gp::mean::{AnyMean, LinearMean};
use solv_gp::{
    Error, Gp, GpBuilder, Inducing, Inference, Noise, Observations, Param, Predict, Prior, Warp,
};

use crate::common::{Table, every_kernel};

#[track_caller]
fn assert_says<T>(result: Result<T, Error>, words: &str) {
    let message = result.err().expect("an error").to_string();
    assert!(message.contains(words), "`{message}` lacks `{words}`");
}

#[test]
fn bad_arrays() {
    let (x, y) = (array![[0.0, 1.0], [2.0, 3.0]], array![1.0, 2.0]);
    let holed = array![[0.0, 1.0], [f64::NAN, 3.0]];
    assert_says(Observations::new(holed.view(), y.view()), "row 1, column 0 of the inputs is NaN");
    assert_says(Observations::new(x.view(), array![1.0, f64::INFINITY].view()), "targets is inf");
    assert_says(Observations::new(x.view(), array![1.0].view()), "expected 2 targets, found 1");
    let data = Observations::new(x.view(), y.view()).unwrap();
    assert_says(data.clone().with_noise(array![1.0, -1.0].view()), "a noise variance is -1");

    let gp = GpBuilder::default().fit(&data).unwrap();
    assert_says(gp.predict(holed.view()), "NaN");
    assert_says(gp.predict_mean(array![[1.0]].view()), "expected 2 input columns, found 1");
    assert_says(gp.predict(x.view()).unwrap().interval(95.0), "level is 95");
    let unlabelled = array![[Some(1.0), None], [Some(2.0), None]];
    assert_says(GpBuilder::default().fit_multi_output(x.view(), unlabelled.view(), 1), "no labels");
}

#[test]
fn bad_settings() {
    let table = Table::smooth(1, 20, 3);
    let (data, model) = (table.data(), GpBuilder::default);
    let with = |kernel: AnyKernel| GpBuilder::new(kernel).fit(&data);
    let rbf = Stationary::rbf;
    assert_says(with(rbf().lengthscale([1.0, 2.0]).scaled().into()), "expected 3 lengthscales");
    assert_says(with(rbf().lengthscale(-1.0).into()), "is -1");
    assert_says(with(rbf().on_columns([0, 3]).scaled().into()), "no input column 3");
    assert_says(with(rbf().on_columns([]).into()), "no columns");
    assert_says(with(SpectralMixture::new(0).into()), "no spectral components");
    assert_says(with(Coregion::new(2, 1).into()), "the number of an output");
    let prior = Prior::Gamma { shape: 0.0, rate: 1.0 };
    assert_says(with(rbf().scaled_by(Param::default().with_prior(prior)).into()), "prior");
    assert_says(model().warp(Warp::Log).fit(&data), "log warp");
    assert_says(model().noise(Noise::student_t(2.0)).fit(&data), "more than 2");
    assert_says(model().tolerance(f64::NAN).fit(&data), "tolerance is NaN");
    assert_says(model().batch_size(0).fit_variational(&data), "no rows in a batch");
    assert_says(model().inducing(Inducing::Select(0)).fit_sparse(&data), "no inducing points");
    assert_says(model().inducing(Inducing::Rows(vec![20])).fit_sparse(&data), "no row 20");
    assert_says(model().noise(Noise::gaussian(Param::fixed(0.0))).fit_sparse(&data), "positive");
}

#[test]
fn an_exact_fit_beyond_memory_is_refused() {
    let table = Table::smooth(2, 1_000_000, 1);
    let refusal = GpBuilder::default().fit_exact(&table.data());
    assert_matches!(refusal, Err(Error::TooLarge { rows: 1_000_000, .. }));
}

#[test]
fn extreme_magnitudes_give_finite_answers_or_errors() {
    let table = Table::smooth(3, 12, 3);
    for (name, kernel) in every_kernel() {
        let model =
            GpBuilder::new(kernel).max_steps(5).batch_steps(8).inducing(Inducing::Select(4));
        for (x_size, y_size) in
            [(1e-300, 1.0), (1e300, 1.0), (1e120, 1e120), (1.0, 1e-300), (1.0, 1e300)]
        {
            let scaled = Table { x: &table.x * x_size, y: &table.y * y_size };
            for inference in [Inference::Exact, Inference::Sparse, Inference::Variational] {
                let Ok(gp) = model.fit_with(&scaled.data(), inference) else { continue };
                let queries = [scaled.x.clone(), Array2::from_elem((1, 3), f64::MAX)];
                for answer in queries.iter().flat_map(|x| gp.predict(x.view())) {
                    let sound =
                        answer.observed_variance.iter().all(|v| (0.0..f64::MAX).contains(v));
                    assert!(sound && answer.mean.iter().all(|m| m.is_finite()), "{name}");
                }
            }
        }
    }
}

/// Every way of damaging one number, or shortening one list, near the start of each list.
fn damaged(value: &Value) -> Vec<Value> {
    let within = |key: &dyn serde_json::value::Index| {
        let replace = |damage| {
            let mut copy = value.clone();
            copy[key] = damage;
            copy
        };
        damaged(&value[key]).into_iter().map(replace).collect::<Vec<_>>()
    };
    match value {
        Value::Number(_) => vec![0.into(), (-1).into(), 7.into(), u64::MAX.into(), 1e308.into()],
        Value::Null => vec![0.into(), 2.into()],
        Value::Array(items) if !items.is_empty() => {
            let shorter = [Value::from(&items[1..]), Value::Array(Vec::new())];
            (0..items.len().min(2)).flat_map(|index| within(&index)).chain(shorter).collect()
        }
        Value::Object(fields) => fields.keys().flat_map(|key| within(key)).collect(),
        _ => Vec::new(),
    }
}

#[test]
fn damaged_models_are_refused_or_still_sound() {
    let mut table = Table::smooth(4, 6, 3);
    table.x.column_mut(2).assign(&array![0.0, 1.0, 0.0, 1.0, 0.0, 1.0]);
    let kernels = every_kernel().into_iter().skip(3).map(|(_, kernel)| kernel);
    let (mut refused, mut loaded) = (0, 0);
    for kernel in kernels.chain([Coregion::new(2, 1).into()]) {
        let model = GpBuilder::new(kernel).mean(AnyMean::from(LinearMean::default())).max_steps(0);
        for inference in [Inference::Exact, Inference::Sparse] {
            let saved = serde_json::to_value(model.fit_with(&table.data(), inference).unwrap());
            for damage in damaged(&saved.unwrap()) {
                let Ok(gp) = serde_json::from_value::<Gp>(damage) else {
                    refused += 1;
                    continue;
                };
                loaded += 1;
                if let Ok(answer) = gp.predict(table.x.view()) {
                    assert!(answer.mean.iter().all(|mean| mean.is_finite()));
                    assert!(answer.observed_variance.iter().all(|&variance| variance >= 0.0));
                }
            }
        }
    }
    assert!(refused > 1000 && loaded > 100, "{refused} refused, {loaded} loaded");
}
