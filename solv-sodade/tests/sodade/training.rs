//! Learning from a table.

use std::sync::Mutex;

use solv_sodade::net::Layout;
use solv_sodade::{
    Context, GpImputer, Impute, Masking, Schedule, Trainer, TrainingConfig, held_out_predictions,
};

use crate::{Formula, assert_refused, on_threads, record, small, table};

fn quick(steps: usize) -> TrainingConfig {
    TrainingConfig::new().with_steps(steps).with_batch_size(32).with_learning_rate(5e-3)
}

#[track_caller]
fn assert_uses_structure_and_values(model: &dyn Impute) {
    for cause in [-0.7, 0.7] {
        let imputed = model.impute(&[record("CCCOCCC").with("cause", cause)]).remove(0).unwrap();
        assert_eq!(Vec::from_iter(imputed.keys()), ["effect", "size"]);
        assert!((imputed["effect"].value - (10.0 - 2.0 * cause)).abs() < 0.6, "{imputed:?}");
        assert!((imputed["size"].value - 7.0).abs() < 1.5, "{imputed:?}");
    }
}

#[test]
fn a_transformer_learns_from_structures_and_values() {
    assert_uses_structure_and_values(
        &Trainer::new(quick(500)).train(small(), Formula, &table(60)).unwrap(),
    );
}

#[test]
fn so_does_the_published_layout() {
    let (mut records, architecture) = (table(60), small().with_layout(Layout::Published));
    records.iter_mut().for_each(|record| record.class = Some("ether".into()));
    let config = quick(1200).with_masking(Masking::Rate(0.3)).with_dropout(0.0);
    let model = Trainer::new(config).train(architecture, Formula, &records).unwrap();
    let effect = |cause| {
        let query = solv_sodade::Record {
            class: Some("ether".into()),
            ..record("CCCOCCC").with("cause", cause)
        };
        model.impute(&[query]).remove(0).unwrap()["effect"].value
    };
    assert!(effect(-0.7) - effect(0.7) > 2.0);
    records[0].class = Some("amine".into());
    assert_refused(model.impute(&records).remove(0), "no class `amine`; choose from ether");
}

#[test]
fn so_does_a_process_whose_doubt_shrinks_with_evidence() {
    let model = GpImputer::fit(Formula, &table(60)).unwrap();
    assert_uses_structure_and_values(&model);
    let sd = |query| model.impute(&[query]).remove(0).unwrap()["effect"].sd;
    let new = record(&"C".repeat(12));
    assert!(sd(new.clone().with("cause", 0.0)) < 0.5 * sd(new));
}

#[test]
fn fine_tuning_adds_properties_and_keeps_what_was_learned() {
    let sizes: Vec<_> = table(60).iter().map(|record| record.restricted_to(&["size"])).collect();
    let base = Trainer::new(quick(200)).train(small(), Formula, &sizes).unwrap();
    let size =
        |model: &dyn Impute| model.impute(&[record("CCCC")]).remove(0).unwrap()["size"].value;
    let barely =
        Trainer::new(quick(1).with_learning_rate(1e-9)).fine_tune(&base, &table(60)).unwrap();
    assert_eq!(barely.properties(), ["size", "cause", "effect"]);
    assert!((size(&barely) - size(&base)).abs() < 1e-3);
    assert_uses_structure_and_values(
        &Trainer::new(quick(500)).fine_tune(&base, &table(60)).unwrap(),
    );
}

#[test]
fn the_seed_decides_the_model_and_the_threads_do_not() {
    // A batch this large is split between threads.
    let config = quick(5).with_batch_size(300);
    let fingerprint = |seed| {
        let model =
            Trainer::new(config.with_seed(seed)).train(small(), Formula, &table(30)).unwrap();
        model.fingerprints(&[record("CCO")]).remove(0).unwrap()
    };
    assert_eq!(on_threads(1, || fingerprint(1)), on_threads(3, || fingerprint(1)));
    assert_ne!(fingerprint(1), fingerprint(2));
}

#[test]
fn validation_keeps_the_best_check() {
    // The held-out rows contradict the others, so the more is learned, the worse they fare.
    let contrary: Vec<_> =
        (1..=10).map(|n| record(&"C".repeat(n)).with("size", 20.0 - 2.0 * n as f64)).collect();
    let config = quick(200).with_check_every(10).with_schedule(Schedule::Plateau { patience: 100 });
    let checks = Mutex::new(Vec::new());
    let train = |config| {
        let trainer = Trainer::new(config).with_validation(&contrary);
        let trainer = trainer
            .on_progress(|at| checks.lock().unwrap().push((at.validation_loss.unwrap(), at.step)));
        trainer
            .train(small(), Formula, &table(30))
            .unwrap()
            .fingerprints(&contrary)
            .remove(0)
            .unwrap()
    };
    let kept = train(config);
    let (_, best) =
        checks.lock().unwrap().iter().copied().min_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
    assert!(best < 200);
    assert_eq!(kept, train(config.with_steps(best)));
}

#[test]
fn calibration_gives_intervals_their_coverage() {
    let records = table(100);
    let (training, held_out) = records.split_at(50);
    let model = Trainer::new(quick(200)).train(small(), Formula, training).unwrap();
    assert!(!model.is_calibrated("size"));
    let model = model.calibrated(held_out).unwrap();
    assert!(model.is_calibrated("size"));
    let cells = held_out_predictions(&model, held_out, Context::Structure).unwrap();
    let inside = cells.iter().filter(|cell| cell.error().abs() <= 1.96 * cell.sd).count();
    assert!(
        (0.88..1.0).contains(&(inside as f64 / cells.len() as f64)),
        "{inside} of {}",
        cells.len()
    );
}

#[test]
fn bad_tables_and_settings_are_refused() {
    let train = |config, records: &[_]| Trainer::new(config).train(small(), Formula, records);
    let with = |extra| [table(10), vec![extra]].concat();
    assert_refused(train(quick(1), &[]), "too few properties");
    assert_refused(
        train(quick(1), &with(record("CO").with("size", f64::NAN))),
        "record 11: size must be finite",
    );
    assert_refused(train(quick(1), &with(record("CO").with("lone", 1.0))), "deviation of `lone`");
    assert_refused(train(quick(1).with_dropout(1.0), &table(10)), "dropout must be");
    assert_refused(train(TrainingConfig::published(10), &table(10)), "validation records");
    assert_refused(train(quick(20).with_learning_rate(1e30), &table(10)), "diverged");
    let many: Vec<_> = table(10).into_iter().cycle().take(2000).collect();
    assert_refused(GpImputer::fit(Formula, &many), "the limit is 5000");
}
