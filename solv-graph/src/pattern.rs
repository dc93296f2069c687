use std::fmt;
use std::str::FromStr;

use chematic_smarts::{MatchConfig, QueryMolecule, RdkitParityConfig, RdkitRingCountModel};

use crate::error::check_size;
use crate::limits::MAX_SMARTS_BYTES;
use crate::{Error, Molecule, Result};

/// Search steps for one pattern in one molecule. Functional groups take a few hundred.
const MAX_STEPS: u64 = 1_000_000;

/// A SMARTS pattern. It matches as RDKit's does by default, ignoring chirality.
#[derive(Clone)]
pub struct Pattern {
    smarts: String,
    query: QueryMolecule,
}

impl Pattern {
    /// Reads a SMARTS string.
    pub fn new(smarts: &str) -> Result<Self> {
        let smarts = smarts.trim();
        check_size("bytes of SMARTS", smarts.len(), MAX_SMARTS_BYTES)?;
        let query = chematic_smarts::parse_smarts(smarts).map_err(|error| Error::Syntax {
            format: "SMARTS",
            text: smarts.into(),
            reason: error.to_string(),
        })?;
        Ok(Self { smarts: smarts.into(), query })
    }

    /// Whether the pattern occurs in `molecule`.
    ///
    /// A search that would take over a million steps is an error, never a silent "no".
    pub fn is_in(&self, molecule: &Molecule) -> Result<bool> {
        Ok(!self.search(molecule, Some(1))?.is_empty())
    }

    /// Each distinct set of atoms that matches, as sorted indices into
    /// [`Molecule::atomic_numbers`].
    pub fn matches(&self, molecule: &Molecule) -> Result<Vec<Vec<usize>>> {
        self.search(molecule, None)
    }

    fn search(&self, molecule: &Molecule, max_matches: Option<usize>) -> Result<Vec<Vec<usize>>> {
        let config = RdkitParityConfig {
            base: MatchConfig {
                max_matches,
                max_visit_budget: Some(MAX_STEPS),
                ..Default::default()
            },
            use_rdkit_parity_aromaticity: true,
            ring_count_model: RdkitRingCountModel::RelevantCycles,
            ..Default::default()
        };
        let unsupported = |reason| Error::Unsupported { smiles: molecule.to_string(), reason };
        let (sets, gave_up) = chematic_smarts::find_match_atom_sets_rdkit_parity(
            &self.query,
            molecule.graph(),
            &config,
        )
        .map_err(|error| unsupported(format!("its ring system is too complex: {error:?}")))?;
        if gave_up {
            return Err(unsupported(format!("matching `{self}` takes over {MAX_STEPS} steps")));
        }
        Ok(sets
            .into_iter()
            .map(|set| set.into_iter().map(|atom| atom as usize).collect())
            .collect())
    }
}

impl FromStr for Pattern {
    type Err = Error;

    fn from_str(smarts: &str) -> Result<Self> {
        Self::new(smarts)
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.smarts)
    }
}

impl fmt::Debug for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Pattern").field(&self.smarts).finish()
    }
}
