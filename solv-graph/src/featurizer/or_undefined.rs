use super::{Block, Features, Featurizer};
use crate::{Molecule, Result};

/// A featurizer whose failures are [undefined rows](Features::undefined). See
/// [`Featurizer::or_undefined`].
#[derive(Debug, Clone)]
pub struct OrUndefined<F>(pub(super) F);

impl<F: Featurizer> Featurizer for OrUndefined<F> {
    fn identity(&self) -> String {
        self.0.identity()
    }

    fn blocks(&self) -> Vec<Block> {
        self.0.blocks()
    }

    fn featurize(&self, molecules: &[Molecule]) -> Vec<Result<Features>> {
        let rows = self.0.featurize(molecules).into_iter();
        rows.map(|row| row.or_else(|_| Ok(Features::undefined(self.width())))).collect()
    }
}
