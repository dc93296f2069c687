use anyhow::Result;
use clap::Args;
use serde_json::json;
use solv_data::table::Cell;
use solv_data::{Record, SAFETY_NOTICE};
use solv_rank::Analogues;

use super::filters::ScreenArgs;
use super::show;
use crate::compounds::describe_rows;
use crate::context::Context;
use crate::input::InputArgs;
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

impl Arguments {
    pub fn run(self, context: &Context, output: &OutputArgs) -> Result<()> {
        let (catalogue, screen) = (context.complete_catalogue()?, self.screen.screen()?);
        let batches = self.input.batches(&catalogue)?;
        let mut records =
            output.records(&["input", "name", "verdict", "reasons", "record", "hazards"])?;
        let (model, analogues) = (&context.model, Analogues::new(&catalogue));
        for (entry, compound) in batches.flat_map(|batch| describe_rows(batch, &catalogue, model)) {
            let input = entry.input();
            match compound {
                Ok(compound) => {
                    let (reasons, hazards) = (screen.reasons(&compound), compound.hazards());
                    let verdict = match (reasons.is_empty(), hazards.record()) {
                        (false, _) => "dropped",
                        (true, Record::None) => "unassessed",
                        (true, _) => "candidate",
                    };
                    let analogue =
                        analogues.closest(&compound).filter(|_| hazards.record() == Record::None);
                    let json = json!({
                        "analogue": analogue.as_ref().map(show::analogue_json),
                        "input": input, "name": compound.name(), "smiles": compound.smiles(),
                        "verdict": verdict, "reasons": reasons, "hazards": hazards,
                    });
                    let (reasons, known) = (
                        show::joined(&reasons, "; "),
                        show::hazards_or_analogue(hazards, analogue.as_ref()),
                    );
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
        say(show::data_note(&catalogue));
        say(SAFETY_NOTICE);
        Ok(())
    }
}
