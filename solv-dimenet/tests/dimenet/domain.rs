//! Untrained elements, limits of size, pooling and the featurizer.

use std::assert_matches;

use ndarray::{Axis, s};
use solv_dimenet::{
    DimeNetFeaturizer, Error, LoadOptions, Model, ModelCard, Output, Pooling, Published,
};
use solv_graph::{Featurizer, Geometry, Molecule};

use crate::common::*;

fn qm9_model() -> Model {
    let options =
        LoadOptions::default().with_card(Published::find("dimenet", "mu").unwrap().card());
    Model::load_with(fixture("dimenet.pt"), &options).unwrap()
}

#[test]
fn an_untrained_element_gives_features_but_no_prediction() {
    let (model, geometries) = (qm9_model(), ["bromoiodomethane", "dmf"].map(molecule));
    let predictions = model.predict(&geometries);
    let error = predictions[0].as_ref().unwrap_err().to_string();
    assert_eq!(error, "no prediction: the model was not trained on Br, I");
    assert!(predictions[1].is_ok());

    let embed = |model: &Model| model.embed(&geometries, Pooling::Mean).remove(0).unwrap();
    let (flagged, unflagged) = (embed(&model), embed(&small_model("dimenet")));
    assert_eq!((flagged.in_domain(), unflagged.in_domain()), (false, true));
    assert_eq!(flagged.features, unflagged.features);
}

#[test]
fn a_refused_molecule_spoils_no_other() {
    let cube = |atoms: u16| {
        let points =
            (0..atoms).map(|n| [n % 7, n / 7 % 7, n / 49].map(|step| 0.4 * f64::from(step)));
        Geometry::new(vec![1; atoms.into()], points).unwrap()
    };
    let americium = Geometry::new(vec![95], [[0.0; 3]]).unwrap();
    let model = small_model("dimenet_pp");
    let results = model.predict(&[americium, cube(300), cube(180), molecule("water")]);
    assert_matches!(results[0], Err(Error::UnknownElement { atomic_number: 95 }));
    assert_matches!(results[1], Err(Error::TooLarge { what: "edges", .. }));
    assert_matches!(results[2], Err(Error::TooLarge { what: "triplets", .. }));
    assert_eq!(
        results[3].as_ref().unwrap(),
        model.predict(&[molecule("water")])[0].as_ref().unwrap()
    );
}

#[test]
fn a_card_must_fit_its_net() {
    let two_outputs =
        ModelCard::default().with_outputs([Output::new("a", ""), Output::new("b", "")]);
    for card in [two_outputs, ModelCard::default().with_elements([0])] {
        let model = Model::new(small_model("dimenet").net().clone(), card);
        assert_matches!(model, Err(Error::Setting { .. }));
    }
}

#[test]
fn pooling_reduces_over_atoms() {
    let atoms = qm9_model().embed_atoms(&[molecule("water")]).remove(0).unwrap();
    let [o, h1, h2] = [0, 1, 2].map(|atom| atoms.features[[2, atom, 5]]);
    for (name, expected) in
        [("sum", o + h1 + h2), ("mean", (o + h1 + h2) / 3.0), ("max", o.max(h1).max(h2))]
    {
        approx::assert_relative_eq!(atoms.pool(name.parse().unwrap()).features[[2, 5]], expected);
    }
    assert!("median".parse::<Pooling>().is_err());
}

#[test]
fn the_featurizer_lays_out_the_embedding_and_flags_the_domain() {
    let featurizer: Box<dyn Featurizer> = Box::new(DimeNetFeaturizer::new(qm9_model()));
    let without_hydrogens = Molecule::from_mol_block(
        "methanol
  solv              3D

  2  1  0  0  0  0  0  0  0  0999 V2000
    0.0000    0.0000    0.0000 C   0  0
    0.8000    0.8000    0.8000 O   0  0
  1  2  1  0
M  END
",
    );
    let molecules = ["CCO".parse(), without_hydrogens, "ClCCl".parse()].map(Result::unwrap);
    let rows = featurizer.featurize(&molecules);
    assert_eq!(rows[1], Err(solv_graph::Error::MissingHydrogens { missing: 4 }));
    assert!(!rows[2].as_ref().unwrap().in_domain);

    let row = rows[0].as_ref().unwrap();
    let expected =
        qm9_model().embed(&[molecules[0].geometry().unwrap()], Pooling::Mean).remove(0).unwrap();
    assert!(row.in_domain);
    assert_eq!([row.values.len(), featurizer.width()], [1 + 3 + 3 * 16; 2]);
    assert!(relative_error(&row.values.slice(s![..1]), &expected.outputs().unwrap()) < 1e-5);
    assert!(relative_error(&row.values.slice(s![1..4]), &expected.block_sums.column(0)) < 1e-5);
    assert!(
        relative_error(&row.values.slice(s![36..]), &expected.features.index_axis(Axis(0), 2))
            < 1e-5
    );
}

#[test]
fn the_identity_follows_the_weights_and_the_pooling() {
    let identity = |model, pooling| DimeNetFeaturizer::new(model).with_pooling(pooling).identity();
    let from_pt = Model::load(fixture("dimenet.pt")).unwrap();
    let config = *from_pt.net().config();
    let random =
        solv_dimenet::Net::new(config, 0, &solv_dimenet::burn::tensor::Device::flex()).unwrap();
    let original = identity(small_model("dimenet"), Pooling::Mean);
    assert_eq!(identity(from_pt, Pooling::Mean), original);
    assert_ne!(identity(small_model("dimenet"), Pooling::Max), original);
    assert_ne!(
        identity(Model::new(random, ModelCard::default()).unwrap(), Pooling::Mean),
        original
    );
}
