use rayon::prelude::*;
use solv_data::{Catalogue, Compound, Property, Record};

use super::space::{Space, missing, profiles};
use super::{Measure, Reason, Screen, Weights};
use crate::{Result, distance, nearest};

/// The settings of a search for substitutes.
#[derive(Debug, Clone)]
pub struct Search {
    measure: Measure,
    weights: Weights,
    screen: Screen,
    top: usize,
}

/// What a [`Search`] found. Every list runs from the closest compound.
#[derive(Debug, Clone)]
pub struct Substitutes<'a> {
    /// The references, as given. A lone one is at distance zero.
    pub references: Vec<Substitute<'a>>,
    /// Compounds that pass the screen and have a hazard record, whether partial or complete.
    pub candidates: Vec<Substitute<'a>>,
    /// Compounds that pass only for want of any hazard record. They may be highly toxic.
    pub unassessed: Vec<Substitute<'a>>,
    /// The closest compounds that the screen dropped, of those with a hazard record.
    pub dropped: Vec<Dropped<'a>>,
}

/// A compound and its distance from the references.
#[derive(Debug, Clone)]
pub struct Substitute<'a> {
    /// The compound.
    pub compound: &'a Compound,
    /// Its distance under the chosen metric.
    pub distance: f64,
    /// The standard deviation of that distance.
    pub distance_sd: f64,
    /// The share of the squared distance that each parameter makes up.
    pub shares: Vec<(Property, f64)>,
}

/// A close compound that is not offered.
#[derive(Debug, Clone)]
pub struct Dropped<'a> {
    /// The compound and its distance.
    pub substitute: Substitute<'a>,
    /// Why it was dropped.
    pub reasons: Vec<Reason>,
}

impl Default for Search {
    fn default() -> Self {
        Self::new()
    }
}

impl Search {
    /// The ten closest under the default [`Measure`], [`Weights`] and [`Screen`].
    pub fn new() -> Self {
        Self {
            measure: Measure::default(),
            weights: Weights::default(),
            screen: Screen::default(),
            top: 10,
        }
    }

    /// Sets the metric.
    pub fn measure(self, measure: Measure) -> Self {
        Self { measure, ..self }
    }

    /// Sets how much each parameter counts.
    pub fn weights(self, weights: Weights) -> Self {
        Self { weights, ..self }
    }

    /// Sets what a compound must be to be offered.
    pub fn screen(self, screen: Screen) -> Self {
        Self { screen, ..self }
    }

    /// Sets the length of each list.
    pub fn top(self, top: usize) -> Self {
        Self { top, ..self }
    }

    /// Ranks the catalogue, less the references and their stereoisomers, by distance from the
    /// references. [`Catalogue::describe`] makes a reference of a molecule outside the catalogue.
    ///
    /// A compound that lacks a weighted property cannot be ranked. All bundled compounds have the
    /// nine solvent parameters and the boiling, melting and flash points.
    pub fn run<'a>(
        &self,
        catalogue: &'a Catalogue,
        references: &[&'a Compound],
    ) -> Result<Substitutes<'a>> {
        let Space { properties, metric } = Space::new(self.measure, &self.weights, catalogue)?;
        let origin = profiles(&properties, references)?;
        let is_reference =
            |c: &Compound| references.iter().any(|r| r.flat_smiles() == c.flat_smiles());
        let pool: Vec<_> = (catalogue.compounds().iter())
            .filter(|compound| !is_reference(compound) && missing(&properties, compound).is_none())
            .collect();
        let ranking =
            nearest(metric.as_ref(), &origin, &profiles(&properties, &pool)?, pool.len())?;
        let (unassessed, assessed): (Vec<_>, Vec<_>) = (ranking.iter().map(|n| pool[n.index]))
            .partition(|compound| compound.hazards().record() == Record::None);

        let describe = |compound: &'a Compound| {
            let point = profiles(&properties, &[compound])?.get(0).unwrap_or_default();
            let found = distance(metric.as_ref(), &origin, &point)?;
            let sum = found.terms.iter().sum::<f64>().max(f64::MIN_POSITIVE);
            let shares = properties.iter().zip(&found.terms).map(|(&p, term)| (p, term / sum));
            // A compound differs from itself by nothing, however uncertain its values.
            let distance_sd = if references == [compound] { 0.0 } else { found.sd };
            Ok(Substitute {
                compound,
                distance: found.value,
                distance_sd,
                shares: shares.collect(),
            })
        };
        let first = |ranked: &[&'a Compound], passes: bool| -> Result<Vec<_>> {
            // Screening builds each structure, so it goes only as far down the ranking as needed.
            let screened = ranked.chunks(self.top.max(16)).flat_map(|chunk| {
                let wanted =
                    chunk.par_iter().filter(|compound| self.screen.passes(compound) == passes);
                wanted.copied().collect::<Vec<_>>()
            });
            screened.take(self.top).map(describe).collect()
        };
        let explain = |substitute: Substitute<'a>| Dropped {
            reasons: self.screen.reasons(substitute.compound),
            substitute,
        };
        Ok(Substitutes {
            references: references.iter().copied().map(describe).collect::<Result<_>>()?,
            candidates: first(&assessed, true)?,
            unassessed: first(&unassessed, true)?,
            dropped: first(&assessed, false)?.into_iter().map(explain).collect(),
        })
    }
}
