//! A model as a source of features for other models.

use rayon::prelude::*;
use solv_graph::{Block, Features, Featurizer, Molecule};

use crate::{Embedding, Error, Model, Pooling};

/// A [`Model`] as a [`Featurizer`], run on each molecule's [geometry](Molecule::geometry).
///
/// A row has three blocks: `dimenet_outputs`, `dimenet_block_sums` and `dimenet_features`, the
/// last two ordered by output block. A molecule with an untrained element still gets every
/// column, and is marked as outside the domain.
#[derive(Debug, Clone)]
pub struct DimeNetFeaturizer {
    model: Model,
    pooling: Pooling,
    checksum: String,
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
        vec![
            Block::continuous("dimenet_outputs", config.out_channels),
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
    let totals = embedding.block_sums.sum_axis(ndarray::Axis(0));
    let columns = totals.iter().chain(&embedding.block_sums).chain(&embedding.features);
    Features { values: columns.copied().map(f64::from).collect(), in_domain: embedding.in_domain() }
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
