use std::assert_matches;

use solv_data::Property;
use solv_pipeline::paper::Sweep;
use solv_pipeline::{Error, Model, Pipeline, default_featurizer};

use crate::fitting::Atoms;
use crate::{assert_close, estimates, named, sample};

const PROBES: [&str; 2] = ["OCCOCCCl", "C[Se]c1ccccc1"];

#[test]
fn a_saved_model_predicts_as_the_fitted_one() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.solv");
    let datasets = [sample(Property::HansenD, 40), named("z", sample(Property::HansenP, 20))];
    let sparse = Pipeline::new().max_exact_rows(10).inducing_points(20);
    let paper = Pipeline::new().sweep(Sweep::default().budget(600));
    for pipeline in [Pipeline::new(), sparse, paper] {
        let fitted = pipeline.fit(&datasets).unwrap();
        fitted.save(&path).unwrap();
        let loaded = Model::load(&path, default_featurizer()).unwrap();
        assert_eq!(loaded.summaries(), fitted.summaries());
        assert_close(
            &estimates(&fitted, &PROBES).concat(),
            &estimates(&loaded, &PROBES).concat(),
            1e-5,
        );
    }
}

#[test]
fn a_wrong_file_or_featurizer_is_an_error() {
    let bytes = Pipeline::new().fit(&[sample(Property::HansenD, 200)]).unwrap().to_bytes().unwrap();
    assert_matches!(Model::from_bytes(&bytes, Atoms), Err(Error::WrongFeaturizer { .. }));

    let load = |bytes: &[u8]| Model::from_bytes(bytes, default_featurizer());
    let mut newer = bytes.clone();
    newer[11] = 9;
    assert_matches!(load(&newer), Err(Error::OtherFormat { found: 9, .. }));
    // The first 25 bytes are headers, parts of which carry nothing.
    for place in (25..bytes.len()).step_by(97) {
        let mut damaged = bytes.clone();
        damaged[place] ^= 0x10;
        match load(&damaged) {
            // Some bits of a compressed stream can change and still spell the same data.
            Ok(model) => assert!(model.to_bytes().unwrap() == bytes, "byte {place}"),
            Err(error) => assert_matches!(error, Error::Corrupt(_), "byte {place}: {error}"),
        }
        assert_matches!(load(&bytes[..place - 25]), Err(Error::Corrupt(_)), "cut at {place}");
    }
}

/// The file was written by `solv train` from five alkanes' boiling points. Never regenerate it.
#[test]
fn a_file_of_format_2_still_opens() {
    let model =
        Model::from_bytes(include_bytes!("../data/format-2.solv"), default_featurizer()).unwrap();
    let heptane = &estimates(&model, &["CCCCCCC"])[0][0];
    approx::assert_abs_diff_eq!(
        [heptane.value, heptane.sd][..],
        [376.2051, 17.8676],
        epsilon = 1e-3
    );
}
