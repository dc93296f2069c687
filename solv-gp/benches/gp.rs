//! One training step of each kind of model, and the life of a model of many frozen kernels.
//! `tools/compare-peers gp` sets the steps beside GPyTorch's.

#![allow(missing_docs)]

use std::cell::LazyCell;
use std::time::Duration;

use criterion::{Criterion, SamplingMode, criterion_group, criterion_main};
use ndarray::{Axis, concatenate, s};
use solv_gp::kernel::{
    AnyKernel, KernelExt, MinMaxTanimoto, SpectralForm, SpectralMixture, Stationary,
};
use solv_gp::{ExactGp, GpBuilder, Inducing, Inference, Param, Predict};

#[allow(dead_code)]
#[path = "../tests/gp/common.rs"]
mod common;
use common::{Table, normals};

fn steps(criterion: &mut Criterion) {
    let matern = AnyKernel::default;
    let spectral = || SpectralMixture::new(4).into();
    let product = || SpectralMixture::new(4).form(SpectralForm::Product).into();
    let mut group = criterion.benchmark_group("step");
    group.sampling_mode(SamplingMode::Flat);
    for (name, kernel, rows, columns) in [
        ("spectral_product", product(), 100, 16),
        ("spectral_product", product(), 450, 3),
        ("spectral_product", product(), 1000, 16),
        ("spectral", spectral(), 100, 16),
        ("spectral", spectral(), 1000, 16),
        ("matern", matern(), 100, 64),
        ("matern", matern(), 333, 7),
        ("matern", matern(), 1000, 64),
        ("matern", matern(), 1777, 150),
        ("matern", matern(), 4000, 64),
    ] {
        let table = Table::smooth(0, rows, columns);
        let data = table.data();
        let mut objective = GpBuilder::new(kernel).objective(&data, Inference::Exact).unwrap();
        group.bench_function(format!("exact/{name}/{rows}x{columns}"), |bencher| {
            bencher.iter(|| objective.evaluate().unwrap());
        });
    }
    for (inducing, rows, columns) in [(512, 1024, 16), (200, 700, 5)] {
        let (table, batch) = (Table::smooth(0, 10 * rows, columns), Vec::from_iter(0..rows));
        let (data, points) = (table.data(), Inducing::Points(normals(1, inducing, columns)));
        let model = GpBuilder::default().inducing(points).learn_inducing(true);
        let mut objective = model.objective(&data, Inference::Variational).unwrap();
        group.bench_function(
            format!("variational_{inducing}/matern/{rows}x{columns}"),
            |bencher| {
                bencher.iter(|| objective.evaluate_batch(&batch).unwrap());
            },
        );
    }
}

/// Eight Matérn kernels on 500 dense columns, and two on 2,048 sparse counts each.
fn frozen_kernels(criterion: &mut Criterion) {
    let dense = (0..8).map(|i| {
        let kernel = Stationary::matern32().lengthscale(Param::fixed([17.0, 67.0][i % 2]));
        AnyKernel::from(kernel.on_columns(i / 2 * 125..(i / 2 + 1) * 125).scaled())
    });
    let counts =
        [500, 2548].map(|first| MinMaxTanimoto.on_columns(first..first + 2048).scaled().into());
    let model = GpBuilder::new(AnyKernel::sum(dense.chain(counts)).unwrap());
    let table = |rows| {
        let Table { x, y } = Table::smooth(0, rows, 500);
        let counts = normals(1, rows, 4096).mapv(|z| (3.0 * (z - 2.0)).max(0.0).floor());
        Table { x: concatenate![Axis(1), x, counts].as_standard_layout().into_owned(), y }
    };

    let mut group = criterion.benchmark_group("frozen");
    group.sampling_mode(SamplingMode::Flat);
    let (small, large) = (LazyCell::new(|| table(1100)), LazyCell::new(|| table(6500)));
    let gp = LazyCell::new(|| model.fit_exact(&small.data()).unwrap());
    group.bench_function("fit/1100", |b| b.iter(|| model.fit_exact(&small.data()).unwrap()));
    group.bench_function("load/1100", |b| {
        b.iter(|| ExactGp::from_parts(gp.parts().clone()).unwrap())
    });
    for rows in [1, 1000] {
        group.bench_function(format!("predict/{rows}"), |bencher| {
            bencher.iter(|| gp.predict(small.x.slice(s![..rows, ..])).unwrap());
        });
    }
    group.bench_function("select_512/6500", |b| {
        b.iter(|| model.select_inducing(&large.data(), 512).unwrap())
    });
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .nresamples(1001)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1));
    targets = steps, frozen_kernels
}
criterion_main!(benches);
