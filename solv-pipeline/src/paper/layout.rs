//! Which feature columns play which part in the paper's method.

use std::ops::Range;

use ndarray::{ArrayView1, ArrayView2, s};
use solv_graph::Block;

use super::{Selection, check_count, ensure};
use crate::Result;

const OUTPUTS: &str = "dimenet_outputs";
const BLOCK_SUMS: &str = "dimenet_block_sums";
const FEATURES: &str = "dimenet_features";

pub(super) struct Layout {
    /// The number of the net's outputs; zero if there is no net.
    pub outputs: usize,
    /// `[output block, output]`
    block_sums: Range<usize>,
    descriptors: Vec<Range<usize>>,
}

impl Layout {
    pub fn new(blocks: &[Block], width: usize, net_outputs: Option<usize>) -> Result<Self> {
        let declared = blocks.iter().map(|block| block.width).fold(0, usize::saturating_add);
        check_count("feature columns, as the blocks declare", declared, width)?;
        let (mut layout, mut end) = (Self { outputs: 0, block_sums: 0..0, descriptors: vec![] }, 0);
        for block in blocks {
            let columns = end..end + block.width;
            end = columns.end;
            match block.name.as_str() {
                OUTPUTS | FEATURES => {}
                BLOCK_SUMS => {
                    ensure(layout.block_sums.is_empty(), || "the features hold two nets".into())?;
                    layout.block_sums = columns;
                }
                _ => layout.descriptors.push(columns),
            }
        }
        let sums = layout.block_sums.len();
        if sums > 0 {
            layout.outputs = net_outputs.unwrap_or_else(|| count_outputs(blocks, sums));
            ensure(sums.is_multiple_of(layout.outputs), || {
                format!("{sums} block sums cannot come from {} outputs", layout.outputs)
            })?;
        }
        Ok(layout)
    }

    /// The paper's vector for one output: the sum over atoms of each output block's contribution.
    pub fn block_sums(&self, output: usize) -> impl Iterator<Item = usize> + use<> {
        self.block_sums.clone().skip(output).step_by(self.outputs)
    }

    /// Selects within each block, so that a wide one cannot crowd out the others.
    pub fn select_descriptors(
        &self,
        selection: &Selection,
        features: ArrayView2<f64>,
        labels: ArrayView1<f64>,
    ) -> Result<Vec<usize>> {
        let mut kept = Vec::new();
        for block in &self.descriptors {
            let chosen = selection.select(features.slice(s![.., block.clone()]), labels)?;
            kept.extend(chosen.into_iter().map(|column| block.start + column));
        }
        Ok(kept)
    }
}

/// The most outputs that agree with the widths of the net's three blocks. A per-atom output has
/// three columns of [`OUTPUTS`], and each output block has an equal share of the other two.
fn count_outputs(blocks: &[Block], sums: usize) -> usize {
    let width = |name| blocks.iter().find(|block| block.name == name).map_or(0, |b| b.width);
    let agrees = |&outputs: &usize| {
        (width(OUTPUTS) - outputs).is_multiple_of(2)
            && sums.is_multiple_of(outputs)
            && width(FEATURES).is_multiple_of(sums / outputs)
    };
    (1..=width(OUTPUTS)).rfind(agrees).unwrap_or(1)
}
