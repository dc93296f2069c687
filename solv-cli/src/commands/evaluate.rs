use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde::Serialize;
use solv_data::table::Cell;
use solv_data::{Catalogue, Property};
use solv_pipeline::{Dataset, Evaluation, FoldTable, Intervals, Pipeline, Scores, Split};

use super::method::MethodArgs;
use super::show;
use crate::context::Context;
use crate::input;
use crate::output::OutputArgs;
use crate::progress::{Bar, say};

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
    /// Hold out whole clusters of similar structures, to see how the models extrapolate
    #[arg(long, conflicts_with = "folds")]
    clusters: bool,
    #[command(flatten)]
    method: MethodArgs,
}

/// One target's scores, and their bootstrap intervals.
#[derive(Clone, Serialize)]
pub struct Scored {
    #[serde(flatten)]
    scores: Scores,
    intervals: Intervals,
}

impl From<&Evaluation> for Scored {
    fn from(evaluation: &Evaluation) -> Self {
        Self { scores: evaluation.scores(), intervals: evaluation.intervals() }
    }
}

impl Arguments {
    pub fn run(self, context: &Context, output: &OutputArgs) -> Result<()> {
        let catalogue = context.catalogue_without_cache()?;
        let split = if self.clusters { Split::Clusters } else { split(self.folds, &catalogue)? };
        let scores = if let Some((path, target)) = self.input.zip(self.target) {
            let (dataset, _) =
                input::dataset(context, &catalogue, &path, self.column.as_deref(), &target)?;
            score(self.method.pipeline(Pipeline::new())?, &[dataset], &[&target], &split)?
        } else {
            let properties =
                if self.property.is_empty() { well_measured(&catalogue) } else { self.property };
            let pipeline = self.method.pipeline(Pipeline::bundled())?;
            score_properties(pipeline, &catalogue, &properties, &split)?
        };
        write_scores(output, &scores)
    }
}

pub fn split(folds: Option<PathBuf>, catalogue: &Catalogue) -> Result<Split> {
    let table = folds.map(|path| FoldTable::read(path, catalogue)).transpose()?;
    Ok(table.map_or(Split::Hashed, Split::Table))
}

/// The solvent parameters that have enough measurements to be scored.
fn well_measured(catalogue: &Catalogue) -> Vec<Property> {
    let (enough, scarce): (Vec<_>, Vec<_>) = (Property::SOLVENT_PARAMETERS.into_iter())
        .partition(|&property| Dataset::is_well_measured(catalogue, property));
    if !scarce.is_empty() {
        let scarce = show::joined(scarce, ", ");
        say(format_args!("note: too few measurements of {scarce}; add some with --data"));
    }
    enough
}

/// Cross-validates on the catalogue's measurements, with related properties to help.
pub fn score_properties(
    pipeline: Pipeline,
    catalogue: &Catalogue,
    properties: &[Property],
    split: &Split,
) -> Result<Vec<(String, Scored)>> {
    let unlisted = properties.iter().filter(|p| !Property::SOLVENT_PARAMETERS.contains(p));
    let unlisted = show::joined(unlisted, ", ");
    if matches!(split, Split::Table(_)) && !unlisted.is_empty() {
        say(format_args!(
            "note: the table is for the nine parameters; {unlisted} get hashed folds"
        ));
    }
    let ids: Vec<_> = properties.iter().map(|property| property.id()).collect();
    score(pipeline, &Dataset::benchmarks(catalogue, properties)?, &ids, split)
}

fn score(
    pipeline: Pipeline,
    datasets: &[Dataset],
    targets: &[&str],
    split: &Split,
) -> Result<Vec<(String, Scored)>> {
    let bar = Bar::new();
    let pipeline = pipeline.on_progress(move |p| bar.show(p.stage, p.done, p.total));
    let evaluations = pipeline.evaluate(datasets, targets, split)?;
    Ok(targets.iter().map(|&id| id.into()).zip(evaluations.iter().map(Scored::from)).collect())
}

pub fn write_scores(output: &OutputArgs, scores: &[(String, Scored)]) -> Result<()> {
    let json: BTreeMap<_, _> = scores.iter().cloned().collect();
    let rows = scores.iter().map(|(id, scored)| [vec![id.into()], scored.cells()].concat());
    output.document(&json, &[&["property"], &Scored::HEADINGS[..]].concat(), rows.collect())
}

impl Scored {
    pub const HEADINGS: [&str; 8] =
        ["n", "rmse", "rrmse", "rrmse_low", "rrmse_high", "r2", "coverage_68", "coverage_95"];

    pub fn cells(&self) -> Vec<Cell> {
        let Scores { n, rmse, rrmse, r2, coverage_68, coverage_95 } = self.scores;
        let [low, high] = [0, 1].map(|end| self.intervals.rrmse.map(|ends| ends[end]));
        let shares = [rrmse, low, high, r2, Some(coverage_68), Some(coverage_95)];
        let shares = shares.map(|share| share.map_or(Cell::Empty, |share| Cell::Number(share, 3)));
        let rmse = Cell::Number(rmse, show::decimals(rmse) + 1);
        [show::count(n), rmse].into_iter().chain(shares).collect()
    }
}
