//! The settings of a search, and the pool of compounds that it draws on.

use rayon::prelude::*;
use solv_data::{Catalogue, Compound, Property, Record};

use super::space::{missing, profiles};
use super::{Measure, Screen, Weights};
use crate::error::Allowed;
use crate::{Metric, Profiles, Result, nearest};

/// The settings of a search for [substitutes](Self::run), [blends](Self::blends) or the solvents
/// [in a sphere](Self::in_sphere).
#[derive(Debug, Clone)]
pub struct Search<'a> {
    pub(super) measure: Measure,
    pub(super) weights: Weights,
    pub(super) screen: Screen,
    pub(super) top: usize,
    pub(super) max_distance_sd: f64,
    pub(super) stock: Option<&'a [Compound]>,
}

/// Compounds from the closest, parted by whether they have a hazard record.
pub(super) struct Ranking<'a> {
    pub assessed: Vec<&'a Compound>,
    pub unassessed: Vec<&'a Compound>,
}

impl Default for Search<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl<'a> Search<'a> {
    /// The ten closest in the catalogue, under the default [`Measure`], [`Weights`] and [`Screen`].
    pub fn new() -> Self {
        Self {
            measure: Measure::default(),
            weights: Weights::default(),
            screen: Screen::default(),
            top: 10,
            max_distance_sd: f64::INFINITY,
            stock: None,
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

    /// Drops a compound whose distance has a larger standard deviation than this.
    pub fn max_distance_sd(self, sd: f64) -> Result<Self> {
        let max_distance_sd =
            Allowed::Positive.check(sd, || "the largest standard deviation".into())?;
        Ok(Self { max_distance_sd, ..self })
    }

    /// Draws on these compounds, such as a laboratory's stock, rather than on the whole catalogue.
    /// [`Catalogue::describe_all`] makes them from molecules.
    pub fn among(self, stock: &'a [Compound]) -> Self {
        Self { stock: Some(stock), ..self }
    }

    /// The compounds to choose from: each once, with all of `properties`, and no stereoisomer of
    /// one in `except`.
    pub(super) fn pool(
        &self,
        catalogue: &'a Catalogue,
        properties: &[Property],
        except: &[&Compound],
    ) -> Vec<&'a Compound> {
        let mut seen = std::collections::HashSet::new();
        (self.stock.unwrap_or(catalogue.compounds()).iter())
            .filter(|compound| {
                except.iter().all(|other| other.flat_smiles() != compound.flat_smiles())
            })
            .filter(|compound| missing(properties, compound).is_none())
            .filter(|compound| self.stock.is_none() || seen.insert(compound.smiles()))
            .collect()
    }
}

impl<'a> Ranking<'a> {
    pub(super) fn new(
        metric: &dyn Metric,
        origin: &Profiles,
        properties: &[Property],
        pool: &[&'a Compound],
    ) -> Result<Self> {
        let order = nearest(metric, origin, &profiles(properties, pool)?, pool.len())?;
        let (unassessed, assessed) = (order.iter().map(|neighbour| pool[neighbour.index]))
            .partition(|compound| compound.hazards().record() == Record::None);
        Ok(Self { assessed, unassessed })
    }
}

/// The first `count` of `ranked` that are `wanted`. Screening builds each structure, so it goes
/// only as far down the ranking as needed.
pub(super) fn first<'a>(
    ranked: &[&'a Compound],
    count: usize,
    wanted: impl Fn(&'a Compound) -> bool + Sync,
) -> Vec<&'a Compound> {
    let of_chunk = |chunk: &[&'a Compound]| -> Vec<_> {
        chunk.par_iter().copied().filter(|c| wanted(c)).collect()
    };
    ranked.chunks(count.max(16)).flat_map(of_chunk).take(count).collect()
}
