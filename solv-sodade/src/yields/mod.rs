//! Reaction outcomes from the solvent, or a blend, and the conditions.
//!
//! ```
//! use solv_data::Catalogue;
//! use solv_sodade::SodadeFeaturizer;
//! use solv_sodade::yields::{Learner, Representation, Run, Solvent, Trial, YieldTrainer};
//!
//! let catalogue = Catalogue::bundled();
//! let trial = |solvent: &str, hours: f64| -> solv_sodade::Result<Trial> {
//!     Ok(Trial::new(Solvent::parse(solvent, &catalogue)?, [hours]))
//! };
//! let mut runs = Vec::new();
//! for (solvent, rate) in [("methanol", 0.9), ("1-propanol", 0.7), ("toluene", 0.2), ("hexane", 0.1)] {
//!     for hours in [0.5, 1.0, 2.0, 4.0] {
//!         runs.push(Run { trial: trial(solvent, hours)?, yields: vec![1.0 - f64::exp(-rate * hours)] });
//!     }
//! }
//!
//! let fingerprints = Representation::Sodade(SodadeFeaturizer::bundled()?);
//! let model = YieldTrainer::new(fingerprints, Learner::Process).fit(&runs)?;
//! let prediction = model.predict(&[trial("ethanol", 2.0)?, trial("heptane", 2.0)?])?;
//! assert!(prediction.mean[[0, 0]] > prediction.mean[[1, 0]] + 0.3);
//! # Ok::<(), solv_sodade::Error>(())
//! ```

pub mod catechol;
mod design;
mod head;
mod head_training;
mod model;
mod parameters;
mod process;
mod representation;
mod solvent;
mod table;
mod validation;

pub use design::{Run, Trial};
pub use head::{HeadConfig, HeadShape};
pub use model::{Learner, Prediction, YieldModel, YieldTrainer};
pub use parameters::SolventParameters;
pub use representation::{DescriptorTable, Representation};
pub use solvent::Solvent;
pub use table::Columns;
pub use validation::{Fold, Validation};
