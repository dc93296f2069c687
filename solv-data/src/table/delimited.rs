//! Delimited text, streamed.

use std::io::{Cursor, Read};

use csv::{ByteRecord, ReaderBuilder, StringRecord};
use encoding_rs_io::DecodeReaderBytes;

use super::read::{RawRows, Row, find_header};
use super::{MAX_HEADER_ROW, MAX_ROW_BYTES};
use crate::{Error, Result};

const DELIMITERS: [u8; 3] = *b",;\t";
/// Splits nothing, so that a lone column may hold `1,4-dioxane` without quotes.
const NO_DELIMITER: u8 = 0x1f;

/// An extra last line: a row that ends with it, rather than being it, has a quote left open.
const END: &str = "\0\n";

/// Decoded text whose start can be inspected before it is read.
pub(crate) struct Text {
    start: Vec<u8>,
    rest: Box<dyn Read + Send>,
}

impl Text {
    pub(crate) fn new(file: &str, source: impl Read + Send + 'static) -> Result<Self> {
        let mut rest = Box::new(DecodeReaderBytes::new(source));
        let mut start = Vec::new();
        (&mut rest)
            .take(MAX_ROW_BYTES / 4)
            .read_to_end(&mut start)
            .map_err(|e| Error::file(file, e))?;
        Ok(Self { start, rest })
    }

    pub(crate) fn start(&self) -> &[u8] {
        &self.start
    }

    pub(crate) fn into_reader(self) -> impl Read + Send {
        Cursor::new(self.start).chain(self.rest)
    }

    /// The delimiter under which the top of the text shows the best header, and that header's row.
    pub(super) fn layout(&self, keys: &[&str]) -> Option<(u8, Row)> {
        let headers = DELIMITERS.into_iter().filter_map(|delimiter| {
            let top = rows("", Cursor::new(self.start.clone()), delimiter).take(MAX_HEADER_ROW);
            let (fit, header) = find_header(top.flatten(), keys)?;
            Some((fit, if header.cells.len() > 1 { delimiter } else { NO_DELIMITER }, header))
        });
        headers.max_by_key(|(fit, ..)| *fit).map(|(_, delimiter, header)| (delimiter, header))
    }

    /// Whether the top rows split into columns, as a mere list of names such as `1,4-dioxane` or
    /// `.smi` lines would not.
    pub(crate) fn has_several_columns(&self) -> bool {
        let Some(first) = self.start.split(|&byte| byte == b'\n').next() else { return false };
        let is_locant = |before: u8, after: u8| {
            [before, after].iter().all(|c| c.is_ascii_digit() || b"NOS'".contains(c))
        };
        first.contains(&b';') || first.windows(3).any(|w| w[1] == b',' && !is_locant(w[0], w[2]))
    }

    pub(super) fn rows(self, file: &str, delimiter: u8) -> RawRows {
        rows(file, self.into_reader(), delimiter)
    }

    /// Each line as a row of one cell.
    pub(crate) fn lines(self, file: &str) -> RawRows {
        self.rows(file, NO_DELIMITER)
    }
}

/// Turns CR and CRLF into LF, since the CSV reader counts only the last as a line.
struct UnixLines<R> {
    source: R,
    after_return: bool,
}

impl<R: Read> Read for UnixLines<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        loop {
            let (length, mut kept) = (self.source.read(buffer)?, 0);
            if !self.after_return && !buffer[..length].contains(&b'\r') {
                return Ok(length);
            }
            for index in 0..length {
                let byte = buffer[index];
                if !(std::mem::replace(&mut self.after_return, byte == b'\r') && byte == b'\n') {
                    buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                    kept += 1;
                }
            }
            if kept > 0 || length == 0 {
                return Ok(kept);
            }
        }
    }
}

fn rows(file: &str, source: impl Read + Send + 'static, delimiter: u8) -> RawRows {
    let mut settings = ReaderBuilder::new();
    settings.delimiter(delimiter).has_headers(false).flexible(true);
    // With a line end after the last row, only an open quote can read on to the end of the text.
    let lines = UnixLines { source, after_return: false }.chain(&b"\n"[..]);
    let mut reader = settings.from_reader(lines.chain(END.as_bytes()).take(MAX_ROW_BYTES));
    let (file, mut record, mut has_failed) = (file.to_owned(), ByteRecord::new(), false);
    Box::new(std::iter::from_fn(move || {
        if has_failed {
            return None;
        }
        reader.get_mut().set_limit(MAX_ROW_BYTES);
        let outcome = reader.read_byte_record(&mut record);
        let inner_lines = record.as_slice().iter().filter(|&&byte| byte == b'\n').count();
        let is_open = record.as_slice().ends_with(END.as_bytes());
        let is_cut_off = reader.get_ref().limit() == 0;
        let has_ended = outcome.is_ok() && !is_open && !is_cut_off;
        let lines = inner_lines + usize::from(has_ended);
        let number = (reader.position().line() as usize).saturating_sub(lines).max(1);
        let problem = match outcome {
            _ if is_cut_off => {
                has_failed = true;
                format!("it is over {MAX_ROW_BYTES} bytes long; is a quote left open?")
            }
            Ok(false) => return None,
            Ok(true) if is_open => "a quote is left open, and hides the rest of the file".into(),
            Ok(true) if record.as_slice() == END.trim_end().as_bytes() => {
                return Some(Ok(Row { number, cells: StringRecord::new() }));
            }
            Ok(true) => match StringRecord::from_byte_record(record.clone()) {
                Ok(cells) => return Some(Ok(Row { number, cells })),
                Err(_) => "it is not UTF-8 text; save the file as UTF-8".into(),
            },
            Err(error) => {
                has_failed = true;
                error.to_string()
            }
        };
        Some(Err(Error::Layout(problem).in_row(&file, number)))
    }))
}
