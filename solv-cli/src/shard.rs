//! One of several runs that share a file's rows.

use std::ops::Range;
use std::str::FromStr;

use anyhow::{Context, Result};

#[derive(Clone, Copy)]
pub struct Shard {
    /// From 1.
    index: usize,
    count: usize,
}

impl Shard {
    /// Its share of `total` things. The shares follow one another, so joining them keeps the order.
    pub fn share(self, total: usize) -> Range<usize> {
        total * (self.index - 1) / self.count..total * self.index / self.count
    }
}

impl FromStr for Shard {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let number = |text: &str| text.parse::<u16>().ok().map(usize::from);
        text.split_once('/')
            .and_then(|(index, count)| Some(Self { index: number(index)?, count: number(count)? }))
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .context("expected a shard from 1 and their number, up to 65535, such as 3/8")
    }
}
