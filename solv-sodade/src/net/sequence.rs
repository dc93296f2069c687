//! A solvent as tokens.

use super::Layout;
use crate::Result;
use crate::error::{check, check_at_most, check_count};
use crate::limits::MAX_PROPERTIES;

/// What a token is, in the order of the published embedding table.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum TokenKind {
    /// The name of a class of solvents, or of a property.
    Word,
    /// The molecule.
    Structure,
    /// A known value.
    Value,
    /// A masked or missing value.
    Mask,
    /// The first token of the published layout.
    Start,
    /// The last token, whose final state is the fingerprint.
    End,
}

impl TokenKind {
    /// Every kind, in order.
    pub const ALL: [Self; 6] =
        [Self::Word, Self::Structure, Self::Value, Self::Mask, Self::Start, Self::End];
}

/// One position of a [`Sequence`].
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Token {
    /// What it is.
    pub kind: TokenKind,
    /// The class or property that it names.
    pub word: Option<usize>,
    /// The standardised value, which counts only in a [`TokenKind::Value`].
    pub value: f32,
    /// Whether it can be attended to.
    pub is_key: bool,
}

/// What a sequence says of one property.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Slot {
    /// Its standardised value.
    Known(f32),
    /// That it is to be predicted.
    Masked,
    /// Nothing.
    Missing,
}

/// The input of a [`Net`](super::Net), but for the structure token's content.
#[derive(Debug, Clone, PartialEq)]
pub struct Sequence {
    /// The tokens, of which exactly one is the structure.
    pub tokens: Vec<Token>,
    /// The positions at which a value is predicted.
    pub asked: Vec<usize>,
}

impl Sequence {
    /// The tokens of a solvent, given the word of its `class` and each property's word and slot.
    /// The masked slots are asked for, in order.
    pub fn new(
        layout: Layout,
        class: Option<usize>,
        slots: impl IntoIterator<Item = (usize, Slot)>,
    ) -> Self {
        let is_published = layout == Layout::Published;
        let token = |kind, word, is_key| Token { kind, word, value: 0.0, is_key };
        let name = |word| token(TokenKind::Word, Some(word), true);

        let (mut tokens, mut asked) = (Vec::new(), Vec::new());
        tokens.extend(is_published.then_some(token(TokenKind::Start, None, true)));
        tokens.extend(class.map(name));
        tokens.push(token(TokenKind::Structure, None, true));
        for (word, slot) in slots {
            tokens.extend(is_published.then_some(name(word)));
            let word = (!is_published).then_some(word);
            asked.extend((slot == Slot::Masked).then_some(tokens.len()));
            tokens.extend(match slot {
                Slot::Known(value) => Some(Token { value, ..token(TokenKind::Value, word, true) }),
                // In a set it is hidden, so that no answer depends on what else is asked.
                Slot::Masked => Some(token(TokenKind::Mask, word, is_published)),
                Slot::Missing => is_published.then_some(token(TokenKind::Mask, None, false)),
            });
        }
        tokens.push(token(TokenKind::End, None, is_published));
        Self { tokens, asked }
    }

    pub(super) fn check(&self, words: usize) -> Result<()> {
        check_at_most("tokens", self.tokens.len(), 2 * MAX_PROPERTIES + 4)?;
        let structures = self.tokens.iter().filter(|token| token.kind == TokenKind::Structure);
        check_count("the number of structure tokens", 1, structures.count())?;
        for word in self.tokens.iter().filter_map(|token| token.word) {
            check(word < words, "a word", "in the net's vocabulary", word)?;
        }
        let is_inside = |at: usize| at < self.tokens.len();
        self.asked.iter().try_for_each(|&at| check(is_inside(at), "a position", "a token's", at))
    }
}
