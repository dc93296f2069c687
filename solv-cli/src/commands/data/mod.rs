//! `solv data`: the cache of downloaded hazard data.

mod fetch;
mod pubchem;
mod status;

use anyhow::Result;
use clap::Subcommand;

use crate::context::Context;
use crate::output::OutputArgs;

/// Download fuller hazard data, which is then used by default
#[derive(Subcommand)]
pub enum Command {
    Fetch(fetch::Arguments),
    Pubchem(pubchem::Arguments),
    /// Show which data is in use, on what terms, and how many compounds have a hazard record
    Status,
}

impl Command {
    pub fn run(self, context: &Context, output: &OutputArgs) -> Result<()> {
        match self {
            Self::Fetch(command) => command.run(output),
            Self::Pubchem(command) => command.run(context, output),
            Self::Status => status::run(context, output),
        }
    }
}
