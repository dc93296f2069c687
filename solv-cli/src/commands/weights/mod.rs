mod evaluate;
mod train;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Args, Subcommand, ValueEnum};
use serde_json::json;
use solv_dimenet::burn::module::Module;
use solv_dimenet::limits::MAX_ATOMIC_NUMBER;
use solv_dimenet::{Angle, LoadOptions, Model, ModelCard, Output, Published};
use solv_graph::element_symbol;

use crate::output::OutputArgs;
use crate::progress::say;

/// Which net to run.
#[derive(Args)]
pub struct WeightsArgs {
    /// A file from `solv weights`, a PyG state dict or a TensorFlow checkpoint [default: the
    /// bundled DimeNet++]
    #[arg(long, value_name = "PATH")]
    pub weights: Option<PathBuf>,
}

impl WeightsArgs {
    pub fn load(&self) -> Result<Model> {
        Ok(self.weights.as_ref().map_or_else(|| Ok(Model::bundled()), Model::load)?)
    }
}

/// Download, convert, train or score DimeNet weights
#[derive(Args)]
#[group(skip)]
pub struct Arguments {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    Convert(Convert),
    Evaluate(evaluate::Evaluate),
    Fetch(Fetch),
    Train(train::Train),
}

/// Convert a checkpoint to solv's weight file, which --output names
///
/// The architecture is read from the tensors. State with the options what they cannot tell.
#[derive(Args)]
struct Convert {
    /// A TensorFlow checkpoint (its folder or .index), a PyG state dict (.pt, .safetensors), or
    /// one of solv's files
    path: PathBuf,
    /// Write a bare state dict, in safetensors, for PyG to load
    #[arg(long)]
    pyg: bool,
    /// What the net predicts, such as mu:D,gap:eV
    #[arg(long, value_name = "NAME[:UNIT]", value_delimiter = ',', value_parser = parse_output)]
    outputs: Vec<Output>,
    /// The elements that it was trained on, such as H,C,N,O,F
    #[arg(long, value_name = "SYMBOLS", value_delimiter = ',', value_parser = parse_element)]
    elements: Option<Vec<u8>>,
    /// A JSON file with the outputs, their read-outs, the elements and a notice
    #[arg(long, value_name = "FILE", conflicts_with_all = ["outputs", "elements"])]
    card: Option<PathBuf>,
    /// Its cut-off in ångström, if not 5
    #[arg(long)]
    cutoff: Option<f64>,
    /// Its envelope's exponent, if not 5
    #[arg(long, value_name = "N")]
    envelope_exponent: Option<usize>,
    /// The angle that it was trained with, if not that of its kind of net
    #[arg(long)]
    angle: Option<AngleName>,
}

#[derive(Clone, Copy, ValueEnum)]
enum AngleName {
    /// That of DimeNet, and of DimeNet++ in PyG 2.1 to 2.4
    AtReceiver,
    /// That of DimeNet++
    AtMiddle,
}

/// Download a published QM9 checkpoint, check it, and keep it in the cache
#[derive(Args)]
struct Fetch {
    /// dimenet or dimenet_pp
    net: String,
    /// mu, alpha, homo, lumo, r2, zpve, U0, U, H, G or Cv
    target: String,
    /// The authors' `pretrained` folder, or a mirror of it
    #[arg(long, value_name = "URL", default_value = Published::ORIGIN)]
    origin: String,
    /// Where to keep it [default: weights under $SOLV_CACHE, or else under solv in your cache folder]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
}

impl Arguments {
    pub fn run(self, output: &OutputArgs) -> Result<()> {
        let destination = output.output.as_deref();
        let (model, path) = match self.action {
            Action::Convert(convert) => convert.run(destination)?,
            Action::Evaluate(evaluate) => return evaluate.run(output),
            Action::Fetch(fetch) => fetch.run(destination)?,
            Action::Train(train) => return train.run(destination, &output.to_stdout()),
        };
        summarise(&model, &path, &output.to_stdout())
    }
}

impl Convert {
    fn run(self, destination: Option<&Path>) -> Result<(Model, PathBuf)> {
        let model = Model::load_with(&self.path, &self.options()?)?;
        if let Some(notice) = &model.card().notice {
            say(notice);
        }
        let path = destination.map_or_else(|| self.default_destination(), Path::to_owned);
        if self.pyg { model.export_state_dict(&path) } else { model.save(&path) }?;
        Ok((model, path))
    }

    fn card(&self) -> Result<ModelCard> {
        if let Some(path) = &self.card {
            let read = || anyhow::Ok(serde_json::from_slice(&std::fs::read(path)?)?);
            return read().with_context(|| path.display().to_string());
        }
        let mut card = ModelCard::default().with_outputs(self.outputs.clone());
        card.elements = self.elements.clone().map(FromIterator::from_iter);
        Ok(card)
    }

    fn options(&self) -> Result<LoadOptions> {
        let mut options = LoadOptions::default().with_card(self.card()?);
        options.cutoff = self.cutoff;
        options.envelope_exponent = self.envelope_exponent;
        options.angle = self.angle.map(|angle| match angle {
            AngleName::AtReceiver => Angle::AtReceiver,
            AngleName::AtMiddle => Angle::AtMiddle,
        });
        Ok(options)
    }

    /// In the current folder, and never the name of the input.
    fn default_destination(&self) -> PathBuf {
        let stem = Path::new(self.path.file_stem().unwrap_or("weights".as_ref()));
        stem.with_added_extension(if self.pyg { "pyg.safetensors" } else { "solv.safetensors" })
    }
}

impl Fetch {
    fn run(self, destination: Option<&Path>) -> Result<(Model, PathBuf)> {
        let published = Published::find(&self.net, &self.target)?;
        let cache = self.cache.map_or_else(Published::default_cache, Ok)?;
        say(Published::NOTICE);
        let cached = published.fetch(&self.origin, &cache)?;
        let model = Model::load(&cached)?;
        if let Some(path) = destination {
            model.save(path)?;
        }
        Ok((model, destination.map_or(cached, Path::to_owned)))
    }
}

fn summarise(model: &Model, path: &Path, output: &OutputArgs) -> Result<()> {
    let (net, card, path) = (model.net(), model.card(), path.display().to_string());
    let elements: Option<Vec<&str>> = card
        .elements
        .as_ref()
        .map(|known| known.iter().copied().filter_map(element_symbol).collect());
    let json = json!({
        "path": path,
        "net": net.config().variant.name(),
        "parameters": net.num_params(),
        "outputs": card.outputs,
        "elements": elements,
        "config": net.config(),
    });
    let with_unit = |Output { name, unit, .. }: &Output| match unit.as_str() {
        "" => name.clone(),
        _ => format!("{name} ({unit})"),
    };
    let row = [
        path,
        net.config().variant.name().to_owned(),
        net.num_params().to_string(),
        card.outputs.iter().map(with_unit).collect::<Vec<_>>().join(", "),
        elements.map_or("unknown".to_owned(), |symbols| symbols.join(" ")),
    ];
    let headings = ["path", "net", "parameters", "outputs", "elements"];
    output.document(&json, &headings, vec![row.map(Into::into).into()])
}

fn parse_output(text: &str) -> Result<Output> {
    let (name, unit) = text.split_once(':').unwrap_or((text, ""));
    Ok(Output::new(name.trim(), unit.trim()))
}

fn parse_element(symbol: &str) -> Result<u8> {
    let is_named = |&number: &u8| element_symbol(number) == Some(symbol.trim());
    (1..=MAX_ATOMIC_NUMBER)
        .find(is_named)
        .context("expected the symbol of an element, from H to Pu")
}
