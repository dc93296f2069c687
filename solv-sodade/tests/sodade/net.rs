//! What each layout promises, whatever the weights.

use ndarray::{Array1, Array2, s};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use solv_sodade::net::{Architecture, Layout, Net, Sequence, Slot, Trace};

use crate::{assert_refused, small};

const WORDS: usize = 6;

fn trace(layout: Layout, slots: &[(usize, Slot)]) -> Trace {
    let net = Net::new(small().with_layout(layout), 2, WORDS, 3).unwrap();
    net.trace(
        &Sequence::new(layout, None, slots.iter().copied()),
        Array1::linspace(-1.0, 1.0, 16).view(),
    )
    .unwrap()
}

fn slots() -> impl Strategy<Value = Vec<(usize, Slot)>> {
    let slot =
        prop_oneof![(-3f32..3.0).prop_map(Slot::Known), Just(Slot::Masked), Just(Slot::Missing)];
    // The first word is left for the tests to ask for.
    prop::collection::vec(slot, WORDS - 1).prop_map(|slots| (1..).zip(slots).collect())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(0), ..Default::default() })]

    #[test]
    fn a_set_ignores_order_and_other_questions(slots in slots(), turn in 0..WORDS - 1) {
        let asked = [(0, Slot::Masked)];
        let mut known = slots.clone();
        known.rotate_left(turn);
        known.retain(|(_, slot)| matches!(slot, Slot::Known(_)));
        let first = trace(Layout::Set, &[&asked[..], &slots].concat());
        let second = trace(Layout::Set, &[&known[..], &asked].concat());
        prop_assert!((first.predictions[0] - second.predictions[0]).abs() < 1e-4);
        prop_assert!((first.fingerprint - second.fingerprint).abs().sum() < 1e-3);
    }

    #[test]
    fn the_published_layout_never_looks_ahead(before in slots(), after in slots()) {
        let run = |rest: &[_]| trace(Layout::Published, &[&before[..], &[(0, Slot::Masked)], rest].concat());
        let (short, long) = (run(&[]), run(&after));
        let shared = long.predictions.slice(s![..short.predictions.len()]);
        prop_assert!((&short.predictions - &shared).abs().sum() < 1e-4);
    }
}

#[test]
fn the_published_shape_has_the_published_size() {
    assert_eq!(Net::new(Architecture::published(), 384, 26, 0).unwrap().parameter_count(), 959_361);
}

#[test]
fn bad_shapes_and_sequences_are_refused() {
    assert_refused(Net::new(small().with_heads(3), 2, 2, 0), "heads must be 4, 8 or 16, not 3");
    assert_refused(Net::new(small(), usize::MAX, 2, 0), "too large");
    let (net, token) = (Net::new(small(), 2, 2, 0).unwrap(), Array1::zeros(16));
    assert_refused(net.structure_tokens(Array2::zeros((1, 3)).view()), "must be 2, not 3");
    assert_refused(net.trace(&Sequence::new(Layout::Set, Some(2), []), token.view()), "vocabulary");
    assert_refused(
        net.trace(&Sequence { tokens: vec![], asked: vec![] }, token.view()),
        "structure",
    );
}
