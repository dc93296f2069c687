//! solv-rank through its public API.

mod blends;
mod metrics;
mod screen;
mod search;
mod spheres;

use std::sync::LazyLock;

use solv_data::{Catalogue, Compound};

static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(Catalogue::bundled);

fn compound(query: &str) -> &'static Compound {
    CATALOGUE.compound(query).unwrap_or_else(|error| panic!("{error}"))
}
