use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

/// How to write a table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// Aligned columns for a terminal.
    Text,
    /// Comma-separated values. Text that a spreadsheet would run as a formula gets a leading `'`.
    Csv,
    /// A LaTeX `tabular`, for which no package is needed.
    Latex,
    /// An Excel workbook.
    #[cfg(feature = "xlsx")]
    Xlsx,
}

/// One cell to write. Text stays text in every format.
#[derive(Debug, Clone, PartialEq)]
pub enum Cell {
    /// No value.
    Empty,
    /// Any text.
    Text(String),
    /// A number, and the decimals to show people. CSV and xlsx keep every digit.
    Number(f64, usize),
}

impl<T: Into<String>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self::Text(text.into())
    }
}

impl Cell {
    /// For people: rounded, and on one line.
    fn shown(&self) -> String {
        match self {
            Self::Empty => String::new(),
            Self::Text(text) => text.replace(char::is_control, " "),
            Self::Number(value, decimals) => format!("{value:.decimals$}"),
        }
    }
}

/// Writes a table row by row. CSV is streamed; the other formats are written by
/// [`finish`](Self::finish).
pub struct Writer<W: Write> {
    sink: Sink<W>,
}

enum Sink<W: Write> {
    Csv(Box<csv::Writer<W>>),
    Held { target: W, render: Render, headings: Vec<String>, rows: Vec<Vec<Cell>> },
}

type Render = fn(&[String], &[Vec<Cell>]) -> io::Result<Vec<u8>>;

impl<W: Write> Writer<W> {
    /// Starts a table with these headings.
    pub fn new(target: W, format: Format, headings: Vec<String>) -> io::Result<Self> {
        let render: Render = match format {
            Format::Csv => {
                let mut writer =
                    Self { sink: Sink::Csv(Box::new(csv::Writer::from_writer(target))) };
                writer.row(headings.into_iter().map(Cell::Text).collect())?;
                return Ok(writer);
            }
            Format::Text => |headings, rows| Ok(aligned(headings, rows).into()),
            Format::Latex => |headings, rows| Ok(latex(headings, rows).into()),
            #[cfg(feature = "xlsx")]
            Format::Xlsx => {
                |headings, rows| super::workbook::to_bytes(headings, rows).map_err(io::Error::other)
            }
        };
        Ok(Self { sink: Sink::Held { target, render, headings, rows: Vec::new() } })
    }

    /// Adds a row, with one cell for each heading.
    pub fn row(&mut self, cells: Vec<Cell>) -> io::Result<()> {
        match &mut self.sink {
            Sink::Csv(writer) => {
                writer.write_record(cells.into_iter().map(csv_field)).map_err(|error| {
                    match error.into_kind() {
                        csv::ErrorKind::Io(error) => error,
                        _ => wrong_length(),
                    }
                })
            }
            Sink::Held { headings, .. } if cells.len() != headings.len() => Err(wrong_length()),
            Sink::Held { rows, .. } => {
                rows.push(cells);
                Ok(())
            }
        }
    }

    /// Writes what is left, and returns the target.
    pub fn finish(self) -> io::Result<W> {
        match self.sink {
            Sink::Csv(writer) => writer.into_inner().map_err(|error| error.into_error()),
            Sink::Held { mut target, render, headings, rows } => {
                target.write_all(&render(&headings, &rows)?)?;
                Ok(target)
            }
        }
    }
}

fn wrong_length() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidInput, "a row needs one cell for each heading")
}

fn csv_field(cell: Cell) -> String {
    match cell {
        Cell::Empty => String::new(),
        Cell::Number(value, _) => value.to_string(),
        Cell::Text(text) if text.trim_start().starts_with(['=', '+', '-', '@']) => {
            format!("'{text}")
        }
        Cell::Text(text) => text,
    }
}

fn is_numeric(rows: &[Vec<Cell>], column: usize) -> bool {
    rows.iter().any(|row| matches!(row[column], Cell::Number(..)))
}

fn shown_lines(headings: &[String], rows: &[Vec<Cell>]) -> Vec<Vec<String>> {
    let header = headings.iter().map(|heading| Cell::from(heading).shown()).collect();
    std::iter::once(header)
        .chain(rows.iter().map(|row| row.iter().map(Cell::shown).collect()))
        .collect()
}

fn aligned(headings: &[String], rows: &[Vec<Cell>]) -> String {
    /// One long cell overflows rather than widen its column for every row.
    const MAX_WIDTH: usize = 48;
    let lines = shown_lines(headings, rows);
    let columns: Vec<_> = (0..headings.len())
        .map(|column| {
            let widths = lines.iter().map(|line| line[column].width());
            (widths.max().unwrap_or(0).min(MAX_WIDTH), is_numeric(rows, column))
        })
        .collect();
    let pad = |(cell, &(width, is_numeric)): (&String, &(usize, bool))| {
        let gap = " ".repeat(width.saturating_sub(cell.width()));
        if is_numeric { gap + cell } else { format!("{cell}{gap}") }
    };
    let join =
        |line: &Vec<String>| line.iter().zip(&columns).map(pad).collect::<Vec<_>>().join("  ");
    lines.iter().map(|line| format!("{}\n", join(line).trim_end())).collect()
}

fn latex(headings: &[String], rows: &[Vec<Cell>]) -> String {
    let alignment: String = (0..headings.len())
        .map(|column| if is_numeric(rows, column) { 'r' } else { 'l' })
        .collect();
    let mut table = format!("\\begin{{tabular}}{{{alignment}}}\n\\hline\n");
    for (index, line) in shown_lines(headings, rows).iter().enumerate() {
        let cells: Vec<String> =
            line.iter().map(|cell| cell.chars().map(escape).collect()).collect();
        table += &cells.join(" & ");
        table += if index == 0 { " \\\\\n\\hline\n" } else { " \\\\\n" };
    }
    table + "\\hline\n\\end{tabular}\n"
}

fn escape(character: char) -> String {
    match character {
        '&' | '%' | '$' | '#' | '_' | '{' | '}' => format!("\\{character}"),
        // Bare, the first two would be read as options of the `\\` before them.
        '[' | '*' | ']' => format!("{{{character}}}"),
        '<' | '>' | '|' => format!("${character}$"),
        '\\' => r"\textbackslash{}".into(),
        '~' => r"\textasciitilde{}".into(),
        '^' => r"\textasciicircum{}".into(),
        _ => match crate::greek::name_of(character) {
            Some(letter) => format!("$\\{letter}$"),
            None => character.into(),
        },
    }
}
