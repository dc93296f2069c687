//! What does one measurement say about a solvent, and how will a reaction go in it?
//!
//! SoDaDE is a small transformer that has played one game with thousands of molecules: some of a
//! molecule's properties are hidden, and it predicts them from the structure and the rest. That
//! makes it an imputer. To play well it must sum each molecule up in 64 numbers, and those serve as
//! a fingerprint for other models, such as one of a reaction's yield.

use solv_data::Catalogue;
use solv_sodade::yields::{HeadConfig, Learner, Representation, Run, Solvent, Trial, YieldTrainer};
use solv_sodade::{Impute, Imputer, Record, SodadeFeaturizer};

/// Made-up first-order rate constants, per hour at 60 °C, of a reaction that likes hydrogen bonds.
const RATES: [(&str, f64); 10] = [
    ("water", 0.90),
    ("methanol", 0.60),
    ("ethylene glycol", 0.65),
    ("1-butanol", 0.40),
    ("acetonitrile", 0.20),
    ("DMF", 0.15),
    ("acetone", 0.12),
    ("THF", 0.08),
    ("toluene", 0.05),
    ("heptane", 0.03),
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let catalogue = Catalogue::bundled();

    // A record is a molecule and whatever is known of it. Suppose that we have put Reichardt's dye
    // in solketal, a solvent made from glycerol, and found an ET(30) of 53 kcal/mol.
    let unmeasured = Record::new("OCC1COC(C)(C)O1".parse()?);
    let measured = unmeasured.clone().with("et30", 53.0);

    // The dye senses hydrogen-bond donors, so the acidities should move, and the boiling point hardly.
    let imputer = Imputer::bundled()?;
    let answers =
        imputer.impute(&[unmeasured, measured]).into_iter().collect::<Result<Vec<_>, _>>()?;
    println!("{:17} {:>16} {:>16}", "Solketal", "structure alone", "with ET(30)");
    for property in ["kt_alpha", "catalan_sa", "kt_beta", "boiling_point_k"] {
        let [before, after] =
            [0, 1].map(|n| &answers[n][property]).map(|e| format!("{:.2} ± {:.2}", e.value, e.sd));
        println!("  {property:15} {before:>16} {after:>16}");
    }

    // Now a reaction. A run is a solvent, any conditions, and the yields. These are simulated; read
    // real ones from a table with `yields::Columns`.
    let mut runs = Vec::new();
    for (name, rate) in RATES {
        for (hours, celsius) in [(1.0, 60.0), (4.0, 60.0), (1.0, 80.0), (2.0, 80.0), (4.0, 80.0)] {
            let trial = Trial::new(Solvent::parse(name, &catalogue)?, [hours, celsius]);
            let rate = rate * f64::exp2((celsius - 60.0) / 15.0);
            runs.push(Run { trial, yields: vec![100.0 * (1.0 - f64::exp(-rate * hours))] });
        }
    }

    // A Gaussian process gives error bars, and a small net errs in other places, so we average them.
    let fingerprints =
        SodadeFeaturizer::new(imputer.transformer().clone()).with_catalogue(&catalogue);
    let solvents = Representation::Sodade(fingerprints);
    let trainer = YieldTrainer::new(solvents.clone(), Learner::Process)
        .and(solvents, Learner::Head(HeadConfig::new()));

    // Runs in one solvent are so alike that holding out random rows would flatter any model. The
    // fair test holds out a whole solvent, and fits a new model to the others.
    let validation = trainer.cross_validate(&runs, |_| {})?;
    println!(
        "\nIn an unseen solvent the yield is off by {:.0} points; guessing the mean is off by {:.0}.",
        validation.mse().sqrt(),
        validation.baseline_mse().sqrt()
    );

    // A mixture's fingerprint is the weighted mean of its parts', so blends need no runs of their own.
    let model = trainer.fit(&runs)?;
    println!("\nPredicted yield after 2 h at 70 °C:");
    for name in ["ethanol", "Cyrene", "2-MeTHF", "50% ethanol + 50% 2-MeTHF"] {
        let prediction =
            model.predict(&[Trial::new(Solvent::parse(name, &catalogue)?, [2.0, 70.0])])?;
        let sd = prediction.sd.ok_or("a process gives standard deviations")?;
        println!("  {name:27} {:3.0} ± {:2.0} %", prediction.mean[[0, 0]], sd[[0, 0]]);
    }
    Ok(())
}
