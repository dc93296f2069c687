//! Datasets with their features, from which models are fitted and scored.

mod chain;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use solv_graph::Molecule;

use self::chain::Chain;
use crate::feature_row::FeatureRow;
use crate::model::read_all;
use crate::{Dataset, Error, Evaluation, Folds, HeldOut, Model, Pipeline, Result, Target};

/// Datasets that a [`Pipeline`] has [featurized](Pipeline::study), so that fitting and any number
/// of cross-validations share that work.
pub struct Study<'a> {
    pipeline: &'a Pipeline<'a>,
    /// Each molecule once.
    molecules: Vec<&'a Molecule>,
    features: Vec<Arc<FeatureRow>>,
    tables: Vec<Table<'a>>,
}

/// One dataset: each of its molecules, by its place in the study, with its replicates.
struct Table<'a> {
    target: &'a Target,
    rows: Vec<(usize, Vec<f64>)>,
}

impl<'a> Study<'a> {
    pub(crate) fn new(pipeline: &'a Pipeline<'a>, datasets: &'a [Dataset]) -> Result<Self> {
        let mut ids = BTreeSet::new();
        if let Some(twin) = datasets.iter().map(|set| &set.target().id).find(|id| !ids.insert(*id))
        {
            return Err(Error::Setting(format!("two targets are named `{twin}`")));
        }
        let (mut molecules, mut places) = (Vec::new(), HashMap::new());
        let mut table = |dataset: &'a Dataset| {
            let replicates = dataset.rows().chunk_by(|a, b| a.0.smiles() == b.0.smiles());
            let row = |rows: &'a [(Molecule, f64)]| {
                let place = places.entry(rows[0].0.smiles()).or_insert_with(|| {
                    molecules.push(&rows[0].0);
                    molecules.len() - 1
                });
                (*place, rows.iter().map(|row| row.1).collect())
            };
            Table { target: dataset.target(), rows: replicates.map(row).collect() }
        };
        let tables = datasets.iter().map(&mut table).collect();
        let report = |done| pipeline.report("features", done, molecules.len());
        let features = FeatureRow::of_all(&pipeline.featurizer, &molecules, report)?;
        Ok(Self { pipeline, molecules, features, tables })
    }

    /// Fits one model that predicts the target of every dataset.
    pub fn fit(&self) -> Result<Model> {
        let all: Vec<_> = (0..self.tables.len()).collect();
        let Chain { heads, tables, .. } = Chain::fit(self, &all, &|_| true, "fitting")?;
        let mut places = all;
        places.sort_by_key(|&place| tables[place]);
        Ok(Model::new(self.pipeline.featurizer.clone(), heads, places))
    }

    /// Scores each of `targets`. A fold's molecules are held out of every dataset at once, and all
    /// that a fit learns or chooses, it learns from the rest.
    ///
    /// # Errors
    ///
    /// If a target has no dataset, no molecule in any fold, or too few left to learn from.
    pub fn cross_validate(&self, targets: &[&str], folds: &Folds) -> Result<Vec<Evaluation>> {
        let assigned: Vec<_> = self.molecules.iter().map(|molecule| folds.of(molecule)).collect();
        let (mut scored, mut used) = (Vec::new(), BTreeSet::new());
        for id in targets {
            let table = self.place_of(id)?;
            let own: Vec<_> = self.tables[table].rows.iter().flat_map(|r| assigned[r.0]).collect();
            if own.is_empty() {
                let problem = format!("the folds list no molecule with a value of `{id}`");
                return Err(Error::Setting(problem));
            }
            scored.push(table);
            used.extend(own);
        }
        let mut evaluations = vec![Evaluation { rows: Vec::new() }; targets.len()];
        for (count, &fold) in (1..).zip(&used) {
            let stage = format!("fold {count} of {}:", used.len());
            let chain = Chain::fit(self, &scored, &|place| assigned[place] != Some(fold), &stage)?;
            let rows = |table: usize| {
                self.tables[table].rows.iter().filter(|(place, _)| assigned[*place] == Some(fold))
            };
            let places = scored.iter().flat_map(|&table| rows(table)).map(|row| row.0);
            let places = Vec::from_iter(places.collect::<BTreeSet<_>>());
            let held_out = places.iter().map(|&p| (self.molecules[p], &self.features[p]));
            let readings = read_all(&chain.heads, &held_out.collect::<Vec<_>>())?;
            for (evaluation, table) in evaluations.iter_mut().zip(&scored) {
                let head = chain.tables.iter().position(|fitted| fitted == table);
                let readings = &readings[head.expect("a chain fits what it is asked to")];
                for (place, labels) in rows(*table) {
                    let reading = &readings[places.partition_point(|other| other < place)];
                    evaluation.rows.extend(labels.iter().map(|&label| HeldOut {
                        molecule: self.molecules[*place].clone(),
                        fold,
                        label,
                        estimate: reading.estimate.clone(),
                    }));
                }
            }
        }
        Ok(evaluations)
    }

    /// Which dataset has the target `id`.
    pub(crate) fn place_of(&self, id: &str) -> Result<usize> {
        let place = self.tables.iter().position(|table| table.target.id == id);
        place.ok_or_else(|| Error::Setting(format!("there are too few values of `{id}`")))
    }
}
