//! `solv yields`.

use std::path::PathBuf;

use tempfile::tempdir;

use crate::data::server::{Server, reply};
use crate::{solv, solv_reading, solv_with_cache};

/// A made-up reaction that is faster in protic solvents.
fn runs() -> String {
    let rates = [
        ("methanol", 0.9),
        ("1-propanol", 0.7),
        ("1-butanol", 0.6),
        ("toluene", 0.15),
        ("p-xylene", 0.1),
        ("hexane", 0.1),
    ];
    let row = |solvent, rate: f64, hours: f64| {
        format!("{solvent},{hours},{:.1}\n", 100.0 * -(-rate * hours).exp_m1())
    };
    let rows = rates
        .into_iter()
        .flat_map(|(solvent, rate)| [1.0, 2.0, 4.0].map(|hours| row(solvent, rate, hours)));
    rows.fold("Solvent,Hours,Yield\n".into(), |table, row| table + &row)
}

#[test]
fn yields_cross_validates_a_table_and_predicts_new_trials() {
    let arguments =
        ["yields", "--input", "-", "--conditions", "hours", "--yields", "yield", "-f", "json"];
    let report =
        solv_reading(&[&arguments[..], &["--learners", "process"]].concat(), &runs()).json();
    assert_eq!(report["folds"].as_array().unwrap().len(), 6);
    assert!(
        report["mse"].as_f64().unwrap() < 0.3 * report["baseline_mse"].as_f64().unwrap(),
        "{report}"
    );

    let folder = tempdir().unwrap();
    let path = folder.path().join("trials.csv");
    std::fs::write(&path, "solvent,solvent b,fraction b,hours\nethanol,,,2\nethanol,heptane,50,2\nheptane,,,2\nethanol,,,\nethanol,,,9\n").unwrap();
    let run =
        solv_reading(&[&arguments[..], &["--predict", path.to_str().unwrap()]].concat(), &runs());
    let rows = run.json();
    let [protic, blend, apolar] =
        [0, 1, 2].map(|row| rows[row]["yields"]["yield"]["value"].as_f64().unwrap());
    assert!(protic > blend && blend > apolar && protic - apolar > 40.0, "{rows}");
    assert!(rows[0]["yields"]["yield"]["sd"].as_f64().unwrap() > 0.0);
    assert!(rows[3]["error"].as_str().unwrap().contains("row 5"));
    assert_eq!([&rows[0]["in_range"], &rows[4]["in_range"]], [true, false]);
    assert_eq!(run.status, Some(1));
}

#[test]
fn a_misspelt_column_of_second_solvents_is_refused() {
    let arguments = ["yields", "--input", "-", "--yields", "yield", "--solvent-b", "cosolvent"];
    let run = solv_reading(&arguments, &runs());
    assert!(run.status == Some(1) && run.stderr.contains("`cosolvent`"), "{}", run.stderr);
}

#[test]
fn the_benchmark_must_be_fetched_first() {
    let run = solv(&["yields", "--catechol", "single"]);
    assert!(run.status == Some(1) && run.stderr.contains("solv data fetch"), "{}", run.stderr);
}

#[test]
#[ignore = "needs SOLV_SHARED"]
fn the_fetched_benchmark_runs() {
    let folder = PathBuf::from(std::env::var_os("SOLV_SHARED").unwrap()).join("sodade/upstream");
    let server = Server::start(move |request, _| {
        reply(200, "", std::fs::read(folder.join(&request.path[1..])).unwrap())
    });
    let cache = tempdir().unwrap();
    let solv = |arguments: &[&str]| solv_with_cache(cache.path(), arguments, "");
    let run = solv(&["data", "fetch", "--catechol", "--mirror", &server.url]);
    assert_eq!((run.status, server.requests().len()), (Some(0), 7), "{}", run.stderr);
    let report = solv(&[
        "yields",
        "--catechol",
        "single",
        "--features",
        "sodade",
        "--learners",
        "compact",
        "-f",
        "json",
    ])
    .json();
    assert_eq!(report["n"], 319);
    assert!(
        report["mse"].as_f64().unwrap() < 0.3 * report["baseline_mse"].as_f64().unwrap(),
        "{report}"
    );
}
