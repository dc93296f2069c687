use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;
use std::sync::Arc;

use chematic_core::Molecule as Graph;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::error::check_size;
use crate::limits::MAX_SMILES_BYTES;
use crate::{Error, Geometry, Result, conformer, standardise};

/// One neutral, closed-shell molecule.
///
/// Every spelling of a structure gives the same atoms in the same order, and so the same
/// descriptors and conformers. Molecules compare, hash and serialise by their canonical SMILES.
/// Cloning is cheap.
///
/// ```
/// use solv_graph::Molecule;
///
/// let dmso: Molecule = "C[S+]([O-])C".parse()?;
/// assert_eq!(dmso, "O=S(C)C".parse()?);
/// assert!("CC(=O)[O-].[Na+]".parse::<Molecule>().is_err());
/// # Ok::<(), solv_graph::Error>(())
/// ```
#[derive(Clone)]
pub struct Molecule {
    smiles: Arc<str>,
    graph: Arc<Graph>,
    /// The coordinates that came with the structure, or why they cannot be used.
    given: Option<Arc<Result<Geometry>>>,
}

impl Molecule {
    /// The seed of [`Molecule::geometry`].
    pub const DEFAULT_SEED: u32 = 42;

    /// Reads a SMILES string.
    pub fn from_smiles(smiles: &str) -> Result<Self> {
        let molecule = Self::standardised(smiles.trim())?;
        conformer::check_bridgeheads(&molecule)?;
        Ok(molecule)
    }

    /// Everything but the costly check that the stereochemistry is possible.
    pub(crate) fn standardised(smiles: &str) -> Result<Self> {
        let smiles = standardise::canonical_smiles(parse_smiles(smiles)?)?;
        // Reading the canonical string back fixes the atom order, on which conformers depend.
        let graph = Arc::new(parse_smiles(&smiles)?);
        Ok(Self { smiles: smiles.into(), graph, given: None })
    }

    pub(crate) fn with_given(self, geometry: Result<Geometry>) -> Self {
        Self { given: Some(Arc::new(geometry)), ..self }
    }

    pub(crate) fn graph(&self) -> &Graph {
        &self.graph
    }

    /// The canonical SMILES, as RDKit writes it.
    pub fn smiles(&self) -> &str {
        &self.smiles
    }

    /// The molecular formula, in Hill order.
    pub fn formula(&self) -> String {
        self.graph.total_formula()
    }

    /// The atomic number of every atom, in the order of a generated conformer: hydrogens last.
    pub fn atomic_numbers(&self) -> Vec<u8> {
        let written = self.graph.atoms().map(|(_, atom)| atom.element.atomic_number());
        written
            .chain(std::iter::repeat_n(1, standardise::implicit_hydrogens(&self.graph)))
            .collect()
    }

    /// Each bond's two atoms, as indices into [`Self::atomic_numbers`].
    pub fn bonds(&self) -> Vec<[usize; 2]> {
        let graph = chematic_chem::add_hydrogens(&self.graph);
        graph.bonds().map(|(_, bond)| [bond.atom1.0 as usize, bond.atom2.0 as usize]).collect()
    }

    /// Each atom's Gasteiger charge, in the order of [`Self::atomic_numbers`]. As in RDKit, they are
    /// NaN if an element has no parameters.
    pub fn partial_charges(&self) -> Vec<f64> {
        chematic_chem::gasteiger_charges(&chematic_chem::add_hydrogens(&self.graph))
    }

    /// The number of independent rings.
    pub fn ring_count(&self) -> usize {
        standardise::ring_count(&self.graph)
    }

    /// The molecule without its tetrahedral stereo. Double-bond geometry stays.
    pub fn achiral(&self) -> Self {
        if !self.smiles.contains('@') {
            return self.clone();
        }
        self.simplified(&self.smiles.replace('@', ""))
    }

    /// The molecule without any stereo or isotope label: what all its stereoisomers share.
    pub fn flat(&self) -> Self {
        let has_isotope = self.graph.atoms().any(|(_, atom)| atom.isotope.is_some());
        if !has_isotope && !self.smiles.contains(['@', '/', '\\']) {
            return self.clone();
        }
        let settings = chematic_smiles::RdkitSmilesParams { isomeric: false, ..Default::default() };
        chematic_smiles::rdkit_smiles(&self.graph, &settings)
            .map_or_else(|_| self.clone(), |smiles| self.simplified(&smiles))
    }

    /// Dropping labels keeps a molecule valid, so only exotic stereo classes stay as they are.
    fn simplified(&self, smiles: &str) -> Self {
        Self::standardised(smiles).unwrap_or_else(|_| self.clone())
    }

    /// The 3D coordinates that the molecule was read with, in the file's atom order, or else the
    /// [conformer](Self::conformer) of [`Self::DEFAULT_SEED`].
    pub fn geometry(&self) -> Result<Geometry> {
        match &self.given {
            Some(given) => given.as_ref().clone(),
            None => self.conformer(Self::DEFAULT_SEED),
        }
    }

    /// Generates a conformer with all its hydrogens: ETKDGv3, relaxed with MMFF94, or with UFF
    /// where MMFF94 has no parameters. An atom with six neighbours, as in SF₆, is an error.
    pub fn conformer(&self, seed: u32) -> Result<Geometry> {
        conformer::generate(self, seed)
    }
}

fn parse_smiles(text: &str) -> Result<Graph> {
    check_size("bytes of SMILES", text.len(), MAX_SMILES_BYTES)?;
    let invalid = |reason| Error::Syntax { format: "SMILES", text: text.into(), reason };
    if text.is_empty() {
        return Err(Error::Empty);
    }
    // SMILES parsers stop at a space, which would read "CO 2" as methanol.
    if let Some(stray) = text.chars().find(|c| !c.is_ascii_graphic()) {
        return Err(invalid(format!("it contains {stray:?}")));
    }
    chematic_smiles::parse(text).map_err(|error| invalid(error.to_string()))
}

impl FromStr for Molecule {
    type Err = Error;

    fn from_str(smiles: &str) -> Result<Self> {
        Self::from_smiles(smiles)
    }
}

impl PartialEq for Molecule {
    fn eq(&self, other: &Self) -> bool {
        self.smiles == other.smiles
    }
}

impl Eq for Molecule {}

impl Hash for Molecule {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.smiles.hash(state);
    }
}

impl fmt::Display for Molecule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.smiles)
    }
}

impl fmt::Debug for Molecule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Molecule").field(&self.smiles).finish()
    }
}

impl Serialize for Molecule {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.smiles)
    }
}

impl<'de> Deserialize<'de> for Molecule {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
