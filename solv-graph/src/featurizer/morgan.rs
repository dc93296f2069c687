use chematic_fp::{RdkitMorganConfig, RdkitMorganRadius, rdkit_morgan_fingerprint};

use super::{Block, Features, Featurizer, featurize_each};
use crate::{Error, Molecule, Result};

/// How often each circular atom environment occurs, folded into 2,048 columns: RDKit's Morgan
/// count fingerprint, without chirality.
#[derive(Debug, Clone, Copy)]
pub struct MorganCounts {
    radius: usize,
}

const RADII: [RdkitMorganRadius; 4] =
    [RdkitMorganRadius::R0, RdkitMorganRadius::R1, RdkitMorganRadius::R2, RdkitMorganRadius::R3];
const WIDTH: usize = 2048;

impl MorganCounts {
    /// Counts environments of up to `radius` bonds, at most 3. Radius 2 is ECFP4.
    pub fn new(radius: usize) -> Result<Self> {
        if radius >= RADII.len() {
            let value = radius as f64;
            return Err(Error::Setting { name: "the Morgan radius", expected: "0 to 3", value });
        }
        Ok(Self { radius })
    }
}

impl Featurizer for MorganCounts {
    fn identity(&self) -> String {
        format!("morgan-counts/{}/{WIDTH}", self.radius)
    }

    fn blocks(&self) -> Vec<Block> {
        vec![Block::counts(format!("morgan{}", self.radius), WIDTH)]
    }

    fn featurize(&self, molecules: &[Molecule]) -> Vec<Result<Features>> {
        let config = RdkitMorganConfig { radius: RADII[self.radius], ..Default::default() };
        featurize_each(molecules, |molecule| {
            let found = rdkit_morgan_fingerprint(molecule.graph(), &config).map_err(|error| {
                Error::Unsupported { smiles: molecule.to_string(), reason: error.to_string() }
            })?;
            let mut counts = vec![0.0; WIDTH];
            for (environment, count) in found.sparse_counts {
                counts[environment as usize % WIDTH] += f64::from(count);
            }
            Ok(Features::new(counts))
        })
    }
}
