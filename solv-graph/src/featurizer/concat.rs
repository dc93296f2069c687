use super::{Block, Features, Featurizer};
use crate::{Error, Molecule, Result};

/// Several featurizers side by side.
///
/// A molecule fails if any part fails on it, and is in the domain if it is in every part's.
pub struct Concat {
    parts: Vec<Box<dyn Featurizer>>,
}

impl Concat {
    /// Joins the columns of `parts`, in order. See also [`Featurizer::concat`].
    pub fn new(parts: Vec<Box<dyn Featurizer>>) -> Self {
        Self { parts }
    }
}

impl Featurizer for Concat {
    fn identity(&self) -> String {
        self.parts.iter().map(|part| part.identity()).collect::<Vec<_>>().join(" + ")
    }

    fn blocks(&self) -> Vec<Block> {
        self.parts.iter().flat_map(|part| part.blocks()).collect()
    }

    fn featurize(&self, molecules: &[Molecule]) -> Vec<Result<Features>> {
        let mut batches: Vec<_> = (self.parts.iter())
            .map(|part| (part, part.width(), part.featurize(molecules).into_iter()))
            .collect();
        let width = self.width();
        let mut join_next_rows = || {
            // Every part advances before any error returns, or later rows would slip.
            let rows: Vec<_> = (batches.iter_mut())
                .map(|(part, width, rows)| checked(part.as_ref(), *width, rows.next()))
                .collect();
            let (mut values, mut in_domain) = (Vec::with_capacity(width), true);
            for row in rows {
                let row = row?;
                values.extend(&row.values);
                in_domain &= row.in_domain;
            }
            Ok(Features { values: values.into(), in_domain })
        };
        molecules.iter().map(|_| join_next_rows()).collect()
    }
}

fn checked(part: &dyn Featurizer, width: usize, row: Option<Result<Features>>) -> Result<Features> {
    let reason = match row.transpose()? {
        Some(row) if row.values.len() == width => return Ok(row),
        Some(row) => format!("it declares {width} columns and gave {}", row.values.len()),
        None => "it gave fewer rows than molecules".into(),
    };
    Err(Error::Featurizer { featurizer: part.identity(), reason })
}
