//! Real files in the folder that `BACTOLENS_DATA` names, against the values of other readers.

use std::fs;
use std::path::PathBuf;

use bactolens_core::{Source, with_samples};
use bactolens_io::{convert, open};
use ndarray::ArrayD;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::support::{Folder, assert_fails, read_all};

pub fn data(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("BACTOLENS_DATA").expect("BACTOLENS_DATA is set")).join(path)
}

/// The files that have a reader, with their reference values.
fn references() -> Vec<(PathBuf, Value)> {
    let all: Value =
        serde_json::from_slice(&fs::read(data("formats/expected.json")).unwrap()).unwrap();
    let files = all["files"].as_object().unwrap();
    let readable =
        files.iter().filter(|(_, entry)| entry["format"] == "tiff" && entry["kind"] != "ndtiff");
    // Any member of a set opens the whole set, for which only the first has values.
    let whole_set = &files["ometiff-jl/master/multifile-Z1.ome.tiff"];
    let references: Vec<_> = readable
        .map(|(name, entry)| {
            (
                data("formats").join(name),
                if name.contains("multifile") { whole_set } else { entry }.clone(),
            )
        })
        .collect();
    assert!(references.len() >= 30);
    references
}

fn check(path: &std::path::Path, expected: &Value) {
    let input = open(path).unwrap();
    let info = input.position(0).unwrap().info().clone();
    assert_eq!(expected["dtype"], info.sample_type.to_string(), "{path:?}");
    let size = info.calibration.pixel_size_um.unwrap_or(-1.0);
    assert!(
        (size - expected["pixel_size_um"]["x"].as_f64().unwrap_or(-1.0)).abs() < 1e-9,
        "{path:?}"
    );

    let planes = read_all(path).unwrap();
    let mut bytes: Vec<u8> = Vec::new();
    for plane in &planes {
        bytes.extend(
            with_samples!(plane, all => bytemuck::cast_slice::<_, u8>(all.as_slice().unwrap())),
        );
    }
    let shape =
        [&[input.positions()][..], &info.shape.to_array(), &[info.sample_type.bytes()]].concat();
    let letters = expected["axes"].as_str().unwrap().replace('S', "C");
    let named: Vec<_> = letters.chars().map(|letter| "RTCZYX".find(letter).unwrap()).collect();
    assert_eq!(
        expected["shape"],
        Value::from_iter(named.iter().map(|&axis| shape[axis])),
        "{path:?}"
    );
    if expected["compression"] == "JPEG" {
        let error = bytes.iter().map(|&value| f64::from(value)).sum::<f64>()
            - expected["sum"].as_f64().unwrap();
        return assert!(error.abs() < 0.1 * bytes.len() as f64, "{path:?}: {error}");
    }
    let order: Vec<_> =
        named.iter().copied().chain((0..7).filter(|axis| !named.contains(axis))).collect();
    let ordered =
        Vec::from_iter(ArrayD::from_shape_vec(shape, bytes).unwrap().permuted_axes(order));
    let digest: String = Sha256::digest(ordered).iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!(expected["sha256"], digest, "{path:?}");
}

#[test]
#[ignore = "needs BACTOLENS_DATA"]
fn real_tiffs_match_tifffile_before_and_after_conversion() {
    let folder = Folder::new();
    let converted = folder.path().join("converted.ome.tif");
    for (path, expected) in references() {
        check(&path, &expected);
        convert(&open(&path).unwrap(), &converted).unwrap();
        check(&converted, &expected);
    }
}

#[test]
#[ignore = "needs BACTOLENS_DATA"]
fn real_files_cut_short_are_whole_or_an_error() {
    let tiffs = references().into_iter().map(|(path, _)| path);
    let photos =
        ["phase.jpg", "phase.png"].map(|name| data("mother_machine/elf-lab-rtclient").join(name));
    let folder = Folder::new();
    for path in tiffs.filter(|path| !path.to_string_lossy().contains("multifile")).chain(photos) {
        let (bytes, whole) = (fs::read(&path).unwrap(), read_all(&path).unwrap());
        for part in 0..40 {
            match read_all(&folder.put("cut", &bytes[..bytes.len() * part / 40])) {
                Ok(planes) => assert!(planes == whole, "{path:?} at {part}/40"),
                error => assert_fails(error, &["cut: the file is cut short"]),
            }
        }
    }
}

#[test]
#[ignore = "needs BACTOLENS_DATA"]
fn real_mother_machine_folders_open_as_their_sources_describe_them() {
    assert!(read_all(&data("mother_machine")).unwrap().len() > 1000);
    let shapes = |path| {
        let input = open(data(path)).unwrap();
        let shape = |index| input.position(index).unwrap().info().shape.to_array();
        (0..input.positions()).map(shape).collect::<Vec<_>>()
    };
    assert_eq!(shapes("mother_machine/delta/movie"), [[10, 2, 1, 520, 696]]);
    assert_eq!(
        shapes("mother_machine/delta/stills"),
        [1, 2, 1].map(|frames| [frames, 1, 1, 520, 696])
    );
    assert_eq!(shapes("mother_machine/elf-lab-rtclient"), [[1, 1, 1, 856, 1042]; 2]);

    let movie = open(data("mother_machine/delta/movie")).unwrap().stack(0).unwrap();
    let calibration = movie.info().calibration;
    assert!((calibration.pixel_size_um.unwrap() - 0.130).abs() < 0.001);
    assert!((calibration.frame_interval_s.unwrap() - 300.0).abs() < 0.01);
    // The PNG is the JPEG as another library decoded it.
    let pair = read_all(&data("mother_machine/elf-lab-rtclient")).unwrap();
    assert!((pair[0].to_f32() - pair[1].to_f32()).iter().all(|difference| difference.abs() <= 2.0));
}
