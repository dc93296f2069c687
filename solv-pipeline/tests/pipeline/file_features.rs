use std::assert_matches;
use std::io::Cursor;

use solv_data::table::Table;
use solv_graph::{Block, Featurizer};
use solv_pipeline::{Dataset, Error, FileFeatures, Model, Pipeline, Result, Target};

use crate::estimates;

fn read(text: &str) -> Result<FileFeatures> {
    let source = Cursor::new(text.to_owned());
    FileFeatures::from_table(Table::from_reader("f.csv", source, &["smiles"])?)
}

/// The alkanes with these numbers of carbons, as `model` describes them.
fn alkanes(model: &str, carbons: &[usize]) -> FileFeatures {
    let rows = carbons.iter().map(|&n| format!("{},{model},{n},{}\n", "C".repeat(n), n % 2));
    read(&format!("smiles,model,size,parity\n{}", rows.collect::<String>())).unwrap()
}

#[test]
fn any_spelling_finds_its_row_and_a_stranger_gets_its_own_error() {
    let text = "Export\n\nModel;SMILES;a:0;a:1;dipole;b:0;\nm;OCC;1,5;2;;4\nm;C(C)O;1,5;2;;4\n";
    let features = read(text).unwrap();
    let blocks = [("a", 2), ("features", 1), ("b", 1)].map(|(n, w)| Block::continuous(n, w));
    assert_eq!(features.blocks(), blocks);

    let rows = features.featurize(&["CO", "[CH3][CH2][OH]"].map(|smiles| smiles.parse().unwrap()));
    let error = rows[0].as_ref().unwrap_err().to_string();
    assert!(error.starts_with("f.csv: it has no row for CO"), "{error}");
    assert_eq!(format!("{:?}", rows[1].as_ref().unwrap().values.to_vec()), "[1.5, 2.0, NaN, 4.0]");
}

#[test]
fn a_saved_model_takes_a_later_export_but_not_another_models() {
    let known = [2, 3, 4, 5, 7, 8, 9, 10];
    let rows = known.map(|n| ("C".repeat(n).parse().unwrap(), 10.0 * n as f64));
    let dataset = Dataset::new(Target::new("y"), rows.into()).unwrap();
    let model = Pipeline::new().featurizer(alkanes("m/1", &known)).fit(&[dataset]).unwrap();
    let bytes = model.to_bytes().unwrap();

    let later = Model::from_bytes(&bytes, alkanes("m/1", &[6])).unwrap();
    assert!((estimates(&later, &["CCCCCC"])[0][0].value - 60.0).abs() < 5.0);
    let reordered = read("smiles,model,parity,size\nCCCCCC,m/1,0,6\n").unwrap();
    for other in [alkanes("m/2", &known), reordered] {
        assert_matches!(Model::from_bytes(&bytes, other), Err(Error::WrongFeaturizer { .. }));
    }
}

#[test]
fn a_bad_table_is_refused_with_its_cause_and_row() {
    for (text, message) in [
        ("smiles,x\nC,1\n", "there is no column `model`"),
        ("smiles,model\nC,m\n", "no columns of features"),
        ("smiles,model,x\n", "it has no rows"),
        ("smiles,model,x\nC,m,1\nO,m,high\n", "row 3: `high` is not a number"),
        ("smiles,model,x\nC,m,1\nC(,m,2\n", "row 3: `C(` is not valid"),
        ("smiles,model,x\nC,,1\n", "row 2: the `model` is blank"),
        ("smiles,model,x\nC,m,1\nO,n,2\n", "row 3: the model is `n`, and `m` in the first row"),
        ("smiles,model,x\nCO,m,1\nOC,m,2\n", "row 3: row 2 gives CO other values"),
    ] {
        let error = read(text).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    }
}
