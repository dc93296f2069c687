//! How often a documented replacement is among the first ten. `--nocapture` prints the table.

use solv_data::online::Cache;
use solv_data::{Catalogue, Compound, Record};
use solv_rank::{HazardPolicy, Measure, Screen, Search, Weights};

use crate::data::server::Server;
use crate::solv_with_cache;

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

/// Prints each setting's recall. Returns the hits of the default and of the setting for established
/// solvents, and the number of cases in which some accepted replacement passes the default screen.
fn recall(catalogue: &Catalogue) -> ([usize; 2], usize) {
    let find = |name: &str| catalogue.compound(name).unwrap();
    let offered =
        |screen: &Screen, c: &Compound| c.hazards().record() > Record::None && screen.passes(c);
    let pool =
        |screen: &Screen| catalogue.compounds().iter().filter(|c| offered(screen, c)).count();
    let default = Screen::default();
    let cases: Vec<_> = (DOCUMENTED.iter())
        .map(|(old, new)| (find(old), new.iter().map(|name| find(name)).collect::<Vec<_>>()))
        .filter(|(_, new)| new.iter().any(|compound| default.passes(compound)))
        .collect();
    let hits = |name: &str, screen: Screen, (measure, weights): (Measure, Weights)| {
        let size = pool(&screen);
        let is_found = |(old, new): &&(&Compound, Vec<&Compound>)| {
            let search = Search::new().measure(measure).weights(weights.clone());
            search
                .screen(screen.clone())
                .run(catalogue, &[old])
                .unwrap()
                .candidates
                .iter()
                .any(|c| new.contains(&c.compound))
        };
        let hits = cases.iter().filter(is_found).count();
        println!("{name}: {hits} of {} in a pool of {size}", cases.len());
        hits
    };
    hits("Hansen", default.clone(), (Measure::Hansen, Weights::RSquared));
    hits("paper", default.clone().hazards(HazardPolicy::paper()), Default::default());
    let by_default = hits("default", default.clone(), Default::default());
    let by_process = (Measure::Euclidean, Weights::Process);
    let established = hits("established", default.clone().established_only(true), by_process);

    let size = pool(&default) as f64;
    let by_chance = cases.iter().map(|(_, new)| {
        let accepted = new.iter().filter(|compound| offered(&default, compound)).count() as f64;
        1.0 - (0..10).map(f64::from).map(|drawn| 1.0 - accepted / (size - drawn)).product::<f64>()
    });
    println!("random order: {:.1}", by_chance.sum::<f64>());
    ([by_default, established], cases.len())
}

#[test]
fn two_in_three_documented_substitutions_are_found_in_the_bundled_records() {
    let ([hits, _], cases) = recall(&Catalogue::bundled());
    assert!(3 * hits >= 2 * cases && cases >= 14, "{hits} of {cases}");
}

/// The default falls well short of two in three here: see `docs/screening.md`.
#[test]
#[ignore = "needs the upstream tables, in SOLV_SHARED"]
fn recall_in_the_fetched_records_stays_as_documented() {
    let (server, cache) = (Server::upstream(), tempfile::tempdir().unwrap());
    let fetch = solv_with_cache(cache.path(), &["data", "fetch", "--mirror", &server.url], "");
    assert_eq!(fetch.status, Some(0));
    let ([by_default, established], _) =
        recall(&Catalogue::bundled().with_cache(&Cache::at(cache.path())).unwrap());
    assert!(by_default >= 5 && established >= 11, "{by_default} and {established}");
}
