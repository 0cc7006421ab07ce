//! Damaged files give the right data or an error that names them.

use image::ImageFormat;

use crate::photos::{corner, encode};
use crate::support::{Folder, Page, assert_fails, movie, ome, ome_image, read_all, tiff};

pub fn samples() -> Vec<Vec<u8>> {
    let packed = zstd::bulk::compress(&[7; 64], 1).unwrap();
    let mut encoder = weezl::encode::Encoder::with_tiff_size_switch(weezl::BitOrder::Msb, 8);
    let lzw = encoder.encode(&b"aaaabbab".repeat(8)).unwrap();
    let tiles = Page::new(5, 9, 8, false).with(259, 50000).with(322, 8).with(323, 8);
    let runs = r#"<TiffData IFD="1"/><TiffData IFD="0" FirstT="1"/>"#;
    vec![
        movie(0, 3, ""),
        movie(0, 4, "ImageJ=1.54\nimages=4\nchannels=2\nframes=2\nunit=um\nfinterval=2"),
        movie(0, 4, r#"{"shape": [2, 2, 2, 3], "axes": "TCYX"}"#),
        movie(0, 2, &ome(&ome_image(r#"SizeT="2" DimensionOrder="XYZCT""#, runs))),
        tiff(&[tiles.with(317, 2).chunks(vec![packed; 2])]),
        tiff(&[Page::new(4, 4, 8, false)
            .with(277, 4)
            .with(262, 5)
            .with(274, 6)
            .with(259, 5)
            .chunks(vec![lzw])]),
        tiff(&[Page::new(2, 3, 2, true)
            .with(262, 3)
            .longs(320, &[300; 12])
            .chunks(vec![vec![0x1b; 2]])]),
        encode(corner(), ImageFormat::Png),
        encode(corner(), ImageFormat::Jpeg),
    ]
}

#[test]
fn a_file_cut_anywhere_is_whole_or_an_error() {
    let folder = Folder::new();
    for bytes in samples() {
        let whole = read_all(&folder.put("cut.tif", &bytes)).unwrap();
        for length in 0..bytes.len() {
            match read_all(&folder.put("cut.tif", &bytes[..length])) {
                Ok(planes) => assert_eq!(planes, whole, "{length} of {} bytes", bytes.len()),
                error => assert_fails(error, &["cut.tif", "cut short"]),
            }
        }
    }
}

#[test]
fn absurd_sizes_are_refused_on_opening() {
    let page = |rows, cols| Page::marked(0).with(257, rows).with(256, cols);
    let folder = Folder::new();
    for (bytes, cause) in [
        (tiff(&[page(4_000_000_000, 4_000_000_000)]), "too large"),
        (tiff(&[page(40_000, 40_000)]), "cannot hold"),
        (tiff(&[page(40_000, 40_000).with(259, 8)]), "cannot hold"),
        (tiff(&[page(2, 3).with(322, 1 << 30).with(323, 16)]), "too large"),
        (movie(0, 1, "ImageJ=1\nframes=99999999999"), "too large"),
        (movie(0, 1, "ImageJ=1\nframes=1000000"), "cut short"),
        (movie(0, 1, &ome(&ome_image(r#"SizeT="99999" SizeZ="99999""#, ""))), "too large"),
        (movie(0, 1, &ome(&"<a b='/>'><!-- </a> -->".repeat(100_000))), "nested"),
    ] {
        assert_fails(folder.stack(bytes), &["file.tif", cause]);
    }
}

#[test]
fn pages_in_a_loop_are_refused() {
    let mut bytes = movie(0, 2, "");
    let link = bytes.len() - 4;
    bytes.copy_within(4..8, link);
    assert_fails(Folder::new().stack(bytes), &["file.tif", "loop"]);
}

#[test]
fn other_formats_are_named() {
    let folder = Folder::new();
    for (name, format) in [("a.LIF", "Leica"), ("b.heic", "HEIC"), ("c.nd2", "none of")] {
        let path = folder.put(name, "some other content");
        assert_fails(bactolens_io::open(path), &[name, "not supported", format]);
    }
    assert_fails(bactolens_io::open(folder.path().join("absent.tif")), &["absent.tif"]);
}
