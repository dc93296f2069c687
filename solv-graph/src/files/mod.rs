//! Structure files: MOL, SDF and XYZ.

mod bonds;
mod mol;
mod sdf;
mod xyz;

pub use sdf::{SdfReader, SdfRecord};
