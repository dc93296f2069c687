//! `solv data`, against servers on loopback.

#[allow(dead_code, reason = "solv-data's tests use the rest")]
#[path = "../../../solv-data/tests/data/server.rs"]
pub mod server;

use serde_json::{Value, json};
use solv_data::table::Table;
use tempfile::tempdir;

use crate::solv_with_cache;
use server::{Server, reference, reply};

/// Knows one made-up compound, and refuses to say anything of the name `broken`.
fn pubchem() -> Server {
    Server::start(|request, _| {
        let body = match request.body.as_str() {
            "name=broken" => return reply(403, "", ""),
            "name=testol" => json!({ "PropertyTable": { "Properties": [
                { "CID": 7, "SMILES": "CCCCCC(O)CCOCCOCC", "Title": "Testol" },
            ] } }),
            "" => json!({ "Record": { "RecordNumber": 7, "Section": [{
                "TOCHeading": "GHS Classification",
                "Information": [{
                    "Name": "GHS Hazard Statements",
                    "Value": { "StringWithMarkup": [{ "String": "H360D: Made up" }] },
                }],
            }] } }),
            _ => return reply(404, "", r#"{"Fault": {"Code": "PUGREST.NotFound"}}"#),
        };
        reply(200, "", body.to_string())
    })
}

#[test]
fn look_ups_are_kept_and_then_used_by_default() {
    let (server, cache) = (pubchem(), tempdir().unwrap());
    let solv = |arguments: &[&str], stdin| solv_with_cache(cache.path(), arguments, stdin);
    for requests in [4, 5] {
        let arguments = ["data", "pubchem", "--input", "-", "--server", &server.url, "-f", "json"];
        let run = solv(&arguments, "Name\nbroken\ntestol\nnonane\n");
        let rows = run.json();
        assert!(rows[0]["error"].as_str().unwrap().contains("row 2"), "{rows}");
        assert_eq!(rows[1]["hazards"]["h_codes"], json!(["H360"]));
        assert_eq!(rows[2]["outcome"], "not in PubChem");
        assert_eq!(rows[2]["hazards"]["record"], "none");
        assert_eq!((run.status, server.requests().len()), (Some(1), requests));
    }
    assert_eq!(solv(&["screen", "testol", "-f", "json"], "").json()[0]["verdict"], "dropped");
    assert_eq!(solv(&["screen", "testol", "--bundled-only"], "").status, Some(1));
    assert!(solv(&["data", "status"], "").stdout.contains("Data: bundled, PubChem"));
}

#[test]
fn a_failed_fetch_shows_the_terms_and_changes_nothing() {
    let (server, cache) = (Server::start(|_, _| reply(404, "", "")), tempdir().unwrap());
    let run = solv_with_cache(cache.path(), &["data", "fetch", "--mirror", &server.url], "");
    assert_eq!(run.status, Some(1));
    assert!(run.stderr.contains("Terms:") && run.stderr.contains("HTTP 404"), "{}", run.stderr);
    let status = solv_with_cache(cache.path(), &["data", "status", "-f", "json"], "").json();
    assert_eq!(status["datasets"], json!(["bundled"]));
}

#[test]
fn a_newer_cache_is_refused_by_the_commands_that_would_read_it() {
    let cache = tempdir().unwrap();
    let folder = cache.path().join("data/fetched");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("manifest.json"), r#"{"format": 99}"#).unwrap();
    let solv = |arguments: &[&str]| solv_with_cache(cache.path(), arguments, "");

    let run = solv(&["screen", "DMF"]);
    assert!(run.status == Some(1) && run.stderr.contains("format 99"), "{}", run.stderr);
    assert_eq!(solv(&["screen", "DMF", "--bundled-only"]).status, Some(0));
    // These get as far as finding that no Kamlet-Taft values are bundled.
    for arguments in [&["retrain"][..], &["evaluate", "--property", "kt_alpha"]] {
        let run = solv(arguments);
        assert!(run.stderr.contains("kt_alpha"), "{}", run.stderr);
    }
}

#[test]
#[ignore = "needs SOLV_SHARED"]
fn after_a_fetch_nothing_that_the_eu_lists_as_cmr_is_offered() {
    let (server, cache) = (Server::upstream(), tempdir().unwrap());
    let solv = |arguments: &[&str], stdin: &str| solv_with_cache(cache.path(), arguments, stdin);
    let run = solv(&["data", "fetch", "--mirror", &server.url], "");
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    let records = &solv(&["data", "status", "-f", "json"], "").json()["hazard_records"];
    assert!(records["complete"].as_u64().unwrap() + records["partial"].as_u64().unwrap() >= 1300);

    let catalogue = solv_data::Catalogue::bundled();
    let cmr = ["H340", "H350", "H360"];
    let mut listed = std::collections::BTreeSet::new();
    for row in Table::open(reference("hazards_by_source.csv"), &["inchikey"]).unwrap() {
        let row = row.unwrap();
        let codes = row.cell(1);
        if ["clp_annex_vi", "svhc"].contains(&row.cell(2)) && cmr.iter().any(|c| codes.contains(c))
        {
            listed.extend(catalogue.by_key(row.cell(0)).map(|compound| compound.smiles()));
        }
    }
    let input: String = listed.iter().map(|smiles| format!("{smiles}\n")).collect();
    let verdicts =
        solv(&["screen", "--input", "-", "-f", "json"], &format!("SMILES\n{input}")).json();
    let is_dropped_as_cmr =
        |row: &&Value| row["verdict"] == "dropped" && row["hazards"].to_string().contains("EU CMR");
    println!("{} compounds are listed", listed.len());
    assert!(listed.len() > 100);
    assert_eq!(verdicts.as_array().unwrap().iter().filter(is_dropped_as_cmr).count(), listed.len());
}
