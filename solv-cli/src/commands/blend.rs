use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};
use solv_data::Property;
use solv_data::table::Cell;
use solv_rank::Blend;

use super::filters::ReferenceArgs;
use super::show;
use crate::answer::{Answer, List, Query, Row, Sources, StockArgs};
use crate::context::Context;
use crate::output::OutputArgs;

/// Find the blends of two and three solvents that best match a solvent
#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    stock: StockArgs,
    #[command(flatten)]
    query: BlendQuery,
}

#[derive(Args)]
pub struct BlendQuery {
    #[command(flatten)]
    references: ReferenceArgs,
}

impl Arguments {
    pub fn run(self, context: &Context, output: &OutputArgs) -> Result<()> {
        self.stock.run(context, output, |sources| self.query.answer(sources))
    }
}

impl Query for BlendQuery {
    fn answer(&self, sources: Sources) -> Result<Answer> {
        let mut notes = Vec::new();
        let references = self.references.compounds(sources, &mut notes)?;
        let search = self.references.search(sources)?;
        let found = search.blends(sources.catalogue, &references.iter().collect::<Vec<_>>())?;

        notes.push(format!(
            "Chosen from {} solvents that pass the screen and have a hazard record. \
             Miscibility is estimated: try a little first.",
            found.pool
        ));
        if !found.approximate.is_empty() {
            notes.push(format!(
                "{} mix by volume only roughly, and the sd leaves that error out. \
                 The metric `hansen` does without them.",
                show::joined(found.approximate.iter().map(|property| property.symbol()), ", ")
            ));
        }
        let names = show::joined(references.iter().map(|reference| reference.name()), " and ");
        let list = |id, size, blends: &[Blend]| List {
            id,
            title: format!("Blends of {size} for {names}"),
            rows: (1..).zip(blends).flat_map(|(rank, blend)| as_rows(rank, blend)).collect(),
        };
        let full = [
            "distance",
            "distance_sd",
            "volume_fraction",
            "name",
            "smiles",
            "cas",
            "record",
            "hazards",
        ];
        Ok(Answer {
            json: json!({
                "references": Value::from_iter(references.iter().map(|r| show::compound_json(r, json!({})))),
                "pairs": Value::from_iter(found.pairs.iter().map(as_json)),
                "triples": Value::from_iter(found.triples.iter().map(as_json)),
                "pool": found.pool,
                "approximate": found.approximate,
            }),
            brief_headings: vec![
                "distance", "sd", "vol %", "solvent", "bp °C", "fp °C", "record", "hazards",
            ],
            full_headings: full.map(String::from).into(),
            lists: vec![
                list("pairs", "two", &found.pairs),
                list("triples", "three", &found.triples),
            ],
            legend: "~ predicted. ? unknown. A blend may flash as low as its lowest component, or lower.",
            notes,
        })
    }
}

fn as_json(blend: &Blend) -> Value {
    let parts = blend
        .parts
        .iter()
        .map(|&(part, share)| show::compound_json(part, json!({ "fraction": share })));
    let values = blend
        .values
        .iter()
        .map(|(p, value)| (p.id(), json!({ "value": value.mean, "sd": value.sd })));
    json!({
        "distance": blend.distance,
        "distance_sd": blend.distance_sd,
        "parts": Value::from_iter(parts),
        "properties": Value::from_iter(values),
    })
}

/// A row for each solvent. A reader sees the blend's distance only in the first.
fn as_rows(rank: usize, blend: &Blend) -> impl Iterator<Item = Row> {
    let distance = [blend.distance, blend.distance_sd].map(|value| Cell::Number(value, 2));
    blend.parts.iter().enumerate().map(move |(index, &(part, fraction))| {
        let hazards = [show::record(part.hazards()).into(), show::hazards(part.hazards()).into()];
        let lead = if index == 0 { distance.clone() } else { [Cell::Empty, Cell::Empty] };
        let points = [Property::BoilingPoint, Property::FlashPoint].map(|p| show::celsius(part, p));
        let identity = [part.name(), part.smiles(), part.cas().unwrap_or_default()].map(Cell::from);
        Row {
            rank: Some(rank),
            brief: [&lead[..], &[show::percent(fraction), part.name().into()], &points, &hazards]
                .concat(),
            full: [&distance[..], &[Cell::Number(fraction, 2)], &identity, &hazards].concat(),
        }
    })
}
