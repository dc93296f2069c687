use solv_data::{Estimate, Property};
use solv_graph::{Block, Features, Featurizer, Molecule, featurize_each};
use solv_pipeline::{Dataset, Error, Folds, Pipeline, Target};

use crate::{assert_close, estimates, sample};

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
    let both =
        estimates(&Pipeline::new().fit(&[dataset, rescaled]).unwrap(), &["OCCOCCCl"]).remove(0);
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
    assert!(matches!(
        Dataset::new(Target::new("y"), rows(&[("C", 1.0)])),
        Err(Error::Rows { found: 1, .. })
    ));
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
