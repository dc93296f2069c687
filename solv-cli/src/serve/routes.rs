//! What each address serves.

use std::fmt::Display;

use anyhow::Result;
use http_body_util::Full;
use hyper::body::Bytes;
use hyper::header::{self, HeaderValue};
use hyper::http::request::Parts;
use hyper::{Method, Response, StatusCode};
use serde_json::{Value, json};
use solv_data::{Catalogue, Molecule, Property, Record};
use solv_rank::Screen;

use super::api::Parameters;
use crate::commands::{blend::BlendQuery, sphere::SphereQuery, substitute::SubstituteQuery};
use crate::compounds::LazyModel;
use crate::output::Format;

pub type Reply = Response<Full<Bytes>>;

const JSON: &str = "application/json";
const SUGGESTIONS: usize = 12;
/// The page may load nothing from elsewhere, and run no script but its own.
const POLICY: &str = "default-src 'self'; base-uri 'none'; frame-ancestors 'none'";

pub struct Site {
    catalogue: Catalogue,
    model: LazyModel,
    overview: Bytes,
}

impl Site {
    pub fn new(catalogue: Catalogue) -> Result<Self> {
        let model = LazyModel::default();
        model.get()?;
        Ok(Self { overview: overview(&catalogue).to_string().into(), catalogue, model })
    }

    pub fn reply(&self, request: &Parts, body: &[u8]) -> Reply {
        if ![Method::GET, Method::HEAD, Method::POST].contains(&request.method) {
            return refuse(StatusCode::METHOD_NOT_ALLOWED, "use GET or POST");
        }
        self.route(request, body).unwrap_or_else(|error| refuse(StatusCode::BAD_REQUEST, error))
    }

    fn route(&self, request: &Parts, body: &[u8]) -> Result<Reply> {
        let parameters = || Parameters::new(request.uri.query().unwrap_or_default(), body);
        let (catalogue, model) = (&self.catalogue, &self.model);
        let script = |text| reply("text/javascript; charset=utf-8", text);
        Ok(match request.uri.path() {
            "/" => reply("text/html; charset=utf-8", include_str!("page/index.html")),
            "/style.css" => reply("text/css; charset=utf-8", include_str!("page/style.css")),
            "/icon.svg" => reply("image/svg+xml", include_str!("page/icon.svg")),
            "/app.js" => script(include_str!("page/app.js")),
            "/dom.js" => script(include_str!("page/dom.js")),
            "/map.js" => script(include_str!("page/map.js")),
            "/results.js" => script(include_str!("page/results.js")),
            "/api/overview" => reply(JSON, self.overview.clone()),
            "/api/substitute" => answer(parameters()?.ask::<SubstituteQuery>(catalogue, model)?),
            "/api/blend" => answer(parameters()?.ask::<BlendQuery>(catalogue, model)?),
            "/api/sphere" => answer(parameters()?.ask::<SphereQuery>(catalogue, model)?),
            "/api/suggest" => {
                reply(JSON, json!(self.suggest(&parameters()?.one("text")?)).to_string())
            }
            "/api/structure" => {
                reply("image/svg+xml", parameters()?.one("smiles")?.parse::<Molecule>()?.to_svg())
            }
            _ => refuse(StatusCode::NOT_FOUND, "there is no such address"),
        })
    }

    /// Names that contain `text`; the best known compounds first, as users mostly want those.
    fn suggest(&self, text: &str) -> Vec<&str> {
        let text = text.trim().to_lowercase();
        let mut found: Vec<_> = (self.catalogue.compounds().iter())
            .filter_map(|compound| {
                let mut names = [compound.name()]
                    .into_iter()
                    .chain(compound.synonyms().iter().map(String::as_str));
                let name = names.find(|name| name.to_lowercase().contains(&text))?;
                Some((compound.hazards().record() == Record::None, name.len(), name))
            })
            .collect();
        found.sort_unstable();
        found.into_iter().take(SUGGESTIONS).map(|(.., name)| name).collect()
    }
}

/// The properties' names and units, and the solvents on the map.
fn overview(catalogue: &Catalogue) -> Value {
    let properties = Property::ALL
        .iter()
        .map(|p| (p.id(), json!({ "symbol": p.symbol(), "name": p.name(), "unit": p.unit() })));
    let screen = Screen::default();
    let solvents = catalogue.compounds().iter().filter_map(|compound| {
        let [d, p, h] = Property::HANSEN.map(|property| compound.profile().measured(property));
        let point = json!({ "name": compound.name(), "hansen": [d?, p?, h?] });
        screen.passes(compound).then_some(point)
    });
    json!({ "properties": Value::from_iter(properties), "solvents": Value::from_iter(solvents) })
}

fn answer((format, bytes): (Format, Vec<u8>)) -> Reply {
    let (kind, disposition) = match format {
        Format::Json => (JSON, "inline; filename=solv.json"),
        Format::Table => ("text/plain; charset=utf-8", "inline; filename=solv.txt"),
        Format::Csv => ("text/csv; charset=utf-8", "attachment; filename=solv.csv"),
        Format::Latex => ("application/x-tex", "attachment; filename=solv.tex"),
        Format::Xlsx => (
            "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
            "attachment; filename=solv.xlsx",
        ),
    };
    let mut reply = reply(kind, bytes);
    reply.headers_mut().insert(header::CONTENT_DISPOSITION, HeaderValue::from_static(disposition));
    reply
}

pub fn refuse(status: StatusCode, reason: impl Display) -> Reply {
    let mut reply = reply(JSON, json!({ "error": format!("{reason:#}") }).to_string());
    *reply.status_mut() = status;
    reply
}

fn reply(kind: &'static str, body: impl Into<Bytes>) -> Reply {
    let mut reply = Response::new(Full::new(body.into()));
    let headers = [
        (header::CONTENT_TYPE, kind),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    ];
    reply
        .headers_mut()
        .extend(headers.map(|(name, value)| (name, HeaderValue::from_static(value))));
    reply
}
