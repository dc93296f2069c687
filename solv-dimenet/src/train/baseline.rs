//! What the elements alone say of a target, so that the net need learn only the rest.

use std::collections::BTreeMap;

use ndarray::{Array1, Array2};

use super::Dataset;
use crate::{Error, Output, Readout, Result};

/// Settles the offsets of elements that always come in the same proportion.
const RIDGE: f64 = 1e-4;
/// Of Gauss–Seidel. The net makes up for whatever is left.
const SWEEPS: usize = 2_000;
/// The least spread, as a share of the labels' size, for labels that the offsets all but explain.
const MIN_RELATIVE_SPREAD: f64 = 1e-3;

/// One label, and how much of each element's offset is in it.
struct Equation {
    amounts: Vec<(usize, f64)>,
    label: f64,
}

/// The output for the target at `index`, and the mean absolute error of its offsets alone.
pub(super) fn fit(data: &Dataset, index: usize) -> Result<(Output, f64)> {
    let target = &data.targets()[index];
    let mut columns = BTreeMap::<u8, usize>::new();
    let (mut equations, mut atoms) = (Vec::new(), 0);
    for example in data.examples() {
        let elements = example.geometry.atomic_numbers();
        for (atom, label) in example.labels.get(&index).into_iter().flat_map(|l| l.known()) {
            let amount = match target.readout {
                Readout::Sum | Readout::Atom => 1.0,
                Readout::Mean => 1.0 / elements.len() as f64,
                Readout::Dipole => 0.0,
            };
            let involved = atom.map_or(elements, |atom| &elements[atom..=atom]);
            let mut amounts = BTreeMap::<usize, f64>::new();
            for &element in involved {
                let next = columns.len();
                *amounts.entry(*columns.entry(element).or_insert(next)).or_default() += amount;
            }
            atoms += involved.len();
            equations.push(Equation { amounts: amounts.into_iter().collect(), label });
        }
    }
    if equations.is_empty() {
        return Err(Error::target(&target.name, "no training molecule has a label for it"));
    }

    let offsets = least_squares(&equations, columns.len());
    let count = equations.len() as f64;
    let error = |Equation { amounts, label }: &Equation| {
        (label - amounts.iter().map(|&(column, n)| n * offsets[column]).sum::<f64>()).abs()
    };
    let size = equations.iter().map(|equation| equation.label.abs()).sum::<f64>() / count;
    let spread = (equations.iter().map(error).sum::<f64>() / count).max(MIN_RELATIVE_SPREAD * size);
    let spread = if (spread as f32).is_normal() { spread } else { 1.0 };
    // So that channels of order one, adding up at random, span the spread.
    let scale = match target.readout {
        Readout::Sum | Readout::Dipole => spread / (atoms as f64 / count).sqrt(),
        Readout::Mean | Readout::Atom => spread,
    };
    let output = Output {
        readout: target.readout,
        scale: Some(scale),
        offsets: columns.into_iter().map(|(element, column)| (element, offsets[column])).collect(),
        ..Output::new(&target.name, &target.unit)
    };
    Ok((output, spread))
}

fn least_squares(equations: &[Equation], unknowns: usize) -> Array1<f64> {
    let mut normal = Array2::<f64>::eye(unknowns) * RIDGE;
    let mut right = Array1::<f64>::zeros(unknowns);
    for Equation { amounts, label } in equations {
        for &(row, amount) in amounts {
            right[row] += amount * label;
            for &(column, other) in amounts {
                normal[[row, column]] += amount * other;
            }
        }
    }
    let mut solution = Array1::<f64>::zeros(unknowns);
    for row in (0..unknowns).cycle().take(SWEEPS * unknowns) {
        let step = (right[row] - normal.row(row).dot(&solution)) / normal[[row, row]];
        solution[row] += step;
    }
    solution
}
