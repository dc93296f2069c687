//! Heads that are fitted one after another, each on the predictions of those before it.
//!
//! A head learns from its sources' fitted values, which are near their labels. So it learns how the
//! properties truly relate, and that carries a large set's knowledge over to a small one.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use super::Study;
use crate::feature_row::FeatureRow;
use crate::model::{Case, Head, Lesson, Method};
use crate::{Dataset, Result};

/// One head's signal for each molecule that a later head trains on, by its place in the study.
type Signals = HashMap<usize, f64>;

pub(super) struct Chain {
    pub heads: Vec<Head>,
    /// The study's table behind each head.
    pub tables: Vec<usize>,
    fitted: Vec<Signals>,
    /// What those would be had no head a label of that molecule.
    unseen: Vec<Signals>,
}

impl Chain {
    /// Fits the `wanted` tables and those that inform them, from the most molecules to the fewest,
    /// to the molecules whose places `trains` accepts.
    pub fn fit(
        study: &Study,
        wanted: &[usize],
        trains: &dyn Fn(usize) -> bool,
        stage: &str,
    ) -> Result<Self> {
        let rows = |table: usize| study.tables[table].rows.iter().filter(|row| trains(row.0));
        let mut order: Vec<_> = (0..study.tables.len()).collect();
        order.sort_by_cached_key(|&t| (Reverse(rows(t).count()), &study.tables[t].target.id));
        let needed = (0..order.len()).filter(|&turn| {
            let mut takers = order[turn..].iter().filter(|later| wanted.contains(later));
            takers.any(|&taker| taker == order[turn] || informs(study, order[turn], taker))
        });
        let tables: Vec<_> = needed.map(|turn| order[turn]).collect();

        let mut chain = Self { heads: vec![], tables: vec![], fitted: vec![], unseen: vec![] };
        for (turn, &table) in tables.iter().enumerate() {
            let takers = tables[turn + 1..].iter().filter(|&&later| informs(study, table, later));
            let asked = takers.flat_map(|&taker| rows(taker)).map(|row| row.0).collect();
            let rows = rows(table).map(|(place, labels)| (*place, labels.as_slice()));
            chain.push(study, table, rows.collect(), asked, stage)?;
        }
        Ok(chain)
    }

    /// Fits one more head to `rows`, and works out its signals for the molecules `asked` about.
    fn push(
        &mut self,
        study: &Study,
        table: usize,
        rows: Vec<(usize, &[f64])>,
        asked: BTreeSet<usize>,
        stage: &str,
    ) -> Result<()> {
        let (pipeline, target) = (study.pipeline, study.tables[table].target);
        Dataset::check_size(target, rows.len())?;
        let (places, labels): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
        let sources =
            (0..self.heads.len()).filter(|&head| informs(study, self.tables[head], table));
        let sources: Vec<_> = sources.collect();
        let cases = |places: &[usize], signals: &[Signals]| -> Vec<Case> {
            let case = |&place: &usize| Case {
                molecule: study.molecules[place],
                features: &study.features[place],
                related: FeatureRow::new(sources.iter().map(|&head| signals[head][&place]), true),
            };
            places.iter().map(case).collect()
        };
        let lesson = Lesson {
            target,
            sources: sources.clone(),
            cases: cases(&places, &self.fitted),
            unseen: cases(&places, &self.unseen),
            labels,
        };
        let stage = format!("{stage} {}", target.id);
        let report = |done, total| pipeline.report(&stage, done, total);
        let (head, left_out) =
            Head::fit(&lesson, &pipeline.featurizer.blocks(), &pipeline.method, &report)?;

        let read = |places: Vec<usize>, signals: &[Signals]| -> Result<Signals> {
            let readings = head.read(&cases(&places, signals))?;
            Ok(places.into_iter().zip(readings.iter().map(|reading| reading.signal)).collect())
        };
        let fitted = read(asked.iter().copied().collect(), &self.fitted)?;
        let mut unseen: Signals = places.into_iter().zip(left_out).collect();
        let unlabelled = asked.into_iter().filter(|place| !unseen.contains_key(place)).collect();
        unseen.extend(read(unlabelled, &self.unseen)?);

        self.heads.push(head);
        self.tables.push(table);
        self.fitted.push(fitted);
        self.unseen.push(unseen);
        Ok(())
    }
}

fn informs(study: &Study, source: usize, taker: usize) -> bool {
    matches!(study.pipeline.method, Method::Default(_))
        && study.tables[source].target.is_related_to(study.tables[taker].target)
}
