//! Axes, calibration and names from ImageJ, OME and tifffile descriptions.

use bactolens_core::{Calibration, Source};
use proptest::prelude::*;

use crate::support::{Folder, Page, assert_fails, marks, movie, ome, ome_image, seeded, tiff};

fn calibration(pixel_size_um: f64, frame_interval_s: f64) -> Calibration {
    Calibration { pixel_size_um: Some(pixel_size_um), frame_interval_s: Some(frame_interval_s) }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn each_convention_puts_pages_in_its_order(
        lengths in [2..4_u8, 1..4_u8, 1..4_u8],
        order in Just(vec![0, 1, 2]).prop_shuffle(),
    ) {
        let [frames, channels, slices] = lengths;
        let letters: String = order.iter().map(|&axis: &usize| ['T', 'C', 'Z'][axis]).collect();
        let sizes = format!(r#"SizeT="{frames}" SizeC="{channels}" SizeZ="{slices}" DimensionOrder="XY{letters}""#);
        let shape: Vec<_> = order.iter().rev().map(|&axis| lengths[axis]).chain([2, 3]).collect();
        let slowest_first: String = letters.chars().rev().collect();
        for (description, order) in [
            (ome(&ome_image(&sizes, "<TiffData/>")), &order[..]),
            (format!(r#"{{"shape": {shape:?}, "axes": "{slowest_first}YX"}}"#), &order),
            (format!("ImageJ=1.54\nchannels={channels}\nslices={slices}\nframes={frames}\n"), &[1, 2, 0]),
        ] {
            let folder = Folder::new();
            let stack = folder.stack(movie(0, frames * channels * slices, &description)).unwrap();
            prop_assert_eq!(&stack.info().shape.to_array()[..3], lengths.map(usize::from));
            let page = |at: [usize; 3]| {
                order.iter().rev().fold(0, |page, &axis| page * u32::from(lengths[axis]) + at[axis] as u32)
            };
            let expected = stack.info().shape.planes().map(|at| page([at.frame, at.channel, at.slice]));
            prop_assert_eq!(marks(&*stack), expected.collect::<Vec<_>>());
        }
    }
}

#[test]
fn plain_pages_and_slices_are_frames_unless_they_have_a_depth() {
    let folder = Folder::new();
    for (description, expected) in [
        ("", [4, 1, 1]),
        (r#"{"shape": [4, 2, 3]}"#, [4, 1, 1]),
        ("ImageJ=1.54\nimages=4", [4, 1, 1]),
        ("ImageJ=1.54\nimages=4\nslices=4", [4, 1, 1]),
        ("ImageJ=1.54\nimages=4\nchannels=2\nslices=2", [2, 2, 1]),
        ("ImageJ=1.54\nimages=4\nslices=4\nspacing=0.2\nfinterval=3", [4, 1, 1]),
        ("ImageJ=1.54\nimages=4\nslices=4\nspacing=0.2", [1, 1, 4]),
    ] {
        let stack = folder.stack(movie(0, 4, description)).unwrap();
        assert_eq!(stack.info().shape.to_array()[..3], expected, "{description}");
        assert_eq!(marks(&*stack), [0, 1, 2, 3]);
    }
}

#[test]
fn a_movie_that_tifffile_stored_as_colours_is_a_movie() {
    let page = Page::marked(0).with(262, 2).with(277, 3).with(284, 2);
    let page = page.chunks((0..3).map(|mark| vec![mark; 6]).collect());
    let folder = Folder::new();
    let stack =
        folder.stack(tiff(&[page.described(r#"{"shape": [3, 2, 3], "axes": "TYX"}"#)])).unwrap();
    assert_eq!((stack.info().shape.frames, marks(&*stack)), (3, vec![0, 1, 2]));
}

#[test]
fn axes_that_do_not_account_for_the_pages_are_refused() {
    let folder = Folder::new();
    for (description, cause) in [
        (r#"{"shape": [2, 2, 2, 3]}"#, "which axis is time"),
        ("ImageJ=1.54\nimages=6\nframes=6", "cut short"),
        ("ImageJ=1.54\nimages=4\nframes=3", "damaged"),
        ("ImageJ=1.54\nchannels=2", "2 of its 4 images"),
        (&ome(&ome_image("", "<TiffData/>")), "1 of its 4 images"),
        (&ome(&ome_image(r#"SizeT="5""#, "<TiffData/>")), "cut short"),
        (&ome(&ome_image(r#"SizeT="5""#, r#"<TiffData PlaneCount="4"/>"#)), "no image for frame 4"),
    ] {
        assert_fails(folder.stack(movie(0, 4, description)), &["file.tif", cause]);
    }
}

#[test]
fn images_without_directories_follow_the_first() {
    let pixels: Vec<u8> = (0..3).flat_map(|mark| [mark; 6]).collect();
    let page = Page::marked(0).chunks(vec![pixels]);
    let folder = Folder::new();
    for page in
        [page.clone().described("ImageJ=1.54\nimages=3\nframes=3"), page.longs(33629, &[0; 3])]
    {
        assert_eq!(marks(&*folder.stack(tiff(&[page])).unwrap()), [0, 1, 2]);
    }
}

#[test]
fn previews_are_not_frames_and_other_sizes_are_errors() {
    let small = Page::new(1, 2, 8, true).chunks(vec![vec![9; 2]]);
    let folder = Folder::new();
    let with_preview = [Page::marked(0), small.clone().with(254, 1), Page::marked(1)];
    assert_eq!(marks(&*folder.stack(tiff(&with_preview)).unwrap()), [0, 1]);
    let uneven = [Page::marked(0), Page::marked(1), small];
    assert_fails(folder.stack(tiff(&uneven)), &["file.tif", "page 2 has 1 rows by 2 columns"]);
}

#[test]
fn a_pixel_size_comes_from_a_microscope_and_never_from_a_dpi() {
    let folder = Folder::new();
    for (description, per_unit, unit, expected) in [
        (&b"ImageJ=1\nunit=micron"[..], [8, 8], 1, Some(0.125)),
        (b"ImageJ=1\nunit=\\u00B5m", [8, 8], 1, Some(0.125)),
        (b"ImageJ=1\nunit=\xb5m", [8, 8], 1, Some(0.125)),
        (b"ImageJ=1\nunit=mm", [8, 8], 1, Some(125.0)),
        (b"", [80_000, 80_000], 3, Some(0.125)),
        (b"ImageJ=1\nunit=micron", [8, 4], 1, None),
        (b"ImageJ=1\nunit=inch", [300, 300], 2, None),
        (b"ImageJ=1", [1, 1], 1, None),
        (b"", [72, 72], 2, None),
        (b"", [118, 118], 3, None),
    ] {
        let page = Page::marked(0).described(description).resolution(per_unit, unit);
        let stack = folder.stack(tiff(&[page])).unwrap();
        assert_eq!(stack.info().calibration.pixel_size_um, expected, "{per_unit:?} {unit}");
    }
}

#[test]
fn imagej_gives_the_interval_and_the_channel_names() {
    let label = |text: &str| text.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>();
    let blocks =
        [b"IJIJlabl\0\0\0\x04".to_vec(), [label("Phase"), label("GFP")].concat().repeat(2)];
    let mut pages = [0, 1, 2, 3].map(Page::marked);
    pages[0] = Page::marked(0)
        .described("ImageJ=1.54\nchannels=2\nframes=2\nunit=um\nfinterval=2\ntunit=min")
        .resolution([4, 4], 1)
        .longs(50838, &[12, 10, 6, 10, 6])
        .bytes(50839, blocks.concat());
    let info = Folder::new().stack(tiff(&pages)).unwrap().info().clone();
    assert_eq!(info.calibration, calibration(0.25, 120.0));
    assert_eq!(info.channel_names, ["Phase", "GFP"]);
}

#[test]
fn micro_manager_positions_are_read_from_the_ome_description() {
    let position = |first: usize| {
        let plane = |frame: usize| {
            let page = first + 2 * frame;
            format!(
                r#"<TiffData IFD="{page}" FirstT="{frame}"><UUID FileName="old.ome.tif"/></TiffData>
                <Plane TheT="{frame}" TheC="0" TheZ="0" DeltaT="{}" DeltaTUnit="ms"/>"#,
                1500 * frame
            )
        };
        let sizes = r#"SizeT="2" PhysicalSizeX="65" PhysicalSizeXUnit="nm" TimeIncrement="0""#;
        ome_image(sizes, &format!(r#"<Channel Name="Phase"/>{}{}"#, plane(0), plane(1)))
    };
    let mut pages = [0, 1, 2, 3].map(Page::marked);
    pages[0] = Page::marked(0)
        .described(ome(&(position(0) + &position(1))))
        .described("ImageJ=1.49\nframes=4");
    let folder = Folder::new();
    let input = bactolens_io::open(folder.put("renamed.ome.tif", tiff(&pages))).unwrap();
    assert_eq!(input.positions(), 2);
    let second = input.position(1).unwrap();
    assert_eq!(marks(&*second), [1, 3]);
    assert_eq!(second.info().calibration, calibration(0.065, 1.5));
    assert_eq!(second.info().channel_names, ["Phase"]);
    assert_fails(input.position(2), &["no position 2"]);
}

#[test]
fn a_set_of_files_opens_from_any_member_and_counts_once_in_a_folder() {
    let position = |file| {
        let data = format!(r#"<TiffData PlaneCount="2"><UUID FileName="{file}"/></TiffData>"#);
        ome_image(r#"SizeT="2""#, &data)
    };
    let folder = Folder::new();
    let first = folder
        .put("a.ome.tif", movie(0, 2, &ome(&(position("a.ome.tif") + &position("b.ome.tif")))));
    let second =
        folder.put("b.ome.tif", movie(2, 2, &ome(r#"<BinaryOnly MetadataFile="a.ome.tif"/>"#)));
    for path in [&first, &second, folder.path()] {
        let input = bactolens_io::open(path).unwrap();
        let found = (0..input.positions()).map(|index| marks(&*input.position(index).unwrap()));
        assert_eq!(found.collect::<Vec<_>>(), [[0, 1], [2, 3]]);
    }
    assert_eq!(bactolens_io::open(folder.path()).unwrap().path(1), Some(&*second));
    std::fs::remove_file(second).unwrap();
    let input = bactolens_io::open(first).unwrap();
    assert_eq!(marks(&*input.position(0).unwrap()), [0, 1]);
    assert_fails(input.position(1), &["b.ome.tif"]);
}
