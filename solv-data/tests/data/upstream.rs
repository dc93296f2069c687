//! The import of the real tables, against an independent one that matched compounds by structure.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use solv_data::online::{Fetch, Source};
use solv_data::table::Table;
use solv_data::{HazardCode, Record};

use crate::CATALOGUE;
use crate::fetch::empty_cache;
use crate::server::{Server, reference};

const CMR: [HazardCode; 3] = [HazardCode::h(340), HazardCode::h(350), HazardCode::h(360)];

/// The cells under `headings`, after the flat SMILES, for the catalogue's compounds.
fn rows<const N: usize>(path: &Path, headings: [&str; N]) -> Vec<(&'static str, [String; N])> {
    let table = Table::open(path, &["inchikey"]).unwrap();
    let columns = headings.map(|heading| table.column(heading).unwrap());
    let rows = table.map(Result::unwrap).filter_map(|row| {
        let structure = CATALOGUE.by_key(row.cell(0))?.flat_smiles();
        Some((structure, columns.map(|column| row.cell(column).to_owned())))
    });
    rows.collect()
}

fn codes_by_source(path: &Path) -> BTreeMap<(String, &'static str), BTreeSet<HazardCode>> {
    let mut by_source = BTreeMap::<_, BTreeSet<_>>::new();
    for (structure, [source, codes]) in rows(path, ["source", "h_codes"]) {
        if Source::PINNED.iter().all(|pinned| pinned.dataset.id() != source) {
            continue;
        }
        by_source
            .entry((source, structure))
            .or_default()
            .extend(HazardCode::parse_list(&codes).unwrap());
    }
    by_source
}

#[test]
#[ignore = "needs SOLV_SHARED"]
fn the_import_agrees_with_the_reference() {
    let (server, (_root, cache)) = (Server::upstream(), empty_cache());
    Fetch::default().with_mirror(&server.url).run(&cache, |_| {}).unwrap();
    let catalogue = CATALOGUE.clone().with_cache(&cache).unwrap();
    let hazards_of = |structure: &str| catalogue.hazards_of(&structure.parse().unwrap());
    let recorded =
        catalogue.compounds().iter().filter(|c| c.hazards().record() != Record::None).count();
    println!("{recorded} compounds have a record");
    assert!(recorded >= 1300);

    let ours = codes_by_source(&cache.fetched_folder().join("hazards_by_source.csv"));
    let theirs = codes_by_source(&reference("hazards_by_source.csv"));
    let mut faults = Vec::new();
    for source in ["larsen", "clp_annex_vi", "svhc", "nite_japan"] {
        let expected: Vec<_> = theirs.iter().filter(|((id, _), _)| id == source).collect();
        let same = expected.iter().filter(|(key, codes)| ours.get(key) == Some(codes)).count();
        let extra = ours.keys().filter(|key| key.0 == source && !theirs.contains_key(key)).count();
        println!("{source}: {same} of {} the same, {extra} more", expected.len());
        if same * 100 < expected.len() * 97 || extra * 100 > expected.len() * 2 {
            faults.push(format!("{source} agrees too little"));
        }
        for ((_, structure), codes) in expected {
            let is_missed = |code| codes.contains(code) && !hazards_of(structure).has(*code);
            if CMR.iter().any(is_missed) && (source, *structure) != ("nite_japan", "CCO") {
                faults.push(format!("{structure} lacks a CMR code of {source}"));
            }
        }
    }

    // The reference also merges two tables that are not fetched.
    let mut merged = rows(&reference("hazards.csv"), ["source", "h_codes", "complete"]);
    merged.retain(|(_, [sources, ..])| {
        !sources.contains("hcis") && !sources.contains("chem21_sheet")
    });
    let same = merged.iter().filter(|(structure, [_, codes, complete])| {
        let hazards = hazards_of(structure);
        let ghs = hazards.codes().iter().copied().filter(|code| code.series().is_some());
        ghs.eq(HazardCode::parse_list(codes).unwrap())
            && (hazards.record() == Record::Complete) == (complete == "true")
    });
    let same = same.count();
    println!("merged: {same} of {} the same", merged.len());
    assert!(same * 100 >= merged.len() * 95);

    let mut measurements = rows(&reference("measurements.csv"), ["source", "property", "value"]);
    measurements.retain(|(_, [source, id, _])| source == "spange2021" && id != "refractive_index");
    println!("{} measurements", measurements.len());
    for (structure, [_, id, value]) in measurements {
        let measured = catalogue
            .compound(&format!("smiles:{structure}"))
            .unwrap()
            .profile()
            .measured(id.parse().unwrap());
        if measured != value.parse().ok() {
            faults.push(format!("{structure} has {id} {measured:?}, not {value}"));
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
#[ignore = "needs SOLV_SHARED"]
fn the_pins_are_those_of_the_manifest() {
    let manifest = std::fs::read(reference("upstream/manifest.json")).unwrap();
    let manifest: Vec<serde_json::Value> = serde_json::from_slice(&manifest).unwrap();
    for source in Source::PINNED {
        let entry = manifest.iter().find(|entry| entry["id"] == source.dataset.id()).unwrap();
        let pinned = ["repository", "commit", "path"].map(|field| entry[field].as_str().unwrap());
        assert_eq!(source.url(), format!("https://raw.githubusercontent.com/{}", pinned.join("/")));
    }
}
