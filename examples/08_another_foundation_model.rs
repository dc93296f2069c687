//! How do I put a model of my own in front of the Gaussian process?
//!
//! Implement `Featurizer`. The model here is a small one: it places a partial charge on each atom
//! of a 3D conformer, and describes the field that they make. A neural network plugs in the same
//! way. If yours runs in Python, as MACE and SevenNet do, export a table with
//! `tools/export_features`, and give the pipeline `FileFeatures::read("features.csv")?`.

use solv_data::{Catalogue, Property};
use solv_graph::{Block, Descriptors, Features, Featurizer, Molecule, featurize_each};
use solv_pipeline::{Dataset, Model, Pipeline};

/// How charges pair up at each distance, in shells one ångström thick.
struct ChargeShells {
    shells: usize,
}

impl Featurizer for ChargeShells {
    // A saved model records this. Put in whatever changes the features, such as a hash of weights.
    fn identity(&self) -> String {
        format!("charge-shells/1/{}", self.shells)
    }

    // Each block gets a kernel of its own, whose weight is learned.
    fn blocks(&self) -> Vec<Block> {
        vec![Block::continuous("charge_shells", self.shells)]
    }

    // `featurize_each` runs in parallel, and an error stays with its own molecule.
    fn featurize(&self, molecules: &[Molecule]) -> Vec<solv_graph::Result<Features>> {
        featurize_each(molecules, |molecule| {
            let geometry = molecule.conformer(Molecule::DEFAULT_SEED)?;
            let charges = molecule.partial_charges();
            let atoms = || geometry.positions().iter().zip(&charges);
            let mut row = vec![0.0; self.shells];
            for ((here, q), (there, r)) in atoms().flat_map(|a| atoms().map(move |b| (a, b))) {
                for (radius, sum) in row.iter_mut().enumerate() {
                    let nearness = (-2.0 * ((here - there).norm() - radius as f64).powi(2)).exp();
                    *sum += q * r * nearness / charges.len() as f64;
                }
            }
            Ok(Features::new(row))
        })
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // Hold out every fifth measurement of Hansen's polar parameter.
    let measured = Dataset::measured(&Catalogue::bundled(), Property::HansenP)?;
    let rows = || measured.rows().iter().cloned().enumerate();
    let seen = rows().filter(|(index, _)| index % 5 != 0).map(|(_, row)| row).collect();
    let seen = [Dataset::new(measured.target().clone(), seen)?];
    let (unseen, truth): (Vec<_>, Vec<_>) = rows().step_by(5).map(|(_, row)| row).unzip();

    // Featurizers concatenate, so a new model can join the descriptors as well as replace them.
    // Always measure whether it earns its place: so simple a model adds little to 217 descriptors.
    let ours = || ChargeShells { shells: 6 };
    let models = [
        ("charge shells", Pipeline::new().featurizer(ours()).fit(&seen)?),
        ("descriptors", Pipeline::new().featurizer(Descriptors).fit(&seen)?),
        ("both", Pipeline::new().featurizer(ours().concat(Descriptors)).fit(&seen)?),
    ];
    println!("The error of δP on {} molecules that were held out:", unseen.len());
    for (name, model) in &models {
        let mut squares = 0.0;
        for (estimates, truth) in model.estimate(&unseen).into_iter().zip(&truth) {
            squares += (estimates?[0].value - truth).powi(2);
        }
        println!("  {name:14} {:.2} MPa^½", (squares / truth.len() as f64).sqrt());
    }

    // A model file holds no code, so hand the featurizer back when you load it. The wrong one would
    // give plausible nonsense, and is refused.
    let file = models[0].1.to_bytes()?;
    Model::from_bytes(&file, ours())?;
    if let Err(error) = Model::from_bytes(&file, ChargeShells { shells: 8 }) {
        println!("\nWith other features: {error}");
    }
    Ok(())
}
