//! What a head learns around its regressor: scaling, domain, calibration and rule.

use std::collections::BTreeSet;

use ndarray::{Array1, Array2, ArrayView2, s};
use serde::{Deserialize, Serialize};
use solv_gp::{Gp, Predict};
use solv_graph::Block;

use super::calibration::Calibration;
use super::{Case, Lesson};
use crate::feature_row::FeatureRow;
use crate::scaler::Scaler;
use crate::{Error, Result, Target, ZeroRule};

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Learned {
    pub target: Target,
    /// The places, in their model, of the heads whose predictions this one takes.
    pub sources: Vec<usize>,
    pub training_rows: usize,
    pub elements: BTreeSet<u8>,
    pub scaler: Scaler,
    pub related_scaler: Scaler,
    /// A molecule further than this from every supporting one is outside the domain.
    pub reach: f64,
    pub calibration: Option<Calibration>,
    pub rule: Option<ZeroRule>,
}

impl Learned {
    /// The inputs of the regressor, from features and related signals.
    pub fn inputs<'a>(
        &self,
        rows: impl Iterator<Item = (&'a FeatureRow, &'a FeatureRow)>,
    ) -> Array2<f64> {
        let (features, related): (Vec<_>, Vec<_>) = rows.unzip();
        let width = self.scaler.width();
        let mut inputs = Array2::zeros((features.len(), width + self.related_scaler.width()));
        self.scaler.apply(&features, inputs.slice_mut(s![.., ..width]));
        self.related_scaler.apply(&related, inputs.slice_mut(s![.., width..]));
        inputs
    }

    pub fn inputs_of(&self, cases: &[Case]) -> Array2<f64> {
        self.inputs(cases.iter().map(|case| (case.features.as_ref(), &case.related)))
    }

    pub fn start(lesson: &Lesson, blocks: &[Block]) -> Result<Self> {
        let Lesson { target, sources, cases, labels, .. } = lesson;
        let (features, related): (Vec<_>, Vec<_>) =
            cases.iter().map(|case| (case.features.as_ref(), &case.related)).unzip();
        let scaler = Scaler::fit(blocks, &features);
        if scaler.width() == 0 {
            return Err(Error::Setting("every training molecule has the same features".into()));
        }
        let labelled = cases
            .iter()
            .zip(labels)
            .flat_map(|(case, labels)| labels.iter().map(|&label| (case.molecule, label)));
        Ok(Self {
            target: (*target).clone(),
            sources: sources.clone(),
            training_rows: labelled.clone().count(),
            elements: cases.iter().flat_map(|case| case.molecule.atomic_numbers()).collect(),
            scaler,
            related_scaler: Scaler::fit(&[Block::continuous("related", sources.len())], &related),
            reach: f64::INFINITY,
            calibration: None,
            rule: ZeroRule::for_target(target)
                .find(|rule| rule.evidence(labelled.clone()).bears_it_out()),
        })
    }

    /// Moves leave-one-out means by what the sources' own labels of each molecule had added. Without
    /// that, errors would look smaller than those of a molecule that is new to every head.
    pub fn as_if_new(
        &self,
        gp: &Gp,
        left_out: Array1<f64>,
        inputs: ArrayView2<f64>,
        unseen: &[Case],
    ) -> Result<Array1<f64>> {
        if self.sources.is_empty() {
            return Ok(left_out);
        }
        let (with, without) =
            (gp.predict_mean(inputs)?, gp.predict_mean(self.inputs_of(unseen).view())?);
        Ok(if self.target.logarithmic {
            left_out * without / with
        } else {
            left_out + without - with
        })
    }

    pub fn signal(&self, mean: f64) -> f64 {
        if self.target.logarithmic { mean.ln() } else { mean }
    }
}
