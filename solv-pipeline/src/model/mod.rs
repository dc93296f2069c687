//! Fitted models.

mod file;
mod head;

use std::sync::Arc;

use serde::Serialize;
use solv_data::{Estimate, Predictor, Profile};
use solv_graph::{Featurizer, Molecule};

pub(crate) use head::{Example, Head, Recipe};

use crate::feature_row::{BATCH, FeatureRow};
use crate::{Error, Result, Target, default_featurizer};

/// A featurizer and a Gaussian process for each target. It is immutable, and shared freely between
/// threads.
///
/// An estimate's `sd` is that of a new measurement, noise included. It depends on the molecule
/// alone: not on its spelling, nor on the rest of the batch.
pub struct Model {
    featurizer: Arc<dyn Featurizer>,
    heads: Vec<Head>,
}

/// How one target was fitted.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The target's name.
    pub target: String,
    /// The number of training rows.
    pub n: usize,
    /// The number of inducing points; none if inference is exact.
    pub inducing_points: Option<usize>,
    /// The symbols of the elements in the training molecules. Others are outside the domain.
    pub elements: Vec<&'static str>,
}

impl Model {
    pub(crate) fn new(featurizer: Arc<dyn Featurizer>, heads: Vec<Head>) -> Result<Self> {
        let mut ids: Vec<_> = heads.iter().map(|head| &head.target.id).collect();
        ids.sort();
        if let Some(twins) = ids.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(Error::Setting(format!("two targets are named `{}`", twins[0])));
        }
        Ok(Self { featurizer, heads })
    }

    /// The model embedded in this crate: the nine solvent parameters, and the boiling, melting and
    /// flash points. Loading takes a fraction of a second, so keep it.
    pub fn bundled() -> Result<Self> {
        Self::from_bytes(include_bytes!("../../models/solvents.solv"), default_featurizer())
    }

    /// What the model predicts, in the order of [`Model::estimate`].
    pub fn targets(&self) -> impl ExactSizeIterator<Item = &Target> {
        self.heads.iter().map(|head| &head.target)
    }

    /// How each target was fitted.
    pub fn summaries(&self) -> Vec<Summary> {
        self.heads.iter().map(Head::summary).collect()
    }

    /// For each molecule, an estimate of every [target](Model::targets), or its own error.
    pub fn estimate(&self, molecules: &[Molecule]) -> Vec<solv_data::Result<Vec<Estimate>>> {
        molecules.chunks(BATCH).flat_map(|batch| self.estimate_batch(batch)).collect()
    }

    fn estimate_batch(&self, molecules: &[Molecule]) -> Vec<solv_data::Result<Vec<Estimate>>> {
        let rows = FeatureRow::of(&self.featurizer, molecules);
        let usable =
            molecules.iter().zip(&rows).filter_map(|(m, row)| Some((m, row.as_ref().ok()?)));
        let usable: Vec<_> = usable.collect();
        let column = |head: &Head| head.estimate(&usable).map(Vec::into_iter);
        let columns: Result<Vec<_>> = self.heads.iter().map(column).collect();
        let mut columns = columns.map_err(|error| solv_data::Error::Prediction(error.to_string()));
        let estimates = |row: &solv_graph::Result<FeatureRow>| match (row, &mut columns) {
            (Err(error), _) => Err(error.clone().into()),
            (_, Err(error)) => Err(error.clone()),
            (Ok(_), Ok(columns)) => Ok(columns.iter_mut().filter_map(Iterator::next).collect()),
        };
        rows.iter().map(estimates).collect()
    }
}

/// Gives the targets that are [properties](solv_data::Property) of the catalogue.
impl Predictor for Model {
    fn predict(&self, molecules: &[Molecule]) -> Vec<solv_data::Result<Profile>> {
        let properties: Vec<_> = self.targets().map(Target::property).collect();
        let profile = |estimates: Vec<Estimate>| {
            properties
                .iter()
                .zip(estimates)
                .filter_map(|(&p, estimate)| Some((p?, estimate)))
                .collect()
        };
        self.estimate(molecules).into_iter().map(|estimates| estimates.map(profile)).collect()
    }
}

impl std::fmt::Debug for Model {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let mut fields = f.debug_struct("Model");
        fields
            .field("featurizer", &self.featurizer.identity())
            .field("fits", &self.summaries())
            .finish()
    }
}
