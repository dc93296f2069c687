use std::collections::BTreeMap;

use anyhow::Result;
use clap::Args;
use serde::Serialize;
use solv_data::table::Cell;
use solv_dimenet::{Embedding, Model, Pooling};

use super::weights::WeightsArgs;
use crate::context::Context;
use crate::input::{InputArgs, Resolved};
use crate::output::OutputArgs;
use crate::progress::say;

/// Give a DimeNet's outputs, block sums and features for molecules
///
/// 3D coordinates in the input are used as given; other molecules get a conformer. A table shows
/// only the outputs and block sums: use JSON or CSV for the features, and JSON for outputs that
/// have a value for each atom.
#[derive(Args)]
#[group(skip)]
pub struct Arguments {
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    weights: WeightsArgs,
    /// How atoms' features become the molecule's: mean, sum or max
    #[arg(long, default_value = Pooling::default().name())]
    pooling: Pooling,
}

#[derive(Serialize)]
struct Row<'a> {
    input: &'a str,
    /// The values are missing for a molecule with an untrained element.
    outputs: BTreeMap<&'a str, Option<f32>>,
    /// Each per-atom output, in the order of the geometry's atoms.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    atom_outputs: BTreeMap<&'a str, Option<Vec<f32>>>,
    block_sums: Vec<f32>,
    features: Vec<f32>,
    in_domain: bool,
}

impl Arguments {
    pub fn run(self, context: &Context, output: &OutputArgs) -> Result<()> {
        let model = self.weights.load()?;
        if model.card().elements.is_none() {
            say("note: these weights do not say which elements they know, so none is flagged; \
                 `solv weights convert --elements` records them");
        }
        let catalogue = context.catalogue()?;
        let batches = self.input.batches(&catalogue)?;
        let with_features = !output.is_for_reading();
        let mut records = output.records(&headings(&model, with_features))?;
        let mut flagged = 0;
        for batch in batches {
            let found = batch.iter().filter_map(|row| row.found.as_ref().ok());
            let molecules: Vec<_> = found.map(|found| found.molecule.clone()).collect();
            let mut embeddings = model.embed_molecules(&molecules, self.pooling).into_iter();
            for Resolved { entry, found } in &batch {
                let input = entry.input();
                let embedding = found.as_ref().map_err(Clone::clone).and_then(|_| {
                    let embedding = embeddings.next().expect("each molecule has a result");
                    embedding.map_err(|error| entry.locate(solv_graph::Error::from(error).into()))
                });
                match embedding {
                    Ok(embedding) => {
                        let row = Row::new(input, &embedding, &model);
                        flagged += usize::from(!row.in_domain);
                        records.write(&row, || {
                            vec![cells(input, &embedding, &model, with_features)]
                        })?;
                    }
                    Err(error) => {
                        context.report_bad_row(&error);
                        records.write_failure(input, &error)?;
                    }
                }
            }
        }
        if flagged > 0 {
            say(format_args!(
                "note: the model was not trained on an element of {flagged} of the molecules; \
                 they have features, marked as outside its domain, and no outputs"
            ));
        }
        records.finish()
    }
}

fn headings(model: &Model, with_features: bool) -> Vec<String> {
    let config = model.net().config();
    let names = || model.card().outputs.iter().map(|output| &output.name);
    let mut headings = vec!["input".to_owned(), "in_domain".to_owned()];
    headings.extend(model.card().molecular_outputs().map(|output| output.name.clone()));
    for block in 0..=config.num_blocks {
        headings.extend(names().map(|name| format!("{name}_block{block}")));
    }
    for block in (0..=config.num_blocks).filter(|_| with_features) {
        headings.extend((0..config.feature_width()).map(|n| format!("feature_{block}_{n}")));
    }
    headings.push("error".to_owned());
    headings
}

impl<'a> Row<'a> {
    fn new(input: &'a str, embedding: &Embedding, model: &'a Model) -> Self {
        let mut values = embedding.outputs().into_iter().flatten();
        let names = model.card().molecular_outputs().map(|output| output.name.as_str());
        let atoms = embedding.atom_outputs().ok();
        let atom_outputs = model.card().atom_outputs().enumerate().map(|(column, output)| {
            let values = atoms.as_ref().map(|atoms| atoms.column(column).to_vec());
            (output.name.as_str(), values.filter(|values| !values.iter().any(|v| v.is_nan())))
        });
        Self {
            input,
            outputs: names.map(|name| (name, values.next().filter(|v| !v.is_nan()))).collect(),
            atom_outputs: atom_outputs.collect(),
            block_sums: embedding.block_sums.iter().copied().collect(),
            features: embedding.features.iter().copied().collect(),
            in_domain: embedding.in_domain(),
        }
    }
}

fn cells(input: &str, embedding: &Embedding, model: &Model, with_features: bool) -> Vec<Cell> {
    let mut cells = vec![input.into(), embedding.in_domain().to_string().into()];
    match embedding.outputs() {
        Ok(outputs) => cells.extend(outputs.iter().map(number)),
        Err(_) => cells.extend(vec![Cell::Empty; model.card().molecular_outputs().count()]),
    }
    cells.extend(embedding.block_sums.iter().map(number));
    cells.extend(embedding.features.iter().filter(|_| with_features).map(number));
    cells.push(Cell::Empty);
    cells
}

/// By way of its text, so that CSV does not show nine more digits that mean nothing.
fn number(&value: &f32) -> Cell {
    if value.is_nan() {
        return Cell::Empty;
    }
    Cell::Number(value.to_string().parse().unwrap_or(value.into()), 4)
}
