//! The gradient of a loss over many molecules, on every thread.

use std::borrow::Borrow;
use std::ops::Range;

use burn::module::Module;
use burn::optim::{GradientsAccumulator, GradientsParams};
use burn::tensor::Tensor;
use solv_graph::Geometry;

use super::{Batch, Net, divide};
use crate::Result;

/// The [work](Net::work) of one batch. Backpropagation keeps about a hundred tensors of this size.
const BATCH_WORK: usize = 1024 * 128;

impl Net {
    /// The value and gradient of a loss that is a sum over molecules.
    ///
    /// The molecules are divided into small batches, which run in parallel. For each, `loss` gets
    /// a net to call, the batch and its place in `geometries`, and returns its part of the sum.
    /// The result does not depend on the number of threads.
    ///
    /// ```
    /// use solv_dimenet::burn::{optim::AdamConfig, tensor::{Device, Tensor}};
    /// use solv_dimenet::{Net, NetConfig};
    /// use solv_graph::Molecule;
    ///
    /// let geometries = [Molecule::from_smiles("O")?.geometry()?, Molecule::from_smiles("N")?.geometry()?];
    /// let dipoles = [1.85, 1.47];
    /// let config = NetConfig::dimenet_pp().with_hidden_channels(16).with_num_blocks(1);
    /// let mut net = Net::new(config, 0, &Device::flex().autodiff())?;
    /// let mut adam = AdamConfig::new().init();
    /// let mut losses = Vec::new();
    /// for _ in 0..50 {
    ///     let (loss, gradients) = net.gradients(&geometries, |net, batch, part| {
    ///         let predicted = net.predict(batch).flatten(0, 1);
    ///         let measured = Tensor::<1>::from_data(&dipoles[part], &predicted.device());
    ///         (predicted - measured).square().sum()
    ///     })?;
    ///     net = adam.step(1e-4, net, gradients);
    ///     losses.push(loss);
    /// }
    /// assert!(losses[49] < 0.1 * losses[0]);
    /// # Ok::<(), solv_dimenet::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// As [`Net::batch`].
    pub fn gradients(
        &self,
        geometries: &[impl Borrow<Geometry> + Sync],
        loss: impl Fn(&Net, &Batch, Range<usize>) -> Tensor<1> + Sync,
    ) -> Result<(f64, GradientsParams)> {
        let work = geometries.iter().map(|geometry| self.work(geometry.borrow()));
        let work = work.collect::<Result<Vec<_>>>()?;
        let run = |part: Range<usize>| {
            // burn locks a whole autodiff graph, so batches must not share the leaves of one.
            let net = self.valid().train();
            let loss = loss(&net, &net.batch(&geometries[part.clone()])?, part).sum();
            let gradients = GradientsParams::from_grads(loss.backward(), &net);
            Ok((loss.into_scalar::<f64>(), gradients))
        };
        let merge = |first: Result<(f64, _)>, second: Result<(f64, _)>| {
            let (first, second) = (first?, second?);
            let mut sum = GradientsAccumulator::new();
            sum.accumulate(self, first.1);
            sum.accumulate(self, second.1);
            Ok((first.0 + second.0, sum.grads()))
        };
        divide(&work, 0..work.len(), BATCH_WORK, &run, &merge)
    }
}
