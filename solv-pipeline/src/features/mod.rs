//! The features of the two presets.

mod descriptors;
mod quantum;
mod volume;

pub use descriptors::SolventDescriptors;
pub use quantum::QuantumDescriptors;
use solv_dimenet::DimeNetFeaturizer;
use solv_graph::{Concat, Descriptors, Featurizer, MorganCounts};

/// The features of the bundled model: [`structure_featurizer`], then [`QuantumDescriptors`].
pub fn default_featurizer() -> Concat {
    structure_featurizer().concat(QuantumDescriptors::default())
}

/// The default features that need no geometry: [`SolventDescriptors`], and Morgan counts of radius
/// 1. Join another foundation model to these.
pub fn structure_featurizer() -> Concat {
    SolventDescriptors.concat(MorganCounts::new(1).expect("radii up to 3 are supported"))
}

/// The features of [the paper's preset](crate::Pipeline::paper): `net`'s, and RDKit's descriptors.
pub fn paper_featurizer(net: solv_dimenet::Model) -> Concat {
    DimeNetFeaturizer::new(net).or_undefined().concat(Descriptors)
}
