//! From a request's parameters to the command's own options, so that both take the same.

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::{Command, ValueEnum};
use serde_json::{Map, Value};
use solv_data::Catalogue;

use crate::answer::{Query, Sources};
use crate::compounds::{LazyModel, describe_queries};
use crate::output::Format;

const MAX_TOP: usize = 200;
const MAX_PARAMETERS: usize = 2000;

/// Names and values, in order. A name may repeat.
pub struct Parameters(Vec<(String, String)>);

impl Parameters {
    /// Reads a query string and, if there is one, a body: a JSON object whose arrays are repeats.
    pub fn new(query: &str, body: &[u8]) -> Result<Self> {
        let mut pairs: Vec<_> = form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        if !body.is_empty() {
            let object: Map<_, _> =
                serde_json::from_slice(body).context("the body must be a JSON object")?;
            for (name, value) in object {
                let values = if let Value::Array(values) = value { values } else { vec![value] };
                pairs.extend(values.into_iter().filter(|value| !value.is_null()).map(|value| {
                    (name.clone(), value.as_str().map_or_else(|| value.to_string(), String::from))
                }));
            }
        }
        ensure!(
            pairs.len() <= MAX_PARAMETERS,
            "a request may have {MAX_PARAMETERS} values at most"
        );
        Ok(Self(pairs))
    }

    /// The last value of a parameter that must be given.
    pub fn one(&mut self, name: &str) -> Result<String> {
        self.take(name).pop().with_context(|| format!("`{name}` is missing"))
    }

    /// Runs the search, and renders its answer in the `format` asked for, by default JSON.
    pub fn ask<Q: Query>(
        mut self,
        catalogue: &Catalogue,
        model: &LazyModel,
    ) -> Result<(Format, Vec<u8>)> {
        let format = self
            .take("format")
            .pop()
            .map_or(Ok(Format::Json), |name| Format::from_str(&name, true));
        let format = format.map_err(|error| anyhow!("format: {error}"))?;
        let mut notes = Vec::new();
        let stock = describe_queries(&self.take("candidates"), catalogue, model, &mut notes)?;
        let stock = Some(&stock[..]).filter(|stock| !stock.is_empty());
        let mut answer = self.into_query::<Q>()?.answer(Sources { catalogue, model, stock })?;
        answer.notes.extend(notes);
        Ok((format, answer.render(format, catalogue)?))
    }

    fn take(&mut self, name: &str) -> Vec<String> {
        self.0.extract_if(.., |pair| pair.0 == name).map(|(_, value)| value).collect()
    }

    fn into_query<Q: Query>(self) -> Result<Q> {
        let command = Q::augment_args(Command::new("solv").no_binary_name(true));
        let (mut options, mut positionals) = (Vec::new(), vec!["--".to_owned()]);
        for (name, value) in self.0 {
            let id = name.replace('-', "_");
            let argument =
                command.get_arguments().find(|argument| argument.get_id() == id.as_str());
            let argument = argument.with_context(|| format!("there is no parameter `{name}`"))?;
            if id == "top" && value.parse().is_ok_and(|top: usize| top > MAX_TOP) {
                bail!("`top` may be {MAX_TOP} at most");
            }
            // Joined by `=`, a value stays a value even if it looks like an option.
            match (argument.get_long(), argument.get_action().takes_values(), value.as_str()) {
                (None, ..) => positionals.push(value),
                (Some(long), true, _) => options.push(format!("--{long}={value}")),
                (Some(long), false, "true") => options.push(format!("--{long}")),
                (Some(_), false, "false") => {}
                (Some(_), false, _) => bail!("`{name}` must be true or false"),
            }
        }
        let matches = command.try_get_matches_from(options.into_iter().chain(positionals));
        matches.and_then(|matches| Q::from_arg_matches(&matches)).map_err(|error| {
            let text = error.to_string();
            let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
            anyhow!("{}", cause.split_whitespace().collect::<Vec<_>>().join(" "))
        })
    }
}
