//! `tools/compare-peers sodade` sets these beside PyTorch.

use std::time::Duration;

use criterion::{Criterion, criterion_group, criterion_main};
use solv_graph::{Block, Features, Featurizer, Molecule, featurize_each};
use solv_sodade::net::Architecture;
use solv_sodade::{Record, Schedule, Trainer, TrainingConfig, spange};

const STEPS: usize = 40;

/// Numbers as many as ChemBERTa's, which cost nothing to make.
struct Noise;

impl Featurizer for Noise {
    fn identity(&self) -> String {
        "noise".into()
    }

    fn blocks(&self) -> Vec<Block> {
        vec![Block::continuous("noise", 384)]
    }

    fn featurize(&self, molecules: &[Molecule]) -> Vec<solv_graph::Result<Features>> {
        featurize_each(molecules, |molecule| {
            let mut rng = fastrand::Rng::with_seed(molecule.smiles().len() as u64);
            Ok(Features::new(Vec::from_iter((0..self.width()).map(|_| rng.f64()))))
        })
    }
}

/// The published net and batch: 14 classes, 12 properties, and a quarter of the values missing.
fn pretraining(criterion: &mut Criterion) {
    let mut rng = fastrand::Rng::with_seed(0);
    let record = |n: usize| {
        let values =
            spange::PROPERTIES.map(|name| (rng.f64() < 0.75).then(|| (name.into(), rng.f64())));
        Record {
            molecule: "C".repeat(n).parse().unwrap(),
            class: Some((n % 14).to_string()),
            values: values.into_iter().flatten().collect(),
        }
    };
    let records: Vec<_> = (1..=32).map(record).collect();
    let config = TrainingConfig::published(records.len()).with_steps(STEPS);
    let trainer = Trainer::new(config.with_schedule(Schedule::Cosine));
    criterion.bench_function(&format!("pretraining/{STEPS}_steps"), |bencher| {
        bencher.iter(|| trainer.train(Architecture::published(), Noise, &records).unwrap());
    });
}

criterion_group! {
    name = benches;
    config = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(500))
        .measurement_time(Duration::from_secs(5));
    targets = pretraining
}
criterion_main!(benches);
