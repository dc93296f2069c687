//! Arithmetic that knows nothing of models: factorisations, vector maths, buffers, randomness.

pub(crate) mod linalg;
pub(crate) mod memory;
pub(crate) mod product;
pub(crate) mod random;
pub(crate) mod scratch;
pub(crate) mod simd;
