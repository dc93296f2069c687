use crate::nearest::check;
use crate::random::Normals;
use crate::{Metric, Profiles, Result};

/// Enough for a standard error of at most 0.022.
const DRAWS: usize = 500;

/// For each candidate, the probability that its true values put it among the `top` closest.
///
/// It is estimated from 500 seeded draws of every value, the references' included, taking errors as
/// normal and independent. The probabilities add up to `top`.
pub fn top_probabilities(
    metric: &dyn Metric,
    references: &Profiles,
    candidates: &Profiles,
    top: usize,
) -> Result<Vec<f64>> {
    check(metric, references, candidates.dimension())?;
    if top >= candidates.len() {
        return Ok(vec![1.0; candidates.len()]);
    }
    let (mut normals, mut wins) = (Normals::new(0), vec![0; candidates.len()]);
    let (mut means, mut sums) = (Vec::new(), vec![0.0; candidates.len()]);
    let mut order: Vec<_> = (0..candidates.len()).collect();
    for _ in 0..DRAWS {
        sums.fill(0.0);
        for parameter in 0..metric.dimension() {
            means.clear();
            means.extend(candidates.values(parameter).map(|value| normals.around(value).mean));
            let (_, sds) = candidates.column(parameter);
            for reference in references.values(parameter) {
                metric.accumulate(parameter, normals.around(reference), &means, sds, &mut sums);
            }
        }
        order.select_nth_unstable_by(top, |&a, &b| sums[a].total_cmp(&sums[b]));
        order[..top].iter().for_each(|&winner| wins[winner] += 1);
    }
    Ok(wins.into_iter().map(|count| f64::from(count) / DRAWS as f64).collect())
}
