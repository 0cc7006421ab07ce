//! What is written reads back, in other readers too, and appears whole or not at all.

use std::fs::{self, File};
use std::path::Path;

use bactolens_core::{
    Calibration, MemoryStack, PlaneIndex, Sample, SampleType, Shape, Source, Stack, StackInfo,
    with_sample_type,
};
use bactolens_io::{OmeTiffWriter, PendingFile, convert, open, write_stack, write_whole};
use ndarray::{Array2, Array5, Array6};
use rayon::prelude::*;
use tiff::decoder::{Decoder, DecodingResult};

use crate::support::{Folder, assert_fails, marks, movie, read_all};

fn ramp<T: Sample>() -> MemoryStack<T> {
    let values = (0..120).map(|value| T::from_f32(value as f32 - 10.5));
    MemoryStack::new(Array5::from_shape_vec((3, 2, 2, 2, 5), values.collect()).unwrap())
        .with_calibration(Calibration {
            pixel_size_um: Some(0.065),
            frame_interval_s: Some(1.0 / 3.0),
        })
        .with_channel_names(vec!["<Phase> & \"co\"".into(), "Cy5 µ\n菌".into()])
}

fn planes(stack: &dyn Stack) -> Vec<bactolens_core::Plane> {
    stack.info().shape.planes().map(|index| stack.plane(index).unwrap()).collect()
}

fn files_in(folder: &Path) -> usize {
    fs::read_dir(folder).unwrap().count()
}

#[test]
fn every_sample_type_keeps_its_values_calibration_and_names() {
    use SampleType::*;
    let folder = Folder::new();
    let path = folder.path().join("new/stack.ome.tif");
    for sample_type in [U8, U16, U32, I8, I16, I32, F32, F64] {
        let stack: Box<dyn Stack> = with_sample_type!(sample_type, T => Box::new(ramp::<T>()));
        write_stack(&*stack, &path).unwrap();
        assert_eq!(open(&path).unwrap().position(0).unwrap().info(), stack.info());
        assert_eq!(read_all(&path).unwrap(), planes(&*stack));
    }
}

#[test]
fn planes_written_in_any_order_are_what_the_tiff_crate_reads() {
    let (folder, stack) = (Folder::new(), ramp::<i16>());
    let path = folder.path().join("stack.tif");
    let writer = OmeTiffWriter::create(&path, stack.info()).unwrap();
    let indices: Vec<_> = stack.info().shape.planes().collect();
    indices.par_iter().rev().for_each(|&at| writer.write(at, &stack.plane(at).unwrap()).unwrap());
    assert!(!path.exists());
    writer.finish().unwrap();

    let mut decoder = Decoder::new(File::open(path).unwrap()).unwrap();
    let mut values = Vec::new();
    while let DecodingResult::I16(page) = decoder.read_image().unwrap() {
        values.extend(page);
        if decoder.next_image().is_err() {
            break;
        }
    }
    assert_eq!(values, stack.samples().as_slice().unwrap());
}

#[test]
fn a_stack_over_4_gib_starts_a_bigtiff() {
    let folder = Folder::new();
    let shape = Shape { frames: 300, channels: 1, slices: 1, rows: 2000, cols: 4000 };
    let info = StackInfo { shape, ..ramp::<u16>().info().clone() };
    let _writer = OmeTiffWriter::create(folder.path().join("big.tif"), &info).unwrap();
    let hidden = fs::read_dir(folder.path()).unwrap().next().unwrap().unwrap().path();
    let mut decoder = Decoder::new(File::open(hidden).unwrap()).unwrap();
    let mut offset_of = |page| {
        decoder.seek_to_image(page).unwrap();
        decoder.get_tag_u64(tiff::tags::Tag::StripOffsets).unwrap()
    };
    assert_eq!(offset_of(299) - offset_of(0), 299 * 16_000_000);
}

#[test]
fn all_positions_convert_to_one_file() {
    let (folder, out) = (Folder::new(), Folder::new());
    folder.put("a.tif", movie(0, 2, ""));
    folder.put("b.tif", movie(2, 2, ""));
    let input = open(folder.path()).unwrap();
    convert(&input, out.path().join("all.ome.tiff")).unwrap();
    assert_eq!(marks(&*open(out.path()).unwrap().position(1).unwrap()), [2, 3]);
    convert(&input, out.path().join("all.npy")).unwrap();
    let array: Array6<u8> = ndarray_npy::read_npy(out.path().join("all.npy")).unwrap();
    assert_eq!(array, Array6::from_shape_fn((2, 2, 1, 1, 2, 3), |at| (2 * at.0 + at.1) as u8));

    folder.put("c.tif", movie(0, 3, ""));
    let uneven = open(folder.path()).unwrap();
    assert_fails(convert(&uneven, out.path().join("x.npy")), &["x.npy", "position 2"]);
    assert_fails(convert(&uneven, out.path().join("x.png")), &["x.png", "not supported"]);
    assert_eq!(files_in(out.path()), 2);
}

#[test]
fn one_stack_is_an_array_of_five_axes() {
    let (folder, stack) = (Folder::new(), ramp::<f32>());
    let path = folder.path().join("stack.npy");
    write_stack(&stack, &path).unwrap();
    assert_eq!(ndarray_npy::read_npy::<_, Array5<f32>>(path).unwrap(), stack.samples());
}

#[test]
fn a_failed_write_leaves_the_old_file_and_nothing_else() {
    let folder = Folder::new();
    let path = folder.put("stack.tif", "old");
    let writer = OmeTiffWriter::create(&path, ramp::<u8>().info()).unwrap();
    let (first, plane) = (PlaneIndex::default(), Array2::<u8>::zeros((5, 2)));
    assert_fails(writer.write_samples(first, plane.view()), &["stack.tif", "5 rows by 2"]);
    assert_fails(writer.write(first, &Array2::<u16>::zeros((2, 5)).into()), &["uint16"]);
    assert_fails(writer.write_samples(PlaneIndex::new(3, 0), plane.t()), &["no frame 3"]);
    writer.write_samples(first, plane.t()).unwrap();
    assert_fails(writer.finish(), &["stack.tif", "slice 1 was not written"]);
    drop(PendingFile::create(&path).unwrap());
    assert_eq!((fs::read_to_string(path).unwrap(), files_in(folder.path())), ("old".into(), 1));
}

#[test]
fn an_output_has_the_permissions_of_any_new_file() {
    let folder = Folder::new();
    let path = folder.path().join("whole.txt");
    write_whole(&path, "text").unwrap();
    let permissions = |path| fs::metadata(path).unwrap().permissions();
    assert_eq!(fs::read_to_string(&path).unwrap(), "text");
    assert_eq!(permissions(path), permissions(folder.put("plain.txt", "")));
}

#[cfg(target_os = "linux")]
#[test]
fn writers_and_readers_keep_no_file_open() {
    let (folder, stack) = (Folder::new(), ramp::<u8>());
    let input = open(folder.put("in.tif", movie(0, 2, ""))).unwrap();
    let reader = input.position(0).unwrap();
    let writer = OmeTiffWriter::create(folder.path().join("out.tif"), stack.info()).unwrap();
    writer.write(PlaneIndex::default(), &planes(&stack)[0]).unwrap();
    assert_eq!(marks(&*reader), [0, 1]);
    let mut open_files =
        fs::read_dir("/proc/self/fd").unwrap().flatten().flat_map(|fd| fs::read_link(fd.path()));
    assert!(!open_files.any(|file| file.starts_with(folder.path())));
}
