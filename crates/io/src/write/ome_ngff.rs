//! Describes a stack in the JSON of Zarr and OME-NGFF.

use bactolens_core::{SampleType, Shape};
use serde_json::{Value, json};

use super::{Header, ZarrVersion};

/// The longest side of a chunk, which is part of one plane.
const SIDE: usize = 1024;

/// The rows and columns of a chunk: as even as can be, so that little of the last is unused.
pub(super) fn chunk_sides(shape: Shape) -> [usize; 2] {
    [shape.rows, shape.cols].map(|length| length.div_ceil(length.div_ceil(SIDE)))
}

pub(super) fn array_metadata(Header { info, .. }: &Header, version: ZarrVersion) -> Value {
    let ([rows, cols], bytes) = (chunk_sides(info.shape), info.sample_type.bytes());
    let (shape, chunk, name) =
        (info.shape.to_array(), [1, 1, 1, rows, cols], info.sample_type.to_string());
    match version {
        ZarrVersion::V0_4 => json!({
            "zarr_format": 2,
            "shape": shape,
            "chunks": chunk,
            "dtype": format!("{}{}{bytes}", if bytes == 1 { '|' } else { '<' }, &name[..1]),
            "compressor": { "id": "blosc", "cname": "zstd", "clevel": 1, "shuffle": 1, "blocksize": 0 },
            "fill_value": 0,
            "filters": null,
            "order": "C",
            "dimension_separator": "/",
        }),
        ZarrVersion::V0_5 => json!({
            "zarr_format": 3,
            "node_type": "array",
            "shape": shape,
            "data_type": name,
            "chunk_grid": { "name": "regular", "configuration": { "chunk_shape": chunk } },
            "chunk_key_encoding": { "name": "default", "configuration": { "separator": "/" } },
            "fill_value": 0,
            "codecs": [
                { "name": "bytes", "configuration": { "endian": "little" } },
                { "name": "blosc", "configuration": {
                    "cname": "zstd", "clevel": 1, "shuffle": "shuffle", "typesize": bytes, "blocksize": 0,
                } },
            ],
            "dimension_names": ["t", "c", "z", "y", "x"],
        }),
    }
}

/// An axis whose step is not known gets no unit.
pub(super) fn multiscale(Header { info, acquisition }: &Header) -> Value {
    let pixel = info.calibration.pixel_size_um;
    let axes = [
        ("t", "time", "second", info.calibration.frame_interval_s),
        ("c", "channel", "", None),
        ("z", "space", "micrometer", acquisition.slice_spacing_um),
        ("y", "space", "micrometer", pixel),
        ("x", "space", "micrometer", pixel),
    ];
    let scale = json!({ "type": "scale", "scale": axes.map(|axis| axis.3.unwrap_or(1.0)) });
    let shift = pixel
        .and(acquisition.stage_um)
        .map(|[x, y]| json!({ "type": "translation", "translation": [0.0, 0.0, 0.0, y, x] }));
    let changes = Value::from_iter([scale].into_iter().chain(shift));
    json!({
        "name": info.name.as_deref().unwrap_or_default(),
        "axes": axes.map(|(name, kind, unit, step)| match step {
            Some(_) => json!({ "name": name, "type": kind, "unit": unit }),
            None => json!({ "name": name, "type": kind }),
        }),
        "datasets": [{ "path": "0", "coordinateTransformations": changes }],
    })
}

/// How a viewer first shows each channel, given its lowest and highest value.
pub(super) fn channels(Header { info, .. }: &Header, windows: &[[f32; 2]]) -> Vec<Value> {
    let channel = |(index, &[low, high]): (usize, &[f32; 2])| {
        let [low, high] = if low <= high { [low, high] } else { [0.0, 1.0] };
        let name = info.channel_names.get(index);
        let colour = match name.map(String::as_str) {
            Some("red") => "FF0000",
            Some("green") => "00FF00",
            Some("blue") => "0000FF",
            _ => "FFFFFF",
        };
        let [min, max] = match info.sample_type {
            SampleType::U8 => [0.0, u8::MAX.into()],
            SampleType::U16 => [0.0, u16::MAX.into()],
            _ => [low, high],
        };
        let window = json!({ "min": min, "max": max, "start": low, "end": high });
        let mut channel = json!({ "color": colour, "window": window, "active": true });
        name.inspect(|&name| channel["label"] = name.clone().into());
        channel
    };
    windows.iter().enumerate().map(channel).collect()
}
