use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use super::*;
use crate::checkpoint::tensorflow::tests::CHECKPOINT;

fn published() -> Published {
    Published {
        index_pin: pin(&Sha256::digest(&CHECKPOINT.index)).leak(),
        shard_pin: pin(&git_object_id(&CHECKPOINT.shard)).leak(),
        ..Published::find("dimenet++", "mu").unwrap()
    }
}

/// Serves on the loopback interface what `respond` makes of each path, and returns the address.
fn serve(respond: impl Fn(&str) -> Vec<u8> + Send + 'static) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let request: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            // The client may hang up first.
            let _ = stream.write_all(&respond(request[0].split(' ').nth(1).unwrap()));
        }
    });
    address
}

fn response(status_and_headers: &str, body: &[u8]) -> Vec<u8> {
    let length = body.len();
    let head = format!(
        "HTTP/1.1 {status_and_headers}\r\nContent-Length: {length}\r\nConnection: close\r\n\r\n"
    );
    [head.as_bytes(), body].concat()
}

fn sound(path: &str) -> Vec<u8> {
    match path {
        "/dimenet_pp/mu/ckpt.index" => response("200 OK", &CHECKPOINT.index),
        "/dimenet_pp/mu/ckpt.data-00001-of-00002" => response("200 OK", &CHECKPOINT.shard),
        _ => response("404 Not Found", b""),
    }
}

#[test]
fn git_object_ids_are_those_of_git() {
    assert_eq!(hex::encode(git_object_id(b"hello\n")), "ce013625030ba8dba906f756967f9e9ca394464a");
}

#[test]
fn a_download_follows_redirects_and_is_kept_until_it_is_damaged() {
    let redirecting = serve(|path| match path.strip_prefix("/old") {
        Some(moved) => response(&format!("302 Found\r\nLocation: {moved}"), b""),
        None => sound(path),
    }) + "/old/";
    let broken = serve(|_| response("500 Internal Server Error", b""));
    let folder = tempfile::tempdir().unwrap();
    let (published, cache) = (published(), folder.path().join("cache"));

    let path = published.fetch(&redirecting, &cache).unwrap();
    assert_eq!(path, cache.join("dimenet_pp-mu.safetensors"));
    assert_eq!(*Model::load(&path).unwrap().card(), published.card());
    assert_eq!(published.fetch(&broken, &cache).unwrap(), path);

    std::fs::write(&path, b"damaged").unwrap();
    assert!(published.fetch(&broken, &cache).is_err());
    assert!(Model::load(published.fetch(&redirecting, &cache).unwrap()).is_ok());
}

#[test]
fn a_failed_download_says_why_and_writes_nothing() {
    type Damage = fn(&mut Vec<u8>);
    let faults: [(Damage, &str); 4] = [
        (|reply| *reply = sound("/elsewhere"), "404"),
        (|reply| reply.truncate(reply.len() / 2), "broke off"),
        (|reply| *reply.last_mut().unwrap() ^= 1, "checksum"),
        (|reply| *reply = response("200 OK", &vec![0; 17 << 20]), "limit"),
    ];
    let published = published();
    for file in ["ckpt.index", "ckpt.data-00001-of-00002"] {
        for (damage, explanation) in faults {
            let origin = serve(move |path| {
                let mut reply = sound(path);
                if path.ends_with(file) {
                    damage(&mut reply);
                }
                reply
            });
            let cache = tempfile::tempdir().unwrap();
            let error = published.fetch(&origin, cache.path()).unwrap_err().to_string();
            let (_, reason) = error.split_once(file).expect("the error names the file");
            assert!(reason.contains(explanation), "{error}");
            assert_eq!(cache.path().read_dir().unwrap().count(), 0);
        }
    }
}
