//! Agreement with PyG, which in turn agrees with the authors' TensorFlow models.

use std::path::Path;

use ndarray::{Array2, Array3, Axis, arr1};
use serde::Deserialize;
use solv_dimenet::{Angle, LoadOptions, Model, NetConfig, Pooling, Published};
use solv_graph::Molecule;

use crate::common::*;

/// Relative to the largest value of its kind in a molecule.
const F32_TOLERANCE: f64 = 1e-4;
const F64_TOLERANCE: f64 = 2e-6;

#[derive(Deserialize)]
struct Fixture {
    molecules: Vec<Expected>,
}

#[derive(Deserialize)]
struct Expected {
    name: String,
    total: f64,
    total_tf_f32: Option<f64>,
    block_sums: Vec<f64>,
    atom_block_matrix: Vec<Vec<f64>>,
    atom_features: Option<Vec<Vec<Vec<f64>>>>,
}

/// The largest error in contributions, in sums and totals, and in features.
fn errors(model: &Model, fixture: &Path) -> [f64; 3] {
    let (names, geometries) = molecules();
    let expected = read_json::<Fixture>(fixture).molecules;
    assert!(expected.iter().map(|molecule| &molecule.name).eq(&names));
    let (mut contributions, mut sums, mut features) = (Vec::new(), Vec::new(), Vec::new());
    let results = model.embed_atoms(&geometries).into_iter().zip(model.predict(&geometries));
    for ((atoms, total), expected) in results.zip(expected) {
        let (atoms, total) = (atoms.unwrap(), f64::from(total.unwrap()[0]));
        let (blocks, count, width) = atoms.features.dim();
        let matrix =
            Array2::from_shape_vec((count, blocks), expected.atom_block_matrix.concat()).unwrap();
        contributions
            .push(relative_error(&atoms.contributions.index_axis(Axis(2), 0), &matrix.t()));

        let block_sums = atoms.pool(Pooling::Mean).block_sums.column(0).mapv(f64::from);
        let differences = (block_sums - arr1(&expected.block_sums)).into_iter();
        let differences = differences.chain([total - expected.total]);
        sums.extend(differences.map(|difference| difference.abs() / matrix.abs().sum()));
        if let Some(tensorflow) = expected.total_tf_f32 {
            assert!((total - tensorflow).abs() < F32_TOLERANCE * matrix.abs().sum());
        }

        if let Some(values) = expected.atom_features {
            let expected = Array3::from_shape_vec((blocks, count, width), values.concat().concat());
            features.push(relative_error(&atoms.features, &expected.unwrap()));
        }
    }
    [contributions, sums, features].map(|errors| errors.into_iter().max_by(f64::total_cmp).unwrap())
}

fn assert_matches(model: Model, fixture: &Path) {
    let in_f64 = Model::new(model.net().clone().into_f64(), model.card().clone()).unwrap();
    for (model, tolerance) in [(model, F32_TOLERANCE), (in_f64, F64_TOLERANCE)] {
        let errors = errors(&model, fixture);
        println!("{}: {errors:?} against {tolerance:e}", fixture.display());
        assert!(errors.iter().all(|&error| error < tolerance));
    }
}

#[test]
fn small_nets_match_pyg_from_both_formats() {
    for net in NETS {
        for format in ["pt", "safetensors"] {
            let model = Model::load(fixture(&format!("{net}.{format}"))).unwrap();
            assert_matches(model, &fixture(&format!("{net}.expected.json")));
        }
    }
}

#[test]
#[ignore = "needs SOLV_SHARED"]
fn full_size_nets_match_pyg_and_tensorflow() {
    for (net, config) in NETS.into_iter().zip([NetConfig::dimenet(), NetConfig::dimenet_pp()]) {
        let model = Model::load(shared(&format!("tf_random/pretrained_{net}/U0"))).unwrap();
        assert_eq!(*model.net().config(), config);
        assert_matches(model, &shared(&format!("tf_random/{net}.expected.json")));
    }
}

/// PyG 2.1 to 2.4 loaded DimeNet++ without complaint, and ran it with the wrong angle.
#[test]
fn the_other_nets_angle_does_not_match() {
    for (net, angle) in NETS.into_iter().zip([Angle::AtMiddle, Angle::AtReceiver]) {
        let options = LoadOptions::default().with_angle(angle);
        let model = Model::load_with(fixture(&format!("{net}.pt")), &options).unwrap();
        assert!(errors(&model, &fixture(&format!("{net}.expected.json")))[0] > 0.05);
    }
}

/// Checks the published weights, which the project may not hold, against measured dipoles:
///
/// ```sh
/// solv weights fetch dimenet mu && solv weights fetch dimenet_pp mu
/// cargo test --release -p solv-dimenet -- --ignored real_weights
/// ```
#[test]
#[ignore = "needs the published weights in the user's cache"]
fn real_weights_give_the_measured_dipoles() {
    let dipoles =
        [("CC#N", 3.92), ("CC(C)=O", 2.88), ("c1ccncc1", 2.22), ("CO", 1.70), ("c1ccccc1", 0.0)];
    let geometries =
        dipoles.map(|(smiles, _)| Molecule::from_smiles(smiles).unwrap().geometry().unwrap());
    for net in NETS {
        let name = format!("{}.safetensors", Published::find(net, "mu").unwrap());
        let model = Model::load(Published::default_cache().unwrap().join(name)).unwrap();
        for (predicted, (smiles, measured)) in model.predict(&geometries).into_iter().zip(dipoles) {
            let predicted = predicted.unwrap()[0];
            // QM9's dipoles are computed, and on other geometries. A wrong port is off by debyes.
            assert!((predicted - measured).abs() < 0.5, "{net} gives {smiles} {predicted} D");
        }
    }
}
