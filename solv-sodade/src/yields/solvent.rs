//! What is poured from one bottle.

use std::collections::BTreeMap;
use std::sync::Arc;

use ndarray::Array1;
use solv_data::Catalogue;
use solv_graph::{Features, Featurizer, Molecule};

use crate::error::{check_at_least, check_count, check_positive};
use crate::{Error, Result};

/// A pure solvent or a fixed mixture. Two are equal if their parts are, whatever their names.
#[derive(Debug, Clone)]
pub struct Solvent {
    name: Arc<str>,
    parts: Arc<[(Molecule, f64)]>,
    /// The parts as text, in a fixed order.
    pub(super) key: Arc<str>,
}

impl Solvent {
    /// A pure solvent.
    pub fn pure(name: &str, molecule: Molecule) -> Self {
        Self::from_shares(name, vec![(molecule, 1.0)])
    }

    /// A mixture of molecules in these amounts, which may be in any one unit.
    ///
    /// # Errors
    /// If there are no parts, or an amount is not positive.
    pub fn mixture(name: &str, parts: impl IntoIterator<Item = (Molecule, f64)>) -> Result<Self> {
        let mut amounts = BTreeMap::new();
        for (molecule, amount) in parts {
            check_positive("the amount of a solvent", amount)?;
            amounts.entry(molecule.to_string()).or_insert((molecule, 0.0)).1 += amount;
        }
        check_at_least("parts of a mixture", amounts.len(), 1)?;
        let total: f64 = amounts.values().map(|(_, amount)| amount).sum();
        Ok(Self::from_shares(
            name,
            amounts.into_values().map(|(m, amount)| (m, amount / total)).collect(),
        ))
    }

    /// Reads a name, abbreviation, CAS number or SMILES, or a mixture such as `60% water + 40% MeCN`.
    ///
    /// ```
    /// # use solv_sodade::yields::Solvent;
    /// let catalogue = solv_data::Catalogue::bundled();
    /// let mixture = Solvent::parse("60% water + 40% acetonitrile", &catalogue)?;
    /// assert_eq!(mixture, Solvent::parse("2 CC#N + 3 water", &catalogue)?);
    /// # Ok::<(), solv_sodade::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a molecule is not recognised, or a part of a mixture has no positive amount.
    pub fn parse(text: &str, catalogue: &Catalogue) -> Result<Self> {
        if !text.contains(" + ") {
            return Ok(Self::pure(text.trim(), catalogue.resolve(text)?.molecule));
        }
        let part = |part: &str| {
            let split = part.trim().split_once([' ', '%']).and_then(|(amount, rest)| {
                Some((amount.replace(',', ".").parse().ok()?, rest.trim_start_matches([' ', '%'])))
            });
            let expected = "an amount and a name, such as `60% water`";
            let (amount, name) =
                split.ok_or_else(|| Error::value("a part of a mixture", expected, part))?;
            Ok((catalogue.resolve(name)?.molecule, amount))
        };
        Self::mixture(text.trim(), text.split(" + ").map(part).collect::<Result<Vec<_>>>()?)
    }

    /// The name that it was given.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Each molecule and its share. The shares add up to one.
    pub fn parts(&self) -> &[(Molecule, f64)] {
        &self.parts
    }

    /// The features of its parts, weighted by their shares.
    ///
    /// # Errors
    /// If `featurizer` fails on a part.
    pub fn features(&self, featurizer: &dyn Featurizer) -> Result<Features> {
        let molecules: Vec<_> = self.parts.iter().map(|(molecule, _)| molecule.clone()).collect();
        let rows = featurizer.featurize(&molecules);
        check_count("the number of a featurizer's rows", molecules.len(), rows.len())?;
        let mut sum = Features::new(Array1::zeros(featurizer.width()));
        for (row, (_, share)) in rows.into_iter().zip(self.parts()) {
            let row = row?;
            check_count("the number of features", sum.values.len(), row.values.len())?;
            sum.values.scaled_add(*share, &row.values);
            sum.in_domain &= row.in_domain;
        }
        Ok(sum)
    }

    fn from_shares(name: &str, parts: Vec<(Molecule, f64)>) -> Self {
        let key: String =
            parts.iter().map(|(molecule, share)| format!("{molecule} {share:.9} ")).collect();
        Self { name: name.into(), parts: parts.into(), key: key.into() }
    }
}

impl PartialEq for Solvent {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}
