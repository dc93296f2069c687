use crate::{solv, solv_reading};

/// Alkanes and alcohols, with ten times their carbon count plus a half as the value.
fn table() -> String {
    let chains = (2..14).filter(|&carbons| carbons != 7).flat_map(|n| [(n, ""), (n, "O")]);
    let rows = chains.map(|(carbons, end)| format!("{}{end};{carbons}0,5\n", "C".repeat(carbons)));
    format!("My data\n\nSMILES;Size\n{}CCN;\n", rows.collect::<String>())
}

#[test]
fn a_trained_model_predicts_its_own_column() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("size.solv");
    let model = path.to_str().unwrap();
    let run = solv_reading(
        &["train", "-i", "-", "--target", "Size", "-o", model, "-f", "json"],
        &table(),
    );
    let summary = run.json();
    assert_eq!((run.status, &summary["n"], &summary["skipped"]), (Some(0), &22.into(), &1.into()));
    assert!(summary["cross_validation"]["r2"].as_f64().unwrap() > 0.95);

    let json = solv(&["predict", "heptane", "--model", model, "-f", "json"]).json();
    assert!((json[0]["properties"]["Size"]["value"].as_f64().unwrap() - 70.5).abs() < 3.0);

    let suggest = ["suggest", "--model", model, "-i", "-", "--top", "1", "-f", "json"];
    let json = solv_reading(&suggest, "name\nhexane\ntoluene\nbenzene\nethanol\n").json();
    assert!(json[0]["smiles"].as_str().unwrap().contains("c1ccccc1") && json[1].is_null());
}

#[test]
fn a_model_needs_the_features_that_it_was_trained_on() {
    let folder = tempfile::tempdir().unwrap();
    let [model, features] =
        ["m", "f.csv"].map(|name| folder.path().join(name).display().to_string());
    let chains =
        (2..14).flat_map(|n| ["", "O"].map(|end| format!("{}{end},mine,{n}\n", "C".repeat(n))));
    std::fs::write(&features, format!("smiles,model,carbons\n{}", chains.collect::<String>()))
        .unwrap();
    let train = ["train", "-i", "-", "--target", "Size", "-o", &model, "--features", &features];
    assert_eq!(solv_reading(&train, &table()).status, Some(0));

    let predict = ["predict", "heptane", "--model", &model];
    assert!(solv(&predict).stderr.contains("give the --features or --weights"));
    assert_eq!(solv(&[&predict[..], &["--features", &features]].concat()).status, Some(0));
}

#[test]
fn the_papers_preset_trains_a_model_that_predict_opens() {
    let folder = tempfile::tempdir().unwrap();
    let model = folder.path().join("paper.solv").display().to_string();
    let train =
        ["train", "-i", "-", "--target", "Size", "-o", &model, "--preset=paper", "--budget=600"];
    assert_eq!(solv_reading(&train, &table()).status, Some(0));
    let json = solv(&["predict", "heptane", "--model", &model, "-f", "json"]).json();
    assert!((json[0]["properties"]["Size"]["value"].as_f64().unwrap() - 70.5).abs() < 15.0);
}

#[test]
fn no_command_overwrites_its_input() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, table()).unwrap();
    let path = file.path().to_str().unwrap();
    let commands: [&[&str]; 3] = [
        &["train", "--target", "size", "-i"],
        &["predict", "-i"],
        &["blend", "DMF", "--inventory"],
    ];
    for command in commands {
        assert!(solv(&[command, &[path, "-o", path]].concat()).stderr.contains("is also an input"));
    }
    assert_eq!(std::fs::read_to_string(path).unwrap(), table());
}

#[test]
fn evaluate_scores_a_property_or_a_table() {
    let own =
        solv_reading(&["evaluate", "-i", "-", "--target", "size", "-f", "json"], &table()).json();
    let bundled = solv(&["evaluate", "--property", "hansen_d", "-f", "json"]).json();
    for (scores, n) in [(&own["size"], 22), (&bundled["hansen_d"], 1116)] {
        assert_eq!(scores["n"], n);
        for key in ["rmse", "rrmse", "r2", "coverage_68", "coverage_95"] {
            assert!(scores[key].is_f64() && scores["intervals"][key][1].is_f64(), "{key}");
        }
    }
    let missing = solv_reading(&["evaluate", "-i", "-", "--target", "yield"], &table());
    assert!(missing.stderr.contains("no column `yield`, only `SMILES`, `Size`"));
}
