//! The bundled models, and the protocol that scores imputers.

use solv_data::{Estimate, Origin};
use solv_graph::Featurizer;
use solv_sodade::yields::Solvent;
use solv_sodade::{
    Context, Impute, Imputed, Record, Result, SodadeFeaturizer, held_out_predictions, spange,
};

use crate::{BUNDLED, CATALOGUE, assert_refused, record};

/// 3-Methoxy-3-methylbutyl propanoate, which no model was trained on.
const NEW: &str = "CCC(=O)OCCC(C)(C)OC";
const SOLKETAL: &str = "OCC1COC(C)(C)O1";

fn models() -> [&'static dyn Impute; 3] {
    [BUNDLED.transformer(), BUNDLED.process(), &*BUNDLED]
}

#[test]
fn a_changed_value_moves_the_related_prediction() {
    let f = |n: f64| (n * n - 1.0) / (n * n + 2.0);
    for model in models() {
        let shift = |smiles, given: &str, [low, high]: [f64; 2], asked: &str| {
            let at = |value| {
                model.impute(&[record(smiles).with(given, value)]).remove(0).unwrap()[asked].value
            };
            at(high) - at(low)
        };
        let exact = f(1.44) - f(1.40);
        let followed = shift(NEW, "refractive_index", [1.40, 1.44], spange::LORENTZ_LORENZ) / exact;
        let acidity = shift(SOLKETAL, "et30", [46.0, 54.0], "kt_alpha");
        let basicity = shift(NEW, "catalan_sb", [0.4, 0.7], "kt_beta");
        println!(
            "{followed:.2} of the exact change in f(n); alpha {acidity:.3}; beta {basicity:.3}"
        );
        assert!((0.6..1.2).contains(&followed) && acidity > 0.1 && basicity > 0.0);
    }
}

#[test]
fn answers_depend_on_neither_batch_nor_spelling() {
    let query = |smiles| record(smiles).with("et30", 48.0);
    let crowd: Vec<_> =
        (1..40).map(|n| record(&"C".repeat(n))).chain([query("C[C@H](O)CC")]).collect();
    for model in models() {
        let alone = model.impute(&[query("CCC(C)O")]).remove(0).unwrap();
        let among = model.impute(&crowd).pop().unwrap().unwrap();
        assert_eq!(alone.len(), model.properties().len() - 1);
        assert!(alone.iter().all(|(name, e)| (e.value - among[name].value).abs() < 1e-3 * e.sd));
    }
}

#[test]
fn a_bad_record_fails_alone_and_a_strange_one_is_marked() {
    let records = [
        record(NEW).with("colour", 1.0),
        record(NEW).with("permittivity", -2.0),
        record(NEW).with("et30", f64::INFINITY),
        record(NEW).with("boiling_point_k", 1e30),
        record("C[Pt]C"),
        record(NEW),
    ];
    let mut results = BUNDLED.impute(&records).into_iter();
    for expected in ["no property `colour`; choose from", "must be positive", "et30 must be"] {
        assert_refused(results.next().unwrap(), expected);
    }
    for (result, is_strange) in results.zip([true, true, false]) {
        let sound =
            |e: &Estimate| e.value.is_finite() && e.sd > 0.0 && e.is_extrapolated() == is_strange;
        assert!(result.unwrap().values().all(sound));
    }
}

#[test]
fn a_mixtures_fingerprint_is_the_weighted_mean_and_known_values_count() {
    let featurizer = SodadeFeaturizer::new(BUNDLED.transformer().clone());
    let of = |featurizer: &SodadeFeaturizer, text| {
        Solvent::parse(text, &CATALOGUE).unwrap().features(featurizer).unwrap().values
    };
    let [water, thf, mixture] =
        ["water", "THF", "75% water + 25% THF"].map(|text| of(&featurizer, text));
    assert!((0.75 * &water + 0.25 * &thf - mixture).abs().sum() < 1e-3);

    let informed = featurizer.clone().with_records(&[record("C1CCOC1").with("et30", 60.0)]);
    assert_ne!(informed.identity(), featurizer.identity());
    assert_eq!(of(&informed, "water"), water);
    assert!((of(&informed, "THF") - thf).abs().sum() > 1.0);
}

/// Gives the sum of the values that it is told, which shows what it was told.
struct Sum;

impl Impute for Sum {
    fn properties(&self) -> Vec<&str> {
        vec!["a", "b", "c"]
    }

    fn impute(&self, records: &[Record]) -> Vec<Result<Imputed>> {
        let sum = |record: &Record| {
            let estimate =
                Estimate { value: record.values.values().sum(), sd: 1.0, origin: Origin::Rule };
            Ok(self.properties().into_iter().map(|name| (name.into(), estimate.clone())).collect())
        };
        records.iter().map(sum).collect()
    }
}

#[test]
fn a_held_out_value_is_never_among_those_given() {
    let records = [record("CO").with("a", 1.0).with("b", 10.0).with("c", 100.0).with("other", 5.0)];
    let predicted = |context| {
        Vec::from_iter(
            held_out_predictions(&Sum, &records, context).unwrap().iter().map(|c| c.predicted),
        )
    };
    assert_eq!(predicted(Context::Structure), [0.0; 3]);
    assert_eq!(predicted(Context::AllOthers), [110.0, 101.0, 11.0]);
    // Each other value comes earlier half of the time.
    let earlier = predicted(Context::EarlierValues { orders: 1000, seed: 0 });
    approx::assert_relative_eq!(earlier[..], [55.0, 50.5, 5.5][..], max_relative = 0.1);
}
