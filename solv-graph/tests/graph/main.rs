//! solv-graph through its public API.

mod featurizers;
mod files;
mod golden;
mod hostile;
mod properties;
mod refusals;

fn molecule(smiles: &str) -> solv_graph::Molecule {
    smiles.parse().unwrap_or_else(|error| panic!("{smiles}: {error}"))
}
