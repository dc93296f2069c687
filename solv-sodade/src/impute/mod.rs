//! Predicting a molecule's unknown properties from its structure and its known ones.

mod held_out;
mod normal;
mod process;

use std::collections::BTreeMap;

use solv_data::{Estimate, Origin};

pub use held_out::{Context, HeldOut, held_out_predictions};
pub use process::GpImputer;

use crate::{Error, Record, Result, Transformer};

/// An estimate of each property that a record lacks, by name.
pub type Imputed = BTreeMap<String, Estimate>;

/// A model that fills the gaps in records.
pub trait Impute: Send + Sync {
    /// The properties that it takes and gives.
    fn properties(&self) -> Vec<&str>;

    /// For each record, an estimate of every property that it lacks, or its own error.
    ///
    /// A value that is not finite, or whose property the model does not know, is an error. An
    /// unfamiliar element, or a value far beyond the training data, marks the estimates as outside
    /// the domain.
    fn impute(&self, records: &[Record]) -> Vec<Result<Imputed>>;
}

/// The blend of a transformer and a Gaussian process, which errs less than either.
///
/// Where both know a property, they are weighted by their precision if the transformer's is
/// [calibrated](Transformer::is_calibrated). If not, they count equally, and the process gives the
/// standard deviation.
#[derive(Debug, Clone)]
pub struct Imputer {
    transformer: Transformer,
    process: GpImputer,
}

impl Imputer {
    /// Blends two models.
    ///
    /// # Errors
    /// Unless the transformer knows every property of the process.
    pub fn new(transformer: Transformer, process: GpImputer) -> Result<Self> {
        let known = transformer.properties();
        if let Some(name) = process.properties().into_iter().find(|name| !known.contains(name)) {
            return Err(Error::unknown("property", name, &known));
        }
        Ok(Self { transformer, process })
    }

    /// The blend of the two bundled models. It takes a moment to load, so keep it.
    ///
    /// # Errors
    /// Only if the crate was built from a damaged file.
    pub fn bundled() -> Result<Self> {
        Self::new(Transformer::bundled()?, GpImputer::bundled()?)
    }

    /// The transformer.
    pub fn transformer(&self) -> &Transformer {
        &self.transformer
    }

    /// The Gaussian process.
    pub fn process(&self) -> &GpImputer {
        &self.process
    }

    fn blend(&self, mut imputed: Imputed, by_process: Imputed) -> Imputed {
        for (name, estimate) in &mut imputed {
            let Some(other) = by_process.get(name) else { continue };
            let sd = if self.transformer.is_calibrated(name) { estimate.sd } else { other.sd };
            let weight = other.sd.powi(2) / (sd.powi(2) + other.sd.powi(2));
            // The two err together, so the blend is no surer than its parts.
            let mix = |first: f64, second: f64| weight * first + (1.0 - weight) * second;
            let in_domain =
                !estimate.is_extrapolated() && (weight > 0.5 || !other.is_extrapolated());
            let origin = Origin::Predicted { in_domain };
            *estimate =
                Estimate { value: mix(estimate.value, other.value), sd: mix(sd, other.sd), origin };
        }
        imputed
    }
}

impl Impute for Imputer {
    fn properties(&self) -> Vec<&str> {
        self.transformer.properties()
    }

    fn impute(&self, records: &[Record]) -> Vec<Result<Imputed>> {
        let shared = self.process.properties();
        let restricted: Vec<_> =
            records.iter().map(|record| record.restricted_to(&shared)).collect();
        let pairs =
            self.transformer.impute(records).into_iter().zip(self.process.impute(&restricted));
        pairs.map(|(first, second)| Ok(self.blend(first?, second?))).collect()
    }
}
