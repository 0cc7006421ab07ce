//! Tables of spectra in the forms that laboratories save.

use bactolens_core::Bands;
use bactolens_io::{Columns, Labelling, SpectraTable};

use crate::real::data;
use crate::support::{Folder, assert_fails};

fn read(text: &str, columns: &Columns) -> bactolens_io::Result<SpectraTable> {
    SpectraTable::read(Folder::new().put("spectra.csv", text), columns)
}

fn named(label: &str, features: &str, pattern: &str) -> Columns {
    let given = |text: &str| Some(text.to_owned()).filter(|text| !text.is_empty());
    Columns { label: given(label), group: None, features: given(features), pattern: given(pattern) }
}

#[test]
fn every_layout_gives_the_same_spectra() {
    let (plain, split) = (Columns::default(), named("", "", r"(?<label>[a-z]+)_(?<group>\d)"));
    for (text, columns) in [
        ("label,group,430.5,520\nrod,1,0.25,2\ncoccus,2,3,4\nrod,2,5,6\n", &plain),
        (
            "Plates of May;;;\n\n520 nm;430,5 nm;Species;Plate\r\n2;0,25;rod;1\r\n4;3;coccus;2\r\n6;5;Rod;2",
            &plain,
        ),
        ("\"class\" \"batch\" 430.5 520\na rod 1 0.25 2\nb coccus 2 3 4\nc rod 2 5 6", &plain),
        ("rod_1,coccus_2,rod_2,nm,remark\n0.25,3,5,430.5,noisy\n2,4,6,520,", &split),
        (",430.5,520,\nrod_1,0.25,2,x\ncoccus_2,3,4,y\nrod_2,5,6,z", &split),
        ("Wavelength (nm)\trod_1\tcoccus_2\trod_2\n430.5\t0.25\t3\t5\n520\t2\t4\t6", &split),
        (
            "no,cm-1,a,b,c\n,label,rod,coccus,rod\n,group,1,2,2\n0,520,2,4,6\n1,430.5,0.25,3,5",
            &plain,
        ),
    ] {
        let table = read(text, columns).unwrap();
        assert_eq!(*table.bands(), Bands::At(vec![430.5, 520.0]), "{text}");
        let values: Vec<_> = table.spectra.iter().map(|s| s.values.to_vec()).collect();
        assert_eq!(values, [[0.25, 2.0], [3.0, 4.0], [5.0, 6.0]], "{text}");
        let Labelling { labels, groups, .. } = table.labelling().unwrap();
        assert_eq!(labels, ["rod", "coccus", "rod"], "{text}");
        assert_eq!(groups.unwrap(), ["1", "2", "2"], "{text}");
    }
}

#[test]
fn features_leave_out_what_only_names_a_sample() {
    let text =
        "id,input,x,y,Area,roundness,note,label\n1,a.png,3,4,50,0.5,big,7\n2,b.png,5,6,9,0.9,,8";
    let names = |features| match read(text, &named("", features, "")).unwrap().bands() {
        Bands::Named(names) => names.join(" "),
        other => panic!("{other}"),
    };
    assert_eq!(names(""), "area roundness");
    assert_eq!(names("x..area"), "x y area");
    assert_eq!(names("round*, x"), "x roundness");
    assert_eq!(read(text, &Columns::default()).unwrap().names().unwrap(), ["1", "2"]);
    let table = read("label,400,500,600\na,1,2,3", &named("", "450..700", "")).unwrap();
    assert_eq!(*table.bands(), Bands::At(vec![500.0, 600.0]));
}

#[test]
fn what_is_unclear_is_refused_with_its_place_and_the_fix() {
    let plain = Columns::default();
    assert_fails(read("label,400,500\na,1,2\nb,,2", &plain), &["line 3", "column 400", "missing"]);
    assert_fails(read("nm,a,b\n400,1,2\n500,n.d.,2", &plain), &["line 3", "column a", "\"n.d.\""]);
    assert_fails(read("label;400;500\na;1,234;2\nb;1;2", &plain), &["line 2", "thousands"]);
    assert_fails(read("label,4OO,500,600\na,0.5,1,2", &plain), &["column 2", "\"4OO\""]);
    assert_fails(read("label,400,400.0\na,1,2", &plain), &["two bands lie at 400"]);
    assert_fails(read("a,0.3,0.5,0.4\nb,0.1,0.2,0.3", &plain), &["values, not headings"]);
    let two = "species,class_label,400,500\nrod,live,1,2\n,dead,3,4";
    let labelling = |columns: &Columns| read(two, columns).unwrap().labelling();
    assert_fails(labelling(&plain), &["species, class_label", "--label"]);
    assert_fails(labelling(&named("1", "", "")), &["line 3", "the label is missing"]);
    assert_fails(labelling(&named("genus", "", "")), &["no column \"genus\""]);
    assert_fails(labelling(&named("2", "", "(?<label>l.*)")), &["\"dead\" does not fit"]);
    assert_eq!(labelling(&named("Class label", "", "")).unwrap().labels, ["live", "dead"]);
}

#[test]
fn a_spectral_library_is_a_table() {
    let folder = Folder::new();
    folder.put("lib.sli", [10, 20, 30, 40]);
    let header = "ENVI\nsamples = 2\nlines = 2\nbands = 1\ndata type = 1\n\
                  file type = ENVI Spectral Library\nwavelength = {0.5, 0.6}\n\
                  spectra names = {rod 1, coccus 1}\nreflectance scale factor = 100";
    let table = SpectraTable::read(folder.put("lib.hdr", header), &named("", "", r"(?<label>\w+)"));
    let table = table.unwrap();
    assert_eq!(*table.bands(), Bands::At(vec![500.0, 600.0]));
    assert_eq!(table.spectra[1].values.to_vec(), [0.3, 0.4]);
    assert_eq!(table.labelling().unwrap().labels, ["rod", "coccus"]);
}

#[test]
#[ignore = "needs BACTOLENS_DATA"]
fn real_tables_have_their_stated_sizes() {
    for (file, columns, expected) in [
        (
            "usda-hmi-single-cell-spectra/single_cells_scinet",
            named("Species", "", ""),
            [1274, 89, 6, 33],
        ),
        (
            "ugent-ecoli-raman/hsNorm_RamanSpectra",
            named("", "", r"(?<label>\w+) rep(?<group>\d)"),
            [536, 333, 3, 3],
        ),
        (
            "bacteria-fluorescence-spectra/16ms_32ms_growth_phase_spectra",
            named("", "", r"^(?<label>[a-z]+)(?<group>\d+)"),
            [270, 1043, 6, 12],
        ),
    ] {
        let table =
            SpectraTable::read(data(&format!("hyperspectral/{file}.csv")), &columns).unwrap();
        let Labelling { labels, groups, .. } = table.labelling().unwrap();
        let distinct = |names: Vec<String>| std::collections::BTreeSet::from_iter(names).len();
        let found = [
            table.spectra.len(),
            table.bands().count(),
            distinct(labels),
            distinct(groups.unwrap()),
        ];
        assert_eq!(found, expected, "{file}");
    }
}
