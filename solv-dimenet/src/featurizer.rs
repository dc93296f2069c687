//! A model as a source of features for other models.

use ndarray::ArrayView1;
use rayon::prelude::*;
use solv_graph::{Block, Features, Featurizer, Molecule};

use crate::embedding::Predictions;
use crate::{Embedding, Error, Model, Pooling};

/// The columns that stand for one per-atom output.
const EXTREMES: usize = 3;

/// A [`Model`] as a [`Featurizer`], run on each molecule's [geometry](Molecule::geometry).
///
/// A row has three blocks: `dimenet_outputs`, `dimenet_block_sums` and `dimenet_features`, the
/// last two ordered by output block. The first has the molecular outputs and then, for each
/// per-atom one such as a charge, its lowest value, its highest, and its highest on a hydrogen (or
/// zero). A molecule with an untrained element still gets every column, and is marked as outside
/// the domain.
#[derive(Debug, Clone)]
pub struct DimeNetFeaturizer {
    model: Model,
    pooling: Pooling,
    checksum: String,
}

/// Features from the [bundled net](Model::bundled).
impl Default for DimeNetFeaturizer {
    fn default() -> Self {
        Self::new(Model::bundled())
    }
}

impl DimeNetFeaturizer {
    /// Features from `model`, with the default [`Pooling`].
    pub fn new(model: Model) -> Self {
        Self { checksum: model.checksum(), model, pooling: Pooling::default() }
    }

    /// Chooses how atom features are pooled.
    #[must_use]
    pub fn with_pooling(self, pooling: Pooling) -> Self {
        Self { pooling, ..self }
    }
}

impl Featurizer for DimeNetFeaturizer {
    fn identity(&self) -> String {
        let net = self.model.net().config().variant.name();
        format!("{net}/1/{}/{}", self.pooling.name(), &self.checksum[..16])
    }

    fn blocks(&self) -> Vec<Block> {
        let config = self.model.net().config();
        let blocks = config.num_blocks + 1;
        let card = self.model.card();
        let outputs = card.molecular_outputs().count() + EXTREMES * card.atom_outputs().count();
        vec![
            Block::continuous("dimenet_outputs", outputs),
            Block::continuous("dimenet_block_sums", blocks * config.out_channels),
            Block::continuous("dimenet_features", blocks * config.feature_width()),
        ]
    }

    fn featurize(&self, molecules: &[Molecule]) -> Vec<solv_graph::Result<Features>> {
        let embeddings = self.model.embed_molecules(molecules, self.pooling).into_iter();
        embeddings.map(|embedding| Ok(row(embedding?))).collect()
    }
}

fn row(embedding: Embedding) -> Features {
    let Predictions { molecule, atoms, atomic_numbers, .. } = &embedding.predictions;
    let per_atom = atoms.columns().into_iter().flat_map(|values| extremes(values, atomic_numbers));
    let outputs: Vec<f32> = molecule.iter().copied().chain(per_atom).collect();
    let columns = outputs.iter().chain(&embedding.block_sums).chain(&embedding.features);
    Features { values: columns.copied().map(f64::from).collect(), in_domain: embedding.in_domain() }
}

fn extremes(values: ArrayView1<f32>, atomic_numbers: &[u8]) -> [f32; EXTREMES] {
    let hydrogens = values.iter().zip(atomic_numbers).filter(|&(_, &number)| number == 1);
    [
        values.iter().copied().reduce(f32::min),
        values.iter().copied().reduce(f32::max),
        hydrogens.map(|(&value, _)| value).reduce(f32::max),
    ]
    .map(Option::unwrap_or_default)
}

impl Model {
    /// As [`Model::embed`], on each molecule's [geometry](Molecule::geometry): the coordinates
    /// that it was read with, or else a conformer.
    pub fn embed_molecules(
        &self,
        molecules: &[Molecule],
        pooling: Pooling,
    ) -> Vec<crate::Result<Embedding>> {
        let geometries: Vec<_> = molecules.par_iter().map(Molecule::geometry).collect();
        let found: Vec<_> = geometries.iter().flatten().collect();
        let mut embeddings = self.embed(&found, pooling).into_iter();
        let mut next = || embeddings.next().expect("each geometry has a result");
        geometries
            .into_iter()
            .map(|found| found.map_err(Error::from).and_then(|_| next()))
            .collect()
    }
}
