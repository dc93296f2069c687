use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::{Value, json};
use solv_data::table::Cell;
use solv_data::{Compound, Property};
use solv_rank::{InSphere, Placed, Sphere};

use super::filters::SearchArgs;
use super::show;
use crate::answer::{Answer, List, Query, Row, Sources, StockArgs, UNASSESSED_TITLE};
use crate::compounds::describe_queries;
use crate::context::Context;
use crate::input;
use crate::output::OutputArgs;

const VERDICTS: [(&str, f64); 8] = [
    ("good", 1.0),
    ("yes", 1.0),
    ("true", 1.0),
    ("soluble", 1.0),
    ("bad", 0.0),
    ("no", 0.0),
    ("false", 0.0),
    ("insoluble", 0.0),
];

/// Fit a Hansen sphere to your good and bad solvents, and rank the others
#[derive(Args)]
pub struct Arguments {
    /// A table of solvents and scores: 1 or good, 0 or bad, and - or blank if untested
    #[arg(long, short, value_name = "FILE")]
    input: Option<PathBuf>,
    /// The column of scores
    #[arg(long, value_name = "COLUMN", default_value = "score", requires = "input")]
    score: String,
    /// On a scale from 1 (dissolves) to 6, the worst score that is still good
    #[arg(long, value_name = "SCORE", default_value_t = 1, requires = "input")]
    good_up_to: u8,
    #[command(flatten)]
    stock: StockArgs,
    #[command(flatten)]
    query: SphereQuery,
}

#[derive(Args)]
pub struct SphereQuery {
    /// Solvents that dissolve the material
    #[arg(long, value_name = "MOLECULE", num_args = 1..)]
    good: Vec<String>,
    /// Solvents that do not
    #[arg(long, value_name = "MOLECULE", num_args = 1..)]
    bad: Vec<String>,
    #[command(flatten)]
    search: SearchArgs,
}

impl Arguments {
    pub fn run(self, context: &Context, output: &OutputArgs) -> Result<()> {
        self.stock.run(context, output, |sources| {
            let scored = self.input.as_ref().map(|path| self.read_scores(path, context, sources));
            self.query.answer_with(scored.transpose()?.unwrap_or_default(), sources)
        })
    }

    fn read_scores(
        &self,
        path: &Path,
        context: &Context,
        sources: Sources,
    ) -> Result<Vec<(Compound, bool)>> {
        let labelled = input::open(path, None)?.labelled_with_words(
            &self.score,
            &VERDICTS,
            sources.catalogue,
        )?;
        input::report_skipped(context, &labelled, &self.score);
        let (molecules, scores): (Vec<_>, Vec<_>) = labelled.rows.into_iter().unzip();
        let judge = |(compound, score): (solv_data::Result<Compound>, f64)| {
            let compound = compound?;
            let is_valid = score.fract() == 0.0 && (0.0..=6.0).contains(&score);
            ensure!(
                is_valid,
                "the score of {} is {score}, not a whole number from 0 to 6",
                compound.name()
            );
            Ok((compound, (1.0..=self.good_up_to.into()).contains(&score)))
        };
        sources
            .catalogue
            .describe_all(&molecules, sources.model)
            .into_iter()
            .zip(scores)
            .map(judge)
            .collect()
    }
}

impl Query for SphereQuery {
    fn answer(&self, sources: Sources) -> Result<Answer> {
        self.answer_with(Vec::new(), sources)
    }
}

impl SphereQuery {
    fn answer_with(&self, mut results: Vec<(Compound, bool)>, sources: Sources) -> Result<Answer> {
        let mut notes = Vec::new();
        for (queries, is_good) in [(&self.good, true), (&self.bad, false)] {
            let compounds =
                describe_queries(queries, sources.catalogue, sources.model, &mut notes)?;
            results.extend(compounds.into_iter().map(|compound| (compound, is_good)));
        }
        let results: Vec<_> =
            results.iter().map(|(compound, is_good)| (compound, *is_good)).collect();
        let InSphere { fit, tested, candidates, unassessed, .. } =
            self.search.search(sources)?.in_sphere(sources.catalogue, &results)?;

        let (sphere, spread, misfits) = (fit.sphere(), fit.spread(), fit.misfits());
        let values = |Sphere { centre: [d, p, h], radius }| [d, p, h, radius];
        let parts =
            ["δD", "δP", "δH", "radius"].into_iter().zip(values(sphere)).zip(values(spread));
        let parts = show::joined(
            parts.map(|((name, value), sd)| format!("{name} {value:.1} ± {sd:.1}")),
            ", ",
        );
        notes.insert(
            0,
            format!(
                "Sphere: {parts} MPa^0.5. DATAFIT {:.3}; misfits: {}.",
                fit.datafit(),
                misfits.len()
            ),
        );

        let verdict = |row: usize| match (results[row].1, misfits.contains(&row)) {
            (true, false) => "good",
            (false, false) => "bad",
            (true, true) => "good, but outside",
            (false, true) => "bad, but inside",
        };
        let ranked = |id, title: &str, list: &[Placed]| List {
            id,
            title: title.into(),
            rows: (1..).zip(list).map(|(rank, placed)| as_row(Some(rank), "", placed)).collect(),
        };
        let tested_rows =
            tested.iter().enumerate().map(|(row, placed)| as_row(None, verdict(row), placed));
        let tested_json = tested.iter().enumerate().map(|(row, placed)| {
            as_json(placed, json!({ "good": results[row].1, "misfit": misfits.contains(&row) }))
        });
        let list_json = |list: &[Placed]| {
            Value::from_iter(list.iter().map(|placed| as_json(placed, json!({}))))
        };
        let sphere_json = |s| {
            Value::from_iter(
                ["hansen_d", "hansen_p", "hansen_h", "radius"].into_iter().zip(values(s)),
            )
        };
        let full = ["name", "smiles", "cas", "result", "red", "probability", "record", "hazards"];
        let estimates =
            Property::HANSEN.iter().flat_map(|property| show::estimate_headings(property.id()));
        Ok(Answer {
            json: json!({
                "sphere": sphere_json(sphere),
                "sphere_sd": sphere_json(spread),
                "datafit": fit.datafit(),
                "tested": Value::from_iter(tested_json),
                "candidates": list_json(&candidates),
                "unassessed": list_json(&unassessed),
            }),
            brief_headings: vec![
                "name", "result", "RED", "inside %", "bp °C", "fp °C", "record", "hazards",
            ],
            full_headings: full.map(String::from).into_iter().chain(estimates).collect(),
            lists: vec![
                List { id: "tested", title: "Tested".into(), rows: tested_rows.collect() },
                ranked("candidates", "Candidates, from the centre", &candidates),
                ranked("unassessed", UNASSESSED_TITLE, &unassessed),
            ],
            legend: "RED: distance over radius, under 1 inside. inside: among all the spheres that your \
                     results allow. ~ predicted. ? unknown.",
            notes,
        })
    }
}

fn as_json(placed: &Placed, mut more: Value) -> Value {
    more["red"] = placed.red.into();
    more["probability"] = placed.probability.into();
    more["analogue"] = placed.analogue.as_ref().map(show::analogue_json).into();
    show::compound_json(placed.compound, more)
}

fn as_row(rank: Option<usize>, verdict: &str, placed: &Placed) -> Row {
    let Placed { compound, red, probability, .. } = *placed;
    let known = show::hazards_or_analogue(compound.hazards(), placed.analogue.as_ref());
    let hazards = [show::record(compound.hazards()).into(), known.into()];
    let points = [Property::BoilingPoint, Property::FlashPoint].map(|p| show::celsius(compound, p));
    let brief =
        [compound.name().into(), verdict.into(), Cell::Number(red, 2), show::percent(probability)];
    let identity =
        [compound.name(), compound.smiles(), compound.cas().unwrap_or_default(), verdict]
            .map(Cell::from);
    let hansen =
        Property::HANSEN.map(|property| show::estimate_cells(compound.profile().get(property)));
    let placing = [red, probability].map(|value| Cell::Number(value, 2));
    Row {
        rank,
        brief: [&brief[..], &points, &hazards].concat(),
        full: [&identity[..], &placing, &hazards, hansen.as_flattened()].concat(),
    }
}
