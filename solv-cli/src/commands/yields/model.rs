//! The options that describe a yield model.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context as _, Result, ensure};
use clap::{Args, ValueEnum};
use solv_data::{Catalogue, Molecule, Predictor, Profile};
use solv_sodade::SodadeFeaturizer;
use solv_sodade::yields::{
    DescriptorTable, HeadConfig, Learner, Representation, SolventParameters, YieldTrainer,
};

use crate::compounds::LazyModel;

/// The paper's learning rate for the transformer.
const TUNING_RATE: f64 = 1e-5;

#[derive(Args)]
#[command(next_help_heading = "The model, which averages every learner on every description")]
pub struct ModelArgs {
    /// How to describe a solvent [default: both, unless there are --descriptors]
    #[arg(long, value_delimiter = ',', value_name = "LIST")]
    features: Vec<Features>,
    /// A table with a row of your own descriptors for each solvent; may be repeated
    #[arg(long, value_name = "FILE")]
    descriptors: Vec<PathBuf>,
    /// How to learn the yields
    #[arg(long, value_delimiter = ',', value_name = "LIST", default_value = "process,compact")]
    learners: Vec<Method>,
    /// Fine-tune the SoDaDE transformer with each net, which takes far longer
    #[arg(long)]
    tune: bool,
    /// The seed of the nets
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Features {
    /// SoDaDE fingerprints
    Sodade,
    /// The nine solvent parameters
    Parameters,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Method {
    /// Gaussian processes, which give standard deviations
    Process,
    /// A small neural net
    Compact,
    /// The neural net of the SoDaDE paper
    Published,
}

/// The catalogue's values, or else the bundled model's.
struct Described(Catalogue, LazyModel);

impl Predictor for Described {
    fn predict(&self, molecules: &[Molecule]) -> Vec<solv_data::Result<Profile>> {
        let compounds = self.0.describe_all(molecules, &self.1).into_iter();
        compounds.map(|compound| Ok(compound?.profile().clone())).collect()
    }
}

impl ModelArgs {
    pub fn trainer(&self, catalogue: &Catalogue) -> Result<YieldTrainer> {
        let is_default = self.features.is_empty() && self.descriptors.is_empty();
        let features = if is_default { Features::value_variants() } else { &self.features };
        let has_net = self.learners.iter().any(|&method| method != Method::Process);
        let can_tune = has_net && features.contains(&Features::Sodade);
        ensure!(can_tune || !self.tune, "--tune needs SoDaDE fingerprints and a neural net");

        let built_in = features.iter().map(|features| match features {
            Features::Sodade => {
                Ok(Representation::Sodade(SodadeFeaturizer::bundled()?.with_catalogue(catalogue)))
            }
            Features::Parameters => {
                let predictor = Described(catalogue.clone(), LazyModel::default());
                Ok(Representation::Features(Arc::new(SolventParameters::new(
                    "catalogue",
                    predictor,
                ))))
            }
        });
        let tables = self
            .descriptors
            .iter()
            .map(|path| DescriptorTable::open(path).map(Representation::Table));
        let representations = built_in.chain(tables).collect::<solv_sodade::Result<Vec<_>>>()?;

        let mut members = representations.iter().flat_map(|representation| {
            self.learners
                .iter()
                .map(|&method| (representation.clone(), self.learner(method, representation)))
        });
        let (representation, learner) = members.next().context("choose at least one learner")?;
        Ok(members.fold(YieldTrainer::new(representation, learner), |all, (r, l)| all.and(r, l)))
    }

    fn learner(&self, method: Method, representation: &Representation) -> Learner {
        let head = match method {
            Method::Process => return Learner::Process,
            Method::Compact => HeadConfig::new(),
            Method::Published => HeadConfig::published(),
        };
        let tunes = self.tune && matches!(representation, Representation::Sodade(_));
        Learner::Head(head.with_seed(self.seed).with_tuning_rate(tunes.then_some(TUNING_RATE)))
    }
}
