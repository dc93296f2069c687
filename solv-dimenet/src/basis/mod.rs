//! How distances and angles enter the nets. All is computed in f64 and stored in f32.

mod bessel;

use std::f64::consts::PI;
use std::ops::Range;

use ndarray::Array1;
use solv_graph::{Geometry, RadiusGraph};

pub(crate) use bessel::BesselBasis;

use crate::{Angle, NetConfig};

/// The paper's polynomial, which fades out at x = 1, over x: the published weights expect that.
pub(crate) fn envelope(x: f64, exponent: usize) -> f64 {
    let p = exponent as f64 + 1.0;
    let polynomial = -(p + 1.0) * (p + 2.0) / 2.0 + x * (p * (p + 2.0) - x * p * (p + 1.0) / 2.0);
    1.0 / x + x.powi(exponent as i32) * polynomial
}

/// The spherical basis of every triplet k→j→i in a batch, kept as its two factors.
///
/// The triplets through an atom j pair each edge out of it with each edge into it, so they form a
/// square table and need no indices.
#[derive(Debug)]
pub(crate) struct SphericalBasis {
    pub num_degrees: usize,
    pub num_radial: usize,
    /// `[edge k→j, degree, radial function]`
    pub radial: Vec<f32>,
    /// One table `[i, k, degree]` for each atom j, with zeros where k = i.
    pub angular: Vec<f32>,
    /// For each atom, the edges that end at it.
    pub incoming: Vec<Range<usize>>,
    /// For each edge k→j, the edge j→k.
    pub reverse: Vec<usize>,
}

/// The triplets through one atom.
pub(crate) struct Star<'a> {
    /// The edges k→j.
    pub incoming: Range<usize>,
    /// The edges j→i, in the same order of neighbours.
    pub outgoing: &'a [usize],
    /// `[i, k, degree]`
    pub angular: &'a [f32],
}

impl SphericalBasis {
    /// `x` holds each edge's length over the cut-off, and `envelope` its envelope.
    pub fn new(
        molecules: &[(&Geometry, RadiusGraph)],
        x: &Array1<f64>,
        envelope: &Array1<f64>,
        bessel: &BesselBasis,
        config: &NetConfig,
    ) -> Self {
        let radial = bessel.evaluate(x, envelope).mapv(|value| value as f32);
        let pairs = molecules.iter().map(|(_, graph)| graph.num_triplets() + graph.num_edges());
        let mut basis = Self {
            num_degrees: config.num_spherical,
            num_radial: config.num_radial,
            radial: radial.iter().copied().collect(),
            angular: Vec::with_capacity(pairs.sum::<usize>() * config.num_spherical),
            incoming: Vec::new(),
            reverse: Vec::with_capacity(x.len()),
        };
        for (geometry, graph) in molecules {
            basis.push(geometry, graph, config.angle);
        }
        basis
    }

    fn push(&mut self, geometry: &Geometry, graph: &RadiusGraph, angle: Angle) {
        let first_edge = self.reverse.len();
        self.reverse.extend(graph.reverse().iter().map(|&edge| first_edge + edge as usize));
        let harmonics = ZonalHarmonics::new(self.num_degrees);
        let position = |atom: u32| geometry.positions()[atom as usize];
        for (atom, middle) in geometry.positions().iter().enumerate() {
            let edges = graph.incoming(atom);
            self.incoming.push(first_edge + edges.start..first_edge + edges.end);
            let (neighbours, lengths) =
                (&graph.senders()[edges.clone()], &graph.distances()[edges]);
            for (&i, length_ji) in neighbours.iter().zip(lengths) {
                let inward = (middle - position(i)) / *length_ji;
                for (&k, length_kj) in neighbours.iter().zip(lengths) {
                    if k == i {
                        self.angular.resize(self.angular.len() + self.num_degrees, 0.0);
                        continue;
                    }
                    let cosine = match angle {
                        Angle::AtMiddle => inward.dot(&(position(k) - middle)) / length_kj,
                        Angle::AtReceiver => {
                            let across = position(k) - position(i);
                            inward.dot(&across) / across.norm()
                        }
                    };
                    self.angular.extend(harmonics.at(cosine));
                }
            }
        }
    }

    pub fn num_edges(&self) -> usize {
        self.reverse.len()
    }

    /// The atoms that have neighbours, in order.
    pub fn stars(&self) -> impl Iterator<Item = Star<'_>> {
        let mut remaining = self.angular.as_slice();
        self.incoming.iter().filter(|edges| !edges.is_empty()).map(move |edges| {
            let angular;
            (angular, remaining) = remaining.split_at(edges.len().pow(2) * self.num_degrees);
            Star { incoming: edges.clone(), outgoing: &self.reverse[edges.clone()], angular }
        })
    }
}

/// The spherical harmonics of order zero, √((2l + 1) / 4π) P_l(cos θ).
struct ZonalHarmonics {
    /// For each degree, its normalisation and the two factors of Bonnet's recurrence.
    factors: Vec<[f64; 3]>,
}

impl ZonalHarmonics {
    fn new(num_degrees: usize) -> Self {
        let factors = |l: f64| {
            [((2.0 * l + 1.0) / (4.0 * PI)).sqrt(), (2.0 * l + 1.0) / (l + 1.0), l / (l + 1.0)]
        };
        Self { factors: (0..num_degrees).map(|degree| factors(degree as f64)).collect() }
    }

    fn at(&self, cosine: f64) -> impl Iterator<Item = f32> {
        let (mut previous, mut legendre) = (0.0, 1.0);
        self.factors.iter().map(move |[normalisation, a, b]| {
            (previous, legendre) = (legendre, a * cosine * legendre - b * previous);
            (normalisation * previous) as f32
        })
    }
}
