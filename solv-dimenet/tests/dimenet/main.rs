//! Tests of the public API.

mod checkpoints;
mod common;
mod domain;
mod gradients;
mod invariance;
mod reference;
mod training;
