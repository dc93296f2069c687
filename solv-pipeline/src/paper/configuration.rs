//! The choices of the paper's Table 1.

use solv_gp::kernel::{AnyKernel, KernelExt, SpectralForm, SpectralMixture, Stationary};
use solv_gp::mean::{AnyMean, ConstantMean, LinearMean, ZeroMean};

use super::{Attention, Scaling, ensure};
use crate::Result;

/// What stands between a matrix of inputs and a prediction. [`fit`](Self::fit) trains it.
///
/// The default is a constant mean, four spectral components, standardisation and no attention.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub struct Configuration {
    /// The mean of the Gaussian process.
    pub mean: Mean,
    /// Its kernel.
    pub kernel: Kernel,
    /// The scaling of the inputs and of the labels.
    pub scaling: Scaling,
    /// The transformer layer, if there is one.
    pub attention: Option<Attention>,
}

/// What a process reverts to far from its data, on the scale of the scaled labels.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub enum Mean {
    /// Zero: the mean label under standardisation, and the lowest under normalisation.
    Zero,
    /// A learned constant.
    #[default]
    Constant,
    /// A learned linear function of the inputs.
    Linear,
}

/// The covariance of a process.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kernel {
    /// The paper's: GPyTorch's spectral mixture, of up to [`Kernel::MAX_COMPONENTS`] components.
    SpectralMixture(usize),
    /// A Matérn-5/2 with a lengthscale for each column, to compare with.
    Matern,
}

impl Kernel {
    /// The most components of a spectral mixture.
    pub const MAX_COMPONENTS: usize = 64;
}

impl Default for Kernel {
    fn default() -> Self {
        Self::SpectralMixture(4)
    }
}

impl Configuration {
    /// The 54 configurations of the paper's Table 1, where the transformer is optional.
    pub fn table_1() -> Vec<Self> {
        let mut table = Vec::new();
        for mean in [Mean::Zero, Mean::Constant, Mean::Linear] {
            for kernel in [2, 4, 6].map(Kernel::SpectralMixture) {
                for scaling in [Scaling::Standardise, Scaling::Normalise] {
                    let layers =
                        [None, Some(Attention::ONE_HEAD), Some(Attention::HEAD_PER_CHANNEL)];
                    table.extend(layers.map(|attention| Self { mean, kernel, scaling, attention }));
                }
            }
        }
        table
    }

    pub(super) fn check(&self) -> Result<()> {
        if let Kernel::SpectralMixture(components) = self.kernel {
            let most = Kernel::MAX_COMPONENTS;
            ensure((1..=most).contains(&components), || {
                format!("a spectral mixture has from 1 to {most} components, not {components}")
            })?;
        }
        self.attention.map_or(Ok(()), Attention::check)
    }
}

impl From<Mean> for AnyMean {
    fn from(mean: Mean) -> Self {
        match mean {
            Mean::Zero => ZeroMean.into(),
            Mean::Constant => ConstantMean::default().into(),
            Mean::Linear => LinearMean::default().into(),
        }
    }
}

impl From<Kernel> for AnyKernel {
    fn from(kernel: Kernel) -> Self {
        match kernel {
            Kernel::SpectralMixture(components) => {
                SpectralMixture::new(components).form(SpectralForm::Product).into()
            }
            Kernel::Matern => Stationary::matern52().scaled().into(),
        }
    }
}
