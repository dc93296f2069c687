//! Fits a model to one table and scores it on another.
//!
//! `cargo run --release -p solv-gp --example holdout -- TRAIN.csv TEST.csv [METHOD] [KERNEL]`
//!
//! The tables hold numbers only, with the target last. METHOD is `auto`, `exact`, `sparse`,
//! `sparse-learned` (whose inducing points move) or `variational`. KERNEL is `default`, or `rbf`
//! for one lengthscale. The answer is a line of JSON.

use std::error::Error;
use std::fs::read_to_string;
use std::time::Instant;

use ndarray::{Array1, Array2, Zip};
use solv_gp::kernel::{KernelExt, Stationary};
use solv_gp::{GpBuilder, Inference, Observations, Predict};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn read(path: &str) -> Result<(Array2<f64>, Array1<f64>)> {
    let (mut inputs, mut targets) = (Vec::new(), Vec::new());
    for line in read_to_string(path)?.lines() {
        for cell in line.split(',') {
            inputs.push(cell.trim().parse()?);
        }
        targets.extend(inputs.pop());
    }
    let shape = (targets.len(), inputs.len() / targets.len().max(1));
    Ok((Array2::from_shape_vec(shape, inputs)?, targets.into()))
}

/// The most memory that this process has held, where Linux can say.
fn peak_megabytes() -> Option<f64> {
    let status = read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.split_whitespace().next()?.parse::<f64>().ok()? * 1024.0 / 1e6)
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [train, test, options @ ..] = &arguments[..] else {
        return Err("usage: holdout TRAIN.csv TEST.csv [METHOD] [KERNEL]".into());
    };
    let ((inputs, targets), (queries, truth)) = (read(train)?, read(test)?);
    let model = match options.get(1).map_or("default", String::as_str) {
        "default" => GpBuilder::default(),
        "rbf" => GpBuilder::new(Stationary::rbf().isotropic().scaled().into()),
        other => return Err(format!("unknown kernel {other}").into()),
    };
    let method = options.first().map_or("auto", String::as_str);
    let model = model.learn_inducing(method == "sparse-learned");
    let inference = match method {
        "auto" => model.inference_for(targets.len()),
        "exact" => Inference::Exact,
        "sparse" | "sparse-learned" => Inference::Sparse,
        "variational" => Inference::Variational,
        other => return Err(format!("unknown method {other}").into()),
    };

    let start = Instant::now();
    let gp = model.fit_with(&Observations::new(inputs.view(), targets.view())?, inference)?;
    let prediction = gp.predict(queries.view())?;
    let elapsed = start.elapsed();

    let [low, high] = prediction.interval(0.95)?;
    let covered =
        Zip::from(&low).and(&truth).and(&high).map_collect(|l, y, h| f64::from(l <= y && y <= h));
    let summary = serde_json::json!({
        "inference": inference,
        "steps": gp.report().map(|report| report.steps),
        "ms": elapsed.as_secs_f64() * 1000.0,
        "rmse": (prediction.mean - truth).pow2().mean().map(f64::sqrt),
        "coverage_95": covered.mean(),
        "peak_mb": peak_megabytes(),
    });
    println!("{summary}");
    Ok(())
}
