use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use clap::Args;
use solv_dimenet::train::{Split, Trainer, TrainingConfig};
use solv_dimenet::{Model, NetConfig};

use super::evaluate::write_scores;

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
    /// Start from these weights, or from `bundled`, and not from random ones
    #[arg(long, value_name = "PATH", conflicts_with_all = ["channels", "blocks", "cutoff"])]
    from: Option<PathBuf>,
    /// The width of a new net
    #[arg(long, value_name = "N", default_value_t = 64)]
    channels: usize,
    /// Its number of interaction blocks
    #[arg(long, value_name = "N", default_value_t = 3)]
    blocks: usize,
    /// The distance in ångström below which its atoms exchange messages
    #[arg(long, value_name = "DISTANCE", default_value_t = 5.0)]
    cutoff: f64,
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

        write_scores(&model, &held_out, output)
    }

    fn trainer(&self) -> Result<Trainer> {
        let trainer = match &self.from {
            Some(path) if path == "bundled" => Trainer::fine_tune(Model::bundled()),
            Some(path) => Trainer::fine_tune(Model::load(path)?),
            None => {
                let compact = NetConfig::compact(self.channels);
                Trainer::new(compact.with_num_blocks(self.blocks).with_cutoff(self.cutoff))
            }
        };
        let config = TrainingConfig::new()
            .with_epochs(self.epochs)
            .with_batch_size(self.batch_size)
            .with_learning_rate(self.learning_rate)
            .with_seed(self.seed);
        Ok(trainer.with_config(config))
    }
}
