use std::sync::Mutex;

use approx::assert_abs_diff_eq;
use ndarray::{Array1, Array2, Axis, array, s};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use solv_gp::kernel::Stationary;
use solv_gp::mean::ZeroMean;
use solv_gp::{GpBuilder, Inference, Noise, Observations};
use solv_graph::Block;
use solv_pipeline::Result;
use solv_pipeline::paper::*;

fn uniform(rows: usize, columns: usize, seed: u64) -> Array2<f64> {
    let mut rng = fastrand::Rng::with_seed(seed);
    Array2::from_shape_simple_fn((rows, columns), || 2.0 * rng.f64() - 1.0)
}

fn steps(steps: usize) -> Training {
    Training { steps, ..Training::default() }
}

/// A net of three outputs and two output blocks, then four descriptors, one with a gap. The labels
/// follow the block sums of output 1, and the first descriptor.
struct Problem {
    features: Array2<f64>,
    blocks: Vec<Block>,
    labels: Array1<f64>,
    groups: Vec<usize>,
}

const SIGNAL: [usize; 3] = [4, 7, 13];

impl Problem {
    fn new(rows: usize, seed: u64) -> Self {
        let names = ["dimenet_outputs", "dimenet_block_sums", "dimenet_features", "descriptors"];
        let blocks = names.into_iter().zip([3, 6, 4, 4]).map(|(n, w)| Block::continuous(n, w));
        let mut features = uniform(rows, 17, seed);
        let [a, b, c] = SIGNAL.map(|column| features.column(column));
        let labels = (&a * 2.0).sin() + b.pow2() + &c * 2.0 + &features.column(0) * 0.1 + 50.0;
        features[[0, 14]] = f64::NAN;
        Self { features, blocks: blocks.collect(), labels, groups: (0..rows).collect() }
    }

    fn run(&self, sweep: &Sweep) -> Result<Outcome> {
        sweep.run(self.features.view(), &self.blocks, self.labels.view(), &self.groups, &|_, _| {})
    }
}

fn with_attention() -> Sweep {
    let attention = Some(Attention::HEAD_PER_CHANNEL);
    Sweep::of([Configuration { attention, ..Configuration::default() }]).training(steps(4)).folds(2)
}

#[test]
fn the_transformer_and_its_gradient_through_a_process_equal_pytorchs() {
    let cases: Vec<Value> = serde_json::from_str(include_str!("../data/pytorch.json")).unwrap();
    for case in cases {
        let list = |key: &str| serde_json::from_value::<Vec<f64>>(case[key].clone()).unwrap();
        let (x, y) = (Array2::from_shape_vec((9, 3), list("x")).unwrap(), Array1::from(list("y")));
        let attention = Attention { width: 4, heads: case["heads"].as_u64().unwrap() as usize };
        let untrained = Transformer::new(3, attention, 0).unwrap();
        assert_eq!(untrained.apply(x.view()).unwrap(), x);

        let transformer = untrained.with_weights(list("weights")).unwrap();
        let output = transformer.apply(x.view()).unwrap();
        assert_abs_diff_eq!(output.as_slice().unwrap(), &list("output")[..], epsilon = 1e-10);

        let data = Observations::new(output.view(), y.view()).unwrap();
        let process = GpBuilder::new(Stationary::rbf().isotropic().lengthscale(1.5));
        let process = process.mean(ZeroMean).noise(Noise::gaussian(0.1)).standardize(false);
        let mut objective = process.objective(&data, Inference::Exact).unwrap();
        let (at, by_output) = objective.evaluate_on(&data).unwrap();
        assert_abs_diff_eq!(at.loss, case["loss"].as_f64().unwrap(), epsilon = 1e-9);
        let gradient = transformer.gradient(x.view(), by_output.view()).unwrap();
        assert_abs_diff_eq!(&gradient[..], &list("gradient")[..], epsilon = 1e-8);
    }
}

#[test]
fn the_gradient_over_several_passes_equals_a_finite_difference() {
    let (x, slopes) = (uniform(50, 20, 1), uniform(50, 20, 2));
    let untrained = Transformer::new(20, Attention::HEAD_PER_CHANNEL, 0).unwrap();
    let draws = uniform(2, untrained.weights().len(), 3);
    let at = |step: f64| {
        untrained.clone().with_weights((&draws.row(0) + &draws.row(1) * step).to_vec()).unwrap()
    };
    let loss = |step| (at(step).apply(x.view()).unwrap() * &slopes).sum();
    let gradient = Array1::from(at(0.0).gradient(x.view(), slopes.view()).unwrap());
    let difference = (loss(1e-7) - loss(-1e-7)) / 2e-7;
    approx::assert_relative_eq!(gradient.dot(&draws.row(1)), difference, max_relative = 1e-5);
}

#[test]
fn joint_training_lets_the_transformer_learn_what_the_kernel_cannot() {
    // One lengthscale cannot suit both a cliff and the plains beside it.
    let (x, unseen) = (uniform(60, 2, 1), uniform(200, 2, 2));
    let cliff = |x: &Array2<f64>| (&x.column(0) + &x.column(1)).mapv(|sum| (15.0 * sum).tanh());
    let error = |attention| {
        let configuration = Configuration { attention, kernel: Kernel::Matern, ..<_>::default() };
        let training = Training { transformer_rate: 0.03, ..steps(100) };
        let regressor = configuration.fit(x.view(), cliff(&x).view(), &training).unwrap();
        (regressor.predict(unseen.view()).unwrap().mean - cliff(&unseen)).std(0.0)
    };
    let (without, with) = (error(None), error(Some(Attention::ONE_HEAD)));
    assert!(with < 0.7 * without, "{with} {without}");
}

#[test]
fn far_from_the_data_each_mean_is_what_it_says() {
    let x = uniform(40, 2, 1);
    let labels = &x.column(0) * 3.0 + 10.0;
    let far = |mean, scaling| {
        let configuration = Configuration { mean, scaling, ..Configuration::default() };
        let regressor = configuration.fit(x.view(), labels.view(), &steps(150)).unwrap();
        regressor.predict(array![[1e4, 0.0]].view()).unwrap().mean[0]
    };
    let lowest = labels.fold(f64::INFINITY, |least, &label| least.min(label));
    assert_abs_diff_eq!(far(Mean::Zero, Scaling::Normalise), lowest, epsilon = 1e-6);
    assert_abs_diff_eq!(far(Mean::Zero, Scaling::Standardise), labels.sum() / 40.0, epsilon = 1e-6);
    assert_abs_diff_eq!(far(Mean::Constant, Scaling::Normalise), 10.0, epsilon = 3.0);
    approx::assert_relative_eq!(far(Mean::Linear, Scaling::Standardise), 3e4, max_relative = 0.05);
}

#[test]
fn selection_drops_the_sparse_the_rare_the_redundant_and_the_irrelevant() {
    let mut x = uniform(100, 7, 1);
    let labels = &x.column(0) * 1.2 + x.column(1);
    let poorer_copy = (&x.column(1) + &x.column(2)) * 0.1 - x.column(0);
    x.column_mut(3).assign(&poorer_copy);
    x.column_mut(4).assign(&labels);
    x.slice_mut(s![..11, 4]).fill(f64::NAN);
    x.column_mut(5).fill(0.0);
    x[[0, 5]] = 1.0;
    x.column_mut(6).fill(3.0);
    let select = |selection: Selection| selection.select(x.view(), labels.view()).unwrap();
    let paper = Selection { min_kept: 0, ..Selection::default() };
    assert_eq!(select(paper), [0, 1]);
    assert_eq!(select(Selection { min_kept: 9, ..paper }), [0, 1, 2]);
    assert_eq!(select(Selection { max_kept: 1, ..paper }), [0]);
    assert_eq!(select(Selection { max_missing: 0.11, ..paper })[0], 4);
    assert_eq!(select(Selection { max_mutual_correlation: 1.0, ..paper }), [0, 3, 1]);
}

#[test]
fn the_sweep_finds_the_output_that_matters_within_its_budget() {
    let (problem, unseen, reports) =
        (Problem::new(60, 1), Problem::new(200, 2), Mutex::new(vec![]));
    let Problem { features, blocks, labels, groups } = &problem;
    let report = |done, total| reports.lock().unwrap().push((done, total));
    let sweep = Sweep::default().training(steps(27)).folds(3).budget(800);
    let Outcome { ensemble, trials, .. } =
        sweep.run(features.view(), blocks, labels.view(), groups, &report).unwrap();

    let rounds: Vec<_> =
        trials.chunk_by(|a, b| a.steps == b.steps).map(|r| (r.len(), r[0].steps)).collect();
    assert_eq!(rounds, [(2, 27), (6, 9), (18, 3)]);
    let work: usize = trials.iter().map(|trial| 3 * (trial.steps + 1)).sum();
    let reports = reports.into_inner().unwrap();
    assert!(work <= 800 && reports.is_sorted() && reports.last() == Some(&(work, work)));
    assert_eq!(trials[8..].iter().filter(|trial| trial.output == Some(0)).count(), 6);

    assert_eq!(trials[0].output, Some(1));
    assert!(ensemble.members().iter().all(|member| member.columns[..3] == SIGNAL));
    let prediction = ensemble.predict(unseen.features.view()).unwrap();
    let errors = prediction.mean - &unseen.labels;
    assert!(errors.std(0.0) < 0.2 * unseen.labels.std(0.0));
    assert!((0.4..1.5).contains(&(errors / prediction.observed_variance.sqrt()).std(0.0)));
}

#[test]
fn an_ample_budget_trains_every_candidate_in_full() {
    assert_eq!(Configuration::table_1().len(), 3 * 3 * 2 * 3);
    let sweep = Sweep::of(Configuration::table_1().into_iter().step_by(9));
    let trials = Problem::new(12, 1).run(&sweep.training(steps(6)).budget(630)).unwrap().trials;
    assert_eq!(trials.len(), 6 * 3);
    assert!(trials.iter().all(|trial| trial.steps == 6 && trial.rmse >= trials[0].rmse));
}

#[test]
fn a_groups_labels_reach_every_fold_model_but_one() {
    let mut problem = Problem::new(30, 1);
    problem.groups = (0..30).map(|row| 100 * (row % 10)).collect();
    let sweep = Sweep::of([Configuration::default()]).outputs([1]).training(steps(3));
    let members = |problem: &Problem| {
        let ensemble = problem.run(&sweep).unwrap().ensemble;
        Vec::from_iter(ensemble.members().iter().map(|member| json!(member)))
    };
    let before = members(&problem);
    problem.labels.slice_mut(s![3..;10]).fill(1e3);
    assert_eq!(before.iter().zip(members(&problem)).filter(|(a, b)| *a == b).count(), 1);
}

#[test]
fn per_atom_outputs_and_published_checkpoints_are_told_apart() {
    let first_columns = |widths: [usize; 3], sweep: Sweep| {
        let mut problem = Problem::new(9, 1);
        problem.blocks.iter_mut().zip(widths).for_each(|(block, width)| block.width = width);
        problem.features = uniform(9, widths.iter().sum::<usize>() + 4, 1);
        let ensemble = problem.run(&sweep.outputs([0]).training(steps(0))).unwrap().ensemble;
        ensemble.members()[0].columns[..2].to_vec()
    };
    let fixed = || Sweep::of([Configuration::default()]);
    assert_eq!(first_columns([1, 7, 7 * 256], fixed()), [1, 2]);
    assert_eq!(first_columns([19 + 3, 4 * 20, 4 * 64], fixed()), [22, 42]);
    assert_eq!(first_columns([1 + 3, 4 * 2, 4 * 64], fixed().net_outputs(2)), [4, 6]);
}

#[test]
fn the_ensemble_has_the_moments_of_the_mixture_of_its_members() {
    let (problem, x) = (Problem::new(20, 1), uniform(5, 17, 2));
    let ensemble = problem.run(&with_attention().folds(3)).unwrap().ensemble;
    let (mut first, mut second) = (Array1::<f64>::zeros(5), Array1::<f64>::zeros(5));
    for Member { columns, regressor } in ensemble.members() {
        let own = regressor.predict(x.select(Axis(1), columns).view()).unwrap();
        first += &(&own.mean / 3.0);
        second += &((own.mean.pow2() + own.observed_variance) / 3.0);
    }
    let Prediction { mean, observed_variance } = ensemble.predict(x.view()).unwrap();
    let misses = [mean - &first, observed_variance - (second - first.pow2())];
    assert!(misses.iter().flatten().all(|miss| miss.abs() < 1e-9), "{misses:?}");
}

#[test]
fn neither_threads_nor_batch_nor_saving_change_a_prediction() {
    let (problem, x) = (Problem::new(30, 1), uniform(700, 17, 2));
    let on = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| problem.run(&with_attention()).unwrap().ensemble)
    };
    let whole = on(1).predict(x.view()).unwrap();
    let loaded: Ensemble = serde_json::from_str(&serde_json::to_string(&on(3)).unwrap()).unwrap();
    for row in [0, 699] {
        let alone = loaded.predict(x.slice(s![row..=row, ..])).unwrap();
        assert_abs_diff_eq!(alone.mean[0], whole.mean[row], epsilon = 1e-9);
        assert_abs_diff_eq!(
            alone.observed_variance[0],
            whole.observed_variance[row],
            epsilon = 1e-9
        );
    }
    assert!(loaded.predict(x.slice(s![..0, ..])).unwrap().mean.is_empty());
    assert!(loaded.predict(x.slice(s![.., 1..])).is_err());
}

#[test]
fn a_damaged_ensemble_does_not_load() {
    let saved = json!(Problem::new(12, 1).run(&with_attention()).unwrap().ensemble);
    let other_layer = json!(Transformer::new(2, Attention::ONE_HEAD, 0).unwrap());
    for (place, damage) in [
        ("/width", json!(3)),
        ("/members", json!([])),
        ("/members/0/columns", json!([0])),
        ("/members/0/regressor/inputs/columns", json!([])),
        ("/members/0/regressor/inputs/columns/0/scale", json!(0.0)),
        ("/members/0/regressor/labels/scale", json!(0.0)),
        ("/members/0/regressor/transformer", other_layer),
        ("/members/0/regressor/transformer/columns", json!(usize::MAX)),
        ("/members/0/regressor/transformer/attention/heads", json!(0)),
        ("/members/0/regressor/transformer/weights", json!([1.0])),
        ("/members/0/regressor/gp/Exact/weights/data", json!([1.0])),
    ] {
        let mut damaged = saved.clone();
        *damaged.pointer_mut(place).unwrap() = damage;
        assert!(serde_json::from_value::<Ensemble>(damaged).is_err(), "{place}");
    }
}

#[test]
fn constant_labels_and_three_rows_still_give_a_model() {
    let mut problem = Problem::new(3, 1);
    problem.labels.fill(7.0);
    let ensemble = problem.run(&Sweep::default().budget(400)).unwrap().ensemble;
    assert_eq!(ensemble.members().len(), 3);
    assert_abs_diff_eq!(ensemble.predict(uniform(1, 17, 2).view()).unwrap().mean[0], 7.0);
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let refuses = |sweep: Sweep, spoil: fn(&mut Problem), message: &str| {
        let mut problem = Problem::new(12, 1);
        spoil(&mut problem);
        let error = problem.run(&sweep).unwrap_err().to_string();
        assert!(error.contains(message), "{error}");
    };
    let sweep = Sweep::default;
    refuses(sweep(), |p| p.labels[5] = f64::NAN, "the label of row 5");
    refuses(sweep(), |p| p.labels = array![1.0], "expected 12 labels");
    refuses(sweep(), |p| p.groups.truncate(5), "expected 12 groups");
    refuses(sweep(), |p| p.groups.fill(0), "at least 3 groups");
    refuses(sweep(), |p| p.blocks.truncate(1), "expected 3 feature columns");
    refuses(sweep(), |p| *p = Problem::new(5001, 1), "up to 5000 rows");
    let only_constants = |p: &mut Problem| {
        (p.features, p.blocks) = (Array2::ones((12, 2)), vec![Block::continuous("x", 2)]);
    };
    refuses(sweep(), only_constants, "no descriptor passes");

    let of = |kernel, attention| Sweep::of([Configuration { kernel, attention, ..<_>::default() }]);
    for (sweep, message) in [
        (sweep().budget(304), "a budget of 304"),
        (sweep().folds(1), "at least 2 folds"),
        (sweep().outputs([3]), "the net has 3 outputs"),
        (sweep().net_outputs(0), "cannot come from 0 outputs"),
        (sweep().training(Training { process_rate: -1.0, ..steps(1) }), "each rate"),
        (sweep().selection(Selection { min_relevance: 2.0, ..<_>::default() }), "each threshold"),
        (Sweep::of([]), "nothing to try"),
        (of(Kernel::SpectralMixture(0), None), "from 1 to 64 components"),
        (of(Kernel::Matern, Some(Attention { width: 4, heads: 3 })), "its heads divide"),
    ] {
        refuses(sweep, |_| {}, message);
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(0),
        ..ProptestConfig::default()
    })]

    #[test]
    fn scaling_gives_the_stated_moments_and_range(rows in 2..30usize, unit in 1e-6..1e6f64, seed: u64) {
        let x = (uniform(rows, 1, seed) + 5.0) * unit;
        let scaled = |scaling: Scaling| scaling.fit(x.view()).apply(x.view()).unwrap();
        let (standard, normal) = (scaled(Scaling::Standardise), scaled(Scaling::Normalise));
        prop_assert!(standard.sum().abs() < 1e-9 && (standard.std(0.0) - 1.0).abs() < 1e-9);
        let range = normal.fold((1.0, 0.0), |(low, high), &v| (v.min(low), v.max(high)));
        prop_assert_eq!(range, (0.0, 1.0));
        let gap = Scaling::Normalise.fit(x.view()).apply(array![[f64::NAN]].view()).unwrap();
        prop_assert!((gap[[0, 0]] - normal.mean().unwrap()).abs() < 1e-9);
    }

    #[test]
    fn units_do_not_change_a_prediction(index in 0..54usize, unit in 1e-3..1e3f64, seed: u64) {
        let x = uniform(15, 3, seed);
        let labels = x.column(0).exp() + x.column(1);
        let predict = |unit: f64| {
            let (x, labels) = ((&x + 1.0) * unit, &labels * unit);
            let fitted = Configuration::table_1()[index].fit(x.view(), labels.view(), &steps(3));
            let prediction = fitted.unwrap().predict((x * 0.9).view()).unwrap();
            (prediction.mean + prediction.observed_variance.sqrt()) / unit
        };
        prop_assert!((predict(1.0) - predict(unit)).iter().all(|gap| gap.abs() < 1e-6));
    }

    #[test]
    fn no_sweep_spends_more_than_its_budget(budget in 16..600usize, count in 0..8usize) {
        let sweep = Sweep::of(Configuration::table_1().into_iter().step_by(3));
        let sweep = sweep.training(steps(count)).folds(2).budget(budget);
        let trials = Problem::new(6, 1).run(&sweep).unwrap().trials;
        prop_assert!(trials.iter().map(|trial| 2 * (trial.steps + 1)).sum::<usize>() <= budget);
        prop_assert_eq!(trials[0].steps, count);
    }
}
