//! Ranking plain arrays and the catalogue. `tools/compare-peers rank` adds NumPy.
#![allow(missing_docs, reason = "criterion's macro declares a public function")]

use criterion::{Criterion, criterion_group, criterion_main};
use ndarray::Array2;
use solv_data::Catalogue;
use solv_rank::{Euclidean, Profiles, Search, distance, nearest};

fn random_profiles(count: usize, seed: u64) -> Profiles {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut random = || Array2::from_shape_simple_fn((count, 9), || 0.1 + rng.f64());
    Profiles::new(random().view(), random().view()).unwrap()
}

fn top_twenty(c: &mut Criterion) {
    let reference = random_profiles(1, 1);
    for count in [10_000, 1_000_000] {
        let candidates = random_profiles(count, 2);
        let metric = Euclidean::new(&[0.8; 9], &candidates.scales()).unwrap();
        let with_sd = |index| distance(&metric, &reference, &candidates.get(index).unwrap());
        c.bench_function(&format!("top20/{count}"), |b| {
            b.iter(|| {
                let best = nearest(&metric, &reference, &candidates, 20).unwrap();
                best.iter().map(|neighbour| with_sd(neighbour.index)).collect::<Vec<_>>()
            })
        });
    }
}

fn catalogue(c: &mut Criterion) {
    let catalogue = Catalogue::bundled();
    let dmf = catalogue.compound("DMF").unwrap();
    let mut group = c.benchmark_group("catalogue");
    group.sample_size(10);
    group.bench_function("load", |b| b.iter_with_large_drop(Catalogue::bundled));
    group.bench_function("substitute", |b| b.iter(|| Search::new().run(&catalogue, &[dmf])));
}

criterion_group!(benches, top_twenty, catalogue);
criterion_main!(benches);
