//! The EU's two lists: Annex VI of the CLP regulation, and REACH's Candidate List.

use solv_graph::Molecule;

use super::{Covered, Import};
use crate::online::Dataset;
use crate::online::codes::{Codes, codes_in};
use crate::table::Table;
use crate::{HazardCode, Result};

pub(super) const CAS: &str = "CAS No";

/// An entry of Annex VI that covers compounds by their structure, and has no CAS number.
struct Group {
    index_number: &'static str,
    /// How the element that they all hold begins in SMILES.
    element: &'static str,
    includes: fn(&Molecule) -> bool,
}

/// The groups that are carcinogenic or toxic to reproduction and may hold a neutral molecule.
const GROUPS: [Group; 4] = [
    Group { index_number: "004-002-00-2", element: "[Be", includes: |_| true },
    Group { index_number: "050-008-00-3", element: "[Sn", includes: is_tributyltin },
    Group { index_number: "082-001-00-6", element: "[Pb", includes: |m| !is_lead_alkyl(m) },
    Group { index_number: "082-002-00-1", element: "[Pb", includes: is_lead_alkyl },
];

pub(super) fn read_annex_vi<'a>(import: &mut Import<'a>, table: Table) -> Result<Covered<'a>> {
    let (index_number, cas) = (table.column("Index No")?, table.column(CAS)?);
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
        let mut structures = import.register.find(row.cell(cas), row.cell(names));
        for group in GROUPS.iter().filter(|group| group.index_number == row.cell(index_number)) {
            structures.extend(import.register.structures().filter(|structure| {
                structure.flat_smiles.contains(group.element)
                    && structure.flat_smiles.parse().is_ok_and(|m| (group.includes)(&m))
            }));
        }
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

const CARBON: u8 = 6;

fn is_lead_alkyl(molecule: &Molecule) -> bool {
    const LEAD: u8 = 82;
    let elements = molecule.atomic_numbers();
    let mut bonded = molecule.bonds().into_iter().map(|bond| bond.map(|atom| elements[atom]));
    bonded.any(|pair| pair.contains(&LEAD) && pair.contains(&CARBON))
}

fn is_tributyltin(molecule: &Molecule) -> bool {
    const TIN: u8 = 50;
    let (elements, bonds) = (molecule.atomic_numbers(), molecule.bonds());
    let heavy_neighbours = |atom: usize| -> Vec<usize> {
        let own = bonds.iter().filter(|bond| bond.contains(&atom));
        own.map(|[a, b]| a + b - atom).filter(|&other| elements[other] > 1).collect()
    };
    let starts_butyl = |tin: usize, first: usize| {
        let (mut previous, mut atom) = (tin, first);
        for position in 1..=4 {
            let mut onward = heavy_neighbours(atom);
            onward.retain(|&other| other != previous);
            match onward[..] {
                _ if elements[atom] != CARBON => break,
                [] => return position == 4,
                [next] => (previous, atom) = (atom, next),
                _ => break,
            }
        }
        false
    };
    let butyls = |tin| heavy_neighbours(tin).into_iter().filter(|&c| starts_butyl(tin, c)).count();
    (0..elements.len()).any(|atom| elements[atom] == TIN && butyls(atom) == 3)
}

#[cfg(test)]
mod tests {
    use super::is_tributyltin;

    #[test]
    fn tributyltin_has_three_straight_butyls() {
        let is = |smiles: &str| is_tributyltin(&smiles.parse().unwrap());
        assert!(is("CCCC[Sn](CCCC)(CCCC)Cl"));
        assert!(!is("CCCC[Sn](CCCC)(Cl)Cl"));
        assert!(!is("CCC[Sn](CCC)(CCC)Cl"));
        assert!(!is("CC(C)C[Sn](CCCC)(CCCC)Cl"));
    }
}
