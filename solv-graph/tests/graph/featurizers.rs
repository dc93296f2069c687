use solv_graph::{
    Block, Descriptors, Error, Features, Featurizer, Molecule, MorganCounts, Result, featurize_each,
};

use crate::molecule;

/// Counts atoms, fails on rings, and knows no sulfur.
struct Picky {
    declared_width: usize,
}

impl Featurizer for Picky {
    fn identity(&self) -> String {
        "picky".into()
    }

    fn blocks(&self) -> Vec<Block> {
        vec![Block::continuous("atoms", self.declared_width)]
    }

    fn featurize(&self, molecules: &[Molecule]) -> Vec<Result<Features>> {
        featurize_each(molecules, |molecule| {
            if molecule.ring_count() > 0 {
                return Err(Error::Featurizer {
                    featurizer: "picky".into(),
                    reason: "ring".into(),
                });
            }
            let atoms = molecule.atomic_numbers();
            let values = vec![atoms.len() as f64].into();
            Ok(Features { values, in_domain: !atoms.contains(&16) })
        })
    }
}

#[test]
fn concatenation_keeps_rows_aligned_past_an_error() {
    let joined = Picky { declared_width: 1 }.concat(Descriptors);
    assert_eq!(joined.identity(), format!("picky + {}", Descriptors.identity()));
    let molecules = ["CO", "C1CC1", "CS"].map(molecule);
    let rows = joined.featurize(&molecules);
    assert!(rows[1].is_err());
    for (row, in_domain) in [(0, true), (2, false)] {
        let features = rows[row].as_ref().unwrap();
        assert_eq!(features.in_domain, in_domain);
        assert_eq!(features.values[0], 6.0);
        assert_eq!(features.values.to_vec()[1..], Descriptors::of(&molecules[row]));
    }
}

#[test]
fn a_wrong_width_is_an_error() {
    let joined = Picky { declared_width: 2 }.concat(MorganCounts::new(1).unwrap());
    let error = joined.featurize(&[molecule("CO")]).remove(0).unwrap_err();
    assert_eq!(error.to_string(), "picky: it declares 2 columns and gave 1");
}

#[test]
fn a_failure_can_become_an_undefined_row_outside_the_domain() {
    let lenient = Picky { declared_width: 1 }.or_undefined();
    let rows = lenient.featurize(&["C1CC1", "CO"].map(molecule));
    let [ring, methanol] = [0, 1].map(|row| rows[row].as_ref().unwrap());
    assert!(ring.values[0].is_nan() && !ring.in_domain);
    assert!(methanol.values[0] == 6.0 && methanol.in_domain);
}
