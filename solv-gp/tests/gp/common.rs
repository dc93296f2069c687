//! Seeded data, and kernels of every kind.

use fastrand::Rng;
use ndarray::{Array1, Array2, ArrayView1, Axis};
use solv_gp::kernel::{
    AnyKernel, Constant, KernelExt, Linear, MinMaxTanimoto, SpectralForm, SpectralMixture,
    Stationary, Tanimoto,
};
use solv_gp::{GpBuilder, Observations};

/// Standard normal draws.
pub fn normals(seed: u64, rows: usize, columns: usize) -> Array2<f64> {
    let mut rng = Rng::with_seed(seed);
    Array2::from_shape_simple_fn((rows, columns), || {
        (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos()
    })
}

pub fn noise(seed: u64, rows: usize, sd: f64) -> Array1<f64> {
    normals(seed, rows, 1).remove_axis(Axis(1)) * sd
}

/// `rows` evenly spaced inputs, as one column.
pub fn line(from: f64, to: f64, rows: usize) -> Array2<f64> {
    Array1::linspace(from, to, rows).insert_axis(Axis(1))
}

/// Inputs and targets that own their arrays.
pub struct Table {
    pub x: Array2<f64>,
    pub y: Array1<f64>,
}

impl Table {
    /// Normal inputs, and a smooth function of the first and last plus noise of sd 0.1.
    pub fn smooth(seed: u64, rows: usize, columns: usize) -> Self {
        let x = normals(seed, rows, columns);
        let y = x.column(0).sin() + 0.5 * &x.column(columns - 1) + noise(!seed, rows, 0.1);
        Self { x, y }
    }

    pub fn data(&self) -> Observations<'_> {
        Observations::new(self.x.view(), self.y.view()).unwrap()
    }

    pub fn select(&self, rows: impl IntoIterator<Item = usize>) -> Self {
        let rows: Vec<usize> = rows.into_iter().collect();
        Self { x: self.x.select(Axis(0), &rows), y: self.y.select(Axis(0), &rows) }
    }
}

/// A model that takes its hyperparameters as given, in the targets' own units.
pub fn as_given(kernel: impl Into<AnyKernel>) -> GpBuilder<'static> {
    GpBuilder::new(kernel.into()).standardize(false).max_steps(0)
}

/// Every built-in kernel and combinator, for inputs of three columns.
pub fn every_kernel() -> Vec<(&'static str, AnyKernel)> {
    let frozen = Stationary::matern32().on_columns(0..2).frozen();
    vec![
        ("matern12", Stationary::matern12().scaled().into()),
        ("matern32", Stationary::matern32().scaled().into()),
        ("matern52", Stationary::matern52().scaled().into()),
        ("rbf", Stationary::rbf().scaled().into()),
        ("isotropic", Stationary::matern52().isotropic().into()),
        ("linear", Linear.scaled().plus(Constant.scaled()).into()),
        ("tanimoto", Tanimoto.scaled().into()),
        ("min_max", MinMaxTanimoto.scaled().into()),
        ("spectral", SpectralMixture::new(3).into()),
        ("spectral_product", SpectralMixture::new(3).form(SpectralForm::Product).into()),
        ("product", Stationary::rbf().on_columns([2, 0]).times(Linear.scaled()).into()),
        ("frozen", frozen.clone().scaled().plus(Tanimoto.scaled().times(frozen)).into()),
    ]
}

pub fn rmse(predicted: &Array1<f64>, truth: ArrayView1<'_, f64>) -> f64 {
    (predicted - &truth).pow2().mean().unwrap().sqrt()
}

/// The share of `truth` inside the intervals.
pub fn coverage([low, high]: &[Array1<f64>; 2], truth: &Array1<f64>) -> f64 {
    let inside = (0..truth.len()).filter(|&i| low[i] <= truth[i] && truth[i] <= high[i]);
    inside.count() as f64 / truth.len() as f64
}

/// Asserts that two lists agree to `tolerance`, relative to entries larger than one.
#[track_caller]
pub fn assert_close<'a>(
    what: &str,
    ours: impl IntoIterator<Item = &'a f64>,
    theirs: impl IntoIterator<Item = &'a f64>,
    tolerance: f64,
) {
    let (ours, theirs): (Vec<_>, Vec<_>) =
        (ours.into_iter().collect(), theirs.into_iter().collect());
    assert!(ours.len() == theirs.len() && !ours.is_empty(), "{what}: lengths differ or are zero");
    for (i, (a, b)) in ours.into_iter().zip(theirs).enumerate() {
        assert!((a - b).abs() <= tolerance * b.abs().max(1.0), "{what}[{i}]: {a} against {b}");
    }
}
