//! Can I model a property of my own?
//!
//! Give the pipeline molecules and numbers. It tells you how far to trust the model, and which
//! molecules to measure next. Viscosity stands in for your measurements here: it decides how well a
//! liquid pumps and coats, and rises steeply with hydrogen bonding. To read a spreadsheet instead,
//! use `MoleculeFile::open(path, None)?.labelled("viscosity", &catalogue)?.rows`.

use solv_data::{Catalogue, Molecule, Property};
use solv_pipeline::{Dataset, Folds, Pipeline, Target};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let catalogue = Catalogue::bundled();
    let rows = Dataset::measured(&catalogue, Property::Viscosity)?.rows().to_vec();
    // Values that span orders of magnitude are best modelled as their logarithm.
    let target = Target { logarithmic: true, ..Target::new("viscosity") };
    let datasets = [Dataset::new(target, rows)?];

    // A study computes the features once, for any number of fits.
    let pipeline = Pipeline::new();
    let study = pipeline.study(&datasets)?;

    // Cross-validation predicts each molecule with a model that never saw it. Random folds leave
    // its close relatives in training; clusters hold out whole families, as new chemistry would.
    let molecules = datasets[0].rows().iter().map(|(molecule, _)| molecule);
    let splits =
        [("random", Folds::hashed_for(&datasets[0])), ("cluster", Folds::clustered(molecules, 5)?)];
    for (name, folds) in splits {
        let held_out = study.cross_validate(&["viscosity"], &folds)?.remove(0);
        let factor = |row: &solv_pipeline::HeldOut| (row.estimate.value / row.label).ln().abs();
        let typical =
            (held_out.rows.iter().map(factor).sum::<f64>() / held_out.rows.len() as f64).exp();
        let covered = 100.0 * held_out.scores().coverage_95;
        println!("{name} folds: off by a factor of {typical:.2}; the 95% band holds {covered:.0}%");
    }

    // `model.save(path)` keeps it, for `Model::load` or `solv predict --model`.
    let model = study.fit()?;
    let shelf = ["CC1CCC(=O)O1", "CCOC(=O)C(C)O", "CC1(C)OCC(CO)O1", "O=C1CCC2COC1O2", "CCCCCCCC"];
    let shelf: Vec<Molecule> =
        shelf.iter().map(|smiles| smiles.parse()).collect::<Result<_, _>>()?;
    println!("\nOf five bottles on the shelf, measure these first:");
    for next in model.suggest("viscosity", &shelf, 2)? {
        let (value, sd) = (next.estimate.value, next.estimate.sd);
        println!("  {:18} expected {value:.1} ± {sd:.1} mPa s", shelf[next.candidate].smiles());
    }
    Ok(())
}
