//! Refusing work that would not fit in memory, before any of it is allocated.

use std::fs::read_to_string;

use crate::{Error, Result};

/// Assumed where the operating system cannot be asked.
const FALLBACK_BYTES: u64 = 8 << 30;
/// Needs this small are granted without asking the operating system.
const ALWAYS_AVAILABLE_BYTES: usize = 64 << 20;

/// The bytes in `count` matrices of this shape.
pub fn matrices(count: usize, rows: usize, columns: usize) -> usize {
    [count, rows, columns].into_iter().fold(size_of::<f64>(), usize::saturating_mul)
}

/// Checks that `needed` bytes fit under `limit`, or else in the memory that is free now.
pub fn check(rows: usize, needed: usize, limit: Option<usize>) -> Result<()> {
    if limit.is_none() && needed <= ALWAYS_AVAILABLE_BYTES {
        return Ok(());
    }
    let limit = limit.unwrap_or_else(available);
    if needed <= limit { Ok(()) } else { Err(Error::TooLarge { rows, needed, limit }) }
}

/// The bytes that this process can expect to get: on Linux, what the machine has free, capped by
/// its container's limit.
pub fn available() -> usize {
    let machine = || {
        let text = read_to_string("/proc/meminfo").ok()?;
        let line = text.lines().find_map(|line| line.strip_prefix("MemAvailable:"))?;
        Some(line.split_whitespace().next()?.parse::<u64>().ok()? << 10)
    };
    let container = || read_to_string("/sys/fs/cgroup/memory.max").ok()?.trim().parse().ok();
    let bytes = machine().unwrap_or(FALLBACK_BYTES).min(container().unwrap_or(u64::MAX));
    usize::try_from(bytes).unwrap_or(usize::MAX)
}
