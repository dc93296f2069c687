//! The compounds, and what is known of each.

#[cfg(feature = "http")]
mod cached;
mod load;
mod lookup;
mod names;
mod predictions;

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::OnceLock;

use solv_graph::Molecule;

pub use lookup::{Found, Reading};

use crate::{Error, Hazards, Predictor, Profile, Property, Result};

/// One compound, with its properties and hazards.
#[derive(Debug, Clone, PartialEq)]
pub struct Compound {
    key: String,
    name: String,
    cas: Option<String>,
    smiles: String,
    flat_smiles: String,
    synonyms: Vec<String>,
    profile: Profile,
    hazards: Hazards,
}

impl Compound {
    /// The `inchikey` that joins it to the tables. It is empty for a compound from none of them.
    pub fn key(&self) -> &str {
        &self.key
    }

    /// The usual name. A compound outside the catalogue goes by its SMILES.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The CAS registry number.
    pub fn cas(&self) -> Option<&str> {
        self.cas.as_deref()
    }

    /// The canonical SMILES.
    pub fn smiles(&self) -> &str {
        &self.smiles
    }

    /// The canonical SMILES without stereo, which stereoisomers share.
    pub fn flat_smiles(&self) -> &str {
        &self.flat_smiles
    }

    /// Other names and abbreviations.
    pub fn synonyms(&self) -> &[String] {
        &self.synonyms
    }

    /// Measured values, and predictions where there are none.
    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// The hazard record, which stereoisomers share.
    pub fn hazards(&self) -> &Hazards {
        &self.hazards
    }

    /// Builds the structure, which the catalogue keeps only as text so that it loads quickly.
    pub fn molecule(&self) -> Result<Molecule> {
        Ok(self.smiles.parse()?)
    }
}

/// Compounds with their properties and hazards, found by name, CAS number or structure.
#[derive(Debug, Clone, Default)]
pub struct Catalogue {
    compounds: Vec<Compound>,
    by_key: HashMap<String, usize>,
    by_flat_smiles: HashMap<String, Vec<usize>>,
    /// Built at the first look-up by name.
    names: OnceLock<names::Index>,
    r_squared: BTreeMap<Property, f64>,
    datasets: Vec<String>,
}

impl Catalogue {
    /// The catalogue embedded in this crate. Loading takes tens of milliseconds, so keep it.
    pub fn bundled() -> Self {
        let loaded = load::bundled().expect("the bundled tables are checked by this crate's tests");
        Self { datasets: vec!["bundled".into()], ..loaded }
    }

    /// Adds the tables in `folder`: any of `compounds`, `measurements`, `hazards`, `listings` and
    /// `greenness`, as `.csv`, `.tsv` or `.xlsx`, laid out like those in this crate's `data/`.
    ///
    /// A measurement replaces the value held. Hazards are only ever added. New compounds have no
    /// predictions until [`Catalogue::predict_missing`].
    pub fn with_folder(mut self, folder: impl AsRef<Path>) -> Result<Self> {
        load::folder(&mut self, folder.as_ref())?;
        self.datasets.push(folder.as_ref().display().to_string());
        Ok(self)
    }

    /// A short label for each set of tables that was loaded, in order, to show beside results.
    pub fn datasets(&self) -> &[String] {
        &self.datasets
    }

    /// Every compound.
    pub fn compounds(&self) -> &[Compound] {
        &self.compounds
    }

    /// The compound that the tables know by this `inchikey`.
    pub fn by_key(&self, key: &str) -> Option<&Compound> {
        self.index_of_key(key).map(|index| &self.compounds[index])
    }

    /// The entry for `molecule`, or else for its form without tetrahedral stereo: the bundled
    /// catalogue keeps one entry for all enantiomers and ring isomers.
    pub fn get(&self, molecule: &Molecule) -> Option<&Compound> {
        let with_smiles = |smiles: &str| self.isomers(molecule).find(|c| c.smiles == smiles);
        with_smiles(molecule.smiles()).or_else(|| with_smiles(molecule.achiral().smiles()))
    }

    /// The hazard record of `molecule`, which need not be catalogued if a stereoisomer is.
    pub fn hazards_of(&self, molecule: &Molecule) -> Hazards {
        self.isomers(molecule).next().map(|isomer| isomer.hazards.clone()).unwrap_or_default()
    }

    /// The cross-validated r² of the model behind the predictions of `property`.
    pub fn r_squared(&self, property: Property) -> Option<f64> {
        self.r_squared.get(&property).copied()
    }

    fn index_of_key(&self, key: &str) -> Option<usize> {
        self.by_key.get(key).or_else(|| self.by_key.get(&key.to_uppercase())).copied()
    }

    fn isomers(&self, molecule: &Molecule) -> impl Iterator<Item = &Compound> + use<'_> {
        let indices = self.by_flat_smiles.get(molecule.flat().smiles());
        indices.into_iter().flatten().map(|&index| &self.compounds[index])
    }
}

impl Compound {
    /// A structure of which nothing is known yet.
    fn bare(smiles: &str, flat_smiles: &str) -> Self {
        Self {
            key: String::new(),
            name: smiles.into(),
            cas: None,
            smiles: smiles.into(),
            flat_smiles: flat_smiles.into(),
            synonyms: Vec::new(),
            profile: Profile::default(),
            hazards: Hazards::default(),
        }
    }
}

impl Predictor for Catalogue {
    fn predict(&self, molecules: &[Molecule]) -> Vec<Result<Profile>> {
        let profile = |molecule: &Molecule| match self.get(molecule) {
            Some(compound) => Ok(compound.profile.clone()),
            None => Err(Error::NotCatalogued { smiles: molecule.to_string() }),
        };
        molecules.iter().map(profile).collect()
    }
}
