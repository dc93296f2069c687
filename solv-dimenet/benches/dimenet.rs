//! Inference and training on 128 molecules of the catalogue, from geometries: building the graphs
//! and bases is part of the time. `tools/compare-peers dimenet` sets these beside PyG.
#![allow(missing_docs, reason = "criterion's macros make public items")]

use std::hint::black_box;
use std::time::Duration;

use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;
use solv_dimenet::burn::optim::AdamConfig;
use solv_dimenet::burn::tensor::Device;
use solv_dimenet::{Model, ModelCard, Net, NetConfig, Pooling};
use solv_graph::{Geometry, SdfReader};

const TRAINING_BATCH: usize = 16;

fn geometries() -> Vec<Geometry> {
    let records = SdfReader::new(&include_bytes!("molecules128.sdf")[..]);
    records.map(|record| record.unwrap().molecule().unwrap().geometry().unwrap()).collect()
}

fn inference(criterion: &mut Criterion) {
    let geometries = geometries();
    let mut group = criterion.benchmark_group("inference");
    group
        .sampling_mode(SamplingMode::Flat)
        .throughput(Throughput::Elements(geometries.len() as u64));
    let random = |config| {
        Model::new(Net::new(config, 0, &Device::flex()).unwrap(), ModelCard::default()).unwrap()
    };
    let nets = [
        ("dimenet", random(NetConfig::dimenet())),
        ("dimenet_pp", random(NetConfig::dimenet_pp())),
        ("bundled", Model::bundled()),
    ];
    for (name, model) in nets {
        group.bench_function(name, |bencher| {
            bencher.iter(|| {
                assert!(model.embed(&geometries, Pooling::Mean).iter().all(Result::is_ok))
            });
        });
    }
}

fn training(criterion: &mut Criterion) {
    let geometries = geometries();
    let mut group = criterion.benchmark_group("training");
    group
        .sampling_mode(SamplingMode::Flat)
        .throughput(Throughput::Elements(geometries.len() as u64));
    for (name, config) in
        [("dimenet_pp", NetConfig::dimenet_pp()), ("64_channels", NetConfig::compact(64))]
    {
        let mut net = Net::new(config, 0, &Device::flex().autodiff()).unwrap();
        let mut adam = AdamConfig::new().init();
        let mut epoch = || {
            for step in geometries.chunks(TRAINING_BATCH) {
                let gradients = net.gradients(step, |net, batch, _| {
                    net.predict(batch).abs().sum() / step.len() as f32
                });
                net = adam.step(1e-6, net.clone(), gradients.unwrap().1);
            }
        };
        group.bench_function(name, |bencher| bencher.iter(&mut epoch));
    }
}

/// The machine's arithmetic peak: 10¹⁰ operations in f32, as multiply-adds that stay in registers.
fn peak(criterion: &mut Criterion) {
    const TASKS: usize = 100;
    struct MultiplyAdds;
    impl WithSimd for MultiplyAdds {
        type Output = ();

        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) {
            let half = simd.splat_f32s(black_box(0.5));
            let mut sums = black_box([half; 12]);
            for _ in 0..10_usize.pow(10) / TASKS / (2 * S::F32_LANES * sums.len()) {
                for sum in &mut sums {
                    *sum = simd.mul_add_e_f32s(*sum, half, half);
                }
            }
            black_box(sums);
        }
    }
    criterion.bench_function("peak/10_gflop", |bencher| {
        bencher
            .iter(|| (0..TASKS).into_par_iter().for_each(|_| Arch::new().dispatch(MultiplyAdds)));
    });
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(2));
    targets = inference, training, peak
}
criterion_main!(benches);
