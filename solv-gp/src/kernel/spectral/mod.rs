//! The spectral-mixture kernel of Wilson and Adams (2013), in both of its multivariate forms.

mod product;
mod start;
mod sum;

use ndarray::ArrayView2;
use serde::{Deserialize, Serialize};

use super::{Block, Gradient, Kernel};
use crate::error::{Result, check_not_empty, check_positive};
use crate::{Param, Parameterized, Prior, Sample};

/// A kernel whose spectrum is a mixture of Gaussians, so that it can find and extend periodic
/// structure.
///
/// Each component has a weight `w`, and for each input column a mean frequency `μ` and a scale
/// `s`, both in cycles per unit of that column. The prior variance is `Σ w` in any dimension.
/// With one input column the components start at the peaks of the targets' spectrum; with more,
/// at random frequencies low enough for typical rows to stay correlated.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct SpectralMixture {
    form: SpectralForm,
    components: usize,
    weights: Param,
    means: Param,
    scales: Param,
}

/// How a [`SpectralMixture`] extends to several columns, at lag `τ`. With one they agree.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, Serialize, Deserialize)]
pub enum SpectralForm {
    /// `Σ w exp(-2π² |s∘τ|²) cos(2π μ·τ)`: each component is one plane wave in an envelope.
    #[default]
    Multivariate,
    /// A product over the columns of one-dimensional mixtures, as in GPyTorch. Its weights are
    /// normalised: this is GPyTorch's kernel divided by `(Σ w)^(columns - 1)`.
    Product,
}

impl SpectralMixture {
    /// A mixture of `components` components, started from the data.
    pub fn new(components: usize) -> Self {
        let (weights, means, scales) = <_>::default();
        Self { form: SpectralForm::default(), components, weights, means, scales }
    }

    /// Chooses the form.
    pub fn form(self, form: SpectralForm) -> Self {
        Self { form, ..self }
    }

    /// Starts or fixes the values. Means and scales are listed component after component.
    pub fn with_values(
        self,
        weights: impl Into<Param>,
        means: impl Into<Param>,
        scales: impl Into<Param>,
    ) -> Self {
        Self {
            weights: weights.into(),
            means: means.into().signed(),
            scales: scales.into(),
            ..self
        }
    }

    /// The weight, means and scales of each component, once they have values.
    pub fn components(&self) -> impl Iterator<Item = (f64, &[f64], &[f64])> {
        let columns = (self.means.values().len() / self.components.max(1)).max(1);
        let spectra = self.means.values().chunks(columns).zip(self.scales.values().chunks(columns));
        self.weights
            .values()
            .iter()
            .zip(spectra)
            .map(|(&weight, (means, scales))| (weight, means, scales))
    }
}

/// A gradient's entries for the weights, the means and the scales.
fn split(params: &mut [f64], components: usize) -> [&mut [f64]; 3] {
    let (weights, spectra) = params.split_at_mut(components);
    let (means, scales) = spectra.split_at_mut(spectra.len() / 2);
    [weights, means, scales]
}

impl Parameterized for SpectralMixture {
    fn params(&self) -> Vec<&Param> {
        vec![&self.weights, &self.means, &self.scales]
    }

    fn params_mut(&mut self) -> Vec<&mut Param> {
        vec![&mut self.weights, &mut self.means, &mut self.scales]
    }

    fn initialize(&mut self, sample: Sample<'_>) {
        let start = start::choose(self.components, sample);
        self.weights.initialize(Prior::Flat, || start.weights);
        self.means.set_units(start.resolution);
        self.means.initialize(start.prior, || start.means);
        self.scales.initialize(start.prior, || start.scales);
    }

    fn check(&self, inputs: ArrayView2<'_, f64>) -> Result<()> {
        check_not_empty("spectral components", self.components)?;
        let count = self.components.saturating_mul(inputs.ncols());
        self.weights.check("spectral weights", self.components)?;
        self.means.check("spectral means", count)?;
        self.scales.check("spectral scales", count)?;
        check_positive("the sum of the spectral weights", self.weights.values().iter().sum())
    }
}

impl Kernel for SpectralMixture {
    fn add_block(&self, block: Block<'_>, scale: f64, out: &mut [f64]) {
        match self.form {
            SpectralForm::Multivariate => sum::add_block(self, block, scale, out),
            SpectralForm::Product => product::add_block(self, block, scale, out),
        }
    }

    fn add_gradient(&self, block: Block, weights: &[f64], scale: f64, out: Gradient) -> f64 {
        match self.form {
            SpectralForm::Multivariate => sum::add_gradient(self, block, weights, scale, out),
            SpectralForm::Product => product::add_gradient(self, block, weights, scale, out),
        }
    }
}
