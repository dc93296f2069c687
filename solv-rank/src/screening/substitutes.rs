//! Single solvents in place of a reference.

use solv_data::{Catalogue, Compound, Property};

use super::search::{Ranking, first};
use super::space::{Space, point, profiles};
use super::{Analogue, Analogues, Reason, Search};
use crate::{Result, distance, top_probabilities};

/// A list's members compete for their places with this many times as many compounds.
const RIVALS: usize = 5;

/// What [`Search::run`] found. Every list runs from the closest compound.
#[derive(Debug, Clone)]
pub struct Substitutes<'a> {
    /// The references, as given. A lone one is at distance zero.
    pub references: Vec<Substitute<'a>>,
    /// Compounds that pass the screen and have a hazard record, whether partial or complete.
    pub candidates: Vec<Substitute<'a>>,
    /// Compounds that pass only for want of any hazard record. They may be highly toxic.
    pub unassessed: Vec<Substitute<'a>>,
    /// The closest compounds that were dropped; from the catalogue, only those with a hazard record.
    pub dropped: Vec<Substitute<'a>>,
}

/// A compound and its distance from the references.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Substitute<'a> {
    /// The compound.
    pub compound: &'a Compound,
    /// Its distance under the chosen metric.
    pub distance: f64,
    /// The standard deviation of that distance.
    pub distance_sd: f64,
    /// The share of the squared distance that each parameter makes up.
    pub shares: Vec<(Property, f64)>,
    /// For a candidate or an unassessed compound: the probability that it truly belongs in its
    /// list, among the five times as many closest compounds that could.
    pub top_probability: Option<f64>,
    /// For an unassessed compound: a severely hazardous one that it closely resembles.
    pub analogue: Option<Analogue<'a>>,
    /// For a dropped compound: why.
    pub reasons: Vec<Reason>,
}

impl<'a> Search<'a> {
    /// Ranks the compounds, less the references and their stereoisomers, by distance from the
    /// references. [`Catalogue::describe`] makes a reference of a molecule outside the catalogue.
    ///
    /// A compound that lacks a weighted property cannot be ranked. All bundled compounds have the
    /// nine solvent parameters and the boiling, melting and flash points.
    pub fn run(
        &self,
        catalogue: &'a Catalogue,
        references: &[&'a Compound],
    ) -> Result<Substitutes<'a>> {
        let (found, analogues) =
            rayon::join(|| self.rank(catalogue, references), || Analogues::new(catalogue));
        let mut found = found?;
        for substitute in &mut found.unassessed {
            substitute.analogue = analogues.closest(substitute.compound);
        }
        Ok(found)
    }

    fn rank(
        &self,
        catalogue: &'a Catalogue,
        references: &[&'a Compound],
    ) -> Result<Substitutes<'a>> {
        let space = Space::new(self.measure, &self.weights, catalogue)?;
        let (properties, metric) = (&space.properties, space.metric());
        let origin = profiles(properties, references)?;
        let ranking = Ranking::new(
            metric,
            &origin,
            properties,
            &self.pool(catalogue, properties, references),
        )?;

        let describe = |compound: &'a Compound| {
            let found = distance(metric, &origin, &point(properties, compound)?)?;
            let sum = found.terms.iter().sum::<f64>().max(f64::MIN_POSITIVE);
            Result::<_>::Ok(Substitute {
                compound,
                distance: found.value,
                // A compound differs from itself by nothing, however uncertain its values.
                distance_sd: if references == [compound] { 0.0 } else { found.sd },
                shares: properties
                    .iter()
                    .zip(&found.terms)
                    .map(|(&p, term)| (p, term / sum))
                    .collect(),
                top_probability: None,
                analogue: None,
                reasons: Vec::new(),
            })
        };
        let doubt = |compound| {
            let sd = describe(compound).ok()?.distance_sd;
            (sd > self.max_distance_sd).then_some(Reason::Uncertain(sd))
        };
        let passes = |compound| doubt(compound).is_none() && self.screen.passes(compound);
        let offer = |ranked: &[&'a Compound]| -> Result<Vec<_>> {
            let rivals = first(ranked, self.top.saturating_mul(RIVALS), passes);
            let chances =
                top_probabilities(metric, &origin, &profiles(properties, &rivals)?, self.top)?;
            let offers = rivals.into_iter().zip(chances).take(self.top);
            offers
                .map(|(c, chance)| Ok(Substitute { top_probability: Some(chance), ..describe(c)? }))
                .collect()
        };
        let explain = |compound| {
            let reasons =
                self.screen.reasons(compound).into_iter().chain(doubt(compound)).collect();
            Ok(Substitute { reasons, ..describe(compound)? })
        };
        let mut dropped = first(&ranking.assessed, self.top, |compound| !passes(compound));
        if self.stock.is_some() {
            dropped.extend(first(&ranking.unassessed, self.top, |compound| !passes(compound)));
        }
        let mut dropped: Vec<_> = dropped.into_iter().map(explain).collect::<Result<_>>()?;
        dropped.sort_by(|a, b| a.distance.total_cmp(&b.distance));
        dropped.truncate(self.top);
        Ok(Substitutes {
            references: references.iter().copied().map(describe).collect::<Result<_>>()?,
            candidates: offer(&ranking.assessed)?,
            unassessed: offer(&ranking.unassessed)?,
            dropped,
        })
    }
}
