//! Training a yield head, alone or with the transformer beneath it.

use burn::module::Module;
use burn::optim::GradientsParams;
use burn::tensor::{Device, Tensor};
use ndarray::{Array1, Array2, ArrayView2, Axis};

use super::Solvent;
use super::head::{Head, HeadConfig};
use crate::net::{Batch, Net};
use crate::nn::{Deck, Dropout, Optimiser, to_single, to_tensor};
use crate::scaler::Scaler;
use crate::{Error, Result, Schedule, SodadeFeaturizer};

const CHECKS: usize = 50;

/// The scaled training data.
pub(super) struct Examples<'a> {
    /// `[solvent, feature]`
    pub solvents: ArrayView2<'a, f64>,
    /// `[run, solvent]`
    pub fractions: ArrayView2<'a, f64>,
    /// `[run, condition]`
    pub conditions: ArrayView2<'a, f64>,
    /// `[run, yield]`, as fractions.
    pub yields: ArrayView2<'a, f64>,
    /// What balances the systems.
    pub weights: &'a Array1<f64>,
}

/// The solvents' features as a function of the transformer's weights.
pub(super) struct Tuning<'a> {
    net: Net,
    batch: Batch,
    structures: Array2<f32>,
    /// `[solvent, molecule]`
    shares: Array2<f64>,
    scaler: &'a Scaler,
}

impl<'a> Tuning<'a> {
    pub fn new(
        featurizer: &SodadeFeaturizer,
        solvents: &[Solvent],
        scaler: &'a Scaler,
    ) -> Result<Self> {
        let parts = || {
            solvents.iter().enumerate().flat_map(|(row, s)| s.parts().iter().map(move |p| (row, p)))
        };
        let mut molecules: Vec<_> = parts().map(|(_, (molecule, _))| molecule.clone()).collect();
        molecules.sort_by(|a, b| a.smiles().cmp(b.smiles()));
        molecules.dedup_by(|a, b| a.smiles() == b.smiles());
        let mut shares = Array2::zeros((solvents.len(), molecules.len()));
        for (row, (molecule, share)) in parts() {
            shares[[row, molecules.partition_point(|other| other.smiles() < molecule.smiles())]] =
                *share;
        }
        let transformer = &featurizer.transformer;
        let (batch, structures) = transformer.fingerprint_batch(&featurizer.records(&molecules))?;
        Ok(Self { net: transformer.net.clone(), batch, structures, shares, scaler })
    }

    /// `[solvent, feature]`
    fn features(&self, net: &Net, dropout: &mut Dropout) -> Tensor<2> {
        let fingerprints = net.encode(&self.batch, self.structures.view(), dropout).fingerprints();
        self.scaler.apply_to_tensor(tensor(self.shares.view(), &net.device()).matmul(fingerprints))
    }
}

/// Returns the head and, if there is a `tuning`, the tuned transformer.
pub(super) fn train(
    config: &HeadConfig,
    examples: &Examples,
    tuning: Option<&Tuning>,
) -> Result<(Head, Option<Net>)> {
    let mut rng = fastrand::Rng::with_seed(config.seed).fork();
    let mut training: Vec<_> = (0..examples.yields.nrows()).collect();
    rng.shuffle(&mut training);
    let set_aside = (config.validation_share * training.len() as f64) as usize;
    let validation = training.split_off(training.len() - set_aside);
    let mut deck = Deck::new(training);

    let loss =
        |head: &Head, net: Option<&Net>, runs: &[usize], device: &Device, dropout: &mut Dropout| {
            let solvents = match tuning.zip(net) {
                Some((tuning, net)) => tuning.features(net, dropout),
                None => tensor(examples.solvents, device),
            };
            let rows =
                |matrix: ArrayView2<f64>| tensor(matrix.select(Axis(0), runs).view(), device);
            let blends = rows(examples.fractions).matmul(solvents);
            let squares = (head.forward(blends, rows(examples.conditions), dropout)
                - rows(examples.yields))
            .square();
            let weights = examples.weights.view().insert_axis(Axis(1));
            (if config.balanced { squares * rows(weights) } else { squares }).mean()
        };

    let optimiser =
        |schedule, rate| Optimiser::new(schedule, rate, config.weight_decay, config.steps);
    let mut of_head = optimiser(Schedule::Cosine, config.learning_rate);
    let mut of_net =
        config.tuning_rate.map(|rate| optimiser(Schedule::Plateau { patience: CHECKS / 10 }, rate));
    let sizes =
        [examples.solvents, examples.conditions, examples.yields].map(|matrix| matrix.ncols());
    let (mut head, mut net) =
        (Head::new(config, sizes).train(), tuning.map(|t| t.net.clone().train()));
    let (device, mut best) = (Device::flex().autodiff(), None);
    for step in 1..=config.steps {
        let runs = deck.deal(config.batch_size, &mut rng);
        let loss_now = loss(
            &head,
            net.as_ref(),
            &runs,
            &device,
            &mut Dropout::new(config.dropout, rng.u64(..)),
        );
        let (mut gradients, value) = (loss_now.backward(), loss_now.into_scalar::<f64>());
        if let Some((tuned, optimiser)) = net.take().zip(of_net.as_mut()) {
            let own = GradientsParams::from_module(&mut gradients, &tuned);
            net = Some(optimiser.step(tuned, value, own)?);
        }
        let own = GradientsParams::from_grads(gradients, &head);
        head = of_head.step(head, value, own)?;

        if step == config.steps || (set_aside > 0 && step % config.steps.div_ceil(CHECKS) == 0) {
            let (head, net) = (head.valid(), net.as_ref().map(Net::valid));
            let held_out = (set_aside > 0).then(|| {
                loss(&head, net.as_ref(), &validation, &Device::flex(), &mut Dropout::off())
                    .into_scalar::<f64>()
            });
            if let Some((optimiser, loss)) = of_net.as_mut().zip(held_out) {
                optimiser.check(loss);
            }
            if held_out.is_none_or(|loss| of_head.check(loss)) {
                best = Some((head, net));
            }
        }
    }
    best.ok_or(Error::Diverged { step: config.steps })
}

pub(super) fn tensor(matrix: ArrayView2<'_, f64>, device: &Device) -> Tensor<2> {
    to_tensor(to_single(matrix).view(), device)
}
