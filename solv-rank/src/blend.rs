//! The mixtures whose volume-weighted parameters come closest to a reference.

use ndarray::{Array2, Axis};
use rayon::prelude::*;

use crate::nearest::check;
use crate::{Distance, Error, Euclidean, Metric, Profiles, Result, Value, distance};

/// Smaller shares are too little to matter, and the blend without them is listed anyway.
pub const MIN_FRACTION: f64 = 0.05;
/// The most solvents to choose from. Every triple is tried, so time grows with the cube.
pub const MAX_BLEND_POOL: usize = 1500;

/// A mixture and how close it comes.
#[derive(Debug, Clone, PartialEq)]
pub struct Mixture {
    /// Each solvent's row and volume fraction, largest first.
    pub parts: Vec<(usize, f64)>,
    /// The volume-weighted parameters. Their uncertainty leaves out any error of linear mixing.
    pub profile: Vec<Value>,
    /// The distance from the references.
    pub distance: Distance,
}

/// The `top` best mixtures of `size` solvents, two or three, each at its best volume fractions.
///
/// The search is exhaustive and exact. It leaves out a mixture whose best fractions give any
/// solvent less than [`MIN_FRACTION`], and one with a pair of rows for which `mixes` is false.
pub fn best_mixtures(
    metric: &Euclidean,
    references: &Profiles,
    solvents: &Profiles,
    size: usize,
    top: usize,
    mixes: impl Fn(usize, usize) -> bool + Sync,
) -> Result<Vec<Mixture>> {
    check(metric, references, solvents.dimension())?;
    let count = solvents.len();
    if !(2..=3).contains(&size) {
        return Err(Error::Setting(format!("a blend has 2 or 3 solvents, not {size}")));
    }
    if count > MAX_BLEND_POOL {
        return Err(Error::Setting(format!(
            "{count} solvents are too many to blend; the limit is {MAX_BLEND_POOL}"
        )));
    }
    let gram = gram(metric, references, solvents);
    let is_miscible = Array2::from_shape_fn((count, count), |(a, b)| a < b && mixes(a, b));
    let starting_with = |a: usize| {
        let (mut best, mut bar) = (Vec::new(), f64::INFINITY);
        let partners: Vec<_> = (a + 1..count).filter(|&b| is_miscible[[a, b]]).collect();
        let mut offer = |optimum: Option<Optimum>| {
            best.extend(optimum.filter(|optimum| optimum.squared <= bar));
            if best.len() / 2 > top {
                keep_best(&mut best, top);
                bar = best.last().map_or(f64::NEG_INFINITY, |worst| worst.squared);
            }
        };
        for (place, &b) in partners.iter().enumerate() {
            if size == 2 {
                offer(pair(&gram, a, b));
            } else {
                let thirds = partners[place + 1..].iter().filter(|&&c| is_miscible[[b, c]]);
                thirds.for_each(|&c| offer(triple(&gram, a, b, c)));
            }
        }
        best
    };
    let mut best: Vec<_> = (0..count).into_par_iter().flat_map_iter(starting_with).collect();
    keep_best(&mut best, top);
    best.into_iter()
        .map(|optimum| describe(metric, references, solvents, &optimum.parts[..size]))
        .collect()
}

struct Optimum {
    squared: f64,
    parts: [(usize, f64); 3],
}

fn keep_best(optima: &mut Vec<Optimum>, top: usize) {
    optima.sort_by(|a, b| a.squared.total_cmp(&b.squared));
    optima.truncate(top);
}

/// The inner products of the solvents' offsets from the references' centre. With fractions f, a
/// mixture's squared distance from that centre is fᵀ G f.
fn gram(metric: &Euclidean, references: &Profiles, solvents: &Profiles) -> Array2<f64> {
    let mut offsets = Array2::zeros((metric.dimension(), solvents.len()));
    for (parameter, mut row) in offsets.axis_iter_mut(Axis(0)).enumerate() {
        let centre = references.column(parameter).0.iter().sum::<f64>() / references.len() as f64;
        let means = ndarray::aview1(solvents.column(parameter).0);
        row.assign(&((&means - centre) * metric.factors[parameter].sqrt()));
    }
    offsets.t().dot(&offsets)
}

fn pair(gram: &Array2<f64>, a: usize, b: usize) -> Option<Optimum> {
    let (aa, ab, bb) = (gram[[a, a]], gram[[a, b]], gram[[b, b]]);
    let of_b = (aa - ab) / (aa - 2.0 * ab + bb);
    (MIN_FRACTION..=1.0 - MIN_FRACTION).contains(&of_b).then_some(Optimum {
        squared: aa + of_b * (ab - aa),
        parts: [(a, 1.0 - of_b), (b, of_b), (b, 0.0)],
    })
}

/// Projects the origin on the plane through a, b and c, along its edges u = b − a and v = c − a.
fn triple(gram: &Array2<f64>, a: usize, b: usize, c: usize) -> Option<Optimum> {
    let aa = gram[[a, a]];
    let (au, av) = (gram[[a, b]] - aa, gram[[a, c]] - aa);
    let (uu, vv) = (gram[[b, b]] - aa - 2.0 * au, gram[[c, c]] - aa - 2.0 * av);
    let uv = gram[[b, c]] - aa - au - av;
    let determinant = uu * vv - uv * uv;
    let (of_b, of_c) = ((av * uv - au * vv) / determinant, (au * uv - av * uu) / determinant);
    let parts = [(a, 1.0 - of_b - of_c), (b, of_b), (c, of_c)];
    // Three solvents in a line can do nothing that two of them cannot.
    let is_proper = determinant > 1e-9 * uu * vv && parts.iter().all(|part| part.1 >= MIN_FRACTION);
    is_proper.then_some(Optimum { squared: aa + of_b * au + of_c * av, parts })
}

fn describe(
    metric: &Euclidean,
    references: &Profiles,
    solvents: &Profiles,
    parts: &[(usize, f64)],
) -> Result<Mixture> {
    let mix = |parameter| {
        let (means, sds) = solvents.column(parameter);
        let variance: f64 = parts.iter().map(|&(row, share)| (share * sds[row]).powi(2)).sum();
        Value {
            mean: parts.iter().map(|&(row, share)| share * means[row]).sum(),
            sd: variance.sqrt(),
        }
    };
    let profile: Vec<_> = (0..metric.dimension()).map(mix).collect();
    let mut parts = parts.to_vec();
    parts.sort_by(|a, b| b.1.total_cmp(&a.1));
    Ok(Mixture { parts, distance: distance(metric, references, &profile)?, profile })
}
