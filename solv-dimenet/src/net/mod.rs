//! The one definition of both nets, which serves inference and training.

mod batch;
mod blocks;
mod flat;
mod gradients;
mod layers;
mod parameters;

use std::sync::Arc;

use burn::module::Module;
use burn::tensor::{Device, Tensor};

pub use batch::Batch;
pub(crate) use batch::divide;
use blocks::{EmbeddingBlock, InteractionBlock, OutputBlock, RadialBasis};
pub(crate) use flat::{Span, is_last_layer};
use layers::Initialiser;
pub(crate) use parameters::StateDict;

use crate::basis::BesselBasis;
use crate::{NetConfig, Result};

/// DimeNet or DimeNet++ as a burn module. It takes any element, trained or not; a
/// [`Model`](crate::Model) adds that knowledge, and plain arrays.
///
/// ```
/// use solv_dimenet::burn::tensor::Device;
/// use solv_dimenet::{Net, NetConfig};
/// use solv_graph::Molecule;
///
/// let net = Net::new(NetConfig::dimenet_pp(), 0, &Device::flex())?;
/// let batch = net.batch(&[Molecule::from_smiles("CO")?.geometry()?])?;
/// let blocks = net.forward(&batch);
/// assert_eq!((blocks.len(), blocks[0].features.dims()), (5, [6, 256]));
/// assert_eq!(net.predict(&batch).dims(), [1, 1]);
/// # Ok::<(), solv_dimenet::Error>(())
/// ```
#[derive(Module, Debug)]
pub struct Net {
    rbf: RadialBasis,
    emb: EmbeddingBlock,
    interaction_blocks: Vec<InteractionBlock>,
    output_blocks: Vec<OutputBlock>,
    #[module(skip)]
    config: NetConfig,
    #[module(skip)]
    bessel: Arc<BesselBasis>,
}

/// What one output block says of each atom in a [`Batch`].
#[derive(Debug, Clone)]
pub struct BlockOutput {
    /// `[atom, out_channels]`: each atom's share of the prediction.
    pub outputs: Tensor<2>,
    /// `[atom, feature width]`: the input of the block's last layer.
    pub features: Tensor<2>,
}

impl BlockOutput {
    pub(crate) fn total(blocks: &[Self]) -> Tensor<2> {
        let outputs = blocks.iter().map(|block| block.outputs.clone());
        outputs.reduce(Tensor::add).expect("the embedding has an output block")
    }
}

impl Net {
    /// A net with random weights, which depend on `seed` alone.
    ///
    /// # Errors
    ///
    /// If `config` fails its [check](NetConfig::check).
    pub fn new(config: NetConfig, seed: u64, device: &Device) -> Result<Self> {
        config.check()?;
        let init = &mut Initialiser::new(seed, device);
        let blocks = config.num_blocks;
        Ok(Self {
            rbf: RadialBasis::new(&config, init),
            emb: EmbeddingBlock::new(&config, init),
            interaction_blocks: (0..blocks).map(|_| InteractionBlock::new(&config, init)).collect(),
            output_blocks: (0..=blocks).map(|_| OutputBlock::new(&config, init)).collect(),
            config,
            bessel: Arc::new(BesselBasis::new(config.num_spherical, config.num_radial)),
        })
    }

    /// The architecture.
    pub fn config(&self) -> &NetConfig {
        &self.config
    }

    /// The result of every output block: the embedding's, then each interaction block's.
    pub fn forward(&self, batch: &Batch) -> Vec<BlockOutput> {
        crate::ops::keep_freed_memory();
        let rbf = self.rbf.forward(batch);
        let mut messages = self.emb.forward(rbf.clone(), batch);
        let mut outputs = vec![self.output_blocks[0].forward(messages.clone(), rbf.clone(), batch)];
        for (interaction, output) in self.interaction_blocks.iter().zip(&self.output_blocks[1..]) {
            messages = interaction.forward(messages, rbf.clone(), batch);
            outputs.push(output.forward(messages.clone(), rbf.clone(), batch));
        }
        outputs
    }

    /// `[molecule, out_channels]`: the outputs summed over blocks and atoms, as PyG returns them.
    pub fn predict(&self, batch: &Batch) -> Tensor<2> {
        batch.sum_over_atoms(self.predict_atoms(batch))
    }

    /// `[atom, out_channels]`: the outputs summed over blocks.
    pub fn predict_atoms(&self, batch: &Batch) -> Tensor<2> {
        BlockOutput::total(&self.forward(batch))
    }
}
