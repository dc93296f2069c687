//! A web server on loopback that writes raw bytes, so that it can also misbehave.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Instant;

#[derive(Clone)]
pub struct Request {
    pub path: String,
    pub body: String,
    pub time: Instant,
}

pub struct Server {
    pub url: String,
    log: Arc<Mutex<Vec<Request>>>,
}

impl Server {
    /// `respond` gets each request and the number that came before it.
    pub fn start(respond: impl Fn(&Request, usize) -> Vec<u8> + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let server = Self { url, log: Arc::default() };
        let log = server.log.clone();
        std::thread::spawn(move || {
            for (earlier, mut stream) in listener.incoming().flatten().enumerate() {
                let request = read_request(&stream);
                log.lock().unwrap().push(request.clone());
                // A client may hang up on a reply that is too long.
                stream.write_all(&respond(&request, earlier)).ok();
            }
        });
        server
    }

    /// Serves the copies of the pinned files.
    pub fn upstream() -> Self {
        Self::start(|request, _| {
            std::fs::read(reference(&format!("upstream{}", request.path)))
                .map_or_else(|_| reply(404, "", ""), |file| reply(200, "", file))
        })
    }

    pub fn requests(&self) -> Vec<Request> {
        self.log.lock().unwrap().clone()
    }
}

/// A file of the reference data, which is not distributed.
pub fn reference(name: &str) -> PathBuf {
    let shared = std::env::var_os("SOLV_SHARED").expect("SOLV_SHARED should be set");
    PathBuf::from(shared).join("data/reference").join(name)
}

/// Each of `headers` ends with `\r\n`.
pub fn reply(status: u16, headers: &str, body: impl AsRef<[u8]>) -> Vec<u8> {
    let length = body.as_ref().len();
    let head = format!(
        "HTTP/1.1 {status} -\r\nConnection: close\r\nContent-Length: {length}\r\n{headers}\r\n"
    );
    [head.as_bytes(), body.as_ref()].concat()
}

fn read_request(stream: &TcpStream) -> Request {
    let (time, mut reader) = (Instant::now(), BufReader::new(stream));
    let head: Vec<_> =
        (&mut reader).lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let length = |line: &String| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok();
    let mut body = String::new();
    reader.take(head.iter().find_map(length).unwrap_or(0)).read_to_string(&mut body).unwrap();
    Request { path: head[0].split(' ').nth(1).unwrap().into(), body, time }
}
