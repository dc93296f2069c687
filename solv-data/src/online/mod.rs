//! Fuller hazard data, which the user downloads into a [`Cache`] because it is not ours to bundle.
//!
//! Only [`Fetch`] and [`PubChem::look_up`] go online.
//!
//! ```no_run
//! use solv_data::Catalogue;
//! use solv_data::online::{Cache, Fetch, PubChem, Query};
//!
//! let cache = Cache::locate()?;
//! Fetch::default().run(&cache, |source| println!("{}: {}", source.title, source.terms))?;
//! PubChem::new(&cache)?.look_up(&Query::name("1-butylpiperidin-2-one")?)?;
//! let catalogue = Catalogue::bundled().with_cache(&cache)?;
//! # Ok::<(), solv_data::Error>(())
//! ```

mod cache;
mod codes;
mod fetch;
mod http;
mod import;
mod pubchem;
mod sources;

pub use cache::{Cache, Imported};
pub use fetch::Fetch;
pub use pubchem::{Answer, PubChem, Query};
pub use sources::{Dataset, Source};
