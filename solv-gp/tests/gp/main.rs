//! The crate's integration tests, in one binary so that it is linked once.

mod common;
mod gpytorch;
mod gradients;
mod identities;
mod learning;
mod refusals;
mod reports;
