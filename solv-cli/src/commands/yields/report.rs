//! A yield model's cross-validated errors, and its predictions.

use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use serde_json::{Map, json};
use solv_data::table::Cell;
use solv_sodade::yields::{Columns, Run, YieldModel, YieldTrainer};

use crate::commands::show;
use crate::context::Context;
use crate::output::OutputArgs;
use crate::progress::Bar;

pub fn validate(trainer: &YieldTrainer, runs: &[Run], output: &OutputArgs) -> Result<()> {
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
        folds.push(json!({
            "held_out": fold.name, "n": n, "mse": mse,
            "baseline_mse": baseline, "coverage_95": coverage,
        }));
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

pub fn predict(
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
