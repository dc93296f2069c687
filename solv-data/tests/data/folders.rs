use solv_data::{Catalogue, Chem21Rank, HazardCode, Hazards, Property, Record, Result};

use crate::CATALOGUE;

const ETHANOL: &str = "LFQSCWFLJHTTHZ-UHFFFAOYSA-N";
const DMF: &str = "ZMXDDKWLCZADIW-UHFFFAOYSA-N";

fn with(tables: &[(&str, &str)]) -> Result<Catalogue> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in tables {
        let text = text.replace("ETHANOL", ETHANOL).replace("DMF", DMF);
        std::fs::write(folder.path().join(name), text).unwrap();
    }
    CATALOGUE.clone().with_folder(folder.path())
}

fn assert_includes(more: &Hazards, fewer: &Hazards) {
    assert!(more.codes().is_superset(fewer.codes()));
    assert!(more.listings().is_superset(fewer.listings()));
    assert!(more.chem21().map(|c| c.rank) >= fewer.chem21().map(|c| c.rank));
    assert!(more.record() >= fewer.record());
}

#[test]
fn more_data_only_adds_hazards() {
    let catalogue = with(&[
        ("hazards.csv", "inchikey,h_codes,complete\nDMF,,true\nETHANOL,h225; H360Df,false\n"),
        ("greenness.csv", "inchikey,chem21_ranking_discussed\nDMF,Recommended\n"),
    ])
    .unwrap();
    let hazards = |catalogue: &Catalogue, name| catalogue.compound(name).unwrap().hazards().clone();
    assert_includes(&hazards(&catalogue, "DMF"), &hazards(&CATALOGUE, "DMF"));
    assert_eq!(hazards(&catalogue, "DMF").chem21().unwrap().rank, Chem21Rank::Hazardous);
    assert_eq!(hazards(&catalogue, "ethanol").codes(), &[225, 319, 360].map(HazardCode::h).into());
}

#[test]
#[ignore = "needs the reference tables, in SOLV_SHARED"]
fn the_reference_tables_only_add_hazards() {
    let folder =
        std::path::PathBuf::from(std::env::var("SOLV_SHARED").unwrap()).join("data/reference");
    let extended = CATALOGUE.clone().with_folder(folder).unwrap();
    assert_eq!(extended.compounds().len(), 8832 + 55);
    for (more, fewer) in extended.compounds().iter().zip(CATALOGUE.compounds()) {
        assert_includes(more.hazards(), fewer.hazards());
    }
    assert!(!extended.compound("ethanol").unwrap().hazards().has(HazardCode::h(350)));
}

#[test]
fn a_stereoisomer_inherits_the_record_of_its_flat_structure() {
    let catalogue = with(&[
        ("compounds.csv", "inchikey,smiles\nflat,CC=CC(F)OCCBr\ntrans,C/C=C/C(F)OCCBr\n"),
        ("hazards.csv", "inchikey,h_codes\nflat,H350\n"),
    ])
    .unwrap();
    assert!(catalogue.by_key("trans").unwrap().hazards().has(HazardCode::h(350)));
    for uncatalogued in [r"C/C=C\C(F)OCCBr", "CC=C[C@H](F)OCCBr"] {
        assert!(catalogue.hazards_of(&uncatalogued.parse().unwrap()).has(HazardCode::h(350)));
    }
    let deuterochloroform = "[2H]C(Cl)(Cl)Cl".parse().unwrap();
    assert!(CATALOGUE.hazards_of(&deuterochloroform).has(HazardCode::h(351)));
}

#[test]
fn a_blank_cell_is_no_record() {
    let catalogue = with(&[
        ("compounds.csv", "inchikey,smiles\nnew,FCOCCBr\n"),
        ("hazards.csv", "inchikey,h_codes\nnew,\n"),
    ]);
    assert_eq!(catalogue.unwrap().by_key("new").unwrap().hazards().record(), Record::None);
}

#[test]
fn a_known_structure_gains_names_and_measurements() {
    let catalogue = with(&[
        ("Compounds.TSV", "InChIKey\tSMILES\tName\nmine\tOCC\tBottle 7\n"),
        ("measurements.csv", "inchikey;property;value\nmine;KT_alpha;0,83\nETHANOL;hansen_d;16\n"),
    ])
    .unwrap();
    assert_eq!(catalogue.compounds().len(), CATALOGUE.compounds().len());
    let profile = catalogue.compound("bottle 7").unwrap().profile();
    assert_eq!(profile.measured(Property::KtAlpha), Some(0.83));
    assert_eq!(profile.measured(Property::HansenD), Some(16.0));
}

#[test]
fn a_name_of_two_structures_is_ambiguous() {
    let catalogue = with(&[("compounds.csv", "inchikey,smiles,name\nnew,CNC,DMA\n")]).unwrap();
    assert!(catalogue.resolve("DMA").unwrap_err().to_string().contains("ambiguous"));
}

#[test]
fn bad_tables_name_the_row_and_the_cause() {
    let measurement = |rows| format!("inchikey,property,value\n\n{rows}");
    let cases = [
        ("measurements.csv", measurement("nobody,kt_pi,1"), "row 3: `nobody` is not the key"),
        ("measurements.csv", measurement("DMF,colour,1"), "row 3: `colour` is not a property"),
        ("measurements.csv", measurement("DMF,kt_pi,high"), "row 3: `high` is not a number"),
        ("measurements.csv", measurement("DMF,melting_point_k,-61"), "not a possible melting"),
        ("measurements.csv", measurement("DMF,kt_pi,1\nDMF,kt_pi,2"), "row 4: row 3 gives another"),
        (
            "hazards.csv",
            "inchikey,h_codes\nDMF,toxic".into(),
            "row 2: `toxic` is not a hazard code",
        ),
        ("listings.csv", "inchikey,list,value\nDMF,banned,yes".into(), "not a known listing"),
        ("compounds.csv", "inchikey,smiles\nDMF,FCOCCBr".into(), "key of N,N-Dimethylformamide"),
        ("hazards_by_source.csv", "inchikey,h_codes\nDMF,H350".into(), "merge `hazards_by_source`"),
        ("notes.csv", String::new(), "none of the tables"),
    ];
    for (name, text, expected) in cases {
        let message = with(&[(name, &text)]).map(drop).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
