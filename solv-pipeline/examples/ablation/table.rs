//! The table of errors, in Markdown.

use solv_data::Property;

use crate::Result;
use crate::record::{INTERVAL_68, INTERVAL_95, Point, Record, coverage, rrmse};

/// The row with which the others are compared.
const BASELINE: &str = "both";
const RESAMPLES: usize = 2000;

pub fn print(records: &[Record]) -> Result<()> {
    let baseline = records.iter().find(|record| record.name == BASELINE);
    let symbols = Property::SOLVENT_PARAMETERS.map(Property::symbol).join(" | ");
    println!("| Row | {symbols} | Mean | Less `{BASELINE}` | Inside 68%, 95% |");
    println!("{}|", "|---".repeat(Property::SOLVENT_PARAMETERS.len() + 4));
    for record in records {
        let errors: Vec<_> = record.properties.iter().map(|points| rrmse(points.iter())).collect();
        let cells: Vec<_> = errors.iter().map(|error| format!("{error:.3}")).collect();
        let change = match baseline.filter(|_| record.name != BASELINE) {
            Some(baseline) => {
                let [low, high] = interval_of_difference(record, baseline)?;
                format!("{low:+.3} to {high:+.3}")
            }
            None => String::new(),
        };
        let [narrow, wide] = [INTERVAL_68, INTERVAL_95].map(|(_, half_width)| {
            100.0 * mean(record.properties.iter().map(|points| coverage(points, half_width)))
        });
        let (name, cells, mean) = (&record.name, cells.join(" | "), mean(errors.into_iter()));
        println!("| `{name}` | {cells} | {mean:.3} | {change} | {narrow:.0}%, {wide:.0}% |");
    }
    Ok(())
}

/// The 95% interval of the difference in mean error, by a paired bootstrap within each property.
fn interval_of_difference(record: &Record, baseline: &Record) -> Result<[f64; 2]> {
    let [ours, theirs] =
        [record, baseline].map(|r| r.properties.iter().flatten().map(|p| &p.smiles));
    if ours.ne(theirs) {
        return Err(
            format!("`{}` and `{}` ran on different data", record.name, baseline.name).into()
        );
    }
    let mut rng = fastrand::Rng::with_seed(0);
    let mut difference = |(ours, theirs): (&Vec<Point>, &Vec<Point>)| {
        let drawn: Vec<_> = ours.iter().map(|_| rng.usize(..ours.len())).collect();
        let error = |points: &[Point]| rrmse(drawn.iter().map(|&row| &points[row]));
        error(ours) - error(theirs)
    };
    let pairs = || record.properties.iter().zip(&baseline.properties);
    let mut means: Vec<_> = (0..RESAMPLES).map(|_| mean(pairs().map(&mut difference))).collect();
    means.sort_by(f64::total_cmp);
    Ok([means[RESAMPLES / 40], means[RESAMPLES - 1 - RESAMPLES / 40]])
}

fn mean(values: impl ExactSizeIterator<Item = f64>) -> f64 {
    let count = values.len();
    values.sum::<f64>() / count as f64
}
