//! Signatures, segmentation and the classical learners, on a simulated plate.

use bactolens::core::{Classifier, Cube, Dataset, Learner, Mask, MemoryCube, Silent};
use bactolens::learn::{Forest, Logistic, Model, Pipeline, Preparation, Step, Svm};
use bactolens::segment::{Connectivity, components, distance};
use bactolens::sim::cube;
use bactolens::spectral::{Plate, Reflectance, Settings, White};
use criterion::Criterion;
use ndarray::{Array3, s};

fn in_memory(scan: &dyn Cube) -> MemoryCube<u16> {
    let info = scan.info();
    let mut counts = vec![0.0; info.rows * info.bands * info.cols];
    for (line, values) in counts.chunks_mut(info.cols).enumerate() {
        scan.read(line / info.bands, line % info.bands, values);
    }
    let counts =
        Array3::from_shape_vec((info.rows, info.bands, info.cols), counts).expect("it fits");
    MemoryCube::new(counts.mapv(|count| count as u16), info.wavelengths_nm.clone())
}

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    let design = cube::Settings { colonies: 400, ..Default::default() };
    let culture = cube::Plate::new(&design, 1).expect("the settings are valid");
    let [scan, white, dark] =
        [culture.scan(), culture.white(), culture.dark()].map(|s| in_memory(&s));
    let analyse = || {
        let reflectance = Reflectance::new(&scan, White::Scan(&white), Some(&dark));
        Plate::new(&reflectance.expect("they fit"), &Settings::default()).expect("it is a plate")
    };
    criterion.bench_function("signatures", |bencher| bencher.iter(analyse));

    let mask = Mask(scan.samples().slice(s![.., 42, ..]).mapv(|count| count > 600));
    criterion.bench_function("components", |b| b.iter(|| components(&mask, Connectivity::Eight)));
    criterion.bench_function("distance", |bencher| bencher.iter(|| distance(&mask)));

    let truths = culture.colonies();
    let rows: Vec<_> = truths.iter().map(|colony| colony.reflectance.clone().into()).collect();
    let labels: Vec<_> = truths.iter().map(|colony| colony.species.name()).collect();
    let data = Dataset::new(rows, &labels, &labels).expect("there is one label to a row");
    let models: [(&str, Model); 3] = [
        ("svm", Svm::default().into()),
        ("forest", Forest::default().into()),
        ("logistic", Logistic::default().into()),
    ];
    for (name, model) in models {
        let pipeline = Pipeline { preparation: Preparation(vec![Step::Scale]), model };
        let fit = || pipeline.fit(&data, &Silent).expect("there are classes");
        criterion.bench_function(&format!("{name}/fit"), |bencher| bencher.iter(fit));
        let fitted = fit();
        criterion.bench_function(&format!("{name}/predict"), |b| b.iter(|| fitted.predict(&data)));
    }
    criterion.final_summary();
}
