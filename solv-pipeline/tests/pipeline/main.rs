//! solv-pipeline through its public API.

mod bundled;
mod file_features;
mod files;
mod fitting;
mod paper;
mod validation;

use std::sync::LazyLock;

use solv_data::{Catalogue, Estimate, Molecule, Property};
use solv_pipeline::{Dataset, Model, Target};

static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(Catalogue::bundled);

/// Every `step`th measurement of `property`, as a user's own target `y`.
fn sample(property: Property, step: usize) -> Dataset {
    let compounds = CATALOGUE.compounds().iter();
    let measured = compounds.filter_map(|c| Some((c, c.profile().measured(property)?)));
    let rows =
        measured.step_by(step).map(|(compound, value)| (compound.molecule().unwrap(), value));
    Dataset::new(Target::new("y"), rows.collect()).unwrap()
}

fn named(id: &str, dataset: Dataset) -> Dataset {
    Dataset::new(Target::new(id), dataset.rows().to_vec()).unwrap()
}

fn estimates(model: &Model, smiles: &[&str]) -> Vec<Vec<Estimate>> {
    let molecules: Vec<Molecule> = smiles.iter().map(|smiles| smiles.parse().unwrap()).collect();
    model.estimate(&molecules).into_iter().map(Result::unwrap).collect()
}

#[track_caller]
fn assert_close(a: &[Estimate], b: &[Estimate], sds: f64) {
    assert_eq!(a.len(), b.len());
    for (a, b) in a.iter().zip(b) {
        assert!((a.value - b.value).abs().max((a.sd - b.sd).abs()) <= sds * a.sd, "{a:?} {b:?}");
        assert_eq!(a.origin, b.origin);
    }
}
