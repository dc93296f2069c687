use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;
use solv_data::table::Cell;
use solv_data::{Catalogue, Property};
use solv_pipeline::{Dataset, FoldTable, Folds, Pipeline, Scores};

use super::show;
use crate::context::Context;
use crate::input;
use crate::output::OutputArgs;
use crate::progress::{Bar, say};

pub const SCORE_HEADINGS: [&str; 6] = ["n", "rmse", "rrmse", "r2", "coverage_68", "coverage_95"];

/// Cross-validate the models on the catalogue's measurements, or on your own
#[derive(Args)]
pub struct Arguments {
    /// Properties of the catalogue, such as hansen_d [default: the nine solvent parameters]
    #[arg(long, value_name = "ID", value_delimiter = ',', conflicts_with = "input")]
    property: Vec<Property>,
    /// A CSV, TSV, xlsx or SDF file of molecules and values, or - for standard input
    #[arg(long, short, value_name = "FILE", requires = "target")]
    input: Option<PathBuf>,
    /// The column to learn
    #[arg(long, value_name = "COLUMN", requires = "input")]
    target: Option<String>,
    /// The column that holds the molecules [default: SMILES, CAS, Name or the like]
    #[arg(long, value_name = "COLUMN", requires = "input")]
    column: Option<String>,
    /// A table of fixed folds [default: folds by a hash of the structure]
    #[arg(long, value_name = "FILE")]
    folds: Option<PathBuf>,
}

impl Arguments {
    pub fn run(self, context: &Context, output: &OutputArgs) -> Result<()> {
        let catalogue = context.catalogue_without_cache()?;
        let folds = self.folds.as_deref();
        let scores = if let Some((path, target)) = self.input.zip(self.target) {
            let (dataset, _) =
                input::dataset(context, &catalogue, &path, self.column.as_deref(), &target)?;
            let table = folds.map(|path| FoldTable::read(path, &catalogue)).transpose()?;
            vec![(target, score(Pipeline::new(), &dataset, table.as_ref())?)]
        } else if self.property.is_empty() {
            let is_measured = |property: &Property| {
                let measured =
                    catalogue.compounds().iter().filter_map(|c| c.profile().measured(*property));
                measured.count() >= 10
            };
            let (enough, scarce): (Vec<_>, Vec<_>) =
                Property::SOLVENT_PARAMETERS.into_iter().partition(is_measured);
            if !scarce.is_empty() {
                say(format_args!(
                    "note: too few measurements of {}; add some with --data",
                    show::joined(scarce, ", ")
                ));
            }
            score_properties(&catalogue, &enough, folds)?
        } else {
            score_properties(&catalogue, &self.property, folds)?
        };
        write_scores(output, &scores)
    }
}

/// Cross-validates the bundled recipe. The table of folds is for the nine solvent parameters.
pub fn score_properties(
    catalogue: &Catalogue,
    properties: &[Property],
    folds: Option<&Path>,
) -> Result<Vec<(String, Scores)>> {
    let table = folds.map(|path| FoldTable::read(path, catalogue)).transpose()?;
    let score = |&property: &Property| {
        let is_listed = Property::SOLVENT_PARAMETERS.contains(&property);
        if table.is_some() && !is_listed {
            say(format_args!("note: {property} is no solvent parameter, so its folds are hashed"));
        }
        let (dataset, table) =
            (Dataset::benchmark(catalogue, property)?, table.as_ref().filter(|_| is_listed));
        Ok((property.to_string(), score(Pipeline::bundled(), &dataset, table)?))
    };
    properties.iter().map(score).collect()
}

fn score(pipeline: Pipeline, dataset: &Dataset, table: Option<&FoldTable>) -> Result<Scores> {
    let folds = table.map_or_else(|| Folds::hashed_for(dataset), |table| table.folds_for(dataset));
    let bar = Bar::new();
    let pipeline = pipeline.on_progress(move |p| bar.show(p.stage, p.done, p.total));
    Ok(pipeline.cross_validate(dataset, &folds)?.scores())
}

pub fn write_scores(output: &OutputArgs, scores: &[(String, Scores)]) -> Result<()> {
    let json: BTreeMap<_, _> = scores.iter().cloned().collect();
    let rows = scores.iter().map(|(id, scores)| [vec![id.into()], score_cells(scores)].concat());
    output.document(&json, &[&["property"], &SCORE_HEADINGS[..]].concat(), rows.collect())
}

pub fn score_cells(scores: &Scores) -> Vec<Cell> {
    let shares = [scores.rrmse, scores.r2, Some(scores.coverage_68), Some(scores.coverage_95)];
    let shares = shares.map(|share| share.map_or(Cell::Empty, |share| Cell::Number(share, 3)));
    let rmse = Cell::Number(scores.rmse, show::decimals(scores.rmse) + 1);
    [show::count(scores.n), rmse].into_iter().chain(shares).collect()
}
