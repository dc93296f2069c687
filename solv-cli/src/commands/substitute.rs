use std::collections::BTreeMap;

use anyhow::Result;
use clap::Args;
use serde_json::{Value, json};
use solv_data::Property;
use solv_data::table::Cell;
use solv_rank::Substitute;

use super::filters::ReferenceArgs;
use super::show;
use crate::answer::{Answer, List, Query, Row, Sources, StockArgs, UNASSESSED_TITLE};
use crate::context::Context;
use crate::output::OutputArgs;

/// Rank safer substitutes for one or more solvents
#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    stock: StockArgs,
    #[command(flatten)]
    query: SubstituteQuery,
}

#[derive(Args)]
pub struct SubstituteQuery {
    /// Also list the closest compounds that were dropped, and why
    #[arg(long)]
    dropped: bool,
    #[command(flatten)]
    references: ReferenceArgs,
}

impl Arguments {
    pub fn run(self, context: &Context, output: &OutputArgs) -> Result<()> {
        self.stock.run(context, output, |sources| self.query.answer(sources))
    }
}

impl Query for SubstituteQuery {
    fn answer(&self, sources: Sources) -> Result<Answer> {
        let mut notes = Vec::new();
        let references = self.references.compounds(sources, &mut notes)?;
        let search = self.references.search(sources)?;
        let found = search.run(sources.catalogue, &references.iter().collect::<Vec<_>>())?;

        let mut lists = vec![
            ("references", "To replace", found.references),
            ("candidates", "Candidates, closest first", found.candidates),
            ("unassessed", UNASSESSED_TITLE, found.unassessed),
        ];
        lists.extend(self.dropped.then_some(("dropped", "Dropped", found.dropped)));
        let json =
            lists.iter().map(|(id, _, list)| (*id, list.iter().map(as_json).collect::<Value>()));
        let list = |&(id, title, ref list): &(_, &str, Vec<_>)| {
            let rank = |place| (id != "references").then_some(place);
            let rows = (1..).zip(list).map(|(place, substitute)| as_row(rank(place), substitute));
            List { id, title: title.into(), rows: rows.collect() }
        };
        let first = [
            "name",
            "smiles",
            "cas",
            "distance",
            "distance_sd",
            "top_probability",
            "record",
            "hazards",
        ];
        let estimates =
            Property::MODELLED.into_iter().flat_map(|p| show::estimate_headings(p.id()));
        Ok(Answer {
            json: json.collect(),
            brief_headings: vec![
                "name", "CAS", "distance", "sd", "odds %", "mostly", "measured", "bp °C", "fp °C",
                "record", "hazards",
            ],
            full_headings: first.map(String::from).into_iter().chain(estimates).collect(),
            lists: lists.iter().map(list).collect(),
            legend: "odds: of truly belonging in its list. mostly: the parameter that differs most. \
                     measured: of the nine parameters. ~ predicted. ? unknown.",
            notes,
        })
    }
}

fn as_json(substitute: &Substitute) -> Value {
    let placing = json!({
        "distance": substitute.distance,
        "distance_sd": substitute.distance_sd,
        "shares": BTreeMap::from_iter(substitute.shares.iter().copied()),
        "top_probability": substitute.top_probability,
        "analogue": substitute.analogue.as_ref().map(show::analogue_json),
        "reasons": substitute.reasons,
    });
    show::compound_json(substitute.compound, placing)
}

fn as_row(rank: Option<usize>, substitute: &Substitute) -> Row {
    let Substitute { compound, top_probability, .. } = *substitute;
    let (profile, cas) = (compound.profile(), compound.cas().unwrap_or_default());
    let distance =
        [substitute.distance, substitute.distance_sd].map(|value| Cell::Number(value, 2));
    let hazards = match &substitute.reasons[..] {
        [] => show::hazards_or_analogue(compound.hazards(), substitute.analogue.as_ref()),
        reasons => show::joined(reasons, "; "),
    };
    let hazards = [show::record(compound.hazards()).into(), hazards.into()];
    let largest =
        substitute.shares.iter().filter(|share| share.1 > 0.0).max_by(|a, b| a.1.total_cmp(&b.1));
    let measured =
        Property::SOLVENT_PARAMETERS.iter().filter_map(|&property| profile.measured(property));
    let summary = [
        top_probability.map_or(Cell::Empty, show::percent),
        largest.map_or("", |(property, _)| property.symbol()).into(),
        show::count(measured.count()),
        show::celsius(compound, Property::BoilingPoint),
        show::celsius(compound, Property::FlashPoint),
    ];
    let identity = [compound.name(), compound.smiles(), cas].map(Cell::from);
    let odds = [top_probability.map_or(Cell::Empty, |odds| Cell::Number(odds, 2))];
    let estimates: Vec<_> =
        Property::MODELLED.iter().flat_map(|&p| show::estimate_cells(profile.get(p))).collect();
    Row {
        rank,
        brief: [&[compound.name().into(), cas.into()][..], &distance, &summary, &hazards].concat(),
        full: [&identity[..], &distance, &odds, &hazards, &estimates].concat(),
    }
}
