use std::sync::LazyLock;

use solv_data::{Estimate, Molecule, Predictor, Property};
use solv_pipeline::{Model, ZeroRule};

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
        assert_close(&alone, again, 1e-4);
    }
}

#[test]
fn predictions_respect_physics_even_for_oddities() {
    let oddities =
        ["[He]", "C", "FS(F)(F)(F)(F)F", "C[Hg]C", &"C".repeat(150), "OCC(O)C(O)C(O)C(O)CO"];
    for profile in MODEL.predict(&oddities.map(|smiles| smiles.parse().unwrap())) {
        let profile = profile.unwrap();
        assert_eq!(profile.iter().count(), Property::MODELLED.len());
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
    assert_eq!(outside[0].len(), Property::MODELLED.len());
    assert!(outside[1].contains(&Property::FlashPoint) && outside[2].is_empty(), "{outside:?}");
}

#[test]
fn a_molecule_with_no_conformer_still_gets_estimates_outside_the_domain() {
    let strained = "C1#CCCC#CCC1";
    assert!(strained.parse::<Molecule>().unwrap().geometry().is_err());
    assert!(estimates(&MODEL, &[strained])[0].iter().all(Estimate::is_extrapolated));
}

#[test]
fn only_alpha_has_a_rule_and_it_spares_acetone_and_acetonitrile() {
    let ruled = MODEL.summaries().into_iter().filter_map(|fit| Some((fit.target, fit.rule?)));
    assert!(ruled.eq([("kt_alpha".to_owned(), ZeroRule::NoAcidicHydrogen)]));
    let profiles = MODEL.predict(&["CCCCOCC", "CC(C)=O", "CC#N"].map(|s| s.parse().unwrap()));
    let origins =
        profiles.iter().flatten().map(|p| p.get(Property::KtAlpha).unwrap().origin.kind());
    assert!(origins.eq(["rule", "predicted", "predicted"]));
}

/// None of these molecules was in the net's training set.
#[test]
fn the_nets_dipoles_are_near_the_measured_ones() {
    let (molecules, measured): (Vec<_>, Vec<_>) =
        crate::sample(Property::Dipole, 1).rows().iter().cloned().unzip();
    let net = solv_dimenet::Model::bundled();
    let column = net.card().molecular_outputs().position(|output| output.name == "xtb_mu").unwrap();
    let embeddings = net.embed_molecules(&molecules, Default::default()).into_iter().zip(measured);
    let errors: Vec<_> = embeddings
        .filter_map(|(found, mu)| Some((f64::from(found.ok()?.outputs().ok()?[column]) - mu).abs()))
        .collect();
    let mean = errors.iter().sum::<f64>() / errors.len() as f64;
    assert!(errors.len() > 500 && mean < 0.55, "{mean} D on {}", errors.len());
}
