//! Correlated outputs with missing labels, as one process over rows tagged with their output.

use ndarray::{Array1, Array2, ArrayView1, ArrayView2, s};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, check_finite, check_index, check_len, check_not_empty};
use crate::kernel::{AnyKernel, Columns, Coregion, Kernel, KernelExt, Product};
use crate::mean::ConstantMean;
use crate::{
    Gp, GpBuilder, JointPrediction, Observations, OutputTransform, Predict, Prediction, Process,
};

/// A process over the inputs followed by a column of output numbers.
type Stacked<K> = Gp<Product<Columns<K>, Coregion>, ConstantMean>;

/// Several outputs that share one kernel and a learned covariance between them (intrinsic
/// coregionalisation), so that an output with few labels borrows from the others.
///
/// ```
/// use ndarray::{Array1, Array2, Axis, array};
/// use solv_gp::GpBuilder;
///
/// // The second output mirrors the first, but is measured only on the left.
/// let x = Array1::<f64>::linspace(0.0, 12.0, 60).insert_axis(Axis(1));
/// let y = Array2::from_shape_fn((60, 2), |(row, output)| match output {
///     0 => Some(x[[row, 0]].sin()),
///     _ => (row < 30).then(|| 5.0 - 2.0 * x[[row, 0]].sin()),
/// });
/// let gp = GpBuilder::default().fit_multi_output(x.view(), y.view(), 1)?;
/// let right = gp.predict(array![[11.0]].view(), 1)?;
/// assert!((right.mean[0] - (5.0 - 2.0 * 11f64.sin())).abs() < 0.1);
/// assert!(gp.correlations()?[[0, 1]] < -0.99);
/// # Ok::<(), solv_gp::Error>(())
/// ```
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(bound(deserialize = "K: Kernel + Deserialize<'de>"))]
pub struct MultiOutputGp<K = AnyKernel> {
    stacked: Stacked<K>,
    transforms: Vec<OutputTransform>,
}

impl<K: Kernel + Clone, M> GpBuilder<'_, K, M> {
    /// Fits all the columns of `targets` together, where `None` is a missing label. The outputs
    /// share `rank` latent functions, besides one of their own each.
    ///
    /// Each output is transformed separately, and has its own noise and its own constant mean in
    /// place of the builder's. The method is chosen as by [`fit`](Self::fit), from the number of
    /// labels. Inducing points, if given, have the output's number in an extra last column.
    ///
    /// # Errors
    /// As for [`fit`](Self::fit), and if an output has no labels or early stopping was asked for.
    pub fn fit_multi_output(
        &self,
        inputs: ArrayView2<'_, f64>,
        targets: ArrayView2<'_, Option<f64>>,
        rank: usize,
    ) -> Result<MultiOutputGp<K>> {
        if self.validation.is_some() {
            return Err(Error::Unsupported { what: "early stopping with several outputs" });
        }
        let (outputs, width) = (targets.ncols(), inputs.ncols());
        check_len("rows of targets", inputs.nrows(), targets.nrows())?;
        check_finite("inputs", inputs)?;
        check_finite("targets", targets.mapv(Option::unwrap_or_default).view())?;

        let (mut transforms, mut labelled, mut labels) = (Vec::new(), Vec::new(), Vec::new());
        for (output, column) in targets.columns().into_iter().enumerate() {
            let known: Array1<f64> = column.iter().flatten().copied().collect();
            check_not_empty("labels for one of the outputs", known.len())?;
            let transform =
                OutputTransform::fit(self.settings.warp, self.settings.standardize, known.view())?;
            labels.extend(
                known.iter().map(|&y| Ok(transform.apply_to(y)?.0)).collect::<Result<Vec<_>>>()?,
            );
            labelled.extend(rows_with_labels(column).map(|row| (row, output)));
            transforms.push(transform);
        }
        let stacked_inputs = Array2::from_shape_fn((labels.len(), width + 1), |(i, column)| {
            let (row, output) = labelled[i];
            if column < width { inputs[[row, column]] } else { output as f64 }
        });

        let kernel = self.process.kernel.clone().on_columns(0..width);
        let process = Process {
            kernel: kernel.times(Coregion::new(outputs, rank.min(outputs))),
            mean: ConstantMean::default().per_output(outputs),
            noise: self.process.noise.clone().per_output(outputs),
        };
        let (settings, on_progress) = (self.settings.clone(), self.on_progress.clone());
        let builder = GpBuilder { process, settings, on_progress, validation: None }
            .warp(<_>::default())
            .standardize(false);
        let data = Observations::new(stacked_inputs.view(), labels.as_slice().into())?;
        Ok(MultiOutputGp { stacked: builder.fit(&data)?, transforms })
    }
}

fn rows_with_labels(column: ArrayView1<'_, Option<f64>>) -> impl Iterator<Item = usize> {
    (0..column.len()).filter(move |&row| column[row].is_some())
}

impl<K: Kernel> MultiOutputGp<K> {
    /// The number of outputs.
    pub fn outputs(&self) -> usize {
        self.transforms.len()
    }

    /// One output at each row; see [`Predict::predict`].
    ///
    /// # Errors
    /// If there is no such output, or the inputs have the wrong width or are not finite.
    pub fn predict(&self, inputs: ArrayView2<'_, f64>, output: usize) -> Result<Prediction> {
        self.stacked.predict(self.tag(inputs, output)?.view())?.under(self.transforms[output])
    }

    /// The joint distribution of one output; see [`Predict::predict_joint`].
    ///
    /// # Errors
    /// As for [`predict`](Self::predict).
    pub fn predict_joint(&self, inputs: ArrayView2<f64>, output: usize) -> Result<JointPrediction> {
        Ok(self
            .stacked
            .predict_joint(self.tag(inputs, output)?.view())?
            .under(self.transforms[output]))
    }

    /// The learned correlations between the outputs' latent functions.
    ///
    /// # Errors
    /// Never for a fitted or loaded model; see [`Coregion::covariance`].
    pub fn correlations(&self) -> Result<Array2<f64>> {
        let covariance = self.stacked.process().kernel.1.covariance()?;
        let spreads = covariance.diag().sqrt();
        Ok(Array2::from_shape_fn(covariance.dim(), |(p, q)| {
            covariance[[p, q]] / (spreads[p] * spreads[q])
        }))
    }

    /// The underlying model, which holds the report. It takes the output's number as an extra last
    /// input column, and predicts in the units of [`transforms`](Self::transforms).
    pub fn stacked(&self) -> &Stacked<K> {
        &self.stacked
    }

    /// The transform of each output.
    pub fn transforms(&self) -> &[OutputTransform] {
        &self.transforms
    }

    fn tag(&self, inputs: ArrayView2<'_, f64>, output: usize) -> Result<Array2<f64>> {
        check_index("output", output, self.outputs())?;
        self.transforms[output].check()?;
        check_len(
            "input columns",
            self.stacked.process().kernel.0.columns().count(),
            inputs.ncols(),
        )?;
        let mut tagged = Array2::from_elem((inputs.nrows(), inputs.ncols() + 1), output as f64);
        tagged.slice_mut(s![.., ..-1]).assign(&inputs);
        Ok(tagged)
    }
}
