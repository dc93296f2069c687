use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use solv_graph::{Descriptors, Geometry, Molecule, RadiusGraph};

use crate::golden::RDKIT;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn radius_graph_equals_brute_force(
        offsets in prop::collection::vec(prop::array::uniform3(0.0..3.0f64), 1..12),
        cutoff in 0.5..6.0f64,
    ) {
        // Spaced along x so that no two atoms coincide.
        let points = offsets.iter().zip(0..).map(|(&[x, y, z], n)| [0.5 * f64::from(n) + x / 20.0, y, z]);
        let geometry = Geometry::new(vec![6; offsets.len()], points).unwrap();
        let graph = RadiusGraph::new(&geometry, cutoff).unwrap();

        let (at, n) = (geometry.positions(), geometry.num_atoms());
        let near = |a: usize, b: usize| a != b && (at[a] - at[b]).norm() < cutoff;
        let ends = |edge: u32| {
            (graph.senders()[edge as usize] as usize, graph.receivers()[edge as usize] as usize)
        };
        let pairs = (0..n).flat_map(|i| (0..n).map(move |j| (j, i)));
        let edges: Vec<_> = pairs.filter(|&(j, i)| near(j, i)).collect();
        prop_assert_eq!(&(0..graph.num_edges() as u32).map(ends).collect::<Vec<_>>(), &edges);
        for (&(j, i), &back) in edges.iter().zip(graph.reverse()) {
            prop_assert_eq!(ends(back), (i, j));
        }

        let paths = edges.iter().flat_map(|&(j, i)| (0..n).map(move |k| ((k, j), (j, i))));
        let expected: Vec<_> = paths.filter(|&((k, j), (_, i))| k != i && near(k, j)).collect();
        let triplets = graph.triplets();
        let found = triplets.incoming.iter().zip(&triplets.outgoing);
        prop_assert_eq!(graph.num_triplets(), expected.len());
        prop_assert_eq!(found.map(|(&kj, &ji)| (ends(kj), ends(ji))).collect::<Vec<_>>(), expected);
    }

    #[test]
    fn whatever_parses_has_a_stable_identity(
        smiles in r"C(C|C|N|O|S|P|F|c|n|1|1|2|=|#|\(C\)|\(=O\)|/|\\|\[C@H\]|\[N\+\]|\[O-\]|\[2H\]){0,7}",
    ) {
        if let Ok(molecule) = Molecule::from_smiles(&smiles) {
            prop_assert_eq!(&Molecule::from_smiles(molecule.smiles()).unwrap(), &molecule);
            prop_assert_eq!(Descriptors::of(&molecule).len(), Descriptors::NAMES.len());
        }
    }

    #[test]
    fn a_damaged_mol_block_is_an_error_or_a_valid_molecule(
        case in prop::sample::select(Vec::from_iter(0..RDKIT.cases.len())),
        place in any::<prop::sample::Index>(),
        damage in "[ -~é\n]{0,3}",
    ) {
        let mut block = RDKIT.cases[case].conformer.clone();
        let start = place.index(block.len());
        block.replace_range(start..=start, &damage);
        if let Ok(molecule) = Molecule::from_mol_block(&block) {
            prop_assert_eq!(Molecule::from_smiles(molecule.flat().smiles()), Ok(molecule.flat()));
        }
    }
}
