//! Tables keep their text and read the same however they were saved.

use std::fs;

use bactolens_io::{Table, TableWriter, write_table};
use proptest::prelude::*;
use serde::Serialize;

use crate::support::{Folder, assert_fails, seeded};

fn read(text: impl AsRef<[u8]>) -> bactolens_io::Result<Vec<(String, Option<f64>)>> {
    let table = Table::read(Folder::new().put("table.csv", text), &["name", "extent_px"])?;
    table
        .rows()
        .map(|row| Ok((row.text("name").unwrap_or("").into(), row.number("extent_px")?)))
        .collect()
}

#[test]
fn formulas_are_guarded_and_numbers_are_not() {
    #[derive(Serialize)]
    struct Drift {
        name: &'static str,
        dx: Option<f64>,
    }
    let folder = Folder::new();
    let path = folder.path().join("table.csv");
    let mut table = TableWriter::create(&path, &["name", "@dx"]).unwrap();
    table
        .extend([Drift { name: "=1+1", dx: Some(-0.5) }, Drift { name: "a,b", dx: None }])
        .unwrap();
    table.extend([("-ve", -2)]).unwrap();
    table.finish().unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), "name,'@dx\n'=1+1,-0.5\n\"a,b\",\n'-ve,-2\n");
    assert_fails(write_table(&path, &["one"], [(1, 2)]), &["table.csv"]);
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_label_reads_back_and_is_no_formula(
        labels in prop::collection::vec("[=+@'\",;|a1é-]([=+@'\",;|\t\n a1.-]{0,4}[a1\"'])?", 1..5),
    ) {
        let folder = Folder::new();
        let path = folder.path().join("table.csv");
        write_table(&path, &["label", "row"], labels.iter().zip(0..)).unwrap();
        let table = Table::read(&path, &["label"]).unwrap();
        prop_assert_eq!(table.rows().map(|row| row.text("label").unwrap()).collect::<Vec<_>>(), labels);
        for record in csv::Reader::from_path(&path).unwrap().records() {
            let cell = &record.unwrap()[0];
            prop_assert!(!cell.starts_with(['=', '+', '-', '@']) || cell.parse::<f64>().is_ok());
        }
    }

    #[test]
    fn any_way_of_saving_gives_the_clean_result(
        delimiter in prop::sample::select(&[",", ";", "\t", ", "][..]),
        ending in prop::sample::select(&["\n", "\r\n", "\r"][..]),
        start in prop::sample::select(&["", "\u{feff}", "Run 3; name, day 2\n\n", "\u{feff}sep=;\n"][..]),
        header in prop::sample::select(&["name|extent_px", " Name |EXTENT PX", "\"name\"|Extent-px|"][..]),
        gap in prop::sample::select(&["", "\n", "|\n", " \n"][..]),
        number in prop::sample::select(&["12.5", "\"12,5\"", " 1.25E+01"][..]),
    ) {
        let body = format!("{header}\n{gap}E. coli|{number}\n{gap}B. subtilis |\n{gap}");
        let text = (start.to_owned() + &body.replace('|', delimiter)).replace('\n', ending);
        prop_assume!(delimiter != ", " || !number.contains(','));
        prop_assert_eq!(read(text).unwrap(), [("E. coli".into(), Some(12.5)), ("B. subtilis".into(), None)]);
    }

    #[test]
    fn any_text_is_read_or_refused_by_name(body in "[a1,;.\"'\t\r\n é]{0,30}") {
        if let error @ Err(_) = read(format!("name;extent_px\n{body}")) {
            assert_fails(error, &["table.csv: line "]);
        }
    }
}

#[test]
fn three_digits_after_a_mark_are_read_by_the_rest_of_the_table() {
    assert_eq!(read("name;extent_px\na;1,234\nb;0,5").unwrap()[0].1, Some(1.234));
    assert_eq!(read("name,extent_px\na,1.234").unwrap()[0].1, Some(1.234));
    assert_fails(read("name;extent_px\na;1,234"), &["line 2", "1,234"]);
    assert_fails(read("name;extent_px\nb;0,5\na;1.234"), &["line 3", "1.234"]);
}

#[test]
fn faults_name_the_line_and_the_cause() {
    for (text, parts) in [
        (&b"name,extent_px\r\n\r\n\"a\r\nb\",1\r\nc,1,5\r\n"[..], ["line 5", "3 cells"]),
        (b"name,extent_px\na,long", ["line 2", "\"long\" is not a number"]),
        (b"name,extent_px,note\na,1,\"open\nb,2,\n", ["line 2", "quote"]),
        (b"title\nname,length\na,1", ["line 2", "no column \"extent_px\""]),
        (b"name,extent_px,Name\n", ["line 1", "twice"]),
        (b"name,extent_px\n\xe9,1", ["table.csv", "UTF-8"]),
        (b"\n", ["table.csv", "empty"]),
    ] {
        assert_fails(read(text), &parts);
    }
}
