//! Molecules in, rows of numbers out.

mod concat;
mod descriptors;
mod morgan;
mod or_undefined;

use std::sync::Arc;

use ndarray::Array1;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

pub use concat::Concat;
pub use descriptors::Descriptors;
pub use morgan::MorganCounts;
pub use or_undefined::OrUndefined;

use crate::{Molecule, Result};

/// Turns molecules into rows of features. Implement it to plug in a model of your own.
///
/// ```
/// use solv_graph::{Block, Features, Featurizer, Molecule, Result, featurize_each};
///
/// struct Size;
///
/// impl Featurizer for Size {
///     fn identity(&self) -> String {
///         "size/1".into()
///     }
///
///     fn blocks(&self) -> Vec<Block> {
///         vec![Block::continuous("size", 2)]
///     }
///
///     fn featurize(&self, molecules: &[Molecule]) -> Vec<Result<Features>> {
///         featurize_each(molecules, |molecule| {
///             let (atoms, rings) = (molecule.atomic_numbers().len(), molecule.ring_count());
///             Ok(Features::new(vec![atoms as f64, rings as f64]))
///         })
///     }
/// }
///
/// assert_eq!(Size.featurize(&["c1ccccc1".parse()?]).remove(0)?.values.to_vec(), [12.0, 1.0]);
/// # Ok::<(), solv_graph::Error>(())
/// ```
pub trait Featurizer: Send + Sync {
    /// A name that changes whenever the features would. Saved models record and check it.
    fn identity(&self) -> String;

    /// The groups of columns, in order.
    fn blocks(&self) -> Vec<Block>;

    /// For each molecule, its row or its own error. A row must not depend on the rest of the batch.
    fn featurize(&self, molecules: &[Molecule]) -> Vec<Result<Features>>;

    /// The number of columns.
    fn width(&self) -> usize {
        self.blocks().iter().map(|block| block.width).sum()
    }

    /// This featurizer's columns followed by those of `other`.
    fn concat(self, other: impl Featurizer + 'static) -> Concat
    where
        Self: Sized + 'static,
    {
        Concat::new(vec![Box::new(self), Box::new(other)])
    }

    /// Gives an [undefined row](Features::undefined) in place of each error, so that a model can
    /// still use a molecule's other features.
    fn or_undefined(self) -> OrUndefined<Self>
    where
        Self: Sized,
    {
        OrUndefined(self)
    }
}

/// Applies `row` to every molecule in parallel: the usual body of [`Featurizer::featurize`].
pub fn featurize_each(
    molecules: &[Molecule],
    row: impl Fn(&Molecule) -> Result<Features> + Send + Sync,
) -> Vec<Result<Features>> {
    molecules.par_iter().map(row).collect()
}

/// One molecule's row.
#[derive(Debug, Clone, PartialEq)]
pub struct Features {
    /// One value a column. NaN marks one that is undefined for this molecule.
    pub values: Array1<f64>,
    /// False if the featurizer was not made for such a molecule, say for one of its elements.
    pub in_domain: bool,
}

impl Features {
    /// A row of NaN, outside the domain.
    pub fn undefined(width: usize) -> Self {
        Self { values: Array1::from_elem(width, f64::NAN), in_domain: false }
    }
    /// A row from inside the featurizer's domain.
    pub fn new(values: impl Into<Array1<f64>>) -> Self {
        Self { values: values.into(), in_domain: true }
    }
}

/// A named group of adjacent columns that a model should treat alike.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Block {
    /// What the columns are.
    pub name: String,
    /// How many there are.
    pub width: usize,
    /// How to compare them.
    pub kind: BlockKind,
}

/// How the columns of a [`Block`] are best compared.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum BlockKind {
    /// Real numbers: standardise them and measure distances.
    Continuous,
    /// Sparse, non-negative counts: measure their overlap.
    Counts,
}

impl Block {
    /// A block of real numbers.
    pub fn continuous(name: impl Into<String>, width: usize) -> Self {
        Self { name: name.into(), width, kind: BlockKind::Continuous }
    }

    /// A block of sparse counts.
    pub fn counts(name: impl Into<String>, width: usize) -> Self {
        Self { name: name.into(), width, kind: BlockKind::Counts }
    }
}

macro_rules! forward_through {
    ($($pointer:ident),*) => {$(
        impl<F: Featurizer + ?Sized> Featurizer for $pointer<F> {
            fn identity(&self) -> String {
                (**self).identity()
            }

            fn blocks(&self) -> Vec<Block> {
                (**self).blocks()
            }

            fn featurize(&self, molecules: &[Molecule]) -> Vec<Result<Features>> {
                (**self).featurize(molecules)
            }
        }
    )*};
}

forward_through!(Box, Arc);
