//! How would a solvent that nobody has measured behave?
//!
//! A Gaussian process predicts each parameter from the structure, by comparing it with the
//! molecules that have been measured. It also says how far to trust the answer: about 95% of
//! measurements fall within two standard deviations of the prediction.

use solv_data::{Catalogue, Molecule, Predictor, Property};
use solv_pipeline::Model;
use solv_rank::Search;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // SMILES writes a structure as text. These are 3-butyloxazolidin-2-one, a cyclic carbamate much
    // like known solvents, and a tin compound, which is like none.
    let molecules: [Molecule; 2] = ["CCCCN1CCOC1=O".parse()?, "C[Sn](C)(C)C".parse()?];

    // Load the model once, and give it many molecules at a time. Each gets its own `Result`.
    let model = Model::bundled()?;
    for (molecule, profile) in molecules.iter().zip(model.predict(&molecules)) {
        println!("\n{molecule}");
        for (property, estimate) in profile?.iter() {
            // With an element that the model never saw, even the standard deviation is a guess.
            let warning =
                if estimate.is_extrapolated() { "outside the model's domain" } else { "" };
            let (value, sd, unit) = (estimate.value, estimate.sd, property.unit());
            println!("  {:34} {value:7.2} ± {sd:5.2} {unit:9} {warning}", property.name());
        }
    }

    // A predicted profile serves wherever a measured one does, and its uncertainty goes with it.
    let catalogue = Catalogue::bundled();
    let carbamate = catalogue.describe(&molecules[0], &model)?;
    let is_liquid =
        carbamate.profile().get(Property::MeltingPoint).is_some_and(|mp| mp.value < 298.15);
    println!(
        "\nThe carbamate is {} liquid at 25 °C, and most like:",
        if is_liquid { "probably" } else { "probably not" }
    );
    for similar in Search::new().top(3).run(&catalogue, &[&carbamate])?.candidates {
        println!(
            "  {:34} {:7.2} ± {:5.2}",
            similar.compound.name(),
            similar.distance,
            similar.distance_sd
        );
    }
    Ok(())
}
