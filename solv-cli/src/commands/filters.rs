//! The options that the searches share.

use std::ops::RangeInclusive;

use anyhow::{Context, Result};
use clap::Args;
use solv_data::{Chem21Rank, Compound, HazardCode, Property, ZERO_CELSIUS};
use solv_graph::Pattern;
use solv_rank::{HazardPolicy, Measure, Screen, Search, Weights};

use crate::answer::Sources;
use crate::compounds::describe_queries;

/// What to match, and how.
#[derive(Args)]
pub struct ReferenceArgs {
    /// The solvent to replace, or several that all work
    #[arg(value_name = "MOLECULE", required = true)]
    reference: Vec<String>,
    /// euclidean, mahalanobis, kl or hansen
    #[arg(long, value_name = "M", default_value = "euclidean")]
    metric: Measure,
    /// r2, process, equal, perovskite, opv, or a list such as hansen_p=2,kt_beta=0.5
    #[arg(long, value_name = "W", default_value = "r2")]
    weights: Weights,
    #[command(flatten)]
    search: SearchArgs,
}

impl ReferenceArgs {
    pub fn compounds(&self, sources: Sources, notes: &mut Vec<String>) -> Result<Vec<Compound>> {
        Ok(describe_queries(&self.reference, sources.catalogue, sources.model, notes)?)
    }

    pub fn search<'a>(&self, sources: Sources<'a>) -> Result<Search<'a>> {
        Ok(self.search.search(sources)?.measure(self.metric).weights(self.weights.clone()))
    }
}

#[derive(Args)]
pub struct SearchArgs {
    /// The length of each list
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
    /// Drop what has a distance more uncertain than this
    #[arg(long, value_name = "SD")]
    max_sd: Option<f64>,
    #[command(flatten)]
    screen: ScreenArgs,
}

impl SearchArgs {
    pub fn search<'a>(&self, sources: Sources<'a>) -> Result<Search<'a>> {
        let search = Search::new().top(self.top).screen(self.screen.screen()?);
        let search = sources.stock.into_iter().fold(search, Search::among);
        Ok(self.max_sd.into_iter().try_fold(search, Search::max_distance_sd)?)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Screen")]
pub struct ScreenArgs {
    /// Which hazards to drop: default (the severe), strict, paper (any H3xx or H4xx) or none
    #[arg(long, value_name = "POLICY", default_value = "default")]
    policy: HazardPolicy,
    /// Also drop these hazard codes or families, such as H314,H4xx
    #[arg(long, value_name = "CODES", value_delimiter = ',')]
    exclude: Vec<String>,
    /// Let these hazard codes pass
    #[arg(long, value_name = "CODES", value_delimiter = ',')]
    allow: Vec<HazardCode>,
    /// The worst CHEM21 rank that passes, where known: recommended, problematic or hazardous
    #[arg(long, value_name = "RANK")]
    chem21: Option<Chem21Rank>,
    /// The least GSK score that passes in any category, where known
    #[arg(long, value_name = "1..10", value_parser = clap::value_parser!(u8).range(1..=10))]
    min_gsk: Option<u8>,
    /// Keep only solvents that the guides of CHEM21, GSK or ICH list
    #[arg(long)]
    established: bool,
    /// Keep what is liquid at this temperature, in °C
    #[arg(long, value_name = "CELSIUS", default_value_t = 25.0, allow_negative_numbers = true)]
    liquid_at: f64,
    /// Keep solids and gases too
    #[arg(long, conflicts_with = "liquid_at")]
    any_phase: bool,
    /// Limits on the boiling point in °C, such as 60..150, 100.. or ..80
    #[arg(long, value_name = "RANGE", value_parser = range, allow_hyphen_values = true)]
    boiling: Option<RangeInclusive<f64>>,
    /// Limits on the melting point in °C
    #[arg(long, value_name = "RANGE", value_parser = range, allow_hyphen_values = true)]
    melting: Option<RangeInclusive<f64>>,
    /// Limits on the flash point in °C
    #[arg(long, value_name = "RANGE", value_parser = range, allow_hyphen_values = true)]
    flash: Option<RangeInclusive<f64>>,
    /// Limits on the viscosity in mPa s, which is known for few compounds
    #[arg(long, value_name = "RANGE", value_parser = range)]
    viscosity: Option<RangeInclusive<f64>>,
    /// Keep only compounds of these elements and hydrogen, such as C,O
    #[arg(long, value_name = "SYMBOLS", value_delimiter = ',')]
    elements: Vec<String>,
    /// Drop compounds of these elements, such as F,Cl,Br
    #[arg(long, value_name = "SYMBOLS", value_delimiter = ',')]
    without_elements: Vec<String>,
    /// Keep only compounds with this group; may be repeated
    #[arg(long, value_name = "SMARTS")]
    with_group: Vec<Pattern>,
    /// Drop compounds with this group; may be repeated
    #[arg(long, value_name = "SMARTS")]
    without_group: Vec<Pattern>,
    /// Keep acid halides, isocyanates, peroxides and the like
    #[arg(long)]
    allow_reactive: bool,
}

impl ScreenArgs {
    pub fn screen(&self) -> Result<Screen> {
        let mut screen = (Screen::default().hazards(self.policy()?))
            .allow_reactive(self.allow_reactive)
            .established_only(self.established)
            .liquid_at((!self.any_phase).then_some(self.liquid_at + ZERO_CELSIUS))?
            .without_elements(&symbols(&self.without_elements))?;
        if !self.elements.is_empty() {
            screen = screen.only_elements(&symbols(&self.elements))?;
        }
        let limits = [
            (Property::BoilingPoint, &self.boiling, ZERO_CELSIUS),
            (Property::MeltingPoint, &self.melting, ZERO_CELSIUS),
            (Property::FlashPoint, &self.flash, ZERO_CELSIUS),
            (Property::Viscosity, &self.viscosity, 0.0),
        ];
        for (property, range, offset) in limits {
            if let Some(range) = range {
                // The slack keeps a value that is exactly on a limit from being rounded off it.
                screen = screen
                    .limit(property, range.start() + offset - 1e-9..=range.end() + offset + 1e-9)?;
            }
        }
        let screen = self.with_group.iter().cloned().fold(screen, Screen::with_group);
        Ok(self.without_group.iter().cloned().fold(screen, Screen::without_group))
    }

    fn policy(&self) -> Result<HazardPolicy> {
        let policy = self
            .exclude
            .iter()
            .try_fold(self.policy.clone(), |policy, codes| policy.exclude(codes))?;
        let policy = self.allow.iter().copied().fold(policy, HazardPolicy::allow);
        let policy = self.chem21.into_iter().fold(policy, HazardPolicy::worst_chem21_rank);
        Ok(self.min_gsk.into_iter().fold(policy, HazardPolicy::least_gsk_score))
    }
}

fn symbols(elements: &[String]) -> Vec<&str> {
    elements.iter().map(String::as_str).collect()
}

fn range(text: &str) -> Result<RangeInclusive<f64>> {
    let (low, high) =
        text.split_once("..").context("write a range such as 60..150, 100.. or ..80")?;
    let end =
        |text: &str, open| if text.trim().is_empty() { Ok(open) } else { text.trim().parse() };
    Ok(end(low, f64::NEG_INFINITY)?..=end(high, f64::INFINITY)?)
}
