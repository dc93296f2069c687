//! Which of the catalogue's structures an entry in an official list is about.
//!
//! The lists give no structures, and each stereoisomer and mixture of them has a CAS number of its
//! own. So where a number is not the catalogue's, the entry's names are tried without their stereo.

use std::collections::HashMap;

use super::Covered;
use crate::Catalogue;

/// A CAS number in the catalogue, and those of the same constitution that no name leads to.
const OTHER_NUMBERS: [(&str, &[&str]); 15] = [
    ("76-49-3", &["125-12-2"]),                  // bornyl acetate
    ("106-89-8", &["51594-55-9", "67843-74-7"]), // epichlorohydrin
    ("110-57-6", &["764-41-0"]),                 // 1,4-dichlorobut-2-ene
    ("138-86-3", &["5989-27-5", "5989-54-8"]),   // limonene
    ("156-59-2", &["540-59-0"]),                 // 1,2-dichloroethene
    ("556-52-5", &["57044-25-4"]),               // glycidol
    ("1490-04-6", &["89-78-1", "2216-51-5"]),    // menthol
    ("6069-98-3", &["99-82-1"]),                 // p-menthane
    ("13078-04-1", &["494-52-0"]),               // anabasine
    ("16409-44-2", &["105-87-3"]),               // geranyl acetate
    ("17639-93-9", &["73246-45-4"]),             // methyl 2-chloropropanoate
    ("22564-99-4", &["78-70-6"]),                // linalool
    ("51218-45-2", &["87392-12-9"]),             // metolachlor
    ("67329-04-8", &["42509-80-8"]),             // isazofos
    ("79241-46-6", &["69806-50-4"]),             // fluazifop-butyl
];

/// All the stereoisomers of one constitution, which share a hazard record.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Structure<'a> {
    /// The key of the first of them.
    pub key: &'a str,
    pub flat_smiles: &'a str,
}

pub(super) struct Register<'a> {
    by_flat_smiles: HashMap<&'a str, Structure<'a>>,
    by_cas: HashMap<&'a str, Covered<'a>>,
    by_skeleton: HashMap<String, Covered<'a>>,
}

impl<'a> Register<'a> {
    pub(super) fn new(catalogue: &'a Catalogue) -> Self {
        let mut by_flat_smiles = HashMap::new();
        let mut by_cas = HashMap::<_, Covered>::new();
        let mut by_skeleton = HashMap::<_, Covered>::new();
        for compound in catalogue.compounds() {
            let first = Structure { key: compound.key(), flat_smiles: compound.flat_smiles() };
            let structure = *by_flat_smiles.entry(first.flat_smiles).or_insert(first);
            if let Some(cas) = compound.cas() {
                by_cas.entry(cas).or_default().insert(structure);
            }
            for name in compound.synonyms().iter().map(String::as_str).chain([compound.name()]) {
                by_skeleton.entry(skeleton(name)).or_default().insert(structure);
            }
        }
        for (cas, others) in OTHER_NUMBERS {
            let structures = by_cas.get(cas).cloned().unwrap_or_default();
            others.iter().for_each(|other| by_cas.entry(other).or_default().extend(&structures));
        }
        Self { by_flat_smiles, by_cas, by_skeleton }
    }

    pub(super) fn with_flat_smiles(&self, flat_smiles: &str) -> Option<Structure<'a>> {
        self.by_flat_smiles.get(flat_smiles).copied()
    }

    /// The structures of an entry, whose cells may each list several numbers or names.
    pub(super) fn find(&self, numbers: &str, names: &str) -> Covered<'a> {
        let (mut found, mut lacks_one) = (Covered::new(), false);
        for number in cas_numbers(numbers) {
            match self.by_cas.get(number) {
                Some(structures) => found.extend(structures),
                None => lacks_one = true,
            }
        }
        // The parts of a mixture are listed like synonyms, but its hazards are not theirs.
        let names = names.to_lowercase();
        let is_mixture = ["reaction", "mixture", "complex"].iter().any(|word| names.contains(word));
        if lacks_one && !is_mixture {
            let named = names.split([';', '\n']).map(without_footnote);
            let named = named.filter_map(|name| self.by_skeleton.get(&skeleton(name)));
            found.extend(named.filter(|structures| structures.len() == 1).flatten());
        }
        found
    }
}

pub(super) fn cas_numbers(cell: &str) -> impl Iterator<Item = &str> {
    let words = cell.split(|c: char| !c.is_ascii_digit() && c != '-');
    words.filter(|word| word.split('-').filter(|part| !part.is_empty()).count() == 3)
}

/// Annex VI ties each name of a group to its number with a mark such as `[2]`.
fn without_footnote(name: &str) -> &str {
    let mark = name.trim().strip_suffix(']').and_then(|name| name.rsplit_once('['));
    mark.filter(|(_, number)| number.parse::<u8>().is_ok()).map_or(name, |(name, _)| name)
}

/// A name without its stereo descriptors and with its locants moved to the end, so that
/// `trans-1,4-dichloro-2-butene` and `1,4-dichlorobut-2-ene` agree.
fn skeleton(name: &str) -> String {
    const PREFIXES: [&str; 8] = ["cis", "trans", "endo", "exo", "meso", "d", "l", "dl"];
    let (mut letters, mut locants) = (String::new(), String::new());
    let name = without_bracketed_stereo(&name.trim().to_lowercase());
    for part in name.split_inclusive(['-', ',', ' ', '(', '[']) {
        let word = part.trim_end_matches(['-', ',']);
        if word.len() < part.len() && PREFIXES.contains(&word) {
            continue;
        }
        if word.starts_with(|c: char| c.is_ascii_digit()) {
            locants.extend([",", word]);
        } else {
            letters.push_str(word);
        }
    }
    letters + &locants
}

/// Drops `(E)-`, `(1R,2S)-`, `(±)-` and the like.
fn without_bracketed_stereo(name: &str) -> String {
    let is_stereo = |c: char| c.is_ascii_digit() || "ezrs,*+-±/".contains(c);
    let kept = name.split_inclusive(")-").map(|piece| {
        match piece.strip_suffix(")-").and_then(|piece| piece.rsplit_once('(')) {
            Some((before, inside)) if inside.chars().all(is_stereo) => before,
            _ => piece,
        }
    });
    kept.collect()
}

#[cfg(test)]
mod tests {
    use super::skeleton;

    #[test]
    fn stereoisomers_share_a_skeleton() {
        for (a, b) in [
            ("trans-1,4-Dichloro-2-butene", "1,4-dichlorobut-2-ene"),
            ("(2E,4E)-hexa-2,4-dienal", "2,4-Hexadienal"),
            ("methyl (S)-2-chloropropanoate", "Methyl 2-chloropropanoate"),
            ("L-(+)-lactic acid", "lactic acid"),
        ] {
            assert_eq!(skeleton(a), skeleton(b));
        }
    }

    #[test]
    fn other_isomers_do_not() {
        for (a, b) in [
            ("s-butyl acetate", "butyl acetate"),
            ("2-methyl-1-butanol", "1-methyl-2-butanol"),
            ("methyl phenylacetate", "methylphenyl acetate"),
            ("(chloromethyl)benzene", "chloro(methyl)benzene"),
            ("1,12-dodecanediol", "11,2-dodecanediol"),
        ] {
            assert_ne!(skeleton(a), skeleton(b));
        }
    }
}
