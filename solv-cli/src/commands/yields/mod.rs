mod model;
mod report;

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use clap::{Args, ValueEnum};
use solv_data::Catalogue;
use solv_data::online::Cache;
use solv_data::table::Table;
use solv_sodade::yields::catechol::{self, Task};
use solv_sodade::yields::{Columns, Run};

use crate::context::Context;
use crate::output::OutputArgs;

/// Learn a reaction's yields from its solvent or blend and its conditions
///
/// With --predict, gives the yields of new trials. Without, holds out each solvent or pair in turn,
/// to show how well new solvents can be predicted.
#[derive(Args)]
#[group(skip)]
pub struct Arguments {
    /// A CSV, TSV or xlsx table of runs, or - for standard input
    #[arg(long, short, value_name = "FILE", required_unless_present = "catechol")]
    input: Option<PathBuf>,
    /// The columns of yields, as fractions or percentages
    #[arg(
        long,
        value_delimiter = ',',
        value_name = "COLUMNS",
        required_unless_present = "catechol"
    )]
    yields: Vec<String>,
    /// The columns of conditions, such as time and temperature
    #[arg(long, value_delimiter = ',', value_name = "COLUMNS")]
    conditions: Vec<String>,
    /// The column of solvents: each a molecule, or a mixture such as "60% water + 40% MeCN"
    #[arg(long, value_name = "COLUMN", default_value = "solvent")]
    solvent: String,
    /// The column of second solvents, if there is one [default: "solvent b"]
    #[arg(long, value_name = "COLUMN")]
    solvent_b: Option<String>,
    /// The column of the second solvent's fraction or percentage
    #[arg(long, value_name = "COLUMN", default_value = "fraction b")]
    fraction_b: String,
    /// A table of trials to predict, with the same solvent and condition columns
    #[arg(long, value_name = "FILE")]
    predict: Option<PathBuf>,
    /// Take the runs from the Catechol benchmark: its file in --input, or that of `solv data fetch`
    #[arg(long, value_name = "TASK", conflicts_with_all = ["yields", "conditions"])]
    catechol: Option<Benchmark>,
    #[command(flatten)]
    model: model::ModelArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum Benchmark {
    /// 24 solvents
    Single,
    /// 13 ramps between solvents
    Full,
}

impl Arguments {
    pub fn run(self, context: &Context, output: &OutputArgs) -> Result<()> {
        let catalogue = context.complete_catalogue()?;
        let trainer = self.model.trainer(&catalogue)?;
        let usual = match self.catechol {
            Some(_) => Columns::new(catechol::CONDITIONS, catechol::YIELDS),
            None => Columns::new(&self.conditions, &self.yields),
        };
        let columns = Columns {
            solvent: self.solvent.clone(),
            second_solvent: self.solvent_b.clone().unwrap_or(usual.second_solvent),
            second_fraction: self.fraction_b.clone(),
            ..usual
        };
        let runs = self.runs(&columns, &catalogue, context)?;
        // The column is optional, so a misspelt one would turn every blend into its first solvent.
        if let Some(column) = &self.solvent_b {
            let has_blends = runs.iter().any(|run| run.trial.solvents.len() > 1);
            ensure!(has_blends, "no run has a second solvent under the heading `{column}`");
        }
        let Some(path) = &self.predict else { return report::validate(&trainer, &runs, output) };
        // Read first, so that a bad file costs no fit.
        let trials = read(path, &Columns { yields: Vec::new(), ..columns.clone() }, &catalogue)?;
        ensure!(!trials.is_empty(), "{} holds no trials", path.display());
        report::predict(&trainer.fit(&runs)?, trials, &columns, context, output)
    }

    fn runs(
        &self,
        columns: &Columns,
        catalogue: &Catalogue,
        context: &Context,
    ) -> Result<Vec<Run>> {
        let Some(benchmark) = self.catechol else {
            let rows = read(self.input.as_deref().context("give --input")?, columns, catalogue)?;
            let sound =
                |row: solv_sodade::Result<Run>| row.inspect_err(|e| context.report_bad_row(e)).ok();
            return Ok(rows.into_iter().filter_map(sound).collect());
        };
        let task = match benchmark {
            Benchmark::Single => Task::SingleSolvent,
            Benchmark::Full => Task::Full,
        };
        let fetched = || {
            let path = Cache::locate()?.downloads_folder().join(task.file());
            ensure!(
                path.exists(),
                "run `solv data fetch` first, or give the benchmark's file as --input"
            );
            Ok(path)
        };
        Ok(task.read(self.input.clone().map_or_else(fetched, Ok)?)?)
    }
}

fn read(
    path: &Path,
    columns: &Columns,
    catalogue: &Catalogue,
) -> Result<Vec<solv_sodade::Result<Run>>> {
    let table = if path == Path::new("-") {
        Table::from_reader("standard input", std::io::stdin(), &[&columns.solvent])?
    } else {
        Table::open(path, &[&columns.solvent])?
    };
    Ok(columns.read(table, catalogue)?)
}
