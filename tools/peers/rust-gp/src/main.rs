//! `rust-gp-peers TRAIN.csv TEST.csv egobox-gp|friedrich`
//!
//! Does with another crate what solv-gp's `holdout` example does, and prints the same JSON.

use std::error::Error;
use std::time::Instant;

use egobox_gp::{Kriging, ParamTuning, ThetaOptimizer};
use friedrich::gaussian_process::GaussianProcess;
use linfa::prelude::{Dataset, Fit};
use ndarray::{Array1, Array2};

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Rows = Vec<Vec<f64>>;

fn read(path: &str) -> Result<(Rows, Vec<f64>)> {
    let text = std::fs::read_to_string(path)?;
    let rows = text.lines().map(|line| line.split(',').map(str::parse).collect());
    let mut rows: Rows = rows.collect::<std::result::Result<_, _>>()?;
    let targets = rows.iter_mut().filter_map(Vec::pop).collect();
    Ok((rows, targets))
}

/// Its quickest settings that learn the noise: one start, and gradients in place of COBYLA.
fn egobox(inputs: &Rows, targets: Vec<f64>, queries: &Rows) -> Result<Vec<f64>> {
    let matrix = |rows: &Rows| Array2::from_shape_vec((rows.len(), rows[0].len()), rows.concat());
    let model = Kriging::params()
        .noise_ratio(ParamTuning::default())
        .theta_optimizer(ThetaOptimizer::Lbfgsb)
        .n_start(0)
        .fit(&Dataset::new(matrix(inputs)?, Array1::from(targets)))?;
    Ok(std::hint::black_box(model.predict_valvar(&matrix(queries)?)?).0.to_vec())
}

fn main() -> Result<()> {
    let [_, train, test, peer] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: rust-gp-peers TRAIN.csv TEST.csv egobox-gp|friedrich".into());
    };
    let ((inputs, targets), (queries, truth)) = (read(train)?, read(test)?);
    let start = Instant::now();
    let means = match peer.as_str() {
        "egobox-gp" => egobox(&inputs, targets, &queries)?,
        "friedrich" => {
            let model = GaussianProcess::default(inputs, targets);
            std::hint::black_box(model.predict_mean_variance(&queries)).0
        }
        other => return Err(format!("unknown peer {other}").into()),
    };
    let ms = start.elapsed().as_secs_f64() * 1000.0;
    let squares: f64 = means.iter().zip(&truth).map(|(mean, y)| (mean - y).powi(2)).sum();
    println!(r#"{{"ms": {ms}, "rmse": {}}}"#, (squares / truth.len() as f64).sqrt());
    Ok(())
}
