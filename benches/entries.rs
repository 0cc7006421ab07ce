//! Each crate's main entry on a small input, a usual one and one ten times larger, all simulated.
//!
//! Before criterion times a case, the memory that one call takes beyond its input is printed.

use std::hint::black_box;
use std::time::Duration;

use bactolens::core::{Dataset, Mask, Plane, Result, SampleType, Silent, Source};
use bactolens::imaging::{Correlator, gaussian_blur};
use bactolens::io::{self, Envi, Interleave};
use bactolens::learn::{CrossCalibrating, Grouping, Logistic, cross_validate};
use bactolens::models::burn::Tensor;
use bactolens::models::{DeviceChoice, Network, NetworkSpec};
use bactolens::morphology::{Metrics, PhotoView, cut_out};
use bactolens::report::{Block, Picture};
use bactolens::segment::{Connectivity, components, distance, watershed};
use bactolens::sim::{cells, chip, cube};
use bactolens::spectral::{Plate, Reflectance, White};
use bactolens::store::{ModelFile, SampleKind};
use bactolens::traps::survey;
use criterion::{Criterion, SamplingMode};
use ndarray::{Array1, Array2};

/// A line of the kernel's account of this process, in MB.
fn megabytes(key: &str) -> Option<f64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    Some(status.split_once(key)?.1.split_whitespace().next()?.parse::<f64>().ok()? / 1000.0)
}

/// The inputs of one size, in tenths of the usual.
struct Cases<'a> {
    criterion: &'a mut Criterion,
    tenths: usize,
}

impl Cases<'_> {
    fn time<T>(&mut self, name: &str, work: impl Fn() -> Result<T>) {
        let mut group = self.criterion.benchmark_group(name);
        group.sampling_mode(SamplingMode::Flat);
        let mut is_first = true;
        group.bench_function(format!("{}x", self.tenths as f64 / 10.0), |bencher| {
            // This resets the peak, on Linux.
            if std::mem::take(&mut is_first) && std::fs::write("/proc/self/clear_refs", "5").is_ok()
            {
                let before = megabytes("VmRSS:");
                black_box(work().expect("the input is sound"));
                let more = megabytes("VmHWM:").zip(before).map(|(peak, before)| peak - before);
                println!("\n{name}: {:.0} MB more at the peak", more.unwrap_or(f64::NAN));
            }
            bencher.iter(|| work().expect("the input is sound"));
        });
    }

    /// The side of a square that has this size, if the usual one has the side `usual`.
    fn side(&self, usual: f64) -> usize {
        (usual * (self.tenths as f64 / 10.0).sqrt()) as usize
    }

    /// Usually one megapixel.
    fn images(&mut self) -> Result<()> {
        let side = self.side(1024.0);
        let slide = cells::Settings {
            rows: side,
            cols: side,
            cells: 50 * self.tenths,
            ..Default::default()
        };
        self.time("sim", || Ok(cells::Field::new(&slide, 41)?));
        let field = cells::Field::new(&slide, 41)?;
        let (image, mask) = (field.image.mapv(f32::from), Mask::from(&field.labels));
        self.time("imaging", || {
            let correlator = Correlator::new(side, side);
            let blurred = gaussian_blur(image.view(), 2.0);
            let [one, other] = [&image, &blurred].map(|image| correlator.spectrum(image.view()));
            Ok(correlator.whitened(&one, &other).peaks())
        });
        self.time("segment", || {
            let depth = distance(&mask);
            let cores = components(&Mask(depth.mapv(|depth| depth > 4.0)), Connectivity::Four);
            Ok(watershed((-depth).view(), &cores, &mask, Connectivity::Four)?)
        });
        self.time("report", || Ok(Block::from(Picture::new("Cells", image.view()))));

        let in_colony = |y: usize, x: usize| {
            9 * (y.abs_diff(side / 2).pow(2) + x.abs_diff(side / 2).pow(2)) < side * side
        };
        let grey = |(y, x)| if in_colony(y, x) { 60 + (x * y % 23) as u8 } else { 200 };
        let planes = [Plane::from(Array2::from_shape_fn((side, side), grey))];
        self.time("morphology", || {
            let photo = PhotoView::new(&planes)?;
            Ok(Metrics::of(&photo, &cut_out(&photo)?.patch)?)
        });
        Ok(())
    }

    /// Usually 30 frames of 22 traps, and a cube of 400×400.
    fn files(&mut self) -> Result<()> {
        let folder = tempfile::tempdir()?;
        let path = folder.path().join("movie.ome.tif");
        let settings = chip::Settings { frames: 3 * self.tenths, traps: 22, ..Default::default() };
        io::write_stack(&*chip::Experiment::new(settings, 41)?.position(0)?, &path)?;
        self.time("io", || {
            let movie = io::open(&path)?.stack(0)?;
            movie.info().shape.planes().try_for_each(|index| movie.plane(index).map(drop))
        });
        let movie = io::open(&path)?.stack(0)?;
        self.time("traps", || {
            Ok(survey(&*movie, &Default::default(), &Silent)?.cut(&*movie, &Silent, |_| Ok(()))?)
        });

        let side = self.side(400.0);
        let settings = cube::Settings {
            rows: side,
            cols: side,
            colonies: 4 * self.tenths,
            ..Default::default()
        };
        let culture = cube::Plate::new(&settings, 41)?;
        let stored = |name: &str, scan| -> Result<Envi> {
            let path = folder.path().join(name);
            io::write_envi(&scan, &path, SampleType::U16, Interleave::Bil)?;
            Ok(Envi::open(&path)?)
        };
        let scan = stored("scan.hdr", culture.scan())?;
        let (white, dark) =
            (stored("white.hdr", culture.white())?, stored("dark.hdr", culture.dark())?);
        self.time("spectral", || {
            let reflectance = Reflectance::new(&scan, White::Scan(&white), Some(&dark))?;
            Ok(Plate::new(&reflectance, &Default::default())?)
        });
        Ok(())
    }

    /// Usually 1,000 samples, ten million weights, and ten images of 224×224.
    fn learning(&mut self) -> Result<()> {
        let samples = 0..100 * self.tenths;
        let row = |at: usize| {
            Array1::from_shape_fn(50, |it| ((at * at + 7 * it * at) % 31 + at % 4 * it % 5) as f32)
        };
        let [classes, groups] =
            [4, 15].map(|n| Vec::from_iter(samples.clone().map(|at| (at % n).to_string())));
        let data = Dataset::new(Vec::from_iter(samples.map(row)), &classes, &groups)?;
        let learner = CrossCalibrating { learner: Logistic::default(), seed: 0 };
        self.time("learn", || cross_validate(&learner, &data, Grouping::Experiment, 3, &Silent));

        let mut file = ModelFile::new(SampleKind::Features);
        file.put_tensor("network", "weight", Array1::ones(1_000_000 * self.tenths).into_dyn())?;
        self.time("store", || Ok(ModelFile::from_bytes(&file.to_bytes()?)?));

        let device = DeviceChoice::Cpu.open()?;
        let network = Network::new(&NetworkSpec::new("resnet18".parse()?, 3, 7), 0, &device)?;
        let images = Tensor::<4>::ones([self.tenths, 3, 224, 224], &device);
        self.time("models", || -> Result<Tensor<2>> { Ok(network.forward(images.clone())?) });
        Ok(())
    }
}

fn main() -> Result<()> {
    let brief = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(100));
    let mut criterion = brief.measurement_time(Duration::from_millis(500)).configure_from_args();
    for tenths in [1, 10, 100] {
        let mut cases = Cases { criterion: &mut criterion, tenths };
        cases.images()?;
        cases.files()?;
        cases.learning()?;
    }
    criterion.final_summary();
    Ok(())
}
