//! The model that a run starts from.

use burn::tensor::Device;
use ndarray::Axis;

use super::{Dataset, Objective};
use crate::net::is_last_layer;
use crate::{Model, ModelCard, Net, NetConfig, Output, Result};

/// Shrinks a new output's last layers, so that it starts near its offsets. Zero would not do: the
/// length of a dipole has no slope there.
const NEW_OUTPUT_GAIN: f32 = 0.01;

#[derive(Debug, Clone)]
pub(super) enum Start {
    Random(NetConfig),
    Trained(Box<Model>),
}

impl Start {
    /// A model with one output for each target, and the loss that reads those outputs.
    pub fn prepare(&self, training: &Dataset, seed: u64) -> Result<(Model, Objective)> {
        let mut objective = Objective::new(training)?;
        let config = match self {
            Self::Random(config) => *config,
            Self::Trained(model) => *model.net().config(),
        };
        let config = config.with_out_channels(objective.outputs.len());
        let mut tensors = Net::new(config, seed, &Device::flex())?.state_dict();
        for (_, tensor) in tensors.iter_mut().filter(|(name, _)| is_last_layer(name)) {
            *tensor *= NEW_OUTPUT_GAIN;
        }
        let (mut elements, mut notice) = (training.elements(), None);

        if let Self::Trained(model) = self {
            let card = model.card();
            let mut kept = Vec::new();
            for (row, output) in objective.outputs.iter_mut().enumerate() {
                if let Some(old_row) = card.outputs.iter().position(|old| is_same(old, output)) {
                    *output = extended(&card.outputs[old_row], card, output);
                    elements.extend(output.offsets.keys());
                    kept.push((row, old_row));
                }
            }
            // Both nets have the same tensors, in order of name.
            for ((name, tensor), old) in tensors.iter_mut().zip(model.net().state_dict().values()) {
                if !is_last_layer(name) {
                    tensor.assign(old);
                    continue;
                }
                for &(row, old_row) in &kept {
                    tensor.index_axis_mut(Axis(0), row).assign(&old.index_axis(Axis(0), old_row));
                }
            }
            notice.clone_from(&card.notice);
        }
        let card =
            ModelCard { outputs: objective.outputs.clone(), elements: Some(elements), notice };
        Ok((Model::new(Net::from_state_dict(config, tensors)?, card)?, objective))
    }
}

fn is_same(old: &Output, new: &Output) -> bool {
    (&old.name, &old.unit, old.readout) == (&new.name, &new.unit, new.readout)
}

/// `old`, which predicts as before, with offsets for the elements that only `fitted` has.
fn extended(old: &Output, card: &ModelCard, fitted: &Output) -> Output {
    let mut offsets = fitted.offsets.clone();
    if old.offsets.is_empty() {
        let elements = fitted.offsets.keys().chain(card.elements.iter().flatten());
        offsets.extend(elements.map(|&element| (element, 0.0)));
    }
    offsets.extend(&old.offsets);
    Output { offsets, ..old.clone() }
}
