//! What a model says of one molecule.

use std::str::FromStr;

use ndarray::{Array1, Array2, Array3, Axis};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// How the features of a molecule's atoms become one row.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pooling {
    /// The mean, which suits intensive properties such as solvent parameters.
    #[default]
    Mean,
    /// The sum, which grows with the molecule.
    Sum,
    /// The largest value, which lets one functional group stand out.
    Max,
}

impl Pooling {
    /// `mean`, `sum` or `max`, which [`FromStr`] reads.
    pub fn name(self) -> &'static str {
        match self {
            Self::Mean => "mean",
            Self::Sum => "sum",
            Self::Max => "max",
        }
    }
}

impl FromStr for Pooling {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = [Self::Mean, Self::Sum, Self::Max].into_iter().find(|p| p.name() == name);
        found.ok_or_else(|| Error::setting("the pooling", "mean, sum or max", name))
    }
}

/// What each output block says of each atom of a molecule.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct AtomEmbedding {
    /// `[block, atom, output]`: the shares that add up to the prediction.
    pub contributions: Array3<f32>,
    /// `[block, atom, channel]`: the input of each block's last layer.
    pub features: Array3<f32>,
    /// The molecule's elements that the model was not trained on, by atomic number.
    pub untrained_elements: Vec<u8>,
}

impl AtomEmbedding {
    /// Sums the contributions over atoms, and pools the features.
    pub fn pool(&self, pooling: Pooling) -> Embedding {
        const ATOMS: Axis = Axis(1);
        let features = match pooling {
            Pooling::Mean => self.features.sum_axis(ATOMS) / self.features.len_of(ATOMS) as f32,
            Pooling::Sum => self.features.sum_axis(ATOMS),
            Pooling::Max => self.features.fold_axis(ATOMS, f32::NEG_INFINITY, |a, &b| a.max(b)),
        };
        Embedding {
            block_sums: self.contributions.sum_axis(ATOMS),
            features,
            untrained_elements: self.untrained_elements.clone(),
        }
    }
}

/// What each output block says of a whole molecule.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Embedding {
    /// `[block, output]`: each block's share of the prediction.
    pub block_sums: Array2<f32>,
    /// `[block, channel]`: the pooled atom features.
    pub features: Array2<f32>,
    /// The molecule's elements that the model was not trained on, by atomic number.
    pub untrained_elements: Vec<u8>,
}

impl Embedding {
    /// False if the molecule has an untrained element. The net takes one as a fixed random label,
    /// so the features still tell molecules apart, but say nothing of that element's chemistry.
    pub fn in_domain(&self) -> bool {
        self.untrained_elements.is_empty()
    }

    /// The prediction for each of the model's [outputs](crate::ModelCard::outputs).
    ///
    /// # Errors
    ///
    /// If the molecule is not [in the model's domain](Self::in_domain).
    pub fn outputs(&self) -> Result<Array1<f32>> {
        if !self.in_domain() {
            return Err(Error::UntrainedElements {
                atomic_numbers: self.untrained_elements.clone(),
            });
        }
        Ok(self.block_sums.sum_axis(Axis(0)))
    }
}
