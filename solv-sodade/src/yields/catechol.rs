//! The Catechol benchmark of Boyne et al. (2025): a Claisen rearrangement in 24 solvents.
//!
//! The data is not part of this crate. `solv data fetch` downloads it. To follow the protocol,
//! [`cross_validate`](super::YieldTrainer::cross_validate) the runs of one [`Task`].

use std::path::Path;

use solv_data::table::{Row, Table};

use super::{Columns, Run, Solvent};
use crate::error::check_count;
use crate::{Error, Result};

/// The headings of the conditions: minutes, and degrees Celsius.
pub const CONDITIONS: [&str; 2] = ["Residence Time", "Temperature"];
/// The headings of the yields, which are fractions: the starting material, and two products.
pub const YIELDS: [&str; 3] = ["SM", "Product 2", "Product 3"];

/// One of the benchmark's two tasks. Every run of the first is in the second, so they must not mix.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Task {
    /// 656 runs in 24 solvents.
    SingleSolvent,
    /// 1,227 runs along 13 ramps from one solvent to another.
    Full,
}

impl Task {
    /// The name of its file in the benchmark's repository.
    pub fn file(self) -> &'static str {
        match self {
            Self::SingleSolvent => "catechol_single_solvent_yields.csv",
            Self::Full => "catechol_full_data_yields.csv",
        }
    }

    /// Reads that file. Times are rounded to 0.1 minutes, which is how the benchmark finds repeats.
    ///
    /// # Errors
    /// If the file, or any row, cannot be read.
    pub fn read(self, path: impl AsRef<Path>) -> Result<Vec<Run>> {
        let columns = Columns {
            solvent: if self == Self::Full { "SOLVENT A NAME" } else { "SOLVENT NAME" }.into(),
            second_solvent: "SOLVENT B NAME".into(),
            second_fraction: "SolventB%".into(),
            ..Columns::new(CONDITIONS, YIELDS)
        };
        let runs = columns.read_with(Table::open(path, &[&columns.solvent])?, solvent)?;
        let rounded = |run: Result<Run>| {
            let mut run = run?;
            run.trial.conditions[0] = (10.0 * run.trial.conditions[0]).round_ties_even() / 10.0;
            Ok(run)
        };
        runs.into_iter().map(rounded).collect()
    }
}

/// Beside each name are a SMILES such as `O.CC#N` and ratios such as `[0.6, 0.4]`.
fn solvent(table: &Table, row: &Row, column: usize) -> Result<Solvent> {
    let heading = table.headings().nth(column).unwrap_or_default().to_uppercase();
    let beside = |word| table.column(&heading.replace("NAME", word)).map(|column| row.cell(column));
    let (smiles, ratios) =
        (beside("SMILES")?.split('.'), beside("Ratio")?.trim_matches(['[', ']']).split(','));
    check_count("the number of ratios", smiles.clone().count(), ratios.clone().count())?;
    let part = |(smiles, ratio): (&str, &str)| {
        let share = ratio.trim().parse().map_err(|_| Error::value("a ratio", "a number", ratio))?;
        Ok((smiles.parse()?, share))
    };
    Solvent::mixture(row.cell(column), smiles.zip(ratios).map(part).collect::<Result<Vec<_>>>()?)
}
