//! Solvent parameters as features.

use ndarray::Array1;
use solv_data::{Estimate, Predictor, Profile, Property};
use solv_graph::{Block, Features, Featurizer, Molecule};

/// The [nine solvent parameters](Property::SOLVENT_PARAMETERS) as a [`Featurizer`], from any
/// [`Predictor`]: the catalogue, or a model. One that it does not give is NaN.
#[derive(Debug, Clone)]
pub struct SolventParameters<P> {
    name: String,
    predictor: P,
}

impl<P: Predictor> SolventParameters<P> {
    /// `name` goes into the identity, and should change whenever the predictor's values would.
    pub fn new(name: &str, predictor: P) -> Self {
        Self { name: name.into(), predictor }
    }
}

impl<P: Predictor> Featurizer for SolventParameters<P> {
    fn identity(&self) -> String {
        format!("solvent-parameters/1({})", self.name)
    }

    fn blocks(&self) -> Vec<Block> {
        vec![Block::continuous("parameters", Property::SOLVENT_PARAMETERS.len())]
    }

    fn featurize(&self, molecules: &[Molecule]) -> Vec<solv_graph::Result<Features>> {
        let row = |profile: Profile| {
            let estimates = Property::SOLVENT_PARAMETERS.map(|property| profile.get(property));
            Features {
                values: Array1::from_iter(estimates.map(|e| e.map_or(f64::NAN, |e| e.value))),
                in_domain: !estimates.into_iter().flatten().any(Estimate::is_extrapolated),
            }
        };
        let failure = |error: solv_data::Error| solv_graph::Error::Featurizer {
            featurizer: "solvent parameters".into(),
            reason: error.to_string(),
        };
        self.predictor.predict(molecules).into_iter().map(|p| p.map(row).map_err(failure)).collect()
    }
}
