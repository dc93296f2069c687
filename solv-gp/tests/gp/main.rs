//! The crate's integration tests, in one binary so that it is linked once.

mod common;
mod gradients;
mod identities;
