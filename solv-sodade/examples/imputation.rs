//! Trains the bundled imputers, and scores their recipe on solvents that it never saw.
//!
//! `imputation test|folds|bundle TABLE FOLDER [FOLDS]`
//!
//! TABLE is the paper's `full_extracted_table.csv`. `test` scores the paper's five test solvents,
//! `folds` cross-validates, and `bundle` trains on everything. Every model is saved in FOLDER, and
//! a later run reads it from there. FOLDS has a `fold` for each row of TABLE, in order; without it,
//! the solvents are dealt into ten.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::error::Error;
use std::fs;
use std::path::Path;

use ndarray::Array1;
use rayon::prelude::*;
use solv_data::table::Table;
use solv_data::{Catalogue, Property};
use solv_sodade::net::Architecture;
use solv_sodade::{
    Context, GpImputer, HeldOut, Impute, Imputer, LiquidDescriptors, Progress, Record, Trainer,
    TrainingConfig, Transformer, held_out_predictions, spange,
};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

const TEST: [&str; 5] =
    ["n-pentane", "tetrahydrofuran", "acetophenone", "ethyl formate", "1-butanol"];
const VALIDATION: [&str; 9] = [
    "n-decane",
    "diethyl ether",
    "3,3-dimethyl-2-butanone",
    "ethyl benzoate",
    "acetonitrile",
    "N,N-diethylacetamide",
    "3-methylbutyric acid",
    "ethanol",
    "ethylene glycol",
];
/// Too few values to learn from, or to calibrate.
const LEFT_OUT: [Property; 4] = [
    Property::DonorNumber,
    Property::AcceptorNumber,
    Property::PermittivityOtherT,
    Property::Viscosity,
];
const CONTEXTS: [(&str, Context); 3] = [
    ("structure alone", Context::Structure),
    ("earlier values", Context::EarlierValues { orders: 50, seed: 0 }),
    ("all other values", Context::AllOthers),
];

struct Recipe {
    /// The catalogue's records of the table's solvents, which pre-training leaves out.
    catalogued_solvents: HashMap<String, Record>,
    /// Its other records, to pre-train on.
    general: Vec<Record>,
    /// A tenth of those, which no stage trains on.
    calibration: Vec<Record>,
}

impl Recipe {
    fn new(catalogue: &Catalogue, solvents: &[Record]) -> Result<Self> {
        let record = |compound| {
            let mut record = spange::with_derived_values(Record::measured(compound)?);
            record.values.retain(|name, _| !LEFT_OUT.iter().any(|property| property.id() == name));
            Ok(record)
        };
        let mut records =
            catalogue.compounds().par_iter().map(record).collect::<Result<Vec<_>>>()?;
        records.retain(|record| !record.values.is_empty());
        let (catalogued, others) = split_by_structure(records, solvents);
        let catalogued_solvents = catalogued.into_iter().map(|r| (flat(&r), r)).collect();
        let tenth: Vec<_> = others.iter().step_by(10).cloned().collect();
        let (calibration, general) = split_by_structure(others, &tenth);
        Ok(Self { catalogued_solvents, general, calibration })
    }

    fn pretrained(&self, path: &Path) -> Result<Transformer> {
        if !path.exists() {
            let values: usize = self.general.iter().map(|record| record.values.len()).sum();
            eprintln!("pre-training on {values} values of {} compounds", self.general.len());
            let config = TrainingConfig::new()
                .with_steps(20_000)
                .with_batch_size(64)
                .with_jitter(0.0)
                .with_check_every(2000);
            let trainer =
                Trainer::new(config).on_progress(|progress: Progress| eprintln!("{progress:?}"));
            trainer.train(Architecture::new(), LiquidDescriptors, &self.weighted(1))?.save(path)?;
        }
        Ok(Transformer::load(path, LiquidDescriptors)?)
    }

    /// The general records with at least this many values, more often the more they have.
    fn weighted(&self, fewest_values: usize) -> Vec<Record> {
        let records = self.general.iter().filter(|record| record.values.len() >= fewest_values);
        records.flat_map(|record| vec![record.clone(); record.values.len().div_ceil(3)]).collect()
    }

    /// The imputer of `solvents`, whose two files are kept in `folder`.
    fn imputer(&self, base: &Transformer, solvents: &[Record], folder: &Path) -> Result<Imputer> {
        fs::create_dir_all(folder)?;
        let [transformer, process] =
            ["transformer", "process"].map(|name| folder.join(format!("{name}.safetensors")));
        if !transformer.exists() {
            self.fine_tuned(base, solvents)?.save(&transformer)?;
        }
        if !process.exists() {
            GpImputer::fit(LiquidDescriptors, solvents)?.save(&process)?;
        }
        let transformer = Transformer::load(transformer, LiquidDescriptors)?;
        Ok(Imputer::new(transformer, GpImputer::load(process, LiquidDescriptors)?)?)
    }

    fn fine_tuned(&self, base: &Transformer, solvents: &[Record]) -> Result<Transformer> {
        // Each solvent comes with and without its catalogue values, as users may give either.
        let mut own = solvents.to_vec();
        for solvent in solvents {
            let mut both = self.catalogued_solvents.get(&flat(solvent)).unwrap_or(solvent).clone();
            both.values.extend(solvent.values.clone());
            own.push(spange::with_derived_values(both));
        }
        // Two thirds of each batch are general records, or the net would forget them.
        let mut records = self.weighted(4);
        records.extend(own.iter().cycle().take(records.len() / 2).cloned());
        let config = TrainingConfig::new().with_learning_rate(1e-3);
        Ok(Trainer::new(config).fine_tune(base, &records)?.calibrated(&self.calibration)?)
    }
}

fn flat(record: &Record) -> String {
    record.molecule.flat().to_string()
}

/// The records that are one of `chosen` or a stereoisomer of one, and the rest.
fn split_by_structure(records: Vec<Record>, chosen: &[Record]) -> (Vec<Record>, Vec<Record>) {
    let chosen: HashSet<_> = chosen.iter().map(flat).collect();
    records.into_iter().partition(|record| chosen.contains(&flat(record)))
}

/// Held-out predictions, by context and model.
#[derive(Default)]
struct Scores(BTreeMap<(usize, &'static str), Vec<HeldOut>>);

impl Scores {
    fn add(&mut self, imputer: &Imputer, held_out: &[Record]) -> Result<()> {
        let models: [(_, &dyn Impute); 3] = [
            ("transformer", imputer.transformer()),
            ("process", imputer.process()),
            ("blend", imputer),
        ];
        for (index, (_, context)) in CONTEXTS.into_iter().enumerate() {
            for (name, model) in models {
                let predictions = held_out_predictions(model, held_out, context)?;
                self.0.entry((index, name)).or_default().extend(predictions);
            }
        }
        Ok(())
    }

    /// As in the paper, each property counts equally, and is scaled by its spread in `training`.
    fn print(&self, training: &[Record]) {
        let variances = spange::PROPERTIES.map(|name| {
            Array1::from_iter(training.iter().filter_map(|record| record.values.get(name).copied()))
                .var(1.0)
        });
        let properties = spange::PROPERTIES.join(", ");
        println!("context, model, raw MSE, z-scored MSE, in 95% interval, {properties}");
        for (&(context, model), cells) in &self.0 {
            let mse_of = |name| {
                let own = cells.iter().filter(|cell| cell.property == name);
                mean(own.map(|cell| cell.error().powi(2)))
            };
            let mse = Array1::from_iter(spange::PROPERTIES.map(mse_of));
            let scaled = &mse / &Array1::from_iter(variances);
            let (raw, z) = (mean(mse.into_iter()), mean(scaled.iter().copied()));
            let covered = mean(cells.iter().map(|c| f64::from(c.error().abs() < 1.96 * c.sd)));
            let context = CONTEXTS[context].0;
            println!("{context}, {model}, {raw:.3}, {z:.4}, {covered:.3}, {scaled:.3}");
        }
    }
}

fn mean(values: impl Iterator<Item = f64>) -> f64 {
    Array1::from_iter(values).mean().unwrap_or(f64::NAN)
}

/// Medians, since a few misprints and strange compounds would decide a mean.
fn print_median_errors(imputer: &Imputer, held_out: &[Record]) -> Result<()> {
    let alone = held_out_predictions(imputer, held_out, Context::Structure)?;
    let informed = held_out_predictions(imputer, held_out, Context::AllOthers)?;
    println!("property, values, median error from the structure, from all other values");
    for property in BTreeSet::from_iter(alone.iter().map(|cell| &cell.property)) {
        let [(count, alone), (_, informed)] = [&alone, &informed].map(|cells| {
            let own = cells.iter().filter(|cell| cell.property == *property);
            let mut errors: Vec<_> = own.map(|cell| cell.error().abs()).collect();
            errors.sort_by(f64::total_cmp);
            (errors.len(), errors[errors.len() / 2])
        });
        println!("{property}, {count}, {alone:.3e}, {informed:.3e}");
    }
    Ok(())
}

fn folds(path: Option<&String>, solvents: usize) -> Result<Vec<String>> {
    let Some(path) = path else { return Ok((0..solvents).map(|n| (n % 10).to_string()).collect()) };
    let table = Table::open(path, &["fold"])?;
    let column = table.column("fold")?;
    let folds = table.map(|row| Ok(row?.cell(column).to_owned())).collect::<Result<Vec<_>>>()?;
    if folds.len() == solvents {
        Ok(folds)
    } else {
        Err("FOLDS needs a row for each solvent".into())
    }
}

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let usage = "usage: imputation test|folds|bundle TABLE FOLDER [FOLDS]";
    let [task, table, folder, rest @ ..] = &arguments[..] else { return Err(usage.into()) };
    if !["test", "folds", "bundle"].contains(&task.as_str()) {
        return Err(usage.into());
    }
    let (catalogue, folder) = (Catalogue::bundled(), Path::new(folder));
    let (names, solvents): (Vec<_>, Vec<_>) = spange::read(table, &catalogue)?.into_iter().unzip();
    let select = |keep: &dyn Fn(usize) -> bool| -> Vec<_> {
        (0..solvents.len()).filter(|&row| keep(row)).map(|row| solvents[row].clone()).collect()
    };
    let is_test = |row: usize| TEST.contains(&names[row].as_str());
    let papers_training =
        select(&|row| !is_test(row) && !VALIDATION.contains(&names[row].as_str()));

    fs::create_dir_all(folder)?;
    let recipe = Recipe::new(&catalogue, &solvents)?;
    let base = recipe.pretrained(&folder.join("pretrained.safetensors"))?;
    let imputer = |name: &str, training: &[_]| recipe.imputer(&base, training, &folder.join(name));
    let mut scores = Scores::default();
    match task.as_str() {
        "test" => scores.add(&imputer("test", &papers_training)?, &select(&is_test))?,
        "folds" => {
            let folds = folds(rest.first(), solvents.len())?;
            for (number, fold) in BTreeSet::from_iter(&folds).into_iter().enumerate() {
                eprintln!("fold {fold}");
                let held_out = select(&|row| folds[row] == *fold);
                let (_, training) = split_by_structure(solvents.clone(), &held_out);
                scores.add(&imputer(&format!("fold-{number}"), &training)?, &held_out)?;
            }
        }
        _ => return print_median_errors(&imputer("bundle", &solvents)?, &recipe.calibration),
    }
    scores.print(&papers_training);
    Ok(())
}
