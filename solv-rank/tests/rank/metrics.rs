use std::assert_matches;

use approx::assert_relative_eq;
use ndarray::{Array2, array};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use solv_rank::{
    Error, Euclidean, KullbackLeibler, Mahalanobis, Metric, Profiles, Value, distance, nearest,
};

pub fn profiles(means: Array2<f64>, sd: f64) -> Profiles {
    Profiles::new(means.view(), means.mapv(|_| sd).view()).unwrap()
}

fn between(metric: &dyn Metric, reference: &Profiles, candidate: &Profiles) -> solv_rank::Distance {
    distance(metric, reference, &candidate.get(0).unwrap()).unwrap()
}

fn normal(rng: &mut fastrand::Rng) -> f64 {
    (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos()
}

#[test]
fn distances_equal_their_formulas() {
    let (a, b) = (profiles(array![[0.0, 0.0]], 3.0), profiles(array![[6.0, 2.0]], 4.0));
    let euclidean = Euclidean::new(&[1.0, 2.0], &[2.0, 1.0]).unwrap();
    assert_eq!(between(&euclidean, &a, &b).terms, [9.0, 16.0]);
    assert_eq!(between(&euclidean, &a, &b).value, 5.0);
    assert_relative_eq!(between(&Mahalanobis::new(&[1.0, 4.0]).unwrap(), &a, &b).value, 2.0);
}

#[test]
fn kullback_leibler_equals_its_integral() {
    let (reference, candidate) = (Value { mean: 1.0, sd: 0.7 }, Value { mean: 2.5, sd: 1.3 });
    let log_density = |v: Value, x: f64| {
        -((x - v.mean) / v.sd).powi(2) / 2.0 - (v.sd * std::f64::consts::TAU.sqrt()).ln()
    };
    let integrand = |x| {
        log_density(candidate, x).exp() * (log_density(candidate, x) - log_density(reference, x))
    };
    let integral: f64 = (-2000..2000).map(|step| 0.01 * integrand(0.01 * f64::from(step))).sum();
    let metric = KullbackLeibler::new(&[1.0]).unwrap();
    assert_relative_eq!(
        metric.distance(metric.term(0, reference, candidate)),
        integral,
        epsilon = 1e-9
    );
}

#[test]
fn uncertainty_agrees_with_simulation_far_and_near() {
    let metric = Euclidean::hansen();
    let references = array![[17.0, 9.0, 4.0], [17.5, 9.5, 4.0]];
    for (candidate, tolerance) in
        [(array![[22.0, 2.0, 9.0]], 0.02), (array![[17.25, 9.25, 4.0]], 0.2)]
    {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut drawn =
            |means: &Array2<f64>, sd| profiles(means.mapv(|m| m + sd * normal(&mut rng)), sd);
        let simulated: ndarray::Array1<f64> = (0..20_000)
            .map(|_| between(&metric, &drawn(&references, 0.3), &drawn(&candidate, 0.8)).value)
            .collect();
        let ours = between(&metric, &profiles(references.clone(), 0.3), &profiles(candidate, 0.8));
        assert_relative_eq!(ours.sd, simulated.std(1.0), max_relative = tolerance);
    }
}

#[test]
fn the_chance_of_being_closest_follows_the_normal_distribution() {
    let reference = profiles(array![[0.0]], 1e-6);
    // The gap of √2 is one standard deviation of the difference, and the third is out of the race.
    let candidates = profiles(array![[20.0], [20.0 + 2f64.sqrt()], [40.0]], 1.0);
    let metric = Euclidean::new(&[1.0], &[1.0]).unwrap();
    let chances =
        |top| solv_rank::top_probabilities(&metric, &reference, &candidates, top).unwrap();
    assert_relative_eq!(chances(1)[..], [0.841, 0.159, 0.0], epsilon = 0.04);
    assert_eq!([chances(0), chances(2), chances(9)], [[0.0; 3], [1.0, 1.0, 0.0], [1.0; 3]]);
}

#[test]
fn scales_are_median_absolute_deviations_and_never_zero() {
    let columns = array![
        [1.0, 0.0, 0.0, 7.0],
        [2.0, 0.0, 0.001, 7.0],
        [4.0, 0.0, 0.002, 7.0],
        [6.0, 0.0, 0.003, 7.0],
        [9.0, 1.0, 1.0, 7.0]
    ];
    let scales = profiles(columns, 1.0).scales();
    assert_relative_eq!(scales[..], [2.0, 0.2, 0.2004, 1.0], epsilon = 1e-12);
}

#[test]
fn bad_input_is_refused() {
    let one = profiles(array![[1.0]], 1.0);
    assert!(Profiles::new(array![[f64::NAN]].view(), array![[1.0]].view()).is_err());
    assert!(Profiles::new(array![[1.0]].view(), array![[0.0]].view()).is_err());
    assert_eq!(Mahalanobis::new(&[0.0]), Err(Error::NoWeight));
    assert!(Euclidean::new(&[-1.0], &[1.0]).is_err() && Euclidean::new(&[1.0], &[0.0]).is_err());
    assert_matches!(nearest(&Euclidean::hansen(), &one, &one, 1), Err(Error::Shape { .. }));
    let none = profiles(Array2::zeros((0, 1)), 1.0);
    assert_eq!(
        nearest(&Mahalanobis::new(&[1.0]).unwrap(), &none, &one, 1),
        Err(Error::NoReference)
    );
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 24, ..Default::default() })]

    #[test]
    fn nearest_equals_a_stable_sort(
        count in prop::sample::select(vec![0, 1, 50, 1025, 70_000]),
        top in prop::sample::select(vec![0, 1, 20, usize::MAX]),
        seed in any::<u64>(),
    ) {
        // Small whole numbers make many ties.
        let mut rng = fastrand::Rng::with_seed(seed);
        let means = Array2::from_shape_simple_fn((count, 3), || f64::from(rng.u8(..9)));
        let squared = |row: usize| 4.0 * means[[row, 0]].powi(2) + means[[row, 1]].powi(2) + means[[row, 2]].powi(2);
        let mut expected: Vec<_> = (0..count).map(|row| (row, squared(row).sqrt())).collect();
        expected.sort_by(|a, b| a.1.total_cmp(&b.1));
        expected.truncate(top);

        let origin = profiles(Array2::zeros((1, 3)), 1.0);
        let found = nearest(&Euclidean::hansen(), &origin, &profiles(means, 1.0), top).unwrap();
        prop_assert!(found.iter().map(|n| (n.index, n.distance)).eq(expected));
    }
}
