//! Run-time choice of the instruction set, and the simplest loops that use it.

/// Compiles a function that is generic over `S: Simd` for each instruction set, and defines one of
/// the same name that picks among them at run time. What the body calls must be inlined.
macro_rules! kernel {
    ($(#[$doc:meta])* $vis:vis fn $name:ident($simd:ident, $($arg:ident: $kind:ty),* $(,)?) $body:block) => {
        $(#[$doc])*
        $vis fn $name<'a>($($arg: $kind),*) {
            struct Call<'a>($($kind),*);
            impl<'a> pulp::WithSimd for Call<'a> {
                type Output = ();

                #[inline(always)]
                fn with_simd<S: pulp::Simd>(self, simd: S) {
                    // As parameters, the slices are known not to overlap.
                    #[inline(always)]
                    fn run<'a, S: pulp::Simd>($simd: S, $($arg: $kind),*) $body

                    let Call($($arg),*) = self;
                    run(simd, $($arg),*)
                }
            }
            pulp::Arch::new().dispatch(Call($($arg),*))
        }
    };
}
pub(super) use kernel;

/// `a * b + c`, fused only where the CPU can: elsewhere `f32::mul_add` is a slow library call.
#[inline(always)]
pub(super) fn mul_add<S: pulp::Simd>(_: S, a: f32, b: f32, c: f32) -> f32 {
    if S::IS_SCALAR { a * b + c } else { a.mul_add(b, c) }
}

kernel! {
    /// Multiplies each row of `matrix` by `factors`, which is one row.
    pub(super) fn scale(_simd, matrix: &'a mut [f32], factors: &'a [f32]) {
        for row in matrix.chunks_exact_mut(factors.len()) {
            for (value, factor) in row.iter_mut().zip(factors) {
                *value *= factor;
            }
        }
    }
}

kernel! {
    /// Adds each row of `matrix` to `sums`, which is one row.
    pub(super) fn add_rows(_simd, sums: &'a mut [f32], matrix: &'a [f32]) {
        for row in matrix.chunks_exact(sums.len()) {
            for (sum, value) in sums.iter_mut().zip(row) {
                *sum += value;
            }
        }
    }
}

kernel! {
    /// Sets `products` to `a` times `b`, value by value.
    pub(super) fn set_to_products(_simd, products: &'a mut [f32], a: &'a [f32], b: &'a [f32]) {
        for ((product, a), b) in products.iter_mut().zip(a).zip(b) {
            *product = a * b;
        }
    }
}

kernel! {
    /// Appends `a` times `b` to `products`, value by value.
    pub(super) fn append_products(_simd, products: &'a mut Vec<f32>, a: &'a [f32], b: &'a [f32]) {
        products.extend(a.iter().zip(b).map(|(a, b)| a * b));
    }
}
