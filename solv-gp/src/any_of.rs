//! The boilerplate that the enums of built-in kernels and means share.

/// Declares a serde enum whose variants all implement a trait, with `From` for each,
/// `inner()` to reach the trait, and [`Parameterized`](crate::Parameterized) passed through.
/// Variants in a second pair of braces get no `From`.
macro_rules! any_of {
    ($(#[$doc:meta])* $name:ident: $bound:ident {
        $($(#[$variant_doc:meta])* $variant:ident($inner:ty),)*
    } $({
        $($(#[$extra_doc:meta])* $extra:ident($extra_inner:ty),)*
    })?) => {
        $(#[$doc])*
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize)]
        #[non_exhaustive]
        pub enum $name {
            $($(#[$variant_doc])* $variant($inner),)*
            $($($(#[$extra_doc])* $extra($extra_inner),)*)?
        }

        $(impl From<$inner> for $name {
            fn from(inner: $inner) -> Self {
                Self::$variant(inner)
            }
        })*

        impl $name {
            fn inner(&self) -> &dyn $bound {
                match self {
                    $(Self::$variant(inner) => inner,)*
                    $($(Self::$extra(inner) => inner,)*)?
                }
            }

            fn inner_mut(&mut self) -> &mut dyn $bound {
                match self {
                    $(Self::$variant(inner) => inner,)*
                    $($(Self::$extra(inner) => inner,)*)?
                }
            }
        }

        impl $crate::Parameterized for $name {
            fn params(&self) -> Vec<&$crate::Param> {
                self.inner().params()
            }

            fn params_mut(&mut self) -> Vec<&mut $crate::Param> {
                self.inner_mut().params_mut()
            }

            fn initialize(&mut self, sample: $crate::Sample<'_>) {
                self.inner_mut().initialize(sample);
            }

            fn check(&self, inputs: ndarray::ArrayView2<'_, f64>) -> $crate::Result<()> {
                self.inner().check(inputs)
            }
        }
    };
}
