//! Solvents from the catalogue: what is close, and what is fit to offer.

mod analogues;
mod blends;
mod miscibility;
mod policy;
mod reactive;
mod reason;
mod screen;
mod search;
mod space;
mod spheres;
mod substitutes;
mod weights;

pub use analogues::{Analogue, Analogues};
pub use blends::{Blend, Blends};
pub use miscibility::Miscibility;
pub use policy::HazardPolicy;
pub use reason::Reason;
pub use screen::Screen;
pub use search::Search;
pub use space::Measure;
pub use spheres::{InSphere, Placed};
pub use substitutes::{Substitute, Substitutes};
pub use weights::Weights;
