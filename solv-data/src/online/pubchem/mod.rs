//! Looking compounds up in PubChem.

mod answer;
mod reply;

use std::fs::{File, TryLockError};
use std::time::Duration;

use serde::de::DeserializeOwned;
use solv_graph::Molecule;

pub use answer::{Answer, Query};
use answer::{Classification, Identified};
use reply::{FaultReply, Properties, PropertyReply, ViewReply};

use super::Cache;
use super::cache::{read_json, write_json};
use super::http::{Client, Reply, failed};
use crate::{Error, Result};

/// PubChem asks for no more than five requests a second; this makes under four.
const INTERVAL: Duration = Duration::from_millis(250);
const MAX_REPLY_BYTES: u64 = 16 << 20;
/// The most stereoisomers that one name may stand for.
const MAX_ISOMERS: usize = 8;
/// Requests in a row that may go unanswered, each after its retries, before no more are made.
const MAX_UNANSWERED: usize = 3;

/// A client for PubChem that keeps every answer in a [`Cache`], so that a broken-off run resumes.
///
/// It makes under four requests a second, and fewer when PubChem reports a heavy load.
pub struct PubChem {
    cache: Cache,
    client: Client,
    origin: String,
    refreshes: bool,
    unanswered: usize,
    _lock: File,
}

impl PubChem {
    /// The service's address.
    pub const ORIGIN: &str = "https://pubchem.ncbi.nlm.nih.gov";

    /// What to tell users before looking anything up.
    pub const TERMS: &str = "The names and structures are sent to PubChem. Its hazard statements \
                             come from depositors such as ECHA and NITE, each on its own terms.";

    /// A client for `cache`. Two at once would break the rate limit, so a second is an error.
    pub fn new(cache: &Cache) -> Result<Self> {
        let folder = cache.pubchem_folder();
        let lock =
            std::fs::create_dir_all(&folder).and_then(|()| File::create(folder.join("lock")));
        let lock = lock.map_err(|error| Error::file(folder.display(), error))?;
        lock.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Error::file(folder.display(), "another look-up is running"),
            TryLockError::Error(error) => Error::file(folder.display(), error),
        })?;
        Ok(Self {
            cache: cache.clone(),
            client: Client::new(INTERVAL),
            origin: Self::ORIGIN.into(),
            refreshes: false,
            unanswered: 0,
            _lock: lock,
        })
    }

    /// Asks the server at `url` rather than [`Self::ORIGIN`].
    pub fn with_origin(self, url: &str) -> Self {
        Self { origin: url.trim_end_matches('/').into(), ..self }
    }

    /// Whether to ask again for answers that are in the cache. If that fails, the old one stays.
    pub fn with_refresh(self, refreshes: bool) -> Self {
        Self { refreshes, ..self }
    }

    /// Waits this long rather than a second before the first of four retries. Each wait doubles.
    pub fn with_backoff(mut self, backoff: Duration) -> Self {
        self.client.backoff = backoff;
        self
    }

    /// The structure and GHS classifications of a compound, from the cache or else from PubChem.
    ///
    /// That PubChem does not know the compound, or holds no classification, is an answer. A failure
    /// is an error, and is not cached. After three unanswered requests in a row this client stops
    /// asking, and whatever is not in the cache fails at once.
    pub fn look_up(&mut self, query: &Query) -> Result<Answer> {
        let path = self.cache.answer_path(query);
        if !self.refreshes
            && let Some(answer) = read_json(&path)?
        {
            return Ok(answer);
        }
        let answer = Answer { query: query.clone(), compound: self.identify(query)? };
        write_json(&path, &answer)?;
        Ok(answer)
    }

    fn identify(&mut self, query: &Query) -> Result<Option<Identified>> {
        // The text goes in a form, since SMILES and names hold characters that a path cannot.
        let (kind, text) = query.parts();
        let url = format!("{}/rest/pug/compound/{kind}/property/SMILES,Title/JSON", self.origin);
        let Some(reply) = self.ask::<PropertyReply>(&url, Some((kind, text)))? else {
            return Ok(None);
        };
        let mut hits = reply.property_table.properties;
        hits.retain(|hit| hit.cid != 0);
        let Some(first) = hits.first() else { return Ok(None) };
        let structure = |hit: &Properties| -> Result<Molecule> {
            match (query, &hit.smiles) {
                // PubChem may answer with another tautomer than the one that the catalogue holds.
                (Query::Smiles(smiles), _) | (_, Some(smiles)) => Ok(smiles.parse()?),
                (_, None) => Err(failed(&url, "the reply has no SMILES")),
            }
        };
        let molecule = structure(first)?.achiral();
        let flat_smiles = molecule.flat().smiles().to_owned();
        let is_isomer =
            |hit| structure(hit).is_ok_and(|other| other.flat().smiles() == flat_smiles);
        if hits.len() > MAX_ISOMERS || !hits.iter().all(is_isomer) {
            let reason = format!("PubChem has {} structures for it; give the SMILES", hits.len());
            return Err(Error::Ambiguous { query: text.into(), reason });
        }
        let mut classifications = Vec::new();
        for hit in &hits {
            classifications.extend(self.classifications(hit.cid)?);
        }
        let (cid, title, smiles) = (first.cid, first.title.clone(), molecule.smiles().into());
        Ok(Some(Identified { cid, title, smiles, flat_smiles, classifications }))
    }

    fn classifications(&mut self, cid: u64) -> Result<Vec<Classification>> {
        let origin = &self.origin;
        let url =
            format!("{origin}/rest/pug_view/data/compound/{cid}/JSON?heading=GHS+Classification");
        match self.ask(&url, None)? {
            Some(ViewReply { record }) if record.cid == cid => Ok(record.classifications()),
            Some(ViewReply { record }) => {
                Err(failed(&url, format!("the reply is about compound {}", record.cid)))
            }
            None => Ok(Vec::new()),
        }
    }

    /// The reply, or none if PubChem itself says that it has nothing.
    fn ask<T: DeserializeOwned>(
        &mut self,
        url: &str,
        form: Option<(&str, &str)>,
    ) -> Result<Option<T>> {
        if self.unanswered >= MAX_UNANSWERED {
            return Err(failed(url, "not asked, as PubChem is not answering; try again later"));
        }
        let reply = self.client.request(url, form, MAX_REPLY_BYTES);
        let outcome =
            reply.and_then(|Reply { status, body }| match serde_json::from_slice(&body) {
                Ok(FaultReply { fault }) => Ok(Err(fault)),
                // A bare 404 may come from a proxy or a wrong address, so it is no answer.
                Err(_) if status != 200 => Err(failed(url, format!("HTTP {status}"))),
                Err(_) => serde_json::from_slice(&body)
                    .map(Ok)
                    .map_err(|error| failed(url, format!("the reply is not understood ({error})"))),
            });
        self.unanswered = if outcome.is_ok() { 0 } else { self.unanswered + 1 };
        match outcome? {
            Ok(content) => Ok(Some(content)),
            Err(fault) if fault.code.ends_with(".NotFound") => Ok(None),
            Err(fault) => Err(failed(url, format!("{}: {}", fault.code, fault.message))),
        }
    }
}
