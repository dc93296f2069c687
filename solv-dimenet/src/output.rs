//! How a net's raw channels become values with units.

use std::collections::BTreeMap;

use burn::tensor::{Tensor, TensorData};
use serde::{Deserialize, Serialize};
use solv_graph::Geometry;

use crate::Batch;

/// Keeps the gradient of a dipole's length finite where symmetry makes that length zero.
const SQUARED_DIPOLE_FLOOR: f64 = 1e-12;

/// How the values of a molecule's atoms make an [`Output`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Readout {
    /// Their sum, for a property that grows with the molecule. The published nets use it.
    #[default]
    Sum,
    /// Their mean, for one that does not, such as an orbital energy.
    Mean,
    /// The length of the dipole that they make as charges, once shifted to add up to zero.
    Dipole,
    /// The values themselves, one for each atom.
    Atom,
}

/// One property that a model predicts.
///
/// An atom's value is `scale` times the net's channel, summed over blocks, plus the offset of its
/// element. The [`Readout`] then combines the atoms.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Output {
    /// What it is, such as `mu`.
    pub name: String,
    /// Its unit, such as `D`; empty if it has none or that is unknown.
    pub unit: String,
    /// How the atoms' values are combined.
    #[serde(default, skip_serializing_if = "is_default")]
    pub readout: Readout,
    /// What the net's channel is multiplied by, if anything.
    #[serde(default, skip_serializing_if = "is_default")]
    pub scale: Option<f64>,
    /// The offset of each element that had labels, by atomic number; empty if there are none.
    #[serde(default, skip_serializing_if = "is_default")]
    pub offsets: BTreeMap<u8, f64>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Output {
    /// The plain sum of a channel, with this name and unit.
    pub fn new(name: impl Into<String>, unit: impl Into<String>) -> Self {
        let (name, unit) = (name.into(), unit.into());
        Self { name, unit, readout: Readout::Sum, scale: None, offsets: BTreeMap::new() }
    }

    /// Whether it has a value for each atom, and none for the molecule.
    pub fn is_per_atom(&self) -> bool {
        self.readout == Readout::Atom
    }

    /// False if it has offsets but lacks one of these elements, and so was not trained on it.
    pub fn covers(&self, atomic_numbers: &[u8]) -> bool {
        self.offsets.is_empty() || atomic_numbers.iter().all(|z| self.offsets.contains_key(z))
    }

    /// Whether the net's channel already is the prediction, as PyG would give it.
    pub(crate) fn is_plain(&self) -> bool {
        *self == Self::new(&self.name, &self.unit)
    }
}

/// The outputs of a batch, in their units.
pub(crate) struct Values {
    /// `[atom, output]`
    pub atoms: Tensor<2>,
    /// `[molecule, output]`; zero for a per-atom output.
    pub molecules: Tensor<2>,
}

/// The one definition of the read-outs, for training and inference. `channels` is `[atom, output]`.
pub(crate) fn read_out(
    outputs: &[Output],
    channels: Tensor<2>,
    batch: &Batch,
    geometries: &[&Geometry],
) -> Values {
    let sites: Vec<Site> = geometries.iter().copied().flat_map(Site::all_of).collect();
    let table = |entry: &dyn Fn(&Site, &Output) -> f64| {
        let rows = sites.iter().flat_map(|site| outputs.iter().map(move |out| entry(site, out)));
        constant(rows.collect(), &channels)
    };
    let scales = table(&|_, output| output.scale.unwrap_or(1.0));
    let offsets = table(&|site, output| output.offsets.get(&site.element).copied().unwrap_or(0.0));
    let atoms = channels.clone() * scales + offsets;
    let shares = table(&|site, output| match output.readout {
        Readout::Sum => 1.0,
        Readout::Mean => site.share,
        Readout::Dipole | Readout::Atom => 0.0,
    });
    let mut molecules = batch.sum_over_atoms(atoms.clone() * shares);

    let dipole_mask = |output: &Output| f64::from(output.readout == Readout::Dipole);
    if outputs.iter().any(|output| output.readout == Readout::Dipole) {
        // Levers from the centroid add up to zero, so a net charge adds nothing to the dipole.
        let [x, y, z] = [0, 1, 2].map(|axis| {
            let levers = table(&|site, output| site.lever[axis] * dipole_mask(output));
            batch.sum_over_atoms(atoms.clone() * levers).square()
        });
        let mask = constant(outputs.iter().map(dipole_mask).collect(), &channels);
        molecules = molecules + (x + y + z + SQUARED_DIPOLE_FLOOR).sqrt() * mask;
    }
    Values { atoms, molecules }
}

/// Rows of `values`, with the width, device and precision of `like`.
pub(crate) fn constant(values: Vec<f64>, like: &Tensor<2>) -> Tensor<2> {
    let width = like.dims()[1];
    let shape = [values.len() / width, width];
    Tensor::from_data(TensorData::new(values, shape), (&like.device(), like.dtype()))
}

/// What the read-outs need to know of an atom.
struct Site {
    element: u8,
    /// One over the number of atoms in its molecule.
    share: f64,
    /// Its position from the molecule's centroid.
    lever: [f64; 3],
}

impl Site {
    fn all_of(geometry: &Geometry) -> impl Iterator<Item = Self> {
        let (positions, share) = (geometry.positions(), 1.0 / geometry.num_atoms() as f64);
        let centroid = [0, 1, 2].map(|axis| share * positions.iter().map(|p| p[axis]).sum::<f64>());
        geometry.atomic_numbers().iter().zip(positions).map(move |(&element, position)| Self {
            element,
            share,
            lever: [0, 1, 2].map(|axis| position[axis] - centroid[axis]),
        })
    }
}
