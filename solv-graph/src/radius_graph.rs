use std::ops::Range;

use crate::{Error, Geometry, Result};

/// Every ordered pair of atoms closer than a cut-off, in flat arrays, with no cap on neighbours.
///
/// Edge `e` runs from `senders()[e]` to `receivers()[e]`. Edges are sorted by receiver and then by
/// sender, so those that end at one atom are adjacent.
///
/// ```
/// use solv_graph::{Molecule, RadiusGraph};
///
/// let water = RadiusGraph::new(&Molecule::from_smiles("O")?.geometry()?, 5.0)?;
/// assert_eq!(water.senders(), [1, 2, 0, 2, 0, 1]);
/// assert_eq!(water.incoming(1), 2..4);
/// assert_eq!(water.num_triplets(), 6);
/// # Ok::<(), solv_graph::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct RadiusGraph {
    offsets: Vec<u32>,
    senders: Vec<u32>,
    receivers: Vec<u32>,
    reverse: Vec<u32>,
    distances: Vec<f64>,
}

/// Every path k→j→i with k ≠ i, as pairs of edges, sorted by the edge j→i.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Triplets {
    /// The edge k→j of each triplet.
    pub incoming: Vec<u32>,
    /// The edge j→i of each triplet.
    pub outgoing: Vec<u32>,
}

impl RadiusGraph {
    /// Joins the atoms that are less than `cutoff` ångström apart.
    pub fn new(geometry: &Geometry, cutoff: f64) -> Result<Self> {
        if cutoff.is_nan() || cutoff <= 0.0 {
            return Err(Error::Setting {
                name: "the cut-off",
                expected: "positive",
                value: cutoff,
            });
        }
        let (mut senders, mut receivers, mut distances) = (Vec::new(), Vec::new(), Vec::new());
        let mut offsets = vec![0];
        for (receiver, here) in (0..).zip(geometry.positions()) {
            for (sender, there) in (0..).zip(geometry.positions()) {
                let distance = nalgebra::distance(here, there);
                if sender != receiver && distance < cutoff {
                    senders.push(sender);
                    receivers.push(receiver);
                    distances.push(distance);
                }
            }
            offsets.push(senders.len() as u32);
        }
        // The edges leaving an atom are met in the order in which their reverses are stored.
        let mut next_incoming = offsets.clone();
        let take_next = |&sender: &u32| {
            let slot = &mut next_incoming[sender as usize];
            std::mem::replace(slot, *slot + 1)
        };
        let reverse = senders.iter().map(take_next).collect();
        Ok(Self { offsets, senders, receivers, reverse, distances })
    }

    /// The number of atoms, isolated ones included.
    pub fn num_atoms(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The number of directed edges.
    pub fn num_edges(&self) -> usize {
        self.senders.len()
    }

    /// The number of [triplets](Self::triplets), counted without listing them.
    pub fn num_triplets(&self) -> usize {
        let degrees = (0..self.num_atoms()).map(|atom| self.incoming(atom).len());
        degrees.map(|degree| degree * degree.saturating_sub(1)).sum()
    }

    /// The atom at which each edge starts.
    pub fn senders(&self) -> &[u32] {
        &self.senders
    }

    /// The atom at which each edge ends.
    pub fn receivers(&self) -> &[u32] {
        &self.receivers
    }

    /// For each edge j→i, the edge i→j.
    pub fn reverse(&self) -> &[u32] {
        &self.reverse
    }

    /// Each edge's length in ångström.
    pub fn distances(&self) -> &[f64] {
        &self.distances
    }

    /// Where each atom's incoming edges start, followed by the number of edges.
    pub fn offsets(&self) -> &[u32] {
        &self.offsets
    }

    /// The edges that end at `atom`; none if there is no such atom.
    pub fn incoming(&self, atom: usize) -> Range<usize> {
        match self.offsets.get(atom..) {
            Some(&[start, end, ..]) => start as usize..end as usize,
            _ => 0..0,
        }
    }

    /// Lists the triplets.
    pub fn triplets(&self) -> Triplets {
        let mut triplets = Triplets::default();
        for (outgoing, (&middle, &back)) in (0..).zip(self.senders.iter().zip(&self.reverse)) {
            let edges = self.incoming(middle as usize).map(|edge| edge as u32);
            triplets.incoming.extend(edges.filter(|&edge| edge != back));
            triplets.outgoing.resize(triplets.incoming.len(), outgoing);
        }
        triplets
    }
}
