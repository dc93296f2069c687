//! The EU's two lists: Annex VI of the CLP regulation, and REACH's Candidate List.

use super::{Covered, Import};
use crate::online::Dataset;
use crate::online::codes::{Codes, codes_in};
use crate::table::Table;
use crate::{HazardCode, Result};

pub(super) const CAS: &str = "CAS No";

pub(super) fn read_annex_vi<'a>(import: &mut Import<'a>, table: Table) -> Result<Covered<'a>> {
    let cas = table.column(CAS)?;
    let names = table.column("International Chemical Identification")?;
    // Each of these headings spans several columns, of which the first holds no codes.
    let (classification, labelling) = (table.column("Classification")?, table.column("Labelling")?);
    let code_columns = [classification + 1, labelling + 1, labelling + 2];

    let mut covered = Covered::new();
    for row in table {
        let row = row?;
        let codes: Codes = code_columns.iter().flat_map(|&c| codes_in(row.cell(c))).collect();
        if codes.is_empty() {
            continue;
        }
        let structures = import.register.find(row.cell(cas), row.cell(names));
        import.add_codes(Dataset::ClpAnnexVi, &structures, &codes);
        covered.extend(structures);
    }
    Ok(covered)
}

/// The members of a group follow it in rows of their own, so groups need no care here.
pub(super) fn read_candidate_list<'a>(
    import: &mut Import<'a>,
    table: Table,
) -> Result<Covered<'a>> {
    const GROUNDS: [(&str, u16); 3] = [("57a", 350), ("57b", 340), ("57c", 360)];
    let (cas, names) = (table.column(CAS)?, table.column("Substance name")?);
    let reason = table.column("Reason for inclusion")?;
    for row in table {
        let row = row?;
        let structures = import.register.find(row.cell(cas), row.cell(names));
        let grounds = GROUNDS.iter().filter(|(article, _)| row.cell(reason).contains(article));
        let codes: Codes = grounds.map(|&(_, number)| HazardCode::h(number)).collect();
        if !codes.is_empty() {
            import.add_codes(Dataset::Svhc, &structures, &codes);
        }
        import.candidate_list.extend(structures);
    }
    Ok(import.candidate_list.clone())
}
