//! Ranking plain arrays and the catalogue. `tools/compare-peers rank` adds NumPy.
#![allow(missing_docs, reason = "criterion's macro declares a public function")]

use criterion::{Criterion, criterion_group, criterion_main};
use ndarray::Array2;
use solv_data::Catalogue;
use solv_rank::{Euclidean, Profiles, Search, SphereFit, best_mixtures, distance, nearest};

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

fn blends_and_spheres(c: &mut Criterion) {
    let (reference, solvents) = (random_profiles(1, 1), random_profiles(200, 2));
    let metric = Euclidean::new(&[0.8; 9], &solvents.scales()).unwrap();
    c.bench_function("blend/3_of_200", |b| {
        b.iter(|| best_mixtures(&metric, &reference, &solvents, 3, 10, |_, _| true).unwrap())
    });

    let mut rng = fastrand::Rng::with_seed(3);
    let hansen = Array2::from_shape_fn((50, 3), |(_, axis)| {
        [15.0 + 5.0 * rng.f64(), 20.0 * rng.f64()][axis.min(1)]
    });
    let is_good: Vec<_> =
        hansen.column(1).iter().map(|polarity| (6.0..14.0).contains(polarity)).collect();
    let tested = Profiles::new(hansen.view(), hansen.mapv(|_| 0.6).view()).unwrap();
    c.bench_function("sphere/50", |b| b.iter(|| SphereFit::new(&tested, &is_good).unwrap()));
}

fn catalogue(c: &mut Criterion) {
    let catalogue = Catalogue::bundled();
    let dmf = catalogue.compound("DMF").unwrap();
    let mut group = c.benchmark_group("catalogue");
    group.sample_size(10);
    group.bench_function("load", |b| b.iter_with_large_drop(Catalogue::bundled));
    group.bench_function("substitute", |b| b.iter(|| Search::new().run(&catalogue, &[dmf])));
}

criterion_group!(benches, top_twenty, blends_and_spheres, catalogue);
criterion_main!(benches);
