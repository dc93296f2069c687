use std::sync::Arc;

use solv_graph::Featurizer;

use crate::model::{Method, Recipe};
use crate::paper::Sweep;
use crate::{
    Dataset, Evaluation, Folds, Model, Result, Study, default_featurizer, paper_featurizer,
};

/// How to fit a [`Model`]: features, then a Gaussian process for each target.
///
/// The kernel is a sum over the featurizer's blocks, with weights and noise by marginal likelihood.
/// A continuous block is standardised and gives two Matérn-3/2 kernels, one short and one long, and a
/// linear one if it is narrow. A block of counts gives a min/max Tanimoto kernel.
///
/// Targets that are fitted together inform each other: each takes the predictions of those with more
/// labels as further inputs. Standard deviations are calibrated on leave-one-out errors, and
/// replicates are averaged.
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
    pub(crate) featurizer: Arc<dyn Featurizer>,
    pub(crate) method: Method,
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
            method: Method::Default(Recipe { max_exact_rows: 4000, inducing_points: 768 }),
            on_progress: Arc::new(|_| {}),
        }
    }

    /// The settings of the [bundled model](Model::bundled). Inducing points take over at 2,000 rows,
    /// so that it loads at once.
    pub fn bundled() -> Self {
        Self::new().max_exact_rows(2000)
    }

    /// The method of the green solvent screening paper, on the [bundled](solv_dimenet::Model::bundled)
    /// net or any other. The default `sweep` is the paper's Table 1. Each target is fitted alone, and
    /// its intervals are not calibrated.
    pub fn paper(net: solv_dimenet::Model, sweep: Sweep) -> Self {
        let sweep = sweep.net_outputs(net.card().outputs.len());
        Self::new().featurizer(paper_featurizer(net)).sweep(sweep)
    }

    /// Fits by the paper's method, with this search, in place of the default recipe.
    pub fn sweep(self, sweep: Sweep) -> Self {
        Self { method: Method::Paper(sweep), ..self }
    }

    /// Sets the features.
    pub fn featurizer(self, featurizer: impl Featurizer + 'static) -> Self {
        Self { featurizer: Arc::new(featurizer), ..self }
    }

    /// Sets the number of molecules above which inducing points approximate the default process.
    pub fn max_exact_rows(mut self, rows: usize) -> Self {
        if let Method::Default(recipe) = &mut self.method {
            recipe.max_exact_rows = rows;
        }
        self
    }

    /// Sets how many training molecules serve as inducing points.
    pub fn inducing_points(mut self, count: usize) -> Self {
        if let Method::Default(recipe) = &mut self.method {
            recipe.inducing_points = count;
        }
        self
    }

    /// Calls `callback` as the work goes on.
    pub fn on_progress(self, callback: impl Fn(Progress<'_>) + Send + Sync + 'a) -> Self {
        Self { on_progress: Arc::new(callback), ..self }
    }

    /// Computes the features of every molecule in `datasets`.
    ///
    /// # Errors
    ///
    /// If two targets have one name, or a molecule has no features.
    pub fn study<'s>(&'s self, datasets: &'s [Dataset]) -> Result<Study<'s>> {
        Study::new(self, datasets)
    }

    /// Fits one model that predicts the target of every dataset.
    pub fn fit(&self, datasets: &[Dataset]) -> Result<Model> {
        self.study(datasets)?.fit()
    }

    /// Predicts each fold of `dataset` with a model fitted, scaling and all, to the other rows.
    /// For several datasets, see [`Study::cross_validate`].
    pub fn cross_validate(&self, dataset: &Dataset, folds: &Folds) -> Result<Evaluation> {
        let study = self.study(std::slice::from_ref(dataset))?;
        Ok(study.cross_validate(&[&dataset.target().id], folds)?.remove(0))
    }

    pub(crate) fn report(&self, stage: &str, done: usize, total: usize) {
        (self.on_progress)(Progress { stage, done, total });
    }
}
