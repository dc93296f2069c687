//! Mixtures in place of a reference.

use rayon::prelude::*;
use solv_data::{Catalogue, Compound, Property, Record};

use super::space::{Space, profiles};
use super::{Miscibility, Search};
use crate::{Error, Mixture, Result, Value, best_mixtures};

/// What [`Search::blends`] found.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Blends<'a> {
    /// The best blends of two solvents, closest first.
    pub pairs: Vec<Blend<'a>>,
    /// The best blends of three.
    pub triples: Vec<Blend<'a>>,
    /// The number of solvents that they were chosen from.
    pub pool: usize,
    /// The weighted parameters that mix by volume only roughly: all but Hansen's. A solute gathers
    /// the component that it prefers, so a little of a strong donor or acceptor goes a long way.
    pub approximate: Vec<Property>,
}

/// A mixture of solvents and its distance from the references.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Blend<'a> {
    /// Each solvent and its volume fraction, largest first.
    pub parts: Vec<(&'a Compound, f64)>,
    /// The volume-weighted parameters.
    pub values: Vec<(Property, Value)>,
    /// The distance from the references.
    pub distance: f64,
    /// Its standard deviation, from those of the parameters alone and not the error of linear mixing.
    pub distance_sd: f64,
}

impl<'a> Search<'a> {
    /// The best blends of compounds that pass the screen, have a hazard record, and are
    /// [likely to mix](Miscibility). The metric must be Euclidean or Hansen's.
    pub fn blends(&self, catalogue: &'a Catalogue, references: &[&Compound]) -> Result<Blends<'a>> {
        let space = Space::new(self.measure, &self.weights, catalogue)?;
        let properties = &space.properties;
        let metric = space
            .euclidean()
            .ok_or_else(|| Error::Setting("blends need the metric euclidean or hansen".into()))?;
        let origin = profiles(properties, references)?;
        let is_certain = |compound: &Compound| {
            let point = super::space::point(properties, compound);
            point
                .and_then(|point| crate::distance(metric, &origin, &point))
                .is_ok_and(|d| d.sd <= self.max_distance_sd)
        };
        let pool: Vec<_> = (self.pool(catalogue, properties, references).into_par_iter())
            .filter(|c| {
                c.hazards().record() > Record::None && is_certain(c) && self.screen.passes(c)
            })
            .collect();
        let natures: Vec<_> = pool.par_iter().map(|c| Miscibility::of(c)).collect::<Result<_>>()?;
        let solvents = profiles(properties, &pool)?;

        let describe = |Mixture { parts, profile, distance }| Blend {
            parts: parts.into_iter().map(|(row, fraction)| (pool[row], fraction)).collect(),
            values: properties.iter().copied().zip(profile).collect(),
            distance: distance.value,
            distance_sd: distance.sd,
        };
        let best = |size| {
            let mixes = |a: usize, b: usize| natures[a].mixes_with(&natures[b]);
            let mixtures = best_mixtures(metric, &origin, &solvents, size, self.top, mixes)?;
            Result::<_>::Ok(mixtures.into_iter().map(describe).collect())
        };
        let approximate =
            properties.iter().copied().filter(|p| !Property::HANSEN.contains(p)).collect();
        Ok(Blends { pairs: best(2)?, triples: best(3)?, pool: pool.len(), approximate })
    }
}
