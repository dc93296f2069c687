//! `solv serve`: connections and their limits. What is served is in [`routes`].

mod api;
mod routes;

use std::convert::Infallible;
use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, Result};
use clap::Args;
use http_body_util::{BodyExt, Limited};
use hyper::body::{Body, Incoming};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, StatusCode, header};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use self::routes::{Reply, Site, refuse};
use crate::context::Context;
use crate::progress::say;

const MAX_HEAD_BYTES: usize = 64 << 10;
const MAX_BODY_BYTES: usize = 256 << 10;
/// Further clients wait to be accepted.
const MAX_CONNECTIONS: usize = 512;
/// Searches at once. Each already uses every core.
const WORKERS: usize = 8;
/// How long a client may take to send its request.
const PATIENCE: Duration = Duration::from_secs(10);

/// Serve a web page and a JSON API for substitutes, blends and spheres
#[derive(Args)]
pub struct Arguments {
    /// The port; 0 picks a free one
    #[arg(long, default_value_t = 8080)]
    port: u16,
    /// The address to listen on. There is no login, so any other than loopback shares your data
    #[arg(long, default_value_t = Ipv4Addr::LOCALHOST.into())]
    host: IpAddr,
}

impl Arguments {
    pub fn run(self, context: &Context) -> Result<()> {
        let site = Arc::new(Site::new(context.complete_catalogue()?)?);
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        runtime.enable_all().max_blocking_threads(WORKERS).build()?.block_on(self.listen(site))
    }

    async fn listen(self, site: Arc<Site>) -> Result<()> {
        let listener = (TcpListener::bind((self.host, self.port)).await)
            .with_context(|| format!("cannot listen on port {} of {}", self.port, self.host))?;
        say(format_args!("Serving at http://{}/", listener.local_addr()?));
        let (slots, is_private) =
            (Arc::new(Semaphore::new(MAX_CONNECTIONS)), self.host.is_loopback());
        loop {
            let slot = slots.clone().acquire_owned().await?;
            let Ok((stream, _)) = listener.accept().await else {
                // Out of file handles, most likely; some will close.
                tokio::time::sleep(Duration::from_millis(50)).await;
                continue;
            };
            let site = site.clone();
            let service = service_fn(move |request| {
                let site = site.clone();
                async move { Ok::<_, Infallible>(respond(site, request, is_private).await) }
            });
            tokio::spawn(async move {
                let mut settings = http1::Builder::new();
                settings
                    .timer(TokioTimer::new())
                    .header_read_timeout(PATIENCE)
                    .max_buf_size(MAX_HEAD_BYTES);
                // A client that hangs up or talks nonsense concerns nobody else.
                settings.serve_connection(TokioIo::new(stream), service).await.ok();
                drop(slot);
            });
        }
    }
}

async fn respond(site: Arc<Site>, request: Request<Incoming>, is_private: bool) -> Reply {
    if is_private && !is_addressed_to_loopback(&request) {
        return refuse(StatusCode::FORBIDDEN, "this server answers only as localhost");
    }
    let too_large =
        || refuse(StatusCode::PAYLOAD_TOO_LARGE, format!("the limit is {MAX_BODY_BYTES} bytes"));
    let (head, body) = request.into_parts();
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return too_large();
    }
    let body =
        match tokio::time::timeout(PATIENCE, Limited::new(body, MAX_BODY_BYTES).collect()).await {
            Ok(Ok(body)) => body.to_bytes(),
            Ok(Err(_)) => return too_large(),
            Err(_) => return refuse(StatusCode::REQUEST_TIMEOUT, "the body did not arrive"),
        };
    (tokio::task::spawn_blocking(move || site.reply(&head, &body)).await)
        .unwrap_or_else(|error| refuse(StatusCode::INTERNAL_SERVER_ERROR, error))
}

/// Another site can point its own name at loopback, and would then be allowed to read the replies.
fn is_addressed_to_loopback(request: &Request<Incoming>) -> bool {
    let host = request.headers().get(header::HOST).and_then(|host| host.to_str().ok());
    host.and_then(|host| host.parse::<hyper::http::uri::Authority>().ok()).is_some_and(
        |authority| {
            let name = authority.host().trim_matches(['[', ']']);
            name.eq_ignore_ascii_case("localhost")
                || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
        },
    )
}
