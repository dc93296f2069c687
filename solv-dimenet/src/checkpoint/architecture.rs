//! Reading a net's sizes from the shapes of its tensors.

use crate::net::StateDict;
use crate::{Error, NetConfig, Result, Variant};

/// Looks at as few tensors as it can. Filling the net then checks every one.
pub(super) fn infer(tensors: &StateDict) -> Result<NetConfig> {
    let size = |name: &str, axis: usize| match tensors.get(name) {
        Some(tensor) => Ok(tensor.shape().get(axis).copied().unwrap_or(1)),
        None => Err(Error::MissingTensor { name: name.to_owned() }),
    };
    let any_under = |prefix: &str| tensors.keys().any(|name| name.starts_with(prefix));
    let count = |list: &str| (0..).take_while(|n| any_under(&format!("{list}.{n}."))).count();

    let hidden_channels = size("emb.emb.weight", 1)?;
    let num_radial = size("rbf.freq", 0)?;
    let (published, variant, basis_functions) = if any_under("interaction_blocks.0.lin_sbf1.") {
        let variant = Variant::DimeNetPlusPlus {
            int_emb_size: size("interaction_blocks.0.lin_down.weight", 0)?,
            basis_emb_size: size("interaction_blocks.0.lin_sbf1.weight", 0)?,
            out_emb_channels: size("output_blocks.0.lin_up.weight", 0)?,
        };
        (NetConfig::dimenet_pp(), variant, size("interaction_blocks.0.lin_sbf1.weight", 1)?)
    } else if any_under("interaction_blocks.0.lin_sbf2.") {
        return Err(Error::MissingTensor { name: "interaction_blocks.0.lin_sbf1.weight".into() });
    } else {
        let projection = "interaction_blocks.0.lin_sbf.weight";
        let variant = Variant::DimeNet { num_bilinear: size(projection, 0)? };
        (NetConfig::dimenet(), variant, size(projection, 1)?)
    };
    Ok(NetConfig {
        variant,
        hidden_channels,
        out_channels: size("output_blocks.0.lin.weight", 0)?,
        num_blocks: count("interaction_blocks"),
        num_spherical: basis_functions / num_radial.max(1),
        num_radial,
        num_before_skip: count("interaction_blocks.0.layers_before_skip"),
        num_after_skip: count("interaction_blocks.0.layers_after_skip"),
        num_output_layers: count("output_blocks.0.lins"),
        ..published
    })
}

/// PyG 2.1 to 2.4 gave DimeNet++ the angle of DimeNet. They also built `num_before_skip` layers
/// after the skip, which is the only trace that they leave in a state dict.
pub(super) fn may_be_from_old_pyg(config: &NetConfig) -> bool {
    matches!(config.variant, Variant::DimeNetPlusPlus { .. })
        && config.num_after_skip == config.num_before_skip
}
