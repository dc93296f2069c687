use std::assert_matches;

use solv_graph::{Error, Geometry, Molecule, Pattern, RadiusGraph};

use crate::molecule;

#[test]
fn each_refusal_names_its_cause() {
    let cases = [
        ("", "no atoms"),
        ("C(C)(C)(C)(C)C", "valence"),
        ("c1cccc1", "aromatic ring"),
        ("CC(=O)[O-].[Na+]", "salt"),
        ("CCO[Na]", "salt"),
        ("C[N+](C)(C)C", "ion of charge +1"),
        ("CCO.O", "mixture of 2"),
        ("[CH3]", "radical"),
        ("C[O]", "radical"),
        ("*CC", "wildcard"),
        ("CO 2", "not valid SMILES"),
        ("C(C", "not valid SMILES"),
        ("O=C1CC[C@@H]2CO[C@@H]1O2", "impossible stereochemistry"),
        (&"C".repeat(200), "602 atoms, and the limit is 500"),
        (&"C1CC1".repeat(33), "33 rings"),
        (&"C".repeat(100_000), "bytes of SMILES"),
    ];
    for (smiles, cause) in cases {
        let message = Molecule::from_smiles(smiles).unwrap_err().to_string();
        assert!(message.contains(cause), "{smiles}: {message}");
    }
}

#[test]
fn drawing_conventions_do_not_change_identity() {
    let pairs = [
        ("C[S+](C)[O-]", "CS(C)=O"),
        ("C[S+2](C)([O-])[O-]", "CS(C)(=O)=O"),
        ("[O-][P+](C)(C)C", "CP(C)(C)=O"),
        ("CN(=O)=O", "C[N+](=O)[O-]"),
        ("[CH3:1][OH:2]", "CO"),
        (" OC\n", "CO"),
    ];
    for (drawn, canonical) in pairs {
        assert_eq!(molecule(drawn).smiles(), canonical);
    }
}

#[test]
fn stereo_is_dropped_in_two_steps() {
    let full = molecule("[2H]O[C@H](C)/C=C/C");
    assert_eq!(full.achiral(), molecule("[2H]OC(C)/C=C/C"));
    assert_eq!(full.flat(), molecule("OC(C)C=CC"));
}

#[test]
fn a_long_chain_gets_a_conformer() {
    let stearoyl = format!("OC(=O){}", "C".repeat(17));
    let tristearin = molecule(&format!("C({stearoyl})(C{stearoyl})C{stearoyl}"));
    assert_eq!(tristearin.geometry().unwrap().num_atoms(), 173);
}

#[test]
fn the_seed_decides_the_conformer() {
    let hexane = molecule("CCCCCC");
    assert_eq!(hexane.conformer(u32::MAX), hexane.conformer(u32::MAX));
    assert_ne!(hexane.conformer(1), hexane.conformer(2));
}

#[test]
fn a_runaway_pattern_is_an_error() {
    let fused = molecule("c1cc2ccc3ccc4ccc5ccc6ccc1c1c2c3c4c5c61");
    assert!(Pattern::new("*.*.*.*.*.*.*.*").unwrap().matches(&fused).is_err());
    assert_matches!(Pattern::new("[C"), Err(Error::Syntax { format: "SMARTS", .. }));
}

#[test]
fn bad_geometries_and_cutoffs_are_refused() {
    assert!(Geometry::new(vec![0], [[0.0; 3]]).is_err());
    assert!(Geometry::new(vec![1], [[f64::NAN; 3]]).is_err());
    assert!(Geometry::new(vec![1, 1], [[0.0; 3]]).is_err());
    let argon = Geometry::new(vec![18], [[0.0; 3]]).unwrap();
    assert!(RadiusGraph::new(&argon, f64::NAN).is_err());
    assert_eq!(RadiusGraph::new(&argon, 5.0).unwrap().num_edges(), 0);
}

#[test]
fn an_octahedron_gets_no_conformer_rather_than_a_crushed_one() {
    assert_matches!(molecule("FS(F)(F)(F)(F)F").geometry(), Err(Error::NoConformer { .. }));
    assert!(molecule("FP(F)(F)(F)F").geometry().is_ok());
}
