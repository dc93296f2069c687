//! Training data.

use ndarray::{Array1, ArrayView1, ArrayView2, Axis, CowArray, Ix1, Ix2};

use crate::error::{Result, check_finite, check_len, check_not_empty, check_not_negative};

/// Checked training data: one row of inputs for each target. It borrows the arrays.
#[derive(Debug, Clone)]
pub struct Observations<'a> {
    pub(crate) inputs: CowArray<'a, f64, Ix2>,
    pub(crate) targets: CowArray<'a, f64, Ix1>,
    pub(crate) noise: CowArray<'a, f64, Ix1>,
}

impl<'a> Observations<'a> {
    /// Pairs the rows of `inputs` with `targets`.
    ///
    /// # Errors
    /// If there are no rows or columns, the lengths differ, or a value is not finite.
    pub fn new<'x: 'a, 'y: 'a>(
        inputs: ArrayView2<'x, f64>,
        targets: ArrayView1<'y, f64>,
    ) -> Result<Self> {
        check_not_empty("training rows", inputs.nrows())?;
        check_not_empty("input columns", inputs.ncols())?;
        check_len("targets", inputs.nrows(), targets.len())?;
        check_finite("inputs", inputs)?;
        check_finite("targets", targets.insert_axis(Axis(1)))?;
        let noise = Array1::zeros(targets.len()).into();
        Ok(Self { inputs: inputs.reborrow().into(), targets: targets.reborrow().into(), noise })
    }

    /// Gives each target a known noise variance, in the targets' units squared. It adds to the
    /// model's own [`Noise`](crate::Noise).
    ///
    /// # Errors
    /// If the length is wrong, or a variance is negative or not finite.
    pub fn with_noise(self, variances: ArrayView1<'_, f64>) -> Result<Self> {
        check_len("noise variances", self.rows(), variances.len())?;
        variances.iter().try_for_each(|&v| check_not_negative("a noise variance", v))?;
        Ok(Self { noise: variances.to_owned().into(), ..self })
    }

    /// The number of observations, which is at least one.
    pub fn rows(&self) -> usize {
        self.targets.len()
    }

    pub(crate) fn view(&self) -> Observations<'_> {
        Observations {
            inputs: self.inputs.view().into(),
            targets: self.targets.view().into(),
            noise: self.noise.view().into(),
        }
    }

    pub(crate) fn select(&self, rows: &[usize]) -> Observations<'static> {
        Observations {
            inputs: self.inputs.select(Axis(0), rows).into(),
            targets: self.targets.select(Axis(0), rows).into(),
            noise: self.noise.select(Axis(0), rows).into(),
        }
    }
}

/// What a kernel or a mean may look at to choose its starting values.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Sample<'a> {
    /// The training inputs, reduced to the columns that the kernel sees.
    pub inputs: ArrayView2<'a, f64>,
    /// The targets, after the output transform.
    pub targets: ArrayView1<'a, f64>,
    /// The share of the targets' variance that this kernel should start by explaining.
    pub variance: f64,
    /// The seed for any random choice.
    pub seed: u64,
}

impl Sample<'_> {
    /// The standard deviation of each column, or `None` for a column that does not vary.
    pub fn spreads(&self) -> Vec<Option<f64>> {
        let means = self.inputs.sum_axis(Axis(0)) / self.inputs.nrows() as f64;
        let spreads = self.inputs.std_axis(Axis(0), 0.0);
        spreads.iter().zip(means).map(|(&sd, mean)| varies(mean, sd).then_some(sd)).collect()
    }

    /// The spreads, with one in place of those of constant columns.
    pub(crate) fn units(&self) -> Vec<f64> {
        self.spreads().into_iter().map(|spread| spread.unwrap_or(1.0)).collect()
    }

    /// A length for each column that puts typical rows √2 apart, whatever the dimension.
    pub(crate) fn lengths(&self) -> Vec<f64> {
        let spreads = self.spreads();
        let stretch = (spreads.iter().flatten().count().max(1) as f64).sqrt();
        spreads.into_iter().map(|spread| spread.unwrap_or(1.0) * stretch).collect()
    }
}

/// Whether a spread is more than the rounding error of its mean.
pub(crate) fn varies(mean: f64, sd: f64) -> bool {
    sd > 1e-14 * mean.abs()
}
