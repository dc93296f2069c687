use std::cmp::Reverse;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use csv::StringRecord;

use super::{MAX_HEADER_ROW, Text, parse_column};
use crate::{Error, Result};

pub(crate) type RawRows = Box<dyn Iterator<Item = Result<Row>> + Send>;

/// A table being read: its header, and an iterator over the rows below it.
///
/// A malformed row is an error in its own place, and the rows after it still follow.
///
/// ```
/// use solv_data::table::Table;
///
/// let text = "Results of May\n\nSMILES;Yield\nCCO;0,5\n;\nCO;0,25\n";
/// let mut table = Table::from_reader("may.csv", text.as_bytes(), &["smiles"])?;
/// let rows: Vec<_> = table.by_ref().collect::<Result<_, _>>()?;
/// assert!(table.numbers(&rows, table.column("yield")?).eq([Ok(Some(0.5)), Ok(Some(0.25))]));
/// # Ok::<(), solv_data::Error>(())
/// ```
pub struct Table {
    file: String,
    header: Row,
    rows: RawRows,
    /// Semicolons are what spreadsheets use where the comma marks decimals.
    expects_decimal_commas: bool,
}

/// One row of a [`Table`].
#[derive(Debug, Clone, Default)]
pub struct Row {
    /// The row's number, counted from 1 as an editor or spreadsheet does.
    pub number: usize,
    pub(super) cells: StringRecord,
}

impl Row {
    /// The trimmed text in `column`; empty if the row is shorter.
    pub fn cell(&self, column: usize) -> &str {
        self.cells.get(column).unwrap_or_default().trim()
    }

    /// Every cell, trimmed.
    pub fn cells(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(str::trim)
    }

    pub(crate) fn is_blank(&self) -> bool {
        self.cells().all(str::is_empty)
    }
}

impl Table {
    /// Opens a CSV, TSV or xlsx file. Its header is the row that holds one of the headings `keys`,
    /// which are given best first; in a workbook, the first sheet with such a row is read.
    pub fn open(path: impl AsRef<Path>, keys: &[&str]) -> Result<Self> {
        let name = path.as_ref().display().to_string();
        let file = File::open(path).map_err(|error| Error::file(&name, error))?;
        Self::from_reader(&name, file, keys)
    }

    /// Like [`Table::open`], with `file` as the name in error messages.
    pub fn from_reader(
        file: &str,
        source: impl Read + Send + 'static,
        keys: &[&str],
    ) -> Result<Self> {
        Self::from_text(file, Text::new(file, source)?, keys)
    }

    pub(crate) fn from_text(file: &str, text: Text, keys: &[&str]) -> Result<Self> {
        Ok(Self::sheets(file, text, keys, 1)?.swap_remove(0))
    }

    /// From one to `limit` tables: the sheets that have a heading of `keys`, or the text itself.
    pub(crate) fn sheets(file: &str, text: Text, keys: &[&str], limit: usize) -> Result<Vec<Self>> {
        let tables: Vec<_> = if Self::is_workbook(&text) {
            let sheets = read_workbook(file, text, keys, limit)?.into_iter();
            sheets.map(|(header, rows)| Self::below(header, file, rows, false)).collect()
        } else {
            let table = text.layout(keys).map(|(delimiter, header)| {
                Self::below(header, file, text.rows(file, delimiter), delimiter == b';')
            });
            table.into_iter().collect()
        };
        if tables.is_empty() {
            let keys = keys.iter().take(6).copied().collect::<Vec<_>>().join("`, `");
            let reason = format!("none of the first {MAX_HEADER_ROW} rows has a heading `{keys}`");
            return Err(Error::file(file, reason));
        }
        Ok(tables)
    }

    fn below(header: Row, file: &str, rows: RawRows, expects_decimal_commas: bool) -> Self {
        let header_row = header.number;
        let rows = Box::new(rows.skip_while(move |row| match row {
            Ok(Row { number, .. }) | Err(Error::Row { row: number, .. }) => *number <= header_row,
            Err(_) => false,
        }));
        Self { file: file.into(), header, rows, expects_decimal_commas }
    }

    /// Whether `text` is a workbook, or delimited text with one of the headings `keys`.
    pub(crate) fn is_table(text: &Text, keys: &[&str]) -> bool {
        Self::is_workbook(text) || text.layout(keys).is_some()
    }

    fn is_workbook(text: &Text) -> bool {
        text.start().starts_with(b"PK\x03\x04")
    }

    /// The name of the file.
    pub fn file(&self) -> &str {
        &self.file
    }

    /// The headings, as written.
    pub fn headings(&self) -> impl Iterator<Item = &str> {
        self.header.cells()
    }

    /// The column with this heading, in any letter case, spacing and punctuation.
    pub fn column(&self, heading: &str) -> Result<usize> {
        self.optional_column(heading)?.ok_or_else(|| {
            let found = self.headings().collect::<Vec<_>>().join("`, `");
            Error::file(&self.file, format!("there is no column `{heading}`, only `{found}`"))
        })
    }

    /// Like [`Table::column`], for one that may be absent. Two that match are still an error.
    pub fn optional_column(&self, heading: &str) -> Result<Option<usize>> {
        let matching = |is_match: &dyn Fn(&str) -> bool| -> Vec<usize> {
            self.headings().enumerate().filter(|(_, h)| is_match(h)).map(|(n, _)| n).collect()
        };
        let mut columns = matching(&|written| written == heading.trim());
        if columns.is_empty() {
            columns = matching(&|written| same_heading(written, heading));
        }
        match columns[..] {
            [] | [_] => Ok(columns.first().copied()),
            _ => Err(Error::file(&self.file, format!("several columns are headed `{heading}`"))),
        }
    }

    /// The numbers in `column` of `rows`; a blank, `-` or `NA` is `None`.
    ///
    /// Decimal commas and thousands separators are understood. Give all the rows at once: they
    /// decide together what `1,234` means, and where they cannot, it is an error.
    pub fn numbers<'a>(
        &'a self,
        rows: &'a [Row],
        column: usize,
    ) -> impl Iterator<Item = Result<Option<f64>>> + 'a {
        self.numbers_in("", rows, column)
    }

    /// As [`numbers`](Self::numbers), where any cell may end in `unit`, such as `%`.
    pub fn numbers_in<'a>(
        &'a self,
        unit: &str,
        rows: &'a [Row],
        column: usize,
    ) -> impl Iterator<Item = Result<Option<f64>>> + use<'a> {
        let bare = |cell: &'a str| cell.strip_suffix(unit).map_or(cell, str::trim_end);
        let cells = rows.iter().map(|row| bare(row.cell(column))).collect();
        let numbers = parse_column(cells, self.expects_decimal_commas).zip(rows);
        numbers.map(|(number, row)| number.map_err(|e| e.in_row(&self.file, row.number)))
    }
}

impl Iterator for Table {
    type Item = Result<Row>;

    fn next(&mut self) -> Option<Result<Row>> {
        let row = self.rows.find(|row| !row.as_ref().is_ok_and(Row::is_blank))?;
        Some(row.and_then(|row| {
            let headings = self.header.cells.len();
            if row.cells().skip(headings).all(str::is_empty) {
                return Ok(row);
            }
            let problem = format!(
                "it has {} cells under {headings} headings; put quotes round any that holds the separator",
                row.cells.len()
            );
            Err(Error::Layout(problem).in_row(&self.file, row.number))
        }))
    }
}

pub(crate) fn same_heading(a: &str, b: &str) -> bool {
    fn letters(text: &str) -> impl Iterator<Item = char> {
        text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase)
    }
    letters(a).eq(letters(b)) && letters(a).next().is_some()
}

/// How much a row looks like the header: several headings beat one, which may be a title; then
/// come the best key, the earliest row, and a separator that splits it.
pub(super) type Fit = (bool, Reverse<usize>, Reverse<usize>, usize);

pub(super) fn find_header(rows: impl Iterator<Item = Row>, keys: &[&str]) -> Option<(Fit, Row)> {
    let rate = |row: Row| {
        let key = keys.iter().position(|key| row.cells().any(|cell| same_heading(cell, key)))?;
        let has_several = row.cells().filter(|cell| !cell.is_empty()).count() > 1;
        Some(((has_several, Reverse(key), Reverse(row.number), row.cells.len()), row))
    };
    rows.filter_map(rate).max_by_key(|(fit, _)| *fit)
}

#[cfg(feature = "xlsx")]
use super::workbook::read_workbook;

#[cfg(not(feature = "xlsx"))]
fn read_workbook(file: &str, _: Text, _: &[&str], _: usize) -> Result<Vec<(Row, RawRows)>> {
    Err(Error::file(file, "reading a workbook needs the `xlsx` feature of solv-data"))
}
