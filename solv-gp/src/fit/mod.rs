//! Settings, optimisers, and the fits that use them.

mod builder;
mod inducing;
mod lbfgs;
mod monitor;
mod report;
mod run;
mod search;
mod settings;
mod stochastic;

pub use self::builder::GpBuilder;
pub use self::inducing::Inducing;
pub use self::report::{FitReport, Progress};
