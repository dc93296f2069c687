use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::json;
use solv_data::table::Cell;
use solv_dimenet::Model;
use solv_dimenet::train::{Dataset, Score, Split};

use super::WeightsArgs;
use crate::output::OutputArgs;

/// Give a net's errors on the molecules that data files mark as held out
#[derive(Args)]
pub struct Evaluate {
    /// Labelled geometries, as JSON Lines
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    weights: WeightsArgs,
}

impl Evaluate {
    pub fn run(self, output: &OutputArgs) -> Result<()> {
        let (model, held_out) = (self.weights.load()?, Split::read(&self.files)?.held_out);
        ensure!(!held_out.examples().is_empty(), "no molecule has `\"held_out\": true`");
        write_scores(&model, &held_out, output)
    }
}

pub fn write_scores(model: &Model, held_out: &Dataset, output: &OutputArgs) -> Result<()> {
    let scores = model.evaluate(held_out)?;
    let headings = ["target", "unit", "held_out", "skipped", "mae", "rmse", "r2"];
    output.document(&json!({ "held_out": scores }), &headings, scores.iter().map(cells).collect())
}

fn cells(score: &Score) -> Vec<Cell> {
    let mut cells = vec![score.name.as_str().into(), score.unit.as_str().into()];
    cells.extend([score.count, score.skipped].map(|count| Cell::Number(count as f64, 0)));
    cells.extend([Some(score.mae), Some(score.rmse), score.r2].map(|value| {
        value.filter(|value| value.is_finite()).map_or(Cell::Empty, |value| Cell::Number(value, 4))
    }));
    cells
}
