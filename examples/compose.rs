//! Bring your own segmenter and describer, and get splits, calibration, scores and a report.
//!
//! Run it with `cargo run --release --example compose [REPORT.html]`. The cells are simulated.

use bactolens::core::{Dataset, Described, Describer, Features, Labels, Mask, Result};
use bactolens::core::{Segmenter, Silent};
use bactolens::learn::{CrossCalibrating, Forest, Grouping, cross_validate};
use bactolens::report::{Block, Report};
use bactolens::segment::{Connectivity, components, distance, objects};
use bactolens::sim::cells::{Field, Settings, Shape};
use ndarray::{ArrayView2, array};

/// Our segmenter: whatever lies a third of the way from the mean to the brightest pixel, or above.
struct Bright;

impl Segmenter for Bright {
    type Output = Labels;

    fn segment(&self, image: ArrayView2<'_, f32>) -> Result<Labels> {
        let mean = image.mean().ok_or("the image is empty")?;
        let level = (2.0 * mean + image.fold(mean, |most, &value| most.max(value))) / 3.0;
        Ok(components(&Mask(image.mapv(|value| value > level)), Connectivity::Eight))
    }
}

/// Our describer: how large and how thick an object is. A sample may be of any type.
#[derive(Clone)]
struct Build;

impl Describer<Mask> for Build {
    fn describe(&self, object: &Mask) -> Result<Features> {
        let area = object.0.iter().filter(|&&inside| inside).count() as f32;
        let thickness = distance(object).fold(1.0, |most: f32, &depth| most.max(depth));
        Ok(array![area.ln(), (area / thickness.powi(2)).ln()])
    }
}

/// Six slides of each shape. A slide's objects are a group, which no split parts.
fn labelled_objects(segmenter: &impl Segmenter<Output = Labels>) -> Result<Dataset<Mask>> {
    let shapes = [("cocci", Shape::Cocci), ("rods", Shape::Rods), ("filaments", Shape::Filaments)];
    let (mut samples, mut classes, mut slides) = (Vec::new(), Vec::new(), Vec::new());
    for (seed, (class, shape)) in (0..18).zip(shapes.into_iter().cycle()) {
        let slide = Settings { shape, cells: 30, largest_cluster: 1, ..Settings::default() };
        let labels = segmenter.segment(Field::new(&slide, seed)?.image.mapv(f32::from).view())?;
        for object in objects(&labels).into_iter().filter(|object| object.area >= 30) {
            samples.push(Mask(object.bounds.of(labels.0.view()).mapv(|it| it == object.label)));
            classes.push(class);
            slides.push(seed.to_string());
        }
    }
    Ok(Dataset::new(samples, &classes, &slides)?)
}

fn main() -> Result<()> {
    let data = labelled_objects(&Bright)?;
    // A describer and a learner of features are a learner of the describer's samples.
    let learner = Described { describer: Build, model: Forest::default() };
    let learner = CrossCalibrating { learner, seed: 0 };
    let scores = cross_validate(&learner, &data, Grouping::SourceFile, 3, &Silent)?.scores;
    println!("{} simulated objects, {}: {}", scores.samples, scores.split, scores.accuracy);

    let mut report = Report::new("Shapes", "Our own segmenter and describer");
    report.push(Block::simulated("These cells are simulated."));
    report.section("Scores", [Block::from(&scores)]);
    let path = std::env::args().nth(1).unwrap_or("bactolens-compose/report.html".to_owned());
    bactolens::io::write_whole(&path, report.to_string())?;
    println!("Wrote {path}");
    Ok(())
}
