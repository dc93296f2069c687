//! One serialisable type for every expression of built-in kernels.

use super::{
    Block, Columns, Constant, Coregion, Gradient, Kernel, KernelExt, Linear, MinMaxTanimoto,
    Product, Scale, SpectralMixture, Stationary, Sum, Tanimoto,
};
use crate::{Error, Result};

any_of! {
    /// Any expression of built-in kernels, chosen at run time; convert to it with `into()`.
    ///
    /// The default is a scaled Matérn-5/2 with a lengthscale for each column.
    AnyKernel: Kernel {
        /// See [`Stationary`].
        Stationary(Stationary),
        /// See [`SpectralMixture`].
        SpectralMixture(SpectralMixture),
        /// See [`Constant`].
        Constant(Constant),
        /// See [`Linear`].
        Linear(Linear),
        /// See [`Tanimoto`].
        Tanimoto(Tanimoto),
        /// See [`MinMaxTanimoto`].
        MinMaxTanimoto(MinMaxTanimoto),
        /// See [`Coregion`].
        Coregion(Coregion),
    }
    // These convert from any operands, below.
    {
        /// See [`Scale`].
        Scale(Scale<AnyKernel>),
        /// See [`Sum`].
        Sum(Sum<AnyKernel, AnyKernel>),
        /// See [`Product`].
        Product(Product<AnyKernel, AnyKernel>),
        /// See [`Columns`].
        Columns(Columns<AnyKernel>),
    }
}

impl AnyKernel {
    /// The sum of any number of kernels, whose hyperparameters keep their order.
    ///
    /// # Errors
    /// If there are none.
    pub fn sum<K: Into<Self>>(terms: impl IntoIterator<Item = K>) -> Result<Self> {
        let mut terms: Vec<Self> = terms.into_iter().map(Into::into).collect();
        if terms.len() <= 1 {
            return terms.pop().ok_or(Error::Empty { what: "kernels to sum" });
        }
        // A balanced tree shares the starting variance evenly, and nests shallowly when saved.
        let second_half = terms.split_off(terms.len() / 2);
        Ok(Self::Sum(Self::sum::<Self>(terms)?.plus(Self::sum::<Self>(second_half)?)))
    }
}

impl Default for AnyKernel {
    fn default() -> Self {
        Stationary::matern52().scaled().into()
    }
}

impl Kernel for AnyKernel {
    fn add_block(&self, block: Block<'_>, scale: f64, out: &mut [f64]) {
        self.inner().add_block(block, scale, out);
    }

    fn add_gradient(&self, block: Block, weights: &[f64], scale: f64, out: Gradient) -> f64 {
        self.inner().add_gradient(block, weights, scale, out)
    }
}

impl<K: Into<Self>> From<Scale<K>> for AnyKernel {
    fn from(Scale { variance, kernel }: Scale<K>) -> Self {
        Self::Scale((*kernel).into().scaled_by(variance))
    }
}

impl<A: Into<Self>, B: Into<Self>> From<Sum<A, B>> for AnyKernel {
    fn from(Sum(first, second): Sum<A, B>) -> Self {
        Self::Sum((*first).into().plus((*second).into()))
    }
}

impl<A: Into<Self>, B: Into<Self>> From<Product<A, B>> for AnyKernel {
    fn from(Product(first, second): Product<A, B>) -> Self {
        Self::Product((*first).into().times((*second).into()))
    }
}

impl<K: Into<Self>> From<Columns<K>> for AnyKernel {
    fn from(columns: Columns<K>) -> Self {
        Self::Columns(columns.map(Into::into))
    }
}
