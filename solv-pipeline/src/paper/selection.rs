//! Choosing descriptors by their correlations.

use ndarray::{Array1, ArrayView1, ArrayView2};

use super::{Scaling, check_labels, ensure};
use crate::Result;

/// Which descriptors to keep: none that is sparse or constant, one of each correlated family, and
/// only those that correlate with the labels. Correlations are Pearson's, in absolute value.
///
/// ```
/// use ndarray::array;
/// use solv_pipeline::paper::Selection;
///
/// // A constant, a useful column, a poorer copy of it, and an irrelevant one.
/// let descriptors = array![[7., 1., 2., 1.], [7., 2., 5., 0.], [7., 3., 6., 0.], [7., 4., 8., 1.]];
/// let labels = array![10., 20., 30., 40.];
/// let strict = Selection { min_kept: 0, ..Selection::default() };
/// assert_eq!(strict.select(descriptors.view(), labels.view())?, [1]);
/// # Ok::<(), solv_pipeline::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Selection {
    /// A column is sparse if a larger share of it than this is undefined; 0.1 by default.
    pub max_missing: f64,
    /// A column hardly varies if a larger share of it than this has one value; 0.95 by default.
    pub max_sameness: f64,
    /// Of two columns that correlate more than this, the less relevant goes; 0.9 by default.
    pub max_mutual_correlation: f64,
    /// A column must correlate with the labels more than this; the paper's 0.5 by default.
    pub min_relevance: f64,
    /// Less relevant columns make up this number, lest there be none; 3 by default.
    pub min_kept: usize,
    /// No more than this many are kept; 32 by default.
    pub max_kept: usize,
}

impl Default for Selection {
    fn default() -> Self {
        Self {
            max_missing: 0.1,
            max_sameness: 0.95,
            max_mutual_correlation: 0.9,
            min_relevance: 0.5,
            min_kept: 3,
            max_kept: 32,
        }
    }
}

impl Selection {
    /// The columns to keep, most relevant first. A value that is not finite counts as undefined.
    ///
    /// # Errors
    /// If a threshold is not from zero to one, or a row has no finite label.
    pub fn select(
        &self,
        descriptors: ArrayView2<f64>,
        labels: ArrayView1<f64>,
    ) -> Result<Vec<usize>> {
        self.check()?;
        check_labels(descriptors, labels)?;
        let labels = standard_scores(labels)?;
        let correlation = |a: &Array1<f64>, b: &Array1<f64>| a.dot(b).abs() / a.len() as f64;

        let mut ranked = Vec::new();
        for (column, values) in descriptors.columns().into_iter().enumerate() {
            if self.is_informative(values) {
                let scores = standard_scores(values)?;
                ranked.push((correlation(&scores, &labels), column, scores));
            }
        }
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));

        let mut kept: Vec<(usize, Array1<f64>)> = Vec::new();
        for (relevance, column, scores) in ranked {
            let wanted = if relevance > self.min_relevance { self.max_kept } else { self.min_kept };
            if kept.len() >= wanted {
                break;
            }
            let is_distinct = |other| correlation(&scores, other) <= self.max_mutual_correlation;
            if kept.iter().all(|(_, other)| is_distinct(other)) {
                kept.push((column, scores));
            }
        }
        Ok(kept.into_iter().map(|(column, _)| column).collect())
    }

    fn is_informative(&self, values: ArrayView1<f64>) -> bool {
        let mut defined: Vec<f64> = values.iter().copied().filter(|v| v.is_finite()).collect();
        defined.sort_by(f64::total_cmp);
        let commonest = defined.chunk_by(|a, b| a == b).map(<[f64]>::len).max().unwrap_or(0);
        commonest < defined.len()
            && commonest as f64 <= self.max_sameness * defined.len() as f64
            && (values.len() - defined.len()) as f64 <= self.max_missing * values.len() as f64
    }

    fn check(&self) -> Result<()> {
        let shares =
            [self.max_missing, self.max_sameness, self.max_mutual_correlation, self.min_relevance];
        ensure(shares.iter().all(|share| (0.0..=1.0).contains(share)), || {
            format!("each threshold must be from 0 to 1 in {self:?}")
        })?;
        ensure(self.min_kept <= self.max_kept, || format!("min_kept exceeds max_kept in {self:?}"))
    }
}

fn standard_scores(values: ArrayView1<f64>) -> Result<Array1<f64>> {
    let column = values.insert_axis(ndarray::Axis(1));
    Ok(Scaling::Standardise.fit(column).apply(column)?.column(0).to_owned())
}
