//! From what a user typed to a molecule.

use solv_graph::Molecule;

use super::{Catalogue, Compound, names};
use crate::{Error, Result};

/// How to read a piece of text.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    /// As a name, abbreviation or CAS number, in any letter case.
    Name,
    /// As SMILES, in which letter case matters.
    Smiles,
}

/// What a query stands for.
#[derive(Debug, Clone)]
pub struct Found<'a> {
    /// The structure.
    pub molecule: Molecule,
    /// Its entry, if it is in the catalogue.
    pub compound: Option<&'a Compound>,
    /// True if the query was taken as SMILES although it looks like an abbreviation or formula,
    /// as `CO` does. Tell the user what it was taken for.
    pub is_doubtful: bool,
}

impl Catalogue {
    /// Finds the molecule that a name, abbreviation, CAS number or SMILES stands for.
    ///
    /// Names come first, in any letter case: `NMP`, `dcm` and `Cyrene` are the solvents, and `CB`
    /// is chlorobenzene although it is valid SMILES too. Other text is read as SMILES.
    ///
    /// A few capitals could be either. They are taken as SMILES only if that structure is in the
    /// catalogue, and marked as [doubtful](Found::is_doubtful): `CO` is methanol, not carbon
    /// monoxide. Otherwise, as with `NBS`, they are an error. The prefixes `smiles:` and `name:`
    /// settle the matter.
    pub fn resolve(&self, query: &str) -> Result<Found<'_>> {
        let query = query.trim();
        if let Some((prefix, rest)) = query.split_once(':') {
            match prefix.to_lowercase().as_str() {
                "smiles" => return self.resolve_as(rest, Reading::Smiles),
                "name" | "cas" => return self.resolve_as(rest, Reading::Name),
                _ => {}
            }
        }
        if !self.names().get(query).is_empty() || names::is_cas_shaped(query) {
            return self.resolve_as(query, Reading::Name);
        }
        let is_doubtful = looks_like_an_abbreviation(query);
        match self.resolve_as(query, Reading::Smiles) {
            Ok(Found { compound: None, molecule, .. }) if is_doubtful => Err(Error::Ambiguous {
                query: query.into(),
                reason: format!(
                    "it is no known abbreviation; if you mean the structure {}, write `smiles:{query}`",
                    molecule.formula()
                ),
            }),
            Ok(found) => Ok(Found { is_doubtful, ..found }),
            Err(Error::Molecule(solv_graph::Error::Syntax { reason, .. })) => {
                Err(self.not_found(query, Some(reason)))
            }
            Err(Error::Molecule(error @ solv_graph::Error::Valence { .. }))
                if query.bytes().all(|byte| byte.is_ascii_alphabetic()) =>
            {
                Err(self.not_found(query, Some(error.to_string())))
            }
            Err(error) => Err(error),
        }
    }

    /// Like [`Catalogue::resolve`], for text whose kind is known, as under a heading `SMILES`.
    pub fn resolve_as(&self, query: &str, reading: Reading) -> Result<Found<'_>> {
        let query = query.trim();
        match reading {
            Reading::Smiles => Ok(self.found(query.parse()?)),
            Reading::Name => match *self.names().get(query) {
                [index] => {
                    let compound = &self.compounds[index];
                    let molecule = compound.molecule()?;
                    Ok(Found { molecule, compound: Some(compound), is_doubtful: false })
                }
                [] if names::is_cas_shaped(query) => {
                    // A CAS number one digit away is an unrelated compound, so none is suggested.
                    let query = names::checked_cas(query)?;
                    Err(Error::NotFound { query, as_smiles: None, suggestions: Vec::new() })
                }
                [] => Err(self.not_found(query, None)),
                ref several => {
                    let smiles: Vec<_> =
                        several.iter().map(|&n| self.compounds[n].smiles()).collect();
                    let reason = format!("it names {}; give the SMILES", smiles.join(" and "));
                    Err(Error::Ambiguous { query: query.into(), reason })
                }
            },
        }
    }

    /// The entry that `query` [resolves](Catalogue::resolve) to.
    pub fn compound(&self, query: &str) -> Result<&Compound> {
        let Found { molecule, compound, .. } = self.resolve(query)?;
        compound.ok_or_else(|| Error::NotCatalogued { smiles: molecule.to_string() })
    }

    /// Resolves a line that is a query, or a SMILES followed by a name as in a `.smi` file.
    pub(crate) fn resolve_line(&self, line: &str) -> Result<Found<'_>> {
        let first_word = line.split_whitespace().next().filter(|word| word.len() < line.len());
        match first_word.map(Molecule::from_smiles) {
            // The `N` of "N methyl pyrrolidone" is valid SMILES, so short words need a tab.
            Some(Ok(molecule))
                if self.names().get(line).is_empty()
                    && (line.contains('\t')
                        || first_word
                            .is_some_and(|w| w.len() > 1 && !looks_like_an_abbreviation(w))) =>
            {
                Ok(self.found(molecule))
            }
            _ => self.resolve(line),
        }
    }

    pub(crate) fn found(&self, molecule: Molecule) -> Found<'_> {
        Found { compound: self.get(&molecule), molecule, is_doubtful: false }
    }

    pub(super) fn names(&self) -> &names::Index {
        self.names.get_or_init(|| names::Index::new(&self.compounds))
    }

    fn not_found(&self, query: &str, as_smiles: Option<String>) -> Error {
        let close = self.names().close_to(query).into_iter();
        let mut suggestions: Vec<_> = close.map(|n| self.compounds[n].name.clone()).collect();
        let capitals = query.to_uppercase();
        if capitals != query && capitals.parse().is_ok_and(|molecule| self.get(&molecule).is_some())
        {
            suggestions.insert(0, capitals);
        }
        Error::NotFound { query: query.into(), as_smiles, suggestions }
    }
}

/// A few capitals with no carbon chain among them.
fn looks_like_an_abbreviation(text: &str) -> bool {
    (2..=5).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_uppercase())
        && !text.contains("CC")
}
