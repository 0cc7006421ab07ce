//! PNG and JPEG files.

use std::io::Cursor;

use bactolens_core::{Calibration, PlaneIndex, Source};
use image::{DynamicImage, GrayImage, ImageBuffer, ImageFormat, Luma, Rgba};
use ndarray::array;

use crate::support::{Folder, Page, tiff};

pub fn encode(image: impl Into<DynamicImage>, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    image.into().write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

/// A grey image of 16 rows by 32 columns whose top left corner is bright.
pub fn corner() -> GrayImage {
    GrayImage::from_fn(32, 16, |x, y| Luma([if x < 8 && y < 8 { 250 } else { 5 }]))
}

#[test]
fn a_png_keeps_its_depth_and_colours() {
    let image = ImageBuffer::from_fn(2, 1, |x, _| Rgba([1, 40_000 + x as u16, 3, u16::MAX]));
    let folder = Folder::new();
    let stack = folder.stack(encode(image, ImageFormat::Png)).unwrap();
    assert_eq!(stack.info().channel_names, ["red", "green", "blue"]);
    assert_eq!(stack.info().calibration, Calibration::default());
    assert_eq!(stack.plane(PlaneIndex::new(0, 1)).unwrap(), array![[40_000_u16, 40_001]].into());
}

#[test]
fn a_jpeg_is_turned_as_its_exif_says() {
    let jpeg = encode(corner(), ImageFormat::Jpeg);
    let folder = Folder::new();
    for (orientation, dim, bright) in [
        (1, (16, 32), [3, 3]),
        (2, (16, 32), [3, 28]),
        (4, (16, 32), [12, 3]),
        (5, (32, 16), [3, 3]),
        (7, (32, 16), [28, 12]),
        (3, (16, 32), [12, 28]),
        (6, (32, 16), [3, 12]),
        (8, (32, 16), [28, 3]),
    ] {
        let exif = b"\xff\xe1\0\x22Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0";
        let bytes = [&jpeg[..2], exif, &[orientation, 0, 0, 0, 0, 0, 0], &jpeg[2..]].concat();
        let plane = folder.stack(bytes).unwrap().plane(PlaneIndex::default()).unwrap();
        assert_eq!(plane.dim(), dim);
        assert!(plane.to_f32()[bright] > 200.0, "orientation {orientation}");
    }
}

#[test]
fn unrelated_photos_stay_apart_and_fail_alone() {
    let colour = |cols| ImageBuffer::from_fn(cols, 2, |x, _| Rgba([x as u8, 20, 30, 40]));
    let folder = Folder::new();
    folder.put("plate_10.PNG", encode(colour(3), ImageFormat::Png));
    folder.put("plate_2.png", encode(colour(2), ImageFormat::Png));
    folder.put("plate_3.jpg", &encode(corner(), ImageFormat::Jpeg)[..20]);
    folder.put("counts.csv", "image,count");
    let input = bactolens_io::open_each(&[folder.path()]).unwrap();
    assert_eq!(input.positions(), 3);
    assert!(input.path(2).unwrap().ends_with("plate_10.PNG"));
    assert!(input.stack(1).is_err());
    let expected =
        [array![[0_u8, 1], [0, 1]], array![[20, 20], [20, 20]], array![[30, 30], [30, 30]]];
    assert_eq!(input.stack(0).unwrap().channels(0, 0).unwrap(), expected.map(Into::into));
}

#[test]
fn a_tiff_photo_comes_as_a_viewer_shows_it() {
    let pixels = |samples: usize, photometric, bytes: &[u8]| {
        Page::new(1, 2, 8, false)
            .with(277, samples)
            .with(262, photometric)
            .chunks(vec![bytes.into()])
    };
    let map: Vec<_> = (0..768).map(|at| (at % 256 * (1 + at / 256) % 256) << 8).collect();
    let colours = [array![[255_u8, 0]], array![[0, 128]], array![[255, 64]]];
    let folder = Folder::new();
    for (page, expected) in [
        (pixels(4, 2, &[255, 0, 255, 7, 0, 128, 64, 7]).with(338, 2), colours.to_vec()),
        (pixels(4, 5, &[0, 255, 0, 0, 255, 0, 127, 127]), colours.to_vec()),
        (
            pixels(1, 3, &[1, 5]).longs(320, &map),
            vec![array![[1, 5]], array![[2, 10]], array![[3, 15]]],
        ),
        (pixels(1, 0, &[0, 55]), vec![array![[255, 200]]]),
        (pixels(2, 1, &[1, 255, 2, 255]).with(338, 2), vec![array![[1, 2]]]),
        (pixels(1, 1, &[1, 2]).with(274, 8), vec![array![[2], [1]]]),
    ] {
        let picture = bactolens_io::open_each(&[folder.put("a.tif", tiff(&[page]))]).unwrap();
        let picture = picture.stack(0).unwrap();
        assert_eq!(picture.info().channel_names.len(), expected.len() / 3 * 3);
        assert_eq!(picture.plane(PlaneIndex::default()).unwrap(), expected[0].clone().into());
        assert_eq!(
            picture.channels(0, 0).unwrap(),
            Vec::from_iter(expected.into_iter().map(Into::into))
        );
    }
}

#[test]
fn a_jpeg_that_was_cut_and_closed_again_is_not_filled_in() {
    let noise = GrayImage::from_fn(64, 64, |x, y| Luma([(x * 37 + y * y * 11) as u8]));
    let jpeg = encode(noise, ImageFormat::Jpeg);
    let (folder, closed) = (Folder::new(), [&jpeg[..jpeg.len() / 2], b"\xff\xd9"].concat());
    crate::support::assert_fails(folder.stack(closed).unwrap().channels(0, 0), &["cut short"]);
}
