//! Excel workbooks.

use std::io::{Cursor, Read};

use calamine::{Data, Reader, Xlsx};
use rust_xlsxwriter::{Format, Workbook, XlsxError};

use super::read::{RawRows, Row, find_header};
use super::{Cell, MAX_HEADER_ROW, MAX_WORKBOOK_BYTES, MAX_WORKBOOK_CELLS, Text};
use crate::{Error, Result};

/// The header and rows of the first `limit` sheets that have one of the headings `keys`.
pub(super) fn read_workbook(
    file: &str,
    text: Text,
    keys: &[&str],
    limit: usize,
) -> Result<Vec<(Row, RawRows)>> {
    let mut bytes = Vec::new();
    let mut source = text.into_reader().take(MAX_WORKBOOK_BYTES);
    source.read_to_end(&mut bytes).map_err(|error| Error::file(file, error))?;
    if source.limit() == 0 {
        return Err(Error::file(
            file,
            format!("a workbook must be under {MAX_WORKBOOK_BYTES} bytes"),
        ));
    }
    let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(|error| Error::file(file, error))?;
    let mut sheets = Vec::<(Row, RawRows)>::new();
    for sheet in workbook.sheet_names() {
        let rows = read_sheet(&mut workbook, &sheet).map_err(|error| Error::file(file, error))?;
        if let Some((_, header)) = find_header(rows.iter().take(MAX_HEADER_ROW).cloned(), keys) {
            sheets.push((header, Box::new(rows.into_iter().map(Ok))));
        }
        if sheets.len() == limit {
            break;
        }
    }
    Ok(sheets)
}

/// Reads cell by cell, since one stray cell far away would make a dense range enormous.
fn read_sheet(
    workbook: &mut Xlsx<Cursor<Vec<u8>>>,
    sheet: &str,
) -> Result<Vec<Row>, Box<dyn std::error::Error>> {
    let mut reader = match workbook.worksheet_cells_reader(sheet) {
        Err(calamine::XlsxError::NotAWorksheet(_)) => return Ok(Vec::new()),
        reader => reader?,
    };
    let (mut rows, mut cells) = (Vec::<Row>::new(), 0);
    while let Some(cell) = reader.next_cell()? {
        let (number, column) = (cell.get_position().0 as usize + 1, cell.get_position().1 as usize);
        let text = match Data::from(cell.get_value().clone()) {
            Data::Empty => continue,
            // A trailing zero keeps 1.234 from being taken for a number with a thousands point.
            Data::Float(x) if x.to_string().split_once('.').is_some_and(|(_, d)| d.len() == 3) => {
                format!("{x}0")
            }
            // Excel turns CAS numbers such as 1120-11-2 into dates, which must not pass as numbers.
            Data::DateTime(date) => format!("date {date}"),
            value => value.to_string(),
        };
        let mut row =
            rows.pop_if(|row| row.number == number).map(|row| row.cells).unwrap_or_default();
        let gap = column.checked_sub(row.len()).ok_or("its cells are out of order")?;
        cells += gap + 1;
        if cells > MAX_WORKBOOK_CELLS {
            return Err(format!("a sheet must have under {MAX_WORKBOOK_CELLS} cells").into());
        }
        row.extend(std::iter::repeat_n("", gap).chain([text.as_str()]));
        rows.push(Row { number, cells: row });
    }
    Ok(rows)
}

pub(super) fn to_bytes(headings: &[String], rows: &[Vec<Cell>]) -> Result<Vec<u8>, XlsxError> {
    let mut workbook = Workbook::new();
    let sheet = workbook.add_worksheet();
    sheet
        .write_row_with_format(0, 0, headings, &Format::new().set_bold())?
        .set_freeze_panes(1, 0)?;
    for (row, cells) in (1..).zip(rows) {
        for (column, cell) in (0..).zip(cells) {
            match cell {
                Cell::Text(text) => sheet.write_string(row, column, text)?,
                Cell::Number(value, _) => sheet.write_number(row, column, *value)?,
                Cell::Empty => sheet,
            };
        }
    }
    sheet.set_autofit_max_width(400).autofit();
    workbook.save_to_buffer()
}
