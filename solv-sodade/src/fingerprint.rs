//! A transformer as a source of features for other models.

use std::collections::BTreeMap;
use std::sync::Arc;

use solv_data::Catalogue;
use solv_graph::{Block, Features, Featurizer, Molecule};

use crate::file::sha256;
use crate::{Error, Impute, Record, Result, Transformer};

/// A [`Transformer`]'s fingerprints as a [`Featurizer`], with one block, `sodade`.
///
/// A fingerprint is the same at every call. [`Solvent::features`](crate::yields::Solvent::features)
/// gives that of a mixture.
///
/// ```
/// use solv_graph::Featurizer;
/// use solv_sodade::SodadeFeaturizer;
///
/// let molecules = ["CO".parse()?, "CCO".parse()?, "CCCCCC".parse()?];
/// let rows = SodadeFeaturizer::bundled()?.featurize(&molecules);
/// let rows = rows.into_iter().collect::<Result<Vec<_>, _>>()?;
/// let from_methanol = |other: usize| (&rows[0].values - &rows[other].values).pow2().sum();
/// assert!(from_methanol(1) < from_methanol(2));
/// # Ok::<(), solv_sodade::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct SodadeFeaturizer {
    pub(crate) transformer: Transformer,
    /// The values given with a molecule, by its SMILES without tetrahedral stereo.
    known: Arc<BTreeMap<String, BTreeMap<String, f64>>>,
}

impl SodadeFeaturizer {
    /// Fingerprints from the structure alone.
    pub fn new(transformer: Transformer) -> Self {
        Self { transformer, known: Arc::default() }
    }

    /// Fingerprints from the [bundled transformer](Transformer::bundled) and the structure alone.
    ///
    /// # Errors
    /// Only if the crate was built from a damaged file.
    pub fn bundled() -> Result<Self> {
        Transformer::bundled().map(Self::new)
    }

    /// Also tells the net these values of the molecules that have them, as the paper does. Those of
    /// properties that it does not know are ignored.
    #[must_use]
    pub fn with_records(self, records: &[Record]) -> Self {
        let smiles = |record: &Record| record.molecule.achiral().smiles().to_owned();
        self.with_values(records.iter().map(|record| (smiles(record), record.values.clone())))
    }

    /// As [`with_records`](Self::with_records), for every measured value in `catalogue`.
    #[must_use]
    pub fn with_catalogue(self, catalogue: &Catalogue) -> Self {
        let compounds = catalogue.compounds().iter();
        self.with_values(
            compounds.map(|c| (c.smiles().to_owned(), crate::record::measured_values(c))),
        )
    }

    fn with_values(mut self, rows: impl Iterator<Item = (String, BTreeMap<String, f64>)>) -> Self {
        let (properties, known) = (self.transformer.properties(), Arc::make_mut(&mut self.known));
        for (smiles, mut values) in rows {
            values.retain(|name, _| properties.contains(&name.as_str()));
            known.entry(smiles).or_default().extend(values);
        }
        self
    }

    /// What the net is told of each molecule.
    pub(crate) fn records(&self, molecules: &[Molecule]) -> Vec<Record> {
        let record = |molecule: &Molecule| Record {
            values: self.known.get(molecule.achiral().smiles()).cloned().unwrap_or_default(),
            ..Record::new(molecule.clone())
        };
        molecules.iter().map(record).collect()
    }
}

impl Featurizer for SodadeFeaturizer {
    fn identity(&self) -> String {
        let mut bytes = self.transformer.to_bytes();
        bytes.extend(serde_json::to_vec(&*self.known).expect("plain data has a JSON form"));
        format!("sodade/1/{}", &sha256(&bytes)[..16])
    }

    fn blocks(&self) -> Vec<Block> {
        vec![Block::continuous("sodade", self.transformer.net.architecture().width)]
    }

    fn featurize(&self, molecules: &[Molecule]) -> Vec<solv_graph::Result<Features>> {
        let rows = self.transformer.fingerprints(&self.records(molecules)).into_iter();
        let in_graph_terms = |error| match error {
            Error::Molecule(error) => error,
            other => solv_graph::Error::Featurizer {
                featurizer: "SoDaDE".into(),
                reason: other.to_string(),
            },
        };
        rows.map(|row| row.map_err(in_graph_terms)).collect()
    }
}
