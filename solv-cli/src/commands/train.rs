use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context as _, Result};
use clap::Args;
use serde::Serialize;
use solv_data::table::Cell;
use solv_pipeline::{Folds, Pipeline, Summary};

use super::evaluate::Scored;
use super::method::MethodArgs;
use super::show;
use crate::context::Context;
use crate::input;
use crate::output::{OutputArgs, Sink};
use crate::progress::{Bar, say};

/// Fit a model to a column of your own table, cross-validate it, and save it to --output
///
/// `solv predict --model` then uses it, and `solv suggest` says which molecules to measure next.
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
    #[command(flatten)]
    method: MethodArgs,
}

#[derive(Serialize)]
struct Report {
    #[serde(flatten)]
    fit: Summary,
    skipped: usize,
    model: String,
    cross_validation: Option<Scored>,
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

        let rows = dataset.rows();
        if rows.iter().all(|row| row.1 == rows[0].1) {
            say(format_args!("note: every value is {}, so the model predicts no other", rows[0].1));
        }
        let repeats =
            rows.windows(2).filter(|pair| pair[0].0.smiles() == pair[1].0.smiles()).count();
        if repeats > 0 {
            say(format_args!(
                "note: {repeats} rows repeat a molecule, and count as its replicates"
            ));
        }

        let bar = Bar::new();
        let pipeline = self.method.pipeline(Pipeline::new())?;
        let pipeline = pipeline.on_progress(move |p| bar.show(p.stage, p.done, p.total));
        let study = pipeline.study(std::slice::from_ref(&dataset))?;
        let model = study.fit()?;
        file.write_all(&model.to_bytes()?)?;
        file.finish()?;
        let validation = study.cross_validate(&[&self.target], &Folds::hashed_for(&dataset));
        drop(pipeline);
        let validation =
            validation.inspect_err(|why| say(format_args!("note: not cross-validated: {why}")));
        let cross_validation = validation.ok().map(|scored| Scored::from(&scored[0]));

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
            headings.extend(&Scored::HEADINGS[1..]);
            row.extend(scores.cells().into_iter().skip(1));
        }
        let report = Report { fit, skipped, model: path.display().to_string(), cross_validation };
        output.to_stdout().document(&report, &headings, vec![row])
    }
}
