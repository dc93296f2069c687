//! From molecules to the scaled features that both imputers take.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::sync::Arc;

use ndarray::{Array1, Array2, Axis};
use serde::{Deserialize, Serialize};
use solv_graph::{Concat, Features, Featurizer, Molecule};

use crate::error::check_at_least;
use crate::scaler::Scaler;
use crate::{Error, Record, Result};

#[derive(Clone)]
pub(crate) struct Encoder {
    featurizer: Arc<dyn Featurizer>,
    pub state: EncoderState,
}

/// What is saved of an [`Encoder`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct EncoderState {
    featurizer: String,
    pub scaler: Scaler,
    /// The atomic numbers of the training molecules.
    elements: BTreeSet<u8>,
}

/// One molecule's scaled features.
#[derive(Debug, Clone)]
pub(crate) struct Structure {
    pub features: Arc<Array1<f32>>,
    pub in_domain: bool,
}

impl Encoder {
    /// Learns the scaling from `records`, and returns their structures too.
    pub fn fit(
        featurizer: impl Featurizer + 'static,
        records: &[Record],
    ) -> Result<(Self, Vec<Structure>)> {
        let featurizer = checked(featurizer);
        let (molecules, places) = distinct(records);
        check_at_least("distinct molecules", molecules.len(), 2)?;
        let rows = featurizer.featurize(&molecules);
        let mut table = Array2::zeros((0, featurizer.width()));
        for row in rows.iter().flatten() {
            table.push_row(row.values.view()).expect("the widths are checked");
        }
        let scaler = Scaler::fit(&featurizer.blocks(), table.view());
        let elements = molecules.iter().flat_map(Molecule::atomic_numbers).collect();
        let state = EncoderState { featurizer: featurizer.identity(), scaler, elements };
        let encoder = Self { featurizer, state };
        let structures = all_records(encoder.scale(&molecules, rows, &places))?;
        check_at_least("features that vary", encoder.state.scaler.width(), 1)?;
        Ok((encoder, structures))
    }

    pub fn restore(state: EncoderState, featurizer: impl Featurizer + 'static) -> Result<Self> {
        let (featurizer, saved) = (checked(featurizer), &state.featurizer);
        if featurizer.identity() != *saved || !state.scaler.suits(featurizer.width()) {
            return Err(Error::OtherFeaturizer {
                saved: saved.clone(),
                given: featurizer.identity(),
            });
        }
        Ok(Self { featurizer, state })
    }

    /// Takes the elements of more training records into the domain.
    pub fn admit(&mut self, records: &[Record]) {
        self.state.elements.extend(records.iter().flat_map(|r| r.molecule.atomic_numbers()));
    }

    pub fn encode(&self, records: &[Record]) -> Vec<Result<Structure>> {
        let (molecules, places) = distinct(records);
        self.scale(&molecules, self.featurizer.featurize(&molecules), &places)
    }

    fn scale(
        &self,
        molecules: &[Molecule],
        rows: Vec<solv_graph::Result<Features>>,
        places: &[usize],
    ) -> Vec<Result<Structure>> {
        let scale = |molecule: &Molecule, Features { values, in_domain }| {
            let scaled = self.state.scaler.apply(values.view().insert_axis(Axis(0)));
            let is_familiar =
                molecule.atomic_numbers().iter().all(|z| self.state.elements.contains(z));
            let features = Arc::new(scaled.iter().map(|&value| value as f32).collect());
            Structure { features, in_domain: in_domain && is_familiar }
        };
        let scaled: Vec<_> = molecules
            .iter()
            .zip(rows)
            .map(|(molecule, row)| row.map(|row| scale(molecule, row)))
            .collect();
        places.iter().map(|&place| Ok(scaled[place].clone()?)).collect()
    }
}

impl fmt::Debug for Encoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Encoder").field(&self.state.featurizer).finish()
    }
}

/// `[structure, feature]`. There must be at least one.
pub(crate) fn stack<'a>(structures: impl IntoIterator<Item = &'a Structure>) -> Array2<f32> {
    let rows: Vec<_> = structures.into_iter().map(|structure| structure.features.view()).collect();
    ndarray::stack(Axis(0), &rows).expect("one encoder's rows have one width")
}

/// Every result, or else the first error with the number of its record.
pub(crate) fn all_records<T>(results: impl IntoIterator<Item = Result<T>>) -> Result<Vec<T>> {
    let placed = |(index, result): (usize, Result<T>)| result.map_err(|e| e.at("record", index));
    results.into_iter().enumerate().map(placed).collect()
}

/// `featurizer`, with an error in place of any row that is absent or of the wrong width.
pub(crate) fn checked(featurizer: impl Featurizer + 'static) -> Arc<dyn Featurizer> {
    Arc::new(Concat::new(vec![Box::new(featurizer)]))
}

/// The distinct molecules of `records`, and each record's place among them.
pub(crate) fn distinct(records: &[Record]) -> (Vec<Molecule>, Vec<usize>) {
    let (mut molecules, mut by_smiles) = (Vec::new(), HashMap::new());
    let places = records.iter().map(|Record { molecule, .. }| {
        *by_smiles.entry(molecule.smiles()).or_insert_with(|| {
            molecules.push(molecule.clone());
            molecules.len() - 1
        })
    });
    let places = places.collect();
    (molecules, places)
}
