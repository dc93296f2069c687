use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use solv_graph::{Featurizer, Molecule};

use crate::feature_row::{BATCH, FeatureRow};
use crate::model::{Example, Head, Recipe};
use crate::{Dataset, Error, Evaluation, Folds, HeldOut, Model, Result, default_featurizer};

/// How to fit a [`Model`]: features, then a Gaussian process for each target.
///
/// The kernel is a sum over the featurizer's blocks, with weights and noise by marginal likelihood.
/// A continuous block is standardised and gives two Matérn-3/2 kernels, one short and one long; a
/// block of counts gives a min/max Tanimoto kernel.
///
/// ```
/// use solv_pipeline::{Dataset, Pipeline, Target};
///
/// let alkanes = [(5, 309.2), (6, 341.9), (8, 398.8), (9, 424.0), (10, 447.3)];
/// let rows = alkanes.map(|(carbons, kelvin)| ("C".repeat(carbons).parse().unwrap(), kelvin));
/// let model = Pipeline::new().fit(&[Dataset::new(Target::new("boils"), rows.into())?])?;
///
/// let heptane = &model.estimate(&["CCCCCCC".parse()?]).remove(0)?[0];
/// assert!((heptane.value - 371.6).abs() < 10.0);
/// # Ok::<(), solv_pipeline::Error>(())
/// ```
#[derive(Clone)]
pub struct Pipeline<'a> {
    featurizer: Arc<dyn Featurizer>,
    recipe: Recipe,
    on_progress: Arc<dyn Fn(Progress<'_>) + Send + Sync + 'a>,
}

/// How far one stage of the work has come.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// What is being done, in words.
    pub stage: &'a str,
    /// The steps done.
    pub done: usize,
    /// The most steps that the stage can take.
    pub total: usize,
}

/// Features by canonical SMILES.
type FeatureTable<'m> = HashMap<&'m str, Arc<FeatureRow>>;

impl Default for Pipeline<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl<'a> Pipeline<'a> {
    /// The [default features](default_featurizer), and exact inference up to 4,000 rows.
    pub fn new() -> Self {
        Self {
            featurizer: Arc::new(default_featurizer()),
            recipe: Recipe { max_exact_rows: 4000, inducing_points: 768 },
            on_progress: Arc::new(|_| {}),
        }
    }

    /// The settings of the [bundled model](Model::bundled). Inducing points take over at 2,000 rows,
    /// so that it loads at once.
    pub fn bundled() -> Self {
        Self::new().max_exact_rows(2000)
    }

    /// Sets the features.
    pub fn featurizer(self, featurizer: impl Featurizer + 'static) -> Self {
        Self { featurizer: Arc::new(featurizer), ..self }
    }

    /// Sets the number of rows above which inducing points approximate the process.
    pub fn max_exact_rows(mut self, rows: usize) -> Self {
        self.recipe.max_exact_rows = rows;
        self
    }

    /// Sets how many training molecules serve as inducing points.
    pub fn inducing_points(mut self, count: usize) -> Self {
        self.recipe.inducing_points = count;
        self
    }

    /// Calls `callback` as the work goes on.
    pub fn on_progress(self, callback: impl Fn(Progress<'_>) + Send + Sync + 'a) -> Self {
        Self { on_progress: Arc::new(callback), ..self }
    }

    /// Fits one model that predicts the target of every dataset.
    pub fn fit(&self, datasets: &[Dataset]) -> Result<Model> {
        let features = self.featurize(datasets)?;
        let fit = |dataset: &Dataset| {
            let stage = format!("fitting {}", dataset.target().id);
            self.fit_head(dataset, dataset.rows().iter(), &features, &stage)
        };
        Model::new(self.featurizer.clone(), datasets.iter().map(fit).collect::<Result<_>>()?)
    }

    /// Predicts each fold of `dataset` with a model fitted, scaling and all, to the other rows.
    pub fn cross_validate(&self, dataset: &Dataset, folds: &Folds) -> Result<Evaluation> {
        let id = &dataset.target().id;
        let assigned: Vec<_> = dataset.rows().iter().map(|row| (row, folds.of(&row.0))).collect();
        let used: BTreeSet<_> = assigned.iter().filter_map(|&(_, fold)| fold).collect();
        if used.is_empty() {
            return Err(Error::Setting(format!(
                "the folds list no molecule with a value of `{id}`"
            )));
        }
        let features = self.featurize(std::slice::from_ref(dataset))?;
        let mut rows = Vec::new();
        for (count, &fold) in (1..).zip(&used) {
            let side = |is_held_out| {
                let rows = assigned.iter().filter(move |(_, f)| (*f == Some(fold)) == is_held_out);
                rows.map(|&(row, _)| row)
            };
            let (left, least) = (side(false).count(), Dataset::MIN_ROWS);
            if left < least {
                let reason =
                    format!("holding out fold {fold} of `{id}` leaves {left} rows to learn from");
                return Err(Error::Setting(format!("{reason}, and {least} are needed")));
            }
            let stage = format!("{id}, fold {count} of {}", used.len());
            let head = self.fit_head(dataset, side(false), &features, &stage)?;
            let held_out: Vec<_> =
                side(true).map(|(m, _)| (m, features[m.smiles()].as_ref())).collect();
            let estimates = side(true).zip(head.estimate(&held_out)?);
            rows.extend(estimates.map(|((molecule, label), estimate)| HeldOut {
                molecule: molecule.clone(),
                fold,
                label: *label,
                estimate,
            }));
        }
        Ok(Evaluation { rows })
    }

    fn fit_head<'r>(
        &self,
        dataset: &Dataset,
        rows: impl Iterator<Item = &'r (Molecule, f64)>,
        features: &FeatureTable,
        stage: &str,
    ) -> Result<Head> {
        let examples: Vec<_> = rows
            .map(|(molecule, label)| Example {
                molecule,
                features: &features[molecule.smiles()],
                label: *label,
            })
            .collect();
        let report = |done, total| (self.on_progress)(Progress { stage, done, total });
        Head::fit(dataset.target(), &examples, &self.featurizer.blocks(), self.recipe, &report)
    }

    /// Featurizes each distinct molecule once.
    fn featurize<'m>(&self, datasets: &'m [Dataset]) -> Result<FeatureTable<'m>> {
        let mut molecules: Vec<_> =
            datasets.iter().flat_map(Dataset::rows).map(|row| &row.0).collect();
        molecules.sort_by_key(|molecule| molecule.smiles());
        molecules.dedup();
        let mut table = HashMap::with_capacity(molecules.len());
        for batch in molecules.chunks(BATCH) {
            let owned: Vec<_> = batch.iter().copied().cloned().collect();
            for (&molecule, row) in batch.iter().zip(FeatureRow::of(&self.featurizer, &owned)) {
                let row =
                    row.map_err(|cause| Error::Features { smiles: molecule.to_string(), cause })?;
                table.insert(molecule.smiles(), Arc::new(row));
            }
            (self.on_progress)(Progress {
                stage: "features",
                done: table.len(),
                total: molecules.len(),
            });
        }
        Ok(table)
    }
}
