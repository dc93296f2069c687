//! The size of a molecule, by which its other features become intensive.

use solv_graph::Molecule;

/// McGowan's characteristic volume in cm³/mol, and whether every element has an increment.
pub(super) fn mcgowan_volume(molecule: &Molecule) -> (f64, bool) {
    const PER_BOND: f64 = 6.56;
    const TYPICAL_HEAVY_ATOM: f64 = 30.0;
    let increment = |atomic_number: &u8| match atomic_number {
        1 => Some(8.71),
        5 => Some(18.31),
        6 => Some(16.35),
        7 => Some(14.39),
        8 => Some(12.43),
        9 => Some(10.48),
        14 => Some(26.83),
        15 => Some(24.87),
        16 => Some(22.91),
        17 => Some(20.95),
        34 => Some(27.81),
        35 => Some(26.21),
        53 => Some(34.53),
        _ => None,
    };
    let atoms = molecule.atomic_numbers();
    let bonds = atoms.len() - 1 + molecule.ring_count();
    let sum: f64 = atoms.iter().map(|atom| increment(atom).unwrap_or(TYPICAL_HEAVY_ATOM)).sum();
    (sum - PER_BOND * bonds as f64, atoms.iter().all(|atom| increment(atom).is_some()))
}

#[cfg(test)]
mod tests {
    #[test]
    fn volumes_equal_abrahams_solute_descriptor() {
        for (smiles, published) in
            [("O", 16.73), ("CO", 30.82), ("c1ccccc1", 71.64), ("ClC(Cl)Cl", 61.67)]
        {
            let (volume, _) = super::mcgowan_volume(&smiles.parse().unwrap());
            approx::assert_abs_diff_eq!(volume, published, epsilon = 0.01);
        }
    }
}
