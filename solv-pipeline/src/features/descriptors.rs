//! Features of the 2D structure.

use std::sync::LazyLock;

use solv_graph::{Block, Descriptors, Features, Featurizer, Molecule, Pattern, featurize_each};

use super::volume::mcgowan_volume;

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
