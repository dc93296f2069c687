use std::io::Cursor;

use solv_data::{Labelled, MoleculeFile};

use crate::CATALOGUE;

fn open(name: &str, bytes: impl Into<Vec<u8>>) -> solv_data::Result<MoleculeFile> {
    MoleculeFile::from_reader(name, Cursor::new(bytes.into()), None)
}

/// Each entry's SMILES, or its error.
fn read(name: &str, bytes: impl Into<Vec<u8>>) -> Vec<String> {
    let show = |entry: solv_data::Entry| {
        entry.resolve(&CATALOGUE).map_or_else(|e| e.to_string(), |found| found.molecule.to_string())
    };
    open(name, bytes).unwrap().map(show).collect()
}

fn labels(name: &str, bytes: impl Into<Vec<u8>>) -> Labelled {
    open(name, bytes).unwrap().labelled("log s", &CATALOGUE).unwrap()
}

#[test]
fn every_way_of_saving_a_table_reads_alike() {
    let clean = "name,smiles,log S\nspirit,CCO,1.5\n\"1,4-dioxane\",,-0.125\nunmeasured,CO,\n";
    let utf16: Vec<u8> =
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let variants = [
        clean.into(),
        utf16,
        format!("\u{feff}{}", clean.replace('\n', "\r\n")).into(),
        clean.replace('\n', "\r").into(),
        format!("Solvent\nName:,Ada\n,,\n\n{}", clean.replace('\n', "\n\n")).into(),
        "sep=;\nNAME;SMILES;LOG_S;\nspirit; CCO ;1,5;\n1,4-dioxane;;−0,125;\n;CO;n/a".into(),
        "SMILES\tName\tlogS\nCCO\t\t1,5\n\t1,4-dioxane\t-1,25E-1\nCO\t\t-\n".into(),
    ];
    for bytes in variants {
        let context = String::from_utf8_lossy(&bytes).into_owned();
        let Labelled { rows, blank, errors, .. } = labels("table.csv", bytes);
        let rows: Vec<_> =
            rows.iter().map(|(molecule, value)| (molecule.smiles(), *value)).collect();
        assert_eq!(
            (rows, blank, errors),
            (vec![("CCO", 1.5), ("C1COCCO1", -0.125)], 1, vec![]),
            "{context}"
        );
    }
}

#[test]
fn lists_need_no_header_or_quotes() {
    let expected = ["C1COCCO1", "CCOC(C)=O", "CCO"];
    assert_eq!(read("a.csv", "Solvent\n1,4-dioxane\nethyl acetate\n64-17-5"), expected);
    assert_eq!(read("-", "1,4-dioxane\nethyl acetate\n\nCCO my ethanol\n"), expected);
    assert_eq!(
        read("a.smi", "SMILES Name\nO1CCOCC1 1,4-dioxane\nCC(=O)OCC\tEtOAc\n# x\nOCC"),
        expected
    );
}

#[test]
fn a_smiles_column_is_never_read_as_names() {
    assert_eq!(read("a.csv", "smiles\nCB\nNBS"), ["BC", "NBS"]);
    assert_eq!(read("a.csv", "name\nCB"), ["Clc1ccccc1"]);
}

#[test]
fn a_bad_row_is_an_error_in_its_own_place() {
    let rows =
        read("a.csv", b"name,note\r\n\r\nwater,\r\n1,4-dioxane,x\r\n,x\r\ncaf\xe9,\r\nCC.O\r\nCC");
    let expected = [
        "O",
        "a.csv, row 4: it has 3 cells under 2 headings",
        "a.csv, row 5: it names no molecule",
        "a.csv, row 6: it is not UTF-8",
        "a.csv, row 7: `CC.O` is a mixture",
        "CC",
    ];
    assert_eq!(rows.len(), expected.len());
    for (row, expected) in rows.iter().zip(expected) {
        assert!(row.starts_with(expected), "{row}");
    }
}

#[test]
fn an_open_quote_does_not_swallow_rows_silently() {
    for text in ["smiles,note\n\"CCO,a\nCO,b\n", "smiles,note\nCCO,\"a\nCO,b\n"] {
        assert!(read("a.csv", text)[0].contains("row 2: a quote is left open"), "{text}");
    }
    assert_eq!(read("a.csv", "smiles,note\nCCO,\"two\nlines\"\nCO,b"), ["CCO", "CO"]);
}

#[test]
fn a_table_without_a_known_heading_is_refused() {
    let text = "stuff,amount\nCCO,1\n";
    assert!(open("a.csv", text).map(drop).unwrap_err().to_string().contains("heading `smiles`"));
    assert_eq!(
        MoleculeFile::from_reader("a.csv", text.as_bytes(), Some("Stuff")).unwrap().count(),
        1
    );
}

#[test]
fn structure_files_are_recognised() {
    let sdf = "argon\n\n\n  1  0  0  0  0  0  0  0  0  0999 V2000\n    \
               0.0000    0.0000    0.0000 Ar  0  0\nM  END\n> <logS>\n-2,5\n\n$$$$\n";
    assert_eq!(read("-", sdf), ["[Ar]"]);
    assert_eq!(labels("a.sdf", sdf).rows[0].1, -2.5);
    assert_eq!(read("a.XYZ", "2\n\nH 0 0 0\nCl 1.27 0 0\n"), ["Cl"]);
}

#[cfg(feature = "xlsx")]
#[test]
fn a_workbook_is_read_from_the_sheet_with_the_header() {
    let mut workbook = rust_xlsxwriter::Workbook::new();
    workbook.add_worksheet().write(0, 0, "Read me").unwrap();
    let sheet = workbook.add_worksheet();
    sheet.write(0, 0, "Solubilities").unwrap().write_row(2, 1, ["Name", "log S"]).unwrap();
    sheet.write(3, 1, "water").unwrap().write(3, 2, 1.234).unwrap();
    sheet.write(5, 1, "DMF").unwrap().write(5, 2, "0,5").unwrap();
    sheet.write(900_000, 1, "nonsense").unwrap().write(900_000, 2, 1).unwrap();
    let Labelled { rows, errors, .. } = labels("a.xlsx", workbook.save_to_buffer().unwrap());
    assert_eq!(rows.iter().map(|row| row.1).collect::<Vec<_>>(), [1.234, 0.5]);
    assert!(errors[0].to_string().starts_with("a.xlsx, row 900001: `nonsense`"));
}
