//! One module for each command, and the ways of showing things that they share.

pub mod data;
pub mod embed;
pub mod evaluate;
pub mod predict;
pub mod retrain;
pub mod screen;
mod show;
pub mod substitute;
pub mod train;
pub mod weights;
