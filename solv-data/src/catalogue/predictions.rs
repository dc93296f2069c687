//! The predictions that fill the gaps between measurements, and the table that stores them.

use std::io::Write;

use rayon::prelude::*;

use super::load::{KEY, Rows, split};
use super::{Catalogue, Compound};
use crate::table::{Cell, Format, Writer};
use crate::{Error, Estimate, Molecule, Origin, Predictor, Property, Result};

/// The column that lists the properties predicted outside their model's domain.
const EXTRAPOLATED: &str = "extrapolated";
/// The column that lists those set by a rule.
const RULE: &str = "rule";
/// Molecules given to a predictor at a time, to bound its memory.
const BATCH: usize = 2048;

impl Catalogue {
    /// Asks `predictor` about every compound that lacks one of `properties`, and fills the gaps.
    ///
    /// A compound that it cannot predict keeps its gaps, and its error is returned.
    pub fn predict_missing(
        &mut self,
        properties: &[Property],
        predictor: &dyn Predictor,
    ) -> Vec<Error> {
        let mut incomplete: Vec<_> = (self.compounds.iter_mut())
            .filter(|compound| properties.iter().any(|&p| compound.profile.get(p).is_none()))
            .collect();
        let mut failures = Vec::new();
        for batch in incomplete.chunks_mut(BATCH) {
            let molecules: Result<Vec<_>> = batch.par_iter().map(|c| c.molecule()).collect();
            let profiles = molecules.map_or_else(|e| vec![Err(e)], |all| predictor.predict(&all));
            for (compound, profile) in batch.iter_mut().zip(profiles) {
                match profile {
                    Ok(mut profile) => {
                        profile.extend(std::mem::take(&mut compound.profile));
                        compound.profile = profile;
                    }
                    Err(error) => failures.push(error),
                }
            }
        }
        failures
    }

    /// For each molecule, its entry if it has one, or else one made from `predictor`'s estimates and
    /// the hazards of any stereoisomer. `predictor` is not called if all are catalogued.
    pub fn describe_all(
        &self,
        molecules: &[Molecule],
        predictor: &dyn Predictor,
    ) -> Vec<Result<Compound>> {
        let new: Vec<_> =
            molecules.iter().filter(|molecule| self.get(molecule).is_none()).cloned().collect();
        let mut profiles = new.chunks(BATCH).flat_map(|batch| predictor.predict(batch));
        let describe = |molecule| match self.get(molecule) {
            Some(compound) => Ok(compound.clone()),
            None => Ok(Compound {
                profile: profiles.next().ok_or_else(no_answer)??,
                hazards: self.hazards_of(molecule),
                ..Compound::bare(molecule.smiles(), molecule.flat().smiles())
            }),
        };
        molecules.iter().map(describe).collect()
    }

    /// [`Catalogue::describe_all`] for one molecule.
    pub fn describe(&self, molecule: &Molecule, predictor: &dyn Predictor) -> Result<Compound> {
        self.describe_all(std::slice::from_ref(molecule), predictor).pop().ok_or_else(no_answer)?
    }

    /// The catalogue with its measurements and hazards alone.
    pub fn without_predictions(mut self) -> Self {
        for compound in &mut self.compounds {
            let estimates = std::mem::take(&mut compound.profile).into_iter();
            compound.profile = estimates.filter(|(_, estimate)| estimate.is_measured()).collect();
        }
        self
    }

    /// Writes the predictions of `properties` as this crate's `data/predictions.csv` holds them.
    pub fn write_predictions(
        &self,
        properties: &[Property],
        target: impl Write,
    ) -> std::io::Result<()> {
        let columns = properties.iter().flat_map(|p| [p.to_string(), format!("{p}_sd")]);
        let headings =
            [KEY.into()].into_iter().chain(columns).chain([EXTRAPOLATED.into(), RULE.into()]);
        let mut table = Writer::new(target, Format::Csv, headings.collect())?;
        for compound in &self.compounds {
            let predicted = |p: Property| compound.profile.get(p).filter(|e| !e.is_measured());
            let mut cells = vec![Cell::from(&compound.key)];
            for &property in properties {
                cells.extend(match predicted(property) {
                    Some(estimate) => [estimate.value, estimate.sd].map(|x| stored(property, x)),
                    None => [Cell::Empty, Cell::Empty],
                });
            }
            for origin in [Origin::Predicted { in_domain: false }, Origin::Rule] {
                let has_it = |&&p: &&Property| predicted(p).is_some_and(|e| e.origin == origin);
                let ids: Vec<_> = properties.iter().filter(has_it).map(|p| p.id()).collect();
                cells.push(ids.join("|").into());
            }
            table.row(cells)?;
        }
        table.finish().map(drop)
    }
}

fn no_answer() -> Error {
    Error::Prediction("no answer was given".into())
}

/// Rounds to about a thousandth of a measurement's uncertainty, which keeps the table small.
fn stored(property: Property, value: f64) -> Cell {
    let decimals = (3.0 - property.measurement_sd(1.0).log10().ceil()).max(0.0);
    let scale = 10f64.powf(decimals);
    Cell::Number((value * scale).round() / scale, decimals as usize)
}

pub(super) fn read(catalogue: &mut Catalogue, rows: &Rows) -> Result<()> {
    let mut columns = Vec::new();
    for (column, heading) in rows.table.headings().enumerate() {
        if let Ok(property) = heading.parse::<Property>() {
            let sd = rows.table.column(&format!("{property}_sd"))?;
            columns.push((property, rows.numbers(column)?, rows.numbers(sd)?));
        }
    }
    let (extrapolated, rule) = (rows.table.column(EXTRAPOLATED)?, rows.table.column(RULE)?);
    rows.for_each(catalogue, |compound, row, index| {
        for (property, values, sds) in &columns {
            if let Some((value, sd)) = values[index].zip(sds[index]) {
                let is_in = |column| split(row.cell(column)).any(|id| id == property.id());
                let predicted = Origin::Predicted { in_domain: !is_in(extrapolated) };
                let origin = if is_in(rule) { Origin::Rule } else { predicted };
                compound.profile.insert(*property, Estimate { value, sd, origin });
            }
        }
        Ok(())
    })
}

pub(super) fn read_scores(catalogue: &mut Catalogue, rows: &Rows) -> Result<()> {
    let property = rows.table.column("property")?;
    for (row, score) in rows.rows.iter().zip(rows.numbers(rows.table.column("r2")?)?) {
        let property = row.cell(property).parse()?;
        catalogue.r_squared.extend(score.map(|score| (property, score)));
    }
    Ok(())
}
