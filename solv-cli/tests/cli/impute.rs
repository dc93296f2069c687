//! `solv impute`.

use crate::{solv, solv_reading};

#[test]
fn impute_keeps_what_is_known_and_follows_it() {
    let table = "Name,ET(30),note\nethyl lactate,44,low\nethyl lactate,56,high\nethanol,strong\nunobtainium,50\n";
    let run =
        solv_reading(&["impute", "--input", "-", "--known", "kt_beta=0.5", "-f", "json"], table);
    let rows = run.json();
    let [low, high] = [&rows[0]["properties"], &rows[1]["properties"]];
    assert_eq!((&low["et30"]["value"], &low["kt_beta"]["source"]), (&44.0.into(), &"given".into()));
    assert_eq!(
        [&low["boiling_point_k"]["origin"], &low["kt_alpha"]["origin"]],
        ["measured", "predicted"]
    );
    assert!(high["kt_alpha"]["value"].as_f64() > low["kt_alpha"]["value"].as_f64());
    for (row, place) in [(&rows[2], "row 4"), (&rows[3], "row 5")] {
        assert!(row["error"].as_str().unwrap().contains(place), "{row}");
    }
    assert!(run.stderr.contains("the input gives et30"), "{}", run.stderr);
    assert_eq!(run.status, Some(1));
}

#[test]
fn impute_works_out_what_follows_exactly() {
    let rows = solv(&["impute", "ethanol", "--known", "refractive_index=1.5", "-f", "json"]).json();
    let derived = &rows[0]["properties"]["lorentz_lorenz"];
    assert_eq!((&derived["value"], &derived["origin"]), (&(1.25 / 4.25).into(), &"rule".into()));
}

#[test]
fn impute_can_ignore_the_catalogue_and_names_its_properties() {
    let run = solv(&["impute", "water", "--no-measured", "--method", "transformer"]);
    assert!(run.stdout.contains("hansen_d") && !run.stdout.contains("measured"), "{}", run.stdout);
    let run = solv(&["impute", "water", "--known", "colour=3", "--method", "transformer"]);
    assert!(
        run.status == Some(1) && run.stderr.contains("choose from boiling_point_k"),
        "{}",
        run.stderr
    );
}
