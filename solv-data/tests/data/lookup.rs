use std::assert_matches;

use solv_data::{Error, Reading};

use crate::CATALOGUE;

fn name(query: &str) -> &'static str {
    CATALOGUE.compound(query).unwrap_or_else(|error| panic!("{error}")).name()
}

fn refusal(query: &str) -> String {
    CATALOGUE.resolve(query).unwrap_err().to_string()
}

#[test]
fn names_abbreviations_cas_numbers_and_smiles() {
    let cases = [
        ("NMP", "N-Methyl-2-pyrrolidone"),
        ("DMSO", "Dimethyl sulfoxide"),
        ("dcm", "Dichloromethane"),
        ("Cyrene", "Cyrene"),
        ("  ETHYL   acetate ", "Ethyl acetate"),
        ("Γ‐valerolactone", "gamma-Valerolactone"),
        ("N, N-dimethylformamide", "N,N-Dimethylformamide"),
        ("68-12-2", "N,N-Dimethylformamide"),
        ("000068-12-2", "N,N-Dimethylformamide"),
        ("OCC", "Ethanol"),
        ("C=C(C)[C@H]1CC=C(C)CC1", "Limonene"),
    ];
    for (query, expected) in cases {
        assert_eq!(name(query), expected);
    }
}

#[test]
fn every_name_finds_its_own_compound() {
    for compound in CATALOGUE.compounds().iter().step_by(5) {
        let synonyms = compound.synonyms().iter().map(String::as_str);
        for query in synonyms.chain([compound.name()]).chain(compound.cas()) {
            assert_eq!(name(&query.to_uppercase()), compound.name());
        }
    }
}

#[test]
fn a_name_is_never_silently_read_as_smiles() {
    for (abbreviation, solvent) in [("CB", "Chlorobenzene"), ("PC", "Propylene carbonate")] {
        assert_eq!(name(abbreviation), solvent);
        assert_ne!(
            CATALOGUE.resolve_as(abbreviation, Reading::Smiles).unwrap().molecule.ring_count(),
            1
        );
    }

    let co = CATALOGUE.resolve("CO").unwrap();
    assert_eq!((co.compound.unwrap().name(), co.is_doubtful), ("Methanol", true));
    assert!(!CATALOGUE.resolve("smiles:CO").unwrap().is_doubtful);
    assert!(!CATALOGUE.resolve("CCO").unwrap().is_doubtful);
    assert_matches!(CATALOGUE.resolve("name:CO"), Err(Error::NotFound { .. }));

    for unknown in ["NBS", "NOP", "PCB"] {
        assert!(refusal(unknown).contains(&format!("write `smiles:{unknown}`")));
        assert!(CATALOGUE.resolve(&format!("smiles:{unknown}")).is_ok());
    }
}

#[test]
fn slips_get_a_suggestion_or_their_cause() {
    assert!(refusal("dichlormethane").contains("Did you mean `Dichloromethane`"));
    assert!(refusal("tolune").contains("Did you mean `Toluene`"));
    assert!(refusal("cco").contains("Did you mean `CCO`"));
    assert!(refusal("68-12-3").contains("check digit"));
    assert!(refusal("7440-44-0").contains("not a known name or CAS number"));
    assert!(refusal("CCO.O").contains("mixture"));
    assert!(refusal("C(C)(C)(C)(C)C").contains("valence"));
}

#[test]
fn double_bond_isomers_keep_their_own_values() {
    assert_eq!(name("Cl/C=C/Cl"), "trans-1,2-Dichloroethene");
    assert_eq!(name(r"Cl/C=C\Cl"), "cis-1,2-Dichloroethene");
}
