//! solv-data through its public API.

mod bundled;
mod folders;
mod lookup;
mod molecule_files;
mod tables;

use std::sync::LazyLock;

use solv_data::Catalogue;

static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(Catalogue::bundled);
