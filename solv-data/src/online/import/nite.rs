//! Japan's classifications, which give a category for each hazard class rather than codes.

use std::collections::BTreeMap;

use super::identity::cas_numbers;
use super::{Covered, Import};
use crate::online::Dataset;
use crate::online::codes::Codes;
use crate::table::{Row, Table};
use crate::{Error, HazardCode, Result};

pub(super) const CAS: &str = "CAS";

/// The GHS statement for each category of a class. The first category that begins the one given
/// applies, so `1` covers `1A`. Zero is a category that has no statement.
type Statements = &'static [(&'static str, u16)];

const INHALATION: Statements = &[("1", 330), ("2", 330), ("3", 331), ("4", 332), ("5", 333)];
const OXIDISING: Statements = &[("1", 271), ("2", 272), ("3", 272)];
const REACTIVE: Statements =
    &[("A", 240), ("B", 241), ("C", 242), ("D", 242), ("E", 242), ("F", 242), ("G", 0)];

/// How each class's heading begins.
const CLASSES: [(&str, Statements); 35] = [
    ("Explosives", &[("1.1", 201), ("1.2", 202), ("1.3", 203), ("1.4", 204), ("1.5", 205)]),
    ("Flammable gases", &[("1", 220), ("2", 221), ("A", 230), ("B", 231)]),
    ("Aerosols", &[("1", 222), ("2", 223), ("3", 229)]),
    ("Oxidizing gases", &[("1", 270)]),
    ("Gases under pressure", &[]),
    ("Flammable liquids", &[("1", 224), ("2", 225), ("3", 226), ("4", 227)]),
    ("Flammable solids", &[("1", 228), ("2", 228)]),
    ("Self-reactive", REACTIVE),
    ("Pyrophoric liquids", &[("1", 250)]),
    ("Pyrophoric solids", &[("1", 250)]),
    ("Self-heating", &[("1", 251), ("2", 252)]),
    ("Substances and mixtures which, in contact with water", &[("1", 260), ("2", 261), ("3", 261)]),
    ("Oxidizing liquids", OXIDISING),
    ("Oxidizing solids", OXIDISING),
    ("Organic peroxides", REACTIVE),
    ("Corrosive to metals", &[("1", 290)]),
    ("Desensitized explosives", &[("1", 206), ("2", 207), ("3", 207), ("4", 208)]),
    ("Acute toxicity （Oral", &[("1", 300), ("2", 300), ("3", 301), ("4", 302), ("5", 303)]),
    ("Acute toxicity （Dermal", &[("1", 310), ("2", 310), ("3", 311), ("4", 312), ("5", 313)]),
    ("Acute toxicity （Inhalation: Gases", INHALATION),
    ("Acute toxicity （Inhalation: Vapours", INHALATION),
    ("Acute toxicity （Inhalation: Dusts", INHALATION),
    ("Skin corrosion", &[("1", 314), ("2", 315), ("3", 316)]),
    ("Serious eye damage", &[("1", 318), ("2B", 320), ("2", 319)]),
    ("Respiratory sensitization", &[("1", 334)]),
    ("Skin sensitization", &[("1", 317)]),
    ("Germ cell mutagenicity", &[("1", 340), ("2", 341)]),
    ("Carcinogenicity", &[("1", 350), ("2", 351)]),
    ("Reproductive toxicity", &[("1", 360), ("2", 361)]),
    ("Specific target organ toxicity - Single", &[("1", 370), ("2", 371), ("3", 0)]),
    ("Specific target organ toxicity - Repeated", &[("1", 372), ("2", 373)]),
    ("Aspiration hazard", &[("1", 304), ("2", 305)]),
    ("Hazardous to the aquatic environment （Acute", &[("1", 400), ("2", 401), ("3", 402)]),
    (
        "Hazardous to the aquatic environment （Long",
        &[("1", 410), ("2", 411), ("3", 412), ("4", 413)],
    ),
    ("Hazardous to the ozone layer", &[("1", 420)]),
];

/// Findings given in words, with the class in which they count.
const PHRASES: [(&str, &str, u16); 7] = [
    ("Explosives", "unstable explosive", 200),
    ("Gases under pressure", "liquefied gas", 280),
    ("Gases under pressure", "compressed gas", 280),
    ("Gases under pressure", "dissolved gas", 280),
    ("Reproductive toxicity", "lactation", 362),
    ("Specific target organ toxicity - Single", "respiratory tract irritation", 335),
    ("Specific target organ toxicity - Single", "narcotic", 336),
];

pub(super) fn read<'a>(import: &mut Import<'a>, mut table: Table) -> Result<Covered<'a>> {
    let mut rows: Vec<Row> = table.by_ref().collect::<Result<_>>()?;
    let (cas, name, year) =
        (table.column(CAS)?, table.column("Substance Name")?, table.column("FY")?);
    let columns = CLASSES.map(|(class, _)| {
        let column = table.headings().position(|heading| heading.starts_with(class));
        column.ok_or_else(|| Error::file(table.file(), format!("there is no column `{class}`")))
    });
    let columns: Vec<_> = columns.into_iter().collect::<Result<_>>()?;

    // A revision replaces the verdict in the classes that it assessed, and marks the others.
    rows.sort_by(|a, b| a.cell(year).cmp(b.cell(year)));
    let mut substances = BTreeMap::<_, (Covered, [Codes; CLASSES.len()])>::new();
    for row in &rows {
        let Some(number) = cas_numbers(row.cell(cas)).next() else { continue };
        let (structures, verdicts) = (substances.entry(number))
            .or_insert_with(|| (Covered::new(), std::array::from_fn(|_| Codes::new())));
        // Later names may be fragments, such as the bare "Acetamide" of a herbicide.
        let first_name = row.cell(name).split(';').next().unwrap_or_default();
        structures.extend(import.register.find(number, first_name));
        for ((verdict, &column), class) in verdicts.iter_mut().zip(&columns).zip(CLASSES) {
            if !matches!(row.cell(column), "" | "-" | "*") {
                *verdict = statements(class, row.cell(column))
                    .map_err(|error| error.in_row(table.file(), row.number))?;
            }
        }
    }

    let mut covered = Covered::new();
    for (structures, verdicts) in substances.into_values() {
        let codes: Codes = verdicts.into_iter().flatten().collect();
        // Most classes of most substances read "classification not possible", which is no record.
        if !codes.is_empty() {
            import.add_codes(Dataset::Nite, &structures, &codes);
            covered.extend(structures);
        }
    }
    Ok(covered)
}

/// The codes for one cell, which may give several categories, for several organs or forms.
/// Of a range such as `Category 2-3`, the first and graver end counts.
fn statements((class, categories): (&str, Statements), cell: &str) -> Result<Codes> {
    let mut numbers = Vec::new();
    for marker in ["Category ", "Type ", "Division "] {
        for given in cell.split(marker).skip(1) {
            let known = categories.iter().find(|(category, _)| given.starts_with(category));
            numbers.push(
                known.ok_or_else(|| Error::value(cell, format!("a category of `{class}`")))?.1,
            );
        }
    }
    let words = cell.to_lowercase();
    let phrases = PHRASES.iter().filter(|(of, phrase, _)| *of == class && words.contains(phrase));
    numbers.extend(phrases.map(|&(.., number)| number));
    Ok(numbers.into_iter().filter(|&number| number > 0).map(HazardCode::h).collect())
}
