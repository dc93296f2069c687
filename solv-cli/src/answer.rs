//! A search that the command line and the web page both ask, and its answer in every format.

use std::path::PathBuf;

use anyhow::Result;
use clap::Args;
use serde_json::Value;
use solv_data::table::{self, Cell};
use solv_data::{Catalogue, Compound, SAFETY_NOTICE};

use crate::commands::show;
use crate::compounds::{LazyModel, describe_file};
use crate::context::Context;
use crate::output::{Format, OutputArgs, table_bytes};
use crate::progress::say;

pub const UNASSESSED_TITLE: &str = "Unassessed: no hazard record. They may be highly toxic";

/// A search's options, none of which names a file.
pub trait Query: Args {
    fn answer(&self, sources: Sources) -> Result<Answer>;
}

/// What a search draws on.
#[derive(Clone, Copy)]
pub struct Sources<'a> {
    pub catalogue: &'a Catalogue,
    pub model: &'a LazyModel,
    /// The compounds to choose from, if not the whole catalogue.
    pub stock: Option<&'a [Compound]>,
}

#[derive(Args)]
pub struct StockArgs {
    /// Choose among the molecules in this file, such as your inventory, not the whole catalogue
    #[arg(long, value_name = "FILE", visible_alias = "inventory")]
    candidates: Option<PathBuf>,
}

impl StockArgs {
    /// Gathers the sources, asks, and writes the answer.
    pub fn run(
        &self,
        context: &Context,
        output: &OutputArgs,
        ask: impl FnOnce(Sources) -> Result<Answer>,
    ) -> Result<()> {
        // Freeing its many small parts just before the exit would add a tenth to the run time.
        let catalogue = &std::mem::ManuallyDrop::new(context.complete_catalogue()?);
        let model = &context.model;
        let stock = self.candidates.as_ref().map(|path| describe_file(path, context, catalogue));
        let answer = ask(Sources { catalogue, model, stock: stock.transpose()?.as_deref() })?;
        output.text(answer.render(output.format(), catalogue)?)?;
        if !matches!(output.format(), Format::Table | Format::Json) {
            answer.footnotes(catalogue).for_each(say);
        }
        Ok(())
    }
}

/// Lists of results, each row in two widths: brief for a reader, and full for a spreadsheet.
pub struct Answer {
    /// An object, to which the notes are added.
    pub json: Value,
    pub brief_headings: Vec<&'static str>,
    pub full_headings: Vec<String>,
    pub lists: Vec<List>,
    /// What the brief columns mean.
    pub legend: &'static str,
    pub notes: Vec<String>,
}

pub struct List {
    /// Its name in a table that holds every list.
    pub id: &'static str,
    pub title: String,
    pub rows: Vec<Row>,
}

pub struct Row {
    /// Its place in a ranking, if it starts one.
    pub rank: Option<usize>,
    pub brief: Vec<Cell>,
    pub full: Vec<Cell>,
}

impl Answer {
    pub fn render(&self, format: Format, catalogue: &Catalogue) -> Result<Vec<u8>> {
        match format.of_table() {
            None => {
                let mut json = self.json.clone();
                json["notes"] = self.notes.clone().into();
                json["data"] = catalogue.datasets().into();
                json["notice"] = SAFETY_NOTICE.into();
                Ok((serde_json::to_string_pretty(&json)? + "\n").into())
            }
            Some(table::Format::Text) => Ok(self.as_text(catalogue)?.into()),
            Some(table::Format::Latex) => {
                self.as_table(table::Format::Latex, &self.brief_headings, |row| &row.brief)
            }
            Some(format) => self.as_table(format, &self.full_headings, |row| &row.full),
        }
    }

    fn footnotes(&self, catalogue: &Catalogue) -> impl Iterator<Item = String> {
        self.notes.iter().cloned().chain([show::data_note(catalogue), SAFETY_NOTICE.into()])
    }

    fn as_table(
        &self,
        format: table::Format,
        headings: &[impl AsRef<str>],
        cells: fn(&Row) -> &[Cell],
    ) -> Result<Vec<u8>> {
        let headings: Vec<_> =
            ["list", "rank"].into_iter().chain(headings.iter().map(AsRef::as_ref)).collect();
        let rows = self.lists.iter().flat_map(|list| {
            let start = |row: &Row| [list.id.into(), row.rank.map_or(Cell::Empty, show::count)];
            list.rows.iter().map(move |row| [&start(row), cells(row)].concat())
        });
        table_bytes(format, &headings, rows.collect())
    }

    /// One aligned table, with each list's title let in above its rows.
    fn as_text(&self, catalogue: &Catalogue) -> Result<String> {
        let rows = self.lists.iter().flat_map(|list| &list.rows);
        let rows =
            rows.map(|row| [&[row.rank.map_or(Cell::Empty, show::count)], &row.brief[..]].concat());
        let table = table_bytes(
            table::Format::Text,
            &[&[""], &self.brief_headings[..]].concat(),
            rows.collect(),
        )?;
        let table = String::from_utf8(table)?;
        let mut lines = table.split_inclusive('\n');
        let mut text: String = lines.by_ref().take(1).collect();
        for List { title, rows, .. } in &self.lists {
            text += &format!("\n{title}{}\n", if rows.is_empty() { ": none" } else { "" });
            text.extend(lines.by_ref().take(rows.len()));
        }
        let footnotes = self.footnotes(catalogue).map(|note| note.replace(char::is_control, " "));
        Ok(format!("{text}\n{}\n{}\n", self.legend, show::joined(footnotes, "\n")))
    }
}
