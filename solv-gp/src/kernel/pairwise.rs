//! The short way to write a kernel.

use ndarray::{ArrayView2, ArrayViewMut2};

use super::{Block, Gradient, Kernel};
use crate::numeric::scratch::Scratch;
use crate::numeric::simd::dot;
use crate::{Param, Parameterized};

/// The relative step of central differences, which balances truncation against rounding.
const STEP: f64 = 6e-6;

/// A kernel defined by the covariance of two rows.
///
/// It becomes a [`Kernel`] that combines with the others and works in every model, and that saves
/// and loads if it derives serde's traits. Derivatives are taken by central differences, at two
/// evaluations for each learned value; implement [`Kernel`] itself to give analytic ones.
///
/// ```
/// use ndarray::{Array1, Axis};
/// use solv_gp::kernel::{KernelExt, PairwiseKernel};
/// use solv_gp::{GpBuilder, Observations, Param};
///
/// #[derive(Clone)]
/// struct Cauchy {
///     width: [Param; 1],
/// }
///
/// impl PairwiseKernel for Cauchy {
///     fn covariance(&self, a: &[f64], b: &[f64]) -> f64 {
///         let squared: f64 = a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum();
///         1.0 / (1.0 + squared / self.width[0].value().powi(2))
///     }
///     fn hyperparameters(&self) -> &[Param] {
///         &self.width
///     }
///     fn hyperparameters_mut(&mut self) -> &mut [Param] {
///         &mut self.width
///     }
/// }
///
/// let x = Array1::<f64>::linspace(0.0, 6.0, 20);
/// let y = x.sin();
/// let data = Observations::new(x.view().insert_axis(Axis(1)), y.view())?;
/// let gp = GpBuilder::new(Cauchy { width: [0.5.into()] }.scaled()).fit_exact(&data)?;
/// assert!(gp.parts().process.kernel.kernel.width[0].value() > 1.0);
/// # Ok::<(), solv_gp::Error>(())
/// ```
pub trait PairwiseKernel: Clone + Send + Sync {
    /// The covariance of two rows. It must be symmetric and positive semi-definite.
    fn covariance(&self, a: &[f64], b: &[f64]) -> f64;

    /// The hyperparameters, each with a starting value.
    fn hyperparameters(&self) -> &[Param] {
        &[]
    }

    /// The same hyperparameters.
    fn hyperparameters_mut(&mut self) -> &mut [Param] {
        &mut []
    }
}

impl<K: PairwiseKernel> Parameterized for K {
    fn params(&self) -> Vec<&Param> {
        self.hyperparameters().iter().collect()
    }

    fn params_mut(&mut self) -> Vec<&mut Param> {
        self.hyperparameters_mut().iter_mut().collect()
    }
}

impl<K: PairwiseKernel> Kernel for K {
    fn add_block(&self, block: Block<'_>, scale: f64, out: &mut [f64]) {
        let [a, b] = [block.a, block.b].map(Scratch::copy_of);
        for (a, out) in a.rows().zip(out.chunks_exact_mut(block.b.nrows())) {
            b.rows().zip(out).for_each(|(b, out)| *out += scale * self.covariance(a, b));
        }
    }

    fn add_gradient(&self, block: Block, weights: &[f64], scale: f64, out: Gradient) -> f64 {
        let total = |kernel: &Self| dot(weights, &Block::new(block.a, block.b).values(kernel));
        let mut slopes = out.params.iter_mut();
        for (index, param) in self.hyperparameters().iter().enumerate() {
            for (position, (&value, slope)) in param.values().iter().zip(&mut slopes).enumerate() {
                if !param.is_fixed() {
                    *slope += scale
                        * derivative(value, param.magnitude(position), |value| {
                            let mut moved = self.clone();
                            moved.hyperparameters_mut()[index].values_mut()[position] = value;
                            total(&moved)
                        });
                }
            }
        }
        if let Some([by_a, by_b]) = out.inputs {
            let weights =
                ArrayView2::from_shape(block.shape(), weights).expect("a weight an entry");
            add_to_side(self, by_a, [block.a, block.b], weights, scale);
            add_to_side(self, by_b, [block.b, block.a], weights.t(), scale);
        }
        total(self)
    }
}

fn derivative(at: f64, magnitude: f64, mut function: impl FnMut(f64) -> f64) -> f64 {
    let (above, below) = (at + STEP * magnitude, at - STEP * magnitude);
    (function(above) - function(below)) / (above - below)
}

fn add_to_side(
    kernel: &impl PairwiseKernel,
    mut out: ArrayViewMut2<'_, f64>,
    [own, other]: [ArrayView2<'_, f64>; 2],
    weights: ArrayView2<'_, f64>,
    scale: f64,
) {
    // Steps follow the distances between rows, since the inputs may be in any unit.
    let reaches: Vec<f64> = (0..own.ncols())
        .map(|column| {
            let values = own.column(column).into_iter().chain(other.column(column));
            let reach = values.fold(0.0, |reach, x| (x - own[[0, column]]).abs().max(reach));
            if reach > 0.0 { reach } else { own[[0, column]].abs().max(1.0) }
        })
        .collect();
    let other = Scratch::copy_of(other);
    for ((row, column), slope) in out.indexed_iter_mut() {
        let mut moved = own.row(row).to_vec();
        *slope += scale
            * derivative(own[[row, column]], reaches[column], |value| {
                moved[column] = value;
                other
                    .rows()
                    .zip(weights.row(row))
                    .map(|(b, w)| w * kernel.covariance(&moved, b))
                    .sum()
            });
    }
}
