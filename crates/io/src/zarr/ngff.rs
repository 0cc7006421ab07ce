//! The OME-NGFF metadata of a Zarr group, versions 0.1 to 0.5.

use std::path::{Component, Path, PathBuf};

use bactolens_core::{Acquisition, Calibration};
use serde_json::Value;

use crate::error::{At, Cause, Result, fail};
use crate::format::{complete_names, holds_zarr};
use crate::positioned::read_metadata;
use crate::{limits, units};

/// The key of what we write beside the standard: frame times, and the stage position.
pub(crate) const OWN_KEY: &str = "bactolens";

/// The JSON in a file of a store, or null if there is no such file.
fn read_json(path: &Path) -> Result<Value> {
    if !path.exists() {
        return Ok(Value::Null);
    }
    serde_json::from_slice(&read_metadata(path).at(path)?).map_err(|error| match error {
        _ if error.is_eof() => Cause::CutShort(format!("its JSON ends early ({error})")).at(path),
        _ => Cause::Damaged(format!("its JSON cannot be read ({error})")).at(path),
    })
}

/// A group or an array.
pub(super) struct Node {
    pub folder: PathBuf,
    /// What describes an array, in version 2 or 3 of Zarr; null for a group.
    pub array: Value,
    pub attributes: Value,
}

impl Node {
    pub fn read(folder: &Path) -> Result<Self> {
        if !holds_zarr(folder) {
            let text = "there is no Zarr group or array: no zarr.json, .zgroup or .zarray";
            return Err(Cause::Missing(text.into()).at(folder));
        }
        let (array, attributes) = match read_json(&folder.join("zarr.json"))? {
            Value::Null => {
                read_json(&folder.join(".zgroup"))?;
                (read_json(&folder.join(".zarray"))?, read_json(&folder.join(".zattrs"))?)
            }
            node if node["node_type"] == "array" => (node.clone(), node["attributes"].clone()),
            node => (Value::Null, node["attributes"].clone()),
        };
        Ok(Self { folder: folder.to_owned(), array, attributes })
    }

    /// Version 0.5 keeps under `ome` what the earlier ones keep at the top.
    fn ome(&self) -> &Value {
        self.attributes.get("ome").unwrap_or(&self.attributes)
    }

    /// A folder that the metadata names, which cannot lie outside this one.
    fn child(&self, name: &Value) -> Result<PathBuf> {
        let is_below = |path: &&Path| {
            path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
        };
        let path = name.as_str().map(Path::new).filter(is_below).map(|path| self.folder.join(path));
        let text = || format!("its metadata names {name}, which is no path inside the store");
        path.ok_or_else(|| Cause::Damaged(text()).at(&self.folder))
    }

    fn children(&self, list: &Value) -> Result<Vec<PathBuf>> {
        let items = list.as_array().into_iter().flatten();
        items.map(|item| self.child(item.get("path").unwrap_or(item))).collect()
    }

    /// The folders of the images: this one, or those of a plate, a well or a series.
    pub fn images(&self) -> Result<Vec<PathBuf>> {
        let (ome, mut images) = (self.ome(), Vec::new());
        if !self.array.is_null() || ome.get("multiscales").is_some() {
            return Ok(vec![self.folder.clone()]);
        }
        for well in self.children(&ome["plate"]["wells"])? {
            let well = Self::read(&well)?;
            images.extend(well.children(&well.ome()["well"]["images"])?);
            limits::count_planes(&[images.len() + 1]).at(&self.folder)?;
        }
        images.extend(self.children(&ome["well"]["images"])?);
        let listing = self.folder.join("OME");
        if images.is_empty() && holds_zarr(&listing) {
            images = self.children(&Self::read(&listing)?.ome()["series"])?;
        }
        if images.is_empty() {
            let numbered = (0..).map(|number: usize| self.folder.join(number.to_string()));
            images.extend(numbered.take_while(|folder| folder.is_dir()));
            // In an image's group these would be the levels of its pyramid.
            images.retain(|_| ome.get("bioformats2raw.layout").is_some());
        }
        if images.is_empty() {
            let text = "the Zarr group has no OME metadata; name an image or array inside it";
            return Err(Cause::Missing(text.into()).at(&self.folder));
        }
        Ok(images)
    }
}

/// One image, at its full resolution.
pub(super) struct Image {
    pub array: Node,
    group: Value,
    own: Value,
    axes: Vec<Value>,
}

impl Image {
    pub fn read(folder: &Path) -> Result<Self> {
        let node = Node::read(folder)?;
        let (group, own) = (node.ome().clone(), node.attributes[OWN_KEY].clone());
        let pyramid = &group["multiscales"][0];
        let array = match node.array {
            Value::Null => Node::read(&node.child(&pyramid["datasets"][0]["path"])?)?,
            _ => node,
        };
        let stated = [
            &pyramid["axes"],
            &array.array["dimension_names"],
            &array.attributes["_ARRAY_DIMENSIONS"],
        ];
        let axes = stated.into_iter().find_map(Value::as_array).cloned().unwrap_or_default();
        Ok(Self { array, group, own, axes })
    }

    /// Which of the array's axes is time, channel, z, row and column.
    pub fn roles(&self, shape: &[u64]) -> Result<[Option<usize>; 5], Cause> {
        let mut roles = [None; 5];
        if self.axes.is_empty() {
            return Ok(match shape.len() {
                2 => [None, None, None, Some(0), Some(1)],
                3 if shape[2] == 3 => [None, Some(2), None, Some(0), Some(1)],
                3 => [Some(0), None, None, Some(1), Some(2)],
                5 => [0, 1, 2, 3, 4].map(Some),
                _ => fail!(Ambiguous, "it does not name the axes of its array of shape {shape:?}"),
            });
        }
        if self.axes.len() != shape.len() {
            fail!(Damaged, "it names {} axes for an array of shape {shape:?}", self.axes.len());
        }
        let mut spatial = self.axes.iter().filter(|axis| axis["type"] == "space").count();
        for (at, axis) in self.axes.iter().enumerate() {
            let name = axis.get("name").unwrap_or(axis).as_str().unwrap_or_default();
            let role = match (name.to_lowercase().as_str(), axis["type"].as_str()) {
                ("t" | "time", _) | (_, Some("time")) => Some(0),
                ("c" | "channel", _) | (_, Some("channel")) => Some(1),
                ("z", _) => Some(2),
                ("y", _) => Some(3),
                ("x", _) => Some(4),
                (_, Some("space")) if spatial <= 3 => Some(5 - spatial),
                _ => None,
            };
            spatial -= usize::from(axis["type"] == "space");
            match role {
                Some(role) if roles[role].is_none() => roles[role] = Some(at),
                _ if shape[at] == 1 => {}
                _ => fail!(Unsupported, "the axis {name:?}; time, channel, z, y and x are read"),
            }
        }
        if roles[3..].contains(&None) {
            fail!(Unsupported, "an array without the axes y and x");
        }
        Ok(roles)
    }

    /// The step along an axis and its origin, in seconds or micrometres.
    fn measure(
        &self,
        axis: Option<usize>,
        convert: fn(f64, &str) -> Option<f64>,
    ) -> Option<[f64; 2]> {
        let (axis, pyramid) = (axis?, &self.group["multiscales"][0]);
        let unit = self.axes.get(axis)?["unit"].as_str()?;
        let lists = [&pyramid["datasets"][0], pyramid].map(|it| &it["coordinateTransformations"]);
        let (mut step, mut origin) = (1.0, 0.0);
        for change in lists.into_iter().filter_map(Value::as_array).flatten() {
            let scale = change["scale"][axis].as_f64().unwrap_or(1.0);
            step *= scale;
            origin = origin * scale + change["translation"][axis].as_f64().unwrap_or(0.0);
        }
        Some([convert(step, unit)?, origin * convert(1.0, unit)?])
    }

    pub fn measures(&self, roles: [Option<usize>; 5], frames: usize) -> (Calibration, Acquisition) {
        let [z, y, x] = [2, 3, 4].map(|role| self.measure(roles[role], units::micrometres));
        let part = |of: Option<[f64; 2]>, at: usize| of.map(|both| both[at]);
        let calibration = Calibration {
            pixel_size_um: units::square_side(part(x, 0), part(y, 0)),
            frame_interval_s: part(self.measure(roles[0], units::seconds), 0),
        };
        let times = self.own["frame_times_s"].as_array().into_iter().flatten();
        let stage = &self.own["stage_um"];
        let acquisition = Acquisition {
            frame_times_s: units::frame_times(times.map(Value::as_f64), frames),
            stage_um: units::stage(stage[0].as_f64(), stage[1].as_f64()).or(units::stage(
                part(x, 1),
                part(y, 1),
            )
            .filter(|&place| place != [0.0; 2])),
            slice_spacing_um: part(z, 0),
        };
        (calibration, acquisition)
    }

    pub fn name(&self) -> Option<String> {
        let name = self.group["multiscales"][0]["name"].as_str();
        name.filter(|name| !["", "/"].contains(name)).map(Into::into)
    }

    pub fn channel_names(&self, count: usize) -> Vec<String> {
        let channels = self.group["omero"]["channels"].as_array().filter(|all| all.len() == count);
        let label = |channel: &Value| channel["label"].as_str().map(Into::into);
        complete_names(channels.into_iter().flatten().map(label).collect())
    }

    /// Whether the writer says that it left out no chunk for being empty.
    pub fn has_every_chunk(&self) -> bool {
        self.own["every_chunk"] == true
    }
}
