use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use clap::Args;
use serde_json::json;
use solv_data::table::Cell;
use solv_dimenet::train::{Score, Split, Trainer, TrainingConfig};
use solv_dimenet::{Model, NetConfig};

use crate::output::OutputArgs;
use crate::progress::{Bar, say};

/// About a minute of a compact net's training.
const CHECKPOINT_STEPS: usize = 500;

/// Train a DimeNet++, or fine-tune any checkpoint, and give its held-out errors
///
/// The weights go to the file that --output names. The run is saved beside it as it goes, with
/// `.checkpoint` added to the name, and the same command resumes it.
#[derive(Args)]
pub struct Train {
    /// Labelled geometries, as JSON Lines
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Start from these weights, and not from random ones
    #[arg(long, value_name = "PATH", conflicts_with_all = ["channels", "blocks"])]
    from: Option<PathBuf>,
    /// The width of a new net
    #[arg(long, value_name = "N", default_value_t = 64)]
    channels: usize,
    /// Its number of interaction blocks
    #[arg(long, value_name = "N", default_value_t = 3)]
    blocks: usize,
    /// Passes over the training molecules
    #[arg(long, value_name = "N", default_value_t = TrainingConfig::new().epochs)]
    epochs: usize,
    /// Molecules in one update
    #[arg(long, value_name = "N", default_value_t = TrainingConfig::new().batch_size)]
    batch_size: usize,
    /// The learning rate at its peak
    #[arg(long, value_name = "RATE", default_value_t = TrainingConfig::new().learning_rate)]
    learning_rate: f64,
    /// Decides the new weights and the order of the molecules
    #[arg(long, value_name = "N", default_value_t = TrainingConfig::new().seed)]
    seed: u64,
}

impl Train {
    pub fn run(self, destination: Option<&Path>, output: &OutputArgs) -> Result<()> {
        let path = destination.context("give --output FILE, for the trained weights")?;
        let checkpoint = path.with_added_extension("checkpoint");
        let trainer = self.trainer()?.with_checkpoint(&checkpoint, CHECKPOINT_STEPS);
        let Split { training, held_out, .. } = Split::read(&self.files)?;
        let (trained_on, scored_on) = (training.examples().len(), held_out.examples().len());
        say(format_args!("{trained_on} molecules to train on, and {scored_on} held out"));
        if checkpoint.exists() {
            say(format_args!("resuming from {}", checkpoint.display()));
        }

        let (bar, start, mut losses) = (Bar::new(), Instant::now(), Vec::new());
        let model = trainer.fit(&training, &held_out, |progress| {
            let epoch = format!("epoch {} of {}", progress.epoch, self.epochs);
            bar.show(&epoch, progress.step, progress.steps);
            losses.push(progress.loss);
            if let Some(scores) = &progress.held_out {
                let loss = losses.iter().sum::<f64>() / losses.len() as f64;
                let errors: String = scores
                    .iter()
                    .map(|score| format!(", {} {:.4}", score.name, score.mae))
                    .collect();
                say(format_args!(
                    "{epoch}, {} s: loss {loss:.4}{errors}",
                    start.elapsed().as_secs()
                ));
                losses.clear();
            }
            ControlFlow::Continue(())
        })?;
        drop(bar);
        model.save(path)?;

        let scores = model.evaluate(&held_out)?;
        let json = json!({ "path": path.display().to_string(), "held_out": scores });
        let headings = ["target", "unit", "held_out", "skipped", "mae", "rmse", "r2"];
        output.document(&json, &headings, scores.iter().map(cells).collect())
    }

    fn trainer(&self) -> Result<Trainer> {
        let trainer = match &self.from {
            Some(path) => Trainer::fine_tune(Model::load(path)?),
            None => Trainer::new(NetConfig::compact(self.channels).with_num_blocks(self.blocks)),
        };
        let config = TrainingConfig::new()
            .with_epochs(self.epochs)
            .with_batch_size(self.batch_size)
            .with_learning_rate(self.learning_rate)
            .with_seed(self.seed);
        Ok(trainer.with_config(config))
    }
}

fn cells(score: &Score) -> Vec<Cell> {
    let mut cells = vec![score.name.as_str().into(), score.unit.as_str().into()];
    cells.extend([score.count, score.skipped].map(|count| Cell::Number(count as f64, 0)));
    cells.extend([Some(score.mae), Some(score.rmse), score.r2].map(|value| {
        value.filter(|value| value.is_finite()).map_or(Cell::Empty, |value| Cell::Number(value, 4))
    }));
    cells
}
