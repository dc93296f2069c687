use crate::solv;

#[test]
fn the_table_offers_substitutes_and_gives_the_notice_once() {
    let run = solv(&["substitute", "dmf"]);
    assert_eq!((run.status, run.stderr.as_str()), (Some(0), ""));
    let (candidates, _) = run.stdout.split_once("Unassessed").unwrap();
    assert!(candidates.contains("gamma-Valerolactone") && candidates.contains("partial"));
    assert_eq!(run.stdout.matches("safety data sheet").count(), 1);
}

#[test]
fn json_follows_the_contract() {
    let json =
        solv(&["substitute", "NMP", "DMSO", "--top", "3", "--format", "json", "--dropped"]).json();
    for (list, length) in [("references", 2), ("candidates", 3), ("unassessed", 3), ("dropped", 3)]
    {
        assert_eq!(json[list].as_array().unwrap().len(), length);
        for key in ["name", "smiles", "cas", "distance", "distance_sd", "properties", "hazards"] {
            assert!(json[list][0].get(key).is_some(), "{list} lacks {key}");
        }
    }
    assert_eq!(json["unassessed"][0]["hazards"]["record"], "none");
    assert!(json["dropped"][0]["reasons"][0].is_string());
}

#[test]
fn a_reference_may_be_outside_the_catalogue_and_a_folder_may_add_candidates() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name, text| std::fs::write(folder.path().join(name), text).unwrap();
    write("compounds.csv", "inchikey,smiles,name\nA,CCCC(C)CCCOC(=O)CCOC,Ours\n");
    write("hazards.csv", "inchikey,h_codes\nA,H319\n");
    let data = folder.path().to_str().unwrap();
    let json = solv(&["substitute", "CCCCC(C)CCOC(=O)CCOC", "--data", data, "-f", "json"]).json();
    assert_eq!(json["references"][0]["hazards"]["record"], "none");
    assert_eq!(json["candidates"][0]["name"], "Ours");
}

#[test]
fn the_extension_picks_the_format_and_a_failure_keeps_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.csv");
    let run = |reference| solv(&["substitute", reference, "-o", path.to_str().unwrap()]);
    assert!(run("toluene").stderr.contains("safety data sheet"));
    let written = std::fs::read_to_string(&path).unwrap();
    assert!(
        written.starts_with("list,rank,name,smiles,cas,distance") && written.lines().count() == 22
    );

    let slip = run("tolune");
    assert!(slip.status == Some(1) && slip.stderr.contains("Did you mean `Toluene`"));
    assert_eq!(std::fs::read_to_string(&path).unwrap(), written);
}

#[test]
fn screen_says_why() {
    let json =
        solv(&["screen", "NMP", "ethanol", "nonane", "CO", "-f", "json", "--exclude", "H301"])
            .json();
    let verdicts: Vec<_> = json.as_array().unwrap().iter().map(|row| &row["verdict"]).collect();
    assert_eq!(verdicts, ["dropped", "candidate", "unassessed", "dropped"]);
    assert_eq!(json[0]["reasons"][0], "hazard H360");
}
