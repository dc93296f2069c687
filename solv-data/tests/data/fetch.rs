//! Downloads and imports, on small made-up tables whose hazards are not the compounds' real ones.

use std::fs;
use std::time::Duration;

use sha2::{Digest, Sha256};
use solv_data::online::{Cache, Dataset, Fetch, Imported, Source};
use solv_data::{Catalogue, Error, Listing, Property, Record};
use tempfile::{TempDir, tempdir};

use crate::CATALOGUE;
use crate::server::{Server, reply};

const ANNEX: &str = "\"A notice\nof two lines\",,,,,,,,
Index No,International Chemical Identification,EC No,CAS No,Classification,,Labelling,,
,,,,Class,Code,Pictogram,Code,Supplement
1,\"nonane [1]\ndecane [2]\",,\"111-84-2 [1]\n124-18-5 [2]\",,\"H360Df ***\nH373 (liver)\",,,EUH066
2,pent-2-ene,,1000-00-6,,H350i,,,
3,reaction mass of: one thing; undecane,,1000-00-6,,H340,,,
4,dodecane,,112-40-3,Press. Gas,,,,
";

const CANDIDATES: &str = "Substance name\tCAS No.\tReason for inclusion
a\t629-50-5, 629-59-4\tMutagenic (Article 57b)
b\t629-62-9\tvPvB (Article 57e)
";

const LARSEN: &str = "Solvent Name,CAS Number,Hazard Labels,Incineration,Recycling,Biotreatment,\
VOC Emissions,Aquatic Impact,Air Impact,Health Hazard,Exposure Potential,\
Flammability and Explosion,Reactivity and Stability,Life Cycle Analysis
a,111-84-2,H226 H304,3
b,124-18-5,Not Hazardous
c,1120-21-4,No Data
";

pub fn empty_cache() -> (TempDir, Cache) {
    let root = tempdir().unwrap();
    let cache = Cache::at(root.path());
    (root, cache)
}

pub fn codes(catalogue: &Catalogue, name: &str) -> String {
    let codes = catalogue.compound(name).unwrap().hazards().codes().iter();
    codes.map(ToString::to_string).collect::<Vec<_>>().join(" ")
}

pub fn record(catalogue: &Catalogue, name: &str) -> Record {
    catalogue.compound(name).unwrap().hazards().record()
}

fn source(dataset: Dataset, text: &str) -> Source {
    let (sha256, bytes) = (hex::encode(Sha256::digest(text)).leak(), text.len() as u64);
    Source { dataset, path: dataset.id(), sha256, bytes, ..Source::PINNED[0] }
}

fn fetch(
    server: &Server,
    cache: &Cache,
    tables: &[(Dataset, &str)],
) -> Result<Vec<Imported>, Error> {
    let sources: Vec<_> = tables.iter().map(|&(dataset, text)| source(dataset, text)).collect();
    let fetch = Fetch::default().with_mirror(&server.url).with_sources(sources);
    fetch.with_backoff(Duration::from_millis(1)).run(cache, |_| {})
}

fn import(tables: &[(Dataset, &str)]) -> (TempDir, Cache, Catalogue) {
    let texts: Vec<_> = tables.iter().map(|(_, text)| text.to_string()).collect();
    let server = Server::start(move |_, earlier| reply(200, "", &texts[earlier]));
    let (root, cache) = empty_cache();
    fetch(&server, &cache, tables).unwrap();
    let catalogue = CATALOGUE.clone().with_cache(&cache).unwrap();
    (root, cache, catalogue)
}

/// Rows of a CAS number, a year, and the verdicts on flammability, cancer and target organs.
fn nite(rows: &[[&str; 5]]) -> String {
    let mut text = "CAS;FY;Flammable liquids;Carcinogenicity;\
        Specific target organ toxicity - Single exposure;Substance Name;Explosives;Flammable gases;\
        Aerosols;Oxidizing gases;Gases under pressure;Flammable solids;Self-reactive;\
        Pyrophoric liquids;Pyrophoric solids;Self-heating;\
        Substances and mixtures which, in contact with water;Oxidizing liquids;Oxidizing solids;\
        Organic peroxides;Corrosive to metals;Desensitized explosives;Acute toxicity （Oral）;\
        Acute toxicity （Dermal）;Acute toxicity （Inhalation: Gases）;\
        Acute toxicity （Inhalation: Vapours）;Acute toxicity （Inhalation: Dusts）;Skin corrosion;\
        Serious eye damage;Respiratory sensitization;Skin sensitization;Germ cell mutagenicity;\
        Reproductive toxicity;Specific target organ toxicity - Repeated;Aspiration hazard;\
        Hazardous to the aquatic environment （Acute）;Hazardous to the aquatic environment （Long）;\
        Hazardous to the ozone layer\n"
        .to_owned();
    text.extend(rows.iter().map(|row| row.join(";") + "\n"));
    text
}

#[test]
fn a_download_is_kept_as_it_is_and_not_imported() {
    let (server, (_root, cache)) = (Server::start(|_, _| reply(200, "", LARSEN)), empty_cache());
    let file = source(Dataset::Catechol, LARSEN);
    let path = cache.downloads_folder().join(file.file());
    Fetch::default().with_mirror(&server.url).with_sources([file]).download(&cache).unwrap();
    assert_eq!(fs::read_to_string(path).unwrap(), LARSEN);
    assert!(cache.imported().unwrap().is_empty());
}

#[test]
fn eu_entries_reach_every_number_and_stereoisomer_but_not_the_parts_of_a_mixture() {
    let (.., catalogue) = import(&[(Dataset::ClpAnnexVi, ANNEX), (Dataset::Svhc, CANDIDATES)]);
    assert_eq!(catalogue.datasets(), ["bundled", "fetched tables"]);
    for (name, expected) in [
        ("nonane", "H360 H373 EUH066"),
        ("decane", "H360 H373 EUH066"),
        ("C/C=C/CC", "H350"),
        ("C/C=C\\CC", "H350"),
        ("tridecane", "H340"),
        ("tetradecane", "H340"),
    ] {
        assert_eq!(codes(&catalogue, name), expected, "{name}");
        assert_eq!(record(&catalogue, name), Record::Partial);
        assert!(catalogue.compound(name).unwrap().hazards().listings().contains(&Listing::EuCmr));
    }
    for name in ["undecane", "dodecane", "pentadecane"] {
        assert_eq!(record(&catalogue, name), Record::None, "{name}");
    }
    let listings = catalogue.compound("pentadecane").unwrap().hazards().listings();
    assert!(listings.contains(&Listing::ReachCandidate));
}

#[test]
fn nite_counts_in_full_only_without_a_whole_classification_and_unknown_is_not_safe() {
    let organs = "Category 1 (liver), Category 3 （Narcotic effects）";
    let nite = nite(&[
        ["111-84-2", "FY2010", "Category 2", "Category 1B", organs],
        ["64-17-5", "FY2010", "-", "Category 1A", organs],
        ["1120-21-4", "FY2010", "Not classified", "Classification not possible", "*"],
        ["112-40-3", "FY2015", "-", "Not classified", "*"],
        ["112-40-3", "FY2010", "Category 2-3", "Category 1A", organs],
    ]);
    let (.., catalogue) = import(&[(Dataset::Nite, &nite), (Dataset::Larsen, LARSEN)]);
    assert_eq!(codes(&catalogue, "nonane"), "H226 H304 H350");
    assert_eq!(codes(&catalogue, "dodecane"), "H225 H336 H370");
    assert_eq!(codes(&catalogue, "ethanol"), codes(&CATALOGUE, "ethanol"));
    let records = ["nonane", "decane", "undecane", "dodecane"].map(|name| record(&catalogue, name));
    assert_eq!(records, [Record::Complete, Record::Complete, Record::None, Record::Partial]);
    assert_eq!(catalogue.compound("nonane").unwrap().hazards().gsk()["incineration"], 3);
}

#[test]
fn an_unknown_category_stops_the_import() {
    let table = nite(&[["111-84-2", "FY2010", "-", "Category 9", "-"]]);
    let served = table.clone();
    let server = Server::start(move |_, _| reply(200, "", &served));
    let error = fetch(&server, &empty_cache().1, &[(Dataset::Nite, &table)]).unwrap_err();
    assert!(error.to_string().contains("row 2: `Category 9`"), "{error}");
}

#[test]
fn fetched_measurements_replace_predictions_but_not_measurements() {
    let table = "solvent,solvent smiles,ET(30),α,β,π*,SA,SB,SP,SdP\n\
                 nonane,O.CCCCCCCCC,,0.5,0.25\n";
    let (root, cache, catalogue) = import(&[(Dataset::Spange, table)]);
    let measured = |catalogue: &Catalogue| {
        let profile = catalogue.compound("nonane").unwrap().profile();
        [Property::KtAlpha, Property::KtBeta, Property::KtPi].map(|p| profile.measured(p))
    };
    assert_eq!(measured(&catalogue), [Some(0.5), Some(0.25), None]);

    let key = catalogue.compound("nonane").unwrap().key();
    let own = format!("inchikey,property,value\n{key},kt_alpha,0.125\n");
    fs::write(root.path().join("measurements.csv"), own).unwrap();
    let catalogue = CATALOGUE.clone().with_folder(root.path()).unwrap().with_cache(&cache).unwrap();
    assert_eq!(measured(&catalogue), [Some(0.125), Some(0.25), None]);
}

#[test]
fn redirects_busy_servers_and_broken_transfers_are_overcome() {
    let server = Server::start(|request, earlier| {
        let whole = reply(200, "", ANNEX);
        match earlier {
            0 => reply(503, "", "<html>busy</html>"),
            1 => whole[..whole.len() - 9].into(),
            _ if request.path == "/moved" => whole,
            _ => reply(302, "Location: /moved\r\n", ""),
        }
    });
    let imported = fetch(&server, &empty_cache().1, &[(Dataset::ClpAnnexVi, ANNEX)]).unwrap();
    assert_eq!((imported[0].structures, server.requests().len()), (3, 4));
}

#[test]
fn a_bad_download_is_named_and_nothing_is_kept() {
    let whole = reply(200, "", ANNEX);
    for (response, reason, requests) in [
        (reply(404, "", "gone"), "HTTP 404", 1),
        (reply(200, "", ANNEX.replace("H340", "H341")), "SHA-256", 1),
        (reply(200, "", "short"), "it has 5 bytes", 1),
        (reply(200, "", vec![b'x'; 2 << 20]), "over 1048576 bytes", 1),
        (whole[..whole.len() - 9].into(), "broke off", 5),
        (reply(503, "", ""), "HTTP 503, after 5 attempts", 5),
        (reply(429, "Retry-After: 3600\r\n", ""), "a wait of 3600 s", 1),
    ] {
        let server = Server::start(move |_, _| response.clone());
        let (_root, cache) = empty_cache();
        let error =
            fetch(&server, &cache, &[(Dataset::ClpAnnexVi, ANNEX)]).unwrap_err().to_string();
        assert!(error.contains(reason) && error.contains(&server.url), "{error}");
        assert_eq!(server.requests().len(), requests, "{reason}");
        assert!(!cache.folder().exists());
    }
}

#[test]
fn a_failed_fetch_imports_nothing_and_the_next_resumes_it() {
    let server = Server::start(|_, earlier| match earlier {
        0 => reply(200, "", ANNEX),
        1 => reply(404, "", ""),
        _ => reply(200, "", CANDIDATES),
    });
    let (_root, cache) = empty_cache();
    let tables = [(Dataset::ClpAnnexVi, ANNEX), (Dataset::Svhc, CANDIDATES)];
    fetch(&server, &cache, &tables).unwrap_err();
    assert_eq!(CATALOGUE.clone().with_cache(&cache).unwrap().datasets(), ["bundled"]);

    assert_eq!(fetch(&server, &cache, &tables).unwrap(), cache.imported().unwrap());
    let paths: Vec<_> = server.requests().into_iter().map(|request| request.path).collect();
    assert_eq!(paths, ["/clp_annex_vi", "/svhc", "/svhc"]);
}

#[test]
fn a_cache_is_never_half_used() {
    let (_root, cache, _) = import(&[(Dataset::ClpAnnexVi, ANNEX)]);
    let load = || CATALOGUE.clone().with_cache(&cache);
    let refusal = || load().map(drop).unwrap_err().to_string();
    let [hazards, manifest] =
        ["hazards.csv", "manifest.json"].map(|f| cache.fetched_folder().join(f));

    fs::write(&hazards, "inchikey,h_codes\n").unwrap();
    assert!(refusal().contains("has changed"));
    fs::remove_file(&hazards).unwrap();
    assert!(refusal().contains("hazards.csv"));
    fs::write(&manifest, r#"{"format": 2}"#).unwrap();
    assert!(refusal().contains("format 2"));
    fs::remove_file(&manifest).unwrap();
    assert_eq!(load().unwrap().compounds(), CATALOGUE.compounds());
}

/// Never change the fixture: it stands for what users have stored.
#[test]
fn a_cache_of_format_1_still_opens() {
    let cache = Cache::at(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/cache-1"));
    let catalogue = CATALOGUE.clone().with_cache(&cache).unwrap();
    assert_eq!([codes(&catalogue, "nonane"), codes(&catalogue, "testol")], ["H226 H373", "H360"]);
}
