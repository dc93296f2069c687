//! Loading the bundled model, and predicting with it.
#![allow(missing_docs, reason = "criterion's macro declares a public function")]

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use rayon::prelude::*;
use solv_data::{Catalogue, Molecule};
use solv_pipeline::Model;

fn bundled(c: &mut Criterion) {
    let (catalogue, model) = (Catalogue::bundled(), Model::bundled().unwrap());
    let mut group = c.benchmark_group("bundled");
    group.sample_size(10).bench_function("load", |b| b.iter_with_large_drop(Model::bundled));
    for count in [1, 1000] {
        let compounds = &catalogue.compounds()[..count];
        group.throughput(Throughput::Elements(count as u64));
        group.bench_function(format!("predict/{count}"), |b| {
            b.iter(|| {
                let parsed: Vec<Molecule> =
                    compounds.par_iter().flat_map(|c| c.molecule()).collect();
                model.estimate(&parsed)
            })
        });
    }
}

criterion_group!(benches, bundled);
criterion_main!(benches);
