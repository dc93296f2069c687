use approx::assert_relative_eq;
use ndarray::{Array2, array};
use serde::Deserialize;
use solv_data::Property;
use solv_rank::{Euclidean, Search, Sphere, SphereFit, Value, nearest};

use crate::metrics::profiles;
use crate::{CATALOGUE, compound};

/// A noisy study and hspipy's fits to it, from `tools/references/sphere.py`.
#[derive(Deserialize)]
struct Study {
    truth: [f64; 4],
    points: Vec<[f64; 3]>,
    good: Vec<bool>,
    hspipy: Vec<Fitted>,
}

#[derive(Deserialize)]
struct Fitted {
    datafit: f64,
}

fn studies() -> Vec<(Study, SphereFit)> {
    let studies: Vec<Study> = serde_json::from_str(include_str!("../data/hspipy.json")).unwrap();
    let fit = |study: &Study| {
        SphereFit::new(&profiles(Array2::from(study.points.clone()), 0.6), &study.good)
    };
    studies
        .into_iter()
        .map(|study| (fit(&study).unwrap(), study))
        .map(|(fit, study)| (study, fit))
        .collect()
}

#[test]
fn fits_are_at_least_as_good_as_hspipys() {
    let studies = studies();
    assert_eq!(studies.len(), 30);
    for (index, (study, fit)) in studies.iter().enumerate() {
        for theirs in &study.hspipy {
            assert!(
                fit.datafit() >= theirs.datafit - 1e-6,
                "study {index}: {} {}",
                fit.datafit(),
                theirs.datafit
            );
        }
    }
}

#[test]
fn probabilities_are_calibrated_and_beat_a_plain_verdict() {
    let (mut brier, mut plain, mut sure, mut sure_and_inside) = (0.0, 0.0, 0.0, 0.0);
    for (Study { truth: [d, p, h, radius], .. }, fit) in studies() {
        let solvents = CATALOGUE.compounds().iter().filter_map(|compound| {
            let [d, p, h] = Property::HANSEN.map(|property| compound.profile().measured(property));
            Some([d?, p?, h?])
        });
        for point in solvents.step_by(10) {
            let inside = f64::from(Sphere { centre: [d, p, h], radius }.red(point) <= 1.0);
            let probability = fit.probability_inside(point.map(|mean| Value { mean, sd: 0.1 }));
            brier += (probability - inside).powi(2);
            plain += (f64::from(fit.sphere().red(point) <= 1.0) - inside).powi(2);
            if probability > 0.9 {
                (sure, sure_and_inside) = (sure + 1.0, sure_and_inside + inside);
            }
        }
    }
    assert!(
        brier < 0.8 * plain && sure_and_inside / sure > 0.9,
        "{brier} {plain} {sure_and_inside} {sure}"
    );
}

#[test]
fn a_flat_objective_ends_at_the_smallest_sphere() {
    let solvents = profiles(array![[18.0, 5.0, 5.0], [18.0, 6.0, 5.0], [15.0, 20.0, 40.0]], 0.5);
    let fit = SphereFit::new(&solvents, &[true, true, false]).unwrap();
    assert_relative_eq!(fit.sphere().centre[..], [18.0, 5.5, 5.0], epsilon = 1e-2);
    assert_relative_eq!(fit.sphere().radius, 0.5, epsilon = 1e-3);
    assert_eq!((fit.datafit(), fit.misfits()), (1.0, vec![]));
    assert!(fit.spread().radius > 1.0, "three results say little of the radius");
    for verdicts in [[true; 3], [false; 3], [true, false, false]] {
        assert!(SphereFit::new(&solvents, &verdicts).is_err());
    }
}

#[test]
fn dispersion_counts_double_everywhere() {
    let sphere = Sphere { centre: [18.0, 0.0, 0.0], radius: 4.0 };
    assert_eq!((sphere.distance([17.0, 0.0, 0.0]), sphere.red([17.0, 0.0, 0.0])), (2.0, 0.5));
    let [a, b] = [18.0, 17.0].map(|dispersion| profiles(array![[dispersion, 0.0, 0.0]], 1.0));
    assert_eq!(nearest(&Euclidean::hansen(), &a, &b, 1).unwrap()[0].distance, 2.0);
}

#[test]
fn untested_solvents_are_ranked_from_the_centre() {
    let good = ["DMF", "NMP", "DMAc", "acetone", "GBL"].map(|name| (compound(name), true));
    let bad = ["water", "heptane", "toluene", "ethanol", "ethyl acetate"]
        .map(|name| (compound(name), false));
    let found = Search::new().in_sphere(&CATALOGUE, &[good, bad].concat()).unwrap();
    assert!(found.tested[..5].iter().all(|placed| placed.red < 1.0 + 1e-6));
    assert!(found.candidates.is_sorted_by(|a, b| a.red <= b.red));
    assert!(found.candidates.iter().all(|placed| placed.compound != compound("acetone")));
    assert!(found.candidates[0].probability > 0.7 && found.tested[5].probability < 0.01);
}
