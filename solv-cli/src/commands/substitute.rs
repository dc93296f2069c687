use anyhow::Result;
use clap::Args;
use serde::Serialize;
use solv_data::table::Cell;
use solv_data::{Compound, Entry, Hazards, Profile, Property, SAFETY_NOTICE};
use solv_rank::{Measure, Reason, Search, Substitute, Weights};

use super::screen::ScreenArgs;
use super::show;
use crate::context::{Context, modelled_properties};
use crate::input::resolve;
use crate::output::{Format, OutputArgs, aligned};
use crate::progress::say;

/// Rank safer substitutes for one or more solvents
#[derive(Args)]
pub struct Arguments {
    /// The solvent to replace, or several that all work
    #[arg(value_name = "MOLECULE", required = true)]
    references: Vec<String>,
    /// The length of each list
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
    /// euclidean, mahalanobis, kl or hansen
    #[arg(long, value_name = "M", default_value = "euclidean")]
    metric: Measure,
    /// r2, equal, perovskite, opv, or a list such as hansen_p=2,kt_beta=0.5
    #[arg(long, value_name = "W", default_value = "r2")]
    weights: Weights,
    /// Also list the closest compounds that were dropped, and why
    #[arg(long)]
    dropped: bool,
    #[command(flatten)]
    screen: ScreenArgs,
}

#[derive(Serialize)]
struct Report<'a> {
    references: Vec<Line<'a>>,
    candidates: Vec<Line<'a>>,
    unassessed: Vec<Line<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    dropped: Option<Vec<Line<'a>>>,
    notice: &'static str,
}

#[derive(Serialize)]
struct Line<'a> {
    name: &'a str,
    smiles: &'a str,
    cas: Option<&'a str>,
    distance: f64,
    distance_sd: f64,
    /// The share of the squared distance that each parameter makes up.
    shares: std::collections::BTreeMap<Property, f64>,
    properties: &'a Profile,
    hazards: &'a Hazards,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    reasons: &'a [Reason],
}

impl Arguments {
    pub fn run(self, context: &Context, output: &OutputArgs) -> Result<()> {
        // Freeing its many small parts just before the exit would add a tenth to the run time.
        let catalogue = std::mem::ManuallyDrop::new(context.complete_catalogue()?);
        let describe = |query: &String| {
            context.describe(&catalogue, &resolve(Entry::from_query(query), &catalogue).found?)
        };
        let references: Vec<Compound> =
            self.references.iter().map(describe).collect::<Result<_>>()?;
        let references: Vec<_> = references.iter().collect();
        let search = Search::new().measure(self.metric).weights(self.weights).top(self.top);
        let found = search.screen(self.screen.screen()?).run(&catalogue, &references)?;

        let dropped =
            found.dropped.iter().map(|d| Line { reasons: &d.reasons, ..Line::new(&d.substitute) });
        let report = Report {
            references: found.references.iter().map(Line::new).collect(),
            candidates: found.candidates.iter().map(Line::new).collect(),
            unassessed: found.unassessed.iter().map(Line::new).collect(),
            dropped: self.dropped.then(|| dropped.collect()),
            notice: SAFETY_NOTICE,
        };
        match output.format() {
            Format::Table => output.text(&report.as_text()?),
            format => {
                let (headings, rows) = report.as_table(output.is_for_reading());
                output.document(&report, &headings, rows)?;
                if format != Format::Json {
                    say(SAFETY_NOTICE);
                }
                Ok(())
            }
        }
    }
}

const BRIEF_HEADINGS: [&str; 10] =
    ["name", "CAS", "distance", "sd", "mostly", "measured", "bp °C", "fp °C", "record", "hazards"];

impl Report<'_> {
    /// Each list's name in a table, its title for a reader, and its lines.
    fn lists(&self) -> impl Iterator<Item = (&'static str, &'static str, &[Line<'_>])> {
        let unassessed =
            "Unassessed: as close, but with no hazard record. They may be highly toxic";
        let always = [
            ("reference", "To replace", &self.references[..]),
            ("candidate", "Candidates, closest first", &self.candidates),
            ("unassessed", unassessed, &self.unassessed),
        ];
        always.into_iter().chain(self.dropped.as_deref().map(|lines| ("dropped", "Dropped", lines)))
    }

    fn as_text(&self) -> Result<String> {
        let rows = self.lists().flat_map(|(.., lines)| lines).map(Line::brief).collect();
        let table = aligned(&BRIEF_HEADINGS, rows)?;
        let mut rows = table.lines();
        let mut text = format!("    {}\n", rows.next().unwrap_or_default());
        for (list, title, lines) in self.lists() {
            text += &format!("\n{title}{}\n", if lines.is_empty() { ": none" } else { "" });
            for (rank, row) in (1..).zip(rows.by_ref().take(lines.len())) {
                let rank = if list == "reference" { String::new() } else { rank.to_string() };
                text += &format!("{rank:>2}  {row}\n");
            }
        }
        Ok(text
            + "\nmostly: the parameter that differs most. measured: of the nine parameters. \
               ~ predicted. ? unknown.\n"
            + self.notice
            + "\n")
    }

    fn as_table(&self, is_brief: bool) -> (Vec<String>, Vec<Vec<Cell>>) {
        let mut headings = vec!["list".to_owned()];
        if is_brief {
            headings.extend(BRIEF_HEADINGS.map(String::from));
        } else {
            let first = ["name", "smiles", "cas", "distance", "distance_sd", "record", "hazards"];
            headings.extend(first.map(String::from));
            headings
                .extend(modelled_properties().iter().flat_map(|p| show::estimate_headings(p.id())));
        }
        let rows = self.lists().flat_map(|(list, _, lines)| {
            let cells = move |line: &Line| if is_brief { line.brief() } else { line.full() };
            lines.iter().map(move |line| [vec![list.into()], cells(line)].concat())
        });
        (headings, rows.collect())
    }
}

impl<'a> Line<'a> {
    fn new(substitute: &Substitute<'a>) -> Self {
        let Substitute { compound, distance, distance_sd, ref shares, .. } = *substitute;
        Self {
            name: compound.name(),
            smiles: compound.smiles(),
            cas: compound.cas(),
            distance,
            distance_sd,
            shares: shares.iter().copied().collect(),
            properties: compound.profile(),
            hazards: compound.hazards(),
            reasons: &[],
        }
    }

    fn hazard_cells(&self) -> [Cell; 2] {
        let words = match self.reasons {
            [] => show::hazards(self.hazards),
            reasons => show::joined(reasons, "; "),
        };
        [show::record(self.hazards).into(), words.into()]
    }

    fn brief(&self) -> Vec<Cell> {
        let celsius = |property| match self.properties.get(property) {
            Some(point) if !point.is_extrapolated() => {
                let degrees = (point.value - show::ZERO_CELSIUS).round() as i64;
                format!("{:>5}", format!("{}{degrees}", if point.is_measured() { "" } else { "~" }))
            }
            _ => format!("{:>5}", "?"),
        };
        let largest =
            self.shares.iter().filter(|share| *share.1 > 0.0).max_by(|a, b| a.1.total_cmp(b.1));
        let measured =
            Property::SOLVENT_PARAMETERS.iter().filter_map(|&p| self.properties.measured(p));
        let cells = [
            self.name.into(),
            self.cas.unwrap_or_default().into(),
            Cell::Number(self.distance, 2),
            Cell::Number(self.distance_sd, 2),
            largest.map_or("", |(property, _)| property.symbol()).into(),
            show::count(measured.count()),
            celsius(Property::BoilingPoint).into(),
            celsius(Property::FlashPoint).into(),
        ];
        cells.into_iter().chain(self.hazard_cells()).collect()
    }

    fn full(&self) -> Vec<Cell> {
        let identity = [self.name, self.smiles, self.cas.unwrap_or_default()].map(Cell::from);
        let distance = [self.distance, self.distance_sd].map(|value| Cell::Number(value, 2));
        let estimates = modelled_properties().into_iter();
        let estimates =
            estimates.flat_map(|property| show::estimate_cells(self.properties.get(property)));
        identity.into_iter().chain(distance).chain(self.hazard_cells()).chain(estimates).collect()
    }
}
