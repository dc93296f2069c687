//! Sequences laid end to end, with no padding.

use std::sync::Arc;

use ndarray::Array2;

use super::{Layout, Net, Sequence, TokenKind};
use crate::nn::Visibility;

pub(crate) struct Batch {
    /// `[token, row]`: how much of each row of the embedding table goes into each token. The rows
    /// are the kinds, the words, the offset of a value, and its slopes.
    pub(super) coefficients: Array2<f32>,
    /// `[token, width]`, in the published layout.
    pub(super) position_codes: Option<Array2<f32>>,
    pub(super) visibility: Arc<Visibility>,
    pub(super) structure_tokens: Vec<usize>,
    pub(super) last_tokens: Vec<usize>,
    pub(super) asked: Vec<usize>,
}

impl Batch {
    /// There must be at least one sequence, and each must suit `net`.
    pub fn new<'a>(net: &Net, sequences: impl IntoIterator<Item = &'a Sequence>) -> Self {
        let is_published = net.architecture.layout == Layout::Published;
        let (mut tokens, mut positions, mut asked) = (Vec::new(), Vec::new(), Vec::new());
        let (mut last_tokens, mut visibility) = (Vec::new(), Visibility::default());
        for sequence in sequences {
            asked.extend(sequence.asked.iter().map(|position| tokens.len() + position));
            tokens.extend_from_slice(&sequence.tokens);
            positions.extend(0..sequence.tokens.len());
            last_tokens.push(tokens.len() - 1);
            visibility.push(sequence.tokens.iter().map(|token| token.is_key), is_published);
        }

        let (first_word, offset) = (TokenKind::ALL.len(), TokenKind::ALL.len() + net.words);
        let slopes = if is_published { 1 } else { net.words };
        let mut coefficients = Array2::zeros((tokens.len(), offset + 1 + slopes));
        for (token, mut row) in tokens.iter().zip(coefficients.rows_mut()) {
            row[token.kind as usize] = 1.0;
            if let Some(word) = token.word {
                row[first_word + word] = 1.0;
            }
            if token.kind == TokenKind::Value {
                row[offset] = 1.0;
                row[offset + 1 + token.word.filter(|_| !is_published).unwrap_or(0)] = token.value;
            }
        }
        let is_structure = |&index: &usize| tokens[index].kind == TokenKind::Structure;
        Self {
            coefficients,
            position_codes: is_published
                .then(|| position_codes(&positions, net.architecture.width)),
            visibility: Arc::new(visibility),
            structure_tokens: (0..tokens.len()).filter(is_structure).collect(),
            last_tokens,
            asked,
        }
    }
}

/// The sines and cosines of Vaswani et al. (2017).
fn position_codes(positions: &[usize], width: usize) -> Array2<f32> {
    let longest = positions.iter().max().map_or(0, |last| last + 1);
    let codes = Array2::from_shape_fn((longest, width), |(position, channel)| {
        let angle = position as f64 / 1e4f64.powf((channel - channel % 2) as f64 / width as f64);
        (if channel % 2 == 0 { angle.sin() } else { angle.cos() }) as f32
    });
    codes.select(ndarray::Axis(0), positions)
}
