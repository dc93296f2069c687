//! Predicting values that are known, in order to score an imputer.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;

use crate::error::{check, check_count};
use crate::{Error, Impute, Record, Result};

/// What an imputer is told of a record, besides its structure. It never sees the value in question.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Context {
    /// Nothing.
    Structure,
    /// The protocol of the paper's Table 2: the values that come earlier in a random order, with
    /// the predictions averaged over the orders.
    EarlierValues {
        /// The number of orders, up to 1,000; the paper has 50.
        orders: usize,
        /// Decides the orders.
        seed: u64,
    },
    /// Every other value.
    AllOthers,
}

/// A known value and its prediction.
#[derive(Debug, Clone, PartialEq)]
pub struct HeldOut {
    /// The index of its record.
    pub record: usize,
    /// The name of its property.
    pub property: String,
    /// The known value.
    pub measured: f64,
    /// The prediction.
    pub predicted: f64,
    /// The prediction's standard deviation.
    pub sd: f64,
}

impl HeldOut {
    /// The prediction less the known value.
    pub fn error(&self) -> f64 {
        self.predicted - self.measured
    }
}

/// Predicts every value of `records` that `imputer` knows the property of, with that value hidden.
///
/// # Errors
/// If a record cannot be imputed, or the number of orders is out of range.
pub fn held_out_predictions(
    imputer: &dyn Impute,
    records: &[Record],
    context: Context,
) -> Result<Vec<HeldOut>> {
    if let Context::EarlierValues { orders, .. } = context {
        check((1..=1000).contains(&orders), "orders", "1 to 1000", orders)?;
    }
    let of_record = |(index, record): (usize, &Record)| {
        predict_each_value(imputer, record, index, context).map_err(|e| e.at("record", index))
    };
    let by_record: Vec<_> = records.par_iter().enumerate().map(of_record).collect();
    Ok(by_record.into_iter().collect::<Result<Vec<_>>>()?.concat())
}

fn predict_each_value(
    imputer: &dyn Impute,
    record: &Record,
    index: usize,
    context: Context,
) -> Result<Vec<HeldOut>> {
    let properties = imputer.properties();
    let names = record.values.keys().map(String::as_str);
    let names: Vec<_> = names.filter(|name| properties.contains(name)).collect();
    let contexts = context.for_each_of(&names, index);

    // Orders often share a beginning, which is asked about once.
    let distinct = BTreeSet::from_iter(contexts.values().flatten());
    let queries: Vec<_> = distinct.iter().map(|given| record.restricted_to(given)).collect();
    let answers = imputer.impute(&queries).into_iter().collect::<Result<Vec<_>>>()?;
    check_count("the number of an imputer's answers", queries.len(), answers.len())?;
    let answers = BTreeMap::from_iter(distinct.into_iter().zip(answers));

    let held_out = |(&name, contexts): (&&str, &Vec<Vec<&str>>)| {
        let (mut predicted, mut sd) = (0.0, 0.0);
        for given in contexts {
            let estimate = answers[given].get(name);
            let estimate = estimate.ok_or_else(|| Error::unknown("property", name, &properties))?;
            predicted += estimate.value / contexts.len() as f64;
            sd += estimate.sd / contexts.len() as f64;
        }
        let measured = record.values[name];
        Ok(HeldOut { record: index, property: name.into(), measured, predicted, sd })
    };
    contexts.iter().map(held_out).collect()
}

impl Context {
    /// For each of a record's properties, the sorted lists of those that it is predicted from.
    fn for_each_of<'a>(
        self,
        names: &[&'a str],
        record: usize,
    ) -> BTreeMap<&'a str, Vec<Vec<&'a str>>> {
        let others = |name| names.iter().copied().filter(|&other| other != name).collect();
        match self {
            Self::Structure => names.iter().map(|&name| (name, vec![Vec::new()])).collect(),
            Self::AllOthers => names.iter().map(|&name| (name, vec![others(name)])).collect(),
            Self::EarlierValues { orders, seed } => {
                let mut rng = fastrand::Rng::with_seed(seed.rotate_left(32) ^ record as u64);
                let (mut order, mut contexts) = (names.to_vec(), BTreeMap::<_, Vec<_>>::new());
                for _ in 0..orders {
                    rng.shuffle(&mut order);
                    for (position, &name) in order.iter().enumerate() {
                        let mut earlier = order[..position].to_vec();
                        earlier.sort_unstable();
                        contexts.entry(name).or_default().push(earlier);
                    }
                }
                contexts
            }
        }
    }
}
