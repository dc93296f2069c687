use std::assert_matches;

use solv_data::{Estimate, Origin, Property};
use solv_graph::{Block, Features, Featurizer, Molecule, featurize_each};
use solv_pipeline::{Dataset, Error, Folds, Model, Pipeline, Target, ZeroRule};

use crate::{assert_close, estimates, named, sample};

fn rows(rows: &[(&str, f64)]) -> Vec<(Molecule, f64)> {
    rows.iter().map(|&(smiles, value)| (smiles.parse().unwrap(), value)).collect()
}

#[test]
fn exact_and_approximate_fits_both_learn_boiling_points() {
    let dataset = sample(Property::BoilingPoint, 25);
    for pipeline in [Pipeline::new(), Pipeline::new().max_exact_rows(100).inducing_points(100)] {
        let scores = pipeline
            .cross_validate(&dataset, &Folds::Hashed { count: 3, seed: 0 })
            .unwrap()
            .scores();
        assert!(scores.r2.unwrap() > 0.8 && scores.coverage_95 > 0.88, "{scores:?}");
    }
}

#[test]
fn units_carry_through() {
    let dataset = sample(Property::HansenH, 20);
    let rescaled = dataset.rows().iter().map(|(molecule, y)| (molecule.clone(), 1000.0 * y + 5.0));
    let rescaled = Dataset::new(Target::new("z"), rescaled.rev().collect()).unwrap();
    let both = [dataset, rescaled].map(|dataset| {
        estimates(&Pipeline::new().fit(&[dataset]).unwrap(), &["OCCOCCCl"]).remove(0).remove(0)
    });
    let expected = Estimate {
        value: 1000.0 * both[0].value + 5.0,
        sd: 1000.0 * both[0].sd,
        ..both[0].clone()
    };
    assert_close(&[expected], &both[1..], 1e-3);
}

#[test]
fn constant_targets_and_replicates_fit() {
    let labels = rows(&[("CCCCC", 0.0), ("CCCCC", 0.0), ("CCCCCC", 0.0), ("C1CCCCC1", 0.0)]);
    let model = Pipeline::new().fit(&[Dataset::new(Target::new("y"), labels).unwrap()]).unwrap();
    let estimate = &estimates(&model, &["CCCCCCC"])[0][0];
    assert!(estimate.value.abs() < 1e-6 && estimate.sd.is_finite());
}

#[test]
fn bad_labels_are_named() {
    let refusal = |id, last| {
        Dataset::new(Target::new(id), rows(&[("C", 2.0), ("CC", 2.0), ("CCC", last)]))
            .unwrap_err()
            .to_string()
    };
    assert_eq!(refusal("y", f64::NAN), "`y` of CCC is NaN, which is not finite");
    assert!(refusal("permittivity", 0.0).ends_with("not positive"));
    assert!(refusal("melting_point_k", -40.0).ends_with("not physically possible"));
    assert_matches!(
        Dataset::new(Target::new("y"), rows(&[("C", 1.0)])),
        Err(Error::Rows { found: 1, .. })
    );
}

/// The number of atoms, which is undefined for water and an error for a ring.
pub struct Atoms;

impl Featurizer for Atoms {
    fn identity(&self) -> String {
        "atoms".into()
    }

    fn blocks(&self) -> Vec<Block> {
        vec![Block::continuous("atoms", 1)]
    }

    fn featurize(&self, molecules: &[Molecule]) -> Vec<solv_graph::Result<Features>> {
        featurize_each(molecules, |molecule| match molecule.smiles() {
            "O" => Ok(Features::new(vec![f64::NAN])),
            _ if molecule.ring_count() > 0 => Err(solv_graph::Error::Empty),
            _ => Ok(Features::new(vec![molecule.atomic_numbers().len() as f64])),
        })
    }
}

#[test]
fn a_featurizers_error_stays_in_its_own_row() {
    let labels = rows(&[("C", 5.0), ("CC", 8.0), ("CCC", 11.0), ("CCCC", 14.0), ("O", 9.5)]);
    let model =
        Pipeline::new().featurizer(Atoms).fit(&[Dataset::new(Target::new("y"), labels).unwrap()]);
    let batch = ["C", "C1CC1", "CCCC"].map(|smiles| smiles.parse().unwrap());
    let values: Vec<_> = (model.unwrap().estimate(&batch).into_iter())
        .map(|row| row.ok().map(|row| row[0].value.round()))
        .collect();
    assert_eq!(values, [Some(5.0), None, Some(14.0)]);
}

#[test]
fn a_scarce_target_borrows_from_a_related_one() {
    let plentiful = named("z", sample(Property::HansenH, 5));
    let few = plentiful.rows().iter().step_by(8).map(|(molecule, z)| (molecule.clone(), 5.0 - z));
    let datasets = [Dataset::new(Target::new("y"), few.collect()).unwrap(), plentiful];
    let (pipeline, folds) = (Pipeline::new(), Folds::Hashed { count: 3, seed: 0 });
    let [alone, helped] = [&datasets[..1], &datasets].map(|datasets| {
        pipeline.study(datasets).unwrap().cross_validate(&["y"], &folds).unwrap()[0].scores().rmse
    });
    assert!(helped < 0.85 * alone, "{helped} against {alone}");
    let model = pipeline.fit(&datasets).unwrap();
    assert!(model.targets().map(|target| &target.id).eq(["y", "z"]));
}

#[test]
fn intervals_are_wider_where_the_labels_scatter_more() {
    // Ethers are exact, and chlorides are off by up to 3.
    let mut rng = fastrand::Rng::with_seed(1);
    let mut labels = Vec::new();
    for (left, right) in (1..9).flat_map(|left| (left..9).map(move |right| (left, right))) {
        let [left, right] = [left, right].map(|carbons| "C".repeat(carbons));
        let size = (left.len() + right.len()) as f64;
        labels.push((format!("{left}O{right}"), size));
        labels.push((format!("{left}C(Cl){right}"), size + 6.0 * (rng.f64() - 0.5)));
    }
    let labels = labels.iter().map(|(smiles, y)| (smiles.parse().unwrap(), *y)).collect();
    let dataset = Dataset::new(Target::new("y"), labels).unwrap();
    let held_out = Pipeline::new().cross_validate(&dataset, &Folds::hashed_for(&dataset)).unwrap();
    let [ethers, chlorides] = ["O", "Cl"].map(|part| {
        let rows = held_out.rows.iter().filter(|row| row.molecule.smiles().contains(part));
        rows.map(|row| row.estimate.sd).sum::<f64>()
    });
    assert!(chlorides > 2.0 * ethers, "{chlorides} against {ethers}");
    assert!(held_out.scores().coverage_95 > 0.88, "{:?}", held_out.scores());
}

fn alcohols() -> Model {
    let rows = (2..12).map(|n| (format!("{}O", "C".repeat(n)).parse().unwrap(), (n as f64).sqrt()));
    Pipeline::new().fit(&[Dataset::new(Target::new("y"), rows.collect()).unwrap()]).unwrap()
}

#[test]
fn an_unlike_molecule_is_outside_the_domain_and_the_nearest_are_named() {
    let model = alcohols();
    let queries = ["CCCCCCO", "O=C1C=CC(=O)O1"].map(|smiles| smiles.parse().unwrap());
    let found: Vec<_> =
        model.assess(&queries).into_iter().map(|row| row.unwrap().remove(0)).collect();
    assert!(!found[0].estimate.is_extrapolated() && found[1].estimate.is_extrapolated());
    assert_eq!((found[0].nearest[0], found[1].nearest.len()), ("CCCCCCO", 3));
}

#[test]
fn suggestions_cover_what_the_model_has_not_seen() {
    let candidates =
        ["CCCCCO", "Cc1ccccc1", "CCc1ccccc1", "Cc1ccccc1C", "CCCCCCO", "FC(F)(F)C(F)(F)F"];
    let candidates = candidates.map(|smiles| smiles.parse().unwrap());
    let chosen = alcohols().suggest("y", &candidates, 2).unwrap();
    assert!((1..=3).contains(&chosen[0].candidate) && chosen[1].candidate == 5, "{chosen:?}");
    assert!(chosen[0].gain > chosen[1].gain && chosen[0].gain + chosen[1].gain < 1.0);
}

#[test]
fn a_rule_applies_only_as_far_as_the_labels_bear_it_out() {
    let zeros = ["CCCCC", "CCCCCCC", "CCOCC", "CCCOCCC", "C1CCOC1", "Cc1ccccc1", "CC(C)=O"];
    let donors = [("CO", 0.98), ("CCO", 0.86), ("CCCCO", 0.84), ("CC(C)O", 0.76)];
    let fit = |id, acetone| {
        let mut labels = [&zeros.map(|smiles| (smiles, 0.0))[..], &donors].concat();
        labels[6].1 = acetone;
        Pipeline::new().fit(&[Dataset::new(Target::new(id), rows(&labels)).unwrap()]).unwrap()
    };
    let rule = |model: &Model| model.summaries()[0].rule;
    assert_eq!(rule(&fit("kt_alpha", 0.0)), Some(ZeroRule::NoDonor));
    assert_eq!(rule(&fit("kt_beta", 0.0)), None);

    let model = fit("kt_alpha", 0.08);
    assert_eq!(rule(&model), Some(ZeroRule::NoAcidicHydrogen));
    let found = estimates(&model, &["CCCCCC", "CCC(C)=O", "CCCO", "C[Si](C)(C)C"]).concat();
    assert_eq!((found[0].value, &found[0].origin), (0.0, &Origin::Rule));
    assert!(found[1..].iter().all(|estimate| estimate.origin.kind() == "predicted"), "{found:?}");
}

#[test]
fn each_rule_covers_its_own_class() {
    let covered = |smiles: &str| ZeroRule::ALL.map(|rule| rule.covers(&smiles.parse().unwrap()));
    for donor in ["O", "CCN", "CCS", "c1cc[nH]c1"] {
        assert_eq!(covered(donor), [false; 3], "{donor}");
    }
    for acidic in ["CC(C)=O", "CC#N", "C[N+](=O)[O-]", "ClC(Cl)Cl", "C#CCC", "CS(C)=O"] {
        assert_eq!(covered(acidic), [true, false, false], "{acidic}");
    }
    assert_eq!([covered("CCOCC"), covered("Clc1ccccc1")], [[true, true, false]; 2]);
    assert_eq!(covered("CC1CCCCC1"), [true; 3]);
}
