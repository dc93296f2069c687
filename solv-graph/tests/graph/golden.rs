//! Against RDKit's answers, stored by `tools/references/graph.py`.

use std::sync::LazyLock;

use approx::relative_eq;
use serde::Deserialize;
use solv_graph::{Descriptors, Featurizer, Geometry, Molecule, MorganCounts, Pattern};

use crate::molecule;

#[derive(Deserialize)]
pub struct Reference {
    names: Vec<String>,
    smarts: Vec<String>,
    pub cases: Vec<Case>,
}

#[derive(Deserialize)]
pub struct Case {
    pub smiles: String,
    spellings: Vec<String>,
    flat: String,
    descriptors: Vec<Option<f64>>,
    charges: Vec<f64>,
    bonds: Vec<[usize; 2]>,
    morgan: [Vec<(usize, f64)>; 2],
    matches: Vec<usize>,
    drawing: String,
    v3000: String,
    pub conformer: String,
    xyz: String,
}

pub static RDKIT: LazyLock<Reference> =
    LazyLock::new(|| serde_json::from_str(include_str!("../data/rdkit.json")).unwrap());

#[test]
fn every_spelling_has_rdkits_canonical_smiles() {
    for case in &RDKIT.cases {
        for spelling in &case.spellings {
            assert_eq!(molecule(spelling).smiles(), case.smiles, "{spelling}");
        }
        assert_eq!(molecule(&case.smiles).flat().smiles(), case.flat);
    }
}

#[test]
fn descriptors_match() {
    assert_eq!(Descriptors::NAMES, RDKIT.names);
    for case in &RDKIT.cases {
        let ours = Descriptors::of(&molecule(&case.spellings[0]));
        for ((name, ours), theirs) in RDKIT.names.iter().zip(ours).zip(&case.descriptors) {
            let agrees = theirs.map_or(!ours.is_finite(), |theirs| {
                relative_eq!(ours, theirs, epsilon = 1e-6, max_relative = 1e-6)
            });
            assert!(agrees, "{name} of {}: {ours} against {theirs:?}", case.smiles);
        }
    }
}

#[test]
fn bonds_and_charges_match() {
    let unordered = |bonds: &[[usize; 2]]| -> std::collections::BTreeSet<_> {
        bonds.iter().map(|&[a, b]| (a.min(b), a.max(b))).collect()
    };
    for case in &RDKIT.cases {
        let molecule = molecule(&case.spellings[2]);
        assert_eq!(unordered(&molecule.bonds()), unordered(&case.bonds), "{molecule}");
        approx::assert_abs_diff_eq!(molecule.partial_charges()[..], case.charges, epsilon = 1e-7);
    }
}

#[test]
fn morgan_counts_match() {
    for case in &RDKIT.cases {
        for (radius, expected) in (1..).zip(&case.morgan) {
            let mut rows = MorganCounts::new(radius).unwrap().featurize(&[molecule(&case.smiles)]);
            let counts = rows.remove(0).unwrap().values.into_iter().enumerate();
            let nonzero: Vec<_> = counts.filter(|&(_, count)| count != 0.0).collect();
            assert_eq!(&nonzero, expected, "{}", case.smiles);
        }
    }
}

#[test]
fn smarts_counts_match() {
    for case in &RDKIT.cases {
        let molecule = molecule(&case.smiles);
        for (smarts, &expected) in RDKIT.smarts.iter().zip(&case.matches) {
            let pattern = Pattern::new(smarts).unwrap();
            assert_eq!(pattern.matches(&molecule).unwrap().len(), expected, "{smarts} {molecule}");
            assert_eq!(pattern.is_in(&molecule).unwrap(), expected > 0);
        }
    }
}

#[test]
fn conformers_match() {
    for case in &RDKIT.cases {
        let ours = molecule(&case.spellings[1]).geometry().unwrap();
        let theirs = Geometry::from_xyz(&case.xyz).unwrap();
        assert_eq!(ours.atomic_numbers(), theirs.atomic_numbers());
        for (a, b) in ours.positions().iter().zip(theirs.positions()) {
            assert!((a - b).norm() < 5e-3, "{}: {a} against {b}", case.smiles);
        }
    }
}

#[test]
fn files_give_the_same_molecule() {
    for case in &RDKIT.cases {
        for block in [&case.drawing, &case.v3000] {
            assert_eq!(Molecule::from_mol_block(block).unwrap().smiles(), case.smiles);
        }
        // Coordinates settle the stereocentres that a SMILES leaves open.
        let in_space = [Molecule::from_mol_block(&case.conformer), Molecule::from_xyz(&case.xyz)];
        for read in in_space.map(|read| read.unwrap_or_else(|e| panic!("{}: {e}", case.smiles))) {
            let comparable = if case.smiles.contains('@') { read } else { read.achiral() };
            assert_eq!(comparable.smiles(), case.smiles);
        }
    }
}
