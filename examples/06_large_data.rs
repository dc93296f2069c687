//! What if I have fifty thousand measurements?
//!
//! An exact Gaussian process compares every row with every other, so twice the rows take eight times
//! as long, and fifty thousand would need 40 GB. A few hundred inducing points can stand in for them
//! all. `fit` chooses the method by the size of the data, and the code that predicts is the same.

use std::time::Instant;

use ndarray::{Array1, Array2};
use solv_gp::{GpBuilder, Inducing, Observations, Predict};

/// Made-up yields of a reaction, against its temperature and time on a scale from 0 to 1.
fn experiments(count: usize, seed: u64) -> (Array2<f64>, Array1<f64>) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let conditions = Array2::from_shape_simple_fn((count, 2), || rng.f64());
    let yields = conditions.outer_iter().map(|row| {
        let progress = 6.0 * row[1] * (2.0 * row[0] - 1.0).exp();
        // The product forms and then decomposes. The noise has a standard deviation of 0.05.
        (-0.3 * progress).exp() - (-progress).exp() + 0.173 * (rng.f64() - 0.5)
    });
    let yields = yields.collect();
    (conditions, yields)
}

fn main() -> solv_gp::Result<()> {
    let (unseen, truth) = experiments(2000, 0);
    for count in [50, 500, 5000, 50_000] {
        let (conditions, yields) = experiments(count, 1);
        let start = Instant::now();
        // Two inputs need few inducing points. The default, 512, suits molecular features.
        let builder = GpBuilder::default().inducing(Inducing::Select(64));
        let gp = builder.fit(&Observations::new(conditions.view(), yields.view())?)?;
        let seconds = start.elapsed().as_secs_f64();

        let errors = gp.predict_mean(unseen.view())? - &truth;
        let rmse = (errors.dot(&errors) / errors.len() as f64).sqrt();
        let method = builder.inference_for(count);
        println!("{count:6} rows: error {rmse:.4} in {seconds:.1} s, by {method:?} inference");
    }
    println!("No model can do better than the noise, 0.05.");
    Ok(())
}
