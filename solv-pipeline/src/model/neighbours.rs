//! The training molecules that are most like another.

use ndarray::{Array1, Array2, ArrayView2, Axis};
use solv_graph::BlockKind;

use crate::scaler::Scaler;

/// The neighbours that are found for a molecule. The furthest only marks the edge of the rest.
const COUNT: usize = 13;

/// A supporting molecule, by its place, and its distance.
#[derive(Debug, Clone, Copy)]
pub(super) struct Neighbour {
    pub place: usize,
    pub distance: f64,
}

/// Euclidean search in the standardised features, in which each block counts alike.
pub(super) struct Neighbours {
    columns: Vec<usize>,
    weights: Array1<f64>,
    points: Array2<f64>,
    squared_norms: Array1<f64>,
}

impl Neighbours {
    /// `support` holds inputs that `scaler` made.
    pub fn new(scaler: &Scaler, support: ArrayView2<f64>) -> Self {
        // Counts are wide and add little, so they serve only where there is nothing else.
        let is_continuous = |(kind, _): &(BlockKind, _)| *kind == BlockKind::Continuous;
        let has_continuous = scaler.blocks.iter().any(is_continuous);
        let blocks = scaler.blocks.iter().filter(|block| is_continuous(block) == has_continuous);
        let weighted = blocks.flat_map(|(_, columns)| {
            columns.clone().map(|column| (column, (columns.len() as f64).sqrt().recip()))
        });
        let (columns, weights): (Vec<_>, Vec<_>) = weighted.unzip();
        let weights = Array1::from(weights);
        let points = support.select(Axis(1), &columns) * &weights;
        Self { squared_norms: points.pow2().sum_axis(Axis(1)), columns, weights, points }
    }

    /// For each row, its neighbours from the nearest on, without the one that `itself` names.
    pub fn of(
        &self,
        inputs: ArrayView2<f64>,
        itself: impl Fn(usize) -> Option<usize>,
    ) -> Vec<Vec<Neighbour>> {
        let queries = inputs.select(Axis(1), &self.columns) * &self.weights;
        let products = queries.dot(&self.points.t());
        let nearest = |row: usize| {
            let query = queries.row(row);
            let squares = &self.squared_norms - 2.0 * &products.row(row) + query.dot(&query);
            let mut found: Vec<_> = squares.into_iter().zip(0..).collect();
            if let Some(place) = itself(row) {
                found.swap_remove(place);
            }
            let order =
                |a: &(f64, usize), b: &(f64, usize)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1));
            if found.len() > COUNT {
                found.select_nth_unstable_by(COUNT, order);
                found.truncate(COUNT);
            }
            found.sort_by(order);
            let neighbour = |&(square, place): &(f64, usize)| Neighbour {
                place,
                distance: square.max(0.0).sqrt(),
            };
            found.iter().map(neighbour).collect()
        };
        (0..inputs.nrows()).map(nearest).collect()
    }
}
