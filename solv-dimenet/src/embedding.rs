//! What a model says of one molecule.

use std::str::FromStr;

use ndarray::{Array1, Array2, Array3, ArrayView1, ArrayView2, Axis};
use serde::{Deserialize, Serialize};

use crate::{Error, Output, Result};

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

/// A molecule's outputs in their units, whether or not they were trained on its elements.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Predictions {
    /// `[molecular output]`
    pub molecule: Array1<f32>,
    /// `[atom, per-atom output]`
    pub atoms: Array2<f32>,
    pub atomic_numbers: Vec<u8>,
    /// Whether each molecular output [covers](Output::covers) the molecule.
    molecule_covered: Array1<bool>,
    /// Whether each per-atom output does.
    atoms_covered: Array1<bool>,
}

impl Predictions {
    /// `molecule` and `atoms` have a column for every one of the `outputs`.
    pub fn new(
        outputs: &[Output],
        molecule: ArrayView1<f32>,
        atoms: ArrayView2<f32>,
        atomic_numbers: &[u8],
    ) -> Self {
        let (per_atom, molecular): (Vec<_>, Vec<_>) =
            (0..outputs.len()).partition(|&column| outputs[column].is_per_atom());
        let covers = |&column: &usize| outputs[column].covers(atomic_numbers);
        Self {
            molecule: molecule.select(Axis(0), &molecular),
            atoms: atoms.select(Axis(1), &per_atom),
            atomic_numbers: atomic_numbers.to_vec(),
            molecule_covered: molecular.iter().map(covers).collect(),
            atoms_covered: per_atom.iter().map(covers).collect(),
        }
    }
}

/// What each output block says of each atom of a molecule.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct AtomEmbedding {
    /// `[block, atom, output]`: the net's channels, before any [`Output`]'s scale and read-out.
    pub contributions: Array3<f32>,
    /// `[block, atom, channel]`: the input of each block's last layer.
    pub features: Array3<f32>,
    /// The molecule's elements that the model was not trained on, by atomic number.
    pub untrained_elements: Vec<u8>,
    pub(crate) predictions: Predictions,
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
            predictions: self.predictions.clone(),
        }
    }
}

/// What each output block says of a whole molecule.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Embedding {
    /// `[block, output]`: each block's channels summed over atoms, before any scale and read-out.
    pub block_sums: Array2<f32>,
    /// `[block, channel]`: the pooled atom features.
    pub features: Array2<f32>,
    /// The molecule's elements that the model was not trained on, by atomic number.
    pub untrained_elements: Vec<u8>,
    pub(crate) predictions: Predictions,
}

impl Embedding {
    /// False if the molecule has an untrained element. The net takes one as a fixed random label,
    /// so the features still tell molecules apart, but say nothing of that element's chemistry.
    pub fn in_domain(&self) -> bool {
        self.untrained_elements.is_empty()
    }

    /// The prediction for each [molecular output](crate::ModelCard::molecular_outputs). It is NaN
    /// for one that does not [cover](Output::covers) an element that others were trained on.
    ///
    /// # Errors
    ///
    /// If the molecule is not [in the model's domain](Self::in_domain).
    pub fn outputs(&self) -> Result<Array1<f32>> {
        self.check_domain()?;
        let Predictions { molecule, molecule_covered, .. } = &self.predictions;
        Ok(molecule * molecule_covered.mapv(one_or_nan))
    }

    /// `[atom, output]`: the same for each [per-atom output](crate::ModelCard::atom_outputs).
    ///
    /// # Errors
    ///
    /// As [`Embedding::outputs`].
    pub fn atom_outputs(&self) -> Result<Array2<f32>> {
        self.check_domain()?;
        let Predictions { atoms, atoms_covered, .. } = &self.predictions;
        Ok(atoms * &atoms_covered.mapv(one_or_nan))
    }

    fn check_domain(&self) -> Result<()> {
        if !self.in_domain() {
            return Err(Error::UntrainedElements {
                atomic_numbers: self.untrained_elements.clone(),
            });
        }
        Ok(())
    }
}

fn one_or_nan(is_known: bool) -> f32 {
    if is_known { 1.0 } else { f32::NAN }
}
