//! The method of the green solvent screening paper, as parts that work on plain matrices.
//!
//! | Part | What it does |
//! |---|---|
//! | [`Selection`] | Picks the descriptors that bear on the labels |
//! | [`Scaling`] | Standardises or normalises columns |
//! | [`Transformer`] | Lets the columns of one row adjust each other |
//! | [`Configuration`] | Trains scaling, transformer and Gaussian process into a [`Regressor`] |
//! | [`Sweep`] | Finds the best configuration by cross-validation, within a budget |
//! | [`Ensemble`] | Averages the models of the folds |
//!
//! ```
//! use ndarray::{Array2, array};
//! use solv_graph::Block;
//! use solv_pipeline::paper::Sweep;
//!
//! let features = Array2::from_shape_fn((40, 3), |(i, j)| ((i * (j + 2)) as f64).sin());
//! let labels = features.column(0).exp();
//! let (blocks, groups) = ([Block::continuous("descriptors", 3)], Vec::from_iter(0..40));
//!
//! let sweep = Sweep::default().budget(1000);
//! let ensemble = sweep.run(features.view(), &blocks, labels.view(), &groups, &|_, _| {})?.ensemble;
//! let prediction = ensemble.predict(array![[0.5, 0.0, 0.0]].view())?;
//! assert!((prediction.mean[0] - 0.5f64.exp()).abs() < 0.1);
//! # Ok::<(), solv_pipeline::Error>(())
//! ```

mod configuration;
mod ensemble;
mod folds;
mod halving;
mod layout;
mod regressor;
mod scaling;
mod selection;
mod sweep;
mod training;
mod transformer;

pub use configuration::{Configuration, Kernel, Mean};
pub use ensemble::{Ensemble, Member};
pub use regressor::{Prediction, Regressor};
pub use scaling::{Scaler, Scaling};
pub use selection::Selection;
pub use sweep::{Outcome, Sweep, Trial};
pub use training::Training;
pub use transformer::{Attention, Transformer};

use ndarray::{ArrayView1, ArrayView2};

use crate::{Error, Result};

fn ensure(holds: bool, problem: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Setting(problem())) }
}

fn check_count(what: &str, expected: usize, found: usize) -> Result<()> {
    ensure(found == expected, || format!("expected {expected} {what}, and got {found}"))
}

/// Checks that each row has a finite label.
fn check_labels(rows: ArrayView2<f64>, labels: ArrayView1<f64>) -> Result<()> {
    check_count("labels", rows.nrows(), labels.len())?;
    labels.iter().enumerate().try_for_each(|(row, label)| {
        ensure(label.is_finite(), || format!("the label of row {row}, from zero, is {label}"))
    })
}
