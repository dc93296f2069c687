//! The transformer itself, on token sequences and standardised values.
//!
//! Most users want [`Transformer`](crate::Transformer), which takes molecules and real units. This
//! level serves to study the net, and to run the [published weights](Net::published).

mod architecture;
mod batch;
mod layers;
mod published;
mod sequence;

use burn::module::Module;
use burn::tensor::{Device, Tensor};
use ndarray::{Array1, Array2, ArrayView1, ArrayView2, Axis, s};

pub use architecture::{Architecture, Layout};
pub(crate) use batch::Batch;
use layers::{Embedding, Head, Layer, Projection};
pub use sequence::{Sequence, Slot, Token, TokenKind};

use crate::Result;
use crate::error::{check_at_least, check_at_most, check_count};
use crate::limits::MAX_PROPERTIES;
use crate::nn::{
    Dense, Dropout, Initialiser, edit_weights, to_array, to_indices, to_tensor, weights_of,
};

/// The most weights between the features and the structure token.
const MAX_PROJECTION_WEIGHTS: usize = 1 << 25;

/// The SoDaDE transformer.
///
/// ```
/// use ndarray::Array2;
/// use solv_sodade::net::{Architecture, Net, Sequence, Slot};
///
/// let net = Net::new(Architecture::new(), 10, 3, 0)?;
/// let structure = net.structure_tokens(Array2::ones((1, 10)).view())?;
/// let slots = [(0, Slot::Known(1.2)), (1, Slot::Masked), (2, Slot::Masked)];
/// let sequence = Sequence::new(net.architecture().layout, None, slots);
/// let trace = net.trace(&sequence, structure.row(0))?;
/// assert_eq!((trace.predictions.len(), trace.fingerprint.len()), (2, 64));
/// # Ok::<(), solv_sodade::Error>(())
/// ```
#[derive(Module, Debug)]
pub struct Net {
    structure: Projection,
    embedding: Embedding,
    layers: Vec<Layer>,
    head: Head,
    /// Reads every property from the fingerprint, which would otherwise be under no loss.
    probe: Option<Dense>,
    #[module(skip)]
    architecture: Architecture,
    #[module(skip)]
    features: usize,
    #[module(skip)]
    words: usize,
}

/// All that a [`Net`] makes of one sequence.
#[derive(Debug, Clone, PartialEq)]
pub struct Trace {
    /// `[token, width]` after the embedding, and then after each layer.
    pub states: Vec<Array2<f32>>,
    /// The standardised value at each [asked](Sequence::asked) position.
    pub predictions: Array1<f32>,
    /// The last layer's state at the last token.
    pub fingerprint: Array1<f32>,
}

impl Net {
    /// A net for rows of `features` numbers and a vocabulary of `words` classes and properties.
    /// Its random weights depend on `seed` alone.
    ///
    /// # Errors
    /// If a size is out of range.
    pub fn new(
        architecture: Architecture,
        features: usize,
        words: usize,
        seed: u64,
    ) -> Result<Self> {
        architecture.check()?;
        check_at_least("features that vary", features, 1)?;
        let Architecture { layout, width, structure_width, layers, .. } = architecture;
        check_at_most("features", features, MAX_PROJECTION_WEIGHTS / structure_width)?;
        check_at_least("words", words, 1)?;
        check_at_most("words", words, 2 * MAX_PROPERTIES)?;
        let init = &mut Initialiser::new(seed);
        Ok(Self {
            structure: Projection::new([features, structure_width, width], init),
            embedding: Embedding::new(layout, words, width, init),
            layers: (0..layers).map(|_| Layer::new(width, init)).collect(),
            head: Head::new(layout, width, init),
            probe: (layout == Layout::Set).then(|| Dense::new(width, words, init)),
            architecture,
            features,
            words,
        })
    }

    /// The shape of the net.
    pub fn architecture(&self) -> Architecture {
        self.architecture
    }

    /// The number of learned values.
    pub fn parameter_count(&self) -> usize {
        self.num_params()
    }

    /// `[molecule, width]`: the structure token of each row of features.
    ///
    /// # Errors
    /// If there are no rows, or they have the wrong width.
    pub fn structure_tokens(&self, features: ArrayView2<'_, f32>) -> Result<Array2<f32>> {
        check_at_least("rows of features", features.nrows(), 1)?;
        check_count("the number of features", self.features, features.ncols())?;
        Ok(to_array(self.structure.forward(to_tensor(features, &self.device()))))
    }

    /// Runs one sequence, given its [structure token](Self::structure_tokens).
    ///
    /// # Errors
    /// If the sequence or the token does not suit the net.
    pub fn trace(&self, sequence: &Sequence, structure: ArrayView1<'_, f32>) -> Result<Trace> {
        sequence.check(self.words)?;
        check_count("the structure token's width", self.architecture.width, structure.len())?;
        let batch = Batch::new(self, [sequence]);
        let structure = to_tensor(structure.insert_axis(Axis(0)), &self.device());
        let states = self.states(&batch, structure, &mut Dropout::off());
        let last = Encoded { net: self, batch: &batch, state: states[self.layers.len()].clone() };
        let predictions = last.answers().map(|answers| to_array(answers).column(0).to_owned());
        Ok(Trace {
            predictions: predictions.unwrap_or_default(),
            fingerprint: to_array(last.fingerprints()).row(0).to_owned(),
            states: states.into_iter().map(to_array).collect(),
        })
    }

    /// Runs a batch, given a row of `features` for each of its sequences.
    pub(crate) fn encode<'a>(
        &'a self,
        batch: &'a Batch,
        features: ArrayView2<'_, f32>,
        dropout: &mut Dropout,
    ) -> Encoded<'a> {
        let structure = self.structure.forward(to_tensor(features, &self.device()));
        let state = self.states(batch, structure, dropout).swap_remove(self.layers.len());
        Encoded { net: self, batch, state }
    }

    /// This net with more words, whose weights are drawn from `seed`.
    pub(crate) fn with_words(&self, words: usize, seed: u64) -> Result<Self> {
        let learned = weights_of(self);
        let grown = Self::new(self.architecture, self.features, words, seed)?;
        Ok(edit_weights(grown, |name, values| {
            let (rows, columns) = learned[name].dim();
            values.slice_mut(s![..rows, ..columns]).assign(&learned[name]);
        }))
    }

    pub(crate) fn device(&self) -> Device {
        self.structure.device()
    }

    fn states(&self, batch: &Batch, structure: Tensor<2>, dropout: &mut Dropout) -> Vec<Tensor<2>> {
        let mut states = vec![self.embedding.forward(batch, structure, dropout)];
        for (depth, layer) in self.layers.iter().enumerate() {
            let input = states[depth].clone();
            states.push(layer.forward(input, self.architecture.heads, &batch.visibility, dropout));
        }
        states
    }
}

/// The last layer's state of a batch, and the ways to read it.
pub(crate) struct Encoded<'a> {
    net: &'a Net,
    batch: &'a Batch,
    state: Tensor<2>,
}

impl Encoded<'_> {
    /// A row for each asked position, if there are any: the value and, in [`Layout::Set`], the
    /// logarithm of its expected absolute error.
    pub fn answers(&self) -> Option<Tensor<2>> {
        let asked = &self.batch.asked;
        (!asked.is_empty()).then(|| self.net.head.forward(self.rows(asked)))
    }

    /// `[sequence, width]`
    pub fn fingerprints(&self) -> Tensor<2> {
        self.rows(&self.batch.last_tokens)
    }

    /// `[sequence, word]`: every value as read from the fingerprint, in [`Layout::Set`].
    pub fn probed(&self) -> Option<Tensor<2>> {
        self.net.probe.as_ref().map(|probe| probe.forward(self.fingerprints()))
    }

    fn rows(&self, tokens: &[usize]) -> Tensor<2> {
        self.state.clone().select(0, to_indices(tokens, &self.state.device()))
    }
}
