use std::sync::LazyLock;

use proptest::prelude::*;

use super::*;
use crate::checkpoint::LoadOptions;
use crate::{Model, NetConfig};

/// An index written by TensorFlow, with its checksums changed to suit a shard of our own making.
pub struct Checkpoint {
    pub index: Vec<u8>,
    pub shard: Vec<u8>,
    /// The length of the index's one block of entries, with its compression byte.
    block_end: usize,
}

pub static CHECKPOINT: LazyLock<Checkpoint> = LazyLock::new(|| {
    let mut index = include_bytes!("../../../tests/fixtures/dimenet_pp.index").to_vec();
    let is_sealed =
        |&end: &usize| index[end..][..4] == table::masked_crc(&index[..end]).to_le_bytes();
    let block_end = (1..index.len() - 4).rfind(is_sealed).unwrap();
    let values = (0..1_885_830_u32).map(|n| (n % 1009) as f32 * 1e-5);
    let shard: Vec<u8> = values.flat_map(f32::to_le_bytes).collect();
    for (_, entry) in &Index::parse(&index).unwrap().shards[&1] {
        let place = index.windows(4).position(|bytes| bytes == entry.masked_crc.to_le_bytes());
        let crc = table::masked_crc(&shard[entry.offset as usize..][..entry.size as usize]);
        index[place.unwrap()..][..4].copy_from_slice(&crc.to_le_bytes());
    }
    seal(&mut index, block_end);
    Checkpoint { index, shard, block_end }
});

fn seal(index: &mut [u8], block_end: usize) {
    let crc = table::masked_crc(&index[..block_end]);
    index[block_end..][..4].copy_from_slice(&crc.to_le_bytes());
}

fn load(index: &[u8], shard: &[u8]) -> Result<Model> {
    parse(Path::new("ckpt.index"), index, |_| Ok(shard.to_vec()))?
        .into_model(&LoadOptions::default())
}

#[test]
fn a_checkpoint_is_found_by_folder_prefix_or_index() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    std::fs::write(path("ckpt.index"), &CHECKPOINT.index).unwrap();
    let error = Model::load(path("")).unwrap_err().to_string();
    assert!(error.contains("ckpt.data-00001-of-00002"), "{error}");

    std::fs::write(path("ckpt.data-00001-of-00002"), &CHECKPOINT.shard).unwrap();
    for name in ["", "ckpt", "ckpt.index"] {
        let model = Model::load(path(name)).unwrap();
        assert_eq!(*model.net().config(), NetConfig::dimenet_pp());
        assert_eq!(model.card().elements, None, "it is not a published checkpoint");
    }
}

#[test]
fn a_damaged_shard_is_refused() {
    let Checkpoint { index, shard, .. } = &*CHECKPOINT;
    let error = load(index, &shard[..shard.len() - 1]).unwrap_err().to_string();
    assert!(error.contains("has 7543319 of its 7543320 bytes"), "{error}");

    let mut flipped = shard.clone();
    flipped[3_000_000] ^= 1;
    let error = load(index, &flipped).unwrap_err().to_string();
    assert!(error.contains("fails its checksum"), "{error}");
}

#[test]
fn every_truncation_of_the_index_and_every_flip_in_its_entries_is_refused() {
    let mut index = CHECKPOINT.index.clone();
    for length in 0..index.len() {
        assert!(Index::parse(&index[..length]).is_err(), "{length} bytes");
    }
    for place in 0..CHECKPOINT.block_end + 4 {
        index[place] ^= 0x10;
        assert!(Index::parse(&index).is_err(), "byte {place}");
        index[place] ^= 0x10;
    }
}

/// Overwrites runs of bytes, then mends the block's checksum so that the damage gets past it.
fn mutated_index() -> impl Strategy<Value = Vec<u8>> {
    let length = CHECKPOINT.index.len();
    let place = prop_oneof![3 => 0..length, 1 => length - 130..length];
    let byte = prop_oneof![any::<u8>(), Just(0), Just(0xff)];
    prop::collection::vec((place, byte, 1..10_usize), 1..4).prop_map(|edits| {
        let mut index = CHECKPOINT.index.clone();
        for (place, byte, run) in edits {
            index[place..].iter_mut().take(run).for_each(|old| *old = byte);
        }
        seal(&mut index, CHECKPOINT.block_end);
        index
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 5000,
        rng_seed: prop::test_runner::RngSeed::Fixed(0),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_fuzzed_index_gives_errors_or_the_true_values(index in mutated_index()) {
        static SOUND: LazyLock<Index> = LazyLock::new(|| Index::parse(&CHECKPOINT.index).unwrap());
        let Ok(fuzzed) = Index::parse(&index) else { return Ok(()) };
        let sound = || SOUND.shards[&1].iter().map(|(_, entry)| entry);
        for (key, entry) in fuzzed.shards.values().flatten() {
            let is_changed = !sound().any(|sound| sound == entry);
            if is_changed && let Ok(tensor) = entry.read(key, &CHECKPOINT.shard) {
                let place = (entry.offset, 4 * tensor.len() as u64);
                prop_assert!(sound().any(|sound| (sound.offset, sound.size) == place));
            }
        }
    }
}
