//! Every way in which TIFF stores samples gives the stored values back.

use std::io::{Cursor, Write};

use bactolens_core::{Plane, PlaneIndex, Region};
use ndarray::{Array2, Array3, Axis, array};
use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use tiff::encoder::{Compression, DeflateLevel, Predictor, TiffEncoder, colortype};

use crate::support::{Folder, Page, assert_fails, marks, seeded, tiff};

/// One way to store an image.
#[derive(Clone, Debug)]
struct Storage {
    bits: usize,
    big_endian: bool,
    planar: bool,
    tile_cols: Option<usize>,
    chunk_rows: usize,
    compression: usize,
    differenced: bool,
}

fn storage() -> impl Strategy<Value = Storage> {
    let bits = prop::sample::select(vec![1, 4, 8, 10, 12, 16, 32]);
    let compression = prop::sample::select(vec![1, 1, 5, 8, 50000]);
    (bits, any::<[bool; 3]>(), prop::option::of(1..20_usize), 1..20_usize, compression).prop_map(
        |(bits, [big_endian, planar, differenced], tile_cols, chunk_rows, compression)| Storage {
            bits,
            big_endian,
            planar,
            tile_cols,
            chunk_rows,
            compression,
            differenced: differenced && bits % 8 == 0,
        },
    )
}

impl Storage {
    fn row(&self, values: &[u32], step: usize) -> Vec<u8> {
        let before = |at: usize| if self.differenced && at >= step { values[at - step] } else { 0 };
        let stored = (0..values.len()).map(|at| values[at].wrapping_sub(before(at)));
        let bits: Vec<_> =
            stored.flat_map(|v| (0..self.bits).rev().map(move |bit| v >> bit & 1)).collect();
        let byte =
            |bits: &[u32]| (0..8).fold(0, |byte, at| byte << 1 | *bits.get(at).unwrap_or(&0) as u8);
        let mut bytes: Vec<_> = bits.chunks(8).map(byte).collect();
        if !self.big_endian && self.bits.is_multiple_of(8) {
            bytes.chunks_mut(self.bits / 8).for_each(<[u8]>::reverse);
        }
        bytes
    }

    fn compress(&self, bytes: Vec<u8>) -> Vec<u8> {
        match self.compression {
            5 => weezl::encode::Encoder::with_tiff_size_switch(weezl::BitOrder::Msb, 8)
                .encode(&bytes)
                .unwrap(),
            8 => {
                let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), Default::default());
                encoder.write_all(&bytes).unwrap();
                encoder.finish().unwrap()
            }
            50000 => zstd::bulk::compress(&bytes, 1).unwrap(),
            _ => bytes,
        }
    }

    /// A file of an image (row, column, sample).
    fn file(&self, image: &Array3<u32>) -> Vec<u8> {
        let (rows, cols, samples) = image.dim();
        let width = self.tile_cols.unwrap_or(cols);
        let step = if self.planar { 1 } else { samples };
        let mut chunks = Vec::new();
        for layer in 0..samples / step {
            for top in (0..rows).step_by(self.chunk_rows) {
                let last = if self.tile_cols.is_some() { usize::MAX } else { rows };
                for left in (0..cols).step_by(width) {
                    let row = |row| {
                        let value = |at| image.get([row, left + at / step, layer + at % step]);
                        let values: Vec<_> =
                            (0..width * step).map(|at| *value(at).unwrap_or(&0)).collect();
                        self.row(&values, step)
                    };
                    chunks.push(
                        self.compress(
                            (top..last.min(top + self.chunk_rows)).flat_map(row).collect(),
                        ),
                    );
                }
            }
        }
        let page = Page::new(rows, cols, self.bits, self.big_endian)
            .with(259, self.compression)
            .with(277, samples)
            .with(284, 1 + usize::from(self.planar))
            .with(317, 1 + usize::from(self.differenced))
            .chunks(chunks);
        tiff(&[match self.tile_cols {
            Some(width) => page.with(322, width).with(323, self.chunk_rows),
            None => page.with(278, self.chunk_rows),
        }])
    }
}

fn noise(index: usize) -> u32 {
    (index as u32 + 1).wrapping_mul(2_654_435_761).rotate_left(9)
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn any_region_of_any_storage_has_the_stored_values(
        storage in storage(),
        (rows, cols, samples) in (1..30_usize, 1..30_usize, 1..4_usize),
        picks in any::<[prop::sample::Index; 5]>(),
    ) {
        let value = |(row, col, sample)| noise((row * cols + col) * 3 + sample) >> (32 - storage.bits);
        let image = Array3::from_shape_fn((rows, cols, samples), value);
        let (top, left, channel) = (picks[0].index(rows), picks[1].index(cols), picks[2].index(samples));
        let part = Region { top, left, rows: picks[3].index(rows - top + 1), cols: picks[4].index(cols - left + 1) };
        let folder = Folder::new();
        let stack = folder.stack(storage.file(&image)).unwrap();
        for region in [part, Region::whole(rows, cols)] {
            let values = region.of(image.index_axis(Axis(2), channel));
            let expected: Plane = match storage.bits {
                ..=8 => values.mapv(|value| value as u8).into(),
                9..=16 => values.mapv(|value| value as u16).into(),
                _ => values.to_owned().into(),
            };
            prop_assert_eq!(stack.region(PlaneIndex::new(0, channel), region).unwrap(), expected);
        }
    }
}

#[test]
fn regions_of_large_planes_match_what_the_tiff_crate_wrote() {
    let folder = Folder::new();
    let deflate = Compression::Deflate(DeflateLevel::Fast);
    for (rows, cols) in [(40, 2100), (200, 500)] {
        let image =
            Array2::from_shape_fn((rows, cols), |(row, col)| noise(row * cols + col / 3) as u16);
        for (compression, predictor) in [
            (Compression::Uncompressed, Predictor::None),
            (Compression::Packbits, Predictor::None),
            (Compression::Lzw, Predictor::Horizontal),
            (deflate, Predictor::None),
        ] {
            let mut bytes = Cursor::new(Vec::new());
            let encoder = TiffEncoder::new_big(&mut bytes).unwrap();
            encoder
                .with_compression(compression)
                .with_predictor(predictor)
                .write_image::<colortype::Gray16>(
                    cols as u32,
                    rows as u32,
                    image.as_slice().unwrap(),
                )
                .unwrap();
            let stack = folder.stack(bytes.get_ref()).unwrap();
            let region = Region { top: 3, left: 17, rows: rows - 5, cols: 300 };
            let found = stack.region(PlaneIndex::default(), region).unwrap();
            assert_eq!(found, region.of(image.view()).to_owned().into());
        }
    }
}

#[test]
fn palette_and_white_is_zero_keep_the_stored_values() {
    let folder = Folder::new();
    let pages = [Page::marked(7).with(262, 0), Page::marked(9).with(262, 3).longs(320, &[1; 768])];
    assert_eq!(marks(&*folder.stack(tiff(&pages)).unwrap()), [7, 9]);
}

#[test]
fn the_float_predictor_is_undone() {
    // 1.0 is 3f800000 and -2.5 is c0200000: their bytes by rank, then differenced.
    let row = vec![0x3f, 0x81, 0xc0, 0xa0, 0xe0, 0, 0, 0];
    let page = Page::new(1, 2, 32, false).with(339, 3).with(317, 3).chunks(vec![row]);
    let folder = Folder::new();
    let plane = folder.stack(tiff(&[page])).unwrap().plane(PlaneIndex::default()).unwrap();
    assert_eq!(plane, array![[1.0_f32, -2.5]].into());
}

#[test]
fn a_request_outside_the_stack_is_an_error() {
    let folder = Folder::new();
    let stack = folder.stack(tiff(&[Page::marked(1)])).unwrap();
    assert_fails(stack.plane(PlaneIndex::new(1, 0)), &["no frame 1"]);
    assert_fails(stack.region(PlaneIndex::default(), Region::whole(3, 3)), &["outside"]);
}

#[test]
#[cfg(target_os = "linux")]
fn one_plane_of_a_5_gb_stack_comes_without_the_rest() {
    use std::os::unix::fs::FileExt;
    // As ImageJ saves it: one directory, and then the planes back to back. The file is sparse.
    let (side, frames, start) = (2048, 600, 4096);
    let page = Page::new(side, side, 16, true).described(format!("ImageJ=1.54\nimages={frames}"));
    let mut head = tiff(&[page.chunks(vec![vec![]])]);
    for (tag, value) in [(273_u16, start), (279, 2 * side * side)] {
        let entry = [&tag.to_be_bytes()[..], &[0, 4, 0, 0, 0, 1]].concat();
        let at = head.windows(8).position(|bytes| bytes == entry).unwrap();
        head[at + 8..at + 12].copy_from_slice(&(value as u32).to_be_bytes());
    }
    let folder = Folder::new();
    let path = folder.put("long.tif", head);
    let file = std::fs::File::options().write(true).open(&path).unwrap();
    file.write_all_at(&[1, 2], (start + 2 * side * side * frames - 2) as u64).unwrap();

    let bytes_read = || -> usize {
        let counts = std::fs::read_to_string("/proc/thread-self/io").unwrap();
        counts.split_whitespace().nth(1).unwrap().parse().unwrap()
    };
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(|| {
        let before = bytes_read();
        let stack = bactolens_io::open(path).unwrap().stack(0).unwrap();
        let last = stack.plane(PlaneIndex::new(frames - 1, 0)).unwrap();
        assert_eq!(last.to_f32()[[side - 1, side - 1]], 258.0);
        assert!((0..10_000).contains(&(bytes_read() - before - 2 * side * side)));
    });
}

#[test]
fn long_lzw_strips_and_padded_deflate_strips_are_read() {
    use std::io::Write;
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(0);
    // From one long run to noise that fills the table many times.
    for highest in [0, 1, 7, 255] {
        let bytes: Vec<u8> = (0..301 * 400).map(|_| random.random_range(0..=highest)).collect();
        let mut lzw = weezl::encode::Encoder::with_tiff_size_switch(weezl::BitOrder::Msb, 8);
        let mut deflate = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::fast());
        deflate.write_all(&bytes).unwrap();
        for (kind, strip) in [(5, lzw.encode(&bytes).unwrap()), (8, deflate.finish().unwrap())] {
            let (folder, page) = (Folder::new(), Page::new(300, 400, 8, false).with(259, kind));
            let stack = folder.stack(tiff(&[page.chunks(vec![strip])])).unwrap();
            let expected = ndarray::Array2::from_shape_fn((300, 400), |(y, x)| bytes[400 * y + x]);
            assert!(stack.plane(PlaneIndex::default()).unwrap() == expected.into());
        }
    }
}
