//! The solvatochromic parameters compiled by Spange et al.

use super::{Covered, Import};
use crate::table::{Row, Table};
use crate::{Molecule, Property, Reading, Result};

pub(super) const SMILES: &str = "solvent smiles";

const COLUMNS: [(&str, Property); 8] = [
    ("ET(30)", Property::Et30),
    ("α", Property::KtAlpha),
    ("β", Property::KtBeta),
    ("π*", Property::KtPi),
    ("SA", Property::CatalanSa),
    ("SB", Property::CatalanSb),
    ("SP", Property::CatalanSp),
    ("SdP", Property::CatalanSdp),
];

pub(super) fn read<'a>(import: &mut Import<'a>, mut table: Table) -> Result<Covered<'a>> {
    let rows: Vec<_> = table.by_ref().collect::<Result<_>>()?;
    let (smiles, name) = (table.column(SMILES)?, table.column("solvent")?);
    // One SMILES has a stray isotope label. Two hold a second molecule, and there the name decides.
    let catalogue = import.catalogue;
    let find = |row: &Row| match row.cell(smiles).parse::<Molecule>() {
        Ok(molecule) => catalogue.get(&molecule).or_else(|| catalogue.get(&molecule.flat())),
        Err(_) => None,
    };
    let named = |row: &Row| catalogue.resolve_as(row.cell(name), Reading::Name).ok()?.compound;
    let compounds: Vec<_> = rows.iter().map(|row| find(row).or_else(|| named(row))).collect();

    for (heading, property) in COLUMNS {
        for (value, compound) in table.numbers(&rows, table.column(heading)?).zip(&compounds) {
            if let Some((value, compound)) = value?.zip(*compound)
                && compound.profile().measured(property).is_none()
            {
                // Ring isomers share an entry, which takes the first of their values.
                import.measurements.entry((compound.key(), property)).or_insert(value);
            }
        }
    }
    let compounds = compounds.into_iter().flatten();
    Ok(compounds.filter_map(|c| import.register.with_flat_smiles(c.flat_smiles())).collect())
}
