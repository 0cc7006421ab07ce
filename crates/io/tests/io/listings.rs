//! Data sets as folders and as tables.

use bactolens_io::{Entry, read_listing};

use crate::support::{Folder, assert_fails};

#[test]
fn folders_give_the_class_and_the_experiment() {
    let folder = Folder::new();
    for name in [
        "coli/day1/a.tif",
        "coli/day2/movie/t1.png",
        "coli/day2/movie/t2.png",
        "overview.png",
        "subtilis/.hidden.tif",
        "subtilis/b.JPG",
        "subtilis/notes.txt",
    ] {
        folder.put(name, "");
    }
    let entry = |path: &str, label: &str, experiment: Option<&str>| Entry {
        path: folder.path().join(path),
        label: label.into(),
        experiment: experiment.map(Into::into),
        ..Entry::default()
    };
    let expected = [
        entry("coli/day1/a.tif", "coli", Some("day1")),
        entry("coli/day2/movie", "coli", Some("day2")),
        entry("subtilis/b.JPG", "subtilis", None),
    ];
    assert_eq!(read_listing(folder.path()).unwrap(), expected);
    assert_fails(read_listing(folder.path().join("subtilis")), &["subtilis", "folder per class"]);
}

#[test]
fn a_table_finds_its_files_and_unifies_its_labels() {
    let folder = Folder::new();
    let file = folder.put("stacks/a.tif", "");
    let text = "Path;Label;Group;Position;Trap\nstacks\\a.tif; E. coli ;x;2;3,0\nCargo.toml;e.\u{a0}COLI;;NA;\n";
    let first = Entry {
        path: file,
        label: "E. coli".into(),
        group: Some("x".into()),
        experiment: None,
        quality: None,
        position: Some(2),
        trap: Some(3),
    };
    let second = Entry { path: "Cargo.toml".into(), label: "E. coli".into(), ..Entry::default() };
    assert_eq!(read_listing(folder.put("labels.csv", text)).unwrap(), [first, second]);
}

#[test]
fn a_bad_row_is_named() {
    let folder = Folder::new();
    folder.put("a.tif", "");
    for (rows, parts) in [
        ("a.tif,x,0\ngone.tif,x,1", ["labels.csv: line 3", "gone.tif"]),
        ("a.tif,,0", ["labels.csv: line 2", "label is empty"]),
        ("a.tif,x,-1", ["labels.csv: line 2", "trap -1"]),
        ("", ["labels.csv", "no row"]),
    ] {
        assert_fails(
            read_listing(folder.put("labels.csv", format!("path,label,trap\n{rows}"))),
            &parts,
        );
    }
}

#[test]
fn a_label_takes_its_commonest_spelling_however_its_accents_are_stored() {
    let folder = Folder::new();
    folder.put("a.tif", "");
    let rows = ["PRÉ", "pre\u{301}", "pré", "pré"].map(|label| format!("a.tif,{label}\n"));
    let entries = read_listing(folder.put("t.csv", format!("path,label\n{}", rows.concat())));
    assert_eq!(Vec::from_iter(entries.unwrap().into_iter().map(|entry| entry.label)), ["pré"; 4]);
}
