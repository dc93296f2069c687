use anyhow::Result;
use clap::Args;
use solv_data::online::{Cache, Fetch, Imported};
use solv_data::table::Cell;

use crate::commands::show;
use crate::output::OutputArgs;
use crate::progress::say;

pub const HEADINGS: [&str; 3] = ["source", "structures", "title"];

/// Download and import the EU's and Japan's hazard lists and two tables of solvents (2.7 MB)
#[derive(Args)]
pub struct Arguments {
    /// The address of a folder that holds the same files [default: their repositories on GitHub]
    #[arg(long, value_name = "URL")]
    mirror: Option<String>,
}

impl Arguments {
    pub fn run(self, output: &OutputArgs) -> Result<()> {
        let cache = Cache::locate()?;
        let fetch = self.mirror.as_deref().into_iter().fold(Fetch::default(), Fetch::with_mirror);
        let imported = fetch.run(&cache, |source| {
            say(source.title);
            say(format_args!("  Terms: {}", source.terms));
        })?;
        output.document(&imported, &HEADINGS, imported.iter().map(cells).collect())?;
        say(format_args!(
            "Saved in {}, and used from now on unless you give --bundled-only.",
            cache.folder().display()
        ));
        say(
            "These tables also cover liquids that nobody uses as solvents; --established leaves those out.",
        );
        Ok(())
    }
}

pub fn cells(table: &Imported) -> Vec<Cell> {
    vec![Cell::from(&table.source), show::count(table.structures), Cell::from(&table.title)]
}
