//! The solvents that should dissolve what others did.

use ndarray::aview2;
use solv_data::{Catalogue, Compound, Property};

use super::search::{Ranking, first};
use super::space::{point, profiles};
use super::{Analogue, Analogues, Search};
use crate::{Euclidean, Profiles, Result, SphereFit, distance};

/// What [`Search::in_sphere`] found. The lists run from the centre outwards.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct InSphere<'a> {
    /// The sphere.
    pub fit: SphereFit,
    /// The solvents that were tested, in the order given.
    pub tested: Vec<Placed<'a>>,
    /// Other compounds that pass the screen and have a hazard record.
    pub candidates: Vec<Placed<'a>>,
    /// Other compounds that pass only for want of any hazard record. They may be highly toxic.
    pub unassessed: Vec<Placed<'a>>,
}

/// A compound and where it lies in a sphere.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Placed<'a> {
    /// The compound.
    pub compound: &'a Compound,
    /// Its [relative energy difference](crate::Sphere::red).
    pub red: f64,
    /// The [probability that it lies inside](SphereFit::probability_inside).
    pub probability: f64,
    /// For an unassessed compound: a severely hazardous one that it closely resembles.
    pub analogue: Option<Analogue<'a>>,
}

impl<'a> Search<'a> {
    /// Fits a Hansen sphere to solvents that were found good (`true`) or bad, and ranks the other
    /// compounds by their relative energy difference. The metric and weights play no part.
    pub fn in_sphere(
        &self,
        catalogue: &'a Catalogue,
        results: &[(&'a Compound, bool)],
    ) -> Result<InSphere<'a>> {
        let (tested, is_good): (Vec<_>, Vec<_>) = results.iter().copied().unzip();
        let (hansen, metric) = (&Property::HANSEN, &Euclidean::hansen());
        let fit = SphereFit::new(&profiles(hansen, &tested)?, &is_good)?;
        let centre = Profiles::new(aview2(&[fit.sphere().centre]), aview2(&[[f64::EPSILON; 3]]))?;
        let ranking =
            Ranking::new(metric, &centre, hansen, &self.pool(catalogue, hansen, &tested))?;

        let place = |compound: &'a Compound| {
            let values = point(hansen, compound)?;
            let values = [values[0], values[1], values[2]];
            let red = fit.sphere().red(values.map(|value| value.mean));
            Ok(Placed {
                compound,
                red,
                probability: fit.probability_inside(values),
                analogue: None,
            })
        };
        let passes = |compound| {
            let found = point(hansen, compound).and_then(|point| distance(metric, &centre, &point));
            found.is_ok_and(|found| found.sd <= self.max_distance_sd)
                && self.screen.passes(compound)
        };
        let list = |compounds: Vec<_>| compounds.into_iter().map(place).collect::<Result<Vec<_>>>();
        let (tested, candidates) =
            (list(tested)?, list(first(&ranking.assessed, self.top, passes))?);
        let mut unassessed = list(first(&ranking.unassessed, self.top, passes))?;
        let analogues = Analogues::new(catalogue);
        unassessed
            .iter_mut()
            .for_each(|placed| placed.analogue = analogues.closest(placed.compound));
        Ok(InSphere { fit, tested, candidates, unassessed })
    }
}
