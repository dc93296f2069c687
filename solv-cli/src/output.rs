//! Results, in the chosen format, to standard output or a file.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use atomic_write_file::AtomicWriteFile;
use clap::{ArgMatches, Args, ValueEnum};
use serde::Serialize;
use serde_json::json;
use solv_data::table::{self, Cell, Writer};

#[derive(Args, Clone)]
#[command(next_help_heading = "Global options")]
pub struct OutputArgs {
    /// How to write the result [default: by the extension of --output, or else table]
    #[arg(long, short, global = true, ignore_case = true)]
    format: Option<Format>,
    /// Write to this file rather than to standard output
    #[arg(long, short, global = true, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Table,
    Json,
    Csv,
    Xlsx,
    Latex,
}

impl Format {
    /// How a table is written in this format; JSON is none.
    pub fn of_table(self) -> Option<table::Format> {
        match self {
            Self::Json => None,
            Self::Table => Some(table::Format::Text),
            Self::Csv => Some(table::Format::Csv),
            Self::Xlsx => Some(table::Format::Xlsx),
            Self::Latex => Some(table::Format::Latex),
        }
    }
}

impl OutputArgs {
    pub fn format(&self) -> Format {
        let extension = self.output.as_deref().and_then(Path::extension).unwrap_or_default();
        self.format.unwrap_or(match extension.to_ascii_lowercase().to_str() {
            Some("json") => Format::Json,
            Some("csv") => Format::Csv,
            Some("xlsx") => Format::Xlsx,
            Some("tex") => Format::Latex,
            _ => Format::Table,
        })
    }

    /// Refuses an `--output` that any other option names too, as that file would be lost.
    pub fn check_spares_inputs(&self, matches: &ArgMatches) -> Result<()> {
        let Some(output) = self.output.as_ref().and_then(|path| path.canonicalize().ok()) else {
            return Ok(());
        };
        for level in std::iter::successors(Some(matches), |level| Some(level.subcommand()?.1)) {
            let others = level.ids().map(|id| id.as_str()).filter(|&id| id != "output");
            let mut paths =
                others.filter_map(|id| level.try_get_many::<PathBuf>(id).ok()?).flatten();
            if let Some(input) =
                paths.find(|path| path.canonicalize().is_ok_and(|path| path == output))
            {
                bail!("{} is also an input; choose another --output", input.display());
            }
        }
        Ok(())
    }

    /// Whether the result is to be read as it stands, rather than worked on.
    pub fn is_for_reading(&self) -> bool {
        matches!(self.format(), Format::Table | Format::Latex)
    }

    /// The same format on standard output, for a command whose `--output` is something else.
    pub fn to_stdout(&self) -> Self {
        Self { format: self.format, output: None }
    }

    /// A file in the format of its extension.
    pub fn to_file(path: PathBuf) -> Self {
        Self { format: None, output: Some(path) }
    }

    /// Writes text as it is.
    pub fn text(&self, text: impl AsRef<[u8]>) -> Result<()> {
        let mut sink = self.open()?;
        sink.write_all(text.as_ref())?;
        sink.finish()
    }

    /// Writes a result that is `json` in that format and a table in the others.
    pub fn document(
        &self,
        json: &impl Serialize,
        headings: &[impl AsRef<str>],
        rows: Vec<Vec<Cell>>,
    ) -> Result<()> {
        if self.format() == Format::Json {
            return self.text(serde_json::to_string_pretty(json)? + "\n");
        }
        let mut records = self.records(headings)?;
        records.write(&(), || rows)?;
        records.finish()
    }

    /// Starts a stream of results: a JSON array, or a table with these headings.
    pub fn records(&self, headings: &[impl AsRef<str>]) -> Result<Records> {
        let Some(format) = self.format().of_table() else {
            return Ok(Records::Json { sink: self.open()?, is_empty: true });
        };
        let columns = headings.len();
        let headings = headings.iter().map(|heading| heading.as_ref().into()).collect();
        Ok(Records::Table { writer: Writer::new(self.open()?, format, headings)?, columns })
    }

    fn open(&self) -> Result<Sink> {
        match self.output.as_deref().filter(|path| *path != Path::new("-")) {
            Some(path) => Sink::create(path),
            None if self.format() == Format::Xlsx && io::stdout().is_terminal() => {
                bail!("a workbook needs --output FILE")
            }
            None => Ok(Sink::Stream(BufWriter::new(Box::new(io::stdout())))),
        }
    }
}

/// Results being written one by one.
pub enum Records {
    Json { sink: Sink, is_empty: bool },
    Table { writer: Writer<Sink>, columns: usize },
}

impl Records {
    /// Writes one result: `json` in that format, and `rows` in the others.
    pub fn write(
        &mut self,
        json: &impl Serialize,
        rows: impl FnOnce() -> Vec<Vec<Cell>>,
    ) -> Result<()> {
        match self {
            Self::Json { sink, is_empty } => {
                sink.write_all(if std::mem::take(is_empty) { b"[\n" } else { b",\n" })?;
                sink.write_all(&serde_json::to_vec(json)?)?;
            }
            Self::Table { writer, .. } => rows().into_iter().try_for_each(|row| writer.row(row))?,
        }
        Ok(())
    }

    /// Writes a bad row in its own place. A table has the input first and the error last.
    pub fn write_failure(&mut self, input: &str, error: &impl ToString) -> Result<()> {
        let error = error.to_string();
        let gap = match self {
            Self::Json { .. } => Vec::new(),
            Self::Table { columns, .. } => vec![Cell::Empty; *columns - 2],
        };
        let row = [vec![input.into()], gap, vec![(&error).into()]].concat();
        self.write(&json!({ "input": input, "error": error }), || vec![row])
    }

    pub fn finish(self) -> Result<()> {
        match self {
            Self::Json { mut sink, is_empty } => {
                sink.write_all(if is_empty { b"[]\n" } else { b"\n]\n" })?;
                sink.finish()
            }
            Self::Table { writer, .. } => writer.finish()?.finish(),
        }
    }
}

/// Where bytes go. A file is replaced only by [`Sink::finish`].
pub enum Sink {
    Stream(BufWriter<Box<dyn Write>>),
    File(BufWriter<AtomicWriteFile>),
}

impl Sink {
    pub fn create(path: &Path) -> Result<Self> {
        // Replacing a link, pipe or device would destroy it, rather than write through it.
        let path = &path.canonicalize().unwrap_or(path.into());
        let sink = if path.metadata().is_ok_and(|existing| !existing.is_file()) {
            File::create(path).map(|file| Self::Stream(BufWriter::new(Box::new(file))))
        } else {
            AtomicWriteFile::open(path).map(|file| Self::File(BufWriter::new(file)))
        };
        sink.with_context(|| format!("cannot write {}", path.display()))
    }

    pub fn finish(self) -> Result<()> {
        match self {
            Self::Stream(mut stream) => stream.flush()?,
            Self::File(file) => file.into_inner().map_err(|error| error.into_error())?.commit()?,
        }
        Ok(())
    }

    fn target(&mut self) -> &mut dyn Write {
        match self {
            Self::Stream(stream) => stream,
            Self::File(file) => file,
        }
    }
}

impl Write for Sink {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.target().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.target().flush()
    }
}

/// A whole table, in memory.
pub fn table_bytes(
    format: table::Format,
    headings: &[impl AsRef<str>],
    rows: Vec<Vec<Cell>>,
) -> Result<Vec<u8>> {
    let headings = headings.iter().map(|heading| heading.as_ref().into()).collect();
    let mut writer = Writer::new(Vec::new(), format, headings)?;
    rows.into_iter().try_for_each(|row| writer.row(row))?;
    Ok(writer.finish()?)
}

/// Whether the reader, such as `head`, has merely seen enough.
pub fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
