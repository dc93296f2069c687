//! Scores the yield models on the Catechol benchmark, with a new model for every fold and seed.
//!
//! `catechol DATA RESULTS [ROW...]`
//!
//! DATA holds the benchmark's files and the paper's `full_extracted_table.csv`, as the downloads
//! folder of `solv data fetch` does. The predictions are kept in the folder RESULTS, and a later run
//! reads them from there. Each ROW is one of [`REPRESENTATIONS`], or `frozen` or `tuned` for the
//! paper's head on SoDaDE; by default, all.

use std::collections::HashMap;
use std::error::Error;
use std::fs;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use atomic_write_file::AtomicWriteFile;
use ndarray::Array1;
use solv_data::Catalogue;
use solv_dimenet::DimeNetFeaturizer;
use solv_sodade::yields::catechol::Task;
use solv_sodade::yields::{
    DescriptorTable, HeadConfig, Learner, Representation, Run, SolventParameters, Validation,
    YieldTrainer,
};
use solv_sodade::{SodadeFeaturizer, spange};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const SEEDS: u64 = 5;
const REPRESENTATIONS: [&str; 7] =
    ["spange", "sodade", "parameters", "dimenet", "acs", "fragprints", "drfp"];
/// The model of record averages both learners on these, the three that describe a solvent by
/// its polarity and hydrogen bonding.
const CONSENSUS: [&str; 3] = ["spange", "sodade", "parameters"];

fn representation(row: &str, folder: &Path) -> Result<Representation> {
    let table = |file| Ok(Representation::Table(DescriptorTable::open(folder.join(file))?));
    match row {
        "spange" => table("spange_descriptors_lookup.csv"),
        "acs" => table("acs_pca_descriptors_lookup.csv"),
        "fragprints" => table("fragprints_lookup.csv"),
        "drfp" => table("drfps_catechol_lookup.csv"),
        "dimenet" => Ok(Representation::Features(Arc::new(DimeNetFeaturizer::default()))),
        "parameters" => Ok(Representation::Features(Arc::new(SolventParameters::new(
            "catalogue",
            Catalogue::bundled(),
        )))),
        "sodade" | "frozen" | "tuned" => {
            let solvents =
                spange::read(folder.join("full_extracted_table.csv"), &Catalogue::bundled())?;
            let records: Vec<_> = solvents.into_iter().map(|(_, record)| record).collect();
            Ok(Representation::Sodade(SodadeFeaturizer::bundled()?.with_records(&records)))
        }
        _ => Err(format!("there is no row `{row}`").into()),
    }
}

/// The learners of a row, by name.
fn learners(row: &str) -> Vec<(&'static str, Learner)> {
    // A step through the transformer costs ten of the head's, so there are fewer and larger ones.
    let short =
        HeadConfig::published().with_steps(200).with_batch_size(160).with_learning_rate(3e-3);
    match row {
        "frozen" => vec![
            ("published", Learner::Head(HeadConfig::published())),
            ("short", Learner::Head(short)),
        ],
        "tuned" => vec![("short", Learner::Head(short.with_tuning_rate(Some(1e-4))))],
        _ => vec![("process", Learner::Process), ("compact", Learner::Head(HeadConfig::new()))],
    }
}

/// The validations of `learner` under each seed. A process has no seed, so it runs once.
fn by_seed(runs: &[Run], solvents: &Representation, learner: Learner) -> Result<Vec<Validation>> {
    let validate =
        |learner| YieldTrainer::new(solvents.clone(), learner).cross_validate(runs, |_| {});
    match learner {
        Learner::Process => Ok(vec![validate(learner)?; SEEDS as usize]),
        Learner::Head(head) => {
            (0..SEEDS).map(|seed| Ok(validate(Learner::Head(head.with_seed(seed)))?)).collect()
        }
    }
}

fn averaged(models: &[Vec<Validation>]) -> Result<Vec<Validation>> {
    let of_seed = |seed| {
        Validation::average(&Vec::from_iter(models.iter().map(|model: &Vec<_>| &model[seed])))
    };
    Ok((0..SEEDS as usize).map(of_seed).collect::<std::result::Result<_, _>>()?)
}

fn report(task: Task, row: &str, learner: &str, seeds: &[Validation]) {
    let over_seeds = |score: fn(&Validation) -> f64| Array1::from_iter(seeds.iter().map(score));
    let (mse, count) = (over_seeds(Validation::mse), seeds.len() as f64);
    println!(
        "{task:?}, {row}, {learner}, {:.5}, {:.5}, {:.5}, {:.3}, {:.5}",
        mse.sum() / count,
        mse.std(1.0) / count.sqrt(),
        over_seeds(Validation::standard_error).sum() / count,
        over_seeds(|seed| seed.coverage_95().unwrap_or(f64::NAN)).sum() / count,
        seeds[0].baseline_mse(),
    );
}

fn main() -> Result<()> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [data, results, rows @ ..] = &arguments[..] else {
        return Err("usage: catechol DATA RESULTS [ROW...]".into());
    };
    let (data, results) = (Path::new(data), Path::new(results));
    let mut rows: Vec<_> = rows.iter().map(String::as_str).collect();
    if rows.is_empty() {
        rows = [&REPRESENTATIONS[..], &["frozen", "tuned"]].concat();
    }
    fs::create_dir_all(results)?;
    println!("task, row, learner, MSE, its error by seed, by fold, coverage, MSE of the mean");
    for task in [Task::SingleSolvent, Task::Full] {
        let (runs, mut scored) = (task.read(data.join(task.file()))?, HashMap::new());
        for &row in &rows {
            let (solvents, mut models) = (representation(row, data)?, Vec::new());
            for (name, learner) in learners(row) {
                let path = results.join(format!("{task:?}-{row}-{name}.json"));
                if !path.exists() {
                    let json = serde_json::to_vec(&by_seed(&runs, &solvents, learner)?)?;
                    let mut file = AtomicWriteFile::open(&path)?;
                    file.write_all(&json)?;
                    file.commit()?;
                }
                let seeds: Vec<Validation> = serde_json::from_slice(&fs::read(path)?)?;
                report(task, row, name, &seeds);
                models.push(seeds);
            }
            if REPRESENTATIONS.contains(&row) {
                let both = averaged(&models)?;
                report(task, row, "both", &both);
                scored.insert(row, both);
            }
        }
        for (name, members) in [("consensus", &CONSENSUS[..]), ("all", &REPRESENTATIONS[..])] {
            let models = members.iter().map(|row| scored.get(row).cloned());
            let Some(models) = models.collect::<Option<Vec<_>>>() else { continue };
            let seeds = averaged(&models)?;
            report(task, name, "both", &seeds);
            seeds[0].folds.iter().for_each(|fold| eprintln!("{:.4} {}", fold.mse(), fold.name));
        }
    }
    Ok(())
}
