//! The authors' weights and the benchmark's files, which are not distributed.

use std::collections::HashMap;
use std::path::PathBuf;

use approx::assert_abs_diff_eq;
use ndarray::{Array1, ArrayView1, Axis};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use solv_data::table::Table;
use solv_sodade::net::{Layout, Net, Sequence, Slot, Token, TokenKind};
use solv_sodade::spange;
use solv_sodade::yields::catechol::Task;
use solv_sodade::yields::{DescriptorTable, HeadConfig, Learner, Representation, YieldTrainer};

use crate::CATALOGUE;

fn shared(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("SOLV_SHARED").expect("SOLV_SHARED should be set")).join(name)
}

fn json<T: DeserializeOwned>(name: &str) -> T {
    serde_json::from_slice(&std::fs::read(shared(name)).unwrap()).unwrap()
}

fn net() -> Net {
    Net::published(shared("sodade/sodade_pretrained.safetensors")).unwrap()
}

#[derive(Deserialize)]
struct Parity {
    word_vocabulary: Vec<String>,
    cases: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    token_types: Vec<usize>,
    word_ids: Vec<usize>,
    values: Vec<Option<f32>>,
    key_visible: Vec<bool>,
    structure_input: Option<Vec<f32>>,
    structure_token: Vec<f32>,
    expected: HashMap<String, Vec<f32>>,
}

impl Case {
    fn token(&self, n: usize) -> Token {
        let kind = TokenKind::ALL[self.token_types[n]];
        Token {
            kind,
            word: (kind == TokenKind::Word).then_some(self.word_ids[n]),
            value: self.values[n].filter(|_| kind == TokenKind::Value).unwrap_or(0.0),
            is_key: self.key_visible[n],
        }
    }
}

#[test]
#[ignore = "needs SOLV_SHARED"]
fn the_published_weights_give_pytorchs_outputs() {
    let (net, Parity { cases, .. }) = (net(), json("sodade/parity.json"));
    assert_eq!(cases.len(), 7);
    let mut largest = 0f32;
    let mut compare = |ours: ArrayView1<f32>, theirs: &[f32]| {
        assert_abs_diff_eq!(ours.to_vec()[..], theirs[..], epsilon = 1e-4);
        largest =
            (&ours - &ArrayView1::from(theirs)).fold(largest, |most, error| most.max(error.abs()));
    };
    for (index, case) in cases.iter().enumerate() {
        let mut structure = Array1::from(case.structure_token.clone());
        if let Some(input) = &case.structure_input {
            let tokens =
                net.structure_tokens(ArrayView1::from(input).insert_axis(Axis(0))).unwrap();
            structure = tokens.row(0).to_owned();
            compare(structure.view(), &case.structure_token);
        }
        let sequence = Sequence {
            tokens: (0..28).map(|n| case.token(n)).collect(),
            asked: (4..27).step_by(2).collect(),
        };
        let trace = net.trace(&sequence, structure.view()).unwrap();
        compare(trace.states[0].row(2), &case.expected["embedding_pos2"]);
        compare(trace.states[0].row(4), &case.expected["embedding_pos4"]);
        compare(trace.states[1].row(27), &case.expected["layer0_pos27"]);
        compare(trace.predictions.view(), &case.expected["head_at_value_positions"]);
        compare(trace.fingerprint.view(), &case.expected["fingerprint"]);

        // The last case hides keys in a way that training never does.
        if index < 6 {
            let slot = |&n: &usize| match case.values[n] {
                Some(value) if case.token(n).kind == TokenKind::Value => {
                    (case.word_ids[n - 1], Slot::Known(value))
                }
                Some(_) => (case.word_ids[n - 1], Slot::Masked),
                None => (case.word_ids[n - 1], Slot::Missing),
            };
            let ours = Sequence::new(
                Layout::Published,
                Some(case.word_ids[1]),
                sequence.asked.iter().map(slot),
            );
            assert_eq!(ours.tokens, sequence.tokens);
        }
    }
    println!("the largest difference is {largest:e}");
}

#[test]
#[ignore = "needs SOLV_SHARED"]
fn with_the_target_masked_the_published_weights_score_as_in_pytorch() {
    let (net, Parity { word_vocabulary: words, .. }) = (net(), json("sodade/parity.json"));
    let tokens: HashMap<String, Vec<f32>> = json("sodade/test_structure_tokens.json");
    let scales: HashMap<String, HashMap<String, f32>> = json("sodade/normalisation.json");
    let word = |name: &str| words.iter().position(|word| word == name).unwrap();
    let rows =
        |name| Vec::from_iter(Table::open(shared(name), &["smiles"]).unwrap().map(Result::unwrap));
    let (solvents, orders) = (rows("sodade/spange.csv"), rows("sodade/test_orders.csv"));

    let (mut raw, mut scaled) = (0.0, 0.0);
    for (smiles, token) in &tokens {
        let solvent = solvents.iter().find(|row| row.cell(1) == smiles).unwrap();
        let z = |w: usize| {
            (solvent.cell(w - 11).parse::<f32>().unwrap() - scales[&words[w]]["mean"])
                / scales[&words[w]]["std"]
        };
        let mut errors = HashMap::<usize, f32>::new();
        for order in orders.iter().filter(|row| row.cell(0) == smiles) {
            let order: Vec<_> = order.cells().skip(1).map(word).collect();
            for (n, &target) in order.iter().enumerate() {
                let slots = order[..n]
                    .iter()
                    .map(|&w| (w, Slot::Known(z(w))))
                    .chain([(target, Slot::Masked)]);
                let sequence = Sequence::new(Layout::Published, Some(word(solvent.cell(2))), slots);
                let predicted = net.trace(&sequence, token.into()).unwrap().predictions[0];
                *errors.entry(target).or_default() += (predicted - z(target)) / 50.0;
            }
        }
        for (w, error) in errors {
            raw += (error * scales[&words[w]]["std"]).powi(2) / 60.0;
            scaled += error.powi(2) / 60.0;
        }
    }
    assert_abs_diff_eq!([raw, scaled][..], [0.179, 0.073][..], epsilon = 1e-3);
}

#[test]
#[ignore = "needs SOLV_SHARED"]
fn the_papers_table_is_read_whole() {
    let table = shared("data/reference/upstream/full_extracted_table.csv");
    let solvents = spange::read(table, &CATALOGUE).unwrap();
    assert_eq!(solvents.len(), 191);
    assert_eq!(solvents.iter().map(|(_, record)| record.values.len()).sum::<usize>(), 1754);
    assert_eq!(solvents[0].1.molecule.formula(), "C5H12");
}

#[test]
#[ignore = "needs SOLV_SHARED"]
fn the_mean_predictor_scores_as_in_the_benchmarks_own_files() {
    let table =
        DescriptorTable::open(shared("sodade/upstream/acs_pca_descriptors_lookup.csv")).unwrap();
    let trainer = YieldTrainer::new(
        Representation::Table(table),
        Learner::Head(HeadConfig::new().with_steps(1)),
    );
    for (task, sizes, baseline) in
        [(Task::SingleSolvent, [656, 24, 319], 0.05502), (Task::Full, [1227, 13, 810], 0.06020)]
    {
        let runs = task.read(shared("sodade/upstream").join(task.file())).unwrap();
        let validation = trainer.cross_validate(&runs, |_| {}).unwrap();
        let scored = validation.folds.iter().map(|fold| fold.measured.nrows()).sum();
        assert_eq!([runs.len(), validation.folds.len(), scored], sizes);
        assert_abs_diff_eq!(validation.baseline_mse(), baseline, epsilon = 5e-6);
    }
}
