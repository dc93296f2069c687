use std::io::Write;
use std::process::{Command, Stdio};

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
    assert_eq!(properties.len(), 18);
    for (id, estimate) in properties {
        for row in [0, 3] {
            let value = |estimate: &serde_json::Value| estimate["value"].as_f64().unwrap();
            assert!((value(estimate) - value(&json[row]["properties"][id])).abs() < 1e-4, "{id}");
        }
    }
}

#[test]
fn outside_the_domain_the_nearest_training_molecules_are_named() {
    let json = solv(&["predict", "CC[Sn](C)(C)C", "CCCCOCC(C)C", "--format", "json"]).json();
    let [tin, ether] = [0, 1].map(|row| &json[row]["properties"]["kt_beta"]);
    assert_eq!((&tin["in_domain"], tin["nearest"].as_array().unwrap().len()), (&false.into(), 3));
    assert!(ether["in_domain"] == true && ether.get("nearest").is_none());
    assert_eq!(json[1]["properties"]["kt_alpha"]["origin"], "rule");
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
fn shards_join_to_the_whole() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let rows = "acetone;\"two\nlines\"\nCCO.O;\nCCCCN1CCOC1=O;\nDMSO;\n".repeat(150);
    std::fs::write(&file, format!("My list\nname;note\n{rows}")).unwrap();
    let predict = |more: &[&str]| {
        solv(&[&["predict", "-f", "csv", "-i", file.path().to_str().unwrap()], more].concat())
            .stdout
    };
    let body = |csv: String| csv.split_once('\n').unwrap().1.to_owned();
    let shards = ["1/3", "2/3", "3/3"].map(|shard| body(predict(&["--shard", shard])));
    assert_eq!(shards.each_ref().map(|shard| shard.lines().count()), [0, 512, 88]);
    assert!(shards.concat() == body(predict(&[])));
    assert!(solv(&["predict", "-i", "-", "--shard", "1/2"]).stderr.contains("is not a file"));
    assert!(solv(&["predict", "-i", "-", "--shard", "0/2"]).stderr.contains("such as 3/8"));
}

#[test]
fn an_interrupted_write_leaves_the_old_file_whole() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("results.csv");
    std::fs::write(&path, "old").unwrap();
    let mut child = Command::new(env!("CARGO_BIN_EXE_solv"))
        .args(["predict", "--bundled-only", "-i", "-", "-o", path.to_str().unwrap()])
        .stdin(Stdio::piped())
        .spawn()
        .unwrap();
    // Far more than a pipe holds, so the command has written many rows by the time this returns.
    let rows = format!("name,note\n{}", format!("water,{}\n", "x".repeat(200)).repeat(10_000));
    child.stdin.as_ref().unwrap().write_all(rows.as_bytes()).unwrap();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(std::fs::read_to_string(path).unwrap(), "old");
}

#[test]
fn an_empty_or_missing_file_is_an_error() {
    for (input, cause) in [("-", "holds no molecules"), ("absent.csv", "absent.csv: ")] {
        let run = solv(&["predict", "--input", input]);
        assert!(run.status == Some(1) && run.stderr.contains(cause), "{}", run.stderr);
    }
}
