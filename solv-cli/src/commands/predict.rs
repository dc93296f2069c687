use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::Args;
use serde::{Serialize, Serializer};
use solv_data::table::Cell;
use solv_data::{Catalogue, Compound, Estimate, Found, Origin, Profile, Property};
use solv_pipeline::{Assessment, Target};

use super::method::FeatureArgs;
use super::show;
use crate::context::Context;
use crate::input::{InputArgs, Resolved};
use crate::output::OutputArgs;

/// Give molecules' properties, measured or predicted, with standard deviations
#[derive(Args)]
#[group(skip)]
pub struct Arguments {
    #[command(flatten)]
    input: InputArgs,
    /// A model from `solv train` [default: the bundled one]
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    #[command(flatten)]
    features: FeatureArgs,
    /// Give the model's prediction even where there is a measurement
    #[arg(long)]
    no_measured: bool,
}

#[derive(Serialize)]
struct Prediction<'a> {
    input: &'a str,
    smiles: &'a str,
    name: Option<&'a str>,
    #[serde(serialize_with = "as_map")]
    properties: Vec<Value<'a>>,
}

#[derive(Serialize)]
struct Value<'a> {
    #[serde(skip)]
    id: &'a str,
    #[serde(flatten)]
    estimate: Estimate,
    /// Outside the domain, the names or SMILES of the most similar training molecules.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    nearest: Vec<&'a str>,
}

fn as_map<S: Serializer>(values: &[Value], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map(values.iter().map(|value| (value.id, value)))
}

impl Arguments {
    pub fn run(self, context: &Context, output: &OutputArgs) -> Result<()> {
        let own = self.model.as_ref().map(|path| self.features.load(path)).transpose()?;
        ensure!(
            own.is_some() || !self.features.is_given(),
            "--features and --weights need --model"
        );
        let targets: Vec<Target> = match &own {
            Some(model) => model.targets().cloned().collect(),
            None => Property::MODELLED.map(Target::from).into(),
        };
        let catalogue = context.catalogue()?;
        let batches = self.input.batches(&catalogue)?;
        let layout = Layout { targets: &targets, is_long: output.is_for_reading() };
        let mut records = output.records(&layout.headings())?;
        // The catalogue holds the bundled model's predictions, but not their nearest molecules.
        let has_all = |compound: &Compound| {
            let mut stored = Property::MODELLED.iter().map(|&p| compound.profile().get(p));
            stored.all(|estimate| estimate.is_some_and(|estimate| !estimate.is_extrapolated()))
        };
        let is_stored = |found: &Found| {
            own.is_none() && !self.no_measured && found.compound.is_some_and(has_all)
        };
        for batch in batches {
            let found = batch.iter().filter_map(|row| row.found.as_ref().ok());
            let new: Vec<_> = found.filter(|f| !is_stored(f)).map(|f| f.molecule.clone()).collect();
            let mut fresh = match &own {
                _ if new.is_empty() => Vec::new(),
                Some(model) => model.assess(&new),
                None => context.model.get()?.assess(&new),
            }
            .into_iter();
            for Resolved { entry, found } in &batch {
                let prediction = found.as_ref().map_err(Clone::clone).and_then(|found| {
                    let predicted = if is_stored(found) { None } else { fresh.next() };
                    let predicted = predicted.transpose().map_err(|error| entry.locate(error))?;
                    let known = found.compound.filter(|_| !self.no_measured);
                    Ok(Prediction {
                        input: entry.input(),
                        smiles: found.molecule.smiles(),
                        name: found.compound.map(Compound::name),
                        properties: combine(&targets, predicted, known, &catalogue),
                    })
                });
                match prediction {
                    Ok(prediction) => records.write(&prediction, || layout.rows(&prediction))?,
                    Err(error) => {
                        context.report_bad_row(&error);
                        records.write_failure(entry.input(), &error)?;
                    }
                }
            }
        }
        records.finish()
    }
}

/// Each target's measurement if `known` has one, or else its prediction, fresh or stored.
fn combine<'a>(
    targets: &'a [Target],
    fresh: Option<Vec<Assessment<'a>>>,
    known: Option<&Compound>,
    catalogue: &'a Catalogue,
) -> Vec<Value<'a>> {
    let properties: Vec<_> = targets.iter().map(Target::property).collect();
    let predicted = || properties.iter().zip(fresh.iter().flatten());
    let mut profile: Profile =
        predicted().filter_map(|(&p, fresh)| Some((p?, fresh.estimate.clone()))).collect();
    let known = known.into_iter().flat_map(|compound| compound.profile().iter());
    profile.extend(
        known.filter(|(_, e)| fresh.is_none() || e.is_measured()).map(|(p, e)| (p, e.clone())),
    );
    let best = |(index, target): (usize, &'a Target)| {
        let fresh = fresh.as_ref().and_then(|all| all.get(index));
        let estimate = properties[index].map_or(fresh.map(|f| &f.estimate), |p| profile.get(p))?;
        let name = |&smiles: &&'a str| {
            smiles.parse().ok().and_then(|m| catalogue.get(&m)).map_or(smiles, Compound::name)
        };
        let nearest = fresh.filter(|_| estimate.is_extrapolated()).map_or(&[][..], |f| &f.nearest);
        let nearest = nearest.iter().map(name).collect();
        Some(Value { id: &target.id, estimate: estimate.clone(), nearest })
    };
    targets.iter().enumerate().filter_map(best).collect()
}

/// A row for each property suits a reader, and a row for each molecule a spreadsheet.
struct Layout<'a> {
    targets: &'a [Target],
    is_long: bool,
}

impl Layout<'_> {
    fn headings(&self) -> Vec<String> {
        if self.is_long {
            return ["molecule", "property", "value", "sd", "origin", "unit", "source"]
                .map(String::from)
                .into();
        }
        let estimates = self.targets.iter().flat_map(|target| show::estimate_headings(&target.id));
        ["input", "smiles", "name"]
            .map(String::from)
            .into_iter()
            .chain(estimates)
            .chain(["nearest".into(), "error".into()])
            .collect()
    }

    fn rows(&self, Prediction { input, smiles, name, properties }: &Prediction) -> Vec<Vec<Cell>> {
        if !self.is_long {
            let estimates = properties.iter().flat_map(|v| show::estimate_cells(Some(&v.estimate)));
            let outside = properties.iter().filter(|value| !value.nearest.is_empty());
            let nearest =
                outside.map(|value| format!("{}: {}", value.id, value.nearest.join("; ")));
            let last = [show::joined(nearest, " | ").into(), Cell::Empty];
            let identity = [*input, smiles, name.unwrap_or_default()].map(Cell::from);
            return vec![identity.into_iter().chain(estimates).chain(last).collect()];
        }
        let row = |(index, Value { id, estimate, nearest }): (usize, &Value)| {
            let molecule = if index == 0 { name.unwrap_or(smiles) } else { "" };
            let unit = id.parse().map_or("", Property::unit);
            let source = match &estimate.origin {
                Origin::Measured { source, .. } => source.to_string(),
                _ if nearest.is_empty() => String::new(),
                _ => format!("nearest: {}", nearest.join("; ")),
            };
            let [value, sd, origin] = show::estimate_cells(Some(estimate));
            vec![molecule.into(), (*id).into(), value, sd, origin, unit.into(), source.into()]
        };
        properties.iter().enumerate().map(row).collect()
    }
}
