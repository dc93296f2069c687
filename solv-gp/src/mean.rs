//! Prior means: what a process reverts to far from its data.
//!
//! A mean acts on the [transformed](crate::OutputTransform) targets, which by default are centred.

use ndarray::{Array1, ArrayView1, ArrayView2, ArrayViewMut2, Axis, Zip, aview1};
use serde::{Deserialize, Serialize};

use crate::error::{Result, check_len};
use crate::kernel::check_outputs;
use crate::{Param, Parameterized, Prior, Sample};

/// The prior mean of a process.
pub trait Mean: Parameterized {
    /// The mean at each row.
    fn values(&self, inputs: ArrayView2<'_, f64>) -> Array1<f64>;

    /// The gradient of `weights · values(inputs)` in the hyperparameters' values.
    fn gradient(&self, inputs: ArrayView2<'_, f64>, weights: ArrayView1<'_, f64>) -> Vec<f64>;

    /// Adds the gradient of `weights · values(inputs)` in the inputs to `gradient`.
    fn add_input_gradient(
        &self,
        inputs: ArrayView2<'_, f64>,
        weights: ArrayView1<'_, f64>,
        gradient: ArrayViewMut2<'_, f64>,
    );
}

/// A mean of zero.
#[derive(Debug, Clone, Copy, PartialEq, Default, Serialize, Deserialize)]
pub struct ZeroMean;

impl Parameterized for ZeroMean {}

impl Mean for ZeroMean {
    fn values(&self, inputs: ArrayView2<'_, f64>) -> Array1<f64> {
        Array1::zeros(inputs.nrows())
    }

    fn gradient(&self, _: ArrayView2<'_, f64>, _: ArrayView1<'_, f64>) -> Vec<f64> {
        Vec::new()
    }

    fn add_input_gradient(&self, _: ArrayView2<f64>, _: ArrayView1<f64>, _: ArrayViewMut2<f64>) {}
}

/// A constant mean, or one for each output.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub struct ConstantMean {
    level: Param,
    outputs: Option<usize>,
}

impl ConstantMean {
    /// A mean that is started, or fixed, at `level`. The default starts at the targets' mean.
    pub fn new(level: impl Into<Param>) -> Self {
        Self { level: level.into().signed(), outputs: None }
    }

    /// Gives each of `outputs` outputs its own level. The last input column names the output,
    /// as it does for [`Coregion`](crate::kernel::Coregion).
    pub fn per_output(self, outputs: usize) -> Self {
        Self { outputs: Some(outputs), ..self }
    }

    fn slot(&self, row: ArrayView1<'_, f64>) -> usize {
        self.outputs.and(row.last()).map_or(0, |&output| output as usize)
    }
}

impl Parameterized for ConstantMean {
    fn params(&self) -> Vec<&Param> {
        vec![&self.level]
    }

    fn params_mut(&mut self) -> Vec<&mut Param> {
        vec![&mut self.level]
    }

    fn initialize(&mut self, sample: Sample<'_>) {
        let level = sample.targets.mean().unwrap_or(0.0);
        self.level.set_units(vec![sample.variance.sqrt()]);
        self.level.initialize(Prior::Flat, || vec![level; self.outputs.unwrap_or(1)]);
    }

    fn check(&self, inputs: ArrayView2<'_, f64>) -> Result<()> {
        self.outputs.map_or(Ok(()), |outputs| check_outputs(inputs, outputs))?;
        self.level.check("mean levels", self.outputs.unwrap_or(1))
    }
}

impl Mean for ConstantMean {
    fn values(&self, inputs: ArrayView2<'_, f64>) -> Array1<f64> {
        inputs.outer_iter().map(|row| self.level.values()[self.slot(row)]).collect()
    }

    fn gradient(&self, inputs: ArrayView2<'_, f64>, weights: ArrayView1<'_, f64>) -> Vec<f64> {
        let mut gradient = vec![0.0; self.value_count()];
        for (row, weight) in inputs.outer_iter().zip(weights) {
            gradient[self.slot(row)] += weight;
        }
        gradient
    }

    fn add_input_gradient(&self, _: ArrayView2<f64>, _: ArrayView1<f64>, _: ArrayViewMut2<f64>) {}
}

/// The mean `level + slopes · (x - origin)`.
///
/// The default puts the origin at the centre of the training inputs, which decouples the level
/// from the slopes. The slopes are point estimates: for many columns and few rows, add a
/// [`Linear`](crate::kernel::Linear) kernel instead, which carries their uncertainty.
#[derive(Debug, Clone, PartialEq, Default, Serialize, Deserialize)]
pub struct LinearMean {
    level: Param,
    slopes: Param,
    origin: Vec<f64>,
}

impl LinearMean {
    /// The mean `intercept + slopes · x`, started or fixed at these values.
    pub fn new(intercept: impl Into<Param>, slopes: impl Into<Param>) -> Self {
        let slopes = slopes.into().signed();
        Self { level: intercept.into().signed(), origin: vec![0.0; slopes.values().len()], slopes }
    }
}

impl Parameterized for LinearMean {
    fn params(&self) -> Vec<&Param> {
        vec![&self.level, &self.slopes]
    }

    fn params_mut(&mut self) -> Vec<&mut Param> {
        vec![&mut self.level, &mut self.slopes]
    }

    fn initialize(&mut self, sample: Sample<'_>) {
        let spread = sample.variance.sqrt();
        self.level.set_units(vec![spread]);
        self.level.initialize(Prior::Flat, || vec![sample.targets.mean().unwrap_or(0.0)]);
        self.slopes.set_units(sample.units().iter().map(|unit| spread / unit).collect());
        self.slopes.initialize(Prior::Flat, || vec![0.0; sample.inputs.ncols()]);
        if self.origin.is_empty() {
            self.origin = sample.inputs.mean_axis(Axis(0)).unwrap_or_default().to_vec();
        }
    }

    fn check(&self, inputs: ArrayView2<'_, f64>) -> Result<()> {
        self.level.check("mean levels", 1)?;
        self.slopes.check("slopes of the mean", inputs.ncols())?;
        check_len("coordinates of the mean's origin", inputs.ncols(), self.origin.len())
    }
}

impl Mean for LinearMean {
    fn values(&self, inputs: ArrayView2<'_, f64>) -> Array1<f64> {
        (&inputs - &aview1(&self.origin)).dot(&aview1(self.slopes.values())) + self.level.value()
    }

    fn gradient(&self, inputs: ArrayView2<'_, f64>, weights: ArrayView1<'_, f64>) -> Vec<f64> {
        let by_slope = weights.dot(&(&inputs - &aview1(&self.origin)));
        std::iter::once(weights.sum()).chain(by_slope).collect()
    }

    fn add_input_gradient(
        &self,
        _: ArrayView2<'_, f64>,
        weights: ArrayView1<'_, f64>,
        mut gradient: ArrayViewMut2<'_, f64>,
    ) {
        Zip::from(gradient.rows_mut())
            .and(weights)
            .for_each(|mut row, &weight| row.scaled_add(weight, &aview1(self.slopes.values())));
    }
}

any_of! {
    /// Any built-in mean, chosen at run time. The default is a learned constant.
    AnyMean: Mean {
        /// See [`ZeroMean`].
        Zero(ZeroMean),
        /// See [`ConstantMean`].
        Constant(ConstantMean),
        /// See [`LinearMean`].
        Linear(LinearMean),
    }
}

impl Default for AnyMean {
    fn default() -> Self {
        ConstantMean::default().into()
    }
}

impl Mean for AnyMean {
    fn values(&self, inputs: ArrayView2<'_, f64>) -> Array1<f64> {
        self.inner().values(inputs)
    }

    fn gradient(&self, inputs: ArrayView2<'_, f64>, weights: ArrayView1<'_, f64>) -> Vec<f64> {
        self.inner().gradient(inputs, weights)
    }

    fn add_input_gradient(
        &self,
        inputs: ArrayView2<'_, f64>,
        weights: ArrayView1<'_, f64>,
        gradient: ArrayViewMut2<'_, f64>,
    ) {
        self.inner().add_input_gradient(inputs, weights, gradient);
    }
}
