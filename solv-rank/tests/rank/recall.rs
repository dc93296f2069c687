//! How often a documented replacement is among the first ten. `--nocapture` prints the table.

use solv_data::{Catalogue, Compound, Record};
use solv_rank::{HazardPolicy, Measure, Screen, Search};

use crate::CATALOGUE;

const METHF: &str = "2-methyltetrahydrofuran";
const DIPOLAR: &[&str] = &["acetonitrile", "GVL", "NBP", "propylene carbonate", "Cyrene"];

/// Substitutions by one solvent from the sources that `docs/screening.md` credits.
const DOCUMENTED: [(&str, &[&str]); 21] = [
    ("pentane", &["heptane"]),
    ("hexane", &["heptane"]),
    ("hexane", &[METHF]),
    ("benzene", &["toluene"]),
    ("toluene", &["TMO"]),
    ("chlorobenzene", &["anisole"]),
    ("diethyl ether", &[METHF, "MTBE"]),
    ("diisopropyl ether", &[METHF, "MTBE"]),
    ("glyme", &[METHF, "MTBE"]),
    ("1,4-dioxane", &[METHF, "MTBE", "CPME"]),
    ("THF", &["CPME"]),
    ("MTBE", &["CPME"]),
    ("DMF", DIPOLAR),
    ("NMP", DIPOLAR),
    ("DMAc", DIPOLAR),
    ("GBL", &["GVL"]),
    ("DCM", &["ethyl acetate", METHF, "toluene", "MTBE"]),
    ("chloroform", &["DCM"]),
    ("1,2-dichloroethane", &["DCM"]),
    ("carbon tetrachloride", &["DCM"]),
    ("pyridine", &["triethylamine"]),
];

/// Prints each setting's recall, and returns the default's hits and the cases that it could hit.
fn recall(catalogue: &Catalogue) -> (usize, usize) {
    let find = |name: &str| catalogue.compound(name).unwrap();
    let offered =
        |screen: &Screen, c: &Compound| c.hazards().record() > Record::None && screen.passes(c);
    let (default, paper) = (Screen::default(), Screen::default().hazards(HazardPolicy::paper()));
    let cases: Vec<_> = (DOCUMENTED.iter())
        .map(|(old, new)| (find(old), new.iter().map(|name| find(name)).collect::<Vec<_>>()))
        .filter(|(_, new)| new.iter().any(|compound| default.passes(compound)))
        .collect();
    let pool = |screen| catalogue.compounds().iter().filter(|c| offered(screen, c)).count();
    let hits = |name: &str, screen: &Screen, measure| {
        let search = Search::new().screen(screen.clone()).measure(measure);
        let missed = cases.iter().filter(|(old, new)| {
            !search
                .run(catalogue, &[old])
                .unwrap()
                .candidates
                .iter()
                .any(|c| new.contains(&c.compound))
        });
        let missed: Vec<_> = missed.map(|(old, _)| old.name()).collect();
        let hits = cases.len() - missed.len();
        let pool = catalogue.compounds().iter().filter(|c| offered(screen, c)).count();
        println!("{name}: {hits} of {} in a pool of {pool}; missed {missed:?}", cases.len());
        hits
    };
    let by_default = hits("default", &default, Measure::Euclidean);
    hits("Hansen", &default, Measure::Hansen);
    hits("paper", &paper, Measure::Euclidean);

    let size = pool(&default) as f64;
    let by_chance = cases.iter().map(|(_, new)| {
        let accepted = new.iter().filter(|compound| offered(&default, compound)).count() as f64;
        1.0 - (0..10).map(f64::from).map(|drawn| 1.0 - accepted / (size - drawn)).product::<f64>()
    });
    println!("random order: {:.1}", by_chance.sum::<f64>());
    (by_default, cases.len())
}

#[test]
fn two_in_three_documented_substitutions_are_found_in_the_bundled_records() {
    let (hits, cases) = recall(&CATALOGUE);
    assert!(3 * hits >= 2 * cases && cases >= 14, "{hits} of {cases}");
}

#[test]
#[ignore = "needs the reference tables, in SOLV_SHARED"]
fn two_in_three_documented_substitutions_are_found_in_the_fuller_records() {
    let folder =
        std::path::PathBuf::from(std::env::var("SOLV_SHARED").unwrap()).join("data/reference");
    let (hits, cases) = recall(&CATALOGUE.clone().with_folder(folder).unwrap());
    assert!(3 * hits >= 2 * cases && cases >= 14, "{hits} of {cases}");
}
