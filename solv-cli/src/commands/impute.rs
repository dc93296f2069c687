use std::collections::BTreeMap;

use anyhow::{Context as _, Result, bail};
use clap::{Args, ValueEnum};
use serde::Serialize;
use solv_data::table::Cell;
use solv_data::{Catalogue, Compound, Entry, Error, Estimate, Found, Origin, Property, Values};
use solv_sodade::{GpImputer, Impute, Imputer, Record, Transformer, spange};

use super::show;
use crate::context::Context;
use crate::input::{self, InputArgs, Resolved};
use crate::output::OutputArgs;
use crate::progress::{Bar, say};

const HEADINGS: [&str; 7] = ["molecule", "property", "value", "sd", "origin", "unit", "error"];
/// Rows imputed at a time.
const BATCH: usize = 512;

/// Predict molecules' other properties from their structure and the values that you know
///
/// In an --input table, a column headed by a property's ID gives known values.
#[derive(Args)]
#[group(skip)]
pub struct Arguments {
    #[command(flatten)]
    input: InputArgs,
    /// A known value, such as et30=45.1, for every molecule; may be repeated
    #[arg(long, short, value_name = "ID=VALUE", value_parser = parse_known)]
    known: Vec<(String, f64)>,
    /// Do not also use the catalogue's measured values
    #[arg(long)]
    no_measured: bool,
    /// The imputer
    #[arg(long, default_value = "blend")]
    method: Method,
}

#[derive(Clone, Copy, ValueEnum)]
enum Method {
    /// Both of the others
    Blend,
    /// The SoDaDE transformer
    Transformer,
    /// A Gaussian process, for the twelve properties of the SoDaDE paper
    Process,
}

#[derive(Serialize)]
struct Imputation {
    input: String,
    smiles: String,
    name: Option<String>,
    properties: BTreeMap<String, Estimate>,
}

fn parse_known(text: &str) -> Result<(String, f64)> {
    let (id, value) = text.split_once('=').context("write it as ID=VALUE")?;
    Ok((id.trim().to_lowercase(), value.trim().parse().context("the value is not a number")?))
}

impl Arguments {
    pub fn run(self, context: &Context, output: &OutputArgs) -> Result<()> {
        let imputer: Box<dyn Impute> = match self.method {
            Method::Blend => Box::new(Imputer::bundled()?),
            Method::Transformer => Box::new(Transformer::bundled()?),
            Method::Process => Box::new(GpImputer::bundled()?),
        };
        let ids = imputer.properties();
        if let Some((id, _)) = self.known.iter().find(|(id, _)| !ids.contains(&id.as_str())) {
            bail!("`{id}` is not a property of this imputer; choose from {}", ids.join(", "));
        }
        let (catalogue, rows) = (context.catalogue()?, self.input.with_values(&ids)?);
        if self.input.has_file() {
            let is_given =
                |&(n, _): &(usize, _)| rows.iter().flat_map(|row| &row.1).any(|v| v[n].is_some());
            let given =
                show::joined(ids.iter().enumerate().filter(is_given).map(|(_, id)| id), ", ");
            say(format_args!(
                "note: the input gives {}",
                if given.is_empty() { "no known values" } else { &given }
            ));
        }

        let (mut records, bar) = (output.records(&HEADINGS)?, Bar::new());
        for (number, batch) in rows.chunks(BATCH).enumerate() {
            bar.show("molecules", number * BATCH, rows.len());
            let ask = |(entry, values): &(Entry, Values)| {
                self.question(entry, values.clone()?, &ids, &catalogue)
            };
            let questions: Vec<_> = batch.iter().map(ask).collect();
            let sound: Vec<_> =
                questions.iter().flatten().map(|(record, _)| record.clone()).collect();
            let mut answers = imputer.impute(&sound).into_iter();
            for ((entry, _), question) in batch.iter().zip(questions) {
                let answer = question.and_then(|(_, mut imputation)| {
                    let imputed = answers.next().expect("each record has a result");
                    let failure =
                        |error: solv_sodade::Error| entry.locate(Error::Layout(error.to_string()));
                    imputation.properties.extend(imputed.map_err(failure)?);
                    Ok(imputation)
                });
                match answer {
                    Ok(imputation) => records.write(&imputation, || cells(&imputation))?,
                    Err(error) => {
                        context.report_bad_row(&error);
                        records.write_failure(entry.input(), &error)?;
                    }
                }
            }
        }
        records.finish()
    }

    /// What to ask the imputer, and the part of the answer that is known already. A row's own
    /// values outrank `--known`, which outranks the catalogue.
    fn question(
        &self,
        entry: &Entry,
        values: Vec<Option<f64>>,
        ids: &[&str],
        catalogue: &Catalogue,
    ) -> solv_data::Result<(Record, Imputation)> {
        let Resolved { found, .. } = input::resolve(entry.clone(), catalogue);
        let Found { molecule, compound, .. } = found?;
        let profile =
            compound.filter(|_| !self.no_measured).into_iter().flat_map(|c| c.profile().iter());
        let measured = profile.filter(|(_, estimate)| estimate.is_measured());
        let in_row =
            ids.iter().zip(values).filter_map(|(&id, value)| Some((id.to_owned(), value?)));
        let given = self.known.iter().cloned().chain(in_row).map(|(id, value)| {
            let origin = Origin::Measured { source: "given".into(), temperature_k: None };
            let sd = nominal_sd(&id, value);
            (id, Estimate { value, sd, origin })
        });
        let mut properties: BTreeMap<_, _> =
            measured.map(|(p, e)| (p.id().to_owned(), e.clone())).chain(given).collect();

        let (input, smiles) = (entry.input().into(), molecule.to_string());
        let values = properties.iter().map(|(id, estimate)| (id.clone(), estimate.value)).collect();
        let record = spange::with_derived_values(Record { values, ..Record::new(molecule) })
            .restricted_to(ids);
        properties.retain(|id, _| record.values.contains_key(id));
        for (id, &value) in &record.values {
            let derived = || Estimate { value, sd: nominal_sd(id, value), origin: Origin::Rule };
            properties.entry(id.clone()).or_insert_with(derived);
        }
        let name = compound.map(Compound::name).map(String::from);
        Ok((record, Imputation { input, smiles, name, properties }))
    }
}

/// The error of a value that was given or worked out, as if it were measured.
fn nominal_sd(id: &str, value: f64) -> f64 {
    id.parse().map_or(0.01 * value.abs(), |property: Property| property.measurement_sd(value))
}

fn cells(Imputation { smiles, name, properties, .. }: &Imputation) -> Vec<Vec<Cell>> {
    let row = |(id, estimate): (&String, &Estimate)| {
        let (molecule, [value, sd, origin]) =
            (name.as_ref().unwrap_or(smiles), show::estimate_cells(Some(estimate)));
        vec![molecule.into(), id.into(), value, sd, origin, spange::unit(id).into(), Cell::Empty]
    };
    properties.iter().map(row).collect()
}
