//! LevelDB's sorted table, in which TensorFlow keeps a checkpoint's index.

use super::files::Parsed;

const MAGIC: [u8; 8] = 0xdb47_7524_8b80_fb57_u64.to_le_bytes();
const FOOTER_BYTES: usize = 48;
/// Keys share prefixes, so without these bounds a small table could unpack into gigabytes.
const MAX_KEY_BYTES: usize = 512;
const MAX_RECORDS: usize = 20_000;

/// A key and its value.
pub(super) type Record<'a> = (Vec<u8>, &'a [u8]);

/// Every record, in order, once each block has passed its checksum.
pub(super) fn records(table: &[u8]) -> Parsed<Vec<Record<'_>>> {
    let footer = table.last_chunk::<FOOTER_BYTES>().filter(|footer| footer.ends_with(&MAGIC));
    let mut footer = &footer.ok_or("it does not end as a TensorFlow index does")?[..];
    let _meta_index = Handle::read(&mut footer)?;
    let mut index = Vec::new();
    read_block(Handle::read(&mut footer)?.block(table)?, &mut index)?;

    let (mut records, mut end) = (Vec::new(), 0);
    for (_, mut value) in index {
        let handle = Handle::read(&mut value)?;
        if handle.offset < end {
            return Err("its blocks overlap".into());
        }
        read_block(handle.block(table)?, &mut records)?;
        end = handle.offset + handle.size;
    }
    Ok(records)
}

/// The CRC-32C as LevelDB and TensorFlow store it.
pub(super) fn masked_crc(bytes: &[u8]) -> u32 {
    crc32c::crc32c(bytes).rotate_right(15).wrapping_add(0xa282_ead8)
}

/// Where a block lies.
struct Handle {
    offset: usize,
    size: usize,
}

impl Handle {
    fn read(bytes: &mut &[u8]) -> Parsed<Self> {
        Ok(Self { offset: varint(bytes)?, size: varint(bytes)? })
    }

    /// A block is followed by a byte that tells its compression, and a checksum of both.
    fn block<'a>(&self, table: &'a [u8]) -> Parsed<&'a [u8]> {
        let mut rest = table.get(self.offset..).unwrap_or_default();
        let checked = take(&mut rest, self.size.saturating_add(1))?;
        if take(&mut rest, 4)? != masked_crc(checked).to_le_bytes() {
            return Err(format!("the block at byte {} fails its checksum", self.offset));
        }
        match checked {
            [block @ .., 0] => Ok(block),
            _ => Err("it is compressed, which is not supported".into()),
        }
    }
}

fn read_block<'a>(block: &'a [u8], records: &mut Vec<Record<'a>>) -> Parsed<()> {
    // A block ends in a counted list of places from which to search it, of no use here.
    let (block, &restarts) = block.split_last_chunk().ok_or(CUT_SHORT)?;
    let restart_bytes = (u32::from_le_bytes(restarts) as usize).saturating_mul(4);
    let mut rest = &block[..block.len().checked_sub(restart_bytes).ok_or(CUT_SHORT)?];
    let mut key = Vec::new();
    while !rest.is_empty() {
        let (shared, fresh, value) = (varint(&mut rest)?, varint(&mut rest)?, varint(&mut rest)?);
        if shared > key.len() || fresh > MAX_KEY_BYTES - shared {
            return Err("a key has an impossible length".into());
        }
        if records.len() == MAX_RECORDS {
            return Err(format!("it has over {MAX_RECORDS} entries"));
        }
        key.truncate(shared);
        key.extend_from_slice(take(&mut rest, fresh)?);
        records.push((key.clone(), take(&mut rest, value)?));
    }
    Ok(())
}

const CUT_SHORT: &str = "a block or record is cut short";

fn varint(bytes: &mut &[u8]) -> Parsed<usize> {
    prost::decode_length_delimiter(bytes).map_err(|_| CUT_SHORT.into())
}

fn take<'a>(bytes: &mut &'a [u8], count: usize) -> Parsed<&'a [u8]> {
    bytes.split_off(..count).ok_or_else(|| CUT_SHORT.into())
}
