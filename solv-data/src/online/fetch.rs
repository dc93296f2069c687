//! Downloading the pinned tables and importing them.

use std::time::Duration;

use super::cache::{self, sha256};
use super::http::{Client, Reply, failed};
use super::import::Import;
use super::{Cache, Imported, Source};
use crate::{Catalogue, Result};

/// Room for an error page, so that its status is reported rather than its size.
const SMALLEST_LIMIT: u64 = 1 << 20;

/// Settings for filling a [`Cache`] with fuller tables.
#[derive(Debug, Clone)]
pub struct Fetch {
    sources: Vec<Source>,
    mirror: Option<String>,
    backoff: Option<Duration>,
}

impl Default for Fetch {
    fn default() -> Self {
        Self { sources: Source::PINNED.into(), mirror: None, backoff: None }
    }
}

impl Fetch {
    /// Gets each file from `url/`[`file`](Source::file) rather than from GitHub.
    pub fn with_mirror(self, url: &str) -> Self {
        Self { mirror: Some(url.trim_end_matches('/').into()), ..self }
    }

    /// Gets these editions rather than [`Source::PINNED`].
    pub fn with_sources(self, sources: impl Into<Vec<Source>>) -> Self {
        Self { sources: sources.into(), ..self }
    }

    /// Waits this long rather than a second before the first of four retries. Each wait doubles.
    pub fn with_backoff(self, backoff: Duration) -> Self {
        Self { backoff: Some(backoff), ..self }
    }

    /// Downloads and checks each table, and imports them all for the bundled catalogue.
    /// `on_source` is called before each one, and should show its terms.
    ///
    /// Sound copies in `cache` are not downloaded again. If any table cannot be had or read, none
    /// is imported, and an earlier import stays.
    pub fn run(&self, cache: &Cache, mut on_source: impl FnMut(&Source)) -> Result<Vec<Imported>> {
        let mut client = self.client();
        let catalogue = Catalogue::bundled();
        let mut import = Import::new(&catalogue);
        let mut imported = Vec::new();
        for source in &self.sources {
            on_source(source);
            let bytes = self.obtain(source, cache, &mut client)?;
            imported.push(Imported {
                source: source.dataset.id().into(),
                title: source.title.into(),
                terms: source.terms.into(),
                sha256: source.sha256.into(),
                structures: import.read(source, bytes)?,
            });
        }
        cache.write_fetched(&imported, &import.into_tables()?)?;
        Ok(imported)
    }

    /// Downloads and checks each file into [`Cache::downloads_folder`], and imports none.
    pub fn download(&self, cache: &Cache) -> Result<()> {
        let mut client = self.client();
        self.sources.iter().try_for_each(|source| self.obtain(source, cache, &mut client).map(drop))
    }

    fn client(&self) -> Client {
        let mut client = Client::new(Duration::ZERO);
        client.backoff = self.backoff.unwrap_or(client.backoff);
        client
    }

    fn obtain(&self, source: &Source, cache: &Cache, client: &mut Client) -> Result<Vec<u8>> {
        let path = cache.downloads_folder().join(source.file());
        if let Some(held) = std::fs::read(&path).ok().filter(|held| sha256(held) == source.sha256) {
            return Ok(held);
        }
        let url = match &self.mirror {
            Some(mirror) => format!("{mirror}/{}", source.file()),
            None => source.url(),
        };
        let Reply { status, body } =
            client.request(&url, None, source.bytes.max(SMALLEST_LIMIT))?;
        if status != 200 {
            return Err(failed(&url, format!("HTTP {status}")));
        }
        if body.len() as u64 != source.bytes {
            return Err(failed(&url, format!("it has {} bytes, not {}", body.len(), source.bytes)));
        }
        if sha256(&body) != source.sha256 {
            return Err(failed(&url, "its SHA-256 is not that of the pinned file"));
        }
        cache::write(&path, &body)?;
        Ok(body)
    }
}
