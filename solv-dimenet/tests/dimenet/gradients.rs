//! The kernels' gradients against the plain operations', and those against finite differences.

use ndarray::Array1;
use proptest::prelude::*;
use solv_dimenet::burn::module::{Module, ModuleMapper, ModuleVisitor, Param};
use solv_dimenet::burn::optim::GradientsParams;
use solv_dimenet::burn::tensor::{Device, Tensor};
use solv_dimenet::{Net, NetConfig, Variant};
use solv_graph::Geometry;

use crate::common::*;

fn loss(net: &Net, batch: &solv_dimenet::Batch) -> Tensor<1> {
    net.predict(batch).square().sum()
}

fn gradients(net: &Net, geometries: &[Geometry]) -> GradientsParams {
    net.gradients(geometries, |net, batch, _| loss(net, batch)).unwrap().1
}

/// Each parameter's gradient, in the net's order.
fn listed(net: &Net, gradients: &GradientsParams) -> Vec<Array1<f64>> {
    struct List<'a>(&'a GradientsParams, Vec<Array1<f64>>);
    impl ModuleVisitor for List<'_> {
        fn visit_float<const D: usize>(&mut self, parameter: &Param<Tensor<D>>) {
            let gradient = self.0.get::<D>(parameter.id).expect("every parameter has a gradient");
            self.1.push(gradient.into_data().iter().collect());
        }
    }
    let mut list = List(gradients, Vec::new());
    net.visit(&mut list);
    list.1
}

fn assert_close(net: &Net, found: &GradientsParams, expected: &GradientsParams) {
    for (index, (found, expected)) in
        listed(net, found).iter().zip(listed(net, expected)).enumerate()
    {
        let error = relative_error(found, &expected);
        assert!(error < 2e-4, "parameter {index} is off by {error}");
    }
}

/// In f32 the net runs the kernels, and in f64 the plain operations.
fn assert_kernels_match_plain(net: &Net, geometries: &[Geometry]) {
    assert_close(net, &gradients(net, geometries), &gradients(&net.clone().into_f64(), geometries));
}

#[test]
fn kernels_match_plain_operations_on_the_fixtures() {
    for net in NETS {
        assert_kernels_match_plain(small_model(net).net(), &molecules().1);
    }
}

#[test]
fn degenerate_molecules_have_finite_and_right_gradients() {
    let along_x = [[0.0, 0.0, 0.0], [1.55, 0.0, 0.0], [-1.55, 0.0, 0.0]];
    let carbon_disulfide = Geometry::new(vec![6, 16, 16], along_x).unwrap();
    let far_apart = Geometry::new(vec![18, 18], [[0.0; 3], [9.0; 3]]).unwrap();
    for geometry in [carbon_disulfide, molecule("hydrogen_chloride"), molecule("argon"), far_apart]
    {
        for net in NETS {
            assert_kernels_match_plain(small_model(net).net(), std::slice::from_ref(&geometry));
        }
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    /// Odd widths leave remainders in every vector loop.
    #[test]
    fn kernels_match_plain_operations_at_any_size(
        is_plus_plus: bool,
        (hidden, narrow, basis) in (2..45_usize, 1..45_usize, 1..10_usize),
        (spherical, radial, outputs) in (1..9_usize, 1..8_usize, 1..4_usize),
        seed: u64,
    ) {
        let mut config = NetConfig::dimenet()
            .with_hidden_channels(hidden)
            .with_num_blocks(1)
            .with_num_spherical(spherical)
            .with_num_radial(radial)
            .with_out_channels(outputs);
        config.variant = match is_plus_plus {
            true => Variant::DimeNetPlusPlus { int_emb_size: narrow, basis_emb_size: basis, out_emb_channels: 9 },
            false => Variant::DimeNet { num_bilinear: basis },
        };
        let net = Net::new(config, seed, &Device::flex()).unwrap();
        assert_kernels_match_plain(&net, &["dmf", "argon", "water"].map(molecule));
    }
}

pub fn assert_matches_finite_differences(
    net: &Net,
    gradients: &GradientsParams,
    loss: impl Fn(&Net) -> f64,
) {
    /// Moves one parameter along its gradient.
    struct Nudge<'a> {
        gradients: &'a GradientsParams,
        countdown: isize,
        step: f64,
    }
    impl ModuleMapper for Nudge<'_> {
        fn map_float<const D: usize>(&mut self, parameter: Param<Tensor<D>>) -> Param<Tensor<D>> {
            self.countdown -= 1;
            let step = if self.countdown == -1 { self.step } else { 0.0 };
            let gradient = self.gradients.get::<D>(parameter.id).unwrap();
            parameter.map(|value| value + gradient * step)
        }
    }
    for (countdown, gradient) in (0..).zip(listed(net, gradients)) {
        let norm = gradient.dot(&gradient).sqrt();
        let [up, down] = [1e-5 / norm, -1e-5 / norm]
            .map(|step| loss(&net.clone().map(&mut Nudge { gradients, countdown, step })));
        approx::assert_relative_eq!((up - down) / 2e-5, norm, max_relative = 1e-5);
    }
}

#[test]
fn plain_operations_match_finite_differences() {
    let geometries = [molecule("methane")];
    for name in NETS {
        let net = small_model(name).net().clone().into_f64();
        let (batch, gradients) = (net.batch(&geometries).unwrap(), gradients(&net, &geometries));
        assert_matches_finite_differences(&net, &gradients, |net| loss(net, &batch).into_scalar());
    }
}

#[test]
fn parallel_batches_add_up_to_one_large_batch() {
    let geometries: Vec<Geometry> = molecules().1.into_iter().cycle().take(65).collect();
    let net = small_model("dimenet_pp").net().clone().train();
    let whole = loss(&net, &net.batch(&geometries).unwrap());
    let (value, in_parts) = net
        .gradients(&geometries, |net, batch, part| {
            assert!(part.len() < geometries.len() && part.len() == batch.atom_ranges().len());
            loss(net, batch)
        })
        .unwrap();
    assert_close(&net, &in_parts, &GradientsParams::from_grads(whole.backward(), &net));
    approx::assert_relative_eq!(value, whole.into_scalar(), max_relative = 1e-5);
}

#[test]
fn gradient_checkpointing_changes_nothing() {
    let (config, geometries) = (*small_model("dimenet_pp").net().config(), [molecule("dmf")]);
    let net = Net::new(config, 1, &Device::flex().autodiff().gradient_checkpointing()).unwrap();
    let found = loss(&net, &net.batch(&geometries).unwrap()).backward();
    assert_close(&net, &GradientsParams::from_grads(found, &net), &gradients(&net, &geometries));
}
