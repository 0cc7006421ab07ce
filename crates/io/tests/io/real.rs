//! Real files in the folder that `BACTOLENS_DATA` names, against the values of other readers.

use std::fs;
use std::path::{Path, PathBuf};

use bactolens_core::{Source, with_samples};
use bactolens_io::{ZarrVersion, convert, convert_to_zarr, open};
use ndarray::ArrayD;
use rayon::prelude::*;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::support::{Folder, assert_fails, read_all};

pub fn data(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("BACTOLENS_DATA").expect("BACTOLENS_DATA is set")).join(path)
}

/// Every file, with its reference values.
fn references() -> Vec<(PathBuf, Value)> {
    let all: Value =
        serde_json::from_slice(&fs::read(data("formats/expected.json")).unwrap()).unwrap();
    let files = all["files"].as_object().unwrap();
    // Any member of a set opens the whole set, for which only the first has values.
    let whole_set = &files["ometiff-jl/master/multifile-Z1.ome.tiff"];
    let reference = |(name, entry): (&String, &Value)| {
        (
            data("formats").join(name),
            if name.contains("multifile") { whole_set } else { entry }.clone(),
        )
    };
    assert!(files.len() >= 40);
    files.iter().map(reference).collect()
}

/// Checks some positions against the values of one series.
fn check_series(path: &Path, positions: &[usize], expected: &Value) {
    let input = open(path).unwrap();
    let info = input.position(positions[0]).unwrap().info().clone();
    assert_eq!(expected["dtype"], info.sample_type.to_string(), "{path:?}");
    let mut bytes: Vec<u8> = Vec::new();
    for stack in positions.iter().map(|&position| input.stack(position).unwrap()) {
        for plane in info.shape.planes().map(|index| stack.plane(index).unwrap()) {
            bytes.extend(with_samples!(&plane, all => bytemuck::cast_slice::<_, u8>(all.as_slice().unwrap())));
        }
    }
    let shape =
        [&[positions.len()][..], &info.shape.to_array(), &[info.sample_type.bytes()]].concat();
    let letters = expected["axes"].as_str().unwrap().replace('S', "C");
    let named: Vec<_> = letters.chars().map(|letter| "RTCZYX".find(letter).unwrap()).collect();
    let found = Value::from_iter(named.iter().map(|&axis| shape[axis]));
    assert_eq!(expected["shape"], found, "{path:?}");
    if expected["compression"] == "JPEG" {
        let error = bytes.iter().map(|&value| f64::from(value)).sum::<f64>()
            - expected["sum"].as_f64().unwrap();
        return assert!(error.abs() < 0.1 * bytes.len() as f64, "{path:?}: {error}");
    }
    let order: Vec<_> =
        named.iter().copied().chain((0..7).filter(|axis| !named.contains(axis))).collect();
    let mut all = ArrayD::from_shape_vec(shape, bytes).unwrap();
    // The reference leaves a colour camera's samples as they are stored: blue, green, red.
    if expected["format"] == "nd2" && expected["axes"] == "YXS" {
        all.invert_axis(ndarray::Axis(2));
    }
    let ordered = Vec::from_iter(all.permuted_axes(order).iter().copied());
    let digest: String = Sha256::digest(ordered).iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!(expected["sha256"], digest, "{path:?}");
}

fn check(path: &Path, expected: &Value) {
    let input = open(path).unwrap();
    let positions: Vec<_> = (0..input.positions()).collect();
    let more = expected["more_series"].as_array().cloned().unwrap_or_default();
    let parts = positions.chunks(positions.len() / (1 + more.len()));
    assert_eq!(parts.len(), 1 + more.len(), "{path:?}");
    for (positions, series) in parts.zip([expected].into_iter().chain(&more)) {
        check_series(path, positions, series);
    }
    let stack = input.stack(0).unwrap();
    let sizes = [
        ("x", stack.info().calibration.pixel_size_um),
        ("z", stack.acquisition().slice_spacing_um),
    ];
    for (axis, size) in sizes {
        let stated = expected["pixel_size_um"][axis].as_f64();
        let error = size.unwrap_or(-1.0) - stated.unwrap_or(-1.0);
        assert!(
            error.abs() < 1e-9 || axis == "z" && stack.info().shape.slices == 1,
            "{path:?}: {size:?}"
        );
    }
    if expected["channels"].is_array() && expected["axes"] != "YXS" {
        assert_eq!(
            expected["channels"],
            Value::from(stack.info().channel_names.clone()),
            "{path:?}"
        );
    }
}

#[test]
#[ignore = "needs BACTOLENS_DATA"]
fn real_files_match_other_readers_before_and_after_conversion() {
    references().into_par_iter().for_each(|(path, expected)| {
        check(&path, &expected);
        let (folder, input) = (Folder::new(), open(&path).unwrap());
        let name = path.file_name().unwrap().to_str().unwrap();
        let outputs =
            ["ome.tif", "5.zarr", "4.zarr"].map(|end| folder.path().join(format!("{name}.{end}")));
        convert(&input, &outputs[0]).unwrap();
        convert(&input, &outputs[1]).unwrap();
        convert_to_zarr(&input, &outputs[2], ZarrVersion::V0_4).unwrap();
        let said = |path: &Path| {
            let stack = open(path).unwrap().stack(0).unwrap();
            (stack.info().clone(), stack.acquisition())
        };
        for output in outputs {
            check(&output, &expected);
            assert_eq!(said(&output), said(&path));
        }
    });
}

/// Copies the files that are read with this one, and gives those whose loss must show.
fn copy_set(path: &Path, to: &Folder) -> Vec<String> {
    let root = path.parent().unwrap();
    let stem = |path: &Path| path.file_stem().unwrap().to_owned();
    let name = |path: &Path| path.strip_prefix(root).unwrap().to_str().unwrap().to_owned();
    let is_set = ["multifile", "NDTiff"].iter().any(|word| name(path).contains(word));
    let all = walkdir::WalkDir::new(root)
        .sort_by_file_name()
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    let files =
        all.filter(|it| it.is_file() && (is_set || it.starts_with(path) || stem(it) == stem(path)));
    let names: Vec<_> = files.map(|file| name(&file)).collect();
    names.iter().for_each(|name| _ = to.put(name, fs::read(root.join(name)).unwrap()));
    let is_read =
        |it: &String| !["labels/", "SOURCE", "LICENSE"].iter().any(|word| it.contains(word));
    // Of a store's many chunks, a few will do.
    let names: Vec<_> = names.into_iter().filter(is_read).collect();
    let is_tried = |&(at, it): &(usize, &String)| at < 8 || it.ends_with("json");
    names.iter().enumerate().filter(is_tried).map(|it| it.1.clone()).collect()
}

#[test]
#[ignore = "needs BACTOLENS_DATA"]
fn real_files_cut_short_are_whole_or_an_error() {
    let photos =
        ["phase.jpg", "phase.png"].map(|name| data("mother_machine/elf-lab-rtclient").join(name));
    let paths: Vec<_> = references().into_iter().map(|(path, _)| path).chain(photos).collect();
    paths.into_par_iter().for_each(|original| {
        let folder = Folder::new();
        let (path, whole) =
            (folder.path().join(original.file_name().unwrap()), read_all(&original).unwrap());
        for name in copy_set(&original, &folder) {
            let bytes = fs::read(folder.path().join(&name)).unwrap();
            let near_the_end = (0..12).map(|power| bytes.len().saturating_sub(1 << power));
            for length in (0..40).map(|part| bytes.len() * part / 40).chain(near_the_end) {
                folder.put(&name, &bytes[..length]);
                match read_all(&path) {
                    Ok(planes) => assert!(planes == whole, "{name} at {length}"),
                    error => assert_fails(error, &[&name]),
                }
            }
            folder.put(&name, bytes);
        }
    });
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
