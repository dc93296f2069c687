use std::num::NonZeroU16;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use clap::Args;
use serde_json::json;
use solv_data::table::Cell;
use solv_data::{Catalogue, Compound, Molecule, Property, ZERO_CELSIUS};

use super::method::FeatureArgs;
use super::show;
use crate::context::Context;
use crate::input::InputArgs;
use crate::output::OutputArgs;

const ROOM_TEMPERATURE: f64 = ZERO_CELSIUS + 25.0;

/// Suggest the molecules whose measurement would most improve a model
#[derive(Args)]
pub struct Arguments {
    /// A model from `solv train`
    #[arg(long, value_name = "FILE")]
    model: PathBuf,
    /// A file of the molecules that you could measure [default: the catalogue's liquids]
    #[arg(long, short, value_name = "FILE")]
    input: Option<PathBuf>,
    /// How many to suggest
    #[arg(long, value_name = "N", default_value = "10")]
    top: NonZeroU16,
    #[command(flatten)]
    features: FeatureArgs,
}

impl Arguments {
    pub fn run(self, context: &Context, output: &OutputArgs) -> Result<()> {
        let (model, catalogue) = (self.features.load(&self.model)?, context.catalogue()?);
        let candidates = match self.input {
            Some(path) => {
                let rows = InputArgs::from_file(path).batches(&catalogue)?.flatten();
                rows.filter_map(|row| row.found.inspect_err(|e| context.report_bad_row(e)).ok())
                    .map(|found| found.molecule)
                    .collect()
            }
            None => liquids(&catalogue)?,
        };
        let target = &model.targets().next().context("the model has no target")?.id;

        let estimate = show::estimate_headings(target);
        let headings =
            [&["name", "smiles", "gain"].map(String::from)[..], &estimate, &["hazards".into()]];
        let mut records = output.records(&headings.concat())?;
        for suggestion in model.suggest(target, &candidates, self.top.get().into())? {
            let molecule = &candidates[suggestion.candidate];
            let (name, smiles) = (catalogue.get(molecule).map(Compound::name), molecule.smiles());
            let hazards = show::hazards(&catalogue.hazards_of(molecule));
            let json = json!({
                "name": name,
                "smiles": smiles,
                "gain": suggestion.gain,
                "properties": { target: suggestion.estimate },
                "hazards": hazards,
            });
            let identity = [name.unwrap_or_default(), smiles].map(Cell::from);
            let (gain, estimate) = (
                [Cell::Number(suggestion.gain, 3)],
                show::estimate_cells(Some(&suggestion.estimate)),
            );
            records.write(&json, || {
                vec![[&identity[..], &gain, &estimate, &[hazards.into()]].concat()]
            })?;
        }
        records.finish()
    }
}

/// The compounds that are measured to be liquid at room temperature.
fn liquids(catalogue: &Catalogue) -> solv_data::Result<Vec<Molecule>> {
    let is_liquid = |compound: &&Compound| {
        let [melts, boils] = [Property::MeltingPoint, Property::BoilingPoint]
            .map(|p| compound.profile().measured(p));
        melts.zip(boils).is_some_and(|(melts, boils)| (melts..boils).contains(&ROOM_TEMPERATURE))
    };
    catalogue.compounds().iter().filter(is_liquid).map(Compound::molecule).collect()
}
