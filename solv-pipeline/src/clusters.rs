//! Folds that hold out whole families of structures.

use std::collections::{BTreeMap, HashMap};

use rayon::prelude::*;
use solv_graph::{Molecule, MorganCounts};

use crate::feature_row::FeatureRow;
use crate::folds::hash;
use crate::{Error, Folds, Result};

/// A molecule less like every centre than this starts a cluster of its own.
const SIMILARITY: f64 = 0.25;
/// Bounds the work for each molecule.
const MAX_CLUSTERS: usize = 1000;

impl Folds {
    /// Folds of whole structural clusters, which show how a model does on new kinds of molecule.
    ///
    /// Centres are drawn in a hashed order, each with a Tanimoto similarity under 0.25 to the others
    /// on Morgan counts of radius 2. A molecule joins its most similar centre, and each cluster, from
    /// the largest on, joins the smallest fold.
    ///
    /// # Errors
    ///
    /// If `count` is zero, or a molecule has no fingerprint.
    pub fn clustered<'a>(
        molecules: impl IntoIterator<Item = &'a Molecule>,
        count: usize,
    ) -> Result<Self> {
        let flat = molecules.into_iter().map(Molecule::flat);
        let flat: BTreeMap<_, _> =
            flat.map(|m| ((hash(m.smiles(), 0), m.to_string()), m)).collect();
        let flat: Vec<_> = flat.values().collect();
        let prints = FeatureRow::of_all(&MorganCounts::new(2)?, &flat, |_| {})?;

        let mut centres = Vec::<&FeatureRow>::new();
        for print in &prints {
            let is_new = || centres.iter().all(|centre| tanimoto(centre, print) < SIMILARITY);
            if centres.len() < MAX_CLUSTERS && is_new() {
                centres.push(print);
            }
        }
        let nearest = |print: &FeatureRow| {
            let similarities = centres.iter().map(|centre| tanimoto(centre, print)).enumerate();
            similarities.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(cluster, _)| cluster)
        };
        let mut clusters = vec![Vec::new(); centres.len()];
        let joined: Vec<_> = prints.par_iter().map(|print| nearest(print)).collect();
        joined.into_iter().zip(flat).for_each(|(cluster, m)| clusters[cluster].push(m.to_string()));
        clusters.sort_by_key(|members| std::cmp::Reverse(members.len()));

        let (mut sizes, mut folds) = (vec![0; count.min(clusters.len())], HashMap::new());
        for members in clusters {
            let smallest = (0..sizes.len()).min_by_key(|&fold| sizes[fold]);
            let fold = smallest.ok_or_else(|| Error::Setting("there must be a fold".into()))?;
            sizes[fold] += members.len();
            folds.extend(members.into_iter().map(|smiles| (smiles, fold)));
        }
        Ok(Self::Listed(folds))
    }
}

/// The sum of the smaller counts over that of the larger.
fn tanimoto(a: &FeatureRow, b: &FeatureRow) -> f64 {
    let (mut others, mut shared) = (b.entries().peekable(), 0.0);
    for (column, count) in a.entries() {
        while others.next_if(|&(other, _)| other < column).is_some() {}
        shared += others.next_if(|&(other, _)| other == column).map_or(0.0, |(_, n)| n.min(count));
    }
    let total: f64 = a.entries().chain(b.entries()).map(|(_, count)| count).sum();
    shared / (total - shared)
}
