use nalgebra::Point3;

use crate::error::check_size;
use crate::limits::{MAX_ATOMS, MIN_DISTANCE};
use crate::{Error, Result};

/// The symbol of the element with this atomic number.
pub fn element_symbol(atomic_number: u8) -> Option<&'static str> {
    chematic_core::Element::from_atomic_number(atomic_number).map(|element| element.symbol())
}

/// Atoms in space, in ångström, with no bonds. No two coincide, and every coordinate is finite.
#[derive(Debug, Clone, PartialEq)]
pub struct Geometry {
    atomic_numbers: Vec<u8>,
    positions: Vec<Point3<f64>>,
}

impl Geometry {
    /// Checks one position for each atomic number. Arrays `[x, y, z]` serve as positions too.
    pub fn new(
        atomic_numbers: Vec<u8>,
        positions: impl IntoIterator<Item = impl Into<Point3<f64>>>,
    ) -> Result<Self> {
        let positions: Vec<Point3<f64>> = positions.into_iter().map(Into::into).collect();
        let invalid = |reason| Err(Error::Geometry { reason });
        if atomic_numbers.is_empty() {
            return Err(Error::Empty);
        }
        check_size("atoms", atomic_numbers.len(), MAX_ATOMS)?;
        if positions.len() != atomic_numbers.len() {
            let (atoms, positions) = (atomic_numbers.len(), positions.len());
            return invalid(format!("{atoms} atoms have {positions} positions"));
        }
        for (atom, (&number, position)) in atomic_numbers.iter().zip(&positions).enumerate() {
            if element_symbol(number).is_none() {
                return invalid(format!("atom {} has atomic number {number}", atom + 1));
            }
            if !position.iter().all(|coordinate| coordinate.is_finite()) {
                return invalid(format!("atom {} is at {position}", atom + 1));
            }
            for (other, earlier) in positions[..atom].iter().enumerate() {
                let distance = nalgebra::distance(position, earlier);
                if distance < MIN_DISTANCE {
                    let (first, second) = (other + 1, atom + 1);
                    return Err(Error::CoincidentAtoms { first, second, distance });
                }
            }
        }
        Ok(Self { atomic_numbers, positions })
    }

    /// The number of atoms, at least one.
    pub fn num_atoms(&self) -> usize {
        self.positions.len()
    }

    /// Each atom's atomic number.
    pub fn atomic_numbers(&self) -> &[u8] {
        &self.atomic_numbers
    }

    /// Each atom's position in ångström.
    pub fn positions(&self) -> &[Point3<f64>] {
        &self.positions
    }
}
