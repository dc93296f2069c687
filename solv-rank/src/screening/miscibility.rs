//! A cautious rule of thumb for whether two liquids mix in all proportions.

use std::sync::LazyLock;

use solv_data::{Compound, Property};
use solv_graph::Pattern;

use crate::{Result, Sphere};

/// Past this Ra, in MPa^½, polar liquids such as NMP no longer mix with alkanes.
const MAX_DISTANCE: f64 = 14.5;
/// A small alcohol hides its hydroxyl groups in clusters: ethanol mixes with heptane, at Ra 21.
const MAX_DISTANCE_FROM_ALCOHOL: f64 = 22.0;
/// Formic acid is more polar than its Hansen parameters say, and separates from aromatics.
const MAX_DISTANCE_FROM_ACID: f64 = 10.0;
const MAX_SMALL_CARBONS: usize = 5;

static GROUPS: LazyLock<[Pattern; 3]> = LazyLock::new(|| {
    let base = "[$([NX3;!$(N~[#6,S,P]=,#[O,S,N]);!$(Nc);!$(N~O)]),$([nX2]),$([NX2]=CN)]";
    ["[OH][CX4]", "[OH][C,S,P]=O", base]
        .map(|smarts| Pattern::new(smarts).expect("the pattern is valid"))
});

/// What decides whether a liquid mixes with others.
///
/// Two liquids are taken to mix if their Hansen distance is small. Water, which that distance
/// describes badly, is taken to mix only with small, polar, hydrogen-bonding molecules; a
/// fluorocarbon only with another; and an acid never with a base. The rule errs towards "no".
#[derive(Debug, Clone, Copy)]
pub struct Miscibility {
    hansen: [f64; 3],
    is_water: bool,
    mixes_with_water: bool,
    is_small_alcohol: bool,
    is_fluorous: bool,
    is_acid: bool,
    is_base: bool,
}

impl Miscibility {
    /// Looks at the structure and solvent parameters of `compound`.
    pub fn of(compound: &Compound) -> Result<Self> {
        let value = |property| Result::<_>::Ok(super::space::value(compound, property)?.mean);
        let hansen =
            [value(Property::HansenD)?, value(Property::HansenP)?, value(Property::HansenH)?];
        let molecule = compound.molecule()?;
        let atoms = molecule.atomic_numbers();
        let [hydrogens, carbons, fluorines] =
            [1, 6, 9].map(|z| atoms.iter().filter(|&&a| a == z).count());
        let [is_alcohol, is_acid, is_base] =
            GROUPS.each_ref().map(|group| group.is_in(&molecule).map_err(solv_data::Error::from));
        let is_small = carbons <= MAX_SMALL_CARBONS;
        Ok(Self {
            hansen,
            is_water: compound.flat_smiles() == "O",
            mixes_with_water: is_small
                && hansen[2] >= 6.0
                && value(Property::Permittivity)? >= 19.0
                && value(Property::DonorNumber)? >= 10.0,
            is_small_alcohol: is_small && is_alcohol? && hydrogens + carbons + 1 == atoms.len(),
            is_fluorous: fluorines >= 8 && fluorines > 2 * hydrogens,
            is_acid: is_acid?,
            is_base: is_base?,
        })
    }

    /// Whether the two are likely to mix in all proportions at room temperature, without forming a salt.
    pub fn mixes_with(&self, other: &Self) -> bool {
        let forms_salt = (self.is_acid && other.is_base) || (self.is_base && other.is_acid);
        if forms_salt || self.is_fluorous != other.is_fluorous {
            return false;
        }
        if self.is_water || other.is_water {
            return self.mixes_with_water && other.mixes_with_water;
        }
        let has_alcohol = self.is_small_alcohol || other.is_small_alcohol;
        let radius = match (has_alcohol, self.is_acid || other.is_acid) {
            (true, _) => MAX_DISTANCE_FROM_ALCOHOL,
            (false, true) => MAX_DISTANCE_FROM_ACID,
            (false, false) => MAX_DISTANCE,
        };
        Sphere { centre: self.hansen, radius }.red(other.hansen) <= 1.0
    }
}
