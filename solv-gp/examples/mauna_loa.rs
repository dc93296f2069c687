//! A spectral mixture extends the seasons of the Mauna Loa CO₂ record, which an RBF kernel cannot.
//!
//! `cargo run --release -p solv-gp --example mauna_loa -- docs/mauna-loa.svg`

use std::error::Error;

use ndarray::{Array1, Axis, s};
use plotters::prelude::*;
use solv_gp::kernel::{AnyKernel, KernelExt, SpectralMixture, Stationary};
use solv_gp::{GpBuilder, Observations, Predict, Prediction};

/// The models see the record up to this year, and forecast the rest.
const FORECAST_FROM: f64 = 1990.0;

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args().nth(1).unwrap_or_else(|| "mauna-loa.svg".into());
    let (mut years, mut ppm) = (Vec::new(), Vec::new());
    for line in include_str!("data/mauna_loa.csv").lines() {
        if let Some((year, co2)) = line.split_once(',').filter(|_| !line.starts_with('#')) {
            years.push(year.parse::<f64>()?);
            ppm.push(co2.parse::<f64>()?);
        }
    }
    let seen = years.partition_point(|&year| year < FORECAST_FROM);
    let (x, y) = (Array1::from(years.clone()).insert_axis(Axis(1)), Array1::from(ppm.clone()));
    let past = Observations::new(x.slice(s![..seen, ..]), y.slice(s![..seen]))?;

    let kernels: [(_, AnyKernel); 2] = [
        ("Spectral mixture", SpectralMixture::new(6).into()),
        ("RBF", Stationary::rbf().scaled().into()),
    ];
    let mut forecasts = Vec::new();
    for (name, kernel) in kernels {
        let forecast = GpBuilder::new(kernel).fit_exact(&past)?.predict(x.slice(s![seen.., ..]))?;
        let (truth, [low, high]) = (y.slice(s![seen..]), forecast.interval(0.95)?);
        let rmse = ((&forecast.mean - &truth).pow2().sum() / truth.len() as f64).sqrt();
        let inside = (0..truth.len()).filter(|&i| (low[i]..=high[i]).contains(&truth[i])).count();
        let title = format!("{name}: forecast RMSE {rmse:.2} ppm");
        println!("{title}, with {inside} of {} months in the 95% interval", truth.len());
        forecasts.push((title, forecast));
    }
    plot(&path, &years, &ppm, &forecasts)
}

/// One panel a model: the record as dots, and the forecast with its 95% interval.
fn plot(
    path: &str,
    years: &[f64],
    ppm: &[f64],
    forecasts: &[(String, Prediction)],
) -> Result<(), Box<dyn Error>> {
    let (ink, accent) = (RGBColor(40, 40, 40), RGBColor(0, 114, 178));
    let canvas = SVGBackend::new(path, (1000, 400)).into_drawing_area();
    canvas.fill(&WHITE)?;
    for (panel, (title, forecast)) in canvas.split_evenly((1, 2)).iter().zip(forecasts) {
        let mut chart = ChartBuilder::on(panel)
            .caption(title, ("sans-serif", 20))
            .margin(12)
            .x_label_area_size(30)
            .y_label_area_size(55)
            .build_cartesian_2d(1975.0..2002.0, 325.0..380.0)?;
        let whole = |value: &f64| format!("{value:.0}");
        let mut axes = chart.configure_mesh();
        axes.disable_mesh().x_label_formatter(&whole).y_label_formatter(&whole);
        axes.label_style(("sans-serif", 15)).y_desc("CO₂ (ppm)").draw()?;

        let future = &years[years.len() - forecast.mean.len()..];
        let curve = |values: &Array1<f64>| future.iter().copied().zip(values.to_vec());
        let [low, high] = forecast.interval(0.95)?;
        let band: Vec<_> = curve(&low).chain(curve(&high).rev()).collect();
        chart.draw_series([Polygon::new(band, accent.mix(0.15))])?;
        chart.draw_series(LineSeries::new(curve(&forecast.mean), accent.stroke_width(2)))?;
        let record = years.iter().zip(ppm).filter(|(year, _)| **year >= 1975.0);
        chart.draw_series(record.map(|(&year, &co2)| Circle::new((year, co2), 1, ink.filled())))?;
    }
    Ok(canvas.present()?)
}
