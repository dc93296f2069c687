//! The options that choose how a model is fitted, and on which features.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use solv_graph::{Concat, Featurizer};
use solv_pipeline::paper::Sweep;
use solv_pipeline::{
    Error, FileFeatures, Model, Pipeline, default_featurizer, paper_featurizer,
    structure_featurizer,
};

use super::weights::WeightsArgs;

/// A model needs the same of these options wherever it is used.
#[derive(Args)]
pub struct FeatureArgs {
    #[command(flatten)]
    net: WeightsArgs,
    /// A table of another model's features, to use in place of the DimeNet's
    #[arg(long, value_name = "FILE", conflicts_with = "weights")]
    features: Option<PathBuf>,
}

#[derive(Args)]
pub struct MethodArgs {
    /// How to fit
    #[arg(long, default_value = "default")]
    preset: Preset,
    /// The training steps that the paper's preset may spend on each search
    #[arg(long, value_name = "STEPS", default_value_t = Sweep::DEFAULT_BUDGET)]
    budget: usize,
    #[command(flatten)]
    features: FeatureArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum Preset {
    /// solv's own recipe
    Default,
    /// The green solvent screening paper's, with its search. It is slower, and takes --weights
    Paper,
}

impl MethodArgs {
    /// The chosen pipeline; the default preset starts from `default`.
    pub fn pipeline(&self, default: Pipeline<'static>) -> Result<Pipeline<'static>> {
        let FeatureArgs { net, features } = &self.features;
        match self.preset {
            Preset::Paper => {
                ensure!(features.is_none(), "--features goes with the default preset");
                Ok(Pipeline::paper(net.load()?, Sweep::default().budget(self.budget)))
            }
            Preset::Default => {
                ensure!(net.weights.is_none(), "--weights goes with --preset paper");
                let Some(path) = features else { return Ok(default) };
                Ok(default.featurizer(with_file(path)?))
            }
        }
    }
}

impl FeatureArgs {
    pub fn is_given(&self) -> bool {
        self.net.weights.is_some() || self.features.is_some()
    }

    /// Opens a model of either preset.
    pub fn load(&self, path: &Path) -> Result<Model> {
        let of_paper = || anyhow::Ok(Model::load(path, paper_featurizer(self.net.load()?)));
        let loaded = match (&self.features, &self.net.weights) {
            (Some(features), _) => Model::load(path, with_file(features)?),
            (_, Some(_)) => of_paper()?,
            _ => match Model::load(path, default_featurizer()) {
                Err(wrong @ Error::WrongFeaturizer { .. }) => of_paper()?.map_err(|_| wrong),
                other => other,
            },
        };
        if matches!(loaded, Err(Error::WrongFeaturizer { .. })) {
            return loaded
                .context("give the --features or --weights that the model was trained with");
        }
        Ok(loaded?)
    }
}

fn with_file(path: &Path) -> Result<Concat> {
    Ok(structure_featurizer().concat(FileFeatures::read(path)?))
}
