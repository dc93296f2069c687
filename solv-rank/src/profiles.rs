use ndarray::ArrayView2;

use crate::Result;
use crate::error::{Allowed, check_shape};

/// One parameter of one profile.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Value {
    /// The best estimate.
    pub mean: f64,
    /// Its standard deviation, above zero.
    pub sd: f64,
}

/// Any number of profiles over the same parameters, each value with its standard deviation.
#[derive(Debug, Clone, PartialEq)]
pub struct Profiles {
    len: usize,
    /// One vector a parameter, so that a metric runs down contiguous memory.
    means: Vec<Vec<f64>>,
    sds: Vec<Vec<f64>>,
}

impl Profiles {
    /// Takes one row a profile and one column a parameter.
    ///
    /// Every standard deviation must be above zero: give a measurement its own uncertainty.
    pub fn new(means: ArrayView2<f64>, sds: ArrayView2<f64>) -> Result<Self> {
        check_shape("rows of standard deviations", means.nrows(), sds.nrows())?;
        check_shape("columns of standard deviations", means.ncols(), sds.ncols())?;
        let columns = |what: &str, array: ArrayView2<f64>, allowed: Allowed| {
            for ((row, column), &value) in array.indexed_iter() {
                allowed.check(value, || format!("the {what} in row {row}, column {column}"))?;
            }
            Result::<_>::Ok(array.columns().into_iter().map(|column| column.to_vec()).collect())
        };
        Ok(Self {
            len: means.nrows(),
            means: columns("value", means, Allowed::Any)?,
            sds: columns("standard deviation", sds, Allowed::Positive)?,
        })
    }

    /// The number of profiles.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no profiles.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The number of parameters.
    pub fn dimension(&self) -> usize {
        self.means.len()
    }

    /// The profile at `index`.
    pub fn get(&self, index: usize) -> Option<Vec<Value>> {
        (index < self.len)
            .then(|| (0..self.dimension()).map(|column| self.value(index, column)).collect())
    }

    /// Each parameter's median absolute deviation: the scale that makes parameters comparable.
    ///
    /// Where most profiles share one value, as most solvents share an acidity of zero, that
    /// deviation is zero or merely noise. So if it is under a quarter of the mean absolute
    /// deviation, the latter is used; and a constant parameter gets the scale 1.
    pub fn scales(&self) -> Vec<f64> {
        let scale = |column: &Vec<f64>| {
            let mut deviations = column.clone();
            let centre = median(&mut deviations)?;
            deviations.iter_mut().for_each(|value| *value = (*value - centre).abs());
            let mean = deviations.iter().sum::<f64>() / deviations.len() as f64;
            let typical = median(&mut deviations)?;
            (mean > 0.0).then_some(if typical < mean / 4.0 { mean } else { typical })
        };
        self.means.iter().map(|column| scale(column).unwrap_or(1.0)).collect()
    }

    pub(crate) fn value(&self, row: usize, parameter: usize) -> Value {
        Value { mean: self.means[parameter][row], sd: self.sds[parameter][row] }
    }

    pub(crate) fn column(&self, parameter: usize) -> (&[f64], &[f64]) {
        (&self.means[parameter], &self.sds[parameter])
    }

    pub(crate) fn values(&self, parameter: usize) -> impl Iterator<Item = Value> {
        let (means, sds) = self.column(parameter);
        means.iter().zip(sds).map(|(&mean, &sd)| Value { mean, sd })
    }
}

fn median(values: &mut [f64]) -> Option<f64> {
    let (lower, upper) = (values.len().checked_sub(1)? / 2, values.len() / 2);
    let mut nth = |index| *values.select_nth_unstable_by(index, f64::total_cmp).1;
    Some(f64::midpoint(nth(lower), nth(upper)))
}
