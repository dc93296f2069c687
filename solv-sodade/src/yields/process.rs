//! Gaussian processes from a solvent and conditions to yields.

use ndarray::{Array2, ArrayView1, ArrayView2, Axis, concatenate};
use solv_gp::kernel::{AnyKernel, Constant, KernelExt, Stationary};
use solv_gp::{Gp, GpBuilder, Observations, Param, Predict, Prior};

use crate::Result;

const MAX_STEPS: usize = 40;
/// A few dozen solvents cannot settle a length for each of more features than this.
const MAX_LEARNED_LENGTHS: usize = 16;

/// One process for each yield.
#[derive(Debug, Clone)]
pub(super) struct Processes(Vec<Gp>);

impl Processes {
    /// `solvents` is `[run, feature]`, with a spread of one.
    pub fn fit(
        solvents: ArrayView2<'_, f64>,
        conditions: ArrayView2<'_, f64>,
        yields: ArrayView2<'_, f64>,
    ) -> Result<Self> {
        let inputs = joined(solvents, conditions);
        let builder =
            GpBuilder::new(kernel(solvents.ncols(), conditions.ncols())).max_steps(MAX_STEPS);
        let fit = |targets: ArrayView1<f64>| {
            Ok(builder.fit(&Observations::new(inputs.view(), targets)?)?)
        };
        yields.columns().into_iter().map(fit).collect::<Result<_>>().map(Self)
    }

    /// The mean and the standard deviation of a new run, each as `[trial, yield]`.
    pub fn predict(
        &self,
        solvents: ArrayView2<'_, f64>,
        conditions: ArrayView2<'_, f64>,
    ) -> Result<[Array2<f64>; 2]> {
        let inputs = joined(solvents, conditions);
        let [mut mean, mut sd] = [(); 2].map(|()| Array2::zeros((inputs.nrows(), self.0.len())));
        for (column, gp) in self.0.iter().enumerate() {
            let prediction = gp.predict(inputs.view())?;
            mean.column_mut(column).assign(&prediction.mean);
            sd.column_mut(column).assign(&prediction.observed_variance.sqrt());
        }
        Ok([mean, sd])
    }
}

fn joined(solvents: ArrayView2<'_, f64>, conditions: ArrayView2<'_, f64>) -> Array2<f64> {
    concatenate![Axis(1), solvents, conditions].as_standard_layout().into_owned()
}

/// A response to the conditions that is partly common to all solvents, partly shared by similar
/// ones, and partly each solvent's own. Without the last, a solvent's quirks pass for a trend.
fn kernel(features: usize, conditions: usize) -> AnyKernel {
    let lengths = if features <= MAX_LEARNED_LENGTHS {
        Param::from(vec![2.0; features])
            .with_prior(Prior::NearStart { shared_sd: 0.5, own_sd: 0.7 })
    } else {
        Param::fixed(2.0)
    };
    let common = Constant.scaled_by(0.7);
    let shared = Stationary::matern52().lengthscale(lengths).on_columns(0..features).scaled_by(0.3);
    let own = Stationary::matern12()
        .lengthscale(Param::fixed(0.5))
        .on_columns(0..features)
        .scaled_by(0.05);
    let response = Stationary::matern52().on_columns(features..features + conditions);
    response.times(common.plus(shared).plus(own)).into()
}
