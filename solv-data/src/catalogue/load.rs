//! Reading the catalogue's tables, bundled or from a folder.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use solv_graph::Molecule;

use super::{Catalogue, Compound, names, predictions};
use crate::table::{Row, Table};
use crate::{Chem21, Error, Estimate, HazardCode, Hazards, Listing, Origin, Property, Result};

pub(super) const KEY: &str = "inchikey";

pub(super) type Reader = fn(&mut Catalogue, &Rows) -> Result<()>;

/// A table read whole.
pub(super) struct Rows {
    pub table: Table,
    pub rows: Vec<Row>,
}

impl Rows {
    pub(super) fn new(mut table: Table) -> Result<Self> {
        Ok(Self { rows: table.by_ref().collect::<Result<_>>()?, table })
    }

    pub(super) fn numbers(&self, column: usize) -> Result<Vec<Option<f64>>> {
        self.table.numbers(&self.rows, column).collect()
    }

    /// Calls `read` with each row, its index, and the compound that it is about.
    pub(super) fn for_each(
        &self,
        catalogue: &mut Catalogue,
        mut read: impl FnMut(&mut Compound, &Row, usize) -> Result<()>,
    ) -> Result<()> {
        let key = self.table.column(KEY)?;
        self.rows.iter().enumerate().try_for_each(|(index, row)| {
            (catalogue.index_of_key(row.cell(key)))
                .ok_or_else(|| Error::value(row.cell(key), "the key of any compound"))
                .and_then(|compound| read(&mut catalogue.compounds[compound], row, index))
                .map_err(|error| error.in_row(self.table.file(), row.number))
        })
    }

    /// Reads the cell under `heading`, which is empty if there is no such column.
    fn optional(&self, heading: &str) -> Result<impl Fn(&Row) -> &str + use<>> {
        fn reader<F: Fn(&Row) -> &str>(read: F) -> F {
            read
        }
        let column = self.table.optional_column(heading)?;
        Ok(reader(move |row| column.map_or("", |column| row.cell(column))))
    }
}

pub(super) fn bundled() -> Result<Catalogue> {
    macro_rules! embedded {
        ($name:literal) => {
            ($name, &include_bytes!(concat!("../../data/", $name))[..])
        };
    }
    let tables: [(_, Reader); 7] = [
        (embedded!("compounds.csv"), |catalogue, rows| {
            compounds(catalogue, rows, trusted_structure)
        }),
        (embedded!("predictions.csv"), predictions::read),
        (embedded!("measurements.csv"), measurements),
        (embedded!("hazards.csv"), hazards),
        (embedded!("listings.csv"), listings),
        (embedded!("greenness.csv"), greenness),
        (embedded!("scores.csv"), predictions::read_scores),
    ];
    let parse = |&((name, bytes), _): &(_, Reader)| {
        Rows::new(Table::from_reader(name, bytes, &[KEY, "property"])?)
    };
    let parsed: Vec<_> = tables.par_iter().map(parse).collect::<Result<_>>()?;
    let mut catalogue = Catalogue::default();
    for ((_, read), rows) in tables.iter().zip(&parsed) {
        read(&mut catalogue, rows)?;
    }
    share_hazards_among_isomers(&mut catalogue);
    Ok(catalogue)
}

pub(super) fn folder(catalogue: &mut Catalogue, folder: &Path) -> Result<()> {
    let readers: [(_, Reader); 5] = [
        ("compounds", |catalogue, rows| compounds(catalogue, rows, checked_structure)),
        ("measurements", measurements),
        ("hazards", hazards),
        ("listings", listings),
        ("greenness", greenness),
    ];
    let unreadable = |error| Error::file(folder.display(), error);
    let entries = folder.read_dir().map_err(unreadable)?.map(|entry| Ok(entry?.path()));
    let mut paths: Vec<_> = entries.collect::<std::io::Result<_>>().map_err(unreadable)?;
    paths.sort();
    let named = |stem: &'static str| {
        paths
            .iter()
            .filter(move |path| path.file_stem().is_some_and(|s| s.eq_ignore_ascii_case(stem)))
    };
    // Sources differ in strictness, so their unmerged codes are not read, nor silently skipped.
    if named("hazards").count() == 0 && named("hazards_by_source").count() > 0 {
        return Err(Error::file(
            folder.display(),
            "merge `hazards_by_source` into a table `hazards`",
        ));
    }
    if readers.iter().all(|(stem, _)| named(stem).count() == 0) {
        let stems = readers.map(|(stem, _)| stem).join("`, `");
        return Err(Error::file(folder.display(), format!("it has none of the tables `{stems}`")));
    }
    for (stem, read) in readers {
        for path in named(stem) {
            read(catalogue, &Rows::new(Table::open(path, &[KEY])?)?)?;
        }
    }
    share_hazards_among_isomers(catalogue);
    catalogue.names.take();
    Ok(())
}

/// The bundled SMILES are canonical, as a test checks, so only those with stereo need parsing.
fn trusted_structure(smiles: &str) -> Result<Compound> {
    if smiles.contains(['/', '\\']) {
        checked_structure(smiles)
    } else {
        Ok(Compound::bare(smiles, smiles))
    }
}

fn checked_structure(smiles: &str) -> Result<Compound> {
    let molecule = Molecule::from_smiles(smiles)?;
    Ok(Compound::bare(molecule.smiles(), molecule.flat().smiles()))
}

fn compounds(
    catalogue: &mut Catalogue,
    Rows { table, rows }: &Rows,
    structure: fn(&str) -> Result<Compound>,
) -> Result<()> {
    let [key, smiles] = [table.column(KEY)?, table.column("smiles")?];
    let [name, cas, synonyms] = ["name", "cas", "synonyms"].map(|h| table.optional_column(h));
    let [name, cas, synonyms] = [name?, cas?, synonyms?];
    let read = |row: &Row| {
        let text = |column: Option<usize>| column.map(|c| row.cell(c)).filter(|t| !t.is_empty());
        let bare = structure(row.cell(smiles))?;
        Ok(Compound {
            key: text(Some(key)).ok_or_else(|| Error::value("", "a key"))?.to_uppercase(),
            name: text(name).map_or(bare.name.clone(), String::from),
            cas: text(cas).map(names::checked_cas).transpose()?,
            synonyms: split(text(synonyms).unwrap_or_default()).map(String::from).collect(),
            ..bare
        })
    };
    let read: Vec<Result<_>> = rows.par_iter().map(read).collect();
    catalogue.compounds.reserve(rows.len());
    read.into_iter().zip(rows).try_for_each(|(compound, row)| {
        compound.and_then(|new| add(catalogue, new)).map_err(|e| e.in_row(table.file(), row.number))
    })
}

/// Adds a compound, or only its key and names if the structure is there already.
fn add(catalogue: &mut Catalogue, new: Compound) -> Result<()> {
    let isomers = catalogue.by_flat_smiles.entry(new.flat_smiles.clone()).or_default();
    let same = isomers.iter().copied().find(|&n| catalogue.compounds[n].smiles == new.smiles);
    let index = same.unwrap_or(catalogue.compounds.len());
    let keyed = *catalogue.by_key.entry(new.key.clone()).or_insert(index);
    if keyed != index {
        let owner = &catalogue.compounds[keyed].name;
        return Err(Error::value(&new.key, format!("free: it is the key of {owner}")));
    }
    if let Some(held) = catalogue.compounds.get_mut(index) {
        let name = (new.name != new.smiles).then_some(new.name);
        held.synonyms.extend(name.into_iter().chain(new.cas).chain(new.synonyms));
    } else {
        isomers.push(index);
        catalogue.compounds.push(new);
    }
    Ok(())
}

fn measurements(catalogue: &mut Catalogue, rows: &Rows) -> Result<()> {
    measurements_replacing(catalogue, rows, |_| true)
}

pub(super) fn measurements_replacing(
    catalogue: &mut Catalogue,
    rows: &Rows,
    may_replace: fn(&Estimate) -> bool,
) -> Result<()> {
    let (property, source) = (rows.table.column("property")?, rows.optional("source")?);
    let values = rows.numbers(rows.table.column("value")?)?;
    let temperatures = rows.table.optional_column("temperature_k")?;
    let temperatures = temperatures.map(|column| rows.numbers(column)).transpose()?;
    let mut sources = HashMap::<String, Arc<str>>::new();
    let mut seen = BTreeMap::new();
    rows.for_each(catalogue, |compound, row, index| {
        let property: Property = row.cell(property).parse()?;
        let Some(value) = values[index] else { return Ok(()) };
        let sd = property.measurement_sd(value);
        if value < property.minimum() - 3.0 * sd {
            return Err(Error::value(&value.to_string(), format!("a possible {property}")));
        }
        let pair = (std::ptr::from_ref(compound).addr(), property);
        if let Some((other, _)) = seen.insert(pair, (row.number, value)).filter(|s| s.1 != value) {
            return Err(Error::Layout(format!("row {other} gives another {property}; keep one")));
        }
        let source = Some(source(row)).filter(|id| !id.is_empty()).unwrap_or(rows.table.file());
        let source = match sources.get(source) {
            Some(shared) => shared.clone(),
            None => sources.entry(source.into()).or_insert(source.into()).clone(),
        };
        let temperature_k = temperatures.as_ref().and_then(|column| column[index]);
        let origin = Origin::Measured { source, temperature_k };
        if compound.profile.get(property).is_none_or(may_replace) {
            compound.profile.insert(property, Estimate { value, sd, origin });
        }
        Ok(())
    })
}

pub(super) fn hazards(catalogue: &mut Catalogue, rows: &Rows) -> Result<()> {
    let codes = rows.table.column("h_codes")?;
    let (complete, source) = (rows.optional("complete")?, rows.optional("source")?);
    rows.for_each(catalogue, |Compound { hazards, .. }, row, _| {
        let is_complete = match complete(row).to_lowercase().as_str() {
            "true" | "yes" | "1" => true,
            "false" | "no" | "0" | "" => false,
            other => return Err(Error::value(other, "`true` or `false`")),
        };
        hazards.add_codes(HazardCode::parse_list(row.cell(codes))?, is_complete);
        credit(hazards, source(row));
        Ok(())
    })
}

pub(super) fn listings(catalogue: &mut Catalogue, rows: &Rows) -> Result<()> {
    let [list, value] = [rows.table.column("list")?, rows.table.column("value")?];
    let source = rows.optional("source")?;
    rows.for_each(catalogue, |Compound { hazards, .. }, row, _| {
        let listing = Listing::parse(row.cell(list), row.cell(value))?;
        if listing == Listing::EuCmr {
            hazards.add_codes(HazardCode::parse_list(row.cell(value))?, false);
        }
        hazards.add_listing(listing);
        credit(hazards, source(row));
        Ok(())
    })
}

pub(super) fn greenness(catalogue: &mut Catalogue, rows: &Rows) -> Result<()> {
    let chem21 = |name| rows.optional(&format!("chem21_{name}"));
    let (discussed, default) = (chem21("ranking_discussed")?, chem21("ranking_default")?);
    let (safety, health, environment) =
        (chem21("safety")?, chem21("health")?, chem21("environment")?);
    let sources = [chem21("source")?, rows.optional("gsk_source")?];
    let gsk: Vec<_> = (rows.table.headings().map(str::to_lowercase).enumerate())
        .filter_map(|(column, heading)| Some((column, heading.strip_prefix("gsk_")?.to_owned())))
        .filter(|(_, category)| category != "source")
        .collect();
    let score = |text: &str| match text.parse() {
        Ok(score @ 1..=10) => Ok(Some(score)),
        _ if text.is_empty() => Ok(None),
        _ => Err(Error::value(text, "a whole score from 1 to 10")),
    };
    rows.for_each(catalogue, |Compound { hazards, .. }, row, _| {
        if let Some(rank) = [discussed(row), default(row)].iter().find(|rank| !rank.is_empty()) {
            hazards.add_chem21(Chem21 {
                rank: rank.parse()?,
                safety: score(safety(row))?,
                health: score(health(row))?,
                environment: score(environment(row))?,
            });
        }
        for (column, category) in &gsk {
            if let Some(score) = score(row.cell(*column))? {
                hazards.add_gsk(category, score);
            }
        }
        sources.iter().for_each(|source| credit(hazards, source(row)));
        Ok(())
    })
}

pub(super) fn share_hazards_among_isomers(catalogue: &mut Catalogue) {
    for isomers in catalogue.by_flat_smiles.values().filter(|isomers| isomers.len() > 1) {
        let mut shared = Hazards::default();
        isomers.iter().for_each(|&index| shared.merge(&catalogue.compounds[index].hazards));
        isomers.iter().for_each(|&index| catalogue.compounds[index].hazards = shared.clone());
    }
}

fn credit(hazards: &mut Hazards, sources: &str) {
    split(sources).for_each(|source| hazards.add_source(source));
}

pub(super) fn split(list: &str) -> impl Iterator<Item = &str> {
    list.split('|').map(str::trim).filter(|item| !item.is_empty())
}
