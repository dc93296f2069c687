#![cfg_attr(feature = "catalogue", doc = include_str!("../README.md"))]
#![cfg_attr(not(feature = "catalogue"), doc = "Distances between profiles, with uncertainty.")]

mod error;
mod metric;
mod nearest;
mod profiles;
#[cfg(feature = "catalogue")]
mod screening;

pub use error::{Error, Result};
pub use metric::{Euclidean, KullbackLeibler, Mahalanobis, Metric};
pub use nearest::{Distance, Neighbour, distance, nearest};
pub use profiles::{Profiles, Value};
#[cfg(feature = "catalogue")]
pub use screening::{
    Dropped, HazardPolicy, Measure, Reason, Screen, Search, Substitute, Substitutes, Weights,
};
