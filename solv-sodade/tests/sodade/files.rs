//! Saving and loading.

use std::fs;
use std::path::{Path, PathBuf};

use solv_sodade::net::Net;
use solv_sodade::{
    GpImputer, Impute, Imputed, LiquidDescriptors, Trainer, TrainingConfig, Transformer,
};

use crate::{Formula, assert_refused, record, small, table};

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/data/{name}-1.safetensors"))
}

fn answer(model: &dyn Impute) -> Imputed {
    model.impute(&[record("CCCOCCC").with("cause", 0.5)]).remove(0).unwrap()
}

#[test]
fn saved_models_give_the_same_answers() {
    let (folder, records) = (tempfile::tempdir().unwrap(), table(20));
    let path = folder.path().join("model.safetensors");
    let transformer = Trainer::new(TrainingConfig::new().with_steps(3))
        .train(small(), Formula, &records)
        .unwrap();
    let transformer = transformer.calibrated(&records).unwrap();
    transformer.save(&path).unwrap();
    assert_eq!(answer(&Transformer::load(&path, Formula).unwrap()), answer(&transformer));

    let process = GpImputer::fit(Formula, &records).unwrap();
    process.save(&path).unwrap();
    let [loaded, fitted] = [&GpImputer::load(&path, Formula).unwrap(), &process]
        .map(|model| answer(model)["effect"].clone());
    assert!((loaded.value - fitted.value).abs() + (loaded.sd - fitted.sd).abs() < 1e-9);
}

#[test]
fn files_of_format_1_still_load() {
    let transformer = Transformer::load(fixture("transformer"), Formula).unwrap();
    let process = GpImputer::load(fixture("process"), Formula).unwrap();
    let effects = [answer(&transformer)["effect"].value, answer(&process)["effect"].value];
    // The answers of the release that wrote the files. The true value is 9.
    approx::assert_abs_diff_eq!(effects[..], [8.9015, 9.0515][..], epsilon = 1e-3);
}

#[test]
fn other_and_damaged_files_are_refused() {
    let path = fixture("transformer");
    assert_refused(
        Transformer::load(&path, LiquidDescriptors),
        "trained on the features `formula`",
    );
    assert_refused(GpImputer::load(&path, Formula), "it holds a transformer");
    assert_refused(Net::published(&path), "the net needs");
    assert_refused(Transformer::load("absent.safetensors", Formula), "absent.safetensors");

    let (folder, bytes) = (tempfile::tempdir().unwrap(), fs::read(path).unwrap());
    let load = |edit: &dyn Fn(&mut Vec<u8>)| {
        let (path, mut bytes) = (folder.path().join("edited"), bytes.clone());
        edit(&mut bytes);
        fs::write(&path, bytes).unwrap();
        Transformer::load(path, Formula)
    };
    let version = br#"format_version\":"#;
    let digit =
        bytes.windows(version.len()).position(|window| window == version).unwrap() + version.len();
    assert_refused(
        load(&|edited| edited[digit] = b'2'),
        "format version 2, and this release reads 1",
    );
    assert_refused(load(&|edited| edited[bytes.len() - 4] ^= 1), "checksum");
    assert_refused(load(&|edited| edited.truncate(bytes.len() / 2)), "damaged");
    assert_refused(load(&Vec::clear), "damaged");
}
