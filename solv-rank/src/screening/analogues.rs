//! Close relatives of severely hazardous compounds.

use rayon::prelude::*;
use solv_data::{Catalogue, Compound};
use solv_graph::{Featurizer, MorganCounts};

use super::{HazardPolicy, Reason};

/// N,N-Dimethylpropanamide is this much like DMAc, and more.
const MIN_SIMILARITY: f64 = 0.5;

/// A severely hazardous compound that another closely resembles.
#[derive(Debug, Clone)]
pub struct Analogue<'a> {
    /// The hazardous compound.
    pub of: &'a Compound,
    /// Its first severe hazard.
    pub reason: Reason,
    /// The min/max Tanimoto similarity of the two Morgan count fingerprints of radius 1.
    pub similarity: f64,
}

/// The catalogue's [severely hazardous](HazardPolicy) compounds, for finding their analogues.
///
/// A resemblance is a reason for caution, and the lack of one is no sign of safety.
pub struct Analogues<'a> {
    severe: Vec<(&'a Compound, Reason, Fingerprint)>,
}

/// Each environment that occurs, and how often.
type Fingerprint = Vec<(usize, f64)>;

impl<'a> Analogues<'a> {
    /// Fingerprints the hazardous compounds, which takes some tens of milliseconds.
    pub fn new(catalogue: &'a Catalogue) -> Self {
        let policy = HazardPolicy::default();
        let entry = |compound: &'a Compound| {
            Some((compound, policy.objections(compound.hazards()).next()?, fingerprint(compound)?))
        };
        Self { severe: catalogue.compounds().par_iter().filter_map(entry).collect() }
    }

    /// The hazardous compound that `compound` most resembles, if the similarity is at least 0.5.
    pub fn closest(&self, compound: &Compound) -> Option<Analogue<'a>> {
        let own = fingerprint(compound)?;
        let others =
            self.severe.iter().filter(|(other, ..)| other.flat_smiles() != compound.flat_smiles());
        let scored = others.map(|(of, reason, other)| (*of, reason, similarity(&own, other)));
        let (of, reason, similarity) = scored.max_by(|a, b| a.2.total_cmp(&b.2))?;
        (similarity >= MIN_SIMILARITY).then(|| Analogue { of, reason: reason.clone(), similarity })
    }
}

fn fingerprint(compound: &Compound) -> Option<Fingerprint> {
    let counts = MorganCounts::new(1).ok()?.featurize(&[compound.molecule().ok()?]).pop()?.ok()?;
    Some(counts.values.into_iter().enumerate().filter(|&(_, count)| count > 0.0).collect())
}

fn similarity(a: &Fingerprint, b: &Fingerprint) -> f64 {
    let in_b = |column| b.binary_search_by_key(&column, |entry| entry.0).map_or(0.0, |at| b[at].1);
    let shared: f64 = a.iter().map(|&(column, count)| count.min(in_b(column))).sum();
    shared / (a.iter().chain(b).map(|entry| entry.1).sum::<f64>() - shared)
}
