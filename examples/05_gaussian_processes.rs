//! Where do the error bars come from?
//!
//! A Gaussian process weighs all the functions that could have made the data. Near the data they
//! agree, and far from it they fan out; that spread is the error bar. Its kernel says what kind of
//! function to expect. A Matérn kernel expects only smoothness. A spectral mixture also learns
//! repetition, and so can carry a pattern on past the data.
//!
//! The data is made up, after a real effect: chains of even length pack better than odd ones, so
//! their melting points zigzag. The plot goes to the system's folder for temporary files.

use ndarray::{Array1, Axis, s};
use plotters::prelude::*;
use solv_gp::kernel::{AnyKernel, KernelExt, SpectralMixture, Stationary};
use solv_gp::{GpBuilder, Observations, Predict};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // Inputs are a matrix with a row for each observation. The models see the first two thirds.
    let x = Array1::<f64>::linspace(0.0, 24.0, 120);
    let mut rng = fastrand::Rng::with_seed(1);
    let y = x.mapv(|x| 0.1 * x + (std::f64::consts::PI * x).cos() + 0.3 * (rng.f64() - 0.5));
    let inputs = x.view().insert_axis(Axis(1));
    let seen = Observations::new(inputs.slice(s![..80, ..]), y.slice(s![..80]))?;

    let path = std::env::temp_dir().join("solv-gaussian-processes.svg");
    let canvas = SVGBackend::new(&path, (900, 350)).into_drawing_area();
    canvas.fill(&WHITE)?;
    let kernels: [(_, AnyKernel); 2] = [
        ("Matérn", Stationary::matern52().scaled().into()),
        ("Spectral mixture", SpectralMixture::new(3).into()),
    ];
    for ((name, kernel), panel) in kernels.into_iter().zip(canvas.split_evenly((1, 2))) {
        // Fitting tunes the kernel and the noise to make the data as likely as they can be.
        let prediction = GpBuilder::new(kernel).fit(&seen)?.predict(inputs)?;
        let [low, high] = prediction.interval(0.95)?;
        let rmse = ((&prediction.mean - &y).slice(s![80..]).pow2().sum() / 40.0).sqrt();
        let inside = (80..120).filter(|&row| (low[row]..high[row]).contains(&y[row])).count();
        println!("{name:16} error {rmse:.2}, with {inside} of 40 unseen points in the 95% band");

        let mut chart = ChartBuilder::on(&panel)
            .caption(name, ("sans-serif", 20))
            .build_cartesian_2d(0.0..24.0, -3.0..5.0)?;
        let curve = |values: &Array1<f64>| x.to_vec().into_iter().zip(values.to_vec());
        let band: Vec<_> = curve(&low).chain(curve(&high).rev()).collect();
        chart.draw_series([Polygon::new(band, BLUE.mix(0.15))])?;
        chart.draw_series(LineSeries::new(curve(&prediction.mean), BLUE))?;
        chart.draw_series(curve(&y).map(|point| Circle::new(point, 2, BLACK.filled())))?;
    }
    canvas.present()?;
    println!("See {}", path.display());
    Ok(())
}
