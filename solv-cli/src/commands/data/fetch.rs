use anyhow::Result;
use clap::Args;
use solv_data::online::{Cache, Fetch, Imported, Source};
use solv_data::table::Cell;

use crate::commands::show;
use crate::output::OutputArgs;
use crate::progress::say;

pub const HEADINGS: [&str; 3] = ["source", "structures", "title"];

/// Download the EU's and Japan's hazard lists, two tables of solvents and the Catechol benchmark (3.8 MB)
#[derive(Args)]
pub struct Arguments {
    /// The address of a folder that holds the same files [default: their repositories on GitHub]
    #[arg(long, value_name = "URL")]
    mirror: Option<String>,
    /// Download only the Catechol benchmark, for `solv yields`
    #[arg(long)]
    catechol: bool,
}

impl Arguments {
    pub fn run(self, output: &OutputArgs) -> Result<()> {
        let cache = Cache::locate()?;
        let fetch = self.mirror.as_deref().into_iter().fold(Fetch::default(), Fetch::with_mirror);
        if self.catechol {
            return download_benchmark(fetch, &cache);
        }
        let imported = fetch.run(&cache, announce)?;
        // The hazard tables are in use by now, and serve without it.
        if let Err(error) = download_benchmark(fetch, &cache) {
            say(format_args!("note: the benchmark was not downloaded: {error}"));
        }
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

fn download_benchmark(fetch: Fetch, cache: &Cache) -> Result<()> {
    announce(&Source::CATECHOL[0]);
    fetch.with_sources(Source::CATECHOL).download(cache)?;
    say(format_args!("  Saved in {}.", cache.downloads_folder().display()));
    Ok(())
}

fn announce(source: &Source) {
    say(source.title);
    say(format_args!("  Terms: {}", source.terms));
}

pub fn cells(table: &Imported) -> Vec<Cell> {
    vec![Cell::from(&table.source), show::count(table.structures), Cell::from(&table.title)]
}
