//! Bonds from positions. chematic's greedy routine misreads nitro groups and aromatic nitriles,
//! so this one fixes each atom's valence first and then searches for bond orders that fill them.

use chematic_core::{Atom, AtomIdx, BondOrder, Element, Molecule as Graph, MoleculeBuilder};

use crate::{Error, Geometry, Result};

/// How far past the sum of two covalent radii a bond may stretch, in ångström.
const TOLERANCE: f64 = 0.4;
/// Bounds the search on large conjugated systems that have no solution.
const MAX_STEPS: usize = 100_000;

pub(super) fn perceive(geometry: &Geometry) -> Result<Graph> {
    let skeleton = Skeleton::new(geometry);
    let charges = skeleton.formal_charges();
    let open = (0..geometry.num_atoms()).map(|atom| skeleton.open_valence(atom, charges[atom]));
    let mut search = Search {
        skeleton: &skeleton,
        open: open.collect::<Result<_>>()?,
        orders: vec![1; skeleton.bonds.len()],
        steps_left: MAX_STEPS,
    };
    if !search.fill() {
        let reason = "no bond orders make a closed-shell molecule of these atoms; \
                      it may be a radical or an ion, or lack hydrogens";
        return Err(Error::Geometry { reason: reason.into() });
    }

    let mut graph = MoleculeBuilder::new();
    for (&element, charge) in skeleton.elements.iter().zip(charges) {
        graph.add_atom(Atom { charge, ..Atom::new(element) });
    }
    for (&[a, b], order) in skeleton.bonds.iter().zip(search.orders) {
        let order = [BondOrder::Single, BondOrder::Double, BondOrder::Triple][order - 1];
        (graph.add_bond(AtomIdx(a as u32), AtomIdx(b as u32), order))
            .map_err(|error| Error::Geometry { reason: error.to_string() })?;
    }
    Ok(graph.build())
}

/// Which atoms touch, before bond orders are known.
struct Skeleton {
    elements: Vec<Element>,
    bonds: Vec<[usize; 2]>,
    /// For each atom, its neighbours and the bonds to them.
    neighbours: Vec<Vec<(usize, usize)>>,
}

impl Skeleton {
    fn new(geometry: &Geometry) -> Self {
        let numbers = geometry.atomic_numbers().iter();
        let elements: Vec<_> = numbers.filter_map(|&z| Element::from_atomic_number(z)).collect();
        let (mut bonds, mut neighbours) = (Vec::new(), vec![Vec::new(); elements.len()]);
        let positions = geometry.positions();
        for b in 0..elements.len() {
            for a in 0..b {
                let radii = elements[a].covalent_radius() + elements[b].covalent_radius();
                if nalgebra::distance(&positions[a], &positions[b]) < f64::from(radii) + TOLERANCE {
                    neighbours[a].push((b, bonds.len()));
                    neighbours[b].push((a, bonds.len()));
                    bonds.push([a, b]);
                }
            }
        }
        Self { elements, bonds, neighbours }
    }

    fn degree(&self, atom: usize) -> usize {
        self.neighbours[atom].len()
    }

    /// The neighbours of `atom` that are of `element` and bonded to nothing else.
    fn terminal(&self, atom: usize, element: Element) -> impl Iterator<Item = usize> {
        let neighbours = self.neighbours[atom].iter().map(|&(neighbour, _)| neighbour);
        neighbours.filter(move |&end| self.elements[end] == element && self.degree(end) == 1)
    }

    /// The groups that cannot be drawn without a pair of charges.
    fn formal_charges(&self) -> Vec<i8> {
        let mut charges = vec![0; self.elements.len()];
        for (atom, &element) in self.elements.iter().enumerate() {
            let end = |element| self.terminal(atom, element).next();
            let anion = match (element, self.degree(atom)) {
                (Element::N, 3 | 4) => end(Element::O), // nitro groups and N-oxides
                (Element::N, 2) => end(Element::N).or(end(Element::C)), // azides and isocyanides
                (Element::O, 1) => end(Element::C),     // carbon monoxide
                _ => None,
            };
            if let Some(anion) = anion {
                (charges[atom], charges[anion]) = (1, -1);
            }
        }
        charges
    }

    /// How many more bonds `atom` needs than it has neighbours.
    fn open_valence(&self, atom: usize, charge: i8) -> Result<usize> {
        let (element, degree) = (self.elements[atom], self.degree(atom));
        let valence = match (element, charge) {
            (Element::N, 1) => Some(4),
            (Element::C, -1) | (Element::O, 1) | (Element::N, 0) => Some(3),
            (Element::N, -1) => Some(2),
            (Element::O, -1) => Some(1),
            _ => {
                let ends = [Element::O, Element::S].map(|end| self.terminal(atom, end).count());
                let least = degree + ends.iter().sum::<usize>();
                let valences = || element.normal_valences().iter().map(|&v| usize::from(v));
                valences().find(|&valence| valence >= least).or(valences().max()).or(Some(degree))
            }
        };
        valence.and_then(|valence| valence.checked_sub(degree)).ok_or_else(|| Error::Geometry {
            reason: format!("atom {} ({}) touches {degree} others", atom + 1, element.symbol()),
        })
    }
}

/// Backtracking over multiple bonds, most constrained atom first.
struct Search<'a> {
    skeleton: &'a Skeleton,
    open: Vec<usize>,
    orders: Vec<usize>,
    steps_left: usize,
}

impl Search<'_> {
    fn partners(&self, atom: usize) -> impl Iterator<Item = (usize, usize)> {
        let neighbours = self.skeleton.neighbours[atom].iter().copied();
        neighbours.filter(|&(partner, bond)| self.open[partner] > 0 && self.orders[bond] < 3)
    }

    fn fill(&mut self) -> bool {
        let unfilled = (0..self.open.len()).filter(|&atom| self.open[atom] > 0);
        let Some(atom) = unfilled.min_by_key(|&atom| self.partners(atom).count()) else {
            return true;
        };
        for (partner, bond) in self.partners(atom).collect::<Vec<_>>() {
            if self.steps_left == 0 {
                break;
            }
            self.steps_left -= 1;
            self.orders[bond] += 1;
            self.open[atom] -= 1;
            self.open[partner] -= 1;
            if self.fill() {
                return true;
            }
            self.orders[bond] -= 1;
            self.open[atom] += 1;
            self.open[partner] += 1;
        }
        false
    }
}
