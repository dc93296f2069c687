//! Hyperparameters, and the trait of things that have them.

use ndarray::{ArrayView1, ArrayView2};
use serde::{Deserialize, Serialize};

use crate::error::{Result, check_len, check_not_negative, check_positive, check_value};
use crate::{Prior, Sample};

/// A hyperparameter of one or more values, learned unless it is fixed.
///
/// It is positive, and optimised as a logarithm, unless it is made [`signed`](Self::signed).
/// The default has no values: they are chosen from the data when fitting starts.
///
/// ```
/// use solv_gp::{Param, Prior, kernel::Stationary};
///
/// let from_the_data = Stationary::rbf();
/// let started_at = Stationary::rbf().lengthscale([0.5, 2.0]);
/// let held = Stationary::rbf().lengthscale(Param::fixed(1.5));
/// let believed = Stationary::rbf()
///     .lengthscale(Param::from(1.0).with_prior(Prior::Gamma { shape: 3.0, rate: 6.0 }));
/// ```
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub struct Param {
    values: Vec<f64>,
    domain: Domain,
    fixed: bool,
    prior: Option<Prior>,
    #[serde(skip)]
    room_below: Room,
}

/// The logarithm of how many times smaller the values could be and still be resolved by the data.
/// It is advice to one fit, so it is neither saved nor compared.
#[derive(Debug, Clone, Copy, Default)]
struct Room(f64);

impl PartialEq for Room {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// How a value maps to the optimiser's unconstrained coordinate.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
enum Domain {
    /// `value = floor + exp(coordinate)`.
    Above(f64),
    /// `value = unit * coordinate`, with the units repeated as often as needed.
    Signed(Vec<f64>),
}

impl Default for Domain {
    fn default() -> Self {
        Self::Above(0.0)
    }
}

impl Param {
    /// A hyperparameter that fitting leaves at `values`.
    pub fn fixed(values: impl Into<Self>) -> Self {
        Self { fixed: true, ..values.into() }
    }

    /// Sets the prior. Without one, lengthscales that are left to the data get a [`Prior::Lasso`],
    /// such noise a weak [`Prior::NearStart`], and values that are given get [`Prior::Flat`].
    pub fn with_prior(self, prior: Prior) -> Self {
        Self { prior: Some(prior), ..self }
    }

    /// Keeps the values above `floor`.
    pub fn above(self, floor: f64) -> Self {
        Self { domain: Domain::Above(floor), ..self }
    }

    /// Allows values of either sign.
    pub fn signed(self) -> Self {
        Self { domain: Domain::Signed(vec![1.0]), ..self }
    }

    /// The current values; empty while they are still left to the data.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// The first value, or NaN if there is none yet.
    pub fn value(&self) -> f64 {
        self.values.first().copied().unwrap_or(f64::NAN)
    }

    /// Whether fitting leaves the values alone.
    pub fn is_fixed(&self) -> bool {
        self.fixed
    }

    /// Holds or releases the values.
    pub fn set_fixed(&mut self, fixed: bool) {
        self.fixed = fixed;
    }

    /// Sets the values and, if it has none, the prior, unless the values were given already.
    pub fn initialize(&mut self, prior: Prior, values: impl FnOnce() -> Vec<f64>) {
        if self.values.is_empty() {
            self.values = values();
            if let Domain::Above(floor) = self.domain {
                self.values.iter_mut().for_each(|value| *value = value.max(2.0 * floor));
            }
            self.prior.get_or_insert(prior);
        }
    }

    pub(crate) fn values_mut(&mut self) -> &mut [f64] {
        &mut self.values
    }

    /// The size against which a change in one value counts as small.
    pub(crate) fn magnitude(&self, index: usize) -> f64 {
        match self.domain {
            Domain::Above(_) => self.values[index],
            Domain::Signed(_) => self.values[index].abs().max(1.0),
        }
    }

    /// Tells the optimiser how large a typical change in each signed value is.
    pub(crate) fn set_units(&mut self, units: Vec<f64>) {
        self.domain = Domain::Signed(units);
    }

    /// Says that the data could support values `factor` times smaller, where a descent from the
    /// present ones may never arrive.
    pub(crate) fn allow_shrinking(&mut self, factor: f64) {
        self.room_below = Room(factor.ln().max(0.0));
    }

    /// How far below its start the logarithm is worth probing.
    pub(crate) fn room_below(&self) -> f64 {
        if self.fixed { 0.0 } else { self.room_below.0 }
    }

    /// Bounds a learned value from below, unless it has a bound or starts under this one.
    pub(crate) fn suggest_floor(&mut self, floor: f64) {
        let clear = self.values.iter().all(|&value| value > floor);
        if self.domain == Domain::default() && !self.fixed && clear {
            self.domain = Domain::Above(floor);
        }
    }

    /// Checks that there are `len` values, all inside the domain.
    pub(crate) fn check(&self, what: &'static str, len: usize) -> Result<()> {
        check_len(what, len, self.values.len())?;
        self.prior.map_or(Ok(()), Prior::check)?;
        match &self.domain {
            Domain::Above(floor) => {
                check_not_negative("a hyperparameter's floor", *floor)?;
                self.values.iter().try_for_each(|&value| {
                    let inside = value > *floor || (self.fixed && value == *floor);
                    check_value(what, value, inside, "positive and above its floor")
                })
            }
            Domain::Signed(units) => {
                check_positive("the number of a hyperparameter's units", units.len() as f64)?;
                units
                    .iter()
                    .try_for_each(|&unit| check_positive("a hyperparameter's unit", unit))?;
                self.values.iter().try_for_each(|&value| check_value(what, value, true, "finite"))
            }
        }
    }

    /// How many coordinates the optimiser sees.
    pub(crate) fn free_len(&self) -> usize {
        if self.fixed { 0 } else { self.values.len() }
    }

    pub(crate) fn coordinates(&self) -> impl Iterator<Item = f64> {
        (0..self.free_len()).map(|i| match &self.domain {
            Domain::Above(floor) => (self.values[i] - floor).ln(),
            Domain::Signed(units) => self.values[i] / units[i % units.len()],
        })
    }

    pub(crate) fn set_coordinates(&mut self, coordinates: &[f64]) {
        for (i, (value, coordinate)) in self.values.iter_mut().zip(coordinates).enumerate() {
            *value = match &self.domain {
                Domain::Above(floor) => (floor + coordinate.exp()).max(floor.next_up()),
                Domain::Signed(units) => coordinate * units[i % units.len()],
            };
        }
    }

    /// Turns a gradient in the values into one in the coordinates, with the prior added to it.
    /// Returns the prior's penalty.
    pub(crate) fn pull_back(&self, by_value: &[f64], start: &[f64], out: &mut [f64]) -> f64 {
        let prior = self.prior.unwrap_or(Prior::Flat);
        let mut total = 0.0;
        for (i, slope) in out.iter_mut().enumerate() {
            let (penalty, penalty_slope) = prior.value_penalty(self.values[i]);
            let stretch = match &self.domain {
                Domain::Above(floor) => self.values[i] - floor,
                Domain::Signed(units) => units[i % units.len()],
            };
            total += penalty;
            *slope = (by_value[i] + penalty_slope) * stretch;
        }
        let moves: Vec<f64> = self.coordinates().zip(start).map(|(now, was)| now - was).collect();
        total + prior.move_penalty(&moves, out)
    }
}

impl From<Vec<f64>> for Param {
    fn from(values: Vec<f64>) -> Self {
        Self { values, ..Self::default() }
    }
}

impl From<f64> for Param {
    fn from(value: f64) -> Self {
        vec![value].into()
    }
}

impl<const N: usize> From<[f64; N]> for Param {
    fn from(values: [f64; N]) -> Self {
        values.to_vec().into()
    }
}

impl From<ArrayView1<'_, f64>> for Param {
    fn from(values: ArrayView1<'_, f64>) -> Self {
        values.to_vec().into()
    }
}

/// What kernels and means share: hyperparameters that can be listed, started and checked.
pub trait Parameterized: Send + Sync {
    /// The hyperparameters. Gradients list their values in this order.
    fn params(&self) -> Vec<&Param> {
        Vec::new()
    }

    /// The same hyperparameters, in the same order.
    fn params_mut(&mut self) -> Vec<&mut Param> {
        Vec::new()
    }

    /// Chooses the values that were left to the data.
    fn initialize(&mut self, _sample: Sample<'_>) {}

    /// Checks that the hyperparameters are valid and suit `inputs`. It runs before any
    /// evaluation, so evaluation may rely on it.
    fn check(&self, _inputs: ArrayView2<'_, f64>) -> Result<()> {
        self.params()
            .iter()
            .try_for_each(|param| param.check("hyperparameter values", param.values.len().max(1)))
    }

    /// The number of values in all the hyperparameters, fixed or not.
    fn value_count(&self) -> usize {
        self.params().iter().map(|param| param.values.len()).sum()
    }
}
