//! Cross-validation of several datasets, each with the folds that suit its size.

use solv_data::Property;

use crate::{Dataset, Evaluation, FoldTable, Folds, Pipeline, Result};

const CLUSTER_FOLDS: usize = 5;

/// How the [`Folds`] of a dataset are chosen.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub enum Split {
    /// [At random](Folds::hashed_for), which leaves close relatives on both sides.
    #[default]
    Hashed,
    /// By [structural clusters](Folds::clustered).
    Clusters,
    /// From a table.
    Table(FoldTable),
}

impl Split {
    /// The folds in which to score `dataset`, when it is fitted along with `all`.
    pub fn folds(&self, dataset: &Dataset, all: &[Dataset]) -> Result<Folds> {
        // A table of the catalogue's folds covers the nine solvent parameters, and no other property.
        let is_unlisted = |property| !Property::SOLVENT_PARAMETERS.contains(&property);
        let is_auxiliary = all.len() > 1 && dataset.target().property().is_some_and(is_unlisted);
        match self {
            Self::Table(table) if !is_auxiliary => Ok(table.folds_for(dataset)),
            Self::Table(_) | Self::Hashed => Ok(Folds::hashed_for(dataset)),
            Self::Clusters => Folds::clustered(
                all.iter().flat_map(Dataset::rows).map(|row| &row.0),
                CLUSTER_FOLDS,
            ),
        }
    }
}

impl Pipeline<'_> {
    /// Cross-validates each of `targets`, with all of `datasets` to learn from.
    ///
    /// # Errors
    ///
    /// As [`Pipeline::study`] and [`Study::cross_validate`](crate::Study::cross_validate).
    pub fn evaluate(
        &self,
        datasets: &[Dataset],
        targets: &[&str],
        split: &Split,
    ) -> Result<Vec<Evaluation>> {
        let study = self.study(datasets)?;
        // Targets with the same folds share their fits.
        let mut groups = Vec::<(Folds, Vec<usize>)>::new();
        for (index, id) in targets.iter().enumerate() {
            let folds = split.folds(&datasets[study.place_of(id)?], datasets)?;
            match groups.iter_mut().find(|group| group.0 == folds) {
                Some((_, members)) => members.push(index),
                None => groups.push((folds, vec![index])),
            }
        }
        let mut evaluations = Vec::new();
        for (folds, members) in groups {
            let ids: Vec<_> = members.iter().map(|&index| targets[index]).collect();
            evaluations.extend(members.into_iter().zip(study.cross_validate(&ids, &folds)?));
        }
        evaluations.sort_by_key(|(index, _)| *index);
        Ok(evaluations.into_iter().map(|(_, evaluation)| evaluation).collect())
    }
}
