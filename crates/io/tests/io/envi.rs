//! ENVI files that are written byte by byte here, and those of real cameras.

use std::path::{Path, PathBuf};

use bactolens_core::{Cube, MemoryCube, SampleType};
use bactolens_io::{
    Envi, EnviHeader, Interleave, Reference, find_cubes, find_reference, write_envi,
};
use ndarray::Array3;

use crate::real::data;
use crate::support::{Folder, assert_fails, read_all};

const SIZE: &str = "ENVI\nlines = 2\nbands = 3\nsamples = 5\n";
const BYTES: &str = "data type = 1\ninterleave = bil\n";

fn mark((row, band, col): (usize, usize, usize)) -> u8 {
    (50 * row + 10 * band + col) as u8
}

fn samples(cube: &dyn Cube) -> Array3<f32> {
    let info = cube.info();
    let mut all = Array3::zeros((info.rows, info.bands, info.cols));
    for (index, mut line) in all.rows_mut().into_iter().enumerate() {
        cube.read(index / info.bands, index % info.bands, line.as_slice_mut().unwrap());
    }
    all
}

fn header(more: &str) -> bactolens_io::Result<EnviHeader> {
    EnviHeader::read(Folder::new().put("cube.hdr", format!("{SIZE}{BYTES}{more}")))
}

#[test]
fn every_type_order_and_interleave_is_read() {
    let marks = Array3::from_shape_fn((2, 3, 5), mark);
    let encode = |code, value: u8| match code {
        4 => f32::from(value).to_le_bytes().to_vec(),
        5 => f64::from(value).to_le_bytes().to_vec(),
        1 => vec![value],
        2 | 12 => vec![value, 0],
        3 | 13 => vec![value, 0, 0, 0],
        _ => u64::from(value).to_le_bytes().to_vec(),
    };
    let folder = Folder::new();
    for (interleave, axes) in [("bil", [0, 1, 2]), ("BIP", [0, 2, 1]), ("bsq", [1, 0, 2])] {
        for (code, order) in
            [1, 2, 3, 4, 5, 12, 13, 14, 15].into_iter().flat_map(|c| [(c, 0), (c, 1)])
        {
            let mut bytes = vec![0xff; 3];
            for &value in marks.view().permuted_axes(axes) {
                let mut sample = encode(code, value);
                if order == 1 {
                    sample.reverse();
                }
                bytes.extend(sample);
            }
            folder.put("cube.img", bytes);
            let text = format!(
                "{SIZE}data type = {code}\ninterleave = {interleave}\nbyte order = {order}\n\
                 header offset = 3"
            );
            let path = folder.put("cube.hdr", &text);
            let cube = Envi::open(&path).unwrap();
            assert_eq!(samples(&cube), marks.mapv(f32::from), "{text}");
            let mut picked = [0.0; 2];
            cube.pick(1, 2, &[4, 1], &mut picked);
            assert_eq!(picked, [74.0, 71.0]);
            assert_eq!(read_all(&path).unwrap()[2].to_f32()[[1, 3]], 73.0);
        }
    }
}

#[test]
fn a_written_cube_is_read_back() {
    let cube =
        MemoryCube::new(Array3::from_shape_fn((2, 3, 5), mark), Some(vec![430.5, 520.0, 780.0]));
    let folder = Folder::new();
    for interleave in [Interleave::Bil, Interleave::Bip, Interleave::Bsq] {
        let path = folder.path().join("plate 1.5.hdr");
        write_envi(&cube, &path, SampleType::U16, interleave).unwrap();
        let read = Envi::open(path).unwrap();
        assert_eq!((read.info(), read.header().interleave), (cube.info(), interleave));
        assert_eq!(samples(&read), samples(&cube));
    }
}

#[test]
fn either_file_may_be_named_under_any_pairing() {
    let pairs = [("a.hdr", "a"), ("b.hdr", "b.bil"), ("c.raw.hdr", "c.raw"), ("D.HDR", "D.DAT")];
    let folder = Folder::new();
    folder.put("b.png", [0; 30]);
    for (header, data) in pairs.into_iter().chain([("e_1.5.hdr", "e_1.5.raw")]) {
        for path in [folder.put(header, format!("{SIZE}{BYTES}")), folder.put(data, [7; 30])] {
            assert_eq!(samples(&Envi::open(path).unwrap())[[1, 2, 4]], 7.0);
        }
    }
    folder.put("b.raw", [7; 30]);
    assert_fails(Envi::open(folder.path().join("b.hdr")), &["b.bil and b.raw"]);
}

#[test]
fn wavelengths_come_out_in_nm_however_they_are_written() {
    for more in [
        "wavelength = {430.5, 520, 800,}",
        "Wavelength =\r\n{\r\n430.5\r\n; a remark\r\n,520\r\n,800\r\n}\r\nwavelength units = Unknown",
        "wavelength = {430,5, 520,0, 800}",
        "wavelength = {0.4305 0.52 0.8}",
        "wavelength units = Micrometres\nwavelength = {4.305e-1,0.52,0.8}",
        "band names = {430.5 Nanometers, 520 Nanometers, 800 Nanometers}",
        "description = {a = b\nbands = 9}\nwavelength = {4305, 5200, 8000}\nwavelength units = Angstroms",
    ] {
        assert_eq!(
            header(more).unwrap().info.wavelengths_nm,
            Some(vec![430.5, 520.0, 800.0]),
            "{more}"
        );
    }
    assert_eq!(header("wavelength = {1, 2, 3}").unwrap().info.wavelengths_nm, None);
}

#[test]
fn faults_are_refused_with_their_numbers() {
    assert_fails(header("wavelength = {500, 600}"), &["cube.hdr", "3 bands", "2 values"]);
    assert_fails(header("wavelength = {500, 600"), &["never closed"]);
    assert_fails(header("data type = 6"), &["complex"]);
    assert_fails(header("interleave = bup"), &["\"bup\""]);
    assert_fails(header("lines = -2"), &["`lines`", "-2"]);
    assert_fails(header("lines = 0"), &["no pixels"]);
    assert_fails(header("samples = 1e18"), &["too large"]);
    assert_fails(header("file compression = 1"), &["file compression"]);
    let folder = Folder::new();
    let path = folder.put("cube.hdr", format!("{SIZE}{BYTES}header offset = 4"));
    assert_fails(Envi::open(&path), &["cube.hdr", "34 bytes is missing"]);
    folder.put("cube.raw", [0; 30]);
    assert_fails(Envi::open(&path), &["cube.raw", "has 30 bytes", "need 34"]);
}

#[test]
fn references_are_found_by_their_names() {
    let found = |names: &[&str], wanted| {
        let folder = Folder::new();
        let paths: Vec<PathBuf> =
            names.iter().map(|name| folder.put(&format!("{name}.hdr"), "")).collect();
        let stem = |path: PathBuf| path.file_stem().unwrap().to_string_lossy().into_owned();
        let cubes = find_cubes(folder.path()).unwrap().len();
        find_reference(&paths[0], wanted).map(|path| (path.map(stem), cubes))
    };
    let white = |names: &[&str]| found(names, Reference::White).unwrap();
    let is = |name: &str, cubes| (Some(name.to_owned()), cubes);
    assert_eq!(white(&["p1", "p2", "WHITEREF_p1", "WHITEREF_p2", "white"]), is("WHITEREF_p1", 2));
    assert_eq!(white(&["p1", "p2", "p2_white", "whiteReference"]), is("whiteReference", 2));
    assert_eq!(white(&["p", "WHITE_REF_2", "white_colonies"]), is("WHITE_REF_2", 2));
    assert_eq!(white(&["white_rods", "white_rods_white"]), is("white_rods_white", 1));
    assert_eq!(white(&["p1", "p2", "WHITEREF_p2"]), (None, 2));
    let dark = found(&["p", "WHITEDARKREF_p", "DARKREF_p"], Reference::Dark);
    assert_eq!(dark.unwrap(), is("DARKREF_p", 1));
    assert_fails(
        found(&["p", "dark1", "dark2"], Reference::Dark),
        &["dark1.hdr and dark2.hdr", "--dark"],
    );
}

/// Each real header's lines, samples and bands, and its first wavelength.
const VALID: [(&str, [usize; 3], Option<f64>); 23] = [
    ("eawag-mvx-references/darkReference", [1, 1020, 301], Some(400.0)),
    ("eawag-mvx-references/whiteReference", [1, 1020, 301], None),
    ("hsicube/house_uint16_rad", [120, 192, 128], Some(456.0)),
    ("hylite/Radiometric_8x2_1x1", [1, 384, 363], Some(379.87)),
    ("hylite/image", [31, 168, 450], Some(378.19)),
    ("hyperbrick/obory", [128, 128, 81], Some(500.0)),
    ("hyspc-read-envi/HySpexNIR", [13, 384, 288], Some(954.982492)),
    ("hyspc-read-envi/toy", [167, 150, 4], None),
    ("imagenes-hiperespectrales/WTC", [614, 512, 224], Some(373.809998)),
    ("imagenes-hiperespectrales/WTC_ENDMEMBERS", [30, 1, 224], Some(373.809998)),
    ("imagenes-hiperespectrales/darkReference", [1, 320, 70], Some(881.674)),
    ("imagenes-hiperespectrales/whiteReference", [1, 320, 70], Some(881.674)),
    ("orange-spectroscopy/4_noimage_agg256", [8, 8, 9], Some(1990.17823)),
    ("plantcv/darkReference", [1, 1600, 978], Some(379.027)),
    ("qgispluginsupport/envi_wl_fwhm", [2, 5, 2], Some(400.0)),
    ("qgispluginsupport/envi_wl_implicit_nm", [2, 5, 2], Some(400.0)),
    ("qgispluginsupport/envi_wl_implicit_um", [2, 5, 2], Some(400.0)),
    ("qgispluginsupport/speclib", [7, 1, 177], Some(460.0)),
    ("skripsi-specim-fx10/BISBUL", [256, 512, 224], Some(397.66)),
    ("skripsi-specim-fx10/DARK_REF_2", [256, 512, 224], Some(397.66)),
    ("skripsi-specim-fx10/WHITE_REF_2", [256, 512, 224], Some(397.66)),
    ("surfspec/sed_95.80801ms_f11_AP1.5", [696, 520, 128], Some(377.804178)),
    ("surfspec/sed_95.80801ms_f11_AP1.5_rad.cube", [520, 696, 128], Some(377.8)),
];

#[test]
#[ignore = "needs BACTOLENS_DATA"]
fn real_headers_are_read_or_refused() {
    let path = |name: &str| data(&format!("hyperspectral/envi-headers/{name}.hdr"));
    let mut with_data = 0;
    for (name, size, first) in VALID {
        let info = EnviHeader::read(path(name)).unwrap().info;
        assert_eq!([info.rows, info.cols, info.bands], size, "{name}");
        assert_eq!(info.wavelengths_nm.map(|nm| nm[0]), first, "{name}");
        match Envi::open(path(name)) {
            Ok(cube) => with_data += usize::from(samples(&cube).iter().all(|v| v.is_finite())),
            missing => assert_fails(missing, &["is missing"]),
        }
    }
    assert_eq!(with_data, 11);
    for (name, cause) in [
        ("orange-spectroscopy/max_iv", "not ENVI"),
        ("plantcv/arcgis", "ESRI"),
        ("plantcv/darkReference2", "978 bands, but 35 values"),
        ("plantcv/darkReference4", "\"bup\""),
    ] {
        assert_fails(Envi::open(path(name)), &[name, cause]);
    }
}

#[test]
#[ignore = "needs BACTOLENS_DATA"]
fn real_cubes_sum_as_in_numpy() {
    let sum = |name: &str| {
        let cube = Envi::open(data("formats/plantcv").join(Path::new(name))).unwrap();
        samples(&cube).fold(0.0, |sum, &value| sum + f64::from(value))
    };
    assert_eq!(sum("corn-kernel-hyperspectral.raw"), 465_077_677.0);
    assert_eq!(sum("darkReference"), 21_861_997.0);
}
