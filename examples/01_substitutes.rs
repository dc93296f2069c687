//! What can replace DMF?
//!
//! N,N-Dimethylformamide dissolves polymers and salts that little else will, and it harms unborn
//! children. Like dissolves like: a liquid that matches DMF in how it attracts other molecules is
//! likely to dissolve the same things. Nine parameters describe that attraction, so the task is to
//! find near neighbours in nine dimensions, and to throw out those that are no safer.
//!
//! The catalogue ships with its predictions, so this program builds and loads no model.

use solv_data::{Catalogue, SAFETY_NOTICE};
use solv_rank::{HazardPolicy, Screen, Search, Substitute, Weights};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let catalogue = Catalogue::bundled();
    // A name, a CAS number or a SMILES string would do as well. `?` passes an error on to the caller.
    let dmf = catalogue.compound("DMF")?;

    let found = Search::new().top(5).run(&catalogue, &[dmf])?;
    show("Closest with a hazard record", &found.candidates);

    // Most compounds have no hazard record. They come apart, because unknown is not safe.
    show("Closest with none", &found.unassessed);

    // DMF's nearest relatives tend to share its toxicity, and the screen can say so.
    println!("\nClose, but dropped");
    for dropped in &found.dropped {
        println!("  {:32} {}", dropped.compound.name(), dropped.reasons[0]);
    }

    // What counts depends on the job. A perovskite ink must bind lead ions, so the preset looks at
    // donor strength and ignores acidity. Here, harm to the environment (H4xx) is ruled out too.
    let for_inks = Search::new()
        .weights(Weights::Perovskite)
        .screen(Screen::default().hazards(HazardPolicy::default().exclude("H4xx")?))
        .top(5)
        .run(&catalogue, &[dmf, catalogue.compound("DMSO")?])?;
    show("For an ink that works in DMF and in DMSO", &for_inks.candidates);

    println!("\n{SAFETY_NOTICE}");
    Ok(())
}

/// Distances that differ by less than their standard deviations are ties: try both solvents.
fn show(title: &str, list: &[Substitute]) {
    println!("\n{title}");
    for Substitute { compound, distance, distance_sd, .. } in list {
        let record = compound.hazards().record();
        println!("  {:32} {distance:5.1} ± {distance_sd:.1}   record: {record:?}", compound.name());
    }
}
