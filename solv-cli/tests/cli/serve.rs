use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

use crate::solv;

/// A child process that ends with its test.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

pub struct Server {
    pub url: String,
    _process: Running,
}

impl Server {
    pub fn start(options: &[&str]) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_solv"));
        command
            .args(["serve", "--port", "0", "--bundled-only"])
            .args(options)
            .stderr(Stdio::piped());
        let (mut process, mut line) = (Running(command.spawn().unwrap()), String::new());
        BufReader::new(process.0.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
        assert!(line.starts_with("Serving at http://127.0.0.1:"), "{line}");
        Self { url: line.trim().replace("Serving at ", ""), _process: process }
    }

    fn connect(&self) -> TcpStream {
        let stream =
            TcpStream::connect(self.url.trim_start_matches("http://").trim_end_matches('/'))
                .unwrap();
        stream.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
        stream
    }

    /// The status with which the server answers bytes that may be only part of a request.
    fn status_of(&self, request: &str) -> String {
        let (mut stream, mut start) = (self.connect(), [0; 12]);
        // The server may refuse, and stop reading, before all is sent.
        stream.write_all(request.as_bytes()).ok();
        stream.read_exact(&mut start).unwrap();
        String::from_utf8_lossy(&start[9..]).into()
    }
}

/// Sends JSON, or else asks by GET, and returns the status and the JSON of the reply.
pub fn call(url: &str, body: Option<Value>) -> (u16, Value) {
    let agent: ureq::Agent =
        ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
    let reply =
        body.map_or_else(|| agent.get(url).call(), |body| agent.post(url).send(body.to_string()));
    let mut reply = reply.unwrap();
    (
        reply.status().as_u16(),
        serde_json::from_str(&reply.body_mut().read_to_string().unwrap()).unwrap(),
    )
}

#[test]
fn the_api_answers_as_the_command_does_and_names_what_is_wrong() {
    let server = Server::start(&[]);
    let api = |path: &str, body| call(&format!("{}api/{path}", server.url), body);
    let command = solv(&[
        "substitute",
        "DMF",
        "NMP",
        "--top",
        "3",
        "--exclude",
        "H361",
        "--dropped",
        "-f",
        "json",
    ]);
    let by_get =
        api("substitute?reference=DMF&reference=NMP&top=3&exclude=H361&dropped=true", None);
    let body =
        json!({ "reference": ["DMF", "NMP"], "top": 3, "exclude": ["H361"], "dropped": true });
    assert_eq!(by_get, (200, command.json()));
    assert_eq!(by_get, api("substitute", Some(body)));

    let sphere = json!({ "good": ["NMP", "DMF"], "bad": "water", "candidates": ["DMSO"] });
    assert_eq!(api("sphere", Some(sphere)).1["candidates"].as_array().unwrap().len(), 1);
    assert_eq!(api("suggest?text=cyre", None).1[0], "Cyrene");

    let refusals = [
        ("substitute?reference=tolune", "Did you mean `Toluene`"),
        ("substitute?reference=--help", "not a known name"),
        ("substitute?reference=DMF&top=201", "200 at most"),
        ("substitute?reference=DMF&boiling=hot", "write a range"),
        ("blend?reference=DMF&candidates=Cargo.toml", "not a known name"),
        ("blend?reference=DMF&output=x", "no parameter `output`"),
        ("structure?smiles=CCO.O", "mixture"),
    ];
    for (path, cause) in refusals {
        let (status, json) = api(path, None);
        assert!(status == 400 && json["error"].as_str().unwrap().contains(cause), "{path}: {json}");
    }
}

#[test]
fn fifty_clients_are_served_at_once_and_oversized_or_misdirected_requests_are_not() {
    let server = Server::start(&[]);
    let mut clients: Vec<_> = (0..50).map(|_| server.connect()).collect();
    for (top, client) in (1..).zip(&mut clients) {
        let target = format!("/api/substitute?reference=DMF&top={top}&format=csv");
        write!(client, "GET {target} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")
            .unwrap();
    }
    for (top, client) in (1..).zip(clients) {
        let reply = std::io::read_to_string(client).unwrap();
        assert!(reply.starts_with("HTTP/1.1 200") && reply.matches("\nunassessed,").count() == top);
    }

    // Neither request is ever finished, so a reply shows that the server did not wait for it.
    let declared =
        "POST /api/blend HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000000\r\n\r\n";
    assert_eq!(server.status_of(declared), "413");
    assert_eq!(server.status_of(&format!("GET / HTTP/1.1\r\nX: {}", "x".repeat(70_000))), "431");
    assert_eq!(server.status_of("GET / HTTP/1.1\r\nHost: elsewhere.example\r\n\r\n"), "403");
    assert_eq!(server.status_of("GET /../Cargo.toml HTTP/1.1\r\nHost: [::1]:80\r\n\r\n"), "404");
}
