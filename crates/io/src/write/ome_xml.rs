//! Describes stacks in OME-XML.

use bactolens_core::{Acquisition, SampleType, Shape};

use super::Header;

/// A sample type's name in OME-XML and its sample format in TIFF.
pub(super) fn type_names(sample_type: SampleType) -> (String, u64) {
    match sample_type {
        SampleType::U8 | SampleType::U16 | SampleType::U32 => (sample_type.to_string(), 1),
        SampleType::I8 | SampleType::I16 | SampleType::I32 => (sample_type.to_string(), 2),
        SampleType::F32 => ("float".into(), 3),
        SampleType::F64 => ("double".into(), 3),
    }
}

/// A `Name` attribute in ASCII, which is all that a TIFF description may hold.
fn name_attribute(name: Option<&String>) -> String {
    let escape = |letter: char| match letter {
        ' '..='~' if !"<>&\"".contains(letter) => letter.to_string(),
        '\t' | '\n' | '\r' | ' '..='\u{fffd}' | '\u{10000}'.. => {
            format!("&#{};", u32::from(letter))
        }
        // XML has no way to write the other control characters.
        _ => "&#65533;".to_owned(),
    };
    let escaped = name.map(|name| name.chars().map(escape).collect::<String>());
    escaped.map_or_else(String::new, |name| format!(r#" Name="{name}""#))
}

/// One image per stack, whose planes are the pages of a TIFF file or else lie elsewhere.
pub(super) fn xml(stacks: &[Header], in_pages: bool) -> String {
    const SCHEMA: &str = "http://www.openmicroscopy.org/Schemas/OME/2016-06";
    let mut xml = format!(
        r#"<?xml version="1.0" encoding="UTF-8"?><OME xmlns="{SCHEMA}" Creator="Bactolens {}">"#,
        env!("CARGO_PKG_VERSION")
    );
    let mut first_page = 0;
    for (image, Header { info, acquisition }) in stacks.iter().enumerate() {
        let Shape { frames, channels, slices, rows, cols } = info.shape;
        xml += &format!(
            "<Image ID=\"Image:{image}\"{}><Pixels ID=\"Pixels:{image}\" DimensionOrder=\"XYZCT\" \
             Type=\"{}\" BigEndian=\"{}\" SizeX=\"{cols}\" SizeY=\"{rows}\" SizeZ=\"{slices}\" \
             SizeC=\"{channels}\" SizeT=\"{frames}\"",
            name_attribute(info.name.as_ref()),
            type_names(info.sample_type).0,
            cfg!(target_endian = "big"),
        );
        if let Some(size) = info.calibration.pixel_size_um {
            for axis in ["PhysicalSizeX", "PhysicalSizeY"] {
                xml += &format!(r#" {axis}="{size}" {axis}Unit="&#181;m""#);
            }
        }
        if let Some(size) = acquisition.slice_spacing_um {
            xml += &format!(r#" PhysicalSizeZ="{size}" PhysicalSizeZUnit="&#181;m""#);
        }
        if let Some(interval) = info.calibration.frame_interval_s {
            xml += &format!(r#" TimeIncrement="{interval}" TimeIncrementUnit="s""#);
        }
        xml += ">";
        for channel in 0..channels {
            let name = name_attribute(info.channel_names.get(channel));
            xml +=
                &format!(r#"<Channel ID="Channel:{image}:{channel}"{name} SamplesPerPixel="1"/>"#);
        }
        let planes = frames * channels * slices;
        xml += &match in_pages {
            true => format!(r#"<TiffData IFD="{first_page}" PlaneCount="{planes}"/>"#),
            false => "<MetadataOnly/>".into(),
        };
        xml += &first_planes(acquisition, frames);
        xml += "</Pixels></Image>";
        first_page += planes;
    }
    xml + "</OME>"
}

/// The time and place of the first plane of each frame, as far as they are known.
fn first_planes(
    Acquisition { frame_times_s, stage_um, .. }: &Acquisition,
    frames: usize,
) -> String {
    let place = stage_um.map_or_else(String::new, |[x, y]| {
        format!(
            r#" PositionX="{x}" PositionXUnit="&#181;m" PositionY="{y}" PositionYUnit="&#181;m""#
        )
    });
    let plane = |frame| {
        let time =
            frame_times_s.get(frame).map(|time| format!(r#" DeltaT="{time}" DeltaTUnit="s""#));
        format!(r#"<Plane TheZ="0" TheC="0" TheT="{frame}"{}{place}/>"#, time.unwrap_or_default())
    };
    let known = frame_times_s.len().max(stage_um.is_some().into());
    (0..known.min(frames)).map(plane).collect()
}
