//! The ways to turn a solvent into numbers.

use std::collections::HashMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use ndarray::{Array1, Array2};
use solv_data::table::Table;
use solv_graph::{Block, Featurizer};

use super::Solvent;
use crate::{Error, Result, SodadeFeaturizer};

/// How a yield model sees a solvent. A blend is the weighted mean of its solvents.
#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "a model has only a few")]
pub enum Representation {
    /// SoDaDE fingerprints, which a [head](super::HeadConfig::tuning_rate) may fine-tune.
    Sodade(SodadeFeaturizer),
    /// Any features of its molecules.
    Features(Arc<dyn Featurizer>),
    /// Descriptors that are looked up by its name.
    Table(DescriptorTable),
}

impl Representation {
    pub(super) fn blocks(&self) -> Vec<Block> {
        match self {
            Self::Sodade(featurizer) => featurizer.blocks(),
            Self::Features(featurizer) => featurizer.blocks(),
            Self::Table(table) => table.blocks.clone(),
        }
    }

    /// `[solvent, feature]`
    pub(super) fn describe(&self, solvents: &[Solvent]) -> Result<Array2<f64>> {
        let width = self.blocks().iter().map(|block| block.width).sum();
        let mut rows = Array2::zeros((solvents.len(), width));
        for (solvent, mut row) in solvents.iter().zip(rows.rows_mut()) {
            match self {
                Self::Sodade(featurizer) => row.assign(&solvent.features(featurizer)?.values),
                Self::Features(featurizer) => row.assign(&solvent.features(featurizer)?.values),
                Self::Table(table) => row.assign(table.row(solvent)?),
            }
        }
        Ok(rows)
    }

    /// The same for these solvents, worked out once.
    pub(super) fn tabulated(&self, solvents: &[Solvent]) -> Result<Self> {
        let described = self.describe(solvents)?;
        let keys = solvents.iter().map(|solvent| solvent.key.to_string());
        let rows = keys.zip(described.outer_iter().map(|row| row.to_owned())).collect();
        Ok(Self::Table(DescriptorTable {
            file: "the features".into(),
            blocks: self.blocks(),
            rows,
        }))
    }
}

impl fmt::Debug for Representation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Representation").field(&self.blocks()).finish()
    }
}

/// A row of descriptors for each solvent, found by its name in any letter case.
#[derive(Debug, Clone)]
pub struct DescriptorTable {
    file: String,
    blocks: Vec<Block>,
    rows: HashMap<String, Array1<f64>>,
}

impl DescriptorTable {
    /// Reads a table with a column `solvent`, `solvent name` or `name`, whose other columns are
    /// numbers. A blank counts as the column's mean. If every number is a whole one and none is
    /// negative, they are taken as a fingerprint's counts, which are not standardised one by one.
    ///
    /// # Errors
    /// If the file or a number cannot be read, or a solvent has two rows.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        const HEADINGS: [&str; 3] = ["solvent", "solvent name", "name"];
        let mut table = Table::open(path, &HEADINGS)?;
        let lines: Vec<_> = table.by_ref().collect::<Result<_, _>>()?;
        let names = HEADINGS.iter().find_map(|heading| table.column(heading).ok());
        let names = names.map_or_else(|| table.column(HEADINGS[0]), Ok)?;
        let columns: Vec<_> = (0..table.headings().count()).filter(|&n| n != names).collect();
        let mut values = Array2::zeros((lines.len(), columns.len()));
        for (&column, mut cells) in columns.iter().zip(values.columns_mut()) {
            for (number, cell) in table.numbers(&lines, column).zip(&mut cells) {
                *cell = number?.unwrap_or(f64::NAN);
            }
        }
        let are_counts = values.iter().all(|value: &f64| *value >= 0.0 && value.fract() == 0.0);
        let block = if are_counts { Block::counts } else { Block::continuous };
        let mut rows = HashMap::new();
        for (line, row) in lines.iter().zip(values.outer_iter()) {
            if rows.insert(line.cell(names).to_lowercase(), row.to_owned()).is_some() {
                let twice =
                    solv_data::Error::Layout(format!("`{}` has a row already", line.cell(names)));
                return Err(twice.in_row(table.file(), line.number).into());
            }
        }
        Ok(Self { file: table.file().into(), blocks: vec![block("table", columns.len())], rows })
    }

    fn row(&self, solvent: &Solvent) -> Result<&Array1<f64>> {
        let row =
            self.rows.get(&*solvent.key).or_else(|| self.rows.get(&solvent.name().to_lowercase()));
        row.ok_or_else(|| Error::Undescribed {
            file: self.file.clone(),
            solvent: solvent.name().into(),
        })
    }
}
