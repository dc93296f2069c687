//! solv-sodade through its public interface.

mod files;
mod imputation;
mod net;
mod published;
mod training;
mod yields;

use std::sync::LazyLock;

use solv_data::Catalogue;
use solv_graph::{Block, Features, Featurizer, Molecule, featurize_each};
use solv_sodade::net::Architecture;
use solv_sodade::{Imputer, Record};

static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(Catalogue::bundled);
static BUNDLED: LazyLock<Imputer> = LazyLock::new(|| Imputer::bundled().unwrap());

/// The numbers of carbon and oxygen atoms.
struct Formula;

impl Featurizer for Formula {
    fn identity(&self) -> String {
        "formula".into()
    }

    fn blocks(&self) -> Vec<Block> {
        vec![Block::continuous("formula", 2)]
    }

    fn featurize(&self, molecules: &[Molecule]) -> Vec<solv_graph::Result<Features>> {
        featurize_each(molecules, |molecule| {
            let count =
                |element| molecule.atomic_numbers().iter().filter(|&&z| z == element).count();
            Ok(Features::new(vec![count(6) as f64, count(8) as f64]))
        })
    }
}

fn record(smiles: &str) -> Record {
    Record::new(smiles.parse().unwrap())
}

/// `size` follows from the structure. `cause` does not, and `effect` is `10 - 2 cause`.
fn table(rows: usize) -> Vec<Record> {
    let mut rng = fastrand::Rng::with_seed(1);
    let row = |n: usize| {
        let (carbons, oxygens, cause) = (1 + n % 10, n / 10, 2.0 * rng.f64() - 1.0);
        let record = record(&("C".repeat(carbons) + &"OC".repeat(oxygens)));
        let record = record.with("size", (carbons + 2 * oxygens) as f64).with("cause", cause);
        if n % 5 == 4 { record } else { record.with("effect", 10.0 - 2.0 * cause) }
    };
    // Row 14 would be dipropyl ether, which the tests ask about.
    (0..=rows).filter(|&n| n != 14).take(rows).map(row).collect()
}

fn small() -> Architecture {
    Architecture::new().with_width(16).with_heads(4).with_layers(2).with_structure_width(16)
}

fn on_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(work)
}

#[track_caller]
fn assert_refused<T>(result: solv_sodade::Result<T>, expected: &str) {
    let message = result.err().expect("it should be refused").to_string();
    assert!(message.contains(expected), "`{message}` lacks `{expected}`");
}
