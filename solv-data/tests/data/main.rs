//! solv-data through its public API.

mod bundled;
mod fetch;
mod folders;
mod lookup;
mod molecule_files;
mod pubchem;
mod server;
mod tables;
mod upstream;

use std::sync::LazyLock;

use solv_data::Catalogue;

static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(Catalogue::bundled);
