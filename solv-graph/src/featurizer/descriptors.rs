use super::{Block, Features, Featurizer, featurize_each};
use crate::{Molecule, Result};

/// RDKit's 217 descriptors, as `Descriptors.CalcMolDescriptors` gives them.
///
/// As in RDKit, those built on Gasteiger charges are NaN for a few elements.
#[derive(Debug, Clone, Copy, Default)]
pub struct Descriptors;

impl Descriptors {
    /// RDKit's name for each column.
    pub const NAMES: &'static [&'static str] = &chematic_chem::RDKIT_DESCRIPTOR_NAMES;

    /// The descriptors of one molecule, in the order of [`Self::NAMES`].
    pub fn of(molecule: &Molecule) -> Vec<f64> {
        // The graph caches what is derived from it; a copy keeps that from outliving the call.
        chematic_chem::rdkit_descriptors(&molecule.graph().clone())
    }
}

impl Featurizer for Descriptors {
    fn identity(&self) -> String {
        "rdkit-descriptors/2026.09".into()
    }

    fn blocks(&self) -> Vec<Block> {
        vec![Block::continuous("descriptors", Self::NAMES.len())]
    }

    fn featurize(&self, molecules: &[Molecule]) -> Vec<Result<Features>> {
        featurize_each(molecules, |molecule| Ok(Features::new(Self::of(molecule))))
    }
}
