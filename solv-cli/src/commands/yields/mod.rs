mod model;

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::{Context as _, Result, ensure};
use clap::{Args, ValueEnum};
use serde_json::{Map, json};
use solv_data::Catalogue;
use solv_data::online::Cache;
use solv_data::table::{Cell, Table};
use solv_sodade::yields::catechol::{self, Task};
use solv_sodade::yields::{Columns, Run, YieldModel, YieldTrainer};

use super::show;
use crate::context::Context;
use crate::output::OutputArgs;
use crate::progress::Bar;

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
        let Some(path) = &self.predict else { return validate(&trainer, &runs, output) };
        // Read first, so that a bad file costs no fit.
        let trials = read(path, &Columns { yields: Vec::new(), ..columns.clone() }, &catalogue)?;
        ensure!(!trials.is_empty(), "{} holds no trials", path.display());
        predict(&trainer.fit(&runs)?, trials, &columns, context, output)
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

fn validate(trainer: &YieldTrainer, runs: &[Run], output: &OutputArgs) -> Result<()> {
    let (bar, done) = (Bar::new(), AtomicUsize::new(0));
    let validation = trainer.cross_validate(runs, |folds| {
        bar.show("folds", done.fetch_add(1, Ordering::Relaxed) + 1, folds)
    })?;
    drop(bar);

    let decimals = show::decimals(validation.mse()) + 1;
    let row = |name: &str, runs, mse, baseline, coverage: Option<f64>| {
        let [mse, baseline] = [mse, baseline].map(|error| Cell::Number(error, decimals));
        vec![
            name.into(),
            show::count(runs),
            mse,
            baseline,
            coverage.map_or(Cell::Empty, show::percent),
        ]
    };
    let (mut rows, mut folds, mut total) = (Vec::new(), Vec::new(), 0);
    for fold in &validation.folds {
        let (n, mse, baseline, coverage) =
            (fold.measured.nrows(), fold.mse(), fold.baseline_mse(), fold.coverage_95());
        rows.push(row(&fold.name, n, mse, baseline, coverage));
        folds.push(json!({ "held_out": fold.name, "n": n, "mse": mse, "baseline_mse": baseline, "coverage_95": coverage }));
        total += n;
    }
    let (mse, baseline, coverage) =
        (validation.mse(), validation.baseline_mse(), validation.coverage_95());
    rows.push(row("mean of the folds", total, mse, baseline, coverage));
    let json = json!({
        "n": total, "mse": mse, "standard_error": validation.standard_error(),
        "baseline_mse": baseline, "coverage_95": coverage, "folds": folds,
    });
    output.document(
        &json,
        &["held out", "runs", "mse", "mse of the mean", "% in 95% interval"],
        rows,
    )
}

fn predict(
    model: &YieldModel,
    rows: Vec<solv_sodade::Result<Run>>,
    columns: &Columns,
    context: &Context,
    output: &OutputArgs,
) -> Result<()> {
    let mut headings = vec!["solvent".to_owned(), "fraction b".into()];
    headings.extend(columns.conditions.iter().cloned());
    headings.extend(columns.yields.iter().flat_map(|name| [name.clone(), format!("{name}_sd")]));
    headings.extend(["note".into(), "error".into()]);

    let mut records = output.records(&headings)?;
    for row in rows {
        // One at a time, so that a solvent with no features fails alone.
        let outcome = row.and_then(|Run { trial, .. }| {
            Ok((model.predict(std::slice::from_ref(&trial))?, model.covers(&trial)?, trial))
        });
        let (prediction, in_range, trial) = match outcome {
            Ok(outcome) => outcome,
            Err(error) => {
                context.report_bad_row(&error);
                let cells = [vec![Cell::Empty; headings.len() - 1], vec![error.to_string().into()]]
                    .concat();
                records.write(&json!({ "error": error.to_string() }), || vec![cells])?;
                continue;
            }
        };
        let fraction = trial.solvents.get(1).map(|&(_, fraction)| fraction);
        let mut cells = vec![
            trial.solvent_names().into(),
            fraction.map_or(Cell::Empty, |f| Cell::Number(f, 2)),
        ];
        cells.extend(trial.conditions.iter().map(|&condition| Cell::Number(condition, 2)));
        let mut yields = Map::new();
        for (column, name) in columns.yields.iter().enumerate() {
            let (value, sd) =
                (prediction.mean[[0, column]], prediction.sd.as_ref().map(|sd| sd[[0, column]]));
            let decimals = sd.map_or(3, show::decimals);
            cells.extend([
                Cell::Number(value, decimals),
                sd.map_or(Cell::Empty, |sd| Cell::Number(sd, decimals)),
            ]);
            yields.insert(name.clone(), json!({ "value": value, "sd": sd }));
        }
        cells.extend([
            if in_range { Cell::Empty } else { "conditions extrapolated".into() },
            Cell::Empty,
        ]);
        let solvents = trial
            .solvents
            .iter()
            .map(|(s, fraction)| json!({ "name": s.name(), "fraction": fraction }));
        let conditions =
            columns.conditions.iter().cloned().zip(trial.conditions.iter().map(|&c| c.into()));
        let json = json!({
            "solvents": Vec::from_iter(solvents), "conditions": Map::from_iter(conditions),
            "yields": yields, "in_range": in_range,
        });
        records.write(&json, || vec![cells])?;
    }
    records.finish()
}
