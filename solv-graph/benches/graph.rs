//! From SMILES to conformers, descriptors and graphs. `tools/compare-peers graph` adds RDKit.
#![allow(missing_docs, reason = "criterion's macro declares a public function")]

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use rayon::prelude::*;
use solv_graph::{Descriptors, Molecule, RadiusGraph};

fn batch(c: &mut Criterion) {
    let smiles: Vec<_> = include_str!("molecules.smi").lines().collect();
    let parse = || smiles.par_iter().map(|smiles| Molecule::from_smiles(smiles).unwrap());
    let geometries: Vec<_> = parse().map(|molecule| molecule.geometry().unwrap()).collect();

    let mut group = c.benchmark_group("batch");
    group.sample_size(10).throughput(Throughput::Elements(smiles.len() as u64));
    group.bench_function("parse", |b| b.iter(|| parse().collect::<Vec<_>>()));
    group.bench_function("descriptors", |b| {
        b.iter(|| parse().map(|molecule| Descriptors::of(&molecule)).collect::<Vec<_>>())
    });
    group.bench_function("conformer_and_descriptors", |b| {
        b.iter(|| parse().map(|m| (m.geometry().unwrap(), Descriptors::of(&m))).collect::<Vec<_>>())
    });
    group.bench_function("triplets", |b| {
        let triplets = |geometry| RadiusGraph::new(geometry, 5.0).unwrap().triplets();
        b.iter(|| geometries.par_iter().map(triplets).collect::<Vec<_>>())
    });
}

criterion_group!(benches, batch);
criterion_main!(benches);
