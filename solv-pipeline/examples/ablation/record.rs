//! The held-out predictions of one row of the ablation.

use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{FOLDER, Result};

/// Central intervals of a normal distribution: the share inside, and the half-width in deviations.
pub const INTERVALS: [(f64, f64); 8] = [
    (0.0, 0.0),
    (0.2, 0.2533),
    (0.4, 0.5244),
    (0.5, 0.6745),
    INTERVAL_68,
    (0.8, 1.2816),
    INTERVAL_95,
    (0.99, 2.5758),
];
pub const INTERVAL_68: (f64, f64) = (0.68, 0.9945);
pub const INTERVAL_95: (f64, f64) = (0.95, 1.96);

#[derive(Serialize, Deserialize)]
pub struct Record {
    pub name: String,
    /// For each of the nine parameters, its points in the order of their SMILES.
    pub properties: Vec<Vec<Point>>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Point {
    pub smiles: String,
    pub label: f64,
    pub value: f64,
    pub sd: f64,
}

impl Record {
    pub fn save(&self) -> Result<()> {
        fs::create_dir_all(FOLDER)?;
        Ok(fs::write(path(&self.name), serde_json::to_vec(self)?)?)
    }

    /// The record of this row, if it has been run.
    pub fn load(name: &str) -> Result<Option<Self>> {
        if !path(name).exists() {
            return Ok(None);
        }
        Ok(Some(serde_json::from_slice(&fs::read(path(name))?)?))
    }
}

fn path(name: &str) -> PathBuf {
    PathBuf::from(FOLDER).join(format!("{name}.json"))
}

/// The root-mean-square error over the standard deviation of the labels.
pub fn rrmse<'a>(points: impl Iterator<Item = &'a Point> + Clone) -> f64 {
    let sum = |term: &dyn Fn(&Point) -> f64| points.clone().map(term).sum::<f64>();
    let centre = sum(&|point| point.label) / sum(&|_| 1.0);
    (sum(&|p| (p.value - p.label).powi(2)) / sum(&|p| (p.label - centre).powi(2))).sqrt()
}

/// The share of the labels within `half_width` standard deviations of their predictions.
pub fn coverage(points: &[Point], half_width: f64) -> f64 {
    let inside = points.iter().filter(|p| (p.value - p.label).abs() <= half_width * p.sd);
    inside.count() as f64 / points.len() as f64
}
