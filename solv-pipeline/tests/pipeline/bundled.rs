use std::sync::LazyLock;

use solv_data::{Predictor, Property};
use solv_pipeline::Model;

use crate::{CATALOGUE, assert_close, estimates};

static MODEL: LazyLock<Model> = LazyLock::new(|| Model::bundled().unwrap());

#[test]
fn the_catalogues_predictions_are_the_models() {
    let properties: Vec<_> = MODEL.targets().map(|target| target.property().unwrap()).collect();
    let mut fresh = CATALOGUE.clone().without_predictions();
    assert_eq!(fresh.predict_missing(&properties, &*MODEL), []);
    for (stored, fresh) in CATALOGUE.compounds().iter().zip(fresh.compounds()) {
        for &property in &properties {
            let [stored, fresh] = [stored, fresh].map(|c| c.profile().get(property).unwrap());
            let drift = (stored.value - fresh.value).abs().max((stored.sd - fresh.sd).abs());
            let rounding = 0.01 * property.measurement_sd(1.0);
            assert!(
                drift < rounding && stored.origin == fresh.origin,
                "run `solv retrain`: {stored:?} {fresh:?}"
            );
        }
    }
}

#[test]
fn the_model_is_small() {
    assert!(include_bytes!("../../models/solvents.solv").len() < 8_000_000);
}

#[test]
fn neither_batch_nor_spelling_nor_threads_change_a_prediction() {
    let new = "CC(C)OCC1COC(=O)N1C";
    assert!(CATALOGUE.get(&new.parse().unwrap()).is_none());
    let alone = estimates(&MODEL, &[new]).remove(0);
    let spellings = ["O=C1OCC(N1C)COC(C)C", "[H]C([H])([H])N1C(=O)OC[C@H]1COC(C)C"];
    let batch = [&["CCCCCCCCCCCCCCCC"; 600][..], &spellings].concat();
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    for again in &one_thread.install(|| estimates(&MODEL, &batch))[600..] {
        assert_close(&alone, again, 1e-7);
    }
}

#[test]
fn predictions_respect_physics_even_for_oddities() {
    let oddities =
        ["[He]", "C", "FS(F)(F)(F)(F)F", "C[Hg]C", &"C".repeat(150), "OCC(O)C(O)C(O)C(O)CO"];
    for profile in MODEL.predict(&oddities.map(|smiles| smiles.parse().unwrap())) {
        let profile = profile.unwrap();
        assert_eq!(profile.iter().count(), 12);
        for (property, estimate) in profile.iter() {
            assert!(
                estimate.value >= property.minimum() && estimate.sd > 0.0,
                "{property} {estimate:?}"
            );
        }
        let [boiling, melting, flash] =
            Property::TEMPERATURES.map(|p| profile.get(p).unwrap().value);
        assert!(melting <= boiling && flash <= boiling);
    }
}

#[test]
fn unseen_elements_and_incombustibles_are_outside_the_domain() {
    let profiles =
        MODEL.predict(&["C[Sn](C)(C)C", "O", "CCOCC"].map(|smiles| smiles.parse().unwrap()));
    let outside: Vec<Vec<_>> = (profiles.into_iter().map(Result::unwrap))
        .map(|profile| {
            profile.iter().filter(|(_, e)| e.is_extrapolated()).map(|(p, _)| p).collect()
        })
        .collect();
    assert_eq!(outside[0].len(), 12);
    assert_eq!(outside[1..], [vec![Property::FlashPoint], vec![]]);
}
