//! The default features.

use std::sync::LazyLock;

use solv_graph::{
    Block, Concat, Descriptors, Features, Featurizer, Molecule, MorganCounts, Pattern,
    featurize_each,
};

/// The features of the bundled model: [`SolventDescriptors`], and Morgan counts of radius 1 and 2.
pub fn default_featurizer() -> Concat {
    let morgan = |radius| MorganCounts::new(radius).expect("radii up to 3 are supported");
    SolventDescriptors.concat(morgan(1)).concat(morgan(2))
}

/// RDKit's descriptors, and the same per molecular volume, since a solvent parameter is intensive:
/// it depends on how densely a liquid holds its polar groups, not on how many a molecule has.
///
/// | Block | Columns |
/// |---|---|
/// | `descriptors` | RDKit's 217, with the logarithm of `Ipc` |
/// | `per_volume` | the root of each count and surface area per McGowan volume |
/// | `physical` | twelve quantities with a direct bearing on cohesion, such as refractivity per volume |
/// | `charges` | extreme Gasteiger charges, and how much charge is separated per volume |
/// | `composition` | the root of the atoms of each element, and of aromatic atoms, per volume |
///
/// Enantiomers get the same row. An element with no McGowan volume is outside the domain.
#[derive(Debug, Clone, Copy, Default)]
pub struct SolventDescriptors;

const PHYSICAL_PER_VOLUME: [&str; 4] = ["MolMR", "MolWt", "TPSA", "MolLogP"];
const PHYSICAL_ROOT_PER_VOLUME: [&str; 3] = ["NumHDonors", "NHOHCount", "NumHAcceptors"];
const PHYSICAL_AS_GIVEN: [&str; 3] = ["MaxPartialCharge", "MinPartialCharge", "FractionCSP3"];

/// Bromine and iodine are too rare to be counted apart.
const ELEMENTS: [&[u8]; 8] = [&[1], &[6], &[7], &[8], &[9], &[16], &[17], &[35, 53]];

static AROMATIC_ATOM: LazyLock<Pattern> =
    LazyLock::new(|| Pattern::new("a").expect("the pattern is valid"));

/// The descriptors that grow with the molecule.
static EXTENSIVE: LazyLock<Vec<usize>> = LazyLock::new(|| {
    let is_extensive = |name: &str| {
        ["fr_", "Num"].iter().any(|start| name.starts_with(start))
            || ["Count", "VSA", "TPSA", "ASA"].iter().any(|part| name.contains(part))
    };
    (0..Descriptors::NAMES.len())
        .filter(|&column| is_extensive(Descriptors::NAMES[column]))
        .collect()
});

impl Featurizer for SolventDescriptors {
    fn identity(&self) -> String {
        format!("solvent-descriptors/1({})", Descriptors.identity())
    }

    fn blocks(&self) -> Vec<Block> {
        vec![
            Block::continuous("descriptors", Descriptors::NAMES.len()),
            Block::continuous("per_volume", EXTENSIVE.len()),
            Block::continuous("physical", 12),
            Block::continuous("charges", 6),
            Block::continuous("composition", ELEMENTS.len() + 1),
        ]
    }

    fn featurize(&self, molecules: &[Molecule]) -> Vec<solv_graph::Result<Features>> {
        featurize_each(molecules, |molecule| describe(&molecule.achiral()))
    }
}

fn describe(molecule: &Molecule) -> solv_graph::Result<Features> {
    let atoms = molecule.atomic_numbers();
    let count = |elements: &[u8]| atoms.iter().filter(|atom| elements.contains(atom)).count();
    let aromatic_atoms = AROMATIC_ATOM.matches(molecule)?.len();
    let descriptors = Descriptors::of(molecule);
    let columns = || Descriptors::NAMES.iter().zip(&descriptors);
    let named =
        |wanted: &str| columns().find(|(name, _)| **name == wanted).map_or(f64::NAN, |c| *c.1);
    let (volume, in_domain) = mcgowan_volume(molecule);
    let root_density = |amount: f64| (amount.abs() / volume).sqrt().copysign(amount);

    // Ipc spans dozens of orders of magnitude.
    let tamed = columns().map(|(&name, &value)| if name == "Ipc" { value.ln_1p() } else { value });
    let values = tamed
        .chain(EXTENSIVE.iter().map(|&column| root_density(descriptors[column])))
        .chain(PHYSICAL_PER_VOLUME.map(|name| named(name) / volume))
        .chain(PHYSICAL_ROOT_PER_VOLUME.map(|name| root_density(named(name))))
        .chain(PHYSICAL_AS_GIVEN.map(named))
        .chain([volume.ln(), volume.sqrt().recip()])
        .chain(charge_features(molecule, &atoms, volume))
        .chain(
            ELEMENTS.map(count).into_iter().chain([aromatic_atoms]).map(|n| root_density(n as f64)),
        );
    Ok(Features { values: values.collect(), in_domain })
}

fn charge_features(molecule: &Molecule, atoms: &[u8], volume: f64) -> [f64; 6] {
    let charges = molecule.partial_charges();
    if !charges.iter().all(|charge| charge.is_finite()) {
        return [f64::NAN; 6];
    }
    let gaps: Vec<_> =
        molecule.bonds().iter().map(|&[a, b]| (charges[a] - charges[b]).abs()).collect();
    let on_hydrogen = charges.iter().zip(atoms).filter(|&(_, &atom)| atom == 1).map(|(&q, _)| q);
    let highest = |values: &[f64]| values.iter().copied().fold(0.0, f64::max);
    let density = |values: &[f64]| (values.iter().map(|v| v * v).sum::<f64>() / volume).sqrt();
    [
        on_hydrogen.fold(0.0, f64::max),
        charges.iter().copied().fold(0.0, f64::min),
        highest(&charges),
        density(&charges),
        density(&gaps),
        highest(&gaps),
    ]
}

/// McGowan's characteristic volume in cm³/mol, and whether every element has an increment.
fn mcgowan_volume(molecule: &Molecule) -> (f64, bool) {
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
