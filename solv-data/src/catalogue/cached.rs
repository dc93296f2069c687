//! Adding what the user's cache holds.

use std::collections::HashSet;
use std::io::Cursor;

use rayon::prelude::*;
use solv_graph::Molecule;

use super::load::{self, KEY, Reader, Rows};
use super::{Catalogue, Compound};
use crate::Result;
use crate::online::{Answer, Cache, Query};
use crate::table::Table;

impl Catalogue {
    /// Adds the fetched tables and PubChem's answers in `cache`, without going online.
    ///
    /// Hazards are only ever added, and no measurement is replaced. A compound known only to
    /// PubChem has no predictions until [`Catalogue::predict_missing`]. An empty or absent cache
    /// adds nothing; a damaged one, or one of another format, is an error.
    pub fn with_cache(mut self, cache: &Cache) -> Result<Self> {
        if let Some((_, tables)) = cache.read_fetched()? {
            for (name, bytes) in tables {
                let read: Reader = match name.as_str() {
                    "measurements.csv" => |catalogue, rows| {
                        load::measurements_replacing(catalogue, rows, |held| !held.is_measured())
                    },
                    "hazards.csv" => load::hazards,
                    "listings.csv" => load::listings,
                    "greenness.csv" => load::greenness,
                    _ => continue,
                };
                let file = cache.fetched_folder().join(name).display().to_string();
                read(
                    &mut self,
                    &Rows::new(Table::from_reader(&file, Cursor::new(bytes), &[KEY])?)?,
                )?;
            }
            load::share_hazards_among_isomers(&mut self);
            self.datasets.push("fetched tables".into());
        }
        let answers = cache.pubchem_answers()?;
        if !answers.is_empty() {
            self.add_answers(&answers)?;
            self.datasets.push("PubChem".into());
        }
        Ok(self)
    }

    fn add_answers(&mut self, answers: &[Answer]) -> Result<()> {
        let molecules: Vec<_> = answers.par_iter().map(Answer::molecule).collect::<Result<_>>()?;
        // Judged before any is added, so that the order of the answers does not matter.
        let found: Vec<_> = (answers.iter().zip(molecules))
            .filter_map(|(answer, molecule)| Some((answer, molecule?)))
            .map(|(answer, molecule)| {
                let hazards = answer.hazards(&self.hazards_of(&molecule));
                (answer, molecule, hazards)
            })
            .collect();
        // Built now, the index holds only the names of compounds that were there before.
        self.names();
        let mut new_names = HashSet::new();
        for (answer, molecule, hazards) in found {
            // A second bearer would make a name ambiguous.
            let mut is_free = |name: &&str| {
                self.names().get(name).is_empty() && new_names.insert(name.to_lowercase())
            };
            let is_new = self.get(&molecule).is_none();
            let title = answer.title().filter(|title| is_new && is_free(title));
            let asked = match answer.query() {
                Query::Name(name) => Some(name.as_str()).filter(is_free),
                Query::Smiles(_) => None,
            };
            let compound = self.entry(&molecule, title);
            compound.synonyms.extend(asked.map(String::from));
            compound.hazards.merge(&hazards);
        }
        load::share_hazards_among_isomers(self);
        if !new_names.is_empty() {
            self.names.take();
        }
        Ok(())
    }

    /// The entry with exactly this structure, which is made if there is none.
    fn entry(&mut self, molecule: &Molecule, name: Option<&str>) -> &mut Compound {
        let (smiles, flat) = (molecule.smiles(), molecule.flat());
        let isomers = self.by_flat_smiles.entry(flat.smiles().into()).or_default();
        let held = isomers.iter().copied().find(|&index| self.compounds[index].smiles == smiles);
        let index = held.unwrap_or(self.compounds.len());
        if held.is_none() {
            isomers.push(index);
            let name = name.unwrap_or(smiles).into();
            self.compounds.push(Compound { name, ..Compound::bare(smiles, flat.smiles()) });
        }
        &mut self.compounds[index]
    }
}
