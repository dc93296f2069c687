//! A net with the meaning of its outputs, run on any number of molecules.

use std::borrow::Borrow;
use std::collections::BTreeSet;
use std::ops::Range;

use burn::module::Module;
use burn::tensor::Tensor;
use ndarray::{Array1, Array2, ArrayView2, Axis, s};
use serde::{Deserialize, Serialize};
use solv_graph::Geometry;

use crate::embedding::Predictions;
use crate::limits::MAX_ATOMIC_NUMBER;
use crate::net::divide;
use crate::output::read_out;
use crate::{AtomEmbedding, BlockOutput, Embedding, Error, Net, Output, Pooling, Result};

/// The [work](Net::work) of one batch: few enough rows to stay in cache, and enough to pay for
/// fetching the weights.
const BATCH_WORK: usize = 2048 * 128;

/// What weights alone do not say about a model. Our weight files record it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ModelCard {
    /// One for each output channel. If there are none, [`Model::new`] numbers the channels.
    pub outputs: Vec<Output>,
    /// The atomic numbers seen in training. If they are unknown, no molecule is flagged.
    pub elements: Option<BTreeSet<u8>>,
    /// Whose weights these are, and on what terms.
    pub notice: Option<String>,
}

impl ModelCard {
    /// The outputs with one value a molecule, in the order of [`Embedding::outputs`].
    pub fn molecular_outputs(&self) -> impl Iterator<Item = &Output> {
        self.outputs.iter().filter(|output| !output.is_per_atom())
    }

    /// The outputs with one value an atom, in the order of [`Embedding::atom_outputs`].
    pub fn atom_outputs(&self) -> impl Iterator<Item = &Output> {
        self.outputs.iter().filter(|output| output.is_per_atom())
    }

    /// Names the outputs.
    #[must_use]
    pub fn with_outputs(self, outputs: impl IntoIterator<Item = Output>) -> Self {
        Self { outputs: outputs.into_iter().collect(), ..self }
    }

    /// States the atomic numbers seen in training.
    #[must_use]
    pub fn with_elements(self, elements: impl IntoIterator<Item = u8>) -> Self {
        Self { elements: Some(elements.into_iter().collect()), ..self }
    }

    /// States whose weights these are, and on what terms.
    #[must_use]
    pub fn with_notice(self, notice: impl Into<String>) -> Self {
        Self { notice: Some(notice.into()), ..self }
    }
}

/// A trained [`Net`] and its [`ModelCard`].
///
/// Its methods take any number of molecules and return a result for each. They run small batches
/// on rayon's threads, so memory grows only with what they return.
#[derive(Debug, Clone)]
pub struct Model {
    net: Net,
    card: ModelCard,
}

impl Model {
    /// Takes `net` out of training mode and pairs it with its card.
    ///
    /// # Errors
    ///
    /// If the card does not give each output a name of its own and a finite scale and offsets, or
    /// lists an impossible element.
    pub fn new(net: Net, mut card: ModelCard) -> Result<Self> {
        let channels = net.config().out_channels;
        if card.outputs.is_empty() {
            card.outputs = (0..channels).map(|n| Output::new(format!("output_{n}"), "")).collect();
        }
        let names: Vec<&str> = card.outputs.iter().map(|output| output.name.as_str()).collect();
        if names.len() != channels
            || BTreeSet::from_iter(&names).len() != channels
            || names.contains(&"")
        {
            let expected = format!("{channels} in number, each with its own name");
            return Err(Error::setting("the outputs", expected, format!("{names:?}")));
        }
        for Output { name, scale, offsets, .. } in &card.outputs {
            if let Some(value) = scale.iter().chain(offsets.values()).find(|v| !v.is_finite()) {
                return Err(Error::target(name, format!("its scale or an offset is {value}")));
            }
        }
        let mut elements = card.elements.iter().flatten();
        if let Some(number) = elements.find(|number| !(1..=MAX_ATOMIC_NUMBER).contains(number)) {
            let expected = format!("from 1 to {MAX_ATOMIC_NUMBER}");
            return Err(Error::setting("an atomic number", expected, number));
        }
        Ok(Self { net: net.valid(), card })
    }

    /// The burn module, to fine-tune or to move to another device.
    pub fn net(&self) -> &Net {
        &self.net
    }

    /// What the outputs are, and the elements that the net was trained on.
    pub fn card(&self) -> &ModelCard {
        &self.card
    }

    /// Each molecule's [outputs](Embedding::outputs). One with an untrained element gets an error.
    pub fn predict(&self, geometries: &[impl Borrow<Geometry> + Sync]) -> Vec<Result<Array1<f32>>> {
        let outputs = self.run(geometries, |atoms| atoms.pool(Pooling::Sum).outputs());
        outputs.into_iter().map(Result::flatten).collect()
    }

    /// Each molecule's block sums and pooled features.
    pub fn embed(
        &self,
        geometries: &[impl Borrow<Geometry> + Sync],
        pooling: Pooling,
    ) -> Vec<Result<Embedding>> {
        self.run(geometries, |atoms| atoms.pool(pooling))
    }

    /// Each atom's contributions and features: 5 kB an atom for the published DimeNet++.
    pub fn embed_atoms(
        &self,
        geometries: &[impl Borrow<Geometry> + Sync],
    ) -> Vec<Result<AtomEmbedding>> {
        self.run(geometries, |atoms| atoms)
    }

    fn run<T: Send>(
        &self,
        geometries: &[impl Borrow<Geometry> + Sync],
        finish: impl Fn(AtomEmbedding) -> T + Sync,
    ) -> Vec<Result<T>> {
        let (mut accepted, mut work) = (Vec::new(), Vec::new());
        let admit = |geometry| {
            work.push(self.net.work(geometry)?);
            accepted.push(geometry);
            Ok(())
        };
        let admitted: Vec<Result<()>> = geometries.iter().map(Borrow::borrow).map(admit).collect();
        let run = |part: Range<usize>| -> Vec<Result<T>> {
            let embeddings = self.run_batch(&accepted[part]).into_iter();
            embeddings.map(|atoms| atoms.map(&finish)).collect()
        };
        let append = |mut first: Vec<_>, second| {
            first.extend(second);
            first
        };
        let mut results = divide(&work, 0..work.len(), BATCH_WORK, &run, &append).into_iter();
        let mut next = || results.next().expect("each accepted molecule has a result");
        admitted.into_iter().map(|admitted| admitted.and_then(|()| next())).collect()
    }

    /// `geometries` must have passed [`Net::work`].
    fn run_batch(&self, geometries: &[&Geometry]) -> Vec<Result<AtomEmbedding>> {
        if geometries.is_empty() {
            return Vec::new();
        }
        let batch = self.net.batch(geometries).expect("the molecules were checked");
        let blocks = self.net.forward(&batch);
        let outputs = &self.card.outputs;
        let values = read_out(outputs, BlockOutput::total(&blocks), &batch, geometries);
        let (of_molecules, of_atoms) = (to_array(values.molecules), to_array(values.atoms));
        let blocks = blocks.into_iter();
        let (contributions, features): (Vec<_>, Vec<_>) =
            blocks.map(|block| (to_array(block.outputs), to_array(block.features))).unzip();
        let molecule = |(row, (geometry, atoms)): (usize, (&&Geometry, &Range<usize>))| {
            let stack = |blocks: &[Array2<f32>]| {
                let rows: Vec<ArrayView2<f32>> =
                    blocks.iter().map(|block| block.slice(s![atoms.clone(), ..])).collect();
                ndarray::stack(Axis(0), &rows).expect("the blocks have one shape")
            };
            let (whole, atoms) = (of_molecules.row(row), of_atoms.slice(s![atoms.clone(), ..]));
            // A feature that is not finite spoils every value computed from it.
            if !whole.iter().chain(&atoms).all(|value| value.is_finite()) {
                return Err(Error::NotFinite);
            }
            Ok(AtomEmbedding {
                contributions: stack(&contributions),
                features: stack(&features),
                untrained_elements: self.untrained_elements(geometry),
                predictions: Predictions::new(outputs, whole, atoms, geometry.atomic_numbers()),
            })
        };
        geometries.iter().zip(batch.atom_ranges()).enumerate().map(molecule).collect()
    }

    fn untrained_elements(&self, geometry: &Geometry) -> Vec<u8> {
        let Some(trained) = &self.card.elements else { return Vec::new() };
        let present: BTreeSet<u8> = geometry.atomic_numbers().iter().copied().collect();
        present.difference(trained).copied().collect()
    }
}

fn to_array(tensor: Tensor<2>) -> Array2<f32> {
    let shape = tensor.dims();
    let values = tensor.try_into_vec_as().expect("the device returns what it computed");
    Array2::from_shape_vec(shape, values).expect("a tensor fills its shape")
}
