//! What is asked of PubChem, and what is kept of its replies.

use serde::{Deserialize, Serialize};
use solv_graph::Molecule;

use crate::online::codes::{CMR, Codes, from_nite};
use crate::{Error, Found, Hazards, Listing, Record, Result};

/// Companies may report "not classified" for want of data, so a few such reports are no record.
const MIN_UNCLASSIFIED_REPORTS: u32 = 10;

/// A compound to look up.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Query {
    /// By a name or CAS number.
    #[non_exhaustive]
    Name(String),
    /// By its canonical SMILES.
    #[non_exhaustive]
    Smiles(String),
}

impl Query {
    /// The most bytes in a name.
    pub const MAX_NAME_BYTES: usize = 1000;

    /// A query by name or CAS number, which must be one line of at most [`Self::MAX_NAME_BYTES`].
    pub fn name(name: &str) -> Result<Self> {
        let name = name.trim();
        if name.is_empty() || name.len() > Self::MAX_NAME_BYTES || name.contains(char::is_control) {
            let start: String = name.chars().take(60).collect();
            let expected = format!("a name on one line, of 1 to {} bytes", Self::MAX_NAME_BYTES);
            return Err(Error::value(&start, expected));
        }
        Ok(Self::Name(name.into()))
    }

    /// A query by structure.
    pub fn structure(molecule: &Molecule) -> Self {
        Self::Smiles(molecule.smiles().into())
    }

    /// The query for what [`Catalogue::resolve`](crate::Catalogue::resolve) made of some text: by
    /// structure if it was found, and by name if it was merely unknown. Other errors are returned.
    pub fn from_resolved(resolved: Result<Found>) -> Result<Self> {
        match resolved {
            Ok(found) => Ok(Self::structure(&found.molecule)),
            Err(Error::NotFound { query, .. }) => Self::name(&query),
            Err(Error::Row { file, row, cause }) => {
                Self::from_resolved(Err(*cause)).map_err(|error| error.in_row(&file, row))
            }
            Err(error) => Err(error),
        }
    }

    /// PubChem's word for this kind of input, and the input.
    pub(in crate::online) fn parts(&self) -> (&'static str, &str) {
        match self {
            Self::Name(name) => ("name", name),
            Self::Smiles(smiles) => ("smiles", smiles),
        }
    }
}

/// What PubChem said about a [`Query`]. A look-up that failed has no answer.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Answer {
    pub(super) query: Query,
    pub(super) compound: Option<Identified>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Identified {
    pub cid: u64,
    pub title: Option<String>,
    /// Without tetrahedral stereo, as in the catalogue.
    pub smiles: String,
    pub flat_smiles: String,
    pub classifications: Vec<Classification>,
}

/// One depositor's view, kept apart so that the merge rule can change without asking again.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Classification {
    pub depositor: String,
    pub codes: Codes,
    /// If its verdict is "not classified", the number of reports that say so.
    pub unclassified_reports: u32,
}

impl Classification {
    fn is_by(&self, depositor: &str) -> bool {
        self.depositor.contains(depositor)
    }

    fn is_unclassified(&self) -> bool {
        self.is_by("ECHA") && self.unclassified_reports >= MIN_UNCLASSIFIED_REPORTS
    }
}

impl Answer {
    /// What was asked.
    pub fn query(&self) -> &Query {
        &self.query
    }

    /// PubChem's number for the compound, or none if it does not know it.
    pub fn cid(&self) -> Option<u64> {
        self.compound.as_ref().map(|compound| compound.cid)
    }

    /// PubChem's name for the compound.
    pub fn title(&self) -> Option<&str> {
        self.compound.as_ref()?.title.as_deref()
    }

    /// The canonical SMILES, without tetrahedral stereo.
    pub fn smiles(&self) -> Option<&str> {
        self.compound.as_ref().map(|compound| compound.smiles.as_str())
    }

    /// The structure, if PubChem knows the compound.
    pub fn molecule(&self) -> Result<Option<Molecule>> {
        Ok(self.smiles().map(str::parse).transpose()?)
    }

    /// What this answer adds to the record `held`. Without a classification it is "no record".
    ///
    /// The depositors' codes are joined, but NITE's count in full only if neither ECHA nor `held`
    /// gives a classification. PubChem omits codes that few companies report, so a record with
    /// codes is never complete.
    pub fn hazards(&self, held: &Hazards) -> Hazards {
        let mut hazards = Hazards::default();
        let Some(Identified { classifications, flat_smiles, .. }) = &self.compound else {
            return hazards;
        };
        let is_classified_elsewhere = held.record() == Record::Complete
            || classifications
                .iter()
                .any(|view| view.is_unclassified() || view.is_by("ECHA") && !view.codes.is_empty());
        for view in classifications {
            if view.is_by("NITE") {
                hazards
                    .add_codes(from_nite(&view.codes, flat_smiles, is_classified_elsewhere), false);
            } else {
                hazards.add_codes(view.codes.iter().copied(), false);
            }
            if view.is_by("1272/2008") && CMR.iter().any(|code| view.codes.contains(code)) {
                hazards.add_listing(Listing::EuCmr);
            }
        }
        if hazards.codes().is_empty() && classifications.iter().any(Classification::is_unclassified)
        {
            hazards.add_codes([], true);
        }
        if hazards.record() != Record::None {
            hazards.add_source("pubchem");
        }
        hazards
    }
}
