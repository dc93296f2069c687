use std::assert_matches;
use std::io::Cursor;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use solv_data::table::{Cell, Format, Table, Writer};

/// The numbers under a heading, with `None` for an error.
fn column(delimiter: char, cells: &[&str]) -> Vec<Option<f64>> {
    let rows: String = cells.iter().map(|cell| format!("a{delimiter}\"{cell}\"\n")).collect();
    let text = Cursor::new(format!("key{delimiter}y\n{rows}"));
    let mut table = Table::from_reader("t", text, &["key"]).unwrap();
    let rows: Vec<_> = table.by_ref().map(Result::unwrap).collect();
    table.numbers(&rows, 1).map(|number| number.ok().map(Option::unwrap)).collect()
}

fn written(format: Format, cells: Vec<Cell>) -> Vec<u8> {
    let headings = (0..cells.len()).map(|column| format!("c{column}")).collect();
    let mut writer = Writer::new(Vec::new(), format, headings).unwrap();
    writer.row(cells).unwrap();
    writer.finish().unwrap()
}

#[test]
fn a_column_decides_what_its_commas_mean() {
    assert_eq!(column(',', &["1.234", "5"]), [Some(1.234), Some(5.0)]);
    assert_eq!(column(';', &["1,234", "5"]), [Some(1.234), Some(5.0)]);
    assert_eq!(column(',', &["1,234", "2,5"]), [Some(1.234), Some(2.5)]);
    assert_eq!(column(',', &["1,234.5", "1.234,5", "1 234,5"]), [Some(1234.5); 3]);
    assert_eq!(column(',', &["1,234,567"]), [Some(1_234_567.0)]);
}

#[test]
fn an_ambiguous_or_odd_number_is_an_error() {
    assert_eq!(column(',', &["1,234", "5"]), [None, Some(5.0)]);
    assert_eq!(column(';', &["1.234", "2,5"]), [None, Some(2.5)]);
    assert_eq!(column(',', &["inf", "1e999", "1,2,3", "12,34.5", "<5", "1 2"]), [None; 6]);
}

#[test]
fn an_endless_row_is_refused() {
    let source = std::io::Read::chain(&b"key,y\n"[..], std::io::repeat(b'x'));
    let rows: Vec<_> = Table::from_reader("t", source, &["key"]).unwrap().collect();
    assert_matches!(&rows[..], [Err(error)] if error.to_string().contains("bytes long"));
}

#[test]
fn text_stays_text() {
    let cells = || vec!["=1+1".into(), r"[a_b] & 50% \x".into(), Cell::Number(-1.25, 1)];
    let text = |format| String::from_utf8(written(format, cells())).unwrap();
    assert_eq!(text(Format::Csv), "c0,c1,c2\n'=1+1,[a_b] & 50% \\x,-1.25\n");
    assert!(text(Format::Latex).contains(r"=1+1 & {[}a\_b{]} \& 50\% \textbackslash{}x & -1.2 \\"));
    assert_eq!(written(Format::Text, vec!["\u{1b}[2Ja\nb".into()]), b"c0\n [2Ja b\n");
}

#[cfg(feature = "xlsx")]
#[test]
fn a_workbook_holds_text_and_numbers_as_such() {
    let bytes = written(Format::Xlsx, vec!["=1+1".into(), Cell::Empty, Cell::Number(0.0625, 1)]);
    let row =
        Table::from_reader("t", Cursor::new(bytes), &["c0"]).unwrap().next().unwrap().unwrap();
    assert_eq!(row.cells().collect::<Vec<_>>(), ["=1+1", "", "0.0625"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_number_survives_either_decimal_mark(value in -1e6..1e6f64, decimals in 0..7usize) {
        let text = format!("{value:.decimals$}");
        let expected = [text.parse().ok()];
        prop_assert_eq!(column(',', &[&text]), expected);
        prop_assert_eq!(column(';', &[&text.replace('.', ",")]), expected);
    }

    #[test]
    fn rows_are_numbered_in_order_whatever_the_bytes(body in "[,;\t\"\r\n a1.é]{0,60}") {
        let table = Table::from_reader("t", Cursor::new(format!("key,y\n{body}")), &["key"]).unwrap();
        let numbers: Vec<_> = table.flatten().map(|row| row.number).collect();
        prop_assert!(numbers.is_sorted_by(|a, b| a < b) && numbers.iter().all(|&n| n > 1));
    }
}
