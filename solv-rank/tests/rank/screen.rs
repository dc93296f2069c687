use solv_rank::{HazardPolicy, Reason, Screen};

use crate::{CATALOGUE, compound};

pub const NEVER_OFFERED: [&str; 11] = [
    "DMF",
    "DMAc",
    "NMP",
    "NEP",
    "dichloromethane",
    "chloroform",
    "benzene",
    "hexane",
    "1,4-dioxane",
    "glyme",
    "diglyme",
];

fn reasons(query: &str) -> Vec<String> {
    Screen::default().reasons(compound(query)).iter().map(Reason::to_string).collect()
}

#[test]
fn severe_hazards_are_dropped_with_their_reasons() {
    for name in NEVER_OFFERED {
        assert!(!Screen::default().passes(compound(name)), "{name}");
    }
    assert_eq!(reasons("NEP"), ["hazard H360", "listed: EU CMR"]);
    assert_eq!(reasons("trichloroethene")[0], "listed: IARC 1");
    assert_eq!(reasons("pyridine"), ["CHEM21: hazardous"]);
}

#[test]
fn ordinary_solvents_survive() {
    let solvents = [
        "ethanol",
        "ethyl acetate",
        "anisole",
        "water",
        "DMSO",
        "acetonitrile",
        "acetone",
        "Cyrene",
        "GVL",
        "propylene carbonate",
        "ethyl lactate",
        "limonene",
        "2-methyltetrahydrofuran",
        "NBP",
        "CPME",
        "isophorone",
        "glycerol",
        "hexamethyldisiloxane",
        "dimethyl isosorbide",
        "DMPU",
        "triethyl phosphate",
        "ethyl formate",
        "1-nitropropane",
        "benzotrifluoride",
    ];
    for name in solvents {
        assert_eq!(reasons(name), [""; 0], "{name}");
    }
}

#[test]
fn reagents_are_too_reactive() {
    let reagents = [
        ("CC(=O)Cl", "acid halide"),
        ("CC(=O)OC(C)=O", "acid anhydride"),
        ("O=C=Nc1ccccc1", "isocyanate"),
        ("CC(C)(C)OOC(C)(C)C", "peroxide"),
        ("C[Si](C)(C)Cl", "halide of a heteroatom"),
        ("CCC1CO1", "epoxide"),
        ("C=CC(=O)OC", "Michael acceptor"),
        ("C=Cc1ccccc1", "monomer"),
        ("ClCc1ccccc1", "activated alkyl chloride"),
        ("COS(=O)(=O)OC", "ester of sulfur"),
        ("omethoate", "insecticides"),
        ("OCCF", "fluoroacetate"),
        ("CCC=O", "aldehyde"),
        ("CC(C)(O)C#N", "cyanide"),
        ("CCO[N+](=O)[O-]", "nitrate"),
        ("Cc1ccc([N+](=O)[O-])cc1[N+](=O)[O-]", "polynitro"),
    ];
    for (smiles, group) in reagents {
        let reasons = reasons(smiles);
        assert!(reasons.iter().any(|reason| reason.contains(group)), "{smiles}: {reasons:?}");
    }
    assert!(Screen::default().allow_reactive(true).passes(compound("acetic anhydride")));
}

#[test]
fn only_liquids_pass() {
    assert_eq!(reasons("propane"), ["gas: boils at -42 °C"]);
    let warm = Screen::default().liquid_at(Some(333.15)).unwrap();
    assert!(warm.passes(compound("ethylene carbonate")) && !warm.passes(compound("acetone")));
    assert!(Screen::default().liquid_at(Some(f64::NAN)).is_err());
}

#[test]
fn blanket_filters_are_options() {
    let without =
        |codes| Screen::default().hazards(HazardPolicy::default().exclude(codes).unwrap());
    let (ethanol, heptane) = (compound("ethanol"), compound("heptane"));
    assert!(!without("H3xx").passes(ethanol) && !without("h319").passes(ethanol));
    assert!(without("H4xx").passes(ethanol) && !without("H41x").passes(heptane));
    assert!(!without("H2xx").passes(compound("toluene")));
    for nonsense in ["H9xx", "Hxxx", "H3x0", "toxic", ""] {
        assert!(HazardPolicy::default().exclude(nonsense).is_err(), "{nonsense}");
    }
}

#[test]
#[ignore = "needs the reference tables, in SOLV_SHARED"]
fn more_data_never_clears_a_hazardous_compound() {
    let folder =
        std::path::PathBuf::from(std::env::var("SOLV_SHARED").unwrap()).join("data/reference");
    let extended = CATALOGUE.clone().with_folder(folder).unwrap();
    let policy = HazardPolicy::default();
    let count = |compound: &solv_data::Compound| policy.objections(compound.hazards()).count();
    for (more, fewer) in extended.compounds().iter().zip(CATALOGUE.compounds()) {
        assert!(count(more) >= count(fewer), "{}", more.name());
    }
    for name in ["ethanol", "ethyl acetate", "anisole"] {
        assert!(Screen::default().passes(extended.compound(name).unwrap()), "{name}");
    }
}

#[test]
fn limits_apply_and_an_unknown_value_fails_them() {
    use solv_data::Property::{FlashPoint, Viscosity};
    let why = |screen: &Screen, name| screen.reasons(compound(name)).first().map(Reason::to_string);
    let hard_to_ignite = Screen::default().limit(FlashPoint, 333.15..=f64::INFINITY).unwrap();
    assert_eq!(why(&hard_to_ignite, "acetone").unwrap(), "flash point out of range: -20 °C");
    assert_eq!([why(&hard_to_ignite, "Cyrene"), why(&hard_to_ignite, "water")], [None, None]);
    let thin = Screen::default().limit(Viscosity, 0.0..=5.0).unwrap();
    assert_eq!(why(&thin, "Cyrene").unwrap(), "viscosity out of range: 14.50 mPa s");
    assert_eq!(why(&thin, "GVL").unwrap(), "no viscosity is known");
    assert!(Screen::default().limit(Viscosity, 5.0..=f64::NAN).is_err());
}

#[test]
fn elements_and_groups_can_be_ruled_in_or_out() {
    let passing = |screen: Screen| {
        ["ethanol", "anisole", "DMSO", "chlorobenzene"].map(|n| screen.passes(compound(n)))
    };
    let aromatic = || "c".parse().unwrap();
    assert_eq!(
        passing(Screen::default().without_elements(&["cl"]).unwrap()),
        [true, true, true, false]
    );
    assert_eq!(
        passing(Screen::default().only_elements(&["C", "O"]).unwrap()),
        [true, true, false, false]
    );
    assert_eq!(passing(Screen::default().without_group(aromatic())), [true, false, true, false]);
    assert_eq!(passing(Screen::default().with_group(aromatic())), [false, true, false, true]);
    assert!(Screen::default().without_elements(&["Xx"]).is_err());
}

#[test]
fn policies_run_from_none_to_strict() {
    let passing = |policy: HazardPolicy| {
        let screen = Screen::default().hazards(policy);
        ["THF", "toluene", "ethanol", "DMSO"].map(|name| screen.passes(compound(name)))
    };
    assert_eq!(passing("none".parse().unwrap()), [true; 4]);
    assert_eq!(passing("default".parse().unwrap()), [false, true, true, true]);
    assert_eq!(passing("strict".parse().unwrap()), [false, false, true, true]);
    assert_eq!(passing("paper".parse().unwrap()), [false, false, false, true]);
    assert_eq!(passing(HazardPolicy::default().allow("H351".parse().unwrap())), [true; 4]);
    let recommended = HazardPolicy::default().worst_chem21_rank(solv_data::Chem21Rank::Recommended);
    assert_eq!(passing(recommended), [false, false, true, false]);

    let mut scored = solv_data::Hazards::default();
    scored.add_gsk("health_hazard", 3);
    let objections =
        |least| HazardPolicy::default().least_gsk_score(least).objections(&scored).count();
    assert_eq!([objections(3), objections(4)], [0, 1]);
}
