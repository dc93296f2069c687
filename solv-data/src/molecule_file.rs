//! Users' lists of molecules.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use solv_graph::{Molecule, SdfReader, SdfRecord};

use crate::table::{self, Row, Table, Text};
use crate::{Catalogue, Error, Found, Reading, Result};

/// The headings under which molecules are sought, best first. With no reading, any will do.
const HEADINGS: [(&str, Option<Reading>); 17] = [
    ("smiles", Some(Reading::Smiles)),
    ("isomeric smiles", Some(Reading::Smiles)),
    ("canonical smiles", Some(Reading::Smiles)),
    ("molecule", None),
    ("cas", Some(Reading::Name)),
    ("cas number", Some(Reading::Name)),
    ("cas no", Some(Reading::Name)),
    ("cas rn", Some(Reading::Name)),
    ("name", None),
    ("compound name", None),
    ("solvent name", None),
    ("compound", None),
    ("solvent", None),
    ("chemical", None),
    ("substance", None),
    ("structure", None),
    ("input", None),
];

/// A file of molecules, streamed one [`Entry`] at a time.
///
/// | Content | Molecules |
/// |---|---|
/// | a [table](crate::table) | the column `SMILES`, or in rows without one `CAS`, `Name` or the like |
/// | `.smi` | a SMILES a line, optionally followed by a name |
/// | other lines with no header | a name, CAS number or SMILES a line |
/// | SDF, MOL or `.xyz` | each record, with its coordinates |
///
/// ```
/// use solv_data::{Catalogue, MoleculeFile};
///
/// let catalogue = Catalogue::bundled();
/// let file = MoleculeFile::from_reader("stock.txt", &b"1,4-Dioxane\nOCC\n"[..], None)?;
/// let smiles = file.map(|entry| Ok(entry.resolve(&catalogue)?.molecule.to_string()));
/// assert_eq!(smiles.collect::<solv_data::Result<Vec<_>>>()?, ["C1COCCO1", "CCO"]);
/// # Ok::<(), solv_data::Error>(())
/// ```
pub struct MoleculeFile {
    file: Arc<str>,
    source: Source,
}

enum Source {
    Table(Table, Vec<(usize, Option<Reading>)>),
    Entries(Box<dyn Iterator<Item = (usize, Content)> + Send>),
}

/// One molecule as its file gives it. [`Entry::resolve`] does the costly part, and can run in
/// parallel.
#[derive(Debug, Clone)]
pub struct Entry {
    /// The file and row, unless the entry was made from a query.
    place: Option<(Arc<str>, usize)>,
    content: Content,
}

#[derive(Debug, Clone)]
enum Content {
    Query(String, Option<Reading>),
    /// A query, or a SMILES followed by a name.
    Line(String),
    Record(SdfRecord),
    Xyz(String),
    Unreadable(Error),
}

/// The molecules of a file with their values in one column; see [`MoleculeFile::labelled`].
#[derive(Debug, Clone, Default)]
pub struct Labelled {
    /// Each usable row's molecule and value.
    pub rows: Vec<(Molecule, f64)>,
    /// The number of rows with no value.
    pub blank: usize,
    /// Why each other row cannot be used.
    pub errors: Vec<Error>,
    /// Each [doubtful](Found::is_doubtful) text, and the name of the compound that it was taken for.
    pub doubtful: BTreeMap<String, String>,
}

/// One row's number in each of several columns; see [`MoleculeFile::with_values`].
pub type Values = Result<Vec<Option<f64>>>;

impl MoleculeFile {
    /// Opens a file. `column` names the molecules' column if it has none of the usual headings.
    pub fn open(path: impl AsRef<Path>, column: Option<&str>) -> Result<Self> {
        let name = path.as_ref().display().to_string();
        let file = File::open(path).map_err(|error| Error::file(&name, error))?;
        Self::from_reader(&name, file, column)
    }

    /// Like [`MoleculeFile::open`], with `file` as the name.
    pub fn from_reader(
        file: &str,
        source: impl Read + Send + 'static,
        column: Option<&str>,
    ) -> Result<Self> {
        let text = Text::new(file, source)?;
        let extension = Path::new(file).extension().unwrap_or_default().to_ascii_lowercase();
        let keys = column.map_or_else(|| HEADINGS.map(|(h, _)| h).to_vec(), |column| vec![column]);
        let mut lines = text.start().split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_end);
        let is_sdf = lines.any(|line| line.ends_with(b" V2000") || line.ends_with(b" V3000"));

        let source = match extension.to_str().unwrap_or_default() {
            "sdf" | "sd" | "mol" => records(text),
            _ if is_sdf => records(text),
            "xyz" => xyz(file, text)?,
            "smi" | "smiles" => smiles_lines(file, text),
            _ if column.is_some()
                || Table::is_table(&text, &keys)
                || text.has_several_columns() =>
            {
                columns(Table::from_text(file, text, &keys)?, &keys)?
            }
            _ => plain_lines(file, text, |line| Some(Content::Line(line.into()))),
        };
        Ok(Self { file: file.into(), source })
    }

    /// Reads every entry with its numbers in the columns or SDF fields `headings`, any of which may
    /// be absent or blank.
    pub fn with_values(mut self, headings: &[&str]) -> Result<Vec<(Entry, Values)>> {
        let mut columns: Vec<Vec<_>> = Vec::new();
        let entries = if let Source::Table(table, names) = &mut self.source {
            let lines: Vec<_> = table.by_ref().collect();
            let rows: Vec<_> = lines.iter().map(|line| line.clone().unwrap_or_default()).collect();
            for heading in headings {
                columns.push(match table.optional_column(heading)? {
                    Some(column) => table.numbers(&rows, column).collect(),
                    None => vec![Ok(None); rows.len()],
                });
            }
            let contents =
                lines.into_iter().filter_map(|l| content_of(l, |row| Some(query(row, names))));
            contents.map(|(row, content)| Entry::at(&self.file, row, content)).collect()
        } else {
            let entries: Vec<_> = self.collect();
            for heading in headings {
                let fields: Vec<_> =
                    entries.iter().map(|e| e.field(heading).unwrap_or_default()).collect();
                let numbers =
                    table::parse_column(fields.iter().map(|field| field.trim()).collect(), false);
                columns.push(
                    numbers
                        .zip(&entries)
                        .map(|(n, entry)| n.map_err(|e| entry.locate(e)))
                        .collect(),
                );
            }
            entries
        };
        let values = (0..).map(|row| columns.iter().map(|column| column[row].clone()).collect());
        Ok(entries.into_iter().zip(values).collect())
    }

    /// Reads every molecule with its value in the column or SDF field `target`.
    pub fn labelled(self, target: &str, catalogue: &Catalogue) -> Result<Labelled> {
        self.labelled_with_words(target, &[], catalogue)
    }

    /// Like [`MoleculeFile::labelled`], where a value may also be one of `words`, in any letter case.
    pub fn labelled_with_words(
        mut self,
        target: &str,
        words: &[(&str, f64)],
        catalogue: &Catalogue,
    ) -> Result<Labelled> {
        let or_word = |(number, cell): (Result<_>, &str)| {
            let word = words.iter().find(|(word, _)| word.eq_ignore_ascii_case(cell));
            word.map_or(number, |&(_, value)| Ok(Some(value)))
        };
        let mut labelled = Labelled::default();
        let (entries, values): (Vec<_>, Vec<_>) = if let Source::Table(table, columns) =
            &mut self.source
        {
            let target = table.column(target)?;
            let keep = |row: Result<Row>| row.map_err(|error| labelled.errors.push(error)).ok();
            let rows: Vec<_> = table.filter_map(keep).collect();
            let entries =
                rows.iter().map(|row| Entry::at(&self.file, row.number, query(row, columns)));
            let values = table.numbers(&rows, target).zip(rows.iter().map(|row| row.cell(target)));
            (entries.collect(), values.map(or_word).collect())
        } else {
            let entries: Vec<_> = self.by_ref().collect();
            let fields: Vec<_> = entries.iter().map(|entry| entry.field(target)).collect();
            if fields.iter().all(Option::is_none) {
                return Err(Error::file(
                    &self.file,
                    format!("there is no column or field `{target}`"),
                ));
            }
            let cells: Vec<_> =
                fields.iter().map(|field| field.as_deref().unwrap_or("").trim()).collect();
            let values =
                table::parse_column(cells.clone(), false).zip(cells).map(or_word).zip(&entries);
            let values = values.map(|(value, entry)| value.map_err(|e| entry.locate(e))).collect();
            (entries, values)
        };
        let label = |(entry, value): (&Entry, Result<Option<f64>>)| {
            value?.map(|value| Ok((entry.resolve(catalogue)?, value))).transpose()
        };
        let rows: Vec<_> = entries.par_iter().zip(values).map(label).collect();
        for (entry, row) in entries.iter().zip(rows) {
            match row {
                Ok(Some((found, value))) => {
                    if let Some(compound) = found.compound.filter(|_| found.is_doubtful) {
                        labelled.doubtful.insert(entry.input().into(), compound.name().into());
                    }
                    labelled.rows.push((found.molecule, value));
                }
                Ok(None) => labelled.blank += 1,
                Err(error) => labelled.errors.push(error),
            }
        }
        Ok(labelled)
    }
}

impl Iterator for MoleculeFile {
    type Item = Entry;

    fn next(&mut self) -> Option<Entry> {
        let (row, content) = match &mut self.source {
            Source::Entries(entries) => entries.next()?,
            Source::Table(table, columns) => {
                content_of(table.next()?, |row| Some(query(row, columns)))?
            }
        };
        Some(Entry::at(&self.file, row, content))
    }
}

fn columns(table: Table, keys: &[&str]) -> Result<Source> {
    let mut columns = Vec::new();
    for key in keys {
        let known = HEADINGS.iter().find(|(heading, _)| table::same_heading(heading, key));
        let reading = match known {
            Some((_, reading)) => *reading,
            None => key.to_lowercase().contains("smiles").then_some(Reading::Smiles),
        };
        columns.extend(table.optional_column(key)?.map(|column| (column, reading)));
    }
    Ok(Source::Table(table, columns))
}

fn query(row: &Row, columns: &[(usize, Option<Reading>)]) -> Content {
    let mut cells = columns.iter().map(|&(column, reading)| (row.cell(column), reading));
    match cells.find(|(text, _)| !text.is_empty()) {
        Some((text, reading)) => Content::Query(text.into(), reading),
        None => Content::Unreadable(Error::Layout("it names no molecule".into())),
    }
}

fn content_of(
    row: Result<Row>,
    read: impl Fn(&Row) -> Option<Content>,
) -> Option<(usize, Content)> {
    match row {
        Ok(row) => Some((row.number, read(&row)?)),
        Err(Error::Row { row, cause, .. }) => Some((row, Content::Unreadable(*cause))),
        Err(error) => Some((0, Content::Unreadable(error))),
    }
}

fn plain_lines(file: &str, text: Text, read: fn(&str) -> Option<Content>) -> Source {
    let content = move |row: &Row| {
        Some(row.cell(0)).filter(|line| !line.is_empty() && !line.starts_with('#')).and_then(read)
    };
    Source::Entries(Box::new(text.lines(file).filter_map(move |row| content_of(row, content))))
}

fn smiles_lines(file: &str, text: Text) -> Source {
    plain_lines(file, text, |line| {
        let smiles =
            line.split_whitespace().next().filter(|s| !s.eq_ignore_ascii_case("smiles"))?;
        Some(Content::Query(smiles.into(), Some(Reading::Smiles)))
    })
}

fn records(text: Text) -> Source {
    let content = |record: solv_graph::Result<_>| {
        record.map_or_else(|error| Content::Unreadable(error.into()), Content::Record)
    };
    Source::Entries(Box::new(
        (1..).zip(SdfReader::new(BufReader::new(text.into_reader())).map(content)),
    ))
}

fn xyz(file: &str, text: Text) -> Result<Source> {
    let source = text.into_reader().take(solv_graph::limits::MAX_RECORD_BYTES as u64 + 1);
    let text = std::io::read_to_string(source).map_err(|error| Error::file(file, error))?;
    Ok(Source::Entries(Box::new(std::iter::once((1, Content::Xyz(text))))))
}

impl Entry {
    /// An entry for a name, abbreviation, CAS number or SMILES that comes from no file.
    pub fn from_query(query: &str) -> Self {
        Self { place: None, content: Content::Query(query.into(), None) }
    }

    fn at(file: &Arc<str>, row: usize, content: Content) -> Self {
        Self { place: Some((file.clone(), row)), content }
    }

    /// What the user wrote: the text, or the title of a structure file's record.
    pub fn input(&self) -> &str {
        match &self.content {
            Content::Query(text, _) | Content::Line(text) => text,
            Content::Record(record) => record.title(),
            Content::Xyz(text) => text.lines().nth(1).unwrap_or_default().trim(),
            Content::Unreadable(_) => "",
        }
    }

    /// The molecule, or an error that names the row.
    pub fn resolve<'a>(&self, catalogue: &'a Catalogue) -> Result<Found<'a>> {
        let structure = |read: solv_graph::Result<_>| Ok(catalogue.found(read?));
        match &self.content {
            Content::Query(text, None) => catalogue.resolve(text),
            Content::Query(text, Some(reading)) => catalogue.resolve_as(text, *reading),
            Content::Line(line) => catalogue.resolve_line(line),
            Content::Record(record) => structure(record.molecule()),
            Content::Xyz(text) => structure(Molecule::from_xyz(text)),
            Content::Unreadable(error) => Err(error.clone()),
        }
        .map_err(|error| self.locate(error))
    }

    /// `error`, placed in this entry's row.
    pub fn locate(&self, error: Error) -> Error {
        match &self.place {
            Some((file, row)) => error.in_row(file, *row),
            None => error,
        }
    }

    fn field(&self, name: &str) -> Option<String> {
        let Content::Record(record) = &self.content else { return None };
        let mut fields = record.fields().into_iter();
        fields.find(|(field, _)| table::same_heading(field, name)).map(|(_, value)| value)
    }
}
