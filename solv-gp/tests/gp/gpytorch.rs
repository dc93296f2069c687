//! Losses, gradients and predictions against GPyTorch's, as stored by `tools/references/gp.py`.

use std::collections::BTreeMap;

use ndarray::{Array2, aview1, s};
use serde::Deserialize;
use solv_gp::kernel::{
    AnyKernel, Coregion, KernelExt, Linear, MinMaxTanimoto, SpectralForm, SpectralMixture,
    Stationary, Tanimoto,
};
use solv_gp::mean::{AnyMean, ConstantMean, LinearMean, ZeroMean};
use solv_gp::{
    Gp, GpBuilder, Inducing, Inference, Noise, Observations, OutputTransform, Param, Predict,
    Prior, Process, SparseGp, SparseParts,
};

use crate::common::assert_close;

const TOLERANCE: f64 = 1e-9;
const BATCH: usize = 16;

#[derive(Deserialize)]
struct Case {
    x: Vec<f64>,
    y: Vec<f64>,
    known_noise: Vec<f64>,
    queries: Vec<f64>,
    /// Each hyperparameter's values, in our order.
    values: Vec<Vec<f64>>,
    positive: Vec<bool>,
    loss: f64,
    gradient: Vec<f64>,
    input_gradient: Vec<f64>,
    #[serde(default)]
    distribution: Vec<f64>,
    #[serde(default)]
    distribution_gradient: Vec<f64>,
    mean: Vec<f64>,
    covariance: Vec<f64>,
}

fn matrix(values: &[f64], columns: usize) -> Array2<f64> {
    Array2::from_shape_vec((values.len() / columns, columns), values.to_vec()).unwrap()
}

fn process(name: &str, values: &[Vec<f64>]) -> Process {
    let at = |index: usize| Param::from(values[index].clone());
    let stationary =
        |kernel: Stationary, first| kernel.lengthscale(at(first + 1)).scaled_by(at(first));
    let spectral = || SpectralMixture::new(2).with_values(at(0), at(1), at(2));
    let (kernel, used): (AnyKernel, usize) = match name {
        "matern12" => (stationary(Stationary::matern12(), 0).into(), 2),
        "matern32" => (stationary(Stationary::matern32(), 0).into(), 2),
        "rbf" => (stationary(Stationary::rbf(), 0).into(), 2),
        "tanimoto" => (Tanimoto.scaled_by(at(0)).into(), 1),
        "min_max" => (MinMaxTanimoto.scaled_by(at(0)).into(), 1),
        "spectral" => (spectral().into(), 3),
        "spectral_product" => (spectral().form(SpectralForm::Product).into(), 3),
        "algebra" => {
            let first = stationary(Stationary::rbf(), 0).on_columns([2, 0]);
            let product = first.times(Linear.scaled_by(at(2)));
            (product.plus(stationary(Stationary::matern32(), 3)).into(), 5)
        }
        "priors" => {
            let variance = at(0).with_prior(Prior::LogNormal { median: 1.0, sd: 0.5 });
            let lengths = at(1).with_prior(Prior::Gamma { shape: 3.0, rate: 2.0 });
            (Stationary::rbf().lengthscale(lengths).scaled_by(variance).into(), 2)
        }
        "multi_output" => {
            let outputs = Coregion::new(3, 2).with_values(at(2), at(3));
            (stationary(Stationary::rbf(), 0).on_columns(0..3).times(outputs).into(), 4)
        }
        _ => (stationary(Stationary::matern52(), 0).into(), 2),
    };
    let (mean, used): (AnyMean, usize) = match name {
        "rbf" => (ZeroMean.into(), used),
        "algebra" => (LinearMean::new(at(used), at(used + 1)).into(), used + 2),
        "multi_output" => (ConstantMean::new(at(used)).per_output(3).into(), used + 1),
        _ => (ConstantMean::new(at(used)).into(), used + 1),
    };
    let noise = Noise::gaussian(at(used));
    Process {
        kernel,
        mean,
        noise: if name == "multi_output" { noise.per_output(3) } else { noise },
    }
}

fn check(name: &str, inference: Inference) {
    let cases: BTreeMap<String, Case> =
        serde_json::from_str(include_str!("../data/gpytorch.json")).unwrap();
    let case = &cases[name];
    let columns = case.x.len() / case.y.len();
    let (x, y) = (matrix(&case.x, columns), aview1(&case.y));
    let data =
        Observations::new(x.view(), y).unwrap().with_noise(aview1(&case.known_noise)).unwrap();
    let process = process(name, &case.values);
    let mut model = GpBuilder::from(process.clone()).standardize(false).inducing_jitter(0.0);
    if inference != Inference::Exact {
        let points = matrix(case.values.last().unwrap(), columns);
        model = model.inducing(Inducing::Points(points)).learn_inducing(true);
    }

    let mut objective = model.objective(&data, inference).unwrap();
    let coordinates = objective.parameters()[..case.gradient.len()].to_vec();
    objective.set_parameters(&[&coordinates[..], &case.distribution].concat()).unwrap();
    let (ours, mut by_input) = if inference == Inference::Variational {
        let batch = Observations::new(x.slice(s![..BATCH, ..]), y.slice(s![..BATCH])).unwrap();
        objective.evaluate_on(&batch).unwrap()
    } else {
        objective.evaluate_on(&data).unwrap()
    };
    assert_close("loss", &[ours.loss], &[case.loss], TOLERANCE);

    // Our coordinates are logarithms of positive values, and multiples of signed ones.
    let stretches = case.values.iter().flatten().zip(&coordinates).zip(&case.positive);
    let stretches =
        stretches.map(|((value, u), &positive)| if positive { u.exp() } else { value / u });
    let by_value: Vec<f64> =
        ours.gradient.iter().zip(stretches).map(|(slope, by)| slope / by).collect();
    let by_value = by_value.iter().chain(&ours.gradient[coordinates.len()..]);
    assert_close(
        "gradient",
        by_value,
        case.gradient.iter().chain(&case.distribution_gradient),
        TOLERANCE,
    );
    if !case.input_gradient.is_empty() {
        by_input
            .append(ndarray::Axis(0), Array2::zeros((x.nrows() - by_input.nrows(), columns)).view())
            .unwrap();
        assert_close("input gradient", &by_input, &case.input_gradient, TOLERANCE);
    }

    let gp = if inference == Inference::Variational {
        let inducing = objective.inducing_points().to_owned();
        let (mean, root) = case.distribution.split_at(inducing.nrows());
        let (whitened_mean, whitened_root) = (mean.to_vec().into(), root.to_vec().into());
        let transform = OutputTransform::IDENTITY;
        let parts =
            SparseParts { process, transform, inducing, whitened_mean, whitened_root, jitter: 0.0 };
        Gp::Sparse(SparseGp::from_parts(parts).unwrap())
    } else {
        objective.to_model(&data).unwrap()
    };
    let joint = gp.predict_joint(matrix(&case.queries, columns).view()).unwrap();
    assert_close("mean", &joint.mean, &case.mean, TOLERANCE);
    assert_close("covariance", &joint.covariance, &case.covariance, TOLERANCE);
}

macro_rules! cases {
    ($inference:ident: $($name:ident),*) => {
        $(#[test]
        fn $name() {
            check(stringify!($name), Inference::$inference);
        })*
    };
}

cases!(Exact: matern12, matern32, matern52, rbf, tanimoto, min_max, spectral, spectral_product);
cases!(Exact: algebra, priors, known_noise, multi_output);
cases!(Sparse: sgpr);
cases!(Variational: svgp);
