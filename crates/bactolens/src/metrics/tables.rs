//! The tables of `morphology`.

use bactolens_core::Result;
use bactolens_io::write_table;
use bactolens_morphology::{Metrics, Variation, correlation};

use super::measure::{Flag, Measured, Row};
use crate::run::Run;

pub(super) const FILES: [&str; 3] = ["metrics.csv", "variation.csv", "correlations.csv"];
/// The first of the metrics that need a photo.
const COMPLEXITY: usize = 8;
const FURTHER: [&str; 5] =
    ["perimeter_length", "length", "width", "bounding_disk_x", "bounding_disk_y"];

/// The power of length in a column's unit, if it is a size.
fn power(name: &str) -> Option<i32> {
    let ends = ["radius", "perimeter", "distance", "offset", "diameter", "length", "width"];
    if name == "area" { Some(2) } else { ends.iter().any(|end| name.ends_with(end)).then_some(1) }
}

/// The colonies that can be compared, which are those without a flag.
pub(super) struct Comparison<'a> {
    /// The metrics that all have, and each colony's value.
    pub metrics: Vec<(&'static str, Vec<f64>)>,
    /// Each colony's strain.
    pub strains: Vec<Option<&'a str>>,
    /// Whether sizes are in micrometres.
    pub is_scaled: bool,
}

impl<'a> Comparison<'a> {
    fn new(images: &'a [Measured]) -> Self {
        let colonies = || {
            let all =
                images.iter().flat_map(|image| image.rows.iter().map(move |row| (image, row)));
            all.filter(|(_, row)| row.flag.is_none())
        };
        let is_scaled = colonies().all(|(image, _)| image.pixel_size_um.is_some());
        let has_photos = colonies().all(|(image, _)| image.has_photo);
        let names = &Metrics::NAMES[..if has_photos { Metrics::NAMES.len() } else { COMPLEXITY }];
        let column = |(index, &name): (usize, &&'static str)| {
            let value = |(image, row): (&Measured, &Row)| {
                let unit = image.pixel_size_um.filter(|_| is_scaled).zip(power(name));
                row.metrics.values()[index] * unit.map_or(1.0, |(size, power)| size.powi(power))
            };
            (name, colonies().map(value).collect())
        };
        let strains = colonies().map(|(image, _)| image.strain.as_deref()).collect();
        Self { metrics: names.iter().enumerate().map(column).collect(), strains, is_scaled }
    }

    /// Of each metric, if any colony has a strain.
    pub fn variations(&self) -> Option<Vec<(&'static str, Variation)>> {
        let variation = |(name, values): &(&'static str, Vec<f64>)| {
            let named = self.strains.iter().zip(values);
            (*name, Variation::of(named.filter_map(|(strain, &value)| Some(((*strain)?, value)))))
        };
        self.strains
            .iter()
            .any(Option::is_some)
            .then(|| self.metrics.iter().map(variation).collect())
    }

    pub fn has_correlations(&self) -> bool {
        self.strains.len() >= 3
    }

    pub fn correlation(&self, a: usize, b: usize) -> Option<f64> {
        correlation(&self.metrics[a].1, &self.metrics[b].1)
    }
}

/// Seven digits are more than any of the metrics has.
fn short(value: Option<f64>) -> Option<f32> {
    value.map(|value| value as f32)
}

pub(super) fn write<'a>(images: &'a [Measured], run: &Run) -> Result<Comparison<'a>> {
    let names = [&Metrics::NAMES[..], &FURTHER].concat();
    let is_scaled = images.iter().any(|image| image.pixel_size_um.is_some());
    let sizes = names.iter().enumerate().filter(|_| is_scaled);
    let sizes: Vec<_> = sizes.filter_map(|(index, name)| Some((index, power(name)?))).collect();
    let first = ["image", "position", "frame", "colony", "label", "x", "y", "cut_by_frame", "flag"];
    let mut header: Vec<String> = first.iter().chain(&names).map(|&name| name.into()).collect();
    header.extend(sizes.iter().map(|&(index, power)| {
        format!("{}_{}", names[index], if power == 2 { "um2" } else { "um" })
    }));
    let line = |image: &'a Measured, Row { frame, colony, metrics, rod, flag }: &Row| {
        let (shape, disk) = (metrics.shape, metrics.shape.bounding_disk_centre);
        let mut values = metrics.values().map(Some).to_vec();
        if !image.has_photo {
            values[COMPLEXITY..].fill(None);
        }
        values.extend([shape.perimeter_length, rod.length, rod.width, disk.x, disk.y].map(Some));
        let scaled = |&(index, power): &(usize, i32)| {
            Some(values[index]? * image.pixel_size_um?.powi(power))
        };
        let scaled: Vec<_> = sizes.iter().map(scaled).map(short).collect();
        let place = (&image.image, image.position, *frame, *colony, &image.strain);
        let centre = [shape.centroid.x as f32, shape.centroid.y as f32];
        let rest = Vec::from_iter(values[1..].iter().copied().map(short));
        (place, centre, *flag == Some(Flag::CutByFrame), *flag, shape.area as u64, rest, scaled)
    };
    let lines = images.iter().flat_map(|image| image.rows.iter().map(|row| line(image, row)));
    write_table(run.path(FILES[0]), &header, lines)?;

    let comparison = Comparison::new(images);
    if let Some(variations) = comparison.variations() {
        let header = ["metric", "cv_within", "cv_between", "explained_by_strain"];
        let line =
            |(name, it): (_, Variation)| (name, [it.within, it.between, it.explained].map(short));
        write_table(run.path(FILES[1]), &header, variations.into_iter().map(line))?;
    }
    if comparison.has_correlations() {
        let names = Vec::from_iter(comparison.metrics.iter().map(|metric| metric.0));
        let line =
            |a| Vec::from_iter((0..names.len()).map(|b| short(comparison.correlation(a, b))));
        let lines = names.iter().enumerate().map(|(a, name)| (name, line(a)));
        write_table(run.path(FILES[2]), &[&["metric"], &names[..]].concat(), lines)?;
    }
    Ok(comparison)
}
