//! Hansen solubility spheres.

mod fit;
mod posterior;

use crate::error::check_shape;
use crate::random::Normals;
use crate::{Error, Profiles, Result, Value};

/// The most solvents in one fit. Published studies test a hundred or so.
pub const MAX_SPHERE_SOLVENTS: usize = 2000;
/// Rounding may put a solvent that defines the surface this far on its wrong side, in MPa^½.
const SURFACE: f64 = 1e-6;

/// The region of Hansen space in which solvents dissolve a material.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Sphere {
    /// The material's δD, δP and δH, in MPa^½.
    pub centre: [f64; 3],
    /// The largest Ra at which it dissolves.
    pub radius: f64,
}

impl Sphere {
    /// Hansen's Ra from the centre to δD, δP and δH, in which δD counts double.
    pub fn distance(&self, point: [f64; 3]) -> f64 {
        let [d, p, h] = [0, 1, 2].map(|axis| point[axis] - self.centre[axis]);
        (4.0 * d * d + p * p + h * h).sqrt()
    }

    /// The relative energy difference, Ra over the radius: under 1 inside the sphere.
    pub fn red(&self, point: [f64; 3]) -> f64 {
        self.distance(point) / self.radius
    }
}

/// One solvent that was tried.
#[derive(Debug, Clone, Copy)]
struct Trial {
    point: [f64; 3],
    /// The standard deviation of its Ra.
    sd: f64,
    is_good: bool,
}

impl Trial {
    /// How far it is on the wrong side of the surface; negative on the right side.
    fn error(&self, sphere: &Sphere) -> f64 {
        let outside = sphere.distance(self.point) - sphere.radius;
        if self.is_good { outside } else { -outside }
    }
}

/// A sphere fitted to good and bad solvents, with the other spheres that the results allow.
///
/// ```
/// use ndarray::array;
/// use solv_rank::{Profiles, SphereFit};
///
/// let hansen = array![[18.0, 5.0, 5.0], [18.0, 9.0, 5.0], [15.0, 20.0, 40.0], [15.0, 0.0, 0.0]];
/// let solvents = Profiles::new(hansen.view(), hansen.mapv(|_| 0.5).view())?;
/// let fit = SphereFit::new(&solvents, &[true, true, false, false])?;
/// assert!((fit.sphere().radius - 2.0).abs() < 1e-3);
/// # Ok::<(), solv_rank::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct SphereFit {
    sphere: Sphere,
    trials: Vec<Trial>,
    plausible: Vec<Sphere>,
}

impl SphereFit {
    /// Fits to the δD, δP and δH of `solvents`, of which at least two must be good and one bad.
    /// Leave out those that were not tested.
    ///
    /// The sphere is the one with the best [`datafit`](Self::datafit), and of equally good ones the
    /// smallest. The search is seeded and takes a fixed number of steps.
    pub fn new(solvents: &Profiles, is_good: &[bool]) -> Result<Self> {
        check_shape("Hansen parameters", 3, solvents.dimension())?;
        check_shape("verdicts", solvents.len(), is_good.len())?;
        let trial = |(row, &is_good)| {
            let [d, p, h] = [0, 1, 2].map(|axis| solvents.value(row, axis));
            let sd = ((4.0 * d.sd.powi(2) + p.sd.powi(2) + h.sd.powi(2)) / 3.0).sqrt();
            Trial { point: [d.mean, p.mean, h.mean], sd, is_good }
        };
        let trials: Vec<_> = is_good.iter().enumerate().map(trial).collect();
        let good: Vec<_> =
            trials.iter().filter(|trial| trial.is_good).map(|trial| trial.point).collect();
        if good.iter().all(|point| *point == good[0]) || good.len() == trials.len() {
            let (good, bad) = (good.len(), trials.len() - good.len());
            return Err(Error::Setting(format!(
                "a sphere needs two different good solvents and a bad one; there are {good} good and {bad} bad"
            )));
        }
        if trials.len() > MAX_SPHERE_SOLVENTS {
            return Err(Error::Setting(format!(
                "a sphere takes at most {MAX_SPHERE_SOLVENTS} solvents"
            )));
        }
        let sphere = fit::best_sphere(&trials);
        Ok(Self { sphere, plausible: posterior::sample(&trials, sphere), trials })
    }

    /// The best sphere.
    pub fn sphere(&self) -> Sphere {
        self.sphere
    }

    /// Hansen's DATAFIT: e to the minus mean distance on the wrong side. It is 1 for a perfect fit.
    pub fn datafit(&self) -> f64 {
        (-fit::total_error(&self.trials, &self.sphere) / self.trials.len() as f64).exp()
    }

    /// The rows of the good solvents outside the sphere and the bad ones inside.
    pub fn misfits(&self) -> Vec<usize> {
        (0..self.trials.len())
            .filter(|&row| self.trials[row].error(&self.sphere) > SURFACE)
            .collect()
    }

    /// The standard deviations of the centre and the radius among the spheres that the results allow.
    pub fn spread(&self) -> Sphere {
        let sd = |of: &dyn Fn(&Sphere) -> f64| {
            ndarray::Array1::from_iter(self.plausible.iter().map(of)).std(1.0)
        };
        Sphere { centre: [0, 1, 2].map(|axis| sd(&|s| s.centre[axis])), radius: sd(&|s| s.radius) }
    }

    /// The probability that a solvent lies inside, over both its own uncertainty and the sphere's.
    pub fn probability_inside(&self, solvent: [Value; 3]) -> f64 {
        let mut normals = Normals::new(0);
        let is_inside =
            |sphere: &&Sphere| sphere.red(solvent.map(|value| normals.around(value).mean)) <= 1.0;
        self.plausible.iter().filter(is_inside).count() as f64 / self.plausible.len() as f64
    }
}
