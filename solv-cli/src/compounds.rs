//! From what users name to compounds with properties, predicted on the fly where need be.

use std::path::Path;
use std::sync::OnceLock;

use solv_data::{Catalogue, Compound, Entry, Error, Molecule, Predictor, Profile, Result};
use solv_pipeline::Model;

use crate::context::Context;
use crate::input::{InputArgs, Resolved};

/// The bundled model, loaded only if some molecule is not in the catalogue.
#[derive(Default)]
pub struct LazyModel(OnceLock<Result<Model>>);

impl LazyModel {
    pub fn get(&self) -> Result<&Model> {
        let load = || Model::bundled().map_err(|error| Error::Prediction(error.to_string()));
        self.0.get_or_init(load).as_ref().map_err(Clone::clone)
    }
}

impl Predictor for LazyModel {
    fn predict(&self, molecules: &[Molecule]) -> Vec<Result<Profile>> {
        self.get().map_or_else(
            |error| vec![Err(error); molecules.len()],
            |model| model.predict(molecules),
        )
    }
}

/// Each row with its compound or its own error.
pub fn describe_rows(
    rows: Vec<Resolved>,
    catalogue: &Catalogue,
    model: &LazyModel,
) -> Vec<(Entry, Result<Compound>)> {
    let molecules: Vec<_> =
        rows.iter().flat_map(|row| &row.found).map(|f| f.molecule.clone()).collect();
    let mut compounds = catalogue.describe_all(&molecules, model).into_iter();
    let describe = |Resolved { entry, found }| {
        let compound = match found {
            Ok(_) => compounds.next()?.map_err(|error| entry.locate(error)),
            Err(error) => Err(error),
        };
        Some((entry, compound))
    };
    rows.into_iter().filter_map(describe).collect()
}

/// The compounds of queries, any of which may fail the whole, and a note on each doubtful reading.
pub fn describe_queries(
    queries: &[String],
    catalogue: &Catalogue,
    model: &LazyModel,
    notes: &mut Vec<String>,
) -> Result<Vec<Compound>> {
    let mut molecules = Vec::new();
    for query in queries {
        let found = catalogue.resolve(query)?;
        if let Some(compound) = found.compound.filter(|_| found.is_doubtful) {
            notes.push(format!("`{query}` is read as SMILES: {}.", compound.name()));
        }
        molecules.push(found.molecule);
    }
    catalogue.describe_all(&molecules, model).into_iter().collect()
}

/// The compounds of a file. Bad rows are reported and left out.
pub fn describe_file(
    path: &Path,
    context: &Context,
    catalogue: &Catalogue,
) -> anyhow::Result<Vec<Compound>> {
    let batches = InputArgs::from_file(path.into()).batches(catalogue)?;
    let rows = batches.flat_map(|batch| describe_rows(batch, catalogue, &context.model));
    Ok(rows
        .filter_map(|(_, compound)| compound.inspect_err(|e| context.report_bad_row(e)).ok())
        .collect())
}
