//! The model of one target.

use std::sync::Arc;

use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use rayon::prelude::*;
use solv_data::{Estimate, Origin, Property};
use solv_gp::{Gp, Predict};
use solv_graph::{Block, Molecule};

use super::calibration::{Calibration, Guess};
use super::learned::Learned;
use super::neighbours::{Neighbour, Neighbours};
use super::process::{Fit, Recipe};
use crate::evaluation::quantile;
use crate::feature_row::FeatureRow;
use crate::paper::{Ensemble, Sweep};
use crate::{Result, Summary, Target};

/// The share of training molecules that lie within the domain of the others.
const DOMAIN_SHARE: f64 = 0.99;
/// Molecules that one thread predicts at a time.
const CHUNK: usize = 128;

#[derive(Clone)]
pub(crate) enum Method {
    Default(Recipe),
    Paper(Sweep),
}

/// A molecule as a head sees it.
pub(crate) struct Case<'a> {
    pub molecule: &'a Molecule,
    pub features: &'a Arc<FeatureRow>,
    /// The [signals](Reading::signal) of the head's sources.
    pub related: FeatureRow,
}

/// What a head says of one molecule.
pub(crate) struct Reading {
    pub estimate: Estimate,
    /// What later heads take as an input.
    pub signal: f64,
    pub(super) neighbours: Vec<Neighbour>,
}

/// A training or inducing molecule.
pub(super) struct Support {
    pub smiles: String,
    pub features: Arc<FeatureRow>,
    pub related: FeatureRow,
}

pub(super) enum Regressor {
    Process(Box<Gp>),
    Paper(Ensemble),
}

pub(crate) struct Head {
    pub(super) learned: Learned,
    pub(super) support: Vec<Support>,
    pub(super) neighbours: Neighbours,
    pub(super) regressor: Regressor,
}

/// What one head learns from.
pub(crate) struct Lesson<'a> {
    pub target: &'a Target,
    pub sources: Vec<usize>,
    /// Each molecule once.
    pub cases: Vec<Case<'a>>,
    /// The same, with the signals that the sources would give had they no label of that molecule.
    pub unseen: Vec<Case<'a>>,
    /// The replicates of each.
    pub labels: Vec<&'a [f64]>,
}

impl Head {
    /// The head, and the signal of each training molecule as if no head had a label of it.
    pub(crate) fn fit(
        lesson: &Lesson,
        blocks: &[Block],
        method: &Method,
        on_step: &(dyn Fn(usize, usize) + Sync),
    ) -> Result<(Self, Vec<f64>)> {
        let (cases, mut learned) = (&lesson.cases, Learned::start(lesson, blocks)?);
        let inputs = learned.inputs_of(cases);
        let mean = |labels: &&[f64]| labels.iter().sum::<f64>() / labels.len() as f64;
        let labels: Array1<f64> = lesson.labels.iter().map(mean).collect();
        let (regressor, rows, left_out) = match method {
            Method::Default(recipe) => {
                let Fit { gp, support, leave_one_out } = recipe.fit(
                    lesson.target,
                    &learned.scaler,
                    inputs.view(),
                    labels.view(),
                    on_step,
                )?;
                (Regressor::Process(Box::new(gp)), support, Some(leave_one_out))
            }
            Method::Paper(sweep) => {
                let width = blocks.iter().map(|block| block.width).sum();
                let (features, groups) = (dense(cases, width), stereo_groups(cases));
                let found = sweep.run(features.view(), blocks, labels.view(), &groups, on_step)?;
                (Regressor::Paper(found.ensemble), (0..cases.len()).collect(), None)
            }
        };

        let neighbours = Neighbours::new(&learned.scaler, inputs.select(Axis(0), &rows).view());
        let nearby = among_themselves(&neighbours, inputs.view(), &rows);
        let mut gaps: Vec<_> = nearby.iter().filter_map(|n| Some(n.first()?.distance)).collect();
        gaps.sort_by(f64::total_cmp);
        learned.reach = quantile(&gaps, DOMAIN_SHARE);

        let mut signals = Vec::new();
        if let (Some(left_out), Regressor::Process(gp)) = (left_out, &regressor) {
            let means = learned.as_if_new(gp, left_out.mean, inputs.view(), &lesson.unseen)?;
            let guesses: Vec<_> = (0..cases.len())
                .map(|row| Guess {
                    mean: means[row],
                    sd: left_out.observed_variance[row].sqrt(),
                    neighbours: &nearby[row],
                })
                .collect();
            learned.calibration = Calibration::fit(&guesses, &lesson.labels, &rows);
            signals.extend(means.iter().map(|&mean| learned.signal(mean)));
        }
        let support = rows.iter().map(|&row| Support {
            smiles: cases[row].molecule.to_string(),
            features: cases[row].features.clone(),
            related: cases[row].related.clone(),
        });
        Ok((Self { learned, support: support.collect(), neighbours, regressor }, signals))
    }

    pub(crate) fn target(&self) -> &Target {
        &self.learned.target
    }

    pub(crate) fn sources(&self) -> &[usize] {
        &self.learned.sources
    }

    pub(crate) fn read(&self, cases: &[Case]) -> Result<Vec<Reading>> {
        let chunks = cases.par_chunks(CHUNK).map(|chunk| self.read_chunk(chunk));
        Ok(chunks.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    }

    fn read_chunk(&self, cases: &[Case]) -> Result<Vec<Reading>> {
        let inputs = self.learned.inputs_of(cases);
        let (means, variances) = match &self.regressor {
            Regressor::Process(gp) => {
                let prediction = gp.predict(inputs.view())?;
                (prediction.mean, prediction.observed_variance)
            }
            Regressor::Paper(ensemble) => {
                let prediction = ensemble.predict(dense(cases, ensemble.width()).view())?;
                (prediction.mean, prediction.observed_variance)
            }
        };
        let nearby = self.neighbours.of(inputs.view(), |_| None).into_iter().enumerate();
        let read = |(row, neighbours): (usize, Vec<Neighbour>)| {
            let guess =
                Guess { mean: means[row], sd: variances[row].sqrt(), neighbours: &neighbours };
            let estimate = self.estimate(&cases[row], &guess);
            Reading { estimate, signal: self.learned.signal(guess.mean), neighbours }
        };
        Ok(nearby.map(read).collect())
    }

    fn estimate(&self, case: &Case, guess: &Guess) -> Estimate {
        let Learned { target, elements, reach, calibration, rule, .. } = &self.learned;
        let atoms = case.molecule.atomic_numbers();
        let in_domain = case.features.in_domain
            && guess.neighbours.first().is_some_and(|nearest| nearest.distance <= *reach)
            && atoms.iter().all(|atom| elements.contains(atom))
            && (target.property() != Some(Property::FlashPoint) || surely_burns(&atoms));
        let calibrated = calibration.as_ref().map_or(guess.sd, |fitted| fitted.sd(guess));
        let predicted = Estimate {
            value: guess.mean.max(target.minimum.unwrap_or(f64::NEG_INFINITY)),
            // Nothing that was learned of the errors holds outside the domain.
            sd: if in_domain { calibrated } else { calibrated.max(guess.sd) },
            origin: Origin::Predicted { in_domain },
        };
        rule.and_then(|rule| rule.overrule(case.molecule, &predicted)).unwrap_or(predicted)
    }

    pub(super) fn summary(&self) -> Summary {
        let Learned { target, training_rows, elements, rule, .. } = &self.learned;
        let is_sparse =
            matches!(&self.regressor, Regressor::Process(gp) if matches!(**gp, Gp::Sparse(_)));
        Summary {
            target: target.id.clone(),
            n: *training_rows,
            inducing_points: is_sparse.then_some(self.support.len()),
            elements: elements.iter().filter_map(|&z| solv_graph::element_symbol(z)).collect(),
            rule: *rule,
        }
    }
}

/// The neighbours of each training row, other than itself. `support` lists the searchable rows.
fn among_themselves(
    neighbours: &Neighbours,
    inputs: ArrayView2<f64>,
    support: &[usize],
) -> Vec<Vec<Neighbour>> {
    let mut places = vec![None; inputs.nrows()];
    support.iter().enumerate().for_each(|(place, &row)| places[row] = Some(place));
    let search = |(chunk, places): (usize, &[Option<usize>])| {
        let rows = inputs.slice(s![chunk * CHUNK..chunk * CHUNK + places.len(), ..]);
        neighbours.of(rows, |row| places[row])
    };
    places.par_chunks(CHUNK).enumerate().flat_map_iter(search).collect()
}

fn dense(cases: &[Case], width: usize) -> Array2<f64> {
    let mut features = Array2::zeros((cases.len(), width));
    for (row, case) in cases.iter().enumerate() {
        case.features.entries().for_each(|(column, value)| features[[row, column]] = value);
    }
    features
}

/// A number for each case, which its stereoisomers share.
fn stereo_groups(cases: &[Case]) -> Vec<usize> {
    let mut firsts = std::collections::HashMap::new();
    let group = |(row, case): (usize, &Case)| {
        *firsts.entry(case.molecule.flat().to_string()).or_insert(row)
    };
    cases.iter().enumerate().map(group).collect()
}

/// Water and chloroform have no flash point, which a model of those that do cannot know.
fn surely_burns(atomic_numbers: &[u8]) -> bool {
    let count = |elements: &[u8]| atomic_numbers.iter().filter(|z| elements.contains(z)).count();
    count(&[6]) > 0 && count(&[1]) > count(&[9, 17, 35, 53])
}
