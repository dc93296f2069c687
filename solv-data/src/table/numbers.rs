//! Numbers with decimal points or decimal commas.

use crate::{Error, Result};

const MISSING: [&str; 9] = ["", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null"];

/// Reads a column of numbers; a blank is `None`.
///
/// `1,234` is read as the rest of the column suggests, or with a decimal comma if
/// `expect_commas`. Failing that, it is an error rather than a guess.
pub(crate) fn parse_column(
    cells: Vec<&str>,
    expect_commas: bool,
) -> impl Iterator<Item = Result<Option<f64>>> {
    let is_decimal = |mark| cells.iter().any(|cell| decimal_mark(cell) == Mark::Decimal(mark));
    let has_commas = cells.iter().any(|cell| cell.as_bytes().contains(&b',')) && is_decimal(',');
    let has_points = is_decimal('.');
    let (commas, points) =
        (has_commas || (expect_commas && !has_points), has_points || !has_commas);
    let parse = move |cell: &str| {
        if let Some(number) = cell.parse().ok().filter(|number: &f64| points && number.is_finite())
        {
            return Ok(Some(number));
        }
        if MISSING.iter().any(|missing| missing.eq_ignore_ascii_case(cell)) {
            return Ok(None);
        }
        let mark = match decimal_mark(cell) {
            Mark::Decimal(mark) => mark,
            Mark::Either(',') if commas => ',',
            Mark::Either('.') if points => '.',
            Mark::Either(mark) => {
                let reason = format!("`{mark}` may mark decimals or thousands; write it plainly");
                return Err(Error::Ambiguous { query: cell.into(), reason });
            }
            Mark::None => '.',
        };
        parse_with(cell, mark).map(Some).ok_or_else(|| Error::value(cell, "a number"))
    };
    cells.into_iter().map(parse)
}

#[derive(PartialEq)]
enum Mark {
    None,
    Decimal(char),
    /// It could as well separate thousands.
    Either(char),
}

fn decimal_mark(cell: &str) -> Mark {
    let Some(place) = cell.rfind(['.', ',']) else { return Mark::None };
    let (before, mark) = (&cell[..place], char::from(cell.as_bytes()[place]));
    if before.contains(mark) {
        Mark::Decimal(other(mark))
    } else if is_grouped(cell, mark) {
        Mark::Either(mark)
    } else {
        Mark::Decimal(mark)
    }
}

fn other(mark: char) -> char {
    if mark == '.' { ',' } else { '.' }
}

/// Whether `text` is a whole number in groups of three digits.
fn is_grouped(text: &str, separator: char) -> bool {
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let mut groups = text.trim_start_matches(['-', '−', '+']).split(separator);
    let first = groups.next().unwrap_or_default();
    (1..=3).contains(&first.len())
        && is_digits(first)
        && !first.starts_with('0')
        && groups.all(|group| group.len() == 3 && is_digits(group))
}

fn parse_with(cell: &str, mark: char) -> Option<f64> {
    let whole = cell.split(mark).next()?;
    let mut separators = [other(mark), ' ', '\u{a0}', '\u{202f}', '\''].into_iter();
    let separator = separators.find(|&separator| is_grouped(whole, separator));
    let whole_digits = separator.map_or(whole.into(), |separator| whole.replace(separator, ""));
    let plain = whole_digits + &cell[whole.len()..].replace(mark, ".");
    if whole.contains(other(mark)) && separator.is_none() {
        return None;
    }
    plain.replace('−', "-").parse().ok().filter(|number: &f64| number.is_finite())
}
