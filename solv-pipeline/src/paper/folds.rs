//! The inner folds of a sweep.

use ndarray::{ArrayView1, ArrayView2, Axis};
use rayon::prelude::*;

use super::layout::Layout;
use super::{Configuration, Member, Selection, Training, check_count, ensure};
use crate::Result;

/// With fewer, a fold could leave one molecule to learn from.
const MIN_GROUPS: usize = 3;

pub(super) struct InnerFolds<'a> {
    features: ArrayView2<'a, f64>,
    labels: ArrayView1<'a, f64>,
    layout: &'a Layout,
    folds: Vec<Fold>,
}

struct Fold {
    training: Vec<usize>,
    held_out: Vec<usize>,
    /// Selected on the training rows alone, once for all the candidates.
    descriptors: Vec<usize>,
}

/// Deals the groups out to at most `count` folds, and returns each row's fold.
pub(super) fn deal(groups: &[usize], count: usize, seed: u64) -> Result<Vec<usize>> {
    ensure(count >= 2, || format!("a sweep needs at least 2 folds, not {count}"))?;
    let mut distinct = groups.to_vec();
    distinct.sort_unstable();
    distinct.dedup();
    ensure(distinct.len() >= MIN_GROUPS, || {
        format!("a sweep needs at least {MIN_GROUPS} groups of rows, not {}", distinct.len())
    })?;
    let mut folds: Vec<_> = (0..distinct.len()).map(|place| place % count).collect();
    fastrand::Rng::with_seed(seed).shuffle(&mut folds);
    Ok(groups.iter().map(|group| folds[distinct.partition_point(|other| other < group)]).collect())
}

impl<'a> InnerFolds<'a> {
    pub fn new(
        features: ArrayView2<'a, f64>,
        labels: ArrayView1<'a, f64>,
        layout: &'a Layout,
        fold_of_row: &[usize],
        selection: &Selection,
    ) -> Result<Self> {
        check_count("groups, one for each row", labels.len(), fold_of_row.len())?;
        let fold = |fold| {
            let (held_out, training): (Vec<_>, Vec<_>) =
                (0..labels.len()).partition(|&row| fold_of_row[row] == fold);
            let (x, y) = (features.select(Axis(0), &training), labels.select(Axis(0), &training));
            let descriptors = layout.select_descriptors(selection, x.view(), y.view())?;
            ensure(layout.outputs > 0 || !descriptors.is_empty(), || {
                "no descriptor passes the selection, and the features hold no net".into()
            })?;
            Ok(Fold { training, held_out, descriptors })
        };
        let count = fold_of_row.iter().max().map_or(0, |last| last + 1);
        let folds = (0..count).map(fold).collect::<Result<_>>()?;
        Ok(Self { features, labels, layout, folds })
    }

    pub fn count(&self) -> usize {
        self.folds.len()
    }

    /// Each fold's model, and the root-mean-square error of their held-out predictions.
    pub fn cross_validate(
        &self,
        configuration: &Configuration,
        output: Option<usize>,
        training: &Training,
        on_fit: &(dyn Fn() + Sync),
    ) -> Result<(Vec<Member>, f64)> {
        let fit = |fold: &Fold| {
            let sums = output.into_iter().flat_map(|output| self.layout.block_sums(output));
            let columns: Vec<_> = sums.chain(fold.descriptors.iter().copied()).collect();
            let inputs = self.features.select(Axis(1), &columns);
            let side = |rows| (inputs.select(Axis(0), rows), self.labels.select(Axis(0), rows));
            let [(x, y), (unseen, truth)] = [&fold.training, &fold.held_out].map(|rows| side(rows));
            let regressor = configuration.fit(x.view(), y.view(), training)?;
            let squares = (regressor.predict(unseen.view())?.mean - truth).pow2().sum();
            Ok((Member { columns, regressor }, squares))
        };
        let fits: Vec<Result<_>> = self.folds.par_iter().map(fit).inspect(|_| on_fit()).collect();
        let (members, squares): (_, Vec<f64>) = fits.into_iter().collect::<Result<_>>()?;
        Ok((members, (squares.iter().sum::<f64>() / self.labels.len() as f64).sqrt()))
    }
}
