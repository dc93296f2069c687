//! Runs of a reaction, and the matrices that they make.

use std::collections::{BTreeMap, BTreeSet};

use ndarray::{Array1, Array2};

use super::Solvent;
use crate::Result;
use crate::error::{check, check_at_least, check_at_most, check_count};
use crate::limits::{MAX_RUNS, MAX_SOLVENTS};

/// The solvent and conditions of a reaction.
#[derive(Debug, Clone, PartialEq)]
pub struct Trial {
    /// Each solvent and its fraction of the blend. They add up to one.
    pub solvents: Vec<(Solvent, f64)>,
    /// Any numbers, such as time and temperature, in the same order and units in every trial.
    pub conditions: Vec<f64>,
}

/// A trial and its outcome.
#[derive(Debug, Clone, PartialEq)]
pub struct Run {
    /// What was done.
    pub trial: Trial,
    /// The yield of each product, or what is left of a reactant: all fractions, or all percentages.
    pub yields: Vec<f64>,
}

impl Trial {
    /// A trial in one solvent.
    pub fn new(solvent: Solvent, conditions: impl Into<Vec<f64>>) -> Self {
        Self { solvents: vec![(solvent, 1.0)], conditions: conditions.into() }
    }

    /// A trial in a blend that has the fraction `of_second` of the second solvent.
    pub fn blend(
        [first, second]: [Solvent; 2],
        of_second: f64,
        conditions: impl Into<Vec<f64>>,
    ) -> Self {
        Self {
            solvents: vec![(first, 1.0 - of_second), (second, of_second)],
            conditions: conditions.into(),
        }
    }

    /// The solvents' names, in order.
    pub fn solvent_names(&self) -> String {
        self.solvents.iter().map(|(solvent, _)| solvent.name()).collect::<Vec<_>>().join(" / ")
    }

    /// The solvents that it lists, at any fraction. A ramp from one to another is one system.
    pub(super) fn system(&self) -> BTreeSet<&str> {
        self.solvents.iter().map(|(solvent, _)| &*solvent.key).collect()
    }

    pub(super) fn check(&self, conditions: usize) -> Result<()> {
        check_count("the number of conditions", conditions, self.conditions.len())?;
        self.conditions
            .iter()
            .try_for_each(|&c| check(c.is_finite(), "a condition", "finite", c))?;
        // From the last, which in a pair is the one that the user gave.
        for &(_, fraction) in self.solvents.iter().rev() {
            check(
                (0.0..=1.0).contains(&fraction),
                "a solvent's fraction",
                "from 0 to 1",
                fraction,
            )?;
        }
        let total: f64 = self.solvents.iter().map(|(_, fraction)| fraction).sum();
        check((total - 1.0).abs() < 1e-6, "the sum of the fractions", "1", total)
    }
}

/// Measured yields stray a little outside their range.
const STRAY: f64 = 0.5;

/// Checks every run, and returns what a full yield is: 1, or 100.
pub(super) fn full_yield(runs: &[Run]) -> Result<f64> {
    check_at_least("runs", runs.len(), 4)?;
    check_at_most("runs", runs.len(), MAX_RUNS)?;
    let (conditions, yields) = (runs[0].trial.conditions.len(), runs[0].yields.len());
    check_at_least("yields in a run", yields, 1)?;
    for (index, run) in runs.iter().enumerate() {
        run.check(conditions, yields).map_err(|error| error.at("run", index))?;
    }
    let are_fractions = runs.iter().flat_map(|run| &run.yields).all(|&value| value <= 1.0 + STRAY);
    Ok(if are_fractions { 1.0 } else { 100.0 })
}

impl Run {
    pub(super) fn check(&self, conditions: usize, yields: usize) -> Result<()> {
        self.trial.check(conditions)?;
        check_count("the number of yields", yields, self.yields.len())?;
        self.yields.iter().try_for_each(|&value| {
            let is_plausible = (-STRAY..=1.0 + STRAY).contains(&(value / 100.0));
            check(is_plausible, "a yield", "a fraction or a percentage", value)
        })
    }
}

/// `runs` with each set of identical trials replaced by one that has their mean yields.
pub(super) fn average_repeats<'a>(runs: impl IntoIterator<Item = &'a Run>) -> Vec<Run> {
    let mut repeats = BTreeMap::<_, Vec<&Run>>::new();
    for run in runs {
        let Trial { solvents, conditions } = &run.trial;
        let blend =
            BTreeSet::from_iter(solvents.iter().map(|(s, fraction)| (&s.key, fraction.to_bits())));
        let conditions = Vec::from_iter(conditions.iter().map(|condition| condition.to_bits()));
        repeats.entry((blend, conditions)).or_default().push(run);
    }
    let average = |runs: Vec<&Run>| Run {
        trial: runs[0].trial.clone(),
        yields: (yields(runs.iter().copied()).sum_axis(ndarray::Axis(0)) / runs.len() as f64)
            .to_vec(),
    };
    repeats.into_values().map(average).collect()
}

/// `[run, yield]`
pub(super) fn yields<'a>(runs: impl IntoIterator<Item = &'a Run>) -> Array2<f64> {
    matrix(&runs.into_iter().map(|run| &run.yields[..]).collect::<Vec<_>>())
}

fn matrix(rows: &[&[f64]]) -> Array2<f64> {
    let width = rows.first().map_or(0, |row| row.len());
    Array2::from_shape_fn((rows.len(), width), |(row, column)| rows[row][column])
}

/// Checked trials as matrices.
pub(super) struct Design {
    /// The distinct solvents.
    pub solvents: Vec<Solvent>,
    /// `[trial, solvent]`
    pub fractions: Array2<f64>,
    /// `[trial, condition]`
    pub conditions: Array2<f64>,
}

impl Design {
    pub fn new<'a>(trials: impl IntoIterator<Item = &'a Trial>) -> Result<Self> {
        let trials: Vec<_> = trials.into_iter().collect();
        let listed = trials.iter().flat_map(|trial| &trial.solvents);
        let by_key: BTreeMap<_, _> = listed.map(|(solvent, _)| (&solvent.key, solvent)).collect();
        check_at_most("solvents", by_key.len(), MAX_SOLVENTS)?;
        let solvents: Vec<_> = by_key.into_values().cloned().collect();
        let mut fractions = Array2::zeros((trials.len(), solvents.len()));
        for (row, trial) in trials.iter().enumerate() {
            for (solvent, fraction) in &trial.solvents {
                fractions[[row, solvents.partition_point(|other| other.key < solvent.key)]] +=
                    fraction;
            }
        }
        let conditions =
            matrix(&trials.iter().map(|trial| &trial.conditions[..]).collect::<Vec<_>>());
        Ok(Self { solvents, fractions, conditions })
    }
}

/// A weight for each run, with a mean of one, under which every system counts equally.
pub(super) fn system_weights(runs: &[Run]) -> Array1<f64> {
    let mut sizes = BTreeMap::<_, f64>::new();
    runs.iter().for_each(|run| *sizes.entry(run.trial.system()).or_default() += 1.0);
    let mean_size = runs.len() as f64 / sizes.len() as f64;
    runs.iter().map(|run| mean_size / sizes[&run.trial.system()]).collect()
}
