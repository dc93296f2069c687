//! The page, by keyboard, in headless Chromium. With `SOLV_SCREENSHOTS` set to a folder, it also
//! saves what it saw there, as base64 PNG.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::serve::{Running, Server, call};

const ENTER: char = '\u{e007}';
const ARROW_RIGHT: char = '\u{e014}';

/// A WebDriver session.
struct Browser {
    session: String,
    _driver: Running,
}

impl Browser {
    fn start() -> Self {
        let driver = Command::new("chromedriver").arg("--port=0").stdout(Stdio::piped()).spawn();
        let mut driver = Running(driver.expect("chromedriver is on the PATH"));
        let mut lines =
            BufReader::new(driver.0.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        let started = lines.find(|line| line.contains("started successfully")).unwrap();
        let port = started.trim_end_matches('.').rsplit(' ').next().unwrap().to_owned();

        let mut flags = vec![
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--no-first-run",
            "--disable-sync",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-dev-shm-usage",
        ];
        // As root, Chromium does not start with its sandbox.
        let is_root = Command::new("id").arg("-u").output().is_ok_and(|id| id.stdout == b"0\n");
        flags.extend(is_root.then_some("--no-sandbox"));
        let wanted = json!({ "goog:chromeOptions": { "args": flags }, "goog:loggingPrefs": { "browser": "SEVERE" } });
        let url = format!("http://127.0.0.1:{port}/session");
        let (_, reply) = call(&url, Some(json!({ "capabilities": { "alwaysMatch": wanted } })));
        let id = reply["value"]["sessionId"].as_str().unwrap_or_else(|| panic!("{reply}"));
        Self { session: format!("{url}/{id}"), _driver: driver }
    }

    fn send(&self, command: &str, body: impl Into<Option<Value>>) -> Value {
        let (status, mut reply) = call(&format!("{}/{command}", self.session), body.into());
        assert_eq!(status, 200, "{command}: {reply}");
        reply["value"].take()
    }

    fn evaluate(&self, expression: &str) -> Value {
        self.send("execute/sync", json!({ "script": format!("return {expression}"), "args": [] }))
    }

    #[track_caller]
    fn wait_until(&self, condition: &str) {
        let holds = (0..600).any(|_| {
            std::thread::sleep(Duration::from_millis(100));
            self.evaluate(condition) == true
        });
        assert!(holds, "{condition}: {}", self.evaluate("document.body.innerText"));
    }

    #[track_caller]
    fn wait_for(&self, selector: &str, text: &str) {
        self.wait_until(&format!(
            "document.querySelector({selector:?})?.innerText.includes({text:?})"
        ));
    }

    fn type_into(&self, selector: &str, keys: &str) {
        let found = self.send("element", json!({ "using": "css selector", "value": selector }));
        let element = found.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        self.send(&format!("element/{element}/value"), json!({ "text": keys }));
    }

    fn resize(&self, width: u32, height: u32) {
        let screen =
            json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
        self.send(
            "goog/cdp/execute",
            json!({ "cmd": "Emulation.setDeviceMetricsOverride", "params": screen }),
        );
    }

    /// Checks that the page fits its window and has its drawings.
    fn inspect(&self, name: &str) {
        self.wait_until("document.querySelector('#lists img').naturalWidth > 0");
        assert_eq!(
            self.evaluate("document.documentElement.scrollWidth <= innerWidth"),
            true,
            "{name}"
        );
        if let Some(folder) = std::env::var_os("SOLV_SCREENSHOTS") {
            std::thread::sleep(Duration::from_secs(1));
            let path = std::path::Path::new(&folder).join(format!("{name}.png.base64"));
            std::fs::write(path, self.send("screenshot", None).as_str().unwrap()).unwrap();
        }
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        ureq::delete(&self.session).config().proxy(None).build().call().ok();
    }
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn a_chemist_can_search_filter_share_blend_and_fit_a_sphere() {
    let folder = tempfile::tempdir().unwrap();
    let compounds = "inchikey,smiles,name\nA,CCCC(C)CCCOC(=O)CCOC,<b id=injected>x</b>\n";
    std::fs::write(folder.path().join("compounds.csv"), compounds).unwrap();
    let (server, browser) =
        (Server::start(&["--data", folder.path().to_str().unwrap()]), Browser::start());
    let open =
        |query: &str| browser.send("url", json!({ "url": format!("{}{query}", server.url) }));

    browser.resize(1440, 900);
    open("");
    browser.wait_for("#candidates", "gamma-Valerolactone");
    browser.wait_for("#unassessed", "no hazard record");
    browser.wait_for("#dropped", "hazard H360");
    browser.inspect("substitutes");

    browser.type_into("#search", &format!("NMP{ENTER}"));
    browser.wait_for("#references", "N-Methyl-2-pyrrolidone");
    browser.type_into("#limits summary", &ENTER.to_string());
    browser.type_into("[name=boiling]", "..100");
    browser.wait_for("#dropped", "boiling point out of range");
    let shown = browser.evaluate("document.querySelector('#candidates').innerText");
    assert!(!shown.as_str().unwrap().contains("gamma-Valerolactone"));

    let csv =
        browser.evaluate("fetch(document.querySelector('#downloads a').href).then(r => r.text())");
    assert!(csv.as_str().unwrap().contains("candidates,1,Aceto"), "{csv}");
    browser.send("refresh", json!({}));
    browser.wait_until(&format!("document.querySelector('#candidates')?.innerText === {shown}"));

    open("?reference=DCM");
    browser.wait_for("#references", "Dichloromethane");
    browser.type_into("[name=mode]:checked", &ARROW_RIGHT.to_string());
    browser.wait_for("#triples", "%");
    browser.inspect("blends");
    browser.type_into("[name=mode]:checked", &ARROW_RIGHT.to_string());
    browser.wait_for("#status", "good solvents");
    open(
        "?mode=sphere&good=NMP&good=DMF&good=acetone&good=GBL&bad=water&bad=heptane&bad=ethanol&bad=toluene",
    );
    browser.wait_for("#notes", "DATAFIT 1.000");
    browser.inspect("sphere");

    browser.resize(360, 1900);
    open("?reference=CCCC(C)CCCOC(%3DO)CCOC&weights=hansen_d=1,hansen_p=2");
    browser.wait_for("#references", "<b id=injected>x</b>");
    assert_eq!(browser.evaluate("document.querySelector('#injected')"), Value::Null);
    browser.inspect("narrow");
    let is_local =
        "performance.getEntriesByType('resource').every(r => r.name.startsWith(location.origin))";
    assert_eq!(browser.evaluate(is_local), true);
    assert_eq!(browser.send("se/log", json!({ "type": "browser" })), json!([]));

    browser.type_into("[name=reference]", "\ntolune");
    browser.wait_for("#status", "Did you mean `Toluene`");
    assert_eq!(browser.evaluate("document.querySelector('#candidates')"), Value::Null);
}
