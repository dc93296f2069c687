//! The solvent table of Larsen et al.

use super::{Covered, Import};
use crate::Result;
use crate::online::Dataset;
use crate::online::codes::codes_in;
use crate::table::Table;

pub(super) const CAS: &str = "CAS Number";

/// Their heading for each of GSK's scores, and ours.
pub(super) const GSK: [(&str, &str); 11] = [
    ("Incineration", "gsk_incineration"),
    ("Recycling", "gsk_recycling"),
    ("Biotreatment", "gsk_biotreatment"),
    ("VOC Emissions", "gsk_voc_emissions"),
    ("Aquatic Impact", "gsk_aquatic_impact"),
    ("Air Impact", "gsk_air_impact"),
    ("Health Hazard", "gsk_health_hazard"),
    ("Exposure Potential", "gsk_exposure_potential"),
    ("Flammability and Explosion", "gsk_flammability_explosion"),
    ("Reactivity and Stability", "gsk_reactivity_stability"),
    ("Life Cycle Analysis", "gsk_life_cycle"),
];

pub(super) fn read<'a>(import: &mut Import<'a>, mut table: Table) -> Result<Covered<'a>> {
    let rows: Vec<_> = table.by_ref().collect::<Result<_>>()?;
    let (cas, name) = (table.column(CAS)?, table.column("Solvent Name")?);
    let labels = table.column("Hazard Labels")?;
    let scores = GSK.map(|(heading, _)| table.numbers(&rows, table.column(heading)?).collect());
    let scores: Vec<Vec<_>> = scores.into_iter().collect::<Result<_>>()?;

    let mut covered = Covered::new();
    for (index, row) in rows.iter().enumerate() {
        let structures = import.register.find(row.cell(cas), row.cell(name));
        let codes = codes_in(row.cell(labels));
        // "No Data" and a blank have no codes either, but are no classification.
        if !codes.is_empty() || row.cell(labels).eq_ignore_ascii_case("Not Hazardous") {
            import.add_codes(Dataset::Larsen, &structures, &codes);
        }
        let own: Vec<_> = scores.iter().map(|column| column[index]).collect();
        import.gsk.extend(structures.iter().map(|&structure| (structure, own.clone())));
        covered.extend(structures);
    }
    Ok(covered)
}
