#![cfg_attr(feature = "catalogue", doc = include_str!("../README.md"))]
#![cfg_attr(not(feature = "catalogue"), doc = "Distances, blends and spheres, with uncertainty.")]

mod blend;
mod error;
mod metric;
mod nearest;
mod profiles;
mod random;
#[cfg(feature = "catalogue")]
mod screening;
mod sphere;
mod top_k;

pub use blend::{MAX_BLEND_POOL, MIN_FRACTION, Mixture, best_mixtures};
pub use error::{Error, Result};
pub use metric::{Euclidean, KullbackLeibler, Mahalanobis, Metric};
pub use nearest::{Distance, Neighbour, distance, nearest};
pub use profiles::{Profiles, Value};
#[cfg(feature = "catalogue")]
pub use screening::{
    Analogue, Analogues, Blend, Blends, HazardPolicy, InSphere, Measure, Miscibility, Placed,
    Reason, Screen, Search, Substitute, Substitutes, Weights,
};
pub use sphere::{MAX_SPHERE_SOLVENTS, Sphere, SphereFit};
pub use top_k::top_probabilities;
