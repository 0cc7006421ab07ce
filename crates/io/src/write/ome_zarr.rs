//! Writes OME-Zarr at one resolution. Several positions get the layout of bioformats2raw.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use bactolens_core::{Plane, PlaneIndex, Sample, with_samples};
use ndarray::{Array2, ArrayView2, Axis, s};
use serde_json::{Value, json};
use zarrs::array::{Array, ArrayToBytesCodecTraits, CodecOptions};
use zarrs::storage::store::MemoryStore;

use super::ome_ngff::{array_metadata, channels, chunk_sides, multiscale};
use super::ome_xml::xml;
use super::pending_store::PendingStore;
use super::planes::{measure, place};
use super::{Header, Output, ZarrVersion};
use crate::error::{At, Cause, Result};
use crate::zarr::OWN_KEY;

struct Writer {
    store: PendingStore,
    version: ZarrVersion,
    images: Vec<Image>,
}

struct Image {
    header: Header,
    /// Inside the store.
    folder: PathBuf,
    /// Only names and encodes the chunks.
    array: Array<MemoryStore>,
    /// Each channel's lowest and highest value in the first frame, from which viewers start.
    windows: Mutex<Vec<[f32; 2]>>,
}

pub(super) fn create(
    path: &Path,
    stacks: &[Header],
    version: ZarrVersion,
) -> Result<Box<dyn Output>> {
    let mut writer = Writer { store: PendingStore::create(path)?, version, images: Vec::new() };
    for (position, header) in stacks.iter().enumerate() {
        measure(&header.info).at(path)?;
        let folder = PathBuf::from_iter((stacks.len() > 1).then(|| position.to_string()));
        let metadata = array_metadata(header, version);
        let name = if version == ZarrVersion::V0_4 { ".zarray" } else { "zarr.json" };
        writer.put_json(&folder.join("0").join(name), &metadata)?;
        let metadata = serde_json::from_value(metadata).map_err(unwritable).at(path)?;
        let array = Array::new_with_metadata(Arc::new(MemoryStore::new()), "/0", metadata);
        let windows = Mutex::new(vec![[f32::MAX, f32::MIN]; header.info.shape.channels]);
        let array = array.map_err(unwritable).at(path)?;
        writer.images.push(Image { header: header.clone(), folder, array, windows });
    }
    if stacks.len() > 1 {
        let series: Vec<_> = (0..stacks.len()).map(|position| position.to_string()).collect();
        writer.put_group(Path::new(""), json!({ "bioformats2raw.layout": 3 }), None)?;
        writer.put_group(Path::new("OME"), json!({ "series": series }), None)?;
        writer.put_file(Path::new("OME/METADATA.ome.xml"), xml(stacks, false).as_bytes())?;
    }
    Ok(Box::new(writer))
}

fn unwritable(error: impl std::fmt::Display) -> Cause {
    Cause::Unsupported(format!("this stack as Zarr ({error})"))
}

impl Image {
    fn widen<T: Sample>(&self, channel: usize, samples: ArrayView2<T>) {
        let both = |[low, high]: [f32; 2], value: f32| [low.min(value), high.max(value)];
        let values = samples.iter().map(|sample| sample.to_f32()).filter(|value| value.is_finite());
        let [low, high] = values.fold([f32::MAX, f32::MIN], both);
        let window = &mut self.windows.lock().unwrap_or_else(PoisonError::into_inner)[channel];
        *window = [window[0].min(low), window[1].max(high)];
    }
}

impl Writer {
    fn put_file(&self, name: &Path, bytes: &[u8]) -> Result<()> {
        let path = self.store.path().join(name);
        let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
        folder.and_then(|()| fs::write(&path, bytes)).at(self.store.destination())
    }

    fn put_json(&self, name: &Path, value: &Value) -> Result<()> {
        // Otherwise the bytes would depend on a feature of serde_json that any crate can turn on.
        let mut value = value.clone();
        value.sort_all_objects();
        self.put_file(name, format!("{value:#}").as_bytes())
    }

    fn put_group(&self, folder: &Path, mut ome: Value, own: Option<Value>) -> Result<()> {
        if self.version == ZarrVersion::V0_5 {
            ome["version"] = "0.5".into();
            ome = json!({ "ome": ome });
        }
        if let Some(own) = own {
            ome[OWN_KEY] = own;
        }
        if self.version == ZarrVersion::V0_5 {
            let group = json!({ "zarr_format": 3, "node_type": "group", "attributes": ome });
            return self.put_json(&folder.join("zarr.json"), &group);
        }
        self.put_json(&folder.join(".zgroup"), &json!({ "zarr_format": 2 }))?;
        self.put_json(&folder.join(".zattrs"), &ome)
    }

    fn put_samples<T: Sample>(
        &self,
        image: &Image,
        index: PlaneIndex,
        samples: ArrayView2<T>,
    ) -> Result<()> {
        let (array, path) = (&image.array, self.store.destination());
        place(&image.header.info, index, samples).at(path)?;
        if index.frame == 0 {
            image.widen(index.channel, samples);
        }
        let [rows, cols] = chunk_sides(image.header.info.shape);
        let options = CodecOptions::default().with_concurrent_target(1);
        for (down, band) in samples.axis_chunks_iter(Axis(0), rows).enumerate() {
            for (across, tile) in band.axis_chunks_iter(Axis(1), cols).enumerate() {
                let mut chunk = Array2::from_elem((rows, cols), T::default());
                chunk.slice_mut(s![..tile.nrows(), ..tile.ncols()]).assign(&tile);
                let bytes: &[u8] = bytemuck::cast_slice(chunk.as_slice().unwrap_or_default());
                let place =
                    [index.frame, index.channel, index.slice, down, across].map(|at| at as u64);
                let shape = array.chunk_shape(&place).map_err(unwritable).at(path)?;
                let (kind, fill) = (array.data_type(), array.fill_value());
                let packed = array.codecs().encode(bytes.into(), &shape, kind, fill, &options);
                let name = image.folder.join(array.chunk_key(&place).as_str());
                self.put_file(&name, &packed.map_err(unwritable).at(path)?)?;
            }
        }
        Ok(())
    }
}

impl Output for Writer {
    fn put(&self, position: usize, index: PlaneIndex, plane: &Plane) -> Result<()> {
        with_samples!(plane, samples => self.put_samples(&self.images[position], index, samples.view()))
    }

    fn finish(self: Box<Self>) -> Result<()> {
        for image in &self.images {
            let mut multiscale = multiscale(&image.header);
            if self.version == ZarrVersion::V0_4 {
                multiscale["version"] = "0.4".into();
            }
            let windows = image.windows.lock().unwrap_or_else(PoisonError::into_inner);
            let channels = channels(&image.header, &windows);
            let ome = json!({ "multiscales": [multiscale], "omero": { "channels": channels } });
            let acquisition = &image.header.acquisition;
            let own = json!({
                "every_chunk": true,
                "frame_times_s": acquisition.frame_times_s,
                "stage_um": acquisition.stage_um,
            });
            self.put_group(&image.folder, ome, Some(own))?;
        }
        self.store.finish()
    }
}
