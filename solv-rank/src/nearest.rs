//! The closest of many profiles.

use std::ops::Range;

use multiversion::multiversion;
use rayon::prelude::*;

use crate::error::check_shape;
use crate::{Error, Metric, Profiles, Result, Value};

/// Candidates whose sums stay in the first-level cache while every parameter is added.
const BLOCK: usize = 1024;
/// Candidates ruled out by one comparison of vectors.
const GROUP: usize = 8;
/// Candidates of a block that cost less one by one than another whole column does.
const FEW: usize = 16;
/// Fewer candidates than this are done sooner than another thread wakes.
const MIN_PER_TASK: usize = 64 * BLOCK;

/// A distance with its uncertainty and its make-up.
#[derive(Debug, Clone, PartialEq)]
pub struct Distance {
    /// The distance between the best estimates.
    pub value: f64,
    /// Its standard deviation, if the parameters' errors are normal and independent.
    pub sd: f64,
    /// Each parameter's [term](Metric::term), averaged over the references.
    pub terms: Vec<f64>,
}

/// One of the [`nearest`] candidates.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Neighbour {
    /// The candidate's row.
    pub index: usize,
    /// The distance between the best estimates; [`distance`] adds its uncertainty.
    pub distance: f64,
}

/// The `top` candidates closest to the references, closest first, and in row order where tied.
///
/// With several references each term is averaged over them, so that the Euclidean metric ranks by
/// the distance from their centre.
///
/// ```
/// use ndarray::{Array2, array};
/// use solv_rank::{Euclidean, Profiles, nearest};
///
/// let profiles = |means: Array2<f64>| Profiles::new(means.view(), means.mapv(|_| 0.5).view());
/// let reference = profiles(array![[18.0, 0.0, 0.0]])?;
/// let candidates = profiles(array![[18.0, 3.0, 0.0], [17.0, 0.0, 0.0]])?;
/// let best = nearest(&Euclidean::hansen(), &reference, &candidates, 1)?[0];
/// assert_eq!((best.index, best.distance), (1, 2.0));
/// # Ok::<(), solv_rank::Error>(())
/// ```
pub fn nearest(
    metric: &dyn Metric,
    references: &Profiles,
    candidates: &Profiles,
    top: usize,
) -> Result<Vec<Neighbour>> {
    check(metric, references, candidates.dimension())?;
    // One task a thread, since each must find its own bar before it can rule anything out.
    let per_task = candidates.len().div_ceil(rayon::current_num_threads()).max(MIN_PER_TASK);
    let scan = |task: usize| {
        let mut scan = Scan { metric, references, candidates, best: Best::new(top) };
        let end = candidates.len().min((task + 1) * per_task);
        for start in (task * per_task..end).step_by(BLOCK) {
            scan.block(start..end.min(start + BLOCK));
        }
        scan.best.kept
    };
    let tasks = candidates.len().div_ceil(per_task);
    let kept =
        if tasks > 1 { (0..tasks).into_par_iter().flat_map_iter(scan).collect() } else { scan(0) };
    let neighbour = |(sum, index)| Neighbour {
        index,
        distance: metric.distance(sum / references.len() as f64),
    };
    Ok(Best { kept, ..Best::new(top) }.into_sorted().into_iter().map(neighbour).collect())
}

/// The distance of one candidate from the references, as [`nearest`] takes it, with its uncertainty.
pub fn distance(
    metric: &dyn Metric,
    references: &Profiles,
    candidate: &[Value],
) -> Result<Distance> {
    check(metric, references, candidate.len())?;
    let count = references.len() as f64;
    let (mut terms, mut expected, mut variance) = (Vec::new(), 0.0, 0.0);
    for (parameter, &value) in candidate.iter().enumerate() {
        let references = || references.values(parameter);
        let term_at = |shift: f64| {
            let shifted = Value { mean: value.mean + shift, ..value };
            references().map(|r| metric.term(parameter, r, shifted)).sum::<f64>() / count
        };
        let centre_variance = references().map(|r| r.sd.powi(2)).sum::<f64>() / count.powi(2);
        // Three-point Gauss-Hermite quadrature gives a quadratic term's mean and variance exactly.
        let step = (3.0 * (value.sd.powi(2) + centre_variance)).sqrt();
        let nodes = [(0.0, 4.0), (-step, 1.0), (step, 1.0)].map(|(x, w)| (term_at(x), w / 6.0));
        let mean: f64 = nodes.iter().map(|(term, weight)| weight * term).sum();
        variance += nodes.iter().map(|(term, weight)| weight * (term - mean).powi(2)).sum::<f64>();
        expected += mean;
        terms.push(nodes[0].0);
    }
    // The slope is taken at the expected sum, which unlike the sum itself is never zero.
    let slope = (metric.distance(1.001 * expected) - metric.distance(0.999 * expected))
        / (0.002 * expected).max(f64::MIN_POSITIVE);
    Ok(Distance { value: metric.distance(terms.iter().sum()), sd: slope * variance.sqrt(), terms })
}

pub(crate) fn check(
    metric: &dyn Metric,
    references: &Profiles,
    candidate_dimension: usize,
) -> Result<()> {
    check_shape("parameters in a reference", metric.dimension(), references.dimension())?;
    check_shape("parameters in a candidate", metric.dimension(), candidate_dimension)?;
    if references.is_empty() { Err(Error::NoReference) } else { Ok(()) }
}

struct Scan<'a> {
    metric: &'a dyn Metric,
    references: &'a Profiles,
    candidates: &'a Profiles,
    best: Best,
}

impl Scan<'_> {
    /// Terms are never negative, so a candidate is out once its partial sum is over the bar. When
    /// few are left, finishing them one by one spares reading the other columns from memory.
    fn block(&mut self, block: Range<usize>) {
        let dimension = self.metric.dimension();
        let sums = &mut [0.0; BLOCK][..block.len()];
        let mut done = 0;
        // The first third of the parameters rules out too few to be worth counting.
        while done < dimension && (3 * done <= dimension || count_within(sums, self.best.bar) > FEW)
        {
            self.add(done, block.clone(), sums);
            done += 1;
        }
        for (start, sums) in block.step_by(GROUP).zip(sums.chunks_mut(GROUP)) {
            if sums.iter().fold(true, |is_out, &sum| is_out & (sum > self.best.bar)) {
                continue;
            }
            for (index, sum) in (start..).zip(sums) {
                for parameter in done..dimension {
                    if *sum > self.best.bar {
                        break;
                    }
                    self.add(parameter, index..index + 1, std::slice::from_mut(sum));
                }
                self.best.offer(*sum, index);
            }
        }
    }

    fn add(&self, parameter: usize, rows: Range<usize>, sums: &mut [f64]) {
        let (means, sds) = self.candidates.column(parameter);
        let (means, sds) = (&means[rows.clone()], &sds[rows]);
        for reference in self.references.values(parameter) {
            self.metric.accumulate(parameter, reference, means, sds, sums);
        }
    }
}

#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2"))]
fn count_within(sums: &[f64], bar: f64) -> usize {
    sums.iter().filter(|&&sum| sum <= bar).count()
}

/// The smallest sums seen so far.
struct Best {
    top: usize,
    kept: Vec<(f64, usize)>,
    /// No sum above this can be among the best.
    bar: f64,
}

impl Best {
    fn new(top: usize) -> Self {
        Self { top, kept: Vec::new(), bar: f64::INFINITY }
    }

    fn offer(&mut self, sum: f64, index: usize) {
        if sum <= self.bar {
            self.kept.push((sum, index));
            if self.kept.len() / 2 > self.top {
                self.bar = self.kept.select_nth_unstable_by(self.top, closer).1.0;
                self.kept.truncate(self.top);
            }
        }
    }

    fn into_sorted(mut self) -> Vec<(f64, usize)> {
        self.kept.sort_unstable_by(closer);
        self.kept.truncate(self.top);
        self.kept
    }
}

fn closer(a: &(f64, usize), b: &(f64, usize)) -> std::cmp::Ordering {
    a.0.total_cmp(&b.0).then(a.1.cmp(&b.1))
}
