//! OME-XML, as far as it describes the pages of TIFF files.

use std::collections::BTreeMap;
use std::str::FromStr;

use bactolens_core::{Acquisition, Calibration, PlaneIndex};
use roxmltree::{Document, Node};

use super::Metadata;
use crate::error::{Cause, fail};
use crate::format::complete_names;
use crate::{limits, units};

/// What an OME-XML document holds.
pub(super) enum Ome {
    /// One image per position, at least one.
    Images(Vec<Image>),
    /// The name of the file that has the metadata.
    Elsewhere(String),
}

pub(super) struct Image {
    pub metadata: Metadata,
    pub frames: usize,
    /// Channels, with each sample of a colour pixel counted.
    pub channels: usize,
    pub slices: usize,
    pub rows: usize,
    pub cols: usize,
    pub order: String,
    /// At least one.
    pub runs: Vec<Run>,
}

/// Consecutive pages of one file that hold consecutive planes.
#[derive(Default)]
pub(super) struct Run {
    /// The file's name, unless it is the one that has the XML.
    pub file: Option<String>,
    pub first_page: usize,
    /// The number of pages, unless it is all that follow.
    pub pages: Option<usize>,
    pub first_plane: PlaneIndex,
}

pub(super) fn is_ome(description: &str) -> bool {
    description.trim_start_matches('\u{feff}').trim_start().starts_with('<')
        && (description.contains("<OME") || description.contains(":OME "))
}

pub(super) fn parse(xml: &str) -> Result<Ome, Cause> {
    limits::check_nesting(xml.as_bytes())?;
    let document = Document::parse(xml.trim())
        .map_err(|error| Cause::Damaged(format!("its OME-XML cannot be read ({error})")))?;
    let root = document.root_element();
    let images = children(root, "Image").map(|node| image(node, root.attribute("UUID")));
    let images = images.collect::<Result<Vec<_>, _>>()?;
    if !images.is_empty() {
        return Ok(Ome::Images(images));
    }
    match children(root, "BinaryOnly").find_map(|node| node.attribute("MetadataFile")) {
        Some(file) => Ok(Ome::Elsewhere(file.to_owned())),
        None => fail!(Damaged, "its OME-XML describes no image"),
    }
}

fn children<'a>(node: Node<'a, 'a>, name: &str) -> impl Iterator<Item = Node<'a, 'a>> {
    node.children().filter(move |child| child.tag_name().name() == name)
}

fn number<T: FromStr>(node: Node, attribute: &str) -> Option<T> {
    node.attribute(attribute)?.trim().parse().ok()
}

fn count(node: Node, attribute: &str) -> Result<Option<usize>, Cause> {
    match (node.attribute(attribute), number(node, attribute)) {
        (Some(text), None) => fail!(Damaged, "its OME-XML has {attribute}={text:?}, not a count"),
        (_, count) => Ok(count),
    }
}

fn name(node: Node) -> Option<String> {
    node.attribute("Name").filter(|name| !name.is_empty()).map(str::to_owned)
}

fn image(node: Node, own_uuid: Option<&str>) -> Result<Image, Cause> {
    let Some(pixels) = children(node, "Pixels").next() else {
        fail!(Damaged, "an image in its OME-XML has no Pixels");
    };
    let size = |attribute| count(pixels, attribute).map(|size| size.unwrap_or(1));
    let (calibration, acquisition) = measures(node, pixels, size("SizeT")?);
    let runs = children(pixels, "TiffData").map(|node| run(node, own_uuid));
    let mut runs = runs.collect::<Result<Vec<_>, _>>()?;
    if runs.is_empty() {
        if node.prev_siblings().skip(1).any(|other| other.tag_name().name() == "Image") {
            fail!(Damaged, "its OME-XML does not say which pages belong to which image");
        }
        runs.push(Run::default());
    }
    Ok(Image {
        metadata: Metadata {
            name: children(node, "StageLabel").find_map(name).or_else(|| name(node)),
            calibration,
            acquisition,
            channel_names: complete_names(children(pixels, "Channel").map(name).collect()),
            samples_are_frames: false,
        },
        frames: size("SizeT")?,
        channels: size("SizeC")?,
        slices: size("SizeZ")?,
        rows: size("SizeY")?,
        cols: size("SizeX")?,
        order: pixels.attribute("DimensionOrder").unwrap_or("XYCZT").to_owned(),
        runs,
    })
}

fn run(node: Node, own_uuid: Option<&str>) -> Result<Run, Cause> {
    let index = |attribute| count(node, attribute).map(Option::unwrap_or_default);
    // A file keeps its UUID when it is renamed.
    let is_other = |uuid: &Node| own_uuid.is_none() || uuid.text().map(str::trim) != own_uuid;
    let file = children(node, "UUID").find(is_other).and_then(|uuid| uuid.attribute("FileName"));
    let stated_pages = count(node, "PlaneCount")?.or(count(node, "NumPlanes")?);
    Ok(Run {
        file: file.map(str::to_owned),
        first_page: index("IFD")?,
        pages: stated_pages.or(node.has_attribute("IFD").then_some(1)),
        first_plane: PlaneIndex {
            frame: index("FirstT")?,
            channel: index("FirstC")?,
            slice: index("FirstZ")?,
        },
    })
}

/// A length or time in the unit that its sister attribute names.
fn amount(
    node: Node,
    attribute: &str,
    usual_unit: &str,
    convert: fn(f64, &str) -> Option<f64>,
) -> Option<f64> {
    let value: f64 = number(node, attribute)?;
    let unit = node.attribute(format!("{attribute}Unit").as_str()).unwrap_or(usual_unit);
    let size = if value == 0.0 { 0.0 } else { convert(value.abs(), unit)? };
    Some(size.copysign(value))
}

fn length_um(node: Node, attribute: &str) -> Option<f64> {
    amount(node, attribute, "µm", units::micrometres)
}

fn time_s(node: Node, attribute: &str) -> Option<f64> {
    amount(node, attribute, "s", units::seconds)
}

/// What an image's `Pixels` and their `Plane`s say of scale, time and place.
fn measures(image: Node, pixels: Node, frames: usize) -> (Calibration, Acquisition) {
    let is_first = |plane: &Node| ["TheC", "TheZ"].map(|at| number(*plane, at)) == [Some(0); 2];
    let firsts = || children(pixels, "Plane").filter(is_first);
    let times: BTreeMap<u32, f64> = firsts()
        .filter_map(|plane| Some((number(plane, "TheT")?, time_s(plane, "DeltaT")?)))
        .collect();
    let pairs = times.iter().zip(times.iter().skip(1));
    let steps = pairs.map(|(a, b)| (b.1 - a.1) / f64::from(b.0 - a.0));
    let size = |attribute| length_um(pixels, attribute).and_then(units::positive);
    let calibration = Calibration {
        pixel_size_um: units::square_side(size("PhysicalSizeX"), size("PhysicalSizeY")),
        frame_interval_s: time_s(pixels, "TimeIncrement")
            .and_then(units::positive)
            .or_else(|| units::median(steps.collect())),
    };
    let place = |node, x, y| units::stage(length_um(node, x), length_um(node, y));
    let acquisition = Acquisition {
        frame_times_s: units::frame_times(times.into_values().map(Some), frames),
        stage_um: children(image, "StageLabel")
            .find_map(|label| place(label, "X", "Y"))
            .or_else(|| firsts().find_map(|plane| place(plane, "PositionX", "PositionY"))),
        slice_spacing_um: size("PhysicalSizeZ"),
    };
    (calibration, acquisition)
}
