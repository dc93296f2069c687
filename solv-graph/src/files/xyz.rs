use chematic_core::{Coords3D, Point3};

use super::bonds;
use crate::error::check_size;
use crate::limits::MAX_RECORD_BYTES;
use crate::{Error, Geometry, Molecule, Result};

impl Geometry {
    /// Reads an XYZ file of one frame.
    pub fn from_xyz(text: &str) -> Result<Self> {
        check_size("bytes in an XYZ file", text.len(), MAX_RECORD_BYTES)?;
        let invalid = |reason| Error::File { format: "XYZ", reason };
        let frames = chematic_mol::parse_xyz_all(text).map_err(|e| invalid(e.to_string()))?;
        let [frame] = frames.as_slice() else {
            return Err(invalid(format!("expected one frame, found {}", frames.len())));
        };
        let numbers = frame.atoms.iter().map(|atom| atom.element.atomic_number()).collect();
        Self::new(numbers, frame.atoms.iter().map(|atom| [atom.x, atom.y, atom.z]))
    }
}

impl Molecule {
    /// Reads an XYZ file of one frame; see [`Molecule::from_geometry`].
    pub fn from_xyz(text: &str) -> Result<Self> {
        Self::from_geometry(Geometry::from_xyz(text)?)
    }

    /// Works out bonds and stereochemistry from positions, which become the molecule's
    /// [geometry](Self::geometry). Every hydrogen must be there.
    pub fn from_geometry(geometry: Geometry) -> Result<Self> {
        let graph = bonds::perceive(&geometry)?;
        let points = geometry.positions().iter().map(|p| Point3::new(p.x, p.y, p.z)).collect();
        // chematic perceives stereo from coordinates only while it reads a MOL block.
        let block = chematic_mol::write_mol_with_conformer(
            &graph,
            &Default::default(),
            &Coords3D { points },
        );
        Ok(Self::from_mol_block(&block)?.with_given(Ok(geometry)))
    }
}
