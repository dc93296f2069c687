//! Look-ups against a stand-in for PubChem, whose made-up hazards are not the real ones.

use std::assert_matches;
use std::time::Duration;

use serde_json::{Value, json};
use solv_data::online::{Cache, PubChem, Query};
use solv_data::{Error, Hazards, Listing, Record};

use crate::CATALOGUE;
use crate::fetch::{codes, empty_cache, record};
use crate::server::{Request, Server, reference, reply};

const ECHA: &str = "European Chemicals Agency (ECHA)";
const NITE: &str = "NITE-CMC";

fn client(server: &Server, cache: &Cache) -> PubChem {
    PubChem::new(cache).unwrap().with_origin(&server.url).with_backoff(Duration::from_millis(1))
}

fn query(text: &str) -> Query {
    Query::from_resolved(CATALOGUE.resolve(text)).unwrap()
}

fn properties(hits: &[(u64, &str)]) -> Vec<u8> {
    let hit =
        |&(cid, smiles): &(u64, &str)| json!({ "CID": cid, "SMILES": smiles, "Title": "Testol" });
    let hits: Vec<_> = hits.iter().map(hit).collect();
    reply(200, "", json!({ "PropertyTable": { "Properties": hits } }).to_string())
}

fn fault(status: u16, code: &str) -> Vec<u8> {
    reply(status, "", json!({ "Fault": { "Code": code, "Message": "No" } }).to_string())
}

/// The record of compound 7, with each depositor's statements.
fn view(depositors: &[(&str, &[&str])]) -> Vec<u8> {
    let (information, references): (Vec<_>, Vec<_>) = (depositors.iter().enumerate())
        .map(|(number, (name, lines))| {
            let lines: Vec<_> = lines.iter().map(|line| json!({ "String": line })).collect();
            let statements = json!({
                "ReferenceNumber": number, "Name": "GHS Hazard Statements",
                "Value": { "StringWithMarkup": lines },
            });
            (statements, json!({ "ReferenceNumber": number, "SourceName": name }))
        })
        .unzip();
    let ghs = json!({ "TOCHeading": "GHS Classification", "Information": information });
    let record =
        json!({ "RecordNumber": 7, "Section": [{ "Section": [ghs] }], "Reference": references });
    reply(200, "", json!({ "Record": record }).to_string())
}

fn is_view(request: &Request) -> bool {
    request.path.starts_with("/rest/pug_view/")
}

fn serving(properties: Vec<u8>, view: Vec<u8>) -> Server {
    Server::start(
        move |request, _| if is_view(request) { view.clone() } else { properties.clone() },
    )
}

/// The hazards of nonane, which has no bundled record, after a look-up with this reply.
fn hazards_after(view: Vec<u8>) -> Hazards {
    let (_root, cache) = empty_cache();
    let server = serving(properties(&[(7, "CCCCCCCCC")]), view);
    client(&server, &cache).look_up(&query("nonane")).unwrap();
    CATALOGUE.clone().with_cache(&cache).unwrap().compound("nonane").unwrap().hazards().clone()
}

fn listed(hazards: &Hazards) -> Vec<String> {
    hazards.codes().iter().map(ToString::to_string).collect()
}

#[test]
fn an_unknown_name_is_sent_as_text_and_joins_the_catalogue() {
    let name = "a/b?c=1&d #é+ ../x";
    let smiles = "CCCCCCC[C@H](O)CCOCCOCCF";
    let server = serving(properties(&[(7, smiles)]), view(&[(ECHA, &["H301+H311 (50%): Toxic"])]));
    let (_root, cache) = empty_cache();
    client(&server, &cache).look_up(&query(name)).unwrap();

    let requests = server.requests();
    assert_eq!(requests[0].path, "/rest/pug/compound/name/property/SMILES,Title/JSON");
    let form: Vec<_> = form_urlencoded::parse(requests[0].body.as_bytes()).collect();
    assert_eq!(form, [("name".into(), name.into())]);
    assert_eq!(requests[1].path, "/rest/pug_view/data/compound/7/JSON?heading=GHS+Classification");

    let catalogue = CATALOGUE.clone().with_cache(&cache).unwrap();
    assert_eq!(catalogue.datasets(), ["bundled", "PubChem"]);
    for text in [name, "testol", smiles] {
        assert_eq!(codes(&catalogue, text), "H301 H311");
    }
    assert!(Query::name("two\nlines").is_err() && Query::name(&"x".repeat(1001)).is_err());
}

#[test]
fn depositors_are_merged_by_the_rule_for_nite() {
    let strict: &[&str] = &["H350: Cancer", "H372: Organs"];
    assert_eq!(listed(&hazards_after(view(&[(NITE, strict)]))), ["H350", "H372"]);
    let both = hazards_after(view(&[(NITE, strict), (ECHA, &["H226 (> 99.9%): Flammable"])]));
    assert_eq!(listed(&both), ["H226", "H350"]);
    let harmonised =
        hazards_after(view(&[("Regulation (EC) No 1272/2008", &["H360Df ***: Child"])]));
    assert!(harmonised.listings().contains(&Listing::EuCmr));
}

#[test]
fn only_many_reports_of_no_hazard_are_a_record() {
    let reported_by = |count: u32| {
        let line =
            format!("Reported as not meeting GHS hazard criteria by {count} of 50 companies");
        hazards_after(view(&[(ECHA, &["Not Classified", &line])])).record()
    };
    assert_eq!([reported_by(9), reported_by(10)], [Record::None, Record::Complete]);
    assert_eq!(hazards_after(view(&[(NITE, &["Not Classified"])])).record(), Record::None);
    assert_eq!(hazards_after(fault(404, "PUGVIEW.NotFound")).record(), Record::None);
}

#[test]
fn a_compound_that_pubchem_lacks_is_asked_for_once() {
    for response in [fault(404, "PUGREST.NotFound"), properties(&[(0, "")])] {
        let server = Server::start(move |_, _| response.clone());
        let (_root, cache) = empty_cache();
        for _ in 0..2 {
            assert_eq!(client(&server, &cache).look_up(&query("nonane")).unwrap().cid(), None);
        }
        assert_eq!(server.requests().len(), 1);
        assert_eq!(record(&CATALOGUE.clone().with_cache(&cache).unwrap(), "nonane"), Record::None);
    }
}

#[test]
fn a_failed_look_up_is_an_error_and_is_not_kept() {
    for (cid, response, reason) in [
        (7, reply(404, "", "<html>no such page</html>"), "HTTP 404"),
        (7, reply(200, "", "<html>please sign in</html>"), "not understood"),
        (7, fault(400, "PUGVIEW.BadRequest"), "BadRequest"),
        (8, view(&[]), "about compound 7"),
    ] {
        let server = serving(properties(&[(cid, "CCCCCCCCC")]), response);
        let (_root, cache) = empty_cache();
        let error = client(&server, &cache).look_up(&query("nonane")).unwrap_err();
        assert!(error.to_string().contains(reason), "{error}");
        assert_eq!(cache.pubchem_answers().unwrap(), []);
    }
}

#[test]
fn a_name_for_several_structures_is_refused() {
    let server = serving(properties(&[(7, "CCCO"), (8, "CC(C)O")]), view(&[]));
    let outcome = client(&server, &empty_cache().1).look_up(&query("testanol"));
    assert_matches!(outcome, Err(Error::Ambiguous { .. }));
}

#[test]
fn requests_keep_to_the_rate_limit_and_slow_down_when_told() {
    let server = Server::start(|request, earlier| match earlier {
        0 => reply(503, "Retry-After: 1\r\n", ""),
        1 => reply(503, "X-Throttling-Control: Request Count status: Yellow (60%)\r\n", ""),
        _ if is_view(request) => view(&[]),
        _ => properties(&[(7, "C")]),
    });
    let (_root, cache) = empty_cache();
    let mut pubchem = client(&server, &cache);
    for name in ["nonane", "decane"] {
        assert_eq!(pubchem.look_up(&query(name)).unwrap().cid(), Some(7));
    }
    let requests = server.requests();
    let gaps: Vec<_> = requests.windows(2).map(|r| (r[1].time - r[0].time).as_millis()).collect();
    assert_eq!(gaps.len(), 5);
    assert!(
        gaps.iter().zip([1000, 750, 250, 250, 250]).all(|(&gap, least)| gap >= least),
        "{gaps:?}"
    );
    assert!(PubChem::new(&cache).is_err(), "a second client would double the rate");
}

#[test]
fn an_outage_stops_the_requests_and_the_next_run_resumes() {
    let server = Server::start(|request, earlier| match earlier {
        2..5 => reply(403, "", "blocked"),
        _ if is_view(request) => view(&[(ECHA, &["H226: Flammable"])]),
        _ => properties(&[(7, "C")]),
    });
    let (_root, cache) = empty_cache();
    let run = |mut pubchem: PubChem, names: &[&str]| {
        let answered = names.iter().filter(|name| pubchem.look_up(&query(name)).is_ok()).count();
        (answered, server.requests().len())
    };
    let names = ["nonane", "decane", "undecane", "dodecane", "tridecane"];
    assert_eq!(run(client(&server, &cache), &names), (1, 5));
    assert_eq!(run(client(&server, &cache), &names[..2]), (2, 7));
    assert_eq!(run(client(&server, &cache).with_refresh(true), &names[..1]), (1, 9));
}

#[test]
#[ignore = "needs SOLV_SHARED"]
fn real_replies_are_understood() {
    let read = |name: &str| -> Value {
        serde_json::from_slice(&std::fs::read(reference(&format!("upstream/{name}.json"))).unwrap())
            .unwrap()
    };
    let look_up = |name: &str| {
        let stored = read(name);
        let record = stored.get("Record").unwrap_or(&stored);
        let mut identity = read("pug_rest_aspirin_properties");
        identity["PropertyTable"]["Properties"][0]["CID"] = record["RecordNumber"].clone();
        let view = json!({ "Record": record }).to_string();
        let server = serving(reply(200, "", identity.to_string()), reply(200, "", view));
        let answer = client(&server, &empty_cache().1).look_up(&query("testol")).unwrap();
        assert_eq!(answer.molecule().unwrap().unwrap().formula(), "C9H8O4");
        answer.hazards(&Hazards::default())
    };
    // The flammability and corrosivity of an amine, but not the organ damage that NITE alone finds.
    let amine = listed(&look_up("pug_view_triethylamine"));
    let has = ["H225", "H314", "H370"].map(|code| amine.iter().any(|listed| listed == code));
    assert_eq!(has, [true, true, false], "{amine:?}");
    assert_eq!(look_up("pug_view_bromopentane").codes().len(), 5);
    assert_eq!(look_up("pug_view_penicillin_no_ghs").record(), Record::None);
}
