//! `solv embed` and `solv weights`.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use serde_json::{Value, json};

use crate::{solv, solv_reading};

fn fixture(name: &str) -> String {
    format!("{}/../solv-dimenet/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn numbers(list: &Value) -> Vec<f64> {
    list.as_array().unwrap().iter().map(|number| number.as_f64().unwrap()).collect()
}

/// The first molecule of the fixtures, whose geometry is no conformer of ours.
const WATER: &str = "water
  solv              3D

  3  2  0  0  0  0  0  0  0  0999 V2000
    0.0073    0.3977    0.0000 O   0  0
   -0.7671   -0.1848    0.0000 H   0  0
    0.7598   -0.2129    0.0000 H   0  0
  1  2  1  0
  1  3  1  0
M  END
$$$$
";

#[test]
fn embed_gives_the_values_of_pyg_and_uses_coordinates_as_given() {
    let stretched = WATER.replace("0.7598", "0.9598");
    let arguments = ["embed", "-i", "-", "-f", "json", "--weights", &fixture("dimenet.pt")];
    let run = solv_reading(&arguments, &format!("{WATER}{stretched}"));
    assert_eq!(run.status, Some(0), "{}", run.stderr);

    let expected = std::fs::read(fixture("dimenet.expected.json")).unwrap();
    let expected = &serde_json::from_slice::<Value>(&expected).unwrap()["molecules"][0];
    let rows = run.json();
    let error = |row: usize| {
        let pairs =
            numbers(&rows[row]["block_sums"]).into_iter().zip(numbers(&expected["block_sums"]));
        pairs.map(|(found, expected)| (found - expected).abs()).sum::<f64>()
    };
    assert!(error(0) < 1e-3 && error(1) > 1e-2, "{} and {}", error(0), error(1));
    let total = rows[0]["outputs"]["output_0"].as_f64().unwrap();
    assert!((total - expected["total"].as_f64().unwrap()).abs() < 1e-3);
    assert_eq!(numbers(&rows[0]["features"]).len(), 3 * 16);
}

#[test]
fn converted_weights_name_their_outputs_and_flag_other_elements() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mu.safetensors");
    let (source, path) = (fixture("dimenet_pp.pt"), path.to_str().unwrap());
    let options = ["--outputs", "mu:D", "--elements", "H,C,O", "-f", "json", "-o", path];
    let summary = solv(&[&["weights", "convert", &source], &options[..]].concat()).json();
    assert_eq!(summary["outputs"], json!([{ "name": "mu", "unit": "D" }]));
    assert_eq!(summary["elements"], json!(["H", "C", "O"]));

    let embed =
        |format| solv(&["embed", "ethanol", "C(", "ClCCl", "--weights", path, "-f", format]);
    let run = embed("json");
    let rows = run.json();
    assert_eq!(run.status, Some(1));
    assert!(rows[0]["outputs"]["mu"].is_f64() && rows[0]["in_domain"] == true);
    assert!(rows[1]["error"].is_string() && rows[1]["input"] == "C(");
    assert!(rows[2]["outputs"] == json!({ "mu": null }) && rows[2]["in_domain"] == false);
    assert_eq!(numbers(&rows[2]["features"]).len(), 3 * 24);

    let csv = embed("csv").stdout;
    let lines: Vec<Vec<&str>> = csv.lines().map(|line| line.split(',').collect()).collect();
    let column = lines[0].iter().position(|&heading| heading == "feature_1_5").unwrap();
    assert_eq!(lines[3][column].parse().ok(), rows[2]["features"][24 + 5].as_f64());
}

#[test]
fn embed_has_a_net_of_its_own() {
    let rows = solv(&["embed", "DMSO", "--format", "json"]).json();
    let outputs = &rows[0]["outputs"];
    assert!(outputs["xtb_mu"].as_f64() > Some(3.0) && rows[0]["in_domain"] == true);
    assert!(outputs["qm9_mu"].is_null(), "QM9 has no sulfur");
}

#[test]
fn a_card_gives_a_state_dict_its_read_outs() {
    let folder = tempfile::tempdir().unwrap();
    let [card, path] = ["card", "net"].map(|name| folder.path().join(name).display().to_string());
    let output = json!({ "name": "gap", "unit": "eV", "readout": "mean", "scale": 2.0 });
    std::fs::write(&card, json!({ "outputs": [output] }).to_string()).unwrap();
    let source = fixture("dimenet_pp.pt");
    solv(&["weights", "convert", &source, "--card", &card, "-o", &path]);
    let [plain, read_out] = [(&source, "output_0"), (&path, "gap")].map(|(weights, name)| {
        let rows = solv(&["embed", "water", "--weights", weights, "-f", "json"]).json();
        rows[0]["outputs"][name].as_f64().unwrap()
    });
    assert!((read_out / plain - 2.0 / 3.0).abs() < 1e-4, "{read_out} and {plain}");
}

#[test]
fn fetch_shows_the_licence_and_keeps_no_file_that_is_not_the_published_one() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
        stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nother").unwrap();
    });
    let cache = tempfile::tempdir().unwrap();
    let options = ["--origin", &origin, "--cache", cache.path().to_str().unwrap()];
    let run = solv(&[&["weights", "fetch", "dimenet", "mu"], &options[..]].concat());
    assert_eq!(run.status, Some(1));
    for expected in ["Hippocratic License", "/dimenet/mu/ckpt.index: its checksum"] {
        assert!(run.stderr.contains(expected), "{}", run.stderr);
    }
    assert_eq!(cache.path().read_dir().unwrap().count(), 0);
}

#[test]
fn trained_weights_serve_embed_and_fine_tuning() {
    let folder = tempfile::tempdir().unwrap();
    let [data, weights, tuned] =
        ["data", "weights", "tuned"].map(|name| folder.path().join(name).display().to_string());
    let header = json!({ "format_version": 1, "targets": [
        { "name": "charge", "unit": "e", "readout": "atom" },
        { "name": "mu", "unit": "D", "readout": "dipole" },
    ]});
    let rows = [0.9, 0.95, 1.0].map(|length| {
        let (positions, held_out) = ([[0.0; 3], [length, 0.0, 0.0]], length == 0.95);
        let labels = json!({ "charge": [-0.4, 0.4], "mu": 2.0 * length });
        json!({ "atomic_numbers": [9, 1], "positions": positions, "labels": labels, "held_out": held_out })
    });
    std::fs::write(&data, format!("{header}\n{}", rows.map(|row| row.to_string()).join("\n")))
        .unwrap();
    let train = |options: &[&str]| {
        solv(&[&["weights", "train", &data, "--epochs", "2", "--format", "json"], options].concat())
    };

    let options = ["--channels", "8", "--blocks", "1", "-o", &weights];
    let (first, again) = (train(&options), train(&options));
    assert_eq!(first.json()["held_out"][0]["count"], 2);
    assert!(first.stderr.contains("epoch 2 of 2") && again.stderr.contains("resuming"));
    assert_eq!(first.json(), again.json());
    let scored = solv(&["weights", "evaluate", &data, "--weights", &weights, "-f", "json"]);
    assert_eq!(first.json(), scored.json());
    assert_eq!(train(&["--from", &weights, "-o", &tuned]).status, Some(0));
    assert!(train(&["-o", &data]).stderr.contains("is also an input"));
    assert!(train(&[]).stderr.contains("give --output"));

    let rows = solv(&["embed", "F", "O", "--weights", &tuned, "--format", "json"]).json();
    let charges = numbers(&rows[0]["atom_outputs"]["charge"]);
    assert!((charges[0] + 0.4).abs() < 0.01 && (charges[1] - 0.4).abs() < 0.01, "{charges:?}");
    assert!(rows[0]["outputs"]["mu"].as_f64() > Some(0.0));
    assert_eq!(rows[1]["atom_outputs"], json!({ "charge": null }));
    let table = solv(&["embed", "F", "O", "--weights", &tuned, "--format", "csv"]).stdout;
    let widths: Vec<_> = table.lines().map(|line| line.split(',').count()).collect();
    assert!(table.contains("in_domain,mu,charge_block0") && widths == [widths[0]; 3], "{table}");
}
