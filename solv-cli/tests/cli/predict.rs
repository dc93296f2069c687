use crate::{solv, solv_reading};

#[test]
fn a_measurement_wins_unless_told_otherwise() {
    let hansen_d = |extra: &[&str]| {
        solv(&[&["predict", "water", "--format", "json"], extra].concat()).json()[0]["properties"]["hansen_d"].clone()
    };
    let measured = hansen_d(&[]);
    assert_eq!((&measured["value"], &measured["origin"]), (&15.5.into(), &"measured".into()));
    assert_eq!(hansen_d(&["--no-measured"])["origin"], "predicted");
}

#[test]
fn a_bad_row_has_its_own_place_and_the_rest_is_written() {
    let table = "name\nCC(C)OCC1COC(=O)N1C\nCCO.O\nDMSO\nO=C1OCC(N1C)COC(C)C\n";
    let run =
        solv_reading(&["predict", "--input", "-", "--format", "json", "--threads", "1"], table);
    assert_eq!(run.status, Some(1));
    let json = run.json();
    assert_eq!(json[1]["input"], "CCO.O");
    assert!(json[1]["error"].as_str().unwrap().contains("row 3: `CCO.O` is a mixture"));
    assert_eq!((&json[0]["name"], &json[2]["name"]), (&().into(), &"Dimethyl sulfoxide".into()));

    let alone = solv(&["predict", "C(C)(C)OCC1N(C)C(=O)OC1", "--format", "json"]).json();
    let properties = alone[0]["properties"].as_object().unwrap();
    assert_eq!(properties.len(), 12);
    for (id, estimate) in properties {
        for row in [0, 3] {
            let value = |estimate: &serde_json::Value| estimate["value"].as_f64().unwrap();
            assert!((value(estimate) - value(&json[row]["properties"][id])).abs() < 1e-7, "{id}");
        }
    }
}

#[test]
fn co_is_methanol_and_the_user_is_told() {
    let run = solv(&["predict", "CO"]);
    assert!(run.stdout.contains("Methanol"));
    assert_eq!(run.stderr, "note: `CO` is read as SMILES: Methanol\n");
}

#[test]
fn csv_has_a_row_for_each_molecule_and_no_formula() {
    let run = solv(&["predict", "water", "=1+1", "--format", "csv"]);
    let lines: Vec<_> = run.stdout.lines().collect();
    assert!(lines[0].starts_with("input,smiles,name,hansen_d,hansen_d_sd,hansen_d_origin,"));
    assert!(lines[1].starts_with("water,O,Water,15.5,0.3,measured,"));
    assert!(lines[2].starts_with("'=1+1,,"));
}

#[test]
fn an_empty_or_missing_file_is_an_error() {
    for (input, cause) in [("-", "holds no molecules"), ("absent.csv", "absent.csv: ")] {
        let run = solv(&["predict", "--input", input]);
        assert!(run.status == Some(1) && run.stderr.contains(cause), "{}", run.stderr);
    }
}
