//! The variational bound over inducing points, in stages that SGPR and SVGP share.
//!
//! SGPR's collapsed bound is the SVGP bound at the best distribution of the inducing values, and
//! at that optimum the two have the same gradient. So they differ only in the order of the stages:
//! SGPR gathers the evidence and derives the distribution from it, where SVGP is given one.

use std::f64::consts::TAU;

use faer::{Mat, MatMut, MatRef};
use ndarray::{Array1, ArrayView2, Zip};

use super::engine::{Problem, Slopes};
use super::whitened::{Evidence, Whitened};
use crate::Result;
use crate::kernel::Kernel;
use crate::kernel::gram::{Gram, Part, Sides};
use crate::numeric::linalg;
use crate::numeric::product::{self, FULL, LOWER, UPPER};
use crate::numeric::simd::{add_scaled, dot, vectorized};

/// The buffers of the bound, kept from step to step. Tall matrices have one column for each row
/// of data.
pub struct SparseEngine {
    grams: Grams,
    /// `L⁻¹`, where `L Lᵀ = Kuu`.
    whitener: Mat<f64>,
    /// `Kuf`.
    cross: Mat<f64>,
    /// `A = L⁻¹ Kuf`.
    features: Mat<f64>,
    /// The diagonal of `Kff`.
    prior_variances: Mat<f64>,
    /// `S - I`, where `S` is the covariance of the whitened inducing values.
    shrinkage: Mat<f64>,
    /// `L⁻ᵀ (S - I) A`, and then the loss's derivative in `Kuf`.
    adjoint: Mat<f64>,
    squares: [Mat<f64>; 2],
    buffer: Mat<f64>,
    evidence: Evidence,
}

struct Grams {
    inducing: Gram,
    cross: Gram,
    diagonal: Gram,
}

/// The mean and variance of the latent function at each row, less its prior mean.
pub struct Marginals {
    pub mean: Array1<f64>,
    pub variance: Array1<f64>,
}

impl Marginals {
    /// The expected squared error of each row.
    pub fn misfit(&self, residuals: &Array1<f64>) -> Array1<f64> {
        (residuals - &self.mean).pow2() + &self.variance
    }
}

impl SparseEngine {
    /// The numbers of tall and of square matrices that it holds at once.
    pub const MATRICES: (usize, usize) = (3, 10);

    pub fn new(
        inducing: ArrayView2<'_, f64>,
        inputs: ArrayView2<'_, f64>,
        allowance: usize,
    ) -> Self {
        let (size, rows) = (inducing.nrows(), inputs.nrows());
        let (square, tall) = (|| linalg::zeros(size, size), || linalg::zeros(size, rows));
        Self {
            grams: Grams {
                inducing: Gram::new(Part::Lower, [inducing; 2], allowance),
                cross: Gram::new(Part::Full, [inducing.view(), inputs.view()], allowance),
                diagonal: Gram::new(Part::Diagonal, [inputs; 2], allowance),
            },
            whitener: square(),
            cross: tall(),
            features: tall(),
            prior_variances: linalg::zeros(rows, 1),
            shrinkage: square(),
            adjoint: tall(),
            squares: [square(), square()],
            buffer: linalg::zeros(size, rows.min(1024)),
            evidence: Evidence::none(size),
        }
    }

    /// Computes the features of `inputs`. Given a `jitter`, it first factorises the covariance of
    /// the inducing points, and returns the jitter used; otherwise it keeps the last factor.
    pub fn project(
        &mut self,
        kernel: &dyn Kernel,
        [inducing, inputs]: Sides<'_>,
        jitter: Option<f64>,
    ) -> Result<Option<f64>> {
        let (Grams { inducing: square, cross, diagonal }, [factor, _]) =
            (&mut self.grams, &mut self.squares);
        let whiten = |jitter| {
            let fill = &mut |out: MatMut<f64>| square.fill(kernel, [inducing; 2], out);
            let jitter = linalg::cholesky_with_jitter(factor.as_mut(), jitter, fill)?;
            linalg::invert_lower(self.whitener.as_mut(), factor.as_ref());
            Ok(jitter)
        };
        // A factorisation this small cannot keep the threads busy on its own.
        let (jitter, ()) = rayon::join(
            || jitter.map(whiten).transpose(),
            || {
                cross.fill(kernel, [inducing, inputs], self.cross.as_mut());
                diagonal.fill(kernel, [inputs; 2], self.prior_variances.as_mut());
            },
        );
        let (whitener, cross) = (self.whitener.as_ref(), self.cross.as_ref());
        product::assign((self.features.as_mut(), FULL), (whitener, LOWER), (cross, FULL));
        jitter
    }

    /// Gathers the evidence of the projected rows, each counted `weight` times.
    pub fn gather(&mut self, problem: Problem<'_>, weight: f64) -> &Evidence {
        let precisions = weight / problem.noise;
        self.evidence.gather(&self.features, &precisions, problem.residuals, &mut self.buffer);
        &self.evidence
    }

    /// What [`gather`](Self::gather) last found.
    pub fn evidence(&self) -> &Evidence {
        &self.evidence
    }

    /// See [`Whitened::append_gradient`]; the evidence is what [`gather`](Self::gather) last found.
    pub fn append_gradient(&mut self, values: &Whitened, scale: f64, out: &mut Vec<f64>) {
        values.append_gradient(&self.evidence, &mut self.squares[0], scale, out);
    }

    /// The latent function at the projected rows.
    pub fn marginals(&mut self, values: &Whitened) -> Marginals {
        let (root, [pulled, _]) = (values.root.as_ref(), &mut self.squares);
        product::assign((self.shrinkage.as_mut(), LOWER), (root, LOWER), (root.transpose(), UPPER));
        (0..root.nrows()).for_each(|i| self.shrinkage[(i, i)] -= 1.0);
        linalg::mirror(self.shrinkage.as_mut());
        let (whitener, shrinkage) = (self.whitener.as_ref(), self.shrinkage.as_ref());
        product::assign((pulled.as_mut(), FULL), (whitener.transpose(), UPPER), (shrinkage, FULL));
        let features = self.features.as_ref();
        product::assign((self.adjoint.as_mut(), FULL), (pulled.as_ref(), FULL), (features, FULL));
        let variance = |i| {
            self.prior_variances[(i, 0)]
                + dot(self.cross.col_as_slice(i), self.adjoint.col_as_slice(i))
        };
        Marginals {
            mean: product::apply((features.transpose(), FULL), &values.mean),
            variance: (0..features.ncols()).map(variance).collect(),
        }
    }

    /// The negative collapsed bound of the projected rows.
    pub fn collapsed(
        &mut self,
        problem: Problem<'_>,
        inducing: ArrayView2<'_, f64>,
        with_inputs: bool,
    ) -> Result<Slopes> {
        let values = self.gather(problem, 1.0).posterior()?;
        let marginals = self.marginals(&values);
        Ok(self.slopes(problem, 1.0, inducing, (&values, &marginals), with_inputs))
    }

    /// The negative bound, after [`gather`](Self::gather) and [`marginals`](Self::marginals).
    pub fn slopes(
        &mut self,
        problem: Problem<'_>,
        weight: f64,
        inducing: ArrayView2<'_, f64>,
        (values, marginals): (&Whitened, &Marginals),
        with_inputs: bool,
    ) -> Slopes {
        let Problem { kernel, inputs, residuals, noise } = problem;
        let (precisions, misfit) = (weight / noise, marginals.misfit(residuals) / noise);
        let by_residual = &precisions * (residuals - &marginals.mean);
        let surprise =
            Zip::from(noise).and(&misfit).fold(0.0, |sum, v, m| sum + (TAU * v).ln() + m);

        let Grams { inducing: square, cross, diagonal } = &mut self.grams;
        let whitener = self.whitener.as_ref();
        let through_rows = || {
            let weights = product::apply((whitener.transpose(), UPPER), &values.mean).to_vec();
            differentiate_cross(&mut self.adjoint, &weights, &precisions, &by_residual);
            let by_variance = linalg::column(&(0.5 * &precisions));
            let sides = [inducing.view(), inputs.view()];
            (
                cross.gradient(kernel, sides, self.adjoint.as_ref(), with_inputs),
                diagonal.gradient(kernel, [inputs; 2], by_variance.as_ref(), with_inputs),
            )
        };
        let through_factor = || {
            let matrices = [whitener, self.shrinkage.as_ref()];
            differentiate_inducing(&mut self.squares, matrices, &self.evidence, &values.mean);
            square.gradient(kernel, [inducing; 2], self.squares[0].as_ref(), with_inputs)
        };
        let (mut square, (mut total, mut diagonal)) = rayon::join(through_factor, through_rows);
        add_scaled(&mut total.params, 1.0, &square.params);
        add_scaled(&mut total.params, 1.0, &diagonal.params);
        let (by_inducing, by_input) = total.inputs.map(Into::<(_, _)>::into).unzip();
        Slopes {
            loss: 0.5 * weight * surprise + values.divergence(),
            kernel: total.params,
            residuals: by_residual,
            noise: 0.5 * precisions * (1.0 - misfit),
            inputs: by_input.zip(diagonal.both_sides()).map(|(cross, own)| cross + own),
            inducing: by_inducing.zip(square.both_sides()).map(|(cross, own)| cross + own),
        }
    }
}

/// Turns `L⁻ᵀ (S - I) A` into the loss's derivative in `Kuf`, where `weights = L⁻ᵀ mean`.
fn differentiate_cross(
    adjoint: &mut Mat<f64>,
    weights: &[f64],
    precisions: &Array1<f64>,
    by_residual: &Array1<f64>,
) {
    vectorized(
        #[inline(always)]
        |_| {
            for (i, (precision, slope)) in precisions.iter().zip(by_residual).enumerate() {
                for (entry, weight) in adjoint.col_as_slice_mut(i).iter_mut().zip(weights) {
                    *entry = precision * *entry - slope * weight;
                }
            }
        },
    );
}

/// Writes the loss's derivative in `Kuu` to `out`, by the chain rule through the Cholesky factor:
/// `-sym(L⁻ᵀ Φ(Ā Aᵀ) L⁻¹)`, where `Φ` keeps the lower triangle and half the diagonal. The evidence
/// gives `Ā Aᵀ` without another pass over the rows.
fn differentiate_inducing(
    [out, spare]: &mut [Mat<f64>; 2],
    [whitener, shrinkage]: [MatRef<'_, f64>; 2],
    evidence: &Evidence,
    mean: &Array1<f64>,
) {
    let information = (evidence.information.as_ref(), FULL);
    product::assign((out.as_mut(), LOWER), (shrinkage, FULL), information);
    let (excess, mean) = (product::apply(information, mean) - &evidence.pull, mean.to_vec());
    for (j, &excess) in excess.iter().enumerate() {
        add_scaled(&mut out.col_as_slice_mut(j)[j..], excess, &mean[j..]);
        out[(j, j)] *= 0.5;
    }
    product::assign((spare.as_mut(), LOWER), (out.as_ref(), LOWER), (whitener, LOWER));
    product::assign((out.as_mut(), FULL), (whitener.transpose(), UPPER), (spare.as_ref(), LOWER));
    linalg::symmetrize(out.as_mut(), -1.0);
}
