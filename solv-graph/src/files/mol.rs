use chematic_mol::{CoordinateDimension, MolReadReport};

use crate::error::check_size;
use crate::limits::MAX_RECORD_BYTES;
use crate::standardise::{canonical_smiles, implicit_hydrogens};
use crate::{Error, Geometry, Molecule, Result};

impl Molecule {
    /// Reads a V2000 or V3000 MOL block.
    ///
    /// 3D coordinates become the molecule's [geometry](Self::geometry). Those of a 2D drawing
    /// serve only to tell its stereochemistry.
    pub fn from_mol_block(text: &str) -> Result<Self> {
        check_size("bytes in a MOL block", text.len(), MAX_RECORD_BYTES)?;
        let is_v3000 = text.lines().nth(3).is_some_and(|counts| counts.contains("V3000"));
        let read = if is_v3000 {
            chematic_mol::read_mol_v3000_with_diagnostics
        } else {
            chematic_mol::read_mol_with_diagnostics
        };
        let block = read(text).map_err(|e| Error::File { format: "MOL", reason: e.to_string() })?;
        // chematic folds hydrogen atoms into their neighbours only in graphs read from SMILES.
        let molecule = Self::standardised(&canonical_smiles(block.mol.clone())?)?;
        let Some(positions) = positions_in_space(&block) else {
            crate::conformer::check_bridgeheads(&molecule)?;
            return Ok(molecule);
        };
        let numbers = block.mol.atoms().map(|(_, atom)| atom.element.atomic_number()).collect();
        let geometry = Geometry::new(numbers, positions)?;
        Ok(molecule.with_given(match implicit_hydrogens(&block.mol) {
            0 => Ok(geometry),
            missing => Err(Error::MissingHydrogens { missing }),
        }))
    }
}

/// The coordinates, unless they are a drawing.
fn positions_in_space(block: &MolReadReport) -> Option<Vec<[f64; 3]>> {
    if let Some(conformer) = &block.conformer {
        return Some(conformer.points.iter().map(|point| [point.x, point.y, point.z]).collect());
    }
    // Every z is zero. Water or benzene may really lie in that plane; a tetrahedral atom cannot.
    let is_planar_molecule = block.coordinate_dimension == CoordinateDimension::ThreeD
        && implicit_hydrogens(&block.mol) == 0
        && block.mol.atoms().all(|(atom, _)| block.mol.degree(atom) < 4);
    is_planar_molecule.then(|| block.coords.iter().map(|&(x, y)| [x, y, 0.0]).collect())
}
