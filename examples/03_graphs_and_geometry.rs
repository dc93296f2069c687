//! What does a neural network see of a molecule?
//!
//! SMILES says which atoms are bonded, but a solvent's polarity also depends on where they are: the
//! two polar C–Cl bonds of 1,2-dichloroethene add up in the cis isomer and cancel in the trans. So
//! we place the atoms in space, and join every pair that is close, bonded or not.

use solv_graph::{Molecule, Pattern, RadiusGraph};

fn main() -> solv_graph::Result<()> {
    // One molecule has many spellings. A `Molecule` keeps the canonical one, so `==` compares
    // structures.
    let [ethanol, again] = ["CCO", "C(O)C"].map(Molecule::from_smiles);
    println!("CCO and C(O)C are the same molecule: {}", ethanol? == again?);

    // Whatever is not one neutral molecule is an error that says why.
    if let Err(error) = Molecule::from_smiles("[Na+].[Cl-]") {
        println!("{error}");
    }

    // SMARTS is to structures what a regular expression is to text.
    let chlorine = Pattern::new("Cl")?;
    for (name, smiles) in [("cis", r"Cl/C=C\Cl"), ("trans", "Cl/C=C/Cl")] {
        let molecule = Molecule::from_smiles(smiles)?;
        // A conformer is one low-energy arrangement of the atoms. It is seeded, so it repeats.
        let geometry = molecule.geometry()?;
        let ends = chlorine.matches(&molecule)?.concat();
        let apart = (geometry.positions()[ends[0]] - geometry.positions()[ends[1]]).norm();
        println!("\n{name}-1,2-dichloroethene: the chlorines are {apart:.1} Å apart");

        // DimeNet passes messages along edges, and feels the angle in each path of two edges. Those
        // triplets are why a longer cut-off costs so much.
        for cutoff in [2.0, 3.0, 5.0] {
            let graph = RadiusGraph::new(&geometry, cutoff)?;
            let (edges, triplets) = (graph.num_edges(), graph.num_triplets());
            println!("  within {cutoff} Å: {edges:2} edges and {triplets:3} triplets");
        }
    }
    Ok(())
}
