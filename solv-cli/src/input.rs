//! Molecules from the command line, a file or standard input.

use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use clap::Args;
use rayon::prelude::*;
use solv_data::{Catalogue, Entry, Found, Labelled, MoleculeFile, Values};
use solv_pipeline::{Dataset, Target};

use crate::context::Context;
use crate::progress::{Bar, say};
use crate::shard::Shard;

/// Rows in memory at a time.
const BATCH: usize = 512;

#[derive(Args)]
pub struct InputArgs {
    /// Names, abbreviations, CAS numbers or SMILES
    #[arg(value_name = "MOLECULE", required_unless_present = "input")]
    molecules: Vec<String>,
    /// A CSV, TSV, xlsx, .smi, SDF or XYZ file of molecules, or - for standard input
    #[arg(long, short, value_name = "FILE")]
    input: Option<PathBuf>,
    /// The column that holds the molecules [default: SMILES, CAS, Name or the like]
    #[arg(long, value_name = "COLUMN", requires = "input")]
    column: Option<String>,
    /// Take only this part of the file's rows, such as 3/8, to share the work between machines
    #[arg(long, value_name = "I/N", requires = "input", conflicts_with = "molecules")]
    shard: Option<Shard>,
}

/// One row of input and the molecule that it stands for.
pub struct Resolved<'a> {
    pub entry: Entry,
    pub found: solv_data::Result<Found<'a>>,
}

impl InputArgs {
    pub fn from_file(path: PathBuf) -> Self {
        Self { molecules: Vec::new(), input: Some(path), column: None, shard: None }
    }

    pub fn has_file(&self) -> bool {
        self.input.is_some()
    }

    /// Every molecule, with its value in each of `columns` that the file has.
    pub fn with_values(&self, columns: &[&str]) -> Result<Vec<(Entry, Values)>> {
        let typed = |query: &String| (Entry::from_query(query), Ok(vec![None; columns.len()]));
        let mut rows: Vec<_> = self.molecules.iter().map(typed).collect();
        if let Some(path) = &self.input {
            rows.extend(open(path, self.column.as_deref())?.with_values(columns)?);
        }
        if rows.is_empty() {
            bail!("the input holds no molecules");
        }
        let taken = self.rows()?;
        Ok(rows.into_iter().take(taken.end).skip(taken.start).collect())
    }

    /// The places of the rows to take.
    fn rows(&self) -> Result<Range<usize>> {
        let Some((shard, path)) = self.shard.zip(self.input.as_ref()) else {
            return Ok(0..usize::MAX);
        };
        ensure!(path.is_file(), "--shard reads its input twice, and {path:?} is not a file");
        // Whole batches, so that even the rounding is that of a single run.
        let batches = shard.share(open(path, self.column.as_deref())?.count().div_ceil(BATCH));
        Ok(batches.start * BATCH..batches.end * BATCH)
    }

    /// Streams the molecules in batches, behind a progress bar.
    pub fn batches<'a>(
        &self,
        catalogue: &'a Catalogue,
    ) -> Result<impl Iterator<Item = Vec<Resolved<'a>>> + use<'a>> {
        let rows = self.rows()?;
        let typed: Vec<_> = self.molecules.iter().map(|query| Entry::from_query(query)).collect();
        let mut file =
            self.input.as_ref().map(|path| open(path, self.column.as_deref())).transpose()?;
        let first = file.as_mut().and_then(Iterator::next);
        if typed.is_empty() && first.is_none() {
            bail!("the input holds no molecules");
        }
        let entries = typed.into_iter().chain(first).chain(file.into_iter().flatten());
        let mut entries = entries.take(rows.end).skip(rows.start);
        let (bar, mut done) = (Bar::new(), 0);
        Ok(std::iter::from_fn(move || {
            bar.count("molecules", done);
            let batch: Vec<_> = entries.by_ref().take(BATCH).collect();
            done += batch.len();
            let resolved = batch.into_par_iter().map(|entry| resolve(entry, catalogue));
            Some(resolved.collect::<Vec<_>>()).filter(|batch| !batch.is_empty())
        }))
    }
}

/// Resolves an entry, saying so if an abbreviation may have been taken for SMILES.
pub fn resolve(entry: Entry, catalogue: &Catalogue) -> Resolved<'_> {
    let found = entry.resolve(catalogue);
    if let Ok(Found { is_doubtful: true, compound: Some(compound), .. }) = &found {
        say(format_args!("note: `{}` is read as SMILES: {}", entry.input(), compound.name()));
    }
    Resolved { entry, found }
}

/// The labelled rows of a file, and the number left out. Bad rows are reported.
pub fn dataset(
    context: &Context,
    catalogue: &Catalogue,
    path: &Path,
    column: Option<&str>,
    target: &str,
) -> Result<(Dataset, usize)> {
    let labelled = open(path, column)?.labelled(target, catalogue)?;
    let skipped = report_skipped(context, &labelled, target);
    Ok((Dataset::new(Target::new(target), labelled.rows)?, skipped))
}

/// Says which rows were left out or read in doubt, and returns the number left out.
pub fn report_skipped(context: &Context, labelled: &Labelled, target: &str) -> usize {
    let Labelled { blank, ref errors, ref doubtful, .. } = *labelled;
    errors.iter().for_each(|error| context.report_bad_row(error));
    for (text, name) in doubtful {
        say(format_args!("note: `{text}` is read as SMILES: {name}"));
    }
    if blank > 0 {
        say(format_args!("note: {blank} rows have no value of `{target}`"));
    }
    blank + errors.len()
}

pub fn open(path: &Path, column: Option<&str>) -> solv_data::Result<MoleculeFile> {
    if path == Path::new("-") {
        MoleculeFile::from_reader("standard input", std::io::stdin(), column)
    } else {
        MoleculeFile::open(path, column)
    }
}
