//! Substitutes from the catalogue: what is close, and what is fit to offer.

mod policy;
mod reactive;
mod screen;
mod search;
mod space;
mod weights;

pub use policy::HazardPolicy;
pub use screen::{Reason, Screen};
pub use search::{Dropped, Search, Substitute, Substitutes};
pub use space::Measure;
pub use weights::Weights;
