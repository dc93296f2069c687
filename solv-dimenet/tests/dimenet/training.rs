//! The trainer, on a task whose labels follow from each geometry by a formula.

use std::assert_matches;
use std::ops::ControlFlow::{Break, Continue};

use approx::assert_relative_eq;
use ndarray::Axis;
use solv_dimenet::burn::tensor::Device;
use solv_dimenet::train::{
    Dataset, Example, Label, Objective, Split, Target, Trainer, TrainingConfig,
};
use solv_dimenet::{
    DimeNetFeaturizer, Error, LoadOptions, Model, ModelCard, Net, NetConfig, Output, Pooling,
    Readout, Result,
};
use solv_graph::{Featurizer, Geometry, Molecule};

use crate::common::*;
use crate::gradients::assert_matches_finite_differences;

fn targets() -> [Target; 4] {
    [
        Target::new("charge", "e", Readout::Atom),
        Target::new("energy", "eV", Readout::Sum).with_weight(0.5),
        Target::new("level", "eV", Readout::Mean),
        Target::new("mu", "D", Readout::Dipole),
    ]
}

/// A straight H–O–H or H–S–H, with bonds that differ from one `index` to the next.
fn sample(index: usize) -> (Geometry, Vec<(&'static str, Label)>) {
    let [left, right] = [0.618, 0.414].map(|stride| 0.9 + 0.6 * (stride * index as f64).fract());
    let positions = [[-left, 0.0, 0.0], [0.0; 3], [right, 0.0, 0.0]];
    let geometry = Geometry::new(vec![1, [8, 16][index % 2], 1], positions).unwrap();
    let charges = [0.3 * left, -0.3 * (left + right), 0.3 * right];
    let labels = vec![
        ("charge", Label::Atoms(charges.map(Some).into())),
        ("energy", Label::Molecule(-500.0 * (1 + index % 2) as f64 + 10.0 * (left + right))),
        ("level", Label::Molecule(-7.0 + left * right)),
        ("mu", Label::Molecule(4.8 * (charges[2] * right - charges[0] * left).abs())),
    ];
    (geometry, labels)
}

/// Each molecule lacks one of its labels.
fn dataset(indices: std::ops::Range<usize>) -> Dataset {
    let mut data = Dataset::new(targets()).unwrap();
    for index in indices {
        let (geometry, mut labels) = sample(index);
        labels.remove(index / 2 % 4);
        data.push(geometry, labels).unwrap();
    }
    data
}

fn tiny() -> NetConfig {
    NetConfig::compact(16).with_num_blocks(1).with_num_spherical(2).with_num_output_layers(1)
}

fn brief() -> TrainingConfig {
    TrainingConfig::new().with_epochs(3).with_batch_size(3)
}

fn fit(trainer: &Trainer, data: &Dataset) -> Result<Model> {
    trainer.fit(data, &Dataset::default(), |_| Continue(()))
}

fn briefly_trained() -> Model {
    fit(&Trainer::new(tiny()).with_config(brief()), &dataset(0..8)).unwrap()
}

#[track_caller]
fn assert_refused<T>(result: Result<T>, expected: &str) {
    let message = result.err().expect("an error").to_string();
    assert!(message.contains(expected), "{message}");
}

#[test]
fn every_read_out_is_learned_from_incomplete_labels() {
    let config = TrainingConfig::new().with_epochs(60).with_batch_size(8).with_learning_rate(0.01);
    let (held_out, mut reports) = (dataset(64..96), Vec::new());
    let model = Trainer::new(tiny()).with_config(config).fit(&dataset(0..64), &held_out, |now| {
        reports.extend(now.held_out.clone());
        Continue(())
    });
    let scores = model.unwrap().evaluate(&held_out).unwrap();
    assert_eq!((reports.len(), reports.last()), (60, Some(&scores)));
    assert_eq!(scores.iter().map(|score| score.count).collect::<Vec<_>>(), [72, 24, 24, 24]);
    // Offsets alone explain most of a charge or an energy, so r² would flatter.
    for (score, first) in scores.iter().zip(&reports[0]) {
        assert!(score.mae < 0.2 * first.mae && score.r2 > Some(0.95), "{score:?} from {first:?}");
    }
}

#[test]
fn the_loss_has_the_gradient_of_its_finite_differences() {
    let data = dataset(0..8);
    let (objective, examples) = (Objective::new(&data).unwrap(), Vec::from_iter(data.examples()));
    let config = tiny().with_out_channels(4).with_num_after_skip(0);
    let net = Net::new(config, 1, &Device::flex()).unwrap().into_f64();
    let evaluate = |net: &Net| objective.gradients(net, &examples[1..4]).unwrap();
    assert_matches_finite_differences(&net, &evaluate(&net).1, |net| evaluate(net).0);
}

#[test]
fn a_missing_label_adds_nothing_to_the_loss() {
    let objective = Objective::new(&dataset(0..8)).unwrap();
    let net = Net::new(tiny().with_out_channels(4), 1, &Device::flex()).unwrap();
    let (geometry, labels) = sample(3);
    let loss = |labels: &[(&str, Label)]| {
        let mut data = Dataset::new(targets()).unwrap();
        data.push(geometry.clone(), labels.to_vec()).unwrap();
        objective.gradients(&net, &Vec::<&Example>::from_iter(data.examples())).unwrap().0
    };
    assert_eq!([loss(&[]), loss(&[("charge", Label::Atoms(vec![None; 3]))])], [0.0; 2]);
    let apart: Vec<f64> = labels.chunks(1).map(loss).collect();
    assert!(apart.iter().all(|&part| part > 0.0));
    assert_relative_eq!(loss(&labels), apart.iter().sum(), max_relative = 1e-5);
}

#[test]
fn read_outs_follow_their_formulas() {
    let (model, geometry) = (briefly_trained(), molecule("water"));
    let atoms = model.embed_atoms(&[&geometry]).remove(0).unwrap();
    let channels = atoms.contributions.sum_axis(Axis(0)).mapv(f64::from);
    let [charge, energy, level, mu] = [0, 1, 2, 3].map(|column| {
        let Output { scale, offsets, .. } = &model.card().outputs[column];
        let offsets = geometry.atomic_numbers().iter().map(|z| offsets[z]);
        &channels.column(column) * scale.unwrap() + ndarray::Array1::from_iter(offsets)
    });
    let neutral = &mu - mu.mean().unwrap();
    let moments = neutral.iter().zip(geometry.positions()).map(|(&q, at)| at.coords * q);
    let dipole = moments.sum::<nalgebra::Vector3<f64>>().norm();

    let embedding = atoms.pool(Pooling::Mean);
    let expected = [energy.sum(), level.mean().unwrap(), dipole];
    for (&found, expected) in embedding.outputs().unwrap().iter().zip(expected) {
        assert_relative_eq!(f64::from(found), expected, max_relative = 1e-4);
    }
    assert!(relative_error(&embedding.atom_outputs().unwrap().column(0), &charge) < 1e-5);
}

#[test]
fn a_resumed_run_equals_an_uninterrupted_one_whatever_is_held_out() {
    let (folder, data) = (tempfile::tempdir().unwrap(), dataset(0..8));
    let path = folder.path().join("run");
    let trainer = Trainer::new(tiny()).with_config(brief()).with_checkpoint(&path, 100);
    let mut steps = Vec::new();
    let mut run = |last: usize| {
        trainer.fit(&data, &dataset(8..12), |now| {
            steps.push(now.step);
            if now.step == last { Break(()) } else { Continue(()) }
        })
    };
    // Within an epoch, at the end of one, and when nothing is left.
    assert_matches!(run(2), Err(Error::Stopped { step: 2 }));
    assert_matches!(run(6), Err(Error::Stopped { step: 6 }));
    let expected = briefly_trained().checksum();
    assert_eq!(
        [run(9), run(0)].map(|model| model.unwrap().checksum()),
        [&expected; 2].map(Clone::clone)
    );
    assert_eq!(steps, Vec::from_iter(1..=9));

    assert_refused(fit(&trainer, &dataset(0..9)), "other data");
    assert_refused(fit(&trainer.clone().with_config(brief().with_epochs(4)), &data), "other data");
    let mut bytes = std::fs::read(&path).unwrap();
    *bytes.last_mut().unwrap() ^= 1;
    std::fs::write(&path, bytes).unwrap();
    assert_refused(fit(&trainer, &data), "checksum");
}

#[test]
fn the_average_lags_the_weights() {
    let unaveraged = Trainer::new(tiny()).with_config(brief().with_averaging(0.0));
    let [last, average] = [fit(&unaveraged, &dataset(0..8)).unwrap(), briefly_trained()]
        .map(|model| model.embed(&[sample(0).0], Pooling::Mean).remove(0).unwrap().block_sums);
    assert!((1e-5..0.5).contains(&relative_error(&average, &last)));
}

#[test]
fn a_trained_model_keeps_its_read_outs_in_a_file_and_as_features() {
    let (folder, model) = (tempfile::tempdir().unwrap(), briefly_trained());
    let (path, water) = (folder.path().join("model"), [Molecule::from_smiles("O").unwrap()]);
    model.save(&path).unwrap();
    let embed = |model: &Model| model.embed_molecules(&water, Pooling::Mean).remove(0).unwrap();
    let (loaded, expected) = (Model::load(&path).unwrap(), embed(&model));
    assert_eq!((loaded.card(), &embed(&loaded)), (model.card(), &expected));
    let names = ModelCard::default().with_outputs(["a", "b", "c", "d"].map(|n| Output::new(n, "")));
    let renamed = Model::load_with(&path, &LoadOptions::default().with_card(names)).unwrap();
    assert_eq!(embed(&renamed), expected);
    assert_refused(model.export_state_dict(&path), "no place for its read-out");

    let featurizer = DimeNetFeaturizer::new(loaded);
    let row = featurizer.featurize(&water).remove(0).unwrap().values;
    let (whole, charges) = (expected.outputs().unwrap(), expected.atom_outputs().unwrap());
    let hydrogen = charges[[1, 0]].max(charges[[2, 0]]);
    let outputs = [whole[0], whole[1], whole[2], charges[[0, 0]], hydrogen, hydrogen];
    assert_eq!(row.to_vec()[..6], outputs.map(f64::from));
    assert_eq!(row.len(), 6 + expected.block_sums.len() + expected.features.len());
}

#[test]
fn an_output_has_no_value_for_an_element_that_only_others_were_trained_on() {
    let mut data = dataset(0..8);
    data.push(molecule("hydrogen_chloride"), [("mu", Label::Molecule(1.1))]).unwrap();
    let model = fit(&Trainer::new(tiny()).with_config(brief()), &data).unwrap();
    let outputs = model.predict(&[molecule("hydrogen_chloride")]).remove(0).unwrap();
    assert_eq!(outputs.mapv(f32::is_nan).to_vec(), [true, true, false]);

    data.push(molecule("hydrogen_chloride"), [("level", Label::Molecule(-9.0))]).unwrap();
    data.push(molecule("argon"), [("level", Label::Molecule(-9.0))]).unwrap();
    let level = &model.evaluate(&data).unwrap()[2];
    assert_eq!((level.count, level.skipped), (6, 2));
    assert_eq!(Vec::from_iter(level.mae_by_element.keys().copied()), [1, 8, 16]);
}

#[test]
fn fine_tuning_carries_on_from_a_matching_output() {
    for name in NETS {
        let card = ModelCard::default().with_outputs([Output::new("energy", "eV")]);
        let start =
            Model::new(small_model(name).net().clone(), card.with_notice("Theirs.")).unwrap();
        let barely = brief().with_epochs(1).with_learning_rate(1e-9);
        let tuned = fit(&Trainer::fine_tune(start.clone()).with_config(barely), &dataset(0..8));
        let tuned = tuned.unwrap();
        let [before, after] =
            [&start, &tuned].map(|m| m.predict(&[sample(0).0]).remove(0).unwrap());
        assert_relative_eq!(after[0], before[0], max_relative = 1e-4);
        assert_eq!((after.len(), tuned.card().notice.as_deref()), (3, Some("Theirs.")));
    }
}

#[test]
fn bad_labels_and_settings_are_named() {
    let push = |name, label| dataset(0..1).push(molecule("water"), [(name, label)]);
    assert_refused(push("gap", Label::Molecule(1.0)), "`gap`: it was not declared");
    assert_refused(push("level", Label::Molecule(f64::NAN)), "finite, not NaN");
    assert_refused(push("level", Label::Atoms(vec![None; 3])), "not a list");
    assert_refused(push("charge", Label::Atoms(vec![None])), "3 atoms have 1 labels");
    assert_refused(push("charge", Label::Molecule(1.0)), "for each atom");
    assert_refused(push("mu", Label::Molecule(-1.0)), "cannot be -1");
    assert_refused(Dataset::new(targets().map(|target| target.with_weight(0.0))), "positive");
    assert_refused(Dataset::new(["D", "e"].map(|u| Target::new("a", u, Readout::Sum))), "two");

    let (trainer, mut data) = (Trainer::new(tiny()), dataset(0..8));
    let with = |config| fit(&trainer.clone().with_config(config), &data);
    assert_refused(with(brief().with_averaging(1.0)), "averaging");
    assert_refused(with(brief().with_learning_rate(1e20)), "not finite");
    assert_refused(fit(&trainer, &dataset(0..2)), "`charge`: no training molecule");
    assert_refused(fit(&trainer, &Dataset::default()), "number of targets");
    assert_refused(small_model("dimenet").evaluate(&data), "`charge`: the model has no output");
    data.push(Geometry::new(vec![100], [[0.0; 3]]).unwrap(), sample(0).1.split_off(4)).unwrap();
    assert_refused(fit(&trainer, &data), "molecule 9 of the data: element 100");
}

#[test]
fn data_files_are_joined_and_a_bad_line_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let file = |name: &str, rest: &str| {
        let path = folder.path().join(name);
        let target = format!(r#"{{"name": "{name}", "unit": "", "readout": "sum"}}"#);
        let header = format!(r#"{{"format_version": 1, "targets": [{target}]}}"#);
        let row = format!(r#"{{"atomic_numbers": [18], "positions": [[0, 0, 0]], {rest}}}"#);
        std::fs::write(&path, format!("{header}\n\n{row}\n")).unwrap();
        path
    };
    let first = file("a", r#""labels": {"a": 1}"#);
    let second = file("b", r#""labels": {"a": null, "b": 2}, "held_out": true"#);
    let split = Split::read([first, second]).unwrap();
    let mut expected = Dataset::new(["a", "b"].map(|n| Target::new(n, "", Readout::Sum))).unwrap();
    let argon = Geometry::new(vec![18], [[0.0; 3]]).unwrap();
    expected.push(argon, [("b", Label::Molecule(2.0))]).unwrap();
    assert_eq!((split.training.examples().len(), split.held_out), (1, expected));
    assert_refused(Split::read([file("c", r#""labels": {"c": "1"}"#)]), "line 3: a label must be");
    assert_refused(Split::read([fixture("molecules.json")]), "line 1");
}
