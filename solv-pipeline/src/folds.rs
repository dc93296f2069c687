//! Which molecules are held out together.

use std::collections::HashMap;
use std::path::Path;

use solv_data::Catalogue;
use solv_data::table::Table;
use solv_graph::Molecule;

use crate::{Dataset, Error, Result};

/// Sets larger than this get five folds and smaller ones ten, as in the paper.
const LARGE: usize = 500;

/// An assignment of molecules to folds. Replicates and stereoisomers always share a fold.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Folds {
    /// By a hash of the flat structure, so that a molecule's fold depends on nothing else.
    Hashed {
        /// The number of folds.
        count: usize,
        /// Another seed gives another split.
        seed: u64,
    },
    /// By flat SMILES. A molecule that is not listed is never held out.
    Listed(HashMap<String, usize>),
}

impl Folds {
    /// Hashed folds: five for over 500 rows, or else ten.
    pub fn hashed_for(dataset: &Dataset) -> Self {
        Self::Hashed { count: if dataset.rows().len() > LARGE { 5 } else { 10 }, seed: 0 }
    }

    /// The fold in which `molecule` is held out.
    pub fn of(&self, molecule: &Molecule) -> Option<usize> {
        let flat = molecule.flat();
        match self {
            Self::Listed(folds) => folds.get(flat.smiles()).copied(),
            Self::Hashed { count, seed } => {
                (hash(flat.smiles(), *seed) as usize).checked_rem(*count)
            }
        }
    }
}

/// The standard library's hashers may change between releases, and folds must not.
pub(crate) fn hash(text: &str, seed: u64) -> u64 {
    let fnv = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let hash = text.bytes().fold(0xcbf2_9ce4_8422_2325 ^ seed, fnv);
    (hash ^ hash >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32
}

/// Fixed folds from a file, so that studies can be compared.
///
/// The table has a column `inchikey`, `smiles` or `name`; and a column `fold`, or `fold5` for sets of
/// over 500 rows and `fold10` for smaller ones.
#[derive(Debug, Clone)]
pub struct FoldTable {
    large: HashMap<String, usize>,
    small: HashMap<String, usize>,
}

impl FoldTable {
    /// Reads the table. Keys that `catalogue` does not know can have no label, and are passed over.
    pub fn read(path: impl AsRef<Path>, catalogue: &Catalogue) -> Result<Self> {
        let mut table = Table::open(path, &["inchikey", "smiles", "name"])?;
        let rows: Vec<_> = table.by_ref().collect::<solv_data::Result<_>>()?;
        let (key, smiles) = (table.optional_column("inchikey")?, table.optional_column("smiles")?);
        let flat_smiles = |row: &solv_data::table::Row| {
            let molecule: Molecule = match (smiles, key) {
                (Some(smiles), _) => row.cell(smiles).parse()?,
                (_, Some(key)) => {
                    return Ok(catalogue.by_key(row.cell(key)).map(|c| c.flat_smiles().into()));
                }
                _ => catalogue.resolve(row.cell(table.column("name")?))?.molecule,
            };
            solv_data::Result::Ok(Some(molecule.flat().to_string()))
        };
        let read = |headings: [&str; 3]| {
            let mut columns = headings.iter().map(|heading| table.optional_column(heading));
            let column =
                columns.find_map(Result::transpose).unwrap_or_else(|| table.column("fold"))?;
            let mut folds = HashMap::new();
            for row in &rows {
                let in_row = |error: solv_data::Error| error.in_row(table.file(), row.number);
                let refuse = |problem| Error::Data(in_row(solv_data::Error::Layout(problem)));
                let text = row.cell(column);
                let fold =
                    text.parse().map_err(|_| refuse(format!("`{text}` is not a fold's number")))?;
                let Some(flat) = flat_smiles(row).map_err(in_row)? else { continue };
                if folds.insert(flat, fold).is_some_and(|earlier| earlier != fold) {
                    return Err(refuse(
                        "this structure or a stereoisomer is in another fold".into(),
                    ));
                }
            }
            Ok(folds)
        };
        Ok(Self {
            large: read(["fold5", "fold", "fold10"])?,
            small: read(["fold10", "fold", "fold5"])?,
        })
    }

    /// The folds for a dataset of this size.
    pub fn folds_for(&self, dataset: &Dataset) -> Folds {
        Folds::Listed(if dataset.rows().len() > LARGE { &self.large } else { &self.small }.clone())
    }
}
