//! The sum over triplets, without a tensor of triplets × channels.
//!
//! The spherical basis of k→j→i is a product: `radial[kj, l, n] · angular[kji, l]`. All but its
//! last factor belong to the edge k→j, so each edge first gets one *term* for each degree l:
//!
//! ```text
//! filter[kj, l] = Σ_n radial[kj, l, n] · weight[l, n]
//! term[kj, l]   = filter[kj, l] coupled with message[kj]
//! output[ji]    = Σ_k Σ_l angular[kji, l] · term[kj, l]
//! ```
//!
//! The last line is one small matrix product for each atom j, whose terms never leave the cache.

use std::ops::Range;
use std::sync::Arc;

use burn::backend::flex::FlexTensor;
use burn::tensor::{IndexingUpdateOp, Int, Tensor, TensorData};

use super::panels::{Panels, Scratch};
use super::product::{Product, Rows, rows};
use super::simd::{kernel, mul_add, scale};
use super::{Operation, matrix, width};
use crate::basis::SphericalBasis;

/// How an edge's filter acts on its message.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Coupling {
    /// Channel by channel, as in DimeNet++.
    Gate,
    /// The message is a matrix with a row for each channel of the filter, which mixes those rows.
    /// That is DimeNet's bilinear layer, once its weight has been applied to each edge.
    Mix,
}

/// For each edge j→i, the sum over edges k→j of their message, coupled with the spherical basis
/// times a weight. The inputs are `[messages, weight]`, with a row of weight per basis function.
#[derive(Debug, Clone)]
pub(crate) struct TripletSum {
    pub basis: Arc<SphericalBasis>,
    pub coupling: Coupling,
}

/// The inputs of a kernel, with the widths of their rows.
struct Operands<'a> {
    basis: &'a SphericalBasis,
    messages: &'a [f32],
    weight: &'a [f32],
    message_width: usize,
    filter_width: usize,
    output_width: usize,
}

impl TripletSum {
    fn output_width(&self, message_width: usize, filter_width: usize) -> usize {
        match self.coupling {
            Coupling::Gate => message_width,
            Coupling::Mix => message_width / filter_width,
        }
    }

    fn operands<'a>(&'a self, [messages, weight]: &'a [FlexTensor; 2]) -> Operands<'a> {
        Operands {
            basis: &self.basis,
            messages: messages.storage(),
            weight: weight.storage(),
            message_width: width(messages),
            filter_width: width(weight),
            output_width: self.output_width(width(messages), width(weight)),
        }
    }
}

impl Operation<2> for TripletSum {
    fn plain(&self, [messages, weight]: [Tensor<2>; 2]) -> Tensor<2> {
        let (basis, device) = (&*self.basis, messages.device());
        let options = (&device, messages.dtype());
        let (mut kj, mut ji) = (Vec::new(), Vec::new());
        for star in basis.stars() {
            for &outgoing in star.outgoing {
                kj.extend(star.incoming.clone().map(|edge| edge as i32));
                ji.resize(kj.len(), outgoing as i32);
            }
        }
        let (edges, triplets, degrees) = (basis.num_edges(), kj.len(), basis.num_degrees);
        let [kj, ji] = [kj, ji].map(|edges| Tensor::<1, Int>::from_data(&edges[..], &device));
        let factor = |values: &[f32], shape: [usize; 3]| {
            Tensor::<3>::from_data(TensorData::new(values.to_vec(), shape), options)
        };
        let radial = factor(&basis.radial, [edges, degrees, basis.num_radial]);
        let spherical =
            radial.select(0, kj.clone()) * factor(&basis.angular, [triplets, degrees, 1]);
        let filters = spherical.flatten::<2>(1, 2).matmul(weight);

        let filter_width = filters.dims()[1];
        let output_width = self.output_width(messages.dims()[1], filter_width);
        let terms = match self.coupling {
            Coupling::Gate => filters * messages.select(0, kj),
            Coupling::Mix => {
                let rows = messages.select(0, kj).reshape([triplets, filter_width, output_width]);
                filters.unsqueeze_dim::<3>(1).matmul(rows).squeeze_dim(1)
            }
        };
        Tensor::zeros([edges, output_width], options).select_assign(
            0,
            ji,
            terms,
            IndexingUpdateOp::Add,
        )
    }

    fn forward(&self, inputs: &[FlexTensor; 2], _: Option<&mut Vec<f32>>) -> FlexTensor {
        let operands = self.operands(inputs);
        let Operands { basis, message_width, filter_width, output_width: width, .. } = operands;
        let degrees = basis.num_degrees;
        let mut output = vec![0.0; basis.num_edges() * width];
        let [mut filters, mut terms, mut sums]: [Scratch; 3] = Default::default();
        for star in basis.stars() {
            let (neighbours, pairs) = (star.incoming.len(), star.incoming.len() * degrees);
            let filters = operands.filters(&star.incoming, &mut filters);
            let messages = operands.messages(&star.incoming).chunks_exact(message_width);
            let edges = filters.chunks_exact_mut(degrees * filter_width).zip(messages);
            let terms = match self.coupling {
                Coupling::Gate => {
                    edges.for_each(|(filter, message)| scale(filter, message));
                    filters
                }
                Coupling::Mix => {
                    let (terms, mix) =
                        (terms.take(pairs * width), Product::new(degrees, filter_width, width));
                    for ((filter, message), term) in
                        edges.zip(terms.chunks_exact_mut(degrees * width))
                    {
                        mix.run(
                            rows(term, width),
                            rows(filter, filter_width),
                            rows(message, width),
                        );
                    }
                    terms
                }
            };
            let (sums, sum) =
                (sums.take(neighbours * width), Product::new(neighbours, pairs, width));
            sum.run(rows(sums, width), rows(star.angular, pairs), rows(terms, width));
            for (&edge, sum) in star.outgoing.iter().zip(sums.chunks_exact(width)) {
                output[edge * width..][..width].copy_from_slice(sum);
            }
        }
        matrix(output, width)
    }

    fn backward(
        &self,
        inputs: &[FlexTensor; 2],
        _: &[f32],
        gradient: FlexTensor,
    ) -> [FlexTensor; 2] {
        let operands = self.operands(inputs);
        let Operands { basis, message_width, filter_width, output_width: width, .. } = operands;
        let (degrees, of_output) = (basis.num_degrees, gradient.storage::<f32>());
        let mut of_messages = vec![0.0; operands.messages.len()];
        let mut of_weight = vec![0.0; operands.weight.len()];
        let [mut filters, mut of_sums, mut of_terms, mut panels]: [Scratch; 4] = Default::default();
        for star in basis.stars() {
            let (neighbours, pairs) = (star.incoming.len(), star.incoming.len() * degrees);
            let of_sums = of_sums.take(neighbours * width);
            for (&edge, of_sum) in star.outgoing.iter().zip(of_sums.chunks_exact_mut(width)) {
                of_sum.copy_from_slice(&of_output[edge * width..][..width]);
            }
            let of_terms = of_terms.take(pairs * width);
            let spread = Product::new(pairs, neighbours, width).left_transposed();
            spread.run(rows(of_terms, width), rows(star.angular, pairs), rows(of_sums, width));

            // Each filter is overwritten with its own gradient.
            let filters = operands.filters(&star.incoming, &mut filters);
            let edges = filters.chunks_exact_mut(degrees * filter_width).zip(star.incoming.clone());
            for ((filter, edge), of_term) in edges.zip(of_terms.chunks_exact(degrees * width)) {
                let message = operands.messages(&(edge..edge + 1));
                let of_message = &mut of_messages[edge * message_width..][..message_width];
                match self.coupling {
                    Coupling::Gate => differentiate_gate(filter, of_message, message, of_term),
                    Coupling::Mix => {
                        let unmix = Product::new(filter_width, degrees, width).left_transposed();
                        unmix.run(
                            rows(of_message, width),
                            rows(filter, filter_width),
                            rows(of_term, width),
                        );
                        Panels::transposed(message, width, &mut panels)
                            .multiply(filter, of_term, None);
                    }
                }
            }
            operands.add_weight_gradient(&mut of_weight, &star.incoming, filters);
        }
        [matrix(of_messages, message_width), matrix(of_weight, filter_width)]
    }
}

impl Operands<'_> {
    fn messages(&self, edges: &Range<usize>) -> &[f32] {
        &self.messages[edges.start * self.message_width..edges.end * self.message_width]
    }

    /// `[edge, radial function]`, from the first of `edges` on.
    fn radial(&self, edges: &Range<usize>, degree: usize) -> Rows<&[f32]> {
        let SphericalBasis { radial, num_degrees, num_radial, .. } = self.basis;
        rows(&radial[(edges.start * num_degrees + degree) * num_radial..], num_degrees * num_radial)
    }

    /// `[edge, degree, channel]`
    fn filters<'a>(&self, edges: &Range<usize>, scratch: &'a mut Scratch) -> &'a mut [f32] {
        let (basis, width) = (self.basis, self.filter_width);
        let stride = basis.num_degrees * width;
        let filters = scratch.take(edges.len() * stride);
        let product = Product::new(edges.len(), basis.num_radial, width);
        for (degree, weight) in self.weight.chunks_exact(basis.num_radial * width).enumerate() {
            let output = rows(&mut filters[degree * width..], stride);
            product.run(output, self.radial(edges, degree), rows(weight, width));
        }
        filters
    }

    fn add_weight_gradient(&self, of_weight: &mut [f32], edges: &Range<usize>, of_filters: &[f32]) {
        let (basis, width) = (self.basis, self.filter_width);
        let product =
            Product::new(basis.num_radial, edges.len(), width).left_transposed().accumulating();
        for (degree, of_weight) in of_weight.chunks_exact_mut(basis.num_radial * width).enumerate()
        {
            let of_filters = rows(&of_filters[degree * width..], basis.num_degrees * width);
            product.run(rows(of_weight, width), self.radial(edges, degree), of_filters);
        }
    }
}

kernel! {
    /// Adds to the gradient of one edge's message, and replaces its filter with that one's.
    fn differentiate_gate(
        simd, filter: &'a mut [f32], of_message: &'a mut [f32], message: &'a [f32], of_term: &'a [f32],
    ) {
        let width = message.len();
        for (filter, of_term) in filter.chunks_exact_mut(width).zip(of_term.chunks_exact(width)) {
            let channels = filter.iter_mut().zip(of_term).zip(of_message.iter_mut()).zip(message);
            for (((filter, &of_term), of_message), message) in channels {
                *of_message = mul_add(simd, of_term, *filter, *of_message);
                *filter = of_term * message;
            }
        }
    }
}
