use approx::assert_relative_eq;
use solv_data::{Estimate, Molecule, Origin, Property};
use solv_graph::Descriptors;
use solv_pipeline::paper::Sweep;
use solv_pipeline::{Dataset, Evaluation, FoldTable, Folds, HeldOut, Pipeline, Split};

use crate::{CATALOGUE, assert_close, named, sample};

const FOLDS: Folds = Folds::Hashed { count: 3, seed: 0 };

fn fold(evaluation: &Evaluation, fold: usize) -> Vec<Estimate> {
    evaluation.rows.iter().filter(|row| row.fold == fold).map(|row| row.estimate.clone()).collect()
}

/// Other labels in fold 0, and there an outlandish molecule that would move any scaler that saw it.
fn tampered(honest: &Dataset, intruder: &Molecule) -> Dataset {
    let rows = honest.rows().iter().cloned().chain([(intruder.clone(), 0.0)]);
    let tamper = |(molecule, y)| (FOLDS.of(&molecule) == Some(0), molecule, y);
    let rows =
        rows.map(tamper).map(|(is_held_out, m, y)| (m, if is_held_out { 1e3 - y } else { y }));
    Dataset::new(honest.target().clone(), rows.collect()).unwrap()
}

#[test]
fn nothing_in_a_held_out_fold_reaches_its_predictions_from_any_dataset() {
    // The second has the first's molecules and more, so its predictions are the first's inputs.
    let honest = [sample(Property::HansenP, 24), named("z", sample(Property::HansenH, 12))];
    let chains = (30..).map(|length| "C".repeat(length).parse::<Molecule>().unwrap());
    let intruder = chains.into_iter().find(|molecule| FOLDS.of(molecule) == Some(0)).unwrap();
    let tampered = honest.each_ref().map(|dataset| tampered(dataset, &intruder));

    let paper = Pipeline::new().featurizer(Descriptors).sweep(Sweep::default().budget(600));
    for pipeline in [Pipeline::new(), paper] {
        let [before, mut after] = [&honest, &tampered].map(|datasets| {
            pipeline.study(datasets).unwrap().cross_validate(&["y"], &FOLDS).unwrap().remove(0)
        });
        after.rows.retain(|row| row.molecule != intruder);
        assert_close(&fold(&before, 0), &fold(&after, 0), 1e-4);
        assert_ne!(fold(&before, 1), fold(&after, 1), "the other folds do train on them");
    }
}

#[test]
fn a_cluster_stays_in_one_fold() {
    let families = [
        ["CCCCCCC", "CCCCCCCC", "CCCCCCCCC"],
        ["Clc1ccccc1", "Brc1ccccc1", "Fc1ccccc1"],
        ["FC(F)(F)C(F)(F)C(F)(F)F", "FC(F)(F)C(F)(F)C(F)(F)C(F)(F)F", "FC(F)(F)C(F)(F)F"],
    ]
    .map(|family| family.map(|smiles| smiles.parse::<Molecule>().unwrap()));
    let folds = Folds::clustered(families.as_flattened(), 3).unwrap();
    let mut found = families.each_ref().map(|family| family.each_ref().map(|m| folds.of(m)));
    found.sort();
    assert_eq!(found, [0, 1, 2].map(|fold| [Some(fold); 3]));
    assert_eq!(Folds::clustered(families.as_flattened().iter().rev(), 3).unwrap(), folds);
    assert!(Folds::clustered(families.as_flattened(), 0).is_err());
}

#[test]
fn a_bootstrap_interval_has_the_width_that_theory_gives() {
    // Half of 400 labels are covered, so the coverage has a standard error of 0.025.
    let rows = (0..400).map(|row| held_out((f64::from(row), f64::from(row + row % 2 * 3))));
    let [low, high] = Evaluation { rows: rows.collect() }.intervals().coverage_95;
    approx::assert_abs_diff_eq!([low, high][..], [0.451, 0.549], epsilon = 0.008);
}

fn held_out((label, value): (f64, f64)) -> HeldOut {
    let estimate = Estimate { value, sd: 1.0, origin: Origin::Predicted { in_domain: true } };
    HeldOut { molecule: "C".parse().unwrap(), fold: 0, label, estimate }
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
    let scores =
        Evaluation { rows: [(0.0, 0.5), (0.0, -0.5), (8.0, 9.5), (8.0, 5.5)].map(held_out).into() }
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
fn the_published_scores_hold_on_the_fixed_folds() {
    let sizes = [1136, 1136, 1136, 1043, 95, 33, 129, 129, 127];
    // Those of a Python prototype that was given GFN2-xTB's own numbers.
    let with_xtb = [0.374, 0.501, 0.412, 0.542, 0.538, 0.591, 0.217, 0.447, 0.402];
    let data = std::path::PathBuf::from(std::env::var("SOLV_SHARED").unwrap()).join("data");
    let catalogue = CATALOGUE.clone().with_folder(data.join("reference")).unwrap();
    let split = Split::Table(FoldTable::read(data.join("folds.csv"), &catalogue).unwrap());
    let properties = Property::SOLVENT_PARAMETERS;
    let datasets = Dataset::benchmarks(&catalogue, &properties).unwrap();
    let evaluations =
        Pipeline::bundled().evaluate(&datasets, &properties.map(Property::id), &split).unwrap();
    let scores: Vec<_> = evaluations.iter().map(Evaluation::scores).collect();
    for ((property, scores), n) in properties.into_iter().zip(&scores).zip(sizes) {
        assert_eq!(scores.n, n, "{property}");
        let published = CATALOGUE.r_squared(property).unwrap();
        assert!((scores.r2.unwrap() - published).abs() < 0.005, "run `solv retrain`: {property}");
    }
    let total: f64 = scores.iter().flat_map(|scores| scores.rrmse).sum();
    assert!(total < with_xtb.iter().sum(), "{scores:?}");
}
