//! One small experiment in every format, written without the crate's own writers.

pub mod czi;
pub mod micro_manager;
pub mod nd2;
pub mod zarr;

use std::path::PathBuf;

use bactolens_core::PlaneIndex;
use ndarray::Array2;

use crate::support::{Folder, Page, ome, tiff};

pub const POSITIONS: usize = 2;
pub const FRAMES: usize = 3;
pub const CHANNELS: [&str; 2] = ["Phase", "GFP"];
pub const SLICES: usize = 2;
pub const ROWS: usize = 5;
pub const COLS: usize = 7;
pub const PIXEL_UM: f64 = 0.125;
pub const STEP_UM: f64 = 0.5;
pub const TIMES_S: [f64; FRAMES] = [0.0, 59.5, 119.5];
pub const STAGES_UM: [[f64; 2]; POSITIONS] = [[-100.5, 20.0], [300.0, -40.25]];

/// Files by their paths in a folder. The first part of the first path is what is opened.
pub type Files = Vec<(String, Vec<u8>)>;

/// Puts the files in a folder, and gives the path to open.
pub fn lay(folder: &Folder, files: &Files) -> PathBuf {
    files.iter().for_each(|(name, bytes)| _ = folder.put(name, bytes));
    folder.path().join(files[0].0.split('/').next().unwrap())
}

/// No two pixels of the experiment are alike.
pub fn plane(position: usize, PlaneIndex { frame, channel, slice }: PlaneIndex) -> Array2<u16> {
    let number = ((position * FRAMES + frame) * CHANNELS.len() + channel) * SLICES + slice;
    Array2::from_shape_fn((ROWS, COLS), |(row, col)| (1000 * number + 10 * row + col + 1) as u16)
}

pub fn bytes_of<'a>(samples: impl IntoIterator<Item = &'a u16>) -> Vec<u8> {
    samples.into_iter().flat_map(|sample| sample.to_le_bytes()).collect()
}

/// Every plane with its position, in the order of acquisition.
pub fn planes() -> Vec<(usize, PlaneIndex)> {
    let places = ndarray::indices((FRAMES, POSITIONS, SLICES, CHANNELS.len())).into_iter();
    let plane =
        |(frame, position, slice, channel)| (position, PlaneIndex { frame, channel, slice });
    places.map(plane).collect()
}

pub fn page(position: usize, index: PlaneIndex) -> Page {
    Page::new(ROWS, COLS, 16, false).chunks(vec![bytes_of(&plane(position, index))])
}

/// A file per position, and the XML in a companion file.
pub fn ome_set() -> Files {
    let mut files = Files::new();
    let mut images = String::new();
    for (position, [x, y]) in STAGES_UM.into_iter().enumerate() {
        let own = planes().into_iter().filter(|plane| plane.0 == position);
        let mut pages: Vec<_> = own.map(|(position, index)| page(position, index)).collect();
        pages[0] =
            pages[0].clone().described(ome(r#"<BinaryOnly MetadataFile="set.companion.ome"/>"#));
        let name = format!("set_{position}.ome.tif");
        let channels = CHANNELS.map(|name| format!(r#"<Channel Name="{name}"/>"#)).concat();
        let times = TIMES_S.iter().enumerate().map(|(frame, time)| {
            format!(
                r#"<Plane TheZ="0" TheC="0" TheT="{frame}" DeltaT="{}" DeltaTUnit="ms"/>"#,
                time * 1e3
            )
        });
        images += &format!(
            r#"<Image><StageLabel Name="Pos{position}" X="{x}" Y="{y}"/><Pixels Type="uint16" DimensionOrder="XYCZT" SizeX="{COLS}" SizeY="{ROWS}" SizeC="2" SizeZ="{SLICES}" SizeT="{FRAMES}" PhysicalSizeX="{PIXEL_UM}" PhysicalSizeZ="{STEP_UM}">{channels}<TiffData><UUID FileName="{name}"/></TiffData>{}</Pixels></Image>"#,
            String::from_iter(times)
        );
        files.push((name, tiff(&pages)));
    }
    files.push(("set.companion.ome".into(), ome(&images).into()));
    files
}

/// The experiment in each format and kind.
pub fn all() -> Vec<(&'static str, Files)> {
    vec![
        ("OME-TIFF", ome_set()),
        ("ND2", nd2::Nd2::default().files()),
        ("lossless ND2", nd2::Nd2 { lossless: true, phased: true, ..Default::default() }.files()),
        ("CZI", czi::files(&czi::tiles(), false)),
        ("zstd CZI", czi::files(&czi::tiles(), true)),
        ("Micro-Manager", micro_manager::stack(&planes())),
        ("NDTiff", micro_manager::ndtiff(&planes())),
        ("OME-Zarr 0.4", zarr::plate()),
        ("OME-Zarr 0.5", zarr::sharded_series()),
    ]
}
