//! Training and fine-tuning, on several targets at once.
//!
//! ```
//! use std::ops::ControlFlow;
//!
//! use solv_dimenet::train::{Dataset, Label, Target, Trainer, TrainingConfig};
//! use solv_dimenet::{NetConfig, Readout};
//! use solv_graph::Molecule;
//!
//! let mut data = Dataset::new([Target::new("mu", "D", Readout::Dipole)])?;
//! for (smiles, dipole) in [("O", 1.85), ("N", 1.47), ("C=O", 2.33)] {
//!     data.push(Molecule::from_smiles(smiles)?.geometry()?, [("mu", Label::Molecule(dipole))])?;
//! }
//! let model = Trainer::new(NetConfig::compact(16).with_num_blocks(1))
//!     .with_config(TrainingConfig::new().with_epochs(150))
//!     .fit(&data, &Dataset::default(), |_| ControlFlow::Continue(()))?;
//! assert!(model.evaluate(&data)?[0].mae < 0.2);
//! # Ok::<(), solv_dimenet::Error>(())
//! ```

mod baseline;
mod dataset;
mod file;
mod muon;
mod objective;
mod scores;
mod settings;
mod start;
mod state;
mod trainer;

pub use dataset::{Dataset, Example, Label, Target};
pub use file::Split;
pub use objective::Objective;
pub use scores::Score;
pub use settings::TrainingConfig;
pub use trainer::{Progress, Trainer};
