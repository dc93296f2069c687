//! What must change nothing: rotation, translation, atom order, batch and threads.

use std::sync::LazyLock;

use nalgebra::{Isometry3, Vector3};
use ndarray::Axis;
use proptest::prelude::*;
use solv_dimenet::{AtomEmbedding, Model, Pooling};
use solv_graph::{Geometry, Molecule, RadiusGraph};

use crate::common::*;

const TOLERANCE: f64 = 2e-5;

static MODELS: LazyLock<[Model; 2]> = LazyLock::new(|| NETS.map(small_model));

/// The fixtures' molecules, and squalane, whose atoms have more neighbours than PyG keeps.
static GEOMETRIES: LazyLock<Vec<Geometry>> = LazyLock::new(|| {
    let squalane = Molecule::from_smiles("CC(C)CCCC(C)CCCC(C)CCCCC(C)CCCC(C)CCCC(C)C").unwrap();
    let mut geometries = molecules().1;
    geometries.push(squalane.geometry().unwrap());
    geometries
});

fn alone(model: &Model, geometry: &Geometry) -> AtomEmbedding {
    model.embed_atoms(&[geometry]).remove(0).unwrap()
}

fn any_geometry() -> impl Strategy<Value = Geometry> {
    prop::sample::select(GEOMETRIES.clone())
}

fn with_atom_order(geometry: Geometry) -> impl Strategy<Value = (Geometry, Vec<usize>)> {
    let order = Just(Vec::from_iter(0..geometry.num_atoms())).prop_shuffle();
    (Just(geometry), order)
}

fn assert_order_is_irrelevant(geometry: &Geometry, order: &[usize]) {
    let numbers = order.iter().map(|&atom| geometry.atomic_numbers()[atom]).collect();
    let shuffled =
        Geometry::new(numbers, order.iter().map(|&atom| geometry.positions()[atom])).unwrap();
    for model in &*MODELS {
        let expected = alone(model, geometry).features.select(Axis(1), order);
        assert!(relative_error(&alone(model, &shuffled).features, &expected) < TOLERANCE);
    }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn rotation_and_translation(
        geometry in any_geometry(),
        shift in prop::array::uniform3(-1000.0..1000.0),
        turn in prop::array::uniform3(-3.0..3.0),
    ) {
        let motion = Isometry3::new(Vector3::from(shift), Vector3::from(turn));
        let positions = geometry.positions().iter().map(|position| motion * position);
        let moved = Geometry::new(geometry.atomic_numbers().to_vec(), positions).unwrap();
        for model in &*MODELS {
            let error = relative_error(&alone(model, &moved).features, &alone(model, &geometry).features);
            prop_assert!(error < TOLERANCE, "{error}");
        }
    }

    #[test]
    fn atom_order((geometry, order) in any_geometry().prop_flat_map(with_atom_order)) {
        assert_order_is_irrelevant(&geometry, &order);
    }

    #[test]
    fn batch_composition(batch in prop::collection::vec(any_geometry(), 0..12)) {
        for model in &*MODELS {
            let together = model.embed_atoms(&batch);
            prop_assert_eq!(together.len(), batch.len());
            for (found, geometry) in together.into_iter().zip(&batch) {
                let error = relative_error(&found.unwrap().features, &alone(model, geometry).features);
                prop_assert!(error < TOLERANCE, "{error}");
            }
        }
    }
}

#[test]
fn atom_order_past_the_neighbour_cap_of_pyg() {
    let squalane = GEOMETRIES.last().unwrap();
    let graph = RadiusGraph::new(squalane, 5.0).unwrap();
    assert!((0..graph.num_atoms()).any(|atom| graph.incoming(atom).len() > 32));
    assert_order_is_irrelevant(squalane, &Vec::from_iter((0..squalane.num_atoms()).rev()));
}

#[test]
fn thread_count() {
    let batch: Vec<&Geometry> = GEOMETRIES.iter().cycle().take(70).collect();
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let embeddings = pool.install(|| MODELS[1].embed(&batch, Pooling::Max));
        embeddings.into_iter().map(Result::unwrap).collect::<Vec<_>>()
    });
    assert_eq!(one, three);
}

#[test]
fn an_atom_beyond_the_cutoff_adds_only_its_own_share() {
    let (water, argon) = (molecule("water"), molecule("argon"));
    let positions = water.positions().iter().copied().chain([[9.0, 0.0, 0.0].into()]);
    let both = Geometry::new(vec![8, 1, 1, 18], positions).unwrap();
    for model in &*MODELS {
        let totals: Vec<_> =
            model.predict(&[&water, &argon, &both]).into_iter().map(Result::unwrap).collect();
        assert!(relative_error(&totals[2], &(&totals[0] + &totals[1])) < TOLERANCE);
    }
}
