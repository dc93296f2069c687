//! Runs from a table.

use std::collections::HashMap;

use solv_data::Catalogue;
use solv_data::table::{Row, Table};

use super::{Run, Solvent, Trial};
use crate::error::{check, check_at_most};
use crate::limits::MAX_RUNS;
use crate::{Error, Result};

/// The headings of a table of runs.
///
/// ```
/// use solv_data::{Catalogue, table::Table};
/// use solv_sodade::yields::Columns;
///
/// let text = "Solvent;Solvent B;Fraction B;Hours;Yield\nwater;THF;25;1,5;64\nDMF;;;2;71\n";
/// let columns = Columns::new(["hours"], ["yield"]);
/// let table = Table::from_reader("runs.csv", text.as_bytes(), &[&columns.solvent])?;
/// let runs = columns.read(table, &Catalogue::bundled())?.into_iter().collect::<Result<Vec<_>, _>>()?;
/// assert_eq!((runs[0].trial.solvents[1].1, runs[0].trial.conditions[0]), (0.25, 1.5));
/// assert_eq!(runs[1].yields, [71.0]);
/// # Ok::<(), solv_sodade::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Columns {
    /// The solvent, as [`Solvent::parse`] reads it.
    pub solvent: String,
    /// A second solvent. The table may lack this column, and a row may leave it blank.
    pub second_solvent: String,
    /// The second solvent's fraction. If any is above 1 or has a `%`, they are all percentages.
    pub second_fraction: String,
    /// The conditions.
    pub conditions: Vec<String>,
    /// The yields; none in a table of trials to predict.
    pub yields: Vec<String>,
}

impl Columns {
    /// These conditions and yields, beside `solvent`, `solvent b` and `fraction b`.
    pub fn new(
        conditions: impl IntoIterator<Item = impl Into<String>>,
        yields: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        Self {
            solvent: "solvent".into(),
            second_solvent: "solvent b".into(),
            second_fraction: "fraction b".into(),
            conditions: conditions.into_iter().map(Into::into).collect(),
            yields: yields.into_iter().map(Into::into).collect(),
        }
    }

    /// Each row's run, or its own error, which names the row.
    ///
    /// # Errors
    /// If a column is absent, or there are too many rows.
    pub fn read(&self, table: Table, catalogue: &Catalogue) -> Result<Vec<Result<Run>>> {
        self.read_with(table, |_, row, column| Solvent::parse(row.cell(column), catalogue))
    }

    /// As [`read`](Self::read), where `solvent` reads the first mention of each name.
    pub(super) fn read_with(
        &self,
        mut table: Table,
        solvent: impl Fn(&Table, &Row, usize) -> Result<Solvent>,
    ) -> Result<Vec<Result<Run>>> {
        let lines: Vec<_> = table.by_ref().take(MAX_RUNS + 1).collect();
        check_at_most("rows, or more", lines.len(), MAX_RUNS)?;
        let rows: Vec<_> = lines.iter().flatten().cloned().collect();
        let numbers = |heading: &String| {
            let column = table.column(heading)?;
            Ok(Numbers {
                heading: heading.clone(),
                cells: table.numbers_in("%", &rows, column).collect(),
                has_percent_signs: rows.iter().any(|row| row.cell(column).ends_with('%')),
            })
        };
        let all = |headings: &[String]| headings.iter().map(numbers).collect::<Result<Vec<_>>>();
        let (first, conditions, yields) =
            (table.column(&self.solvent)?, all(&self.conditions)?, all(&self.yields)?);
        let second = table.optional_column(&self.second_solvent)?;
        let has_blends =
            second.is_some() || table.optional_column(&self.second_fraction)?.is_some();
        let blend = has_blends
            .then(|| {
                Ok::<_, Error>((
                    table.column(&self.second_solvent)?,
                    numbers(&self.second_fraction)?.into_fractions(),
                ))
            })
            .transpose()?;

        let mut solvents = HashMap::<String, Solvent>::new();
        let mut read = |index: usize| {
            let row = &rows[index];
            let mut solvent_in = |column: usize| -> Result<Solvent> {
                let heading = format!("`{}`", table.headings().nth(column).unwrap_or_default());
                check(!row.cell(column).is_empty(), &heading, "a solvent", "blank")?;
                if !solvents.contains_key(row.cell(column)) {
                    solvents.insert(row.cell(column).into(), solvent(&table, row, column)?);
                }
                Ok(solvents[row.cell(column)].clone())
            };
            let values = |columns: &[Numbers]| {
                columns.iter().map(|c| c.get(index)).collect::<Result<Vec<_>>>()
            };
            let trial = match &blend {
                Some((second, fractions))
                    if !row.cell(*second).is_empty() || fractions.is_positive(index) =>
                {
                    let pair = [solvent_in(first)?, solvent_in(*second)?];
                    Trial::blend(pair, fractions.get(index)?, values(&conditions)?)
                }
                _ => Trial::new(solvent_in(first)?, values(&conditions)?),
            };
            let run = Run { trial, yields: values(&yields)? };
            run.check(conditions.len(), yields.len()).map(|()| run)
        };
        let mut indices = 0..;
        let place = |line: solv_data::Result<Row>| {
            let number = line?.number;
            read(indices.next().expect("the range has no end"))
                .map_err(|error| in_row(error, table.file(), number))
        };
        Ok(lines.into_iter().map(place).collect())
    }
}

/// One column's numbers, for the well-formed rows.
struct Numbers {
    heading: String,
    cells: Vec<solv_data::Result<Option<f64>>>,
    has_percent_signs: bool,
}

impl Numbers {
    fn get(&self, row: usize) -> Result<f64> {
        self.cells[row]
            .clone()?
            .ok_or_else(|| Error::value(format!("`{}`", self.heading), "a number", "blank"))
    }

    fn is_positive(&self, row: usize) -> bool {
        self.get(row).is_ok_and(|value| value > 0.0)
    }

    fn into_fractions(mut self) -> Self {
        if self.has_percent_signs || self.cells.iter().flatten().flatten().any(|&x| x > 1.0) {
            self.cells.iter_mut().flatten().flatten().for_each(|value| *value /= 100.0);
        }
        self
    }
}

fn in_row(error: Error, file: &str, row: usize) -> Error {
    match error {
        Error::Data(solv_data::Error::Row { .. }) => error,
        Error::Data(cause) => cause.in_row(file, row).into(),
        other => solv_data::Error::Layout(other.to_string()).in_row(file, row).into(),
    }
}
