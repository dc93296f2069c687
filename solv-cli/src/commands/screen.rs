use anyhow::Result;
use clap::Args;
use serde_json::json;
use solv_data::table::Cell;
use solv_data::{Record, SAFETY_NOTICE};
use solv_rank::{HazardPolicy, Screen};

use super::show;
use crate::context::Context;
use crate::input::{InputArgs, Resolved};
use crate::output::OutputArgs;
use crate::progress::say;

/// Say whether molecules would be offered as solvents, and if not, why
#[derive(Args)]
#[group(skip)]
pub struct Arguments {
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    screen: ScreenArgs,
}

#[derive(Args)]
#[command(next_help_heading = "Screen")]
pub struct ScreenArgs {
    /// Also drop these hazard codes or families, such as H314,H4xx
    #[arg(long, value_name = "CODES", value_delimiter = ',')]
    exclude: Vec<String>,
    /// Keep what is liquid at this temperature, in °C
    #[arg(long, value_name = "CELSIUS", default_value_t = 25.0, allow_negative_numbers = true)]
    liquid_at: f64,
    /// Keep solids and gases too
    #[arg(long, conflicts_with = "liquid_at")]
    any_phase: bool,
    /// Keep acid halides, isocyanates, peroxides and the like
    #[arg(long)]
    allow_reactive: bool,
    /// Keep carcinogens, reproductive toxicants and other severe hazards
    #[arg(long)]
    allow_severe: bool,
}

impl ScreenArgs {
    pub fn screen(&self) -> Result<Screen> {
        let policy = if self.allow_severe { HazardPolicy::none() } else { HazardPolicy::default() };
        let policy = self.exclude.iter().try_fold(policy, |policy, codes| policy.exclude(codes))?;
        let screen = Screen::default().hazards(policy).allow_reactive(self.allow_reactive);
        Ok(screen.liquid_at((!self.any_phase).then_some(self.liquid_at + show::ZERO_CELSIUS))?)
    }
}

impl Arguments {
    pub fn run(self, context: &Context, output: &OutputArgs) -> Result<()> {
        let (catalogue, screen) = (context.complete_catalogue()?, self.screen.screen()?);
        let batches = self.input.batches(&catalogue)?;
        let mut records =
            output.records(&["input", "name", "verdict", "reasons", "record", "hazards"])?;
        for Resolved { entry, found } in batches.flatten() {
            let input = entry.input();
            match found.map_err(Into::into).and_then(|found| context.describe(&catalogue, &found)) {
                Ok(compound) => {
                    let (reasons, hazards) = (screen.reasons(&compound), compound.hazards());
                    let verdict = match (reasons.is_empty(), hazards.record()) {
                        (false, _) => "dropped",
                        (true, Record::None) => "unassessed",
                        (true, _) => "candidate",
                    };
                    let json = json!({
                        "input": input, "name": compound.name(), "smiles": compound.smiles(),
                        "verdict": verdict, "reasons": reasons, "hazards": hazards,
                    });
                    let (reasons, known) = (show::joined(&reasons, "; "), show::hazards(hazards));
                    let cells =
                        [input, compound.name(), verdict, &reasons, show::record(hazards), &known];
                    records.write(&json, || vec![cells.map(Cell::from).into()])?;
                }
                Err(error) => {
                    context.report_bad_row(&error);
                    let error = error.to_string();
                    let cells = [input, "", "error", &error, "", ""].map(Cell::from);
                    records
                        .write(&json!({ "input": input, "error": error }), || vec![cells.into()])?;
                }
            }
        }
        records.finish()?;
        say(SAFETY_NOTICE);
        Ok(())
    }
}
