use std::assert_matches;

use solv_graph::{Error, Geometry, Molecule, SdfReader, limits};

use crate::golden::RDKIT;
use crate::molecule;

fn mol_block(dimension: &str, atoms: &[(&str, [f64; 3])], bonds: &[[usize; 2]]) -> String {
    let mut block = format!("title\n     solv           {dimension}\n\n");
    block += &format!("{:3}{:3}  0  0  0  0  0  0  0  0999 V2000\n", atoms.len(), bonds.len());
    for (symbol, [x, y, z]) in atoms {
        block += &format!("{x:10.4}{y:10.4}{z:10.4} {symbol:<3} 0  0  0  0  0  0\n");
    }
    for [a, b] in bonds {
        block += &format!("{a:3}{b:3}  1  0\n");
    }
    block + "M  END\n"
}

const FLAT_WATER: [(&str, [f64; 3]); 3] =
    [("H", [0.75, 0.5, 0.0]), ("O", [0.0; 3]), ("H", [-0.75, 0.5, 0.0])];

#[test]
fn planar_3d_coordinates_are_used_as_given_and_a_drawing_is_not() {
    let read = |dimension| {
        let block = mol_block(dimension, &FLAT_WATER, &[[1, 2], [2, 3]]);
        Molecule::from_mol_block(&block).unwrap().geometry().unwrap()
    };
    assert_eq!(read("3D"), Geometry::new(vec![1, 8, 1], FLAT_WATER.map(|atom| atom.1)).unwrap());
    assert_eq!(read("2D"), molecule("O").geometry().unwrap());
}

#[test]
fn heavy_atoms_alone_give_a_molecule_but_no_geometry() {
    let block = mol_block("3D", &[("C", [0.0; 3]), ("O", [0.8; 3])], &[[1, 2]]);
    let methanol = Molecule::from_mol_block(&block).unwrap();
    assert_eq!(methanol.smiles(), "CO");
    assert_eq!(methanol.geometry(), Err(Error::MissingHydrogens { missing: 4 }));
    assert_eq!(methanol.conformer(1).unwrap().num_atoms(), 6);
}

#[test]
fn coincident_atoms_are_named() {
    let block = mol_block("3D", &[("C", [1.0; 3]), ("O", [1.01; 3])], &[[1, 2]]);
    let error = Molecule::from_mol_block(&block).unwrap_err();
    assert_matches!(error, Error::CoincidentAtoms { first: 1, second: 2, .. });
}

#[test]
fn xyz_of_a_radical_is_refused() {
    let methyl = "4\n\nC 0 0 0\nH 1.08 0 0\nH -0.54 0.94 0\nH -0.54 -0.94 0\n";
    assert!(Molecule::from_xyz(methyl).unwrap_err().to_string().contains("radical"));
    assert_eq!(Geometry::from_xyz(methyl).unwrap().num_atoms(), 4);
}

#[test]
fn a_bad_sdf_record_spoils_no_other() {
    let (first, last) = (&RDKIT.cases[1], &RDKIT.cases[3]);
    let text = format!(
        "{}> <Name> (1)\nwood alcohol\n\n$$$$\nbroken\n$$$$\n{}",
        first.conformer, last.conformer
    );
    for text in [text.replace('\n', "\r\n"), format!("{text}$$$$\n\n"), text] {
        let records: Vec<_> = SdfReader::new(text.as_bytes()).map(Result::unwrap).collect();
        assert_eq!(records.len(), 3);
        assert_eq!(records[0].molecule().unwrap().smiles(), first.smiles);
        assert_eq!(records[0].fields(), [("Name", "wood alcohol".into())]);
        assert_eq!(records[1].title(), "broken");
        assert!(records[1].molecule().is_err());
        assert_eq!(records[2].molecule().unwrap().smiles(), last.smiles);
    }
}

#[test]
fn an_endless_sdf_record_is_refused() {
    let records: Vec<_> = SdfReader::new(std::io::BufReader::new(std::io::repeat(b'x'))).collect();
    assert_matches!(records[..], [Err(Error::TooLarge { limit: limits::MAX_RECORD_BYTES, .. })]);
}

#[test]
fn drawings_are_svg() {
    let svg = molecule("CCOC(=O)[C@H](C)O").to_svg();
    assert!(svg.contains("<svg") && svg.trim_end().ends_with("</svg>"));
    assert_ne!(svg, molecule("CCOC(=O)[C@@H](C)O").to_svg(), "wedges tell enantiomers apart");
}
