//! Tables as people save them, and tables for people to open.
//!
//! [`Table`] finds the header below any title, and the separator, whether comma, semicolon or tab.
//! It skips empty rows, trims cells and matches headings in any letter case. Text is UTF-8, or
//! UTF-16 with a byte-order mark.

mod delimited;
mod numbers;
mod read;
#[cfg(feature = "xlsx")]
mod workbook;
mod write;

pub use read::{Row, Table};
pub use write::{Cell, Format, Writer};

pub(crate) use delimited::Text;
pub(crate) use numbers::parse_column;
pub(crate) use read::same_heading;

/// The header must be among this many rows at the top.
pub const MAX_HEADER_ROW: usize = 50;
/// The most bytes in one row of text.
pub const MAX_ROW_BYTES: u64 = 1 << 20;
/// The most bytes in a workbook, which unlike text cannot be streamed.
pub const MAX_WORKBOOK_BYTES: u64 = 256 << 20;
/// The most cells in a worksheet.
pub const MAX_WORKBOOK_CELLS: usize = 50_000_000;
