//! The features behind the bundled models' structure token.

use std::sync::LazyLock;

use solv_graph::{Block, Descriptors, Features, Featurizer, Molecule, Pattern, featurize_each};

/// Fast features of a liquid's molecule, which stand where the paper has ChemBERTa.
///
/// | Block | Columns |
/// |---|---|
/// | `bulk` | its size, and its mass, refractivity, polar area, donors and elements per heavy atom |
/// | `groups` | which of 20 functional groups it has, in place of the paper's class of solvent |
/// | `descriptors` | RDKit's 217, each as its inverse hyperbolic sine |
///
/// Enantiomers get the same row.
#[derive(Debug, Clone, Copy, Default)]
pub struct LiquidDescriptors;

const AS_GIVEN: [&str; 4] = ["MolLogP", "FractionCSP3", "MaxPartialCharge", "MinPartialCharge"];
const PER_HEAVY_ATOM: [&str; 4] = ["MolWt", "MolMR", "TPSA", "RingCount"];
const ELEMENTS: [&[u8]; 6] = [&[1], &[7], &[8], &[9], &[17, 35, 53], &[15, 16]];
/// Two sizes, two measures of donors, and the aromatic share.
const OTHER_BULK: usize = 5;

const GROUPS: [&str; 20] = [
    "[CX4]",                         // saturated carbon
    "c",                             // arene
    "n",                             // aromatic nitrogen
    "C=C",                           // alkene
    "F",                             // fluorine
    "[Cl,Br,I]",                     // heavier halogen
    "[OX2;!H0;!$(OC=O)]",            // alcohol, phenol or water
    "[OX2;!H0][#6]~[#6]~[O,F,Cl]",   // activated alcohol
    "[OX2H0;!$(OC=O)]",              // ether
    "[CX3;!$(C[O,N,S])]=O",          // ketone or aldehyde
    "[CX3](=O)[OX2H0]",              // ester
    "[CX3](=O)[OX2H]",               // acid
    "[NX3][C,P,S]=O",                // amide
    "[NX3;!$(N*=O);!$(N=O);!$(Na)]", // aliphatic amine
    "[NX3;!$(N=O)]a",                // aniline
    "[#7;!H0]",                      // N-H
    "C#N",                           // nitrile
    "[N+](=O)[O-]",                  // nitro
    "[S,P]=O",                       // sulfoxide, sulfone or phosphoryl
    "[#16;X1,X2]",                   // divalent sulfur
];

fn pattern(smarts: &str) -> Pattern {
    Pattern::new(smarts).expect("the pattern is valid")
}

static GROUP_PATTERNS: LazyLock<[Pattern; 20]> = LazyLock::new(|| GROUPS.map(pattern));
static DONOR: LazyLock<Pattern> = LazyLock::new(|| pattern("[#7,#8;!H0]"));
static AROMATIC_ATOM: LazyLock<Pattern> = LazyLock::new(|| pattern("a"));

impl Featurizer for LiquidDescriptors {
    fn identity(&self) -> String {
        format!("liquid-descriptors/1({})", Descriptors.identity())
    }

    fn blocks(&self) -> Vec<Block> {
        let bulk = OTHER_BULK + AS_GIVEN.len() + PER_HEAVY_ATOM.len() + ELEMENTS.len();
        vec![
            Block::continuous("bulk", bulk),
            Block::counts("groups", GROUPS.len()),
            Block::continuous("descriptors", Descriptors::NAMES.len()),
        ]
    }

    fn featurize(&self, molecules: &[Molecule]) -> Vec<solv_graph::Result<Features>> {
        featurize_each(molecules, |molecule| describe(&molecule.achiral()))
    }
}

fn describe(molecule: &Molecule) -> solv_graph::Result<Features> {
    let (atoms, descriptors) = (molecule.atomic_numbers(), Descriptors::of(molecule));
    let count =
        |elements: &[u8]| atoms.iter().filter(|atom| elements.contains(atom)).count() as f64;
    let heavy = (atoms.len() as f64 - count(&[1])).max(1.0);
    let donors = DONOR.matches(molecule)?.len() as f64;
    let aromatic = AROMATIC_ATOM.matches(molecule)?.len() as f64;

    let other: [f64; OTHER_BULK] = [
        heavy.ln(),
        named(&descriptors, "LabuteASA").ln(),
        donors.min(1.0),
        donors / heavy,
        aromatic / heavy,
    ];
    let mut values = other.to_vec();
    values.extend(AS_GIVEN.map(|name| named(&descriptors, name)));
    values.extend(PER_HEAVY_ATOM.map(|name| named(&descriptors, name) / heavy));
    values.extend(ELEMENTS.map(|elements| count(elements) / heavy));
    for group in GROUP_PATTERNS.iter() {
        values.push(f64::from(group.is_in(molecule)?));
    }
    values.extend(descriptors.iter().map(|value| value.asinh()));
    Ok(Features::new(values))
}

/// One of [`Descriptors::of`], by RDKit's name.
pub(crate) fn named(descriptors: &[f64], name: &str) -> f64 {
    let column = Descriptors::NAMES.iter().position(|&known| known == name);
    descriptors[column.expect("RDKit has this descriptor")]
}
