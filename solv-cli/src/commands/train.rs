use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use clap::Args;
use serde::Serialize;
use solv_data::table::Cell;
use solv_pipeline::{Folds, Pipeline, Scores, Summary};

use super::{evaluate, show};
use crate::context::Context;
use crate::input;
use crate::output::{OutputArgs, Sink};
use crate::progress::{Bar, say};

/// Above this, five more fits are too long to wait for unasked.
const MAX_VALIDATED_ROWS: usize = 3000;

/// Fit a model to a column of your own table, and save it to --output
#[derive(Args)]
pub struct Arguments {
    /// A CSV, TSV, xlsx or SDF file of molecules and values, or - for standard input
    #[arg(long, short, value_name = "FILE")]
    input: PathBuf,
    /// The column to learn
    #[arg(long, value_name = "COLUMN")]
    target: String,
    /// The column that holds the molecules [default: SMILES, CAS, Name or the like]
    #[arg(long, value_name = "COLUMN")]
    column: Option<String>,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    fit: Summary,
    skipped: usize,
    model: String,
    cross_validation: Option<Scores>,
}

impl Arguments {
    pub fn run(self, context: &Context, output: &OutputArgs) -> Result<()> {
        let path =
            output.output.as_deref().context("say where to save the model: --output MODEL")?;
        // Opened first, so that a bad path costs no fit.
        let mut file = Sink::create(path)?;
        let (dataset, skipped) = input::dataset(
            context,
            &context.catalogue()?,
            &self.input,
            self.column.as_deref(),
            &self.target,
        )?;

        let bar = Bar::new();
        let pipeline = Pipeline::new().on_progress(|p| bar.show(p.stage, p.done, p.total));
        let model = pipeline.fit(std::slice::from_ref(&dataset))?;
        file.write_all(&model.to_bytes()?)?;
        file.finish()?;
        let validation = if dataset.rows().len() <= MAX_VALIDATED_ROWS {
            pipeline
                .cross_validate(&dataset, &Folds::hashed_for(&dataset))
                .map_err(|e| e.to_string())
        } else {
            Err("that is slow for so many rows; run `solv evaluate`".into())
        };
        let scores =
            validation.inspect_err(|why| say(format_args!("note: not cross-validated: {why}")));
        let cross_validation = scores.ok().map(|evaluation| evaluation.scores());
        drop(pipeline);
        drop(bar);

        let fit = model.summaries().pop().context("the model has no target")?;
        let inference =
            fit.inducing_points.map_or("exact".into(), |m| format!("{m} inducing points"));
        let mut headings = vec!["target", "rows", "skipped", "inference"];
        let mut row = vec![
            Cell::from(&fit.target),
            show::count(fit.n),
            show::count(skipped),
            inference.into(),
        ];
        if let Some(scores) = &cross_validation {
            headings.extend(&evaluate::SCORE_HEADINGS[1..]);
            row.extend(evaluate::score_cells(scores).into_iter().skip(1));
        }
        let report = Report { fit, skipped, model: path.display().to_string(), cross_validation };
        output.to_stdout().document(&report, &headings, vec![row])
    }
}
