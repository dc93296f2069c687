//! Seeded 3D conformers.

use chematic_3d::rdkit_embed::{
    RdkitEmbedError, RdkitEmbedExtraOptions, RdkitEmbedOptions, rdkit_embed_molecule_ext,
};
use chematic_core::Molecule as Graph;
use chematic_ff::{rdkit_mmff::RdkitMmffField, rdkit_uff::RdkitUffField};

use crate::{Error, Geometry, Molecule, Pattern, Result};

/// Attempts from each of the two kinds of starting point.
const ATTEMPTS: u32 = 25;
const RELAXATION_STEPS: u32 = 2000;
/// The force fields crush an octahedron: SF₆ would come out with a dipole of 10 D.
const MAX_NEIGHBOURS: usize = 5;
// RDKit's cut-offs for non-bonded terms.
const MMFF_CUTOFF: f64 = 100.0;
const UFF_CUTOFF: f64 = 10.0;

pub(crate) fn generate(molecule: &Molecule, seed: u32) -> Result<Geometry> {
    let graph = chematic_chem::add_hydrogens(molecule.graph());
    if graph.atoms().any(|(atom, _)| graph.degree(atom) > MAX_NEIGHBOURS) {
        let reason = format!("an atom has more than {MAX_NEIGHBOURS} neighbours");
        return Err(Error::NoConformer { smiles: molecule.to_string(), reason });
    }
    let mut positions = embed(&graph, seed).map_err(|error| diagnose(molecule, error))?;
    match RdkitMmffField::new(&graph, &positions, MMFF_CUTOFF, true) {
        Ok(mmff) => mmff.optimize(positions.as_flattened_mut(), RELAXATION_STEPS),
        Err(_) => RdkitUffField::new(&graph, &positions, UFF_CUTOFF, true)
            .optimize(positions.as_flattened_mut(), RELAXATION_STEPS),
    };
    Geometry::new(molecule.atomic_numbers(), positions)
}

/// Refuses stereocentres that their rings cannot accommodate, as in an inside-out bicycle.
pub(crate) fn check_bridgeheads(molecule: &Molecule) -> Result<()> {
    // Embedding is the only general test and takes milliseconds, so it is kept for suspects.
    if molecule.ring_count() < 2 || !molecule.smiles().contains('@') {
        return Ok(());
    }
    let is_chiral = |atom: usize| {
        molecule.graph().atom(chematic_core::AtomIdx(atom as u32)).chirality.is_tetrahedral()
    };
    let junctions = Pattern::new("[x3,x4]")?.matches(molecule)?;
    if junctions.iter().flatten().filter(|&&atom| is_chiral(atom)).count() < 2 {
        return Ok(());
    }
    let graph = chematic_chem::add_hydrogens(molecule.graph());
    match embed(&graph, Molecule::DEFAULT_SEED).map_err(|error| diagnose(molecule, error)) {
        Err(error @ Error::ImpossibleStereo { .. }) => Err(error),
        _ => Ok(()),
    }
}

/// Distance geometry from eigenvectors, then from random points, which long chains need.
fn embed(graph: &Graph, seed: u32) -> Result<Vec<[f64; 3]>, RdkitEmbedError> {
    let options = RdkitEmbedOptions {
        // A negative seed would mean "unseeded".
        random_seed: (seed & 0x7fff_ffff) as i32,
        max_iterations: ATTEMPTS,
        ..Default::default()
    };
    let from = |random_start| {
        let start = RdkitEmbedExtraOptions::default().with_random_coords(random_start);
        rdkit_embed_molecule_ext(graph, &options, &start)
    };
    from(false).or_else(|_| from(true))
}

/// Stereo is to blame if the same skeleton embeds without it.
fn diagnose(molecule: &Molecule, error: RdkitEmbedError) -> Error {
    let smiles = molecule.smiles().to_owned();
    let flat = molecule.flat();
    let flat_embeds =
        || embed(&chematic_chem::add_hydrogens(flat.graph()), Molecule::DEFAULT_SEED).is_ok();
    let reason = match error {
        RdkitEmbedError::Failed if flat != *molecule && flat_embeds() => {
            return Error::ImpossibleStereo { smiles };
        }
        RdkitEmbedError::Failed => format!("{} attempts failed", 2 * ATTEMPTS),
        RdkitEmbedError::Unsupported(reason) | RdkitEmbedError::RdkitException(reason) => reason,
    };
    Error::NoConformer { smiles, reason }
}
