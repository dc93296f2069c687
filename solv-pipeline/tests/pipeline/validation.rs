use approx::assert_relative_eq;
use solv_data::{Estimate, Molecule, Origin, Property};
use solv_pipeline::{Dataset, Evaluation, FoldTable, Folds, HeldOut, Pipeline};

use crate::{CATALOGUE, assert_close, sample};

const FOLDS: Folds = Folds::Hashed { count: 3, seed: 0 };

fn fold(evaluation: &Evaluation, fold: usize) -> Vec<Estimate> {
    evaluation.rows.iter().filter(|row| row.fold == fold).map(|row| row.estimate.clone()).collect()
}

#[test]
fn nothing_in_a_held_out_fold_reaches_its_predictions() {
    let honest = sample(Property::HansenP, 15);
    let before = Pipeline::new().cross_validate(&honest, &FOLDS).unwrap();

    // Other labels, and an outlandish molecule that would move any scaler that saw it.
    let chains = (40..).map(|length| "C".repeat(length).parse::<Molecule>().unwrap());
    let intruder = chains.into_iter().find(|molecule| FOLDS.of(molecule) == Some(0)).unwrap();
    let tampered =
        (honest.rows().iter().cloned().chain([(intruder.clone(), 0.0)])).map(|(molecule, y)| {
            (molecule.clone(), if FOLDS.of(&molecule) == Some(0) { 1e3 - y } else { y })
        });
    let tampered = Dataset::new(honest.target().clone(), tampered.collect()).unwrap();
    let mut after = Pipeline::new().cross_validate(&tampered, &FOLDS).unwrap();
    after.rows.retain(|row| row.molecule != intruder);

    assert_close(&fold(&before, 0), &fold(&after, 0), 1e-9);
    assert_ne!(fold(&before, 1), fold(&after, 1), "the other folds do train on them");
}

#[test]
fn stereoisomers_share_a_fold_and_folds_are_even() {
    let folds = Folds::Hashed { count: 10, seed: 0 };
    let of = |smiles: &str| folds.of(&smiles.parse().unwrap()).unwrap();
    assert_eq!([of(r"C/C=C\[C@H](C)O"), of("C/C=C/C(C)O")], [of("CC=CC(C)O"); 2]);
    let mut sizes = [0; 10];
    CATALOGUE.compounds()[..2000].iter().for_each(|compound| sizes[of(compound.smiles())] += 1);
    assert!(sizes.iter().all(|size| (160..240).contains(size)), "{sizes:?}");
}

#[test]
fn scores_equal_their_definitions() {
    let row = |(label, value): (f64, f64)| HeldOut {
        molecule: "C".parse().unwrap(),
        fold: 0,
        label,
        estimate: Estimate { value, sd: 1.0, origin: Origin::Predicted { in_domain: true } },
    };
    let scores =
        Evaluation { rows: [(0.0, 0.5), (0.0, -0.5), (8.0, 9.5), (8.0, 5.5)].map(row).into() }
            .scores();
    assert_relative_eq!(scores.rmse, 1.5);
    assert_eq!((scores.rrmse, scores.r2), (Some(0.375), Some(1.0 - 0.375 * 0.375)));
    assert_eq!((scores.n, scores.coverage_68, scores.coverage_95), (4, 0.5, 0.75));
}

#[test]
fn a_table_of_folds_covers_stereoisomers_and_refuses_to_split_them() {
    let read = |text: &str| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        FoldTable::read(&file, &CATALOGUE)
    };
    let folds = read("smiles,fold5,fold10\nClC=CCl,1,7\n")
        .unwrap()
        .folds_for(&sample(Property::HansenD, 50));
    assert_eq!(
        ["Cl/C=C/Cl", "O"].map(|smiles| folds.of(&smiles.parse().unwrap())),
        [Some(7), None]
    );
    let split = read("smiles,fold\nClC=CCl,1\nCl/C=C/Cl,2\n").unwrap_err();
    assert!(split.to_string().contains("row 3: this structure or a stereoisomer"));
}

#[test]
#[ignore = "needs the reference labels and folds, in SOLV_SHARED"]
fn accuracy_holds_on_the_fixed_folds() {
    // The number of labels, and the error of a Python prototype of the same recipe.
    let prototype = [
        (1136, 0.373),
        (1136, 0.535),
        (1136, 0.451),
        (1043, 0.583),
        (95, 0.571),
        (33, 0.793),
        (129, 0.245),
        (129, 0.485),
        (127, 0.438),
    ];
    let data = std::path::PathBuf::from(std::env::var("SOLV_SHARED").unwrap()).join("data");
    let catalogue = CATALOGUE.clone().with_folder(data.join("reference")).unwrap();
    let table = FoldTable::read(data.join("folds.csv"), &catalogue).unwrap();
    for (property, (n, rrmse)) in Property::SOLVENT_PARAMETERS.into_iter().zip(prototype) {
        let dataset = Dataset::benchmark(&catalogue, property).unwrap();
        let scores = Pipeline::bundled()
            .cross_validate(&dataset, &table.folds_for(&dataset))
            .unwrap()
            .scores();
        assert_eq!(scores.n, n, "{property}");
        assert!(scores.rrmse.unwrap() < rrmse + 0.02, "{property}: {scores:?}");
        let published = CATALOGUE.r_squared(property).unwrap();
        assert!((scores.r2.unwrap() - published).abs() < 0.005, "run `solv retrain`: {property}");
    }
}
