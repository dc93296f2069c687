//! What the commands share, loaded only when one asks for it.

use std::cell::Cell;
use std::fmt::Display;
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use solv_data::online::Cache;
use solv_data::{Catalogue, Property};

use crate::compounds::LazyModel;
use crate::progress::say;

/// Bad rows repeated on standard error, beyond which they would only bury other messages.
const MAX_REPORTED: usize = 20;

pub struct Context {
    folders: Vec<PathBuf>,
    bundled_only: bool,
    pub model: LazyModel,
    bad_rows: Cell<usize>,
}

impl Context {
    pub fn new(folders: Vec<PathBuf>, bundled_only: bool) -> Self {
        Self { folders, bundled_only, model: LazyModel::default(), bad_rows: Cell::new(0) }
    }

    /// The cache to read, unless it is to be ignored or this system has no place for one.
    pub fn cache(&self) -> Option<Cache> {
        Cache::locate().ok().filter(|_| !self.bundled_only)
    }

    /// The bundled catalogue with the cache and the `--data` folders.
    pub fn catalogue(&self) -> Result<Catalogue> {
        let Some(cache) = self.cache() else { return self.catalogue_without_cache() };
        let catalogue = Catalogue::bundled().with_cache(&cache).map_err(|error| {
            anyhow!("{error}. Delete it and run `solv data` again, or use --bundled-only")
        })?;
        self.add_folders(catalogue)
    }

    /// For results that must follow from the command line alone.
    pub fn catalogue_without_cache(&self) -> Result<Catalogue> {
        self.add_folders(Catalogue::bundled())
    }

    fn add_folders(&self, catalogue: Catalogue) -> Result<Catalogue> {
        Ok(self.folders.iter().try_fold(catalogue, Catalogue::with_folder)?)
    }

    /// [`Self::catalogue`], with predictions for the compounds that are not bundled.
    pub fn complete_catalogue(&self) -> Result<Catalogue> {
        let mut catalogue = self.catalogue()?;
        for error in catalogue.predict_missing(&Property::MODELLED, &self.model) {
            // A compound that was once looked up must not fail every later command.
            if self.folders.is_empty() {
                say(format_args!("note: {error}"));
            } else {
                self.report_bad_row(&error);
            }
        }
        Ok(catalogue)
    }

    /// Says what was wrong with a row, and makes the exit status 1.
    pub fn report_bad_row(&self, error: &impl Display) {
        match self.bad_rows.replace(self.bad_rows.get() + 1) {
            ..MAX_REPORTED => say(format_args!("error: {error}")),
            MAX_REPORTED => say("error: more rows failed"),
            _ => {}
        }
    }

    pub fn has_bad_rows(&self) -> bool {
        self.bad_rows.get() > 0
    }
}
