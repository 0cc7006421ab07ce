//! CZI: a chain of segments, with the directory of tiles and the XML at the end.

use ndarray::s;

use super::*;

pub struct Tile {
    /// The start and size along each named axis.
    pub axes: Vec<(char, i32, usize)>,
    pub pixels: Vec<u8>,
    time_s: f64,
}

/// Each plane is a mosaic of two tiles that overlap, and the right one is drawn last.
pub fn tiles() -> Vec<Tile> {
    let tile = |(position, index): (usize, PlaneIndex), number, left, right| {
        let mut pixels = plane(position, index).slice_move(s![.., left..right]);
        if number == 0 {
            pixels.column_mut(3).fill(0);
        }
        let places = [position, index.frame, index.channel, index.slice, number];
        let mut axes =
            vec![('X', left as i32 - 50 * position as i32, right - left), ('Y', 9, ROWS)];
        axes.extend("STCZM".chars().zip(places).map(|(axis, at)| (axis, at as i32, 1)));
        Tile { axes, pixels: bytes_of(&pixels), time_s: TIMES_S[index.frame] }
    };
    planes().into_iter().flat_map(|plane| [tile(plane, 1, 3, COLS), tile(plane, 0, 0, 4)]).collect()
}

fn segment(id: &str, head: &[u8], head_bytes: usize, body: &[u8]) -> Vec<u8> {
    let padded = |bytes: &[u8], length| [bytes, &vec![0; length - bytes.len()]].concat();
    let size = (head_bytes + body.len()).to_le_bytes();
    [&*padded(id.as_bytes(), 16), &size, &size, &padded(head, head_bytes), body].concat()
}

fn words(values: &[u32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

fn xml() -> String {
    let channels = CHANNELS.map(|name| format!(r#"<Channel Id="{name}" Name="{name}"/>"#)).concat();
    let scenes = STAGES_UM.iter().enumerate().map(|(index, [x, y])| {
        format!(r#"<Scene Index="{index}"><CenterPosition>{x},{y}</CenterPosition></Scene>"#)
    });
    let sizes = [("X", PIXEL_UM), ("Y", PIXEL_UM), ("Z", STEP_UM)]
        .map(|(id, um)| format!(r#"<Distance Id="{id}"><Value>{um}e-6</Value></Distance>"#));
    format!(
        "<ImageDocument><Metadata><Information><Image><Dimensions><Channels>{channels}</Channels>\
         <S><Scenes>{}</Scenes></S></Dimensions></Image></Information>\
         <Scaling><Items>{}</Items></Scaling></Metadata></ImageDocument>",
        String::from_iter(scenes),
        sizes.concat()
    )
}

pub fn files(tiles: &[Tile], zstd: bool) -> Files {
    const START: usize = 32 + 512;
    let (mut body, mut directory) = (Vec::new(), Vec::new());
    for Tile { axes, pixels, time_s } in tiles {
        let compression = if zstd { 5 } else { 0 };
        let fields = words(&[1, (START + body.len()) as u32, 0, 0, compression]);
        let mut entry = [&b"DV"[..], &fields, &[0; 6], &words(&[axes.len() as u32])].concat();
        for &(axis, start, size) in axes {
            entry.extend(words(&[axis.into(), start as u32, size as u32, 0, size as u32]));
        }
        let (minutes, seconds) = ((time_s / 60.0) as u32, time_s % 60.0);
        let note = format!(
            "<METADATA><Tags><AcquisitionTime>2020-01-01T10:{minutes:02}:{seconds:04.1}Z\
             </AcquisitionTime></Tags></METADATA>"
        );
        let pixels = if zstd { zstd::bulk::compress(pixels, 1).unwrap() } else { pixels.clone() };
        let head = [words(&[note.len() as u32, 0, pixels.len() as u32, 0]), entry.clone()].concat();
        body.extend(segment("ZISRAWSUBBLOCK", &head, 256, &[note.as_bytes(), &pixels].concat()));
        directory.extend(entry);
    }
    let directory_start = (START + body.len()) as u32;
    body.extend(segment("ZISRAWDIRECTORY", &words(&[tiles.len() as u32]), 128, &directory));
    let xml_start = (START + body.len()) as u32;
    body.extend(segment("ZISRAWMETADATA", &words(&[xml().len() as u32]), 256, xml().as_bytes()));
    let head = [words(&[1]), vec![0; 48], words(&[directory_start, 0, xml_start])].concat();
    vec![("run.czi".into(), [segment("ZISRAWFILE", &head, 512, &[]), body].concat())]
}
