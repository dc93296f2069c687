use anyhow::Result;
use clap::Args;
use serde_json::json;
use solv_data::online::{Answer, Cache, PubChem, Query};
use solv_data::table::Cell;
use solv_data::{Catalogue, Hazards, Record, SAFETY_NOTICE};

use crate::commands::show;
use crate::context::Context;
use crate::input::{InputArgs, Resolved};
use crate::output::OutputArgs;
use crate::progress::{Bar, say};

/// Look up GHS codes and structures in PubChem, also for names that the catalogue lacks
///
/// Answers are kept, so the same command resumes a run that broke off.
#[derive(Args)]
pub struct Arguments {
    #[command(flatten)]
    input: InputArgs,
    /// Ask again for compounds that have been looked up before
    #[arg(long)]
    refresh: bool,
    /// The address of the service
    #[arg(long, value_name = "URL", default_value = PubChem::ORIGIN)]
    server: String,
}

impl Arguments {
    pub fn run(self, context: &Context, output: &OutputArgs) -> Result<()> {
        // With the cache, a name that PubChem has explained would be asked again as a structure.
        let catalogue = context.catalogue_without_cache()?;
        let batches = self.input.batches(&catalogue)?;
        let mut pubchem =
            PubChem::new(&Cache::locate()?)?.with_origin(&self.server).with_refresh(self.refresh);
        let mut records =
            output.records(&["input", "outcome", "cid", "name", "smiles", "hazards"])?;
        say(PubChem::TERMS);

        let bar = Bar::new();
        for (done, Resolved { entry, found }) in batches.flatten().enumerate() {
            bar.count("looked up", done);
            let input = entry.input();
            let outcome = Query::from_resolved(found).and_then(|query| {
                look_up(&mut pubchem, &query, &catalogue).map_err(|error| entry.locate(error))
            });
            match outcome {
                Ok((answer, hazards)) => {
                    let outcome = match (answer.cid(), hazards.record()) {
                        (None, _) => "not in PubChem",
                        (Some(_), Record::None) => "no GHS record",
                        (Some(_), _) => "found",
                    };
                    let (cid, name, smiles) = (answer.cid(), answer.title(), answer.smiles());
                    let json = json!({
                        "input": input, "outcome": outcome, "cid": cid, "name": name,
                        "smiles": smiles, "hazards": hazards,
                    });
                    let cid = cid.map(|cid| cid.to_string()).unwrap_or_default();
                    let [name, smiles] = [name, smiles].map(Option::unwrap_or_default);
                    let cells = [input, outcome, &cid, name, smiles, &show::hazards(&hazards)];
                    records.write(&json, || vec![cells.map(Cell::from).into()])?;
                }
                Err(error) => {
                    context.report_bad_row(&error);
                    let error = error.to_string();
                    let cells = [input, &format!("error: {error}"), "", "", "", "unknown"];
                    let json = json!({ "input": input, "error": error });
                    records.write(&json, || vec![cells.map(Cell::from).into()])?;
                }
            }
        }
        drop(bar);
        records.finish()?;
        say(SAFETY_NOTICE);
        Ok(())
    }
}

/// PubChem's answer, and its own hazard record.
fn look_up(
    pubchem: &mut PubChem,
    query: &Query,
    catalogue: &Catalogue,
) -> solv_data::Result<(Answer, Hazards)> {
    let answer = pubchem.look_up(query)?;
    let held = answer.molecule()?.map(|molecule| catalogue.hazards_of(&molecule));
    let hazards = answer.hazards(&held.unwrap_or_default());
    Ok((answer, hazards))
}
