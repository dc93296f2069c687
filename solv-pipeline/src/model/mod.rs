//! Fitted models.

mod calibration;
mod file;
mod head;
mod learned;
mod neighbours;
mod process;
mod suggest;

use std::sync::Arc;

use serde::Serialize;
use solv_data::{Estimate, Predictor, Profile};
use solv_graph::{Featurizer, Molecule};

pub(crate) use head::{Case, Head, Lesson, Method, Reading};
pub(crate) use process::Recipe;
pub use suggest::Suggestion;

use crate::feature_row::{BATCH, FeatureRow};
use crate::{Result, Target, ZeroRule, default_featurizer};

/// The training molecules that an [`Assessment`] names.
const NAMED_NEIGHBOURS: usize = 3;

/// A featurizer and a regressor for each target. It is immutable, and shared freely between
/// threads.
///
/// An estimate's `sd` is that of a new measurement, noise included. It depends on the molecule
/// alone: not on its spelling, nor on the rest of the batch.
pub struct Model {
    featurizer: Arc<dyn Featurizer>,
    /// Each comes after its sources.
    heads: Vec<Head>,
    /// The place of each target's head, in the order of the datasets.
    places: Vec<usize>,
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
    /// The rule that the labels bore out, if any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<ZeroRule>,
}

/// An estimate, and what it rests on.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Assessment<'a> {
    /// The estimate.
    pub estimate: Estimate,
    /// The SMILES of the three most similar training molecules, from the nearest on. With inducing
    /// points, only those are searched.
    pub nearest: Vec<&'a str>,
}

/// A molecule and its features.
pub(crate) type Featurized<'a> = (&'a Molecule, &'a Arc<FeatureRow>);

impl Model {
    pub(crate) fn new(
        featurizer: Arc<dyn Featurizer>,
        heads: Vec<Head>,
        places: Vec<usize>,
    ) -> Self {
        Self { featurizer, heads, places }
    }

    /// The model embedded in this crate, of the [modelled properties](solv_data::Property::MODELLED).
    /// Loading takes a fraction of a second, so keep it.
    pub fn bundled() -> Result<Self> {
        Self::from_bytes(include_bytes!("../../models/solvents.solv"), default_featurizer())
    }

    /// What the model predicts, in the order of [`Model::estimate`].
    pub fn targets(&self) -> impl ExactSizeIterator<Item = &Target> {
        self.places.iter().map(|&place| self.heads[place].target())
    }

    /// How each target was fitted.
    pub fn summaries(&self) -> Vec<Summary> {
        self.places.iter().map(|&place| self.heads[place].summary()).collect()
    }

    /// For each molecule, an estimate of every [target](Model::targets), or its own error.
    pub fn estimate(&self, molecules: &[Molecule]) -> Vec<solv_data::Result<Vec<Estimate>>> {
        let estimates = |row: Vec<Assessment>| row.into_iter().map(|one| one.estimate).collect();
        let rows = molecules.chunks(BATCH).flat_map(|batch| self.assess_batch(batch));
        rows.map(|row| row.map(estimates)).collect()
    }

    /// As [`Model::estimate`], with the nearest training molecules.
    pub fn assess(&self, molecules: &[Molecule]) -> Vec<solv_data::Result<Vec<Assessment<'_>>>> {
        molecules.chunks(BATCH).flat_map(|batch| self.assess_batch(batch)).collect()
    }

    fn assess_batch(&self, molecules: &[Molecule]) -> Vec<solv_data::Result<Vec<Assessment<'_>>>> {
        let rows = FeatureRow::of(&self.featurizer, molecules);
        let usable =
            molecules.iter().zip(&rows).filter_map(|(m, row)| Some((m, row.as_ref().ok()?)));
        let readings = read_all(&self.heads, &usable.collect::<Vec<_>>());
        let mut next = 0..;
        let mut assess = |row: &solv_graph::Result<_>| match (row, &readings) {
            (Err(error), _) => Err(error.clone().into()),
            (_, Err(error)) => Err(solv_data::Error::Prediction(error.to_string())),
            (Ok(_), Ok(readings)) => {
                let row = next.next().unwrap_or_default();
                Ok(self.places.iter().map(|&h| self.assessment(h, &readings[h][row])).collect())
            }
        };
        rows.iter().map(&mut assess).collect()
    }

    fn assessment(&self, place: usize, reading: &Reading) -> Assessment<'_> {
        let nearest = reading.neighbours.iter().take(NAMED_NEIGHBOURS);
        Assessment {
            estimate: reading.estimate.clone(),
            nearest: nearest.map(|n| self.heads[place].support[n.place].smiles.as_str()).collect(),
        }
    }
}

/// `[head, molecule]`
pub(crate) fn read_all(heads: &[Head], molecules: &[Featurized]) -> Result<Vec<Vec<Reading>>> {
    let mut readings = Vec::with_capacity(heads.len());
    for head in heads {
        let column = head.read(&cases(head, molecules, &readings))?;
        readings.push(column);
    }
    Ok(readings)
}

/// The molecules as `head` sees them, after the `earlier` heads have read them.
fn cases<'a>(head: &Head, molecules: &[Featurized<'a>], earlier: &[Vec<Reading>]) -> Vec<Case<'a>> {
    let case = |(row, &(molecule, features)): (usize, &Featurized<'a>)| {
        let signals = head.sources().iter().map(|&source| earlier[source][row].signal);
        Case { molecule, features, related: FeatureRow::new(signals, true) }
    };
    molecules.iter().enumerate().map(case).collect()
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
