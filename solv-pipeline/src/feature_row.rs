//! Feature rows as models hold them.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use solv_graph::{Features, Featurizer, Molecule};

use crate::{Error, Result};

/// Molecules featurized at a time. Their dense rows are forty times the size of the sparse ones.
pub(crate) const BATCH: usize = 512;

/// The non-zero features of one molecule.
///
/// They are rounded to single precision before any use, so a saved model is exactly the fitted one.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct FeatureRow {
    /// Each column's distance from the one before, which compresses well.
    gaps: Vec<u32>,
    values: Vec<f32>,
    pub in_domain: bool,
}

impl FeatureRow {
    /// Featurizes a batch, holding the featurizer to its word on the number of rows and columns.
    pub(crate) fn of(
        featurizer: &dyn Featurizer,
        molecules: &[Molecule],
    ) -> Vec<solv_graph::Result<Arc<Self>>> {
        let (width, mut rows) = (featurizer.width(), featurizer.featurize(molecules).into_iter());
        let mut next = || match rows.next().transpose()? {
            Some(Features { values, in_domain }) if values.len() == width => {
                Ok(Arc::new(Self::new(values, in_domain)))
            }
            _ => Err(solv_graph::Error::Featurizer {
                featurizer: featurizer.identity(),
                reason: format!("it did not give a row of the {width} columns that it declares"),
            }),
        };
        molecules.iter().map(|_| next()).collect()
    }

    /// Featurizes any number of molecules, and fails with the first that fails.
    pub(crate) fn of_all(
        featurizer: &dyn Featurizer,
        molecules: &[&Molecule],
        on_progress: impl Fn(usize),
    ) -> Result<Vec<Arc<Self>>> {
        let mut rows = Vec::with_capacity(molecules.len());
        for batch in molecules.chunks(BATCH) {
            let owned: Vec<_> = batch.iter().copied().cloned().collect();
            for (molecule, row) in batch.iter().zip(Self::of(featurizer, &owned)) {
                rows.push(
                    row.map_err(|cause| Error::Features { smiles: molecule.to_string(), cause })?,
                );
            }
            on_progress(rows.len());
        }
        Ok(rows)
    }

    pub(crate) fn new(values: impl IntoIterator<Item = f64>, in_domain: bool) -> Self {
        let mut previous = 0;
        let entries = (0u32..).zip(values).filter(|&(_, value)| value != 0.0);
        let entry = |(column, value): (u32, f64)| {
            (column - std::mem::replace(&mut previous, column), value as f32)
        };
        let (gaps, values) = entries.map(entry).unzip();
        Self { gaps, values, in_domain }
    }

    /// Each non-zero column and its value.
    pub(crate) fn entries(&self) -> impl Iterator<Item = (usize, f64)> {
        let columns = self.gaps.iter().scan(0usize, |column, &gap| {
            *column = column.saturating_add(gap as usize);
            Some(*column)
        });
        columns.zip(self.values.iter().map(|&value| f64::from(value)))
    }
}
