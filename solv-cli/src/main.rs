//! The `solv` command: a thin caller of the library crates.

mod answer;
mod commands;
mod compounds;
mod context;
mod input;
mod output;
mod progress;
mod serve;
mod shard;

use std::num::NonZeroU16;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::context::Context;
use crate::output::OutputArgs;

/// Loading the catalogue is mostly small allocations, on which the system's allocator is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Predict solvent parameters with their uncertainty, and rank safer substitutes.
///
/// A molecule is a name, an abbreviation, a CAS number or a SMILES string.
#[derive(Parser)]
#[command(name = "solv", version)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    output: OutputArgs,
    /// A folder of more compounds, measurements or hazards; may be repeated
    #[arg(long, global = true, value_name = "DIR", help_heading = "Global options")]
    data: Vec<PathBuf>,
    /// Ignore what `solv data` has put in the cache
    #[arg(long, global = true, help_heading = "Global options")]
    bundled_only: bool,
    /// The number of threads [default: one for each core]
    #[arg(long, global = true, value_name = "N", help_heading = "Global options")]
    threads: Option<NonZeroU16>,
}

#[derive(Subcommand)]
enum Command {
    Substitute(commands::substitute::Arguments),
    Blend(commands::blend::Arguments),
    Sphere(commands::sphere::Arguments),
    Screen(commands::screen::Arguments),
    Serve(serve::Arguments),
    Predict(commands::predict::Arguments),
    Train(commands::train::Arguments),
    Suggest(commands::suggest::Arguments),
    Evaluate(commands::evaluate::Arguments),
    Retrain(commands::retrain::Arguments),
    Impute(commands::impute::Arguments),
    Yields(commands::yields::Arguments),
    Embed(commands::embed::Arguments),
    Weights(commands::weights::Arguments),
    #[command(subcommand)]
    Data(commands::data::Command),
    /// Show where the bundled data comes from, and on what terms
    Credits,
}

fn run(arguments: Arguments, context: &Context) -> anyhow::Result<()> {
    if let Some(threads) = arguments.threads {
        rayon::ThreadPoolBuilder::new().num_threads(threads.get().into()).build_global()?;
    }
    let output = arguments.output;
    match arguments.command {
        Command::Substitute(command) => command.run(context, &output),
        Command::Blend(command) => command.run(context, &output),
        Command::Sphere(command) => command.run(context, &output),
        Command::Serve(command) => command.run(context),
        Command::Screen(command) => command.run(context, &output),
        Command::Predict(command) => command.run(context, &output),
        Command::Train(command) => command.run(context, &output),
        Command::Suggest(command) => command.run(context, &output),
        Command::Evaluate(command) => command.run(context, &output),
        Command::Retrain(command) => command.run(context, &output),
        Command::Impute(command) => command.run(context, &output),
        Command::Yields(command) => command.run(context, &output),
        Command::Embed(command) => command.run(context, &output),
        Command::Weights(command) => command.run(&output),
        Command::Data(command) => command.run(context, &output),
        Command::Credits => output.text(solv_data::CREDITS),
    }
}

fn main() -> ExitCode {
    let matches = Arguments::command().get_matches();
    let mut arguments = Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let context = Context::new(std::mem::take(&mut arguments.data), arguments.bundled_only);
    match arguments.output.check_spares_inputs(&matches).and_then(|()| run(arguments, &context)) {
        Ok(()) if context.has_bad_rows() => ExitCode::FAILURE,
        Ok(()) => ExitCode::SUCCESS,
        Err(error) if output::is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            progress::say(format_args!("error: {error:#}"));
            ExitCode::FAILURE
        }
    }
}
