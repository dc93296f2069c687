//! Weight files: round trips, and refusing those that are damaged or do not fit.

use std::assert_matches;
use std::collections::BTreeMap;

use proptest::prelude::*;
use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use solv_dimenet::burn::module::Module;
use solv_dimenet::burn::tensor::Device;
use solv_dimenet::{
    Angle, Error, LoadOptions, Model, ModelCard, Net, NetConfig, Output, Published, Result,
};

use crate::common::*;

/// Each tensor's shape and bytes.
type Tensors = BTreeMap<String, (Vec<usize>, Vec<u8>)>;

fn tensors(path: &std::path::Path) -> Tensors {
    let bytes = std::fs::read(path).unwrap();
    let views = SafeTensors::deserialize(&bytes).unwrap().tensors().into_iter();
    views.map(|(name, view)| (name, (view.shape().to_vec(), view.data().to_vec()))).collect()
}

fn load_bytes(bytes: &[u8], options: &LoadOptions) -> Result<Model> {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    Model::load_with(&file, options)
}

fn edited(net: &str, edit: impl FnOnce(&mut Tensors)) -> Vec<u8> {
    let mut tensors = tensors(&fixture(&format!("{net}.safetensors")));
    edit(&mut tensors);
    let views = tensors.iter().map(|(name, (shape, bytes))| {
        (name, TensorView::new(Dtype::F32, shape.clone(), bytes).unwrap())
    });
    safetensors::serialize(views, None).unwrap()
}

fn saved(model: &Model) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.safetensors");
    model.save(&path).unwrap();
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
    std::fs::read(path).unwrap()
}

fn refusal(bytes: &[u8]) -> String {
    Model::from_bytes(bytes).map(|model| model.checksum()).unwrap_err().to_string()
}

#[test]
fn the_published_sizes_have_the_published_parameter_counts() {
    for (config, count) in [(NetConfig::dimenet(), 2_100_070), (NetConfig::dimenet_pp(), 1_885_830)]
    {
        assert_eq!(Net::new(config, 0, &Device::flex()).unwrap().num_params(), count);
    }
}

#[test]
fn our_file_keeps_the_architecture_and_the_card() {
    let config = small_model("dimenet_pp").net().config().with_out_channels(2).with_cutoff(4.1);
    let config = config.with_envelope_exponent(3).with_num_after_skip(1);
    let outputs = [Output::new("mu", "D"), Output::new("gap", "eV")];
    let card =
        ModelCard::default().with_outputs(outputs).with_elements([1, 8]).with_notice("Ours.");
    let seeded =
        |seed| Model::new(Net::new(config, seed, &Device::flex()).unwrap(), card.clone()).unwrap();

    let loaded = load_bytes(&saved(&seeded(1)), &LoadOptions::default()).unwrap();
    assert_eq!((loaded.net().config(), loaded.card()), (&config, &card));
    let predict = |model: &Model| model.predict(&[molecule("water")]).remove(0).unwrap();
    assert_eq!(predict(&loaded), predict(&seeded(1)));
    assert_ne!(predict(&loaded), predict(&seeded(2)));
    assert_eq!(saved(&loaded), saved(&seeded(1)));
}

/// The file was converted from `dimenet_pp.pt`. Never regenerate it.
#[test]
fn a_file_of_format_1_still_opens() {
    let stored = Model::load(fixture("format-1.safetensors")).unwrap();
    let predict = |model: &Model| model.predict(&[molecule("water")]).remove(0).unwrap();
    assert_eq!(predict(&stored), predict(&small_model("dimenet_pp")));
    assert_eq!(stored.card().outputs, [Output::new("mu", "D")]);
}

#[test]
fn an_exported_state_dict_is_the_one_that_pyg_wrote() {
    let folder = tempfile::tempdir().unwrap();
    for net in NETS {
        let path = folder.path().join(net);
        Model::load(fixture(&format!("{net}.pt"))).unwrap().export_state_dict(&path).unwrap();
        assert!(tensors(&path) == tensors(&fixture(&format!("{net}.safetensors"))));
    }
}

#[test]
fn every_missing_tensor_is_named() {
    for net in NETS {
        for name in tensors(&fixture(&format!("{net}.safetensors"))).into_keys() {
            let error = refusal(&edited(net, |tensors| drop(tensors.remove(&name))));
            assert_eq!(error, format!("the checkpoint lacks the tensor `{name}`"));
        }
    }
}

#[test]
fn a_tensor_that_does_not_fit_is_named() {
    let zeros = |shape: &[usize]| (shape.to_vec(), vec![0; 4 * shape.iter().product::<usize>()]);
    let faults = [
        ("emb.extra", zeros(&[1]), "`emb.extra` has no place"),
        ("emb.lin.weight", zeros(&[48, 16]), "has shape [48, 16], and the net needs [16, 48]"),
        ("rbf.freq", (vec![6], vec![0xff; 24]), "`rbf.freq` holds values that are not finite"),
        ("rbf.freq", zeros(&[0]), "must be from 1 to"),
        ("emb.emb.weight", zeros(&[]), "has shape []"),
        ("emb.emb.weight", zeros(&[0, 1 << 40]), "hidden_channels must be from 1 to 1024"),
    ];
    for (name, tensor, explanation) in faults {
        let error =
            refusal(&edited("dimenet", |tensors| drop(tensors.insert(name.into(), tensor))));
        assert!(error.contains(explanation), "{error}");
    }
}

#[test]
fn a_state_dict_like_those_of_old_pyg_needs_its_angle_stated() {
    let bytes =
        edited("dimenet_pp", |tensors| tensors.retain(|name, _| !name.contains("after_skip.1")));
    assert_matches!(Model::from_bytes(&bytes), Err(Error::AmbiguousAngle));
    let model = load_bytes(&bytes, &LoadOptions::default().with_angle(Angle::AtReceiver)).unwrap();
    assert_eq!(model.net().config().angle, Angle::AtReceiver);
}

#[test]
fn a_later_format_version_is_named() {
    let mut bytes = saved(&small_model("dimenet"));
    let key = br#"format_version\":"#;
    let place = bytes.windows(key.len()).position(|window| window == key).unwrap();
    bytes[place + key.len()] = b'7';
    assert!(refusal(&bytes).contains("format version 7"));
}

#[test]
fn an_oversized_file_is_refused_unread() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(1 << 33).unwrap();
    assert!(Model::load(&file).unwrap_err().to_string().contains("has over"));
}

proptest! {
    #![proptest_config(seeded(150))]

    /// Both formats carry checksums. A few bytes, such as a zip's time stamps, do not matter.
    #[test]
    fn a_damaged_file_is_refused_or_unharmed(place: prop::sample::Index, near_start: bool, flip in 1..=255_u8) {
        let model = small_model("dimenet_pp");
        for mut bytes in [saved(&model), std::fs::read(fixture("dimenet_pp.pt")).unwrap()] {
            let place = place.index(if near_start { 9000 } else { bytes.len() });
            prop_assert!(load_bytes(&bytes[..place], &LoadOptions::default()).is_err());
            bytes[place] ^= flip;
            if let Ok(loaded) = load_bytes(&bytes, &LoadOptions::default()) {
                prop_assert_eq!(loaded.checksum(), model.checksum());
            }
        }
    }
}

#[test]
#[ignore = "needs SOLV_SHARED"]
fn published_indexes_are_recognised_and_refuse_other_weights() {
    for net in NETS {
        let index = std::fs::read(shared(&format!("published_index/{net}/U0/ckpt.index"))).unwrap();
        assert_eq!(Published::recognise(&index), Some(Published::find(net, "u0").unwrap()));

        let (folder, shard) = (tempfile::tempdir().unwrap(), "ckpt.data-00001-of-00002");
        std::fs::write(folder.path().join("ckpt.index"), index).unwrap();
        let random = shared(&format!("tf_random/pretrained_{net}/U0/{shard}"));
        std::fs::copy(random, folder.path().join(shard)).unwrap();
        let error = Model::load(folder.path()).unwrap_err().to_string();
        assert!(error.contains("VARIABLE_VALUE` fails its checksum"), "{error}");
    }
}
