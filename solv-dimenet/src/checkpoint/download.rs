//! Fetching a published checkpoint. Nothing else in the crate goes online.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use etcetera::BaseStrategy;
use sha1::Sha1;
use sha2::{Digest, Sha256};
use ureq::Agent;
use ureq::tls::TlsConfig;

use super::published::pin;
use super::{LoadOptions, Published, tensorflow};
use crate::{Error, Model, Result};

/// Twice the largest published file.
const MAX_DOWNLOAD_BYTES: u64 = 16 << 20;
const PATIENCE: Duration = Duration::from_secs(60);

impl Published {
    /// The authors' folder of checkpoints, at the commit whose files are pinned.
    pub const ORIGIN: &str = "https://raw.githubusercontent.com/gasteigerjo/dimenet/66a8168ddb3c6e972977c7fb7d2143d6baee1402/pretrained";

    /// `weights` under `$SOLV_CACHE`, or else `solv/weights` in the user's cache folder.
    pub fn default_cache() -> Result<PathBuf> {
        if let Some(root) = std::env::var_os("SOLV_CACHE").filter(|root| !root.is_empty()) {
            return Ok(Path::new(&root).join("weights"));
        }
        let folders = etcetera::choose_base_strategy().map_err(|_| Error::NoCacheFolder)?;
        Ok(folders.cache_dir().join("solv").join("weights"))
    }

    /// Downloads the checkpoint from `origin`, which is [`Self::ORIGIN`] or a mirror of it, checks
    /// it, and saves it in `cache` in our format. Returns that file, for [`Model::load`].
    ///
    /// A sound copy in `cache` is used without going online. After a failure nothing is written.
    pub fn fetch(&self, origin: &str, cache: &Path) -> Result<PathBuf> {
        let path = cache.join(format!("{self}.safetensors"));
        if Model::load(&path).is_ok_and(|model| *model.card() == self.card()) {
            return Ok(path);
        }
        let agent = agent();
        let prefix = format!("{}/{}/{}/ckpt", origin.trim_end_matches('/'), self.net, self.target);
        let index_url = format!("{prefix}.index");
        let index =
            get(&agent, &index_url, self.index_pin, |bytes| Sha256::digest(bytes).to_vec())?;
        let get_shard = |extension: &str| {
            get(&agent, &format!("{prefix}.{extension}"), self.shard_pin, git_object_id)
        };
        let contents = tensorflow::parse(Path::new(&index_url), &index, get_shard)?;
        let model = contents.into_model(&LoadOptions::default().with_card(self.card()))?;
        std::fs::create_dir_all(cache).map_err(|reason| Error::io(cache, reason))?;
        model.save(&path)?;
        Ok(path)
    }
}

fn agent() -> Agent {
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum ciphers; these files are public and pinned"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = Agent::config_builder()
        .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(provider).build())
        .timeout_connect(Some(PATIENCE))
        .timeout_per_read(Some(PATIENCE));
    config.build().into()
}

fn get(
    agent: &Agent,
    url: &str,
    expected_pin: &str,
    digest: fn(&[u8]) -> Vec<u8>,
) -> Result<Vec<u8>> {
    let failed = |reason| Error::Download { url: url.to_owned(), reason };
    let mut response = agent.get(url).call().map_err(|error| failed(error.to_string()))?;
    let body = response.body_mut().with_config().limit(MAX_DOWNLOAD_BYTES).read_to_vec();
    let bytes = body.map_err(|error| failed(format!("the transfer broke off ({error})")))?;
    if pin(&digest(&bytes)) != expected_pin {
        return Err(failed("its checksum is not that of the published file".into()));
    }
    Ok(bytes)
}

/// What `git hash-object` prints for a file.
fn git_object_id(bytes: &[u8]) -> Vec<u8> {
    Sha1::new_with_prefix(format!("blob {}\0", bytes.len())).chain_update(bytes).finalize().to_vec()
}

#[cfg(test)]
mod tests;
