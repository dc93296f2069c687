//! The ablation in docs/paper.md. Run it from the root of the repository.
//!
//! ```sh
//! cargo run --release -p solv-pipeline --example ablation -- DATA [ROW...]
//! ```
//!
//! `DATA` holds `folds.csv` and `reference/`. Each row named, or `all`, is cross-validated, and its
//! held-out predictions are kept in `target/ablation/`. The table and the plots are then drawn from
//! all that is kept there. `molecules` in place of a row lists the SMILES to export features for.

mod plots;
mod record;
mod rows;
mod table;

use std::path::Path;
use std::process::ExitCode;

use record::Record;
use rows::{Benchmark, ROWS};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// The predictions come with their labels, some of which may not be redistributed.
const FOLDER: &str = "target/ablation";

fn run(arguments: &[String]) -> Result<()> {
    let usage = format!("usage: ablation DATA [molecules|all|{}]...", ROWS.join("|"));
    let (data, names) = arguments.split_first().ok_or(&*usage)?;
    let names = match Vec::from_iter(names.iter().map(String::as_str))[..] {
        ["molecules"] => {
            Benchmark::read(Path::new(data))?.molecules().iter().for_each(|m| println!("{m}"));
            return Ok(());
        }
        ["all"] => ROWS.to_vec(),
        ref names if names.iter().all(|name| ROWS.contains(name)) => names.to_vec(),
        _ => return Err(usage.into()),
    };
    for name in names {
        Benchmark::read(Path::new(data))?.run(name)?.save()?;
    }
    let records = ROWS.iter().filter_map(|name| Record::load(name).transpose());
    let records: Vec<_> = records.collect::<Result<_>>()?;
    table::print(&records)?;
    plots::draw(&records, Path::new("docs"))
}

fn main() -> ExitCode {
    let outcome = run(&Vec::from_iter(std::env::args().skip(1)));
    outcome
        .inspect_err(|error| eprintln!("{error}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
