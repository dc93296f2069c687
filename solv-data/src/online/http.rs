//! Requests that are spaced out, bounded in size and time, and retried.

use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use ureq::Agent;
use ureq::tls::TlsConfig;

use crate::{Error, Result};

const ATTEMPTS: u32 = 5;
const FIRST_BACKOFF: Duration = Duration::from_secs(1);
/// The longest silence, and the longest `Retry-After`, that is waited out.
const PATIENCE: Duration = Duration::from_secs(60);
const LONGEST_TRANSFER: Duration = Duration::from_secs(600);

pub(super) struct Client {
    agent: Agent,
    interval: Duration,
    pub backoff: Duration,
    next_request: Instant,
}

/// A reply that asking again would not change, which may be a refusal.
pub(super) struct Reply {
    pub status: u16,
    pub body: Vec<u8>,
}

enum Failure {
    Passing { reason: String, retry_after: Duration },
    Lasting(String),
}

impl Client {
    /// A client that leaves `interval` between the end of one request and the next.
    pub(super) fn new(interval: Duration) -> Self {
        #[allow(deprecated, reason = "ring lacks post-quantum ciphers; the data is public")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let config = Agent::config_builder()
            .tls_config(TlsConfig::builder().unversioned_rustls_crypto_provider(provider).build())
            .user_agent(concat!("solv/", env!("CARGO_PKG_VERSION")))
            .http_status_as_error(false)
            .timeout_connect(Some(PATIENCE))
            .timeout_per_read(Some(PATIENCE))
            .timeout_global(Some(LONGEST_TRANSFER));
        let agent = config.build().into();
        Self { agent, interval, backoff: FIRST_BACKOFF, next_request: Instant::now() + interval }
    }

    /// Gets `url`, or posts one form field to it. A body over `max_bytes` is an error.
    pub(super) fn request(
        &mut self,
        url: &str,
        form: Option<(&str, &str)>,
        max_bytes: u64,
    ) -> Result<Reply> {
        let mut attempts = 0;
        loop {
            attempts += 1;
            match self.attempt(url, form, max_bytes) {
                Ok(reply) => return Ok(reply),
                Err(Failure::Lasting(reason)) => return Err(failed(url, reason)),
                Err(Failure::Passing { reason, .. }) if attempts == ATTEMPTS => {
                    return Err(failed(url, format!("{reason}, after {ATTEMPTS} attempts")));
                }
                Err(Failure::Passing { retry_after, .. }) => {
                    sleep(retry_after.max(self.backoff.saturating_mul(1 << (attempts - 1))));
                }
            }
        }
    }

    fn attempt(
        &mut self,
        url: &str,
        form: Option<(&str, &str)>,
        max_bytes: u64,
    ) -> Result<Reply, Failure> {
        sleep(self.next_request.saturating_duration_since(Instant::now()));
        let response = match form {
            Some(field) => self.agent.post(url).send_form([field]),
            None => self.agent.get(url).call(),
        };
        self.next_request = Instant::now() + self.interval;
        let (head, mut body) = response?.into_parts();
        let header = |name| head.headers.get(name).and_then(|value| value.to_str().ok());
        self.next_request += self.interval * extra_intervals(header("x-throttling-control"));

        let status = head.status.as_u16();
        if matches!(status, 429 | 500 | 502..=504) {
            let seconds = header("retry-after").and_then(|text| text.parse().ok()).unwrap_or(0);
            let (reason, retry_after) = (format!("HTTP {status}"), Duration::from_secs(seconds));
            return Err(if retry_after > PATIENCE {
                Failure::Lasting(format!("{reason}; the server asks for a wait of {seconds} s"))
            } else {
                Failure::Passing { reason, retry_after }
            });
        }
        // ureq refuses a body that reaches its limit.
        let body = body.with_config().limit(max_bytes.saturating_add(1)).read_to_vec()?;
        Ok(Reply { status, body })
    }
}

/// PubChem reports how near the user and the service are to their limits, as three colours.
fn extra_intervals(throttling: Option<&str>) -> u32 {
    let shows = |colour| throttling.is_some_and(|header| header.contains(colour));
    let worst = [("Black", 40), ("Red", 8), ("Yellow", 2)].into_iter().find(|(c, _)| shows(*c));
    worst.map_or(0, |(_, intervals)| intervals)
}

impl From<ureq::Error> for Failure {
    fn from(error: ureq::Error) -> Self {
        use ureq::Error::{BodyExceedsLimit, ConnectionFailed, Io, Protocol, Timeout};
        match error {
            Io(_) | Timeout(_) | ConnectionFailed | Protocol(_) => {
                let reason = format!("the connection failed or broke off ({error})");
                Self::Passing { reason, retry_after: Duration::ZERO }
            }
            BodyExceedsLimit(limit) => Self::Lasting(format!("it is over {} bytes", limit - 1)),
            _ => Self::Lasting(error.to_string()),
        }
    }
}

pub(super) fn failed(url: &str, reason: impl Into<String>) -> Error {
    Error::Download { url: url.into(), reason: reason.into() }
}
