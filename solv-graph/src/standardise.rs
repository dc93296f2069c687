//! From any parsed graph to the canonical SMILES of one neutral, closed-shell molecule.

use chematic_core::{AtomIdx, BondOrder, Molecule as Graph};
use chematic_smiles::RdkitSmilesError;

use crate::error::check_size;
use crate::limits::{MAX_ATOMS, MAX_RINGS};
use crate::{Error, Result};

/// Alkali and alkaline-earth metals, whose salts are often drawn with covalent bonds.
const SALT_METALS: [u8; 9] = [3, 11, 12, 19, 20, 37, 38, 55, 56];
/// Phosphorus, sulfur and selenium, whose oxides are drawn both as X=O and as X⁺–O⁻.
const OXIDE_CENTRES: [u8; 3] = [15, 16, 34];

/// Checks `graph` and returns its canonical SMILES.
pub(crate) fn canonical_smiles(mut graph: Graph) -> Result<String> {
    check_limits(&graph)?;
    strip_atom_maps(&mut graph);
    join_separated_charges(&mut graph);

    let smiles = chematic_smiles::rdkit_canonical_smiles(&graph).map_err(|e| refusal(&graph, e))?;
    check_one_neutral_molecule(&graph, &smiles)?;
    let (_, unpaired) = chematic_smiles::rdkit::rdkit_valence_and_radical_electrons(&graph)
        .map_err(|e| refusal(&graph, e))?;
    if unpaired > 0 {
        return Err(Error::Radical { smiles });
    }
    Ok(smiles)
}

pub(crate) fn implicit_hydrogens(graph: &Graph) -> usize {
    graph.atoms().map(|(atom, _)| usize::from(graph.implicit_hydrogen_count(atom))).sum()
}

/// The number of independent rings, if the graph is connected.
pub(crate) fn ring_count(graph: &Graph) -> usize {
    (graph.bond_count() + 1).saturating_sub(graph.atom_count())
}

/// Runs before ring perception, whose cost explodes on dense graphs.
fn check_limits(graph: &Graph) -> Result<()> {
    if graph.atom_count() == 0 {
        return Err(Error::Empty);
    }
    check_size("atoms", graph.atom_count() + implicit_hydrogens(graph), MAX_ATOMS)?;
    let components = if graph.is_connected() { 1 } else { graph.fragments().len() };
    check_size("rings", graph.bond_count() + components - graph.atom_count(), MAX_RINGS)
}

fn strip_atom_maps(graph: &mut Graph) {
    for index in (0..graph.atom_count() as u32).map(AtomIdx) {
        if graph.atom(index).atom_map.is_some() {
            let atom = chematic_core::Atom { atom_map: None, ..graph.atom(index).clone() };
            if let Ok(unmapped) = graph.with_atom_replaced(index, atom) {
                *graph = unmapped;
            }
        }
    }
}

/// Rewrites X⁺–O⁻ as X=O, so that both drawings of DMSO are one molecule.
fn join_separated_charges(graph: &mut Graph) {
    let single_bonds: Vec<_> = (graph.bonds())
        .filter(|(_, bond)| bond.order == BondOrder::Single)
        .flat_map(|(index, bond)| {
            [(index, bond.atom1, bond.atom2), (index, bond.atom2, bond.atom1)]
        })
        .collect();
    for (bond, centre, end) in single_bonds {
        let (centre_atom, end_atom) = (graph.atom(centre), graph.atom(end));
        let is_oxide = OXIDE_CENTRES.contains(&centre_atom.element.atomic_number())
            && centre_atom.charge > 0
            && matches!(end_atom.element.atomic_number(), 8 | 16)
            && end_atom.charge == -1
            && graph.degree(end) == 1;
        if is_oxide {
            let charge = centre_atom.charge - 1;
            graph.set_charge(centre, charge);
            graph.set_charge(end, 0);
            graph.set_bond_order(bond, BondOrder::Double);
        }
    }
}

fn check_one_neutral_molecule(graph: &Graph, smiles: &str) -> Result<()> {
    let smiles = || smiles.to_owned();
    let charge_of = |graph: &Graph| graph.atoms().map(|(_, atom)| i32::from(atom.charge)).sum();
    if graph.atoms().any(|(_, atom)| atom.wildcard) {
        let reason = "it has a wildcard atom or R group".into();
        return Err(Error::Unsupported { smiles: smiles(), reason });
    }
    if !graph.is_connected() {
        let parts = graph.fragments();
        return Err(if parts.iter().any(|part| charge_of(part) != 0) {
            Error::Salt { smiles: smiles() }
        } else {
            Error::Mixture { smiles: smiles(), components: parts.len() }
        });
    }
    match charge_of(graph) {
        0 if graph.atoms().any(|(_, atom)| SALT_METALS.contains(&atom.element.atomic_number())) => {
            Err(Error::Salt { smiles: smiles() })
        }
        0 => Ok(()),
        charge => Err(Error::Ion { smiles: smiles(), charge }),
    }
}

fn refusal(graph: &Graph, error: RdkitSmilesError) -> Error {
    let smiles = chematic_smiles::write(graph);
    match error {
        RdkitSmilesError::Sanitization(reason) => Error::Valence { smiles, reason },
        RdkitSmilesError::Unsupported(reason) => Error::Unsupported { smiles, reason },
    }
}
