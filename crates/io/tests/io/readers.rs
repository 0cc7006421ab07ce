//! What every reader must do, shown on one experiment in each format.

use std::path::Path;

use bactolens_core::{PlaneIndex, Region, SampleType, Source};
use bactolens_io::{ZarrVersion, convert, convert_to_zarr, open, open_each};
use rayon::prelude::*;

use crate::specimens::{self, *};
use crate::support::{Folder, assert_fails, read_all};

/// Checks every value and all that is said of them.
fn check(path: &Path, format: &str) {
    let input = open(path).unwrap();
    assert_eq!(input.positions(), POSITIONS, "{format}");
    let is_near = |found: Option<f64>, stated: f64| (found.unwrap() - stated).abs() < 1e-9;
    for (position, stage) in STAGES_UM.into_iter().enumerate() {
        let stack = input.stack(position).unwrap();
        let (info, acquisition) = (stack.info(), stack.acquisition());
        assert_eq!(info.shape.to_array(), [FRAMES, 2, SLICES, ROWS, COLS], "{format}");
        assert_eq!(info.sample_type, SampleType::U16, "{format}");
        assert_eq!(info.channel_names, CHANNELS, "{format}");
        assert!(is_near(info.calibration.pixel_size_um, PIXEL_UM), "{format}");
        assert!(is_near(acquisition.slice_spacing_um, STEP_UM), "{format}");
        assert_eq!(info.calibration.frame_interval_s, Some(60.0), "{format}");
        assert_eq!(acquisition.frame_times_s, TIMES_S, "{format}");
        assert_eq!(acquisition.stage_um, Some(stage), "{format}");
        info.shape.planes().par_bridge().for_each(|index| {
            let expected = plane(position, index).into();
            assert_eq!(stack.plane(index).unwrap(), expected, "{format}");
            let channels = stack.channels(index.frame, index.slice).unwrap();
            assert_eq!(channels[index.channel], expected, "{format}");
        });
    }
}

#[test]
fn values_and_metadata_come_through_and_survive_conversion() {
    for (format, files) in specimens::all() {
        let (folder, out) = (Folder::new(), Folder::new());
        let path = lay(&folder, &files);
        check(&path, format);
        let input = open(path).unwrap();
        let [tiff, new, old] = ["a.ome.tif", "b.zarr", "c"].map(|name| out.path().join(name));
        convert(&input, &tiff).unwrap();
        convert(&input, &new).unwrap();
        convert_to_zarr(&input, &old, ZarrVersion::V0_4).unwrap();
        [tiff, new, old].iter().for_each(|path| check(path, &format!("{path:?} from {format}")));
    }
}

#[test]
fn a_set_is_found_once_in_a_folder_and_from_any_of_its_files() {
    for (format, files) in specimens::all() {
        let folder = Folder::new();
        let nested = files.iter().map(|(name, bytes)| (format!("день 1/{name}"), bytes.clone()));
        lay(&folder, &nested.collect());
        folder.put("Thumbs.db", "");
        check(folder.path(), format);
        assert_eq!(open_each(&[folder.path()]).unwrap().positions(), POSITIONS, "{format}");
        for (name, _) in files.iter().filter(|(name, _)| name.matches('/').count() < 2) {
            check(&folder.path().join("день 1").join(name), name);
        }
    }
}

#[test]
fn any_region_is_that_part_of_the_plane_and_none_reaches_outside() {
    let index = PlaneIndex { frame: 2, channel: 1, slice: 1 };
    for (format, files) in specimens::all() {
        let folder = Folder::new();
        let input = open(lay(&folder, &files)).unwrap();
        for (position, top, left, rows, cols) in ndarray::indices((POSITIONS, 4, 5, 3, 4)) {
            let (stack, region) =
                (input.stack(position).unwrap(), Region { top, left, rows, cols });
            let expected = region.of(plane(position, index).view()).to_owned();
            assert_eq!(stack.region(index, region).unwrap(), expected.into(), "{format}");
        }
        let stack = input.stack(0).unwrap();
        assert_fails(stack.region(index, Region::whole(ROWS + 1, 1)), &["outside"]);
        assert_fails(stack.plane(PlaneIndex::new(FRAMES, 0)), &["no frame 3"]);
        assert_fails(stack.channels(0, SLICES), &["slice 2"]);
        assert_fails(input.stack(POSITIONS), &["no position 2"]);
    }
}

#[test]
fn any_file_cut_short_gives_the_whole_data_or_an_error_and_no_output() {
    specimens::all().into_par_iter().for_each(|(format, files)| {
        let (folder, out) = (Folder::new(), Folder::new());
        let path = lay(&folder, &files);
        let whole = read_all(&path).unwrap();
        for (name, bytes) in &files {
            for length in (0..bytes.len()).rev().step_by(1 + bytes.len() * files.len() / 600) {
                folder.put(name, &bytes[..length]);
                match read_all(&path) {
                    Ok(planes) => assert!(planes == whole, "{format}: {name} at {length}"),
                    error => assert_fails(error, &[name]),
                }
            }
            for output in ["a.tif", "a.zarr"].map(|name| out.path().join(name)) {
                assert!(
                    open(&path).map_err(Into::into).and_then(|it| convert(&it, output)).is_err()
                );
            }
            assert_eq!(out.names(), [""; 0], "{format}: {name}");
            folder.put(name, bytes);
        }
    });
}

#[test]
fn an_output_may_not_be_any_part_of_the_input() {
    for (format, files) in specimens::all() {
        let folder = Folder::new();
        let input = open(lay(&folder, &files)).unwrap();
        let pixels = files
            .iter()
            .map(|file| &file.0)
            .filter(|name| !name.ends_with("index") && !name.ends_with("ome"));
        for name in pixels {
            assert!(input.endangered_by(folder.path().join(".").join(name)).is_some(), "{name}");
        }
        assert!(input.endangered_by(folder.path()).is_some(), "{format}");
        assert_eq!(input.endangered_by(folder.path().join("new/run.tif")), None, "{format}");
    }
}
