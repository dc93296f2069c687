//! Text that is meant to break a parser. Each is refused, or gets through every later step.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use solv_graph::{Descriptors, Featurizer, Molecule, MorganCounts};

/// Whether `smiles` was accepted.
fn survives(smiles: &str) -> bool {
    let Ok(molecule) = Molecule::from_smiles(smiles) else { return false };
    assert_eq!(Molecule::from_smiles(molecule.smiles()).as_ref(), Ok(&molecule), "{smiles}");
    let featurizer = Descriptors.concat(MorganCounts::new(3).unwrap());
    let row = featurizer.featurize(std::slice::from_ref(&molecule)).remove(0).unwrap();
    assert_eq!(row.values.len(), featurizer.width());
    if let Ok(geometry) = molecule.geometry() {
        assert_eq!(geometry.atomic_numbers(), molecule.atomic_numbers());
    }
    true
}

#[test]
fn extreme_text_is_refused() {
    let cases = [
        "(".repeat(3000),
        format!("{}C{}", "C(".repeat(1000), ")".repeat(1000)),
        format!("C{}", "1".repeat(3001)),
        format!("[{}C]", "9".repeat(30)),
        format!("[CH{}]", "9".repeat(30)),
        format!("[C{}]", "+".repeat(300)),
        "[C+128]".into(),
        "[C-128]".into(),
        "C%(4294967296)".into(),
        "C11".into(),
        "C12C12".into(),
        "C\0C".into(),
        "С".into(),
        ".".repeat(1000),
    ];
    for smiles in cases {
        assert!(!survives(&smiles), "{smiles}");
    }
}

/// Symmetry makes the search for a canonical order branch, and cages have many paths and rings.
#[test]
fn symmetric_trees_and_cages_are_described() {
    let tree = |depth| (0..depth).fold("F".to_owned(), |arm, _| format!("C({arm})({arm}){arm}"));
    let cases = [
        format!("F{}", tree(3)),
        format!("F{}F", "C(F)(F)".repeat(40)),
        "C12C3C4C5C1C6C7C2C8C3C9C4C%10C5C6C%11C7C8C9C%10%11".into(),
        "c12c3c4c5c1c1c6c7c2c2c8c3c3c9c4c4c%10c5c5c1c1c6c6c%11c7c2c2c7c8c3c3c8c9c4c4c9c%10c5c5c1c1\
         c6c6c%11c2c2c7c3c3c8c4c4c9c5c1c1c6c2c3c41"
            .into(),
        format!("C1{}C1", "C".repeat(58)),
    ];
    for smiles in cases {
        assert!(survives(&smiles), "{smiles}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_bracket_atom_is_refused_or_described(
        smiles in r"C?\[[0-9]{0,3}(C|N|S|P|B|H|Se|Xe|Fe|Og|c|n|se)@{0,2}(H[0-9]?)?[+-]?\](=?[CFO]|\(F\)){0,4}",
    ) {
        survives(&smiles);
    }

    #[test]
    fn a_damaged_xyz_file_is_an_error_or_a_valid_molecule(
        place in any::<prop::sample::Index>(),
        damage in "[ -~é\n]{0,3}|1e300|NaN|99999999999",
    ) {
        let mut text = "3\nwater\nO 0.0 0.0 0.0\nH 0.96 0.0 0.0\nH -0.24 0.93 0.0\n".to_owned();
        let start = place.index(text.len());
        text.replace_range(start..=start, &damage);
        if let Ok(molecule) = Molecule::from_xyz(&text) {
            prop_assert!(survives(molecule.smiles()));
        }
    }
}
