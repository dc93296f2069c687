//! Yield models, on a made-up first-order reaction that is faster in shorter alcohols.

use std::sync::Arc;

use solv_data::table::Table;
use solv_sodade::SodadeFeaturizer;
use solv_sodade::yields::{
    Columns, DescriptorTable, HeadConfig, Learner, Representation, Run, Solvent, Trial, Validation,
    YieldTrainer,
};

use crate::{BUNDLED, CATALOGUE, Formula, assert_refused, on_threads};

fn alcohol(carbons: usize) -> Solvent {
    Solvent::pure(&format!("C{carbons}"), ("C".repeat(carbons) + "O").parse().unwrap())
}

/// The percentages of reactant and product.
fn run(carbons: usize, hours: f64) -> Run {
    let left = 100.0 * (-hours * 0.7f64.powi(carbons as i32)).exp();
    Run { trial: Trial::new(alcohol(carbons), [hours]), yields: vec![left, 100.0 - left] }
}

fn runs(alcohols: &[usize]) -> Vec<Run> {
    alcohols
        .iter()
        .flat_map(|&carbons| [1.0, 2.0, 4.0, 6.0].map(|hours| run(carbons, hours)))
        .collect()
}

fn formula() -> Representation {
    Representation::Features(Arc::new(Formula))
}

fn quick_head() -> HeadConfig {
    HeadConfig::new().with_steps(300).with_batch_size(16)
}

#[test]
fn every_learner_predicts_a_new_solvent_and_a_blend() {
    let published = HeadConfig::published().with_width(16).with_steps(600).with_learning_rate(5e-3);
    let trials =
        [Trial::new(alcohol(4), [3.0]), Trial::blend([alcohol(1), alcohol(5)], 0.75, [3.0])];
    for learner in [Learner::Process, Learner::Head(quick_head()), Learner::Head(published)] {
        let model = YieldTrainer::new(formula(), learner).fit(&runs(&[1, 2, 3, 5, 6, 7])).unwrap();
        let prediction = model.predict(&trials).unwrap();
        let expected = ndarray::Array1::from(run(4, 3.0).yields);
        assert!(
            (&prediction.mean - &expected).iter().all(|error| error.abs() < 8.0),
            "{learner:?} {prediction:?}"
        );
        assert!((prediction.mean[[0, 0]] - prediction.mean[[1, 0]]).abs() < 1e-3);
        assert_eq!(prediction.sd.is_some(), learner == Learner::Process);
        assert!(model.covers(&trials[0]).unwrap() && !model.covers(&run(4, 9.0).trial).unwrap());
    }
}

#[test]
fn tuning_trains_the_transformer_too() {
    // With the head all but still, only the fingerprints can learn.
    let (runs, still) = (runs(&[1, 4, 7]), quick_head().with_steps(30).with_learning_rate(1e-9));
    let error = |head| {
        let fingerprints =
            Representation::Sodade(SodadeFeaturizer::new(BUNDLED.transformer().clone()));
        let model = YieldTrainer::new(fingerprints, Learner::Head(head)).fit(&runs).unwrap();
        let error = |run: &Run| {
            model.predict(std::slice::from_ref(&run.trial)).unwrap().mean[[0, 0]] - run.yields[0]
        };
        runs.iter().map(|run| error(run).powi(2)).sum::<f64>()
    };
    assert!(error(still.with_tuning_rate(Some(1e-3))) < 0.9 * error(still));
}

#[test]
fn a_folds_own_yields_never_reach_its_prediction() {
    let (process, head) = (Learner::Process, Learner::Head(quick_head().with_steps(20)));
    let validate =
        |trainer: &YieldTrainer, runs: &[Run]| trainer.cross_validate(runs, |_| {}).unwrap();
    let (both, mut runs) =
        (YieldTrainer::new(formula(), process).and(formula(), head), runs(&[1, 2, 3, 4]));
    let before = on_threads(1, || validate(&both, &runs));
    assert_eq!(before, on_threads(3, || validate(&both, &runs)));
    let [first, second] =
        [process, head].map(|learner| validate(&YieldTrainer::new(formula(), learner), &runs));
    assert_eq!(before, Validation::average(&[&first, &second]).unwrap());

    runs[12..].iter_mut().for_each(|run| run.yields = vec![5.0, 5.0]);
    let after = validate(&both, &runs);
    assert_eq!(after.folds[3].predicted, before.folds[3].predicted);
    assert_ne!(after.folds[0].predicted, before.folds[0].predicted);
}

#[test]
fn folds_count_equally_and_repeats_are_averaged() {
    let rows = [
        (1, 1.0, 0.0),
        (1, 1.0, 0.2),
        (1, 2.0, 0.4),
        (2, 1.0, 0.6),
        (2, 2.0, 0.6),
        (3, 1.0, 0.9),
        (3, 2.0, 0.9),
    ];
    let runs =
        rows.map(|(carbons, hours, value)| Run { yields: vec![value], ..run(carbons, hours) });
    let validation =
        YieldTrainer::new(formula(), Learner::Process).cross_validate(&runs, |_| {}).unwrap();
    assert_eq!(validation.folds[0].measured, ndarray::array![[0.1], [0.4]]);
    let by_hand = [(0.65f64.powi(2) + 0.35f64.powi(2)) / 2.0, 0.12f64.powi(2), 0.54f64.powi(2)];
    assert!((validation.baseline_mse() - by_hand.iter().sum::<f64>() / 3.0).abs() < 1e-12);
}

#[test]
fn a_screen_of_solvents_needs_no_conditions_and_can_use_a_table() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("descriptors.csv");
    std::fs::write(&path, "Solvent;size\nc1;1,5\nc2;2,5\nc3;3,5\nc4;4,5\nc5;5,5\n").unwrap();
    let table = Representation::Table(DescriptorTable::open(&path).unwrap());
    let runs = [1, 2, 4, 5].map(|n| Run { trial: Trial::new(alcohol(n), []), ..run(n, 2.0) });
    let trainer =
        YieldTrainer::new(table.clone(), Learner::Process).and(table, Learner::Head(quick_head()));
    let model = trainer.fit(&runs).unwrap();
    assert!(
        (model.predict(&[Trial::new(alcohol(3), [])]).unwrap().mean[[0, 0]]
            - run(3, 2.0).yields[0])
            .abs()
            < 5.0
    );
    assert_refused(model.predict(&[Trial::new(alcohol(6), [])]), "has no row for the solvent `C6`");
    assert_refused(
        model.predict(&[run(3, 2.0).trial]),
        "trial 1: the number of conditions must be 0",
    );
}

#[test]
fn bad_runs_are_refused() {
    let fit = |runs: &[Run]| YieldTrainer::new(formula(), Learner::Process).fit(runs);
    assert_refused(fit(&[]), "too few runs");
    assert_refused(fit(&runs(&[1])), "features that differ between the solvents");
    assert_refused(
        fit(&[runs(&[1]), vec![run(2, f64::NAN)]].concat()),
        "run 5: a condition must be finite",
    );
    let tuned = Learner::Head(quick_head().with_tuning_rate(Some(1e-5)));
    assert_refused(YieldTrainer::new(formula(), tuned).fit(&runs(&[1, 2])), "SoDaDE");
    assert_refused(
        YieldTrainer::new(formula(), Learner::Process).cross_validate(&runs(&[1, 2]), |_| {}),
        "at least 3",
    );
}

#[test]
fn each_bad_row_of_a_table_has_its_own_error() {
    let text = "solvent,solvent b,fraction b,t,y\n\
        unobtainium,,,1,5\nwater,THF,,1,5\nwater,,0.5,1,5\nwater,THF,-0.5,1,5\nwater,,,soon,5\n\
        water,,,1,\nwater,,,1,500\nwater + THF,,,1,5\nwater,,,1,5,6\n1 water + 3 THF,DMF,0.5,1,5\n";
    let table = || Table::from_reader("runs.csv", text.as_bytes(), &["solvent"]).unwrap();
    let mut rows = Columns::new(["t"], ["y"]).read(table(), &CATALOGUE).unwrap().into_iter();
    for expected in [
        "row 2: `unobtainium`",
        "row 3: `fraction b` must be a number",
        "row 4: `solvent b` must be a solvent",
        "row 5: a solvent's fraction must be from 0 to 1, not -0.5",
        "row 6: `soon`",
        "row 7: `y` must be a number",
        "row 8: a yield must be",
        "row 9: a part of a mixture",
        "row 10: it has 6 cells",
    ] {
        assert_refused(rows.next().unwrap(), expected);
    }
    assert_eq!(rows.next().unwrap().unwrap().trial.solvents[0].0.parts().len(), 2);
    assert_refused(Columns::new(["hours"], ["y"]).read(table(), &CATALOGUE), "no column `hours`");
}

#[test]
fn a_spreadsheets_table_reads_as_a_plain_one() {
    let read = |text: &'static str| {
        let table = Table::from_reader("runs.csv", text.as_bytes(), &["solvent"]).unwrap();
        let rows = Columns::new(["t"], ["y"]).read(table, &CATALOGUE).unwrap();
        Vec::from_iter(rows.into_iter().map(Result::unwrap))
    };
    let plain = read("solvent,solvent b,fraction b,t,y\nwater,THF,0.01,1.5,64.5\nDMF,,,2,7\n");
    let saved = "\u{feff}Screen 3;;;;\r\nSOLVENT;Solvent B;Fraction B;T;Y\r\n\
        Water;thf;1%;1,5;64,5 %\r\n;;;;\r\ndmf;;;2;7%\r\n";
    assert_eq!(read(saved), plain);
}
