//! From records to shuffled, masked sequences.

use std::collections::HashMap;

use super::{Masking, Prompt, TrainingConfig, Transformer};
use crate::encoder::Structure;
use crate::net::{Sequence, Slot};
use crate::nn::Deck;
use crate::scale::Standardised;

/// One order of a record's properties, with some of its values hidden.
pub(super) struct Example<'a> {
    pub structure: &'a Structure,
    pub hides_structure: bool,
    pub sequence: Sequence,
    /// The hidden values, in the order in which they are asked.
    pub targets: Vec<f32>,
    /// Every value, hidden or not.
    pub values: Standardised,
}

/// An endless supply of examples.
pub(super) struct Sampler<'a> {
    model: &'a Transformer,
    config: TrainingConfig,
    prompts: Vec<&'a Prompt>,
    deck: Deck,
    /// The first property that is jittered.
    first_new: usize,
    /// The prompts, by which of the jittered properties they have.
    alike: HashMap<Vec<bool>, Vec<&'a Prompt>>,
}

impl<'a> Sampler<'a> {
    /// Skips the prompts that have no values.
    pub fn new(
        model: &'a Transformer,
        config: TrainingConfig,
        prompts: &'a [Prompt],
        first_new: usize,
    ) -> Self {
        let has_values = |prompt: &&Prompt| prompt.values.iter().any(Option::is_some);
        let prompts: Vec<_> = prompts.iter().filter(has_values).collect();
        let mut alike = HashMap::<_, Vec<_>>::new();
        for &prompt in &prompts {
            alike.entry(gaps(&prompt.values[first_new..])).or_default().push(prompt);
        }
        Self {
            model,
            config,
            deck: Deck::new((0..prompts.len()).collect()),
            prompts,
            first_new,
            alike,
        }
    }

    pub fn records(&self) -> usize {
        self.prompts.len()
    }

    /// There must be a record, unless `count` is zero.
    pub fn draw(&mut self, count: usize, rng: &mut fastrand::Rng) -> Vec<Example<'a>> {
        let dealt = self.deck.deal(count, rng);
        dealt.into_iter().map(|index| self.example(self.prompts[index], rng)).collect()
    }

    fn example(&self, prompt: &'a Prompt, rng: &mut fastrand::Rng) -> Example<'a> {
        let values = self.jittered(prompt, rng);
        let mut order: Vec<_> = (0..values.len()).collect();
        rng.shuffle(&mut order);
        let mut masked: Vec<_> = order.iter().filter(|&&column| values[column].is_some()).collect();
        let known = masked.len();
        match self.config.masking {
            Masking::Rate(rate) => masked.retain(|_| rng.f64() < rate),
            Masking::AnyNumber => {
                rng.shuffle(&mut masked);
                masked.truncate(rng.usize(1..=known));
            }
        }
        let mut targets = Vec::new();
        let slots = order.iter().map(|column| match values[*column] {
            Some(value) if masked.contains(&column) => {
                targets.push(value as f32);
                (*column, Slot::Masked)
            }
            Some(value) => (*column, Slot::Known(value as f32)),
            None => (*column, Slot::Missing),
        });
        let sequence = self.model.sequence(prompt, slots);
        // With no value to go on either, there would be nothing to learn.
        let hides_structure = rng.f64() < self.config.structure_dropout && targets.len() < known;
        Example { structure: &prompt.structure, hides_structure, sequence, targets, values }
    }

    /// A difference between two records has no mean, and the table's own correlations.
    fn jittered(&self, prompt: &Prompt, rng: &mut fastrand::Rng) -> Standardised {
        let alike = &self.alike[&gaps(&prompt.values[self.first_new..])];
        let [first, second] = [(); 2].map(|()| alike[rng.usize(..alike.len())]);
        // Uniform, with the mean square that gives a standardised value this jitter.
        let share = self.config.jitter * 1.5f64.sqrt() * rng.f64();
        let mut values = prompt.values.clone();
        for (column, value) in values.iter_mut().enumerate().skip(self.first_new) {
            if let (Some(value), Some(a), Some(b)) =
                (value, first.values[column], second.values[column])
            {
                *value += share * (a - b);
            }
        }
        values
    }
}

fn gaps(values: &[Option<f64>]) -> Vec<bool> {
    values.iter().map(Option::is_none).collect()
}
