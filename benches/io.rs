//! Reading and writing at the size of a mother-machine position, with files in the page cache.

use std::fs::File;
use std::hint::black_box;
use std::io::BufWriter;
use std::time::Duration;

use bactolens::core::{MemoryStack, PlaneIndex, Region, Stack};
use bactolens::io::{OmeTiffWriter, open, write_stack};
use criterion::{Criterion, Throughput, criterion_main};
use ndarray::{Array5, s};
use rand::{RngExt, SeedableRng};
use rayon::prelude::*;
use tiff::encoder::{Compression, DeflateLevel, TiffEncoder, colortype::Gray16};

const ROWS: usize = 2000;
const COLS: usize = 4000;

/// Camera-like noise: a level of 1000 with six random bits.
fn noise(frames: usize, rows: usize, cols: usize) -> MemoryStack<u16> {
    let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(0);
    let shape = (frames, 1, 1, rows, cols);
    MemoryStack::new(Array5::from_shape_simple_fn(shape, || random.random_range(1000..1064)))
}

fn reading(criterion: &mut Criterion) -> bactolens::core::Result<()> {
    let (folder, image) = (tempfile::tempdir()?, noise(1, ROWS, COLS));
    let whole = Region::whole(ROWS, COLS);
    let trap = Region { top: 250, left: 2000, rows: 1500, cols: 52 };
    let mut group = criterion.benchmark_group("read");
    for (name, compression, region) in [
        ("plane", Compression::Uncompressed, whole),
        ("trap", Compression::Uncompressed, trap),
        ("plane_lzw", Compression::Lzw, whole),
        ("plane_deflate", Compression::Deflate(DeflateLevel::Balanced), whole),
    ] {
        let path = folder.path().join(format!("{name}.tif"));
        let samples = image.samples().to_slice().ok_or("the samples are contiguous")?;
        TiffEncoder::new(BufWriter::new(File::create(&path)?))?
            .with_compression(compression)
            .write_image::<Gray16>(COLS as u32, ROWS as u32, samples)?;
        let stack = open(path)?.stack(0)?;
        group.throughput(Throughput::Bytes((2 * region.rows * region.cols) as u64));
        group.bench_function(name, |bencher| {
            bencher.iter(|| stack.region(PlaneIndex::default(), black_box(region)).unwrap())
        });
    }
    Ok(())
}

/// A movie in OME-Zarr, as `convert` writes it.
fn zarr(criterion: &mut Criterion) -> bactolens::core::Result<()> {
    let (folder, image) = (tempfile::tempdir()?, noise(1, ROWS, COLS));
    let path = folder.path().join("plane.zarr");
    write_stack(&image, &path)?;
    let stack = open(&path)?.stack(0)?;
    let mut group = criterion.benchmark_group("zarr");
    group.throughput(Throughput::Bytes((2 * ROWS * COLS) as u64));
    group.bench_function("read", |bencher| bencher.iter(|| stack.channels(0, 0).unwrap()));
    group.bench_function("write", |bencher| bencher.iter(|| write_stack(&image, &path).unwrap()));
    Ok(())
}

fn opening(criterion: &mut Criterion) -> bactolens::core::Result<()> {
    let (folder, image) = (tempfile::tempdir()?, noise(1, 8, 8));
    for frame in 0..1000 {
        write_stack(&image, folder.path().join(format!("pos1_phase_t{frame:04}.tif")))?;
    }
    criterion.bench_function("open/1000_files", |bencher| {
        bencher.iter(|| open(folder.path()).unwrap().stack(0).unwrap())
    });
    Ok(())
}

/// One position's stacks, a frame of all traps at a time.
fn writing(criterion: &mut Criterion) {
    let trap = noise(36, 1500, 52);
    let write = |folder: &tempfile::TempDir| {
        let path = |index| folder.path().join(format!("trap{index}.ome.tif"));
        let create = |index| OmeTiffWriter::create(path(index), trap.info()).unwrap();
        let writers: Vec<_> = (0..42).map(create).collect();
        (0..36).into_par_iter().for_each(|frame| {
            let plane = trap.samples().slice_move(s![frame, 0, 0, .., ..]);
            for writer in &writers {
                writer.write_samples(PlaneIndex::new(frame, 0), plane).unwrap();
            }
        });
        writers.into_iter().for_each(|writer| writer.finish().unwrap());
    };
    criterion.bench_function("write/42_traps", |bencher| {
        let folder = || tempfile::tempdir().unwrap();
        bencher.iter_batched_ref(folder, |folder| write(folder), criterion::BatchSize::PerIteration)
    });
}

fn benches() {
    let mut criterion = Criterion::default()
        .sample_size(10)
        .warm_up_time(Duration::from_millis(300))
        .measurement_time(Duration::from_secs(1))
        .configure_from_args();
    reading(&mut criterion).unwrap();
    zarr(&mut criterion).unwrap();
    opening(&mut criterion).unwrap();
    writing(&mut criterion);
}

criterion_main!(benches);
