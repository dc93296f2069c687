//! What has the pre-trained net learned, and how do I use other weights?
//!
//! Measured solvent parameters are too few to train a neural network on. Quantum chemistry gives
//! labels without limit, so the bundled DimeNet++ learned from that: where a molecule's electrons
//! sit, and how much it gains from being dissolved. Those are the causes of its solvent parameters.
//!
//! To run a checkpoint of PyG's or TensorFlow's instead, give its path as the argument.

use solv_dimenet::{Model, Pooling};
use solv_graph::Molecule;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // `load` works out the architecture from the tensors' shapes, and `save` converts to our format.
    let net = match std::env::args().nth(1) {
        Some(path) => Model::load(path)?,
        None => Model::bundled(),
    };

    let solvents = [("hexane", "CCCCCC"), ("acetone", "CC(C)=O"), ("DMSO", "CS(C)=O")];
    let molecules: Vec<Molecule> =
        solvents.iter().map(|(_, smiles)| smiles.parse()).collect::<Result<_, _>>()?;
    let embeddings: Vec<_> =
        net.embed_molecules(&molecules, Pooling::Mean).into_iter().collect::<Result<_, _>>()?;
    let outputs: Vec<_> = embeddings.iter().map(|one| one.outputs()).collect::<Result<_, _>>()?;

    // `mu` is the dipole: the larger, the more polar. QM9 has no sulfur, so its outputs are NaN for
    // DMSO rather than a guess.
    print!("{:36}", "");
    solvents.iter().for_each(|(name, _)| print!("{name:>10}"));
    for (index, output) in net.card().molecular_outputs().enumerate() {
        print!("\n{:22} {:13}", output.name, output.unit);
        outputs.iter().for_each(|values| print!("{:10.2}", values[index]));
    }

    // The layer before the outputs describes each atom's surroundings. Pooled over atoms, it is a
    // fingerprint from which a small model can learn a property that the net never saw.
    let (blocks, channels) = embeddings[0].features.dim();
    println!("\n\nEach molecule also has {blocks} × {channels} features.");
    Ok(())
}
