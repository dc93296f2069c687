//! One module for each command, and the ways of showing things that they share.

pub mod blend;
pub mod data;
pub mod embed;
pub mod evaluate;
mod filters;
pub mod impute;
mod method;
pub mod predict;
pub mod retrain;
pub mod screen;
pub mod show;
pub mod sphere;
pub mod substitute;
pub mod suggest;
pub mod train;
pub mod weights;
pub mod yields;
