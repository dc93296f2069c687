//! The paper's table: twelve properties of 191 solvents, compiled by Spange et al. (2021).
//!
//! The table is not part of this crate. `solv data fetch` downloads it.

use std::path::Path;

use solv_data::table::{Row, Table};
use solv_data::{Catalogue, Property, Reading};
use solv_graph::{Descriptors, Molecule};

use crate::descriptors::named;
use crate::{Record, Result};

/// Moles in a cubic centimetre of the liquid.
pub const MOLAR_DENSITY: &str = "molar_density";
/// `(n² - 1) / (n² + 2)` of the refractive index `n`.
pub const LORENTZ_LORENZ: &str = "lorentz_lorenz";
/// The Hildebrand solubility parameter, in MPa^0.5.
pub const HILDEBRAND: &str = "hildebrand";

/// Our names for the twelve properties, in the paper's order.
pub const PROPERTIES: [&str; 12] = [
    Property::Et30.id(),
    Property::KtAlpha.id(),
    Property::KtBeta.id(),
    Property::KtPi.id(),
    Property::CatalanSa.id(),
    Property::CatalanSb.id(),
    Property::CatalanSp.id(),
    Property::CatalanSdp.id(),
    MOLAR_DENSITY,
    Property::RefractiveIndex.id(),
    LORENTZ_LORENZ,
    HILDEBRAND,
];

const HEADINGS: [&str; 12] =
    ["ET(30)", "α", "β", "π*", "SA", "SB", "SP", "SdP", "N (mol/cm3)", "n", "f(n)", "δ"];
const SMILES: &str = "solvent smiles";

/// Reads the authors' `full_extracted_table.csv`: each solvent's name and record.
///
/// The values stay as published, errors included. Two SMILES hold a second molecule, and there the
/// name decides; one has a stray isotope label, so stereo and labels are dropped.
///
/// # Errors
/// If the file, or any row, cannot be read.
pub fn read(path: impl AsRef<Path>, catalogue: &Catalogue) -> Result<Vec<(String, Record)>> {
    let mut table = Table::open(path, &[SMILES])?;
    let rows: Vec<_> = table.by_ref().collect::<Result<_, _>>()?;
    let (name, smiles) = (table.column("solvent")?, table.column(SMILES)?);
    let solvent = |row: &Row| {
        let by_name = |_| catalogue.resolve_as(row.cell(name), Reading::Name).map(|f| f.molecule);
        let molecule = Molecule::from_smiles(row.cell(smiles)).or_else(by_name);
        let molecule = molecule.map_err(|error| error.in_row(table.file(), row.number))?;
        Ok((row.cell(name).to_owned(), Record::new(molecule.flat())))
    };
    let mut solvents = rows.iter().map(solvent).collect::<Result<Vec<_>>>()?;
    for (heading, property) in HEADINGS.into_iter().zip(PROPERTIES) {
        for (value, (_, record)) in table.numbers(&rows, table.column(heading)?).zip(&mut solvents)
        {
            record.values.extend(value?.map(|value| (property.into(), value)));
        }
    }
    Ok(solvents)
}

/// The unit of one of the [`PROPERTIES`] or of the catalogue's; empty if it has none.
pub fn unit(property: &str) -> &'static str {
    match property {
        MOLAR_DENSITY => "mol/cm³",
        HILDEBRAND => Property::HansenD.unit(),
        _ => property.parse().map_or("", Property::unit),
    }
}

/// Adds those of the paper's properties that follow from a record's density, refractive index and
/// Hansen parameters, so that the catalogue can teach them; and the density, from the molar one.
///
/// ```
/// use solv_sodade::{Record, spange};
///
/// let water = Record::new("O".parse()?).with("density_kg_m3", 998.2);
/// let moles = spange::with_derived_values(water).values[spange::MOLAR_DENSITY];
/// assert!((moles - 0.05541).abs() < 1e-5);
///
/// let water = Record::new("O".parse()?).with(spange::MOLAR_DENSITY, 0.05541);
/// assert!((spange::with_derived_values(water).values["density_kg_m3"] - 998.2).abs() < 0.1);
/// # Ok::<(), solv_sodade::Error>(())
/// ```
pub fn with_derived_values(mut record: Record) -> Record {
    let value = |property: Property| record.values.get(property.id()).copied();
    let molar_mass = || named(&Descriptors::of(&record.molecule), "MolWt");
    let squares = Property::HANSEN.into_iter().map(|part| Some(value(part)?.powi(2)));
    let moles = record.values.get(MOLAR_DENSITY);
    let derived = [
        (Property::Density.id(), moles.map(|moles| 1e3 * moles * molar_mass())),
        (MOLAR_DENSITY, value(Property::Density).map(|density| 1e-3 * density / molar_mass())),
        (LORENTZ_LORENZ, value(Property::RefractiveIndex).map(|n| (n * n - 1.0) / (n * n + 2.0))),
        (HILDEBRAND, squares.sum::<Option<f64>>().map(f64::sqrt)),
    ];
    for (name, value) in derived.into_iter().filter_map(|(name, value)| Some((name, value?))) {
        record.values.entry(name.into()).or_insert(value);
    }
    record
}
