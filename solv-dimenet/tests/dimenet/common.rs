use std::path::{Path, PathBuf};

use ndarray::{ArrayRef, Dimension};
use proptest::test_runner::{Config, RngSeed};
use serde::Deserialize;
use solv_dimenet::Model;
use solv_graph::Geometry;

pub const NETS: [&str; 2] = ["dimenet", "dimenet_pp"];

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

pub fn shared(name: &str) -> PathBuf {
    let folder = std::env::var_os("SOLV_SHARED").expect("SOLV_SHARED is set");
    Path::new(&folder).join("dimenet/fixtures").join(name)
}

pub fn read_json<T: for<'a> Deserialize<'a>>(path: &Path) -> T {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

pub fn small_model(net: &str) -> Model {
    Model::load(fixture(&format!("{net}.safetensors"))).unwrap()
}

/// The names and geometries of the fixtures' molecules.
pub fn molecules() -> (Vec<String>, Vec<Geometry>) {
    #[derive(Deserialize)]
    struct Record {
        name: String,
        z: Vec<u8>,
        pos: Vec<[f64; 3]>,
    }
    let records: Vec<Record> = read_json(&fixture("molecules.json"));
    records
        .into_iter()
        .map(|record| (record.name, Geometry::new(record.z, record.pos).unwrap()))
        .unzip()
}

pub fn molecule(name: &str) -> Geometry {
    let (names, mut geometries) = molecules();
    geometries.remove(names.iter().position(|other| other == name).unwrap())
}

/// The largest difference over the largest expected value; NaN if any value is not finite.
pub fn relative_error<A, B, D>(found: &ArrayRef<A, D>, expected: &ArrayRef<B, D>) -> f64
where
    A: Copy + Into<f64>,
    B: Copy + Into<f64>,
    D: Dimension,
{
    assert_eq!(found.shape(), expected.shape());
    let (found, expected) = (found.mapv(Into::<f64>::into), expected.mapv(Into::<f64>::into));
    let largest = |values: &ArrayRef<f64, D>| values.iter().map(|v| v.abs()).max_by(f64::total_cmp);
    let error = largest(&(found - &expected)).unwrap();
    if error == 0.0 { 0.0 } else { error / largest(&expected).unwrap() }
}

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..Config::default() }
}
