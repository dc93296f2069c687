//! The `solv` binary, run as users run it.

mod blend_and_sphere;
mod browser;
mod data;
mod embed;
mod impute;
mod predict;
mod recall;
mod serve;
mod substitute;
mod train;
mod yields;

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

struct Run {
    status: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Run {
    #[track_caller]
    fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|e| panic!("{e}: {}", self.stderr))
    }
}

fn solv(arguments: &[&str]) -> Run {
    solv_reading(arguments, "")
}

fn solv_reading(arguments: &[&str], stdin: &str) -> Run {
    // An empty cache, so that the developer's own cannot change a result.
    solv_with_cache(tempfile::tempdir().unwrap().path(), arguments, stdin)
}

fn solv_with_cache(cache: &Path, arguments: &[&str], stdin: &str) -> Run {
    let mut command = Command::new(env!("CARGO_BIN_EXE_solv"));
    command.env("SOLV_CACHE", cache);
    command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    // A command that fails early may close its input unread.
    child.stdin.take().unwrap().write_all(stdin.as_bytes()).ok();
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run { status: output.status.code(), stdout, stderr }
}
