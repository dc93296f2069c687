use crate::{solv, solv_reading};

fn names(list: &serde_json::Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|entry| entry["name"].as_str().unwrap()).collect()
}

#[test]
fn blends_come_from_an_inventory_with_their_caveats() {
    let stock = "ethyl acetate\nheptane\nwater\nbenzene\nnonane\n";
    let json =
        solv_reading(&["blend", "diethyl ether", "--inventory", "-", "-f", "json"], stock).json();
    assert_eq!((&json["pool"], json["pairs"].as_array().unwrap().len()), (&3.into(), 1));
    assert_eq!(names(&json["pairs"][0]["parts"]), ["Ethyl acetate", "Heptane"]);
    assert!(json["notes"][1].as_str().unwrap().contains("mix by volume only roughly"));
}

#[test]
fn an_untested_solvent_is_neither_good_nor_bad() {
    let table =
        "Solvent;Score\nNMP;1\nDMF;Good\nacetone;2\nDMSO;-\nwater;0\nheptane;BAD\nethanol;6\n";
    let verdicts = |extra: &[&str]| {
        let run = solv_reading(&[&["sphere", "-i", "-", "-f", "json"], extra].concat(), table);
        assert_eq!(run.status, Some(0));
        let json = run.json();
        assert!(names(&json["candidates"]).contains(&"Dimethyl sulfoxide"));
        json["tested"].as_array().unwrap().iter().map(|row| row["good"] == true).collect::<Vec<_>>()
    };
    assert_eq!(verdicts(&[]), [true, true, false, false, false, false]);
    assert_eq!(verdicts(&["--good-up-to", "2"]), [true, true, true, false, false, false]);
    let percent = solv_reading(&["sphere", "-i", "-"], "name,score\nNMP,80\n");
    assert!(percent.stderr.contains("not a whole number from 0 to 6"));
}

#[test]
fn limits_are_in_celsius_and_include_their_ends() {
    let options = [
        "--boiling",
        "..120",
        "--flash",
        "-4..12",
        "--elements",
        "C,O",
        "--top",
        "50",
        "-f",
        "json",
    ];
    let json = solv(&[&["substitute", "THF"][..], &options].concat()).json();
    let found = names(&json["candidates"]);
    assert!(found.contains(&"Ethyl acetate") && found.contains(&"Ethanol"), "{found:?}");
    assert!(["Acetone", "Acetonitrile", "Anisole"].iter().all(|name| !found.contains(name)));
}

#[test]
fn a_hostile_name_stays_text_in_every_format() {
    let folder = tempfile::tempdir().unwrap();
    let compounds = "inchikey,smiles,name\nA,CCCC(C)CCCOC(=O)CCOC,=1+1 a_b & 50%\n";
    std::fs::write(folder.path().join("compounds.csv"), compounds).unwrap();
    let export = |file: &str| {
        let path = folder.path().join(file);
        let (data, output) = (folder.path().to_str().unwrap(), path.to_str().unwrap());
        solv(&["substitute", "=1+1 a_b & 50%", "--top", "1", "--data", data, "-o", output]);
        path
    };
    let text = |file| std::fs::read_to_string(export(file)).unwrap();
    assert!(text("out.csv").contains(",'=1+1 a_b & 50%,"));
    assert!(text("out.tex").contains(r"& =1+1 a\_b \& 50\% &"));
    assert!(text("out.json").contains(r#""name": "=1+1 a_b & 50%""#));
    let mut workbook = solv_data::table::Table::open(export("out.xlsx"), &["name"]).unwrap();
    assert_eq!(workbook.next().unwrap().unwrap().cell(2), "=1+1 a_b & 50%");
}
