//! OME-Zarr with chunks that hold several planes and end past the image.

use std::sync::Arc;

use ndarray::Array5;
use serde_json::{Value, json};
use zarrs::array::Array;
use zarrs::storage::store::MemoryStore;
use zarrs::storage::{ListableStorageTraits, ReadableStorageTraits};

use super::*;

const SHAPE: [usize; 5] = [FRAMES, CHANNELS.len(), SLICES, ROWS, COLS];

fn text(name: impl ToString, value: Value) -> (String, Vec<u8>) {
    (name.to_string(), value.to_string().into())
}

/// The OME part of an image's attributes, with the pixel size in two factors and nanometres.
fn image(position: usize) -> Value {
    let units =
        [("t", "minute"), ("c", ""), ("z", "micrometer"), ("y", "nanometer"), ("x", "nanometer")];
    let ([x, y], half) = (STAGES_UM[position], PIXEL_UM * 500.0);
    json!({
        "multiscales": [{
            "axes": units.map(|(name, unit)| json!({ "name": name, "unit": unit })),
            "datasets": [{ "path": "0", "coordinateTransformations": [{ "scale": [1, 1, STEP_UM, 2, 2] }] }],
            "coordinateTransformations": [
                { "scale": [1, 1, 1, half, half] }, { "translation": [0, 0, 0, y * 1e3, x * 1e3] },
            ],
        }],
        "omero": { "channels": CHANNELS.map(|label| json!({ "label": label })) },
    })
}

/// The chunks of one position's array, under `folder`.
fn chunks(folder: &str, position: usize, metadata: &Value) -> Files {
    let store = Arc::new(MemoryStore::new());
    let metadata = serde_json::from_value(metadata.clone()).unwrap();
    let array = Array::new_with_metadata(store.clone(), "/", metadata).unwrap();
    let samples = Array5::from_shape_fn(SHAPE, |(frame, channel, slice, row, col)| {
        plane(position, PlaneIndex { frame, channel, slice })[[row, col]]
    });
    array.store_array_subset(&array.subset_all(), Vec::from_iter(samples)).unwrap();
    let file = |key| (format!("{folder}/0/{key}"), store.get(&key).unwrap().unwrap().to_vec());
    store.list().unwrap().into_iter().map(file).collect()
}

/// Version 0.4: one well is big-endian Blosc in Fortran's order, and the other not compressed.
pub fn plate() -> Files {
    let wells = json!([{ "path": "A/1" }, { "path": "B/2" }]);
    let mut files = vec![text("run.zarr/.zattrs", json!({ "plate": { "wells": wells } }))];
    let blosc = json!({ "id": "blosc", "cname": "lz4", "clevel": 5, "shuffle": 1, "blocksize": 0 });
    let kinds = [("A/1", ">u2", "F", blosc), ("B/2", "<u2", "C", Value::Null)];
    for (position, (well, dtype, order, compressor)) in kinds.into_iter().enumerate() {
        let folder = format!("run.zarr/{well}/0");
        let mut attributes = image(position);
        attributes["bactolens"] = json!({ "frame_times_s": TIMES_S });
        let array = json!({
            "zarr_format": 2, "shape": SHAPE, "chunks": [2, 2, 2, 5, 4], "dtype": dtype, "order": order,
            "compressor": compressor, "fill_value": 0, "filters": null,
        });
        files.extend(chunks(&folder, position, &array));
        files.extend([
            text(
                format!("run.zarr/{well}/.zattrs"),
                json!({ "well": { "images": [{ "path": "0" }] } }),
            ),
            text(format!("{folder}/.zattrs"), attributes),
            text(format!("{folder}/0/.zarray"), array),
        ]);
    }
    files
}

/// Version 0.5, in the layout of bioformats2raw.
pub fn sharded_series() -> Files {
    let group =
        |attributes| json!({ "zarr_format": 3, "node_type": "group", "attributes": attributes });
    let mut files =
        vec![text("run.zarr/zarr.json", group(json!({ "ome": { "bioformats2raw.layout": 3 } })))];
    let bytes = json!({ "name": "bytes", "configuration": { "endian": "little" } });
    let array = json!({
        "zarr_format": 3, "node_type": "array", "shape": SHAPE, "data_type": "uint16", "fill_value": 0,
        "chunk_grid": { "name": "regular", "configuration": { "chunk_shape": [2, 2, 2, 6, 8] } },
        "chunk_key_encoding": { "name": "default", "configuration": { "separator": "." } },
        "codecs": [{ "name": "sharding_indexed", "configuration": {
            "chunk_shape": [2, 1, 2, 3, 8],
            "codecs": [bytes, { "name": "zstd", "configuration": { "level": 1, "checksum": false } }],
            "index_codecs": [bytes, { "name": "crc32c" }],
        } }],
    });
    for position in 0..POSITIONS {
        let folder = format!("run.zarr/{position}");
        let attributes =
            json!({ "ome": image(position), "bactolens": { "frame_times_s": TIMES_S } });
        files.extend(chunks(&folder, position, &array));
        files.push(text(format!("{folder}/zarr.json"), group(attributes)));
        files.push(text(format!("{folder}/0/zarr.json"), array.clone()));
    }
    files
}
