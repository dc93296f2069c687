//! Names and CAS numbers, however they are typed.

use std::collections::HashMap;

use super::Compound;
use crate::{Error, Result, greek};

/// Past this length no name is close enough to suggest, and comparing would only cost time.
const LONGEST_SUGGESTED: usize = 120;

/// From a normalised name or CAS number to the compounds that bear it.
#[derive(Debug, Clone)]
pub(super) struct Index {
    compounds: HashMap<String, Vec<usize>>,
}

impl Index {
    pub(super) fn new(compounds: &[Compound]) -> Self {
        let mut index = HashMap::<_, Vec<_>>::with_capacity(4 * compounds.len());
        for (position, compound) in compounds.iter().enumerate() {
            // A nameless compound goes by its SMILES, in which letter case matters.
            let name = (compound.name != compound.smiles).then_some(&compound.name);
            for name in name.into_iter().chain(&compound.cas).chain(&compound.synonyms) {
                let bearers = index.entry(normalised(name)).or_default();
                if bearers.last() != Some(&position) {
                    bearers.push(position);
                }
            }
        }
        Self { compounds: index }
    }

    pub(super) fn get(&self, name: &str) -> &[usize] {
        self.compounds.get(&normalised(name)).map_or(&[], Vec::as_slice)
    }

    /// Up to three compounds whose names are a slip of the finger from `query`, closest first.
    pub(super) fn close_to(&self, query: &str) -> Vec<usize> {
        let query = normalised(query);
        if query.len() > LONGEST_SUGGESTED {
            return Vec::new();
        }
        let tolerance = 1 + query.len() / 6;
        let letters = |name: &str| name.bytes().fold(0u64, |set, byte| set | 1 << (byte % 64));
        let query_letters = letters(&query);
        let mut close: Vec<_> = (self.compounds.iter())
            .filter(|(name, _)| name.len().abs_diff(query.len()) <= tolerance)
            // One edit brings in at most one new letter, which rules out most names cheaply.
            .filter(|(name, _)| (letters(name) & !query_letters).count_ones() as usize <= tolerance)
            .map(|(name, bearers)| (strsim::osa_distance(name, &query), bearers[0]))
            .filter(|&(distance, _)| distance <= tolerance)
            .collect();
        close.sort_unstable();
        let mut suggestions = Vec::new();
        for (_, compound) in close {
            if suggestions.len() < 3 && !suggestions.contains(&compound) {
                suggestions.push(compound);
            }
        }
        suggestions
    }
}

/// Lower case and single spaces, with Greek letters spelled out and typographic marks made plain.
fn normalised(name: &str) -> String {
    let name = if is_cas_shaped(name) { name.trim_start_matches('0') } else { name };
    let mut plain = String::with_capacity(name.len());
    for word in name.split_whitespace() {
        if !plain.is_empty() && !plain.ends_with([',', '-']) {
            plain.push(' ');
        }
        if word.is_ascii() {
            let start = plain.len();
            plain.push_str(word);
            plain[start..].make_ascii_lowercase();
            continue;
        }
        for character in word.chars().flat_map(char::to_lowercase) {
            match (character, greek::name_of(character)) {
                (_, Some(letter)) => plain.push_str(letter),
                ('‐'..='―' | '−', _) => plain.push('-'),
                ('′' | '’', _) => plain.push('\''),
                _ => plain.push(character),
            }
        }
    }
    plain
}

pub(super) fn is_cas_shaped(text: &str) -> bool {
    let is_digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit());
    let mut lengths = text.split('-').map(|part| is_digits(part).then_some(part.len()));
    matches!(
        [lengths.next(), lengths.next(), lengths.next(), lengths.next()],
        [Some(Some(2..=7)), Some(Some(2)), Some(Some(1)), None]
    )
}

/// Refuses a CAS number that a typing slip or a spreadsheet has altered.
pub(super) fn checked_cas(text: &str) -> Result<String> {
    let mut digits = text.chars().rev().filter_map(|character| character.to_digit(10));
    let check = digits.next();
    if is_cas_shaped(text) && check == Some(digits.zip(1..).map(|(d, n)| d * n).sum::<u32>() % 10) {
        Ok(text.trim_start_matches('0').into())
    } else {
        Err(Error::value(text, "a CAS number with the right check digit"))
    }
}
