//! Molecules joined into one graph, and how work is divided into such batches.

use std::borrow::Borrow;
use std::ops::Range;
use std::sync::Arc;

use burn::tensor::{IndexingUpdateOp, Int, Tensor, TensorData};
use ndarray::Array1;
use solv_graph::{Geometry, RadiusGraph};

use super::Net;
use crate::basis::{SphericalBasis, envelope};
use crate::error::check_size;
use crate::limits::{MAX_ATOMIC_NUMBER, MAX_EDGES, MAX_TRIPLETS};
use crate::ops::{Coupling, TripletSum};
use crate::{Error, Result};

/// Molecules joined into one graph, with its bases, on the device of the net that made it.
#[derive(Debug, Clone)]
pub struct Batch {
    atom_ranges: Vec<Range<usize>>,
    owners: Tensor<1, Int>,
    spherical: Arc<SphericalBasis>,
    pub(super) atomic_numbers: Tensor<1, Int>,
    pub(super) senders: Tensor<1, Int>,
    pub(super) receivers: Tensor<1, Int>,
    /// `[edge, 1]`: length over cut-off.
    pub(super) scaled_lengths: Tensor<2>,
    /// `[edge, 1]`
    pub(super) envelope: Tensor<2>,
}

impl Batch {
    /// For each molecule, the rows that its atoms have in a [`BlockOutput`](crate::BlockOutput).
    pub fn atom_ranges(&self) -> &[Range<usize>] {
        &self.atom_ranges
    }

    /// Sums the rows of each molecule: `[atom, n]` to `[molecule, n]`.
    pub fn sum_over_atoms(&self, atoms: Tensor<2>) -> Tensor<2> {
        sum_by_index(atoms, &self.owners, self.atom_ranges.len())
    }

    pub(super) fn sum_into_receivers(&self, edges: Tensor<2>) -> Tensor<2> {
        sum_by_index(edges, &self.receivers, self.owners.dims()[0])
    }

    pub(super) fn triplet_sum(&self, coupling: Coupling) -> TripletSum {
        TripletSum { basis: Arc::clone(&self.spherical), coupling }
    }
}

fn sum_by_index(rows: Tensor<2>, index: &Tensor<1, Int>, count: usize) -> Tensor<2> {
    let zeros = Tensor::zeros([count, rows.dims()[1]], (&rows.device(), rows.dtype()));
    zeros.select_assign(0, index.clone(), rows, IndexingUpdateOp::Add)
}

impl Net {
    /// Joins molecules into one batch, for this net or another of the same configuration.
    ///
    /// Its memory grows with their number. [`Model`](crate::Model) and [`Net::gradients`] take any
    /// number, and divide them into small batches.
    ///
    /// # Errors
    ///
    /// If there is no molecule, or one is past the [`limits`](crate::limits).
    pub fn batch(&self, geometries: &[impl Borrow<Geometry>]) -> Result<Batch> {
        if geometries.is_empty() {
            return Err(solv_graph::Error::Empty.into());
        }
        let geometries = geometries.iter().map(Borrow::borrow);
        let molecules = geometries.map(|geometry| Ok((geometry, self.graph(geometry)?)));
        let molecules = molecules.collect::<Result<Vec<_>>>()?;

        let [mut atomic_numbers, mut owners, mut senders, mut receivers] =
            [const { Vec::new() }; 4];
        let mut atom_ranges = Vec::new();
        for (owner, (geometry, graph)) in (0..).zip(&molecules) {
            let first = owners.len();
            let shifted = |&atom: &u32| first as i32 + atom as i32;
            senders.extend(graph.senders().iter().map(shifted));
            receivers.extend(graph.receivers().iter().map(shifted));
            atomic_numbers.extend(geometry.atomic_numbers().iter().copied().map(i32::from));
            owners.resize(atomic_numbers.len(), owner);
            atom_ranges.push(first..owners.len());
        }
        let lengths = molecules.iter().flat_map(|(_, graph)| graph.distances());
        let x: Array1<f64> = lengths.map(|length| length / self.config.cutoff).collect();
        let envelope = x.mapv(|x| envelope(x, self.config.envelope_exponent));
        let spherical = SphericalBasis::new(&molecules, &x, &envelope, &self.bessel, &self.config);

        let parameter = self.rbf.freq.val();
        let device = parameter.device();
        let indices = |values: Vec<i32>| Tensor::from_data(&values[..], &device);
        let column = |values: Array1<f64>| {
            let data = TensorData::new(values.to_vec(), [values.len(), 1]);
            Tensor::from_data(data, (&device, parameter.dtype()))
        };
        Ok(Batch {
            atom_ranges,
            owners: indices(owners),
            spherical: Arc::new(spherical),
            atomic_numbers: indices(atomic_numbers),
            senders: indices(senders),
            receivers: indices(receivers),
            scaled_lengths: column(x),
            envelope: column(envelope),
        })
    }

    fn graph(&self, geometry: &Geometry) -> Result<RadiusGraph> {
        let mut atomic_numbers = geometry.atomic_numbers().iter().copied();
        if let Some(atomic_number) = atomic_numbers.find(|&number| number > MAX_ATOMIC_NUMBER) {
            return Err(Error::UnknownElement { atomic_number });
        }
        let graph = RadiusGraph::new(geometry, self.config.cutoff)?;
        check_size("edges", graph.num_edges(), MAX_EDGES)?;
        check_size("triplets", graph.num_triplets(), MAX_TRIPLETS)?;
        Ok(graph)
    }

    /// What a molecule adds to a batch, in time and in memory: its rows times their width.
    pub(crate) fn work(&self, geometry: &Geometry) -> Result<usize> {
        let graph = self.graph(geometry)?;
        Ok((graph.num_edges() + graph.num_atoms()) * self.config.hidden_channels)
    }
}

/// Halves a list of molecules, given as their `work`, until each part fits the `budget` or is one
/// molecule. Runs the parts in parallel and merges them in an order that threads cannot change.
pub(crate) fn divide<T: Send>(
    work: &[usize],
    part: Range<usize>,
    budget: usize,
    run: &(impl Fn(Range<usize>) -> T + Sync),
    merge: &(impl Fn(T, T) -> T + Sync),
) -> T {
    let total: usize = work[part.clone()].iter().sum();
    if total <= budget || part.len() <= 1 {
        return run(part);
    }
    let mut before = 0;
    let imbalance = |&middle: &usize| {
        before += work[middle - 1];
        before.abs_diff(total - before)
    };
    let middle = (part.start + 1..part.end).min_by_key(imbalance).unwrap_or(part.start + 1);
    let half = |part| divide(work, part, budget, run, merge);
    let (first, second) = rayon::join(|| half(part.start..middle), || half(middle..part.end));
    merge(first, second)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batches_follow_work_and_not_count() {
        let work = [1, 1, 1, 1, 1, 1, 50, 4, 4, 4, 4];
        let parts = divide(&work, 0..11, 8, &|part| vec![part], &|a, b| [a, b].concat());
        assert_eq!(parts, [0..6, 6..7, 7..9, 9..11]);
    }
}
