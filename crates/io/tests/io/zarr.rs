//! What only OME-Zarr does.

use std::fs;

use bactolens_core::{MemoryStack, PlaneIndex, Sample, Stack};
use bactolens_io::{ZarrVersion, convert_to_zarr, open, write_stack};
use ndarray::{Array2, Array5};
use serde_json::{Value, json};

use crate::specimens::{lay, zarr};
use crate::support::{Folder, assert_fails, read_all};

fn round_trip<T: Sample>(rows: usize, cols: usize) {
    let value = |(_, _, _, row, col)| T::from_f32((row * 7 + col) as f32 - 20.5);
    let stack = MemoryStack::new(Array5::from_shape_fn((1, 1, 1, rows, cols), value));
    let folder = Folder::new();
    let [new, old] = ["new.zarr", "old.zarr"].map(|name| folder.path().join(name));
    write_stack(&stack, &new).unwrap();
    convert_to_zarr(&open(new).unwrap(), &old, ZarrVersion::V0_4).unwrap();
    let back = open(old).unwrap().stack(0).unwrap();
    assert_eq!((back.info(), back.acquisition()), (stack.info(), stack.acquisition()));
    assert!(back.channels(0, 0).unwrap() == stack.channels(0, 0).unwrap());
}

#[test]
fn every_sample_type_comes_back_and_an_unknown_scale_stays_unknown() {
    let trips = [round_trip::<u8>, round_trip::<i8>, round_trip::<i16>, round_trip::<u32>];
    trips
        .into_iter()
        .chain([round_trip::<i32>, round_trip::<f32>, round_trip::<f64>])
        .for_each(|it| it(3, 4));
    round_trip::<u16>(1025, 2051);
}

#[test]
fn a_store_replaces_a_store_but_no_other_folder() {
    let folder = Folder::new();
    let movie = |frames| MemoryStack::new(Array5::<u8>::zeros((frames, 1, 1, 2, 2)));
    let path = folder.path().join("a.zarr");
    write_stack(&movie(3), &path).unwrap();
    write_stack(&movie(2), &path).unwrap();
    assert!(read_all(&path).unwrap().len() == 2 && !path.join("0/c/2").exists());
    let notes = folder.put("b.zarr/notes.txt", "mine");
    assert_fails(write_stack(&movie(1), folder.path().join("b.zarr")), &["b.zarr", "not replaced"]);
    assert!(notes.exists());
    assert_eq!(folder.names(), ["a.zarr", "b.zarr"]);

    fs::remove_file(path.join("0/c/1/0/0/0/0")).unwrap();
    assert_fails(read_all(&path), &["a.zarr/0/c/1/0/0/0/0", "missing"]);
}

/// A bare array of bytes, in version 2 of Zarr.
fn array(folder: &Folder, shape: Value, chunks: Value) -> bactolens_core::Result<Box<dyn Stack>> {
    let metadata = json!({
        "zarr_format": 2, "shape": shape, "chunks": chunks, "dtype": "|u1", "order": "C",
        "compressor": { "id": "zstd", "level": 1 }, "fill_value": 9, "filters": null,
    });
    folder.put("a/.zarray", metadata.to_string());
    open(folder.path().join("a"))?.stack(0)
}

#[test]
fn another_writer_may_leave_out_an_empty_chunk() {
    let folder = Folder::new();
    folder.put("a/0.0.0", zstd::bulk::compress(&[1; 4], 1).unwrap());
    let movie = array(&folder, json!([2, 2, 2]), json!([1, 2, 2])).unwrap();
    let frames = [0, 1].map(|frame| movie.plane(PlaneIndex::new(frame, 0)).unwrap());
    assert_eq!(frames, [1_u8, 9].map(|value| Array2::from_elem((2, 2), value).into()));
}

#[test]
fn absurd_claims_are_refused() {
    let (folder, huge) = (Folder::new(), 1_u64 << 40);
    for (shape, chunks, cause) in [
        (json!([huge, huge]), json!([2, 2]), "too large"),
        (json!([huge, 2, 2]), json!([1, 2, 2]), "too large"),
        (json!([2, 2]), json!([huge, huge]), "too large"),
        (json!([2, 2]), json!([40_000, 40_000]), "too large"),
        (json!([40_000, 40_000]), json!([1, 1]), "too large"),
        (json!([2, 2, 2, 2]), json!([1, 1, 2, 2]), "ambiguous"),
    ] {
        assert_fails(array(&folder, shape, chunks), &["/a:", cause]);
    }
    folder.put("a/0.0", zstd::bulk::compress(&[0; 1 << 20], 1).unwrap());
    let image = array(&folder, json!([2, 2]), json!([2, 2])).unwrap();
    assert_fails(image.plane(PlaneIndex::default()), &["a/0.0", "claims 1048576 bytes"]);
}

#[test]
fn metadata_cannot_point_outside_the_store() {
    let folder = Folder::new();
    let plate = lay(&folder, &zarr::plate());
    assert_eq!(open(&plate).unwrap().stack(1).unwrap().info().name.as_deref(), Some("B/2/0"));
    for path in ["../run.zarr/A/1/0/0", plate.join("A/1/0/0").to_str().unwrap()] {
        let image = json!({ "multiscales": [{ "datasets": [{ "path": path }] }] });
        folder.put("other.zarr/.zattrs", image.to_string());
        assert_fails(
            read_all(&folder.path().join("other.zarr")),
            &["other.zarr", "no path inside"],
        );
    }
}
