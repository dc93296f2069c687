//! Features that another program computed.

use std::collections::HashMap;
use std::path::Path;

use ndarray::Array2;
use rayon::prelude::*;
use solv_data::table::{Row, Table};
use solv_graph::{Block, Features, Featurizer, Molecule};

use crate::Result;

/// The block of the headings that name none.
const DEFAULT_BLOCK: &str = "features";

/// A [`Featurizer`] that looks molecules up in a table, so that a model in any language can plug in.
///
/// | Column | Holds |
/// |---|---|
/// | `smiles` | The molecule, in any spelling. Stereoisomers are different molecules |
/// | `model` | The name and version of what made the features, the same in every row |
/// | any other | A feature; a blank is undefined. Neighbours headed `NAME:…` form the block `NAME` |
///
/// The [identity](Featurizer::identity) is made of `model` and the headings, and not of the rows.
/// A saved model therefore accepts a later export for new molecules, and refuses another model's.
///
/// ```
/// use solv_data::table::Table;
/// use solv_graph::Featurizer;
/// use solv_pipeline::FileFeatures;
///
/// let text = "smiles,model,orbital:homo,orbital:lumo\nOCC,my-dft/1,-7.1,2.1\n";
/// let table = Table::from_reader("dft.csv", text.as_bytes(), &["smiles"])?;
/// let rows = FileFeatures::from_table(table)?.featurize(&["CCO".parse()?, "CO".parse()?]);
/// assert_eq!(rows[0].clone()?.values.to_vec(), [-7.1, 2.1]);
/// assert!(rows[1].is_err());
/// # Ok::<(), solv_pipeline::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct FileFeatures {
    file: String,
    identity: String,
    blocks: Vec<Block>,
    /// The row of `values` for each canonical SMILES.
    places: HashMap<String, usize>,
    values: Array2<f64>,
}

impl FileFeatures {
    /// The most cells in a table. Each takes about 30 bytes while it is read, and 8 after that.
    pub const MAX_CELLS: usize = 100_000_000;

    /// Reads a CSV, TSV or xlsx file.
    ///
    /// # Errors
    /// If it cannot be read, and as for [`from_table`](Self::from_table).
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_table(Table::open(path, &["smiles"])?)
    }

    /// Reads the rest of `table`.
    ///
    /// # Errors
    /// If a column is missing, the table is empty or too large, or a row has a bad cell, names
    /// another model, or repeats a molecule with other values.
    pub fn from_table(mut table: Table) -> Result<Self> {
        let (smiles, model) = (table.column("smiles")?, table.column("model")?);
        let is_feature = |&(column, heading): &(usize, &str)| {
            column != smiles && column != model && !heading.is_empty()
        };
        let (columns, headings): (Vec<_>, Vec<_>) =
            table.headings().enumerate().filter(is_feature).map(|(c, h)| (c, h.to_owned())).unzip();
        let rows = read_rows(&mut table, columns.len())?;

        let mut values = Array2::zeros((rows.len(), columns.len()));
        for (mut values, &column) in values.columns_mut().into_iter().zip(&columns) {
            for (value, number) in values.iter_mut().zip(table.numbers(&rows, column)) {
                *value = number?.unwrap_or(f64::NAN);
            }
        }
        let (file, name) = (table.file().to_owned(), rows[0].cell(model));
        let molecules: Vec<_> = rows.par_iter().map(|row| row.cell(smiles).parse()).collect();
        let mut places = HashMap::new();
        for (place, (row, molecule)) in rows.iter().zip(molecules).enumerate() {
            let in_row = |error: solv_data::Error| error.in_row(&file, row.number);
            let refuse = |problem| Err(in_row(solv_data::Error::Layout(problem)).into());
            match row.cell(model) {
                "" => return refuse("the `model` is blank; name what made the features".into()),
                other if other != name => {
                    return refuse(format!(
                        "the model is `{other}`, and `{name}` in the first row"
                    ));
                }
                _ => {}
            }
            let molecule: Molecule = molecule.map_err(|e| in_row(solv_data::Error::Molecule(e)))?;
            let first = *places.entry(molecule.to_string()).or_insert(place);
            let bits = |place| values.row(place).mapv(f64::to_bits);
            if first != place && bits(first) != bits(place) {
                return refuse(format!("row {} gives {molecule} other values", rows[first].number));
            }
        }
        let identity = format!("file/1/{name}/{:08x}", checksum(&headings));
        Ok(Self { file, identity, blocks: blocks(&headings), places, values })
    }
}

fn read_rows(table: &mut Table, features: usize) -> solv_data::Result<Vec<Row>> {
    let most = FileFeatures::MAX_CELLS.checked_div(features).unwrap_or(0);
    let rows: Vec<_> = table.by_ref().take(most + 1).collect::<solv_data::Result<_>>()?;
    let reason = match rows.len() {
        _ if features == 0 => "it has no columns of features".into(),
        0 => "it has no rows".into(),
        found if found > most => format!("it has over {most} rows, the limit at this width"),
        _ => return Ok(rows),
    };
    Err(solv_data::Error::File { file: table.file().into(), reason })
}

fn blocks(headings: &[String]) -> Vec<Block> {
    let names: Vec<_> = headings
        .iter()
        .map(|h| h.split_once(':').map_or(DEFAULT_BLOCK, |(name, _)| name))
        .collect();
    names.chunk_by(|a, b| a == b).map(|run| Block::continuous(run[0], run.len())).collect()
}

fn checksum(headings: &[String]) -> u32 {
    let mut crc = flate2::Crc::new();
    crc.update(headings.join("\n").to_lowercase().as_bytes());
    crc.sum()
}

impl Featurizer for FileFeatures {
    fn identity(&self) -> String {
        self.identity.clone()
    }

    fn blocks(&self) -> Vec<Block> {
        self.blocks.clone()
    }

    fn featurize(&self, molecules: &[Molecule]) -> Vec<solv_graph::Result<Features>> {
        let look_up = |molecule: &Molecule| match self.places.get(molecule.smiles()) {
            Some(&place) => Ok(Features::new(self.values.row(place).to_owned())),
            None => Err(solv_graph::Error::Featurizer {
                featurizer: self.file.clone(),
                reason: format!(
                    "it has no row for {molecule}; export that molecule's features too"
                ),
            }),
        };
        molecules.iter().map(look_up).collect()
    }
}
