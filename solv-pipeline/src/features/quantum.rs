//! Features of the electronic structure, from the pre-trained net.

use rayon::prelude::*;
use solv_dimenet::{Embedding, Model, Output, Pooling};
use solv_graph::{Block, Features, Featurizer, Molecule};

use super::volume::mcgowan_volume;
use crate::{Error, Result};

const OUTPUTS: [&str; 7] = [
    "xtb_mu",
    "xtb_mu_water",
    "xtb_homo",
    "xtb_lumo",
    "xtb_solvation_water",
    "xtb_solvation_hexane",
    "xtb_solvation_dmso",
];
const CHARGE: &str = "xtb_charge";
const WIDTH: usize = 19;
/// The charges, in e, beyond which an atom counts as one end of a hydrogen bond.
const STRONG_DONOR: f64 = 0.15;
const WEAK_DONOR: f64 = 0.05;
const ACCEPTOR: f64 = -0.2;

/// What the [bundled DimeNet++](Model::bundled) expects GFN2-xTB to say of a molecule's conformer:
/// its frontier orbitals and extreme charges, and per volume its dipoles, solvation energies, and
/// the charge on its hydrogen-bond donors and acceptors. They form one block, `quantum`.
///
/// A row depends on the structure alone: enantiomers share one, and given coordinates are not used.
/// A molecule with no conformer or an untrained element has undefined columns, and is outside the
/// domain.
#[derive(Debug, Clone)]
pub struct QuantumDescriptors {
    net: Model,
    checksum: String,
    /// The places of [`OUTPUTS`] among the molecular outputs.
    outputs: Vec<usize>,
    charge: usize,
}

impl Default for QuantumDescriptors {
    fn default() -> Self {
        Self::new(Model::bundled()).expect("the bundled net has these outputs")
    }
}

impl QuantumDescriptors {
    /// Uses another net, such as a fine-tuned copy of the bundled one.
    ///
    /// # Errors
    ///
    /// If it lacks one of the bundled net's `xtb_*` outputs.
    pub fn new(net: Model) -> Result<Self> {
        let card = net.card();
        let outputs = OUTPUTS.iter().map(|name| place_of(name, card.molecular_outputs()));
        let (outputs, charge) =
            (outputs.collect::<Result<_>>()?, place_of(CHARGE, card.atom_outputs())?);
        Ok(Self { checksum: net.checksum(), net, outputs, charge })
    }

    fn row(&self, molecule: &Molecule, embedding: &Embedding) -> Option<Features> {
        let (outputs, charges) = (embedding.outputs().ok()?, embedding.atom_outputs().ok()?);
        let [dipole, dipole_in_water, homo, lumo, water, hexane, dmso] =
            std::array::from_fn(|index| f64::from(outputs[self.outputs[index]]));
        let charges = charges.column(self.charge).mapv(f64::from);
        let atoms = molecule.atomic_numbers();
        let on = |is_hydrogen| {
            charges
                .iter()
                .zip(&atoms)
                .filter(move |(_, z)| (**z == 1) == is_hydrogen)
                .map(|(q, _)| q)
        };
        let (volume, _) = mcgowan_volume(molecule);
        let root_density = |amount: f64| (amount / volume).sqrt();
        let [strong, weak] = [STRONG_DONOR, WEAK_DONOR]
            .map(|least| root_density(on(true).map(|q| (q - least).max(0.0)).sum()));
        let accepting = root_density(on(false).map(|q| (ACCEPTOR - q).max(0.0)).sum());
        let row: [f64; WIDTH] = [
            dipole / volume.sqrt(),
            dipole_in_water / volume.sqrt(),
            homo,
            lumo,
            water / volume,
            hexane / volume,
            dmso / volume,
            (water - hexane) / volume,
            (dmso - hexane) / volume,
            (water - dmso) / volume,
            charges.fold(0.0, |lowest, &charge| charge.min(lowest)),
            charges.fold(0.0, |highest, &charge| charge.max(highest)),
            on(true).fold(0.0, |highest, &charge| charge.max(highest)),
            root_density(charges.pow2().sum()),
            strong,
            weak,
            accepting,
            (strong * accepting).sqrt(),
            (weak * accepting).sqrt(),
        ];
        Some(Features::new(row.to_vec()))
    }
}

fn place_of<'a>(name: &str, mut outputs: impl Iterator<Item = &'a Output>) -> Result<usize> {
    let place = outputs.position(|output| output.name == name);
    place.ok_or_else(|| Error::Setting(format!("the net has no output `{name}`")))
}

impl Featurizer for QuantumDescriptors {
    fn identity(&self) -> String {
        format!("quantum-descriptors/1/{}", &self.checksum[..16])
    }

    fn blocks(&self) -> Vec<Block> {
        vec![Block::continuous("quantum", WIDTH)]
    }

    fn featurize(&self, molecules: &[Molecule]) -> Vec<solv_graph::Result<Features>> {
        let conformer = |m: &Molecule| m.achiral().conformer(Molecule::DEFAULT_SEED).ok();
        let conformers: Vec<_> = molecules.par_iter().map(conformer).collect();
        let found: Vec<_> = conformers.iter().flatten().collect();
        let mut embeddings = self.net.embed(&found, Pooling::Sum).into_iter();
        let row = |(molecule, conformer): (_, &Option<_>)| {
            let embedding = conformer.as_ref().and_then(|_| embeddings.next()?.ok());
            let row = embedding.and_then(|embedding| self.row(molecule, &embedding));
            Ok(row.unwrap_or_else(|| Features::undefined(WIDTH)))
        };
        molecules.iter().zip(&conformers).map(row).collect()
    }
}
