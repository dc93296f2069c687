use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context as _, Result, bail};
use clap::Args;
use solv_data::{Catalogue, Property};
use solv_pipeline::{Dataset, Model, Pipeline, default_featurizer};

use super::evaluate;
use crate::context::Context;
use crate::output::{OutputArgs, Sink};
use crate::progress::Bar;

/// In a checkout of solv, refit the bundled model and rewrite the catalogue's predictions
#[derive(Args)]
pub struct Arguments {
    /// The root of the checkout
    #[arg(long, value_name = "DIR", default_value = ".")]
    workspace: PathBuf,
    /// A table of fixed folds, for the scores behind the default weights
    #[arg(long, value_name = "FILE")]
    folds: Option<PathBuf>,
}

impl Arguments {
    pub fn run(self, context: &Context, output: &OutputArgs) -> Result<()> {
        let (training, properties) = (context.catalogue_without_cache()?, Property::MODELLED);
        let datasets = properties.iter().map(|&property| Dataset::measured(&training, property));
        let datasets: Vec<_> =
            datasets.collect::<Result<_, _>>().context("add labels with --data")?;
        let mut model_file =
            Sink::create(&self.workspace.join("solv-pipeline/models/solvents.solv"))?;
        let mut predictions_file =
            Sink::create(&self.workspace.join("solv-data/data/predictions.csv"))?;

        let (split, scored) =
            (evaluate::split(self.folds, &training)?, Property::SOLVENT_PARAMETERS);
        let scores = evaluate::score_properties(Pipeline::bundled(), &training, &scored, &split)?;
        let bar = Bar::new();
        let pipeline = Pipeline::bundled().on_progress(move |p| bar.show(p.stage, p.done, p.total));
        let bytes = pipeline.fit(&datasets)?.to_bytes()?;
        drop(pipeline);

        // The folders' labels may not be ours to publish, so only bundled compounds are written.
        let mut catalogue = Catalogue::bundled().without_predictions();
        let model = Model::from_bytes(&bytes, default_featurizer())?;
        if let Some(error) = catalogue.predict_missing(&properties, &model).pop() {
            bail!(error);
        }
        catalogue.write_predictions(&properties, &mut predictions_file)?;
        model_file.write_all(&bytes)?;
        model_file.finish()?;
        predictions_file.finish()?;
        evaluate::write_scores(
            &OutputArgs::to_file(self.workspace.join("solv-data/data/scores.csv")),
            &scores,
        )?;
        evaluate::write_scores(output, &scores)
    }
}
