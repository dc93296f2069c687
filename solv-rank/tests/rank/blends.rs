use approx::assert_relative_eq;
use ndarray::{Array2, array};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use solv_data::Record;
use solv_rank::{Euclidean, MIN_FRACTION, Measure, Miscibility, Screen, Search, best_mixtures};

use crate::metrics::profiles;
use crate::{CATALOGUE, compound};

fn mixes(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|name| Miscibility::of(compound(name)).unwrap());
    assert_eq!(a.mixes_with(&b), b.mixes_with(&a));
    a.mixes_with(&b)
}

#[test]
fn a_known_mixture_is_recovered_with_its_uncertainty() {
    let solvents = profiles(
        array![[15.0, 0.0, 0.0], [15.0, 10.0, 0.0], [15.0, 0.0, 20.0], [30.0, 9.0, 9.0]],
        1.0,
    );
    let reference = profiles(array![[15.0, 3.0, 4.0]], 1.0);
    let best = |mixes: fn(usize, usize) -> bool| {
        best_mixtures(&Euclidean::hansen(), &reference, &solvents, 3, 1, mixes)
    };
    let found = best(|_, _| true).unwrap().remove(0);
    assert!(found.parts.iter().map(|&(row, f)| (row, (100.0 * f).round())).eq([
        (0, 50.0),
        (1, 30.0),
        (2, 20.0)
    ]));
    assert_relative_eq!(found.distance.value, 0.0, epsilon = 1e-9);
    assert_relative_eq!(found.profile[0].sd, (0.25f64 + 0.09 + 0.04).sqrt(), epsilon = 1e-9);
    assert_eq!(best(|a, b| (a, b) != (1, 2)).unwrap(), []);
}

#[test]
fn pairs_known_to_separate_are_never_offered() {
    let separate = [
        (
            "water",
            &[
                "heptane",
                "toluene",
                "ethyl acetate",
                "1-butanol",
                "2-butanone",
                "propylene carbonate",
                "2-methyltetrahydrofuran",
                "anisole",
                "nitromethane",
                "cyclohexanone",
                "dimethyl carbonate",
            ][..],
        ),
        (
            "heptane",
            &[
                "methanol",
                "acetonitrile",
                "DMSO",
                "DMF",
                "NMP",
                "ethylene glycol",
                "propylene carbonate",
                "GBL",
                "formic acid",
                "perfluorohexane",
            ],
        ),
        ("cyclohexane", &["methanol", "acetonitrile", "DMSO", "DMF"]),
        ("ethylene glycol", &["toluene", "ethyl acetate", "diethyl ether", "chlorobenzene"]),
        ("glycerol", &["acetone", "toluene", "ethyl acetate"]),
        ("formic acid", &["toluene", "chlorobenzene"]),
        ("acetic acid", &["triethylamine", "pyridine"]),
    ];
    for (one, others) in separate {
        others.iter().for_each(|other| assert!(!mixes(one, other), "{one} and {other}"));
    }
}

#[test]
fn everyday_pairs_are_offered() {
    let miscible = [
        (
            "water",
            &["methanol", "ethanol", "2-propanol", "acetone", "acetonitrile", "DMSO", "glycerol"][..],
        ),
        ("heptane", &["ethyl acetate", "ethanol", "2-propanol", "toluene", "acetone"]),
        ("ethyl acetate", &["ethanol", "methanol", "DMSO", "acetonitrile", "anisole"]),
    ];
    for (one, others) in miscible {
        others.iter().for_each(|other| assert!(mixes(one, other), "{one} and {other}"));
    }
}

#[test]
fn blends_for_dichloromethane_are_screened_and_beat_any_one_solvent() {
    let dcm = [compound("DCM")];
    let found = Search::new().blends(&CATALOGUE, &dcm).unwrap();
    let single = Search::new().run(&CATALOGUE, &dcm).unwrap().candidates[0].distance;
    assert!(
        found.triples[0].distance < found.pairs[0].distance && found.pairs[0].distance < single
    );
    assert_eq!((found.pairs.len(), found.triples.len(), found.approximate.len()), (10, 10, 6));
    for blend in found.pairs.iter().chain(&found.triples) {
        assert_relative_eq!(
            blend.parts.iter().map(|part| part.1).sum::<f64>(),
            1.0,
            epsilon = 1e-12
        );
        for (index, (part, _)) in blend.parts.iter().enumerate() {
            assert!(Screen::default().passes(part) && part.hazards().record() > Record::None);
            assert!(blend.parts[..index].iter().all(|other| mixes(part.name(), other.0.name())));
        }
    }
    assert!(
        Search::new()
            .measure(Measure::Hansen)
            .blends(&CATALOGUE, &dcm)
            .unwrap()
            .approximate
            .is_empty()
    );
    assert!(Search::new().measure(Measure::Mahalanobis).blends(&CATALOGUE, &dcm).is_err());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 40, ..Default::default() })]

    #[test]
    fn no_point_of_a_fine_grid_beats_the_fractions(seed in any::<u64>(), size in 2..=3usize) {
        let mut rng = fastrand::Rng::with_seed(seed);
        let points = Array2::from_shape_simple_fn((8, 4), || 2.0 * rng.f64() - 1.0);
        let metric = Euclidean::new(&[1.0, 2.0, 1.0, 0.5], &[1.0; 4]).unwrap();
        let (origin, solvents) = (profiles(Array2::zeros((1, 4)), 1.0), profiles(points.clone(), 1.0));
        let found = best_mixtures(&metric, &origin, &solvents, size, 100, |_, _| true).unwrap();
        prop_assert!(!found.is_empty() && found.is_sorted_by(|a, b| a.distance.value <= b.distance.value + 1e-9));
        prop_assert_eq!(&best_mixtures(&metric, &origin, &solvents, size, 1, |_, _| true).unwrap()[..], &found[..1]);

        for mixture in found.iter().take(3) {
            prop_assert!(mixture.parts.iter().all(|part| part.1 >= MIN_FRACTION));
            let row = |part: usize| points.row(mixture.parts[part.min(size - 1)].0);
            for (a, b) in (0..=40).flat_map(|a| (0..=40 - a).map(move |b| (f64::from(a) / 40.0, f64::from(b) / 40.0))) {
                let blend = (&row(0) * a + &row(1) * b + &row(2) * (1.0 - a - b)) * array![1.0, 2.0, 1.0, 0.5];
                prop_assert!(blend.dot(&blend).sqrt() >= mixture.distance.value - 1e-9);
            }
        }
    }
}
