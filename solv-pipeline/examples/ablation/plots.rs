//! Parity and calibration plots, with a panel for each parameter.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use plotters::coord::Shift;
use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;
use solv_data::Property;

use crate::Result;
use crate::record::{INTERVALS, Point, Record, coverage, rrmse};

/// The rows that are drawn, and their colours.
const DRAWN: [(&str, RGBColor); 2] =
    [("attention", RGBColor(213, 94, 0)), ("default", RGBColor(0, 114, 178))];
/// Parity plots show counts in about this many bins a side, so that no label can be read back.
const BINS: f64 = 20.0;
const FONT: &str = "sans-serif";

type Panel<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;

pub fn draw(records: &[Record], folder: &Path) -> Result<()> {
    let find = |(name, colour)| Some((records.iter().find(|record| record.name == name)?, colour));
    let drawn: Vec<_> = DRAWN.into_iter().filter_map(find).collect();
    for &(record, colour) in &drawn {
        figure(&folder.join(format!("parity-{}.svg", record.name)), |panel, index, property| {
            parity(panel, property, &record.properties[index], colour)
        })?;
    }
    if drawn.is_empty() {
        return Ok(());
    }
    figure(&folder.join("calibration.svg"), |panel, index, property| {
        let mut chart = chart(panel, property.id(), 0.0..1.0, ["Nominal share", "Labels inside"])?;
        for &(record, colour) in &drawn {
            let curve = INTERVALS.map(|(share, z)| (share, coverage(&record.properties[index], z)));
            let key = move |(x, y)| PathElement::new([(x, y), (x + 16, y)], colour.stroke_width(2));
            let line = LineSeries::new(curve, colour.stroke_width(2));
            chart.draw_series(line)?.label(&record.name).legend(key);
        }
        if index == 0 {
            let mut legend = chart.configure_series_labels();
            legend.position(SeriesLabelPosition::LowerRight).label_font((FONT, 15)).draw()?;
        }
        Ok(())
    })
}

fn figure(path: &Path, draw: impl Fn(&Panel, usize, Property) -> Result<()>) -> Result<()> {
    let canvas = SVGBackend::new(path, (870, 870)).into_drawing_area();
    canvas.fill(&WHITE)?;
    for (index, panel) in canvas.split_evenly((3, 3)).iter().enumerate() {
        draw(panel, index, Property::SOLVENT_PARAMETERS[index])?;
    }
    Ok(canvas.present()?)
}

/// Equal axes, and their diagonal.
fn chart<'a, 'b>(
    panel: &'a Panel<'b>,
    title: &str,
    range: Range<f64>,
    [x, y]: [&str; 2],
) -> Result<Chart<'a, 'b>> {
    let mut chart = ChartBuilder::on(panel)
        .caption(title, (FONT, 18))
        .margin(10)
        .x_label_area_size(38)
        .y_label_area_size(52)
        .build_cartesian_2d(range.clone(), range.clone())?;
    let mut axes = chart.configure_mesh();
    axes.disable_mesh().x_labels(5).y_labels(5).label_style((FONT, 15));
    axes.x_desc(x).y_desc(y).draw()?;
    chart.draw_series(LineSeries::new([range.start, range.end].map(|v| (v, v)), BLACK.mix(0.4)))?;
    Ok(chart)
}

fn parity(panel: &Panel, property: Property, points: &[Point], colour: RGBColor) -> Result<()> {
    let values = || points.iter().flat_map(|point| [point.label, point.value]);
    let (low, high) = (values().fold(f64::MAX, f64::min), values().fold(f64::MIN, f64::max));
    // A round width, or the edges would give the extreme labels away.
    let width = ((high - low) / BINS).log2().round().exp2();
    let (bin, edge) = (|value: f64| (value / width).floor() as i32, |bin| f64::from(bin) * width);
    let mut counts = BTreeMap::new();
    for point in points {
        *counts.entry((bin(point.label), bin(point.value))).or_insert(0.0) += 1.0;
    }
    let most = counts.values().copied().fold(2.0, f64::max);

    let title = format!("{}, RRMSE {:.2}", property.id(), rrmse(points.iter()));
    let range = edge(bin(low))..edge(bin(high) + 1);
    let cell = |((x, y), count): (_, f64)| {
        let shade = (25.0 + 75.0 * count.log(most)).round() / 100.0;
        Rectangle::new([(edge(x), edge(y)), (edge(x + 1), edge(y + 1))], colour.mix(shade).filled())
    };
    chart(panel, &title, range, ["Measured", "Predicted"])?
        .draw_series(counts.into_iter().map(cell))?;
    Ok(())
}
