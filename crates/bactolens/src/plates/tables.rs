//! The tables and the report of `plates`.

use std::collections::HashMap;

use bactolens_core::Result;
use bactolens_imaging::profile::quantile;
use bactolens_io::{TableWriter, write_table};
use bactolens_report::{Block, Headline, Table, Width};
use bactolens_segment::plate::Colony;
use serde::{Deserialize, Serialize};

use super::Settings;
use super::dilutions::{Dilutions, MOST_COUNTABLE, Pooled, Spread, pool};
use crate::run::{Run, counted, rounded};

const COUNTS: &str = "counts.csv";
const COLONIES: &str = "colonies.csv";
const SAMPLES: &str = "samples.csv";
pub(super) const FILES: [&str; 3] = [COUNTS, COLONIES, SAMPLES];

const COUNT_COLUMNS: [&str; 14] = [
    "image",
    "count",
    "confluent",
    "flags",
    "coverage",
    "dish_x",
    "dish_y",
    "dish_radius",
    "pixel_size_um",
    "mask",
    "sample",
    "dilution",
    "volume_ml",
    "cfu_per_ml",
];
const COLONY_COLUMNS: [&str; 10] =
    ["image", "colony", "x", "y", "radius", "area", "radius_um", "area_um2", "touching", "score"];

/// A colony without its outline.
#[derive(Serialize, Deserialize)]
pub(super) struct Row {
    x: f64,
    y: f64,
    radius: f64,
    pub area: f64,
    touching: bool,
    score: f64,
}

impl From<&Colony> for Row {
    fn from(&Colony { x, y, radius, area, touching, score, .. }: &Colony) -> Self {
        Self { x, y, radius, area, touching, score }
    }
}

/// All that one photo gave.
#[derive(Serialize, Deserialize)]
pub(super) struct Found {
    pub index: usize,
    pub image: String,
    pub colonies: Vec<Row>,
    pub confluent: bool,
    pub flags: String,
    pub coverage: f64,
    /// Its x, y and radius.
    pub dish: Option<[f64; 3]>,
    pub pixel_size_um: Option<f64>,
    pub sized_by_dish: bool,
    pub mask: Option<String>,
    pub picture: Option<Block>,
}

/// What is kept of a photo once its rows are written.
struct Plate {
    found: Found,
    count: usize,
    diameter_mm: Option<f64>,
    spread: Option<Spread>,
}

impl Plate {
    fn cfu_per_ml(&self) -> Option<f64> {
        let spread = self.spread.as_ref().filter(|_| !self.found.confluent)?;
        Some(significant(self.count as f64 / spread.undiluted_ml()))
    }
}

/// To five figures, which drops what rounding in a division has added.
fn significant(value: f64) -> f64 {
    format!("{value:.4e}").parse().unwrap_or(value)
}

fn scientific(value: Option<f64>) -> String {
    value.map_or("–".to_owned(), |value| format!("{value:.2e}"))
}

pub(super) struct Tables {
    colonies: TableWriter,
    dilutions: Option<Dilutions>,
    plates: Vec<Plate>,
}

impl Tables {
    pub fn create(run: &Run, dilutions: Option<Dilutions>) -> Result<Self> {
        let colonies = TableWriter::create(run.path(COLONIES), &COLONY_COLUMNS)?;
        Ok(Self { colonies, dilutions, plates: Vec::new() })
    }

    pub fn add(&mut self, mut found: Found) -> Result<()> {
        let (colonies, pixel) = (std::mem::take(&mut found.colonies), found.pixel_size_um);
        self.colonies.extend((1..).zip(&colonies).map(|(number, it): (usize, _)| {
            let pixels = [it.x, it.y, it.radius, it.area].map(|value| rounded(value, 2));
            let real = [(it.radius, 1), (it.area, 2)]
                .map(|(value, power)| Some(rounded(value * pixel?.powi(power), 0)));
            (&found.image, number, pixels, real, it.touching, rounded(it.score, 3))
        }))?;
        let radius = (!colonies.is_empty())
            .then(|| quantile(colonies.iter().map(|it| it.radius as f32), 0.5));
        let diameter_mm =
            radius.zip(pixel).map(|(radius, pixel)| f64::from(radius) * pixel / 500.0);
        let spread = self.dilutions.as_ref().and_then(|all| all.0[found.index].clone());
        self.plates.push(Plate { count: colonies.len(), diameter_mm, spread, found });
        Ok(())
    }

    pub fn finish(self, settings: &Settings, run: &mut Run) -> Result<()> {
        let Self { colonies, dilutions, plates } = self;
        colonies.finish()?;
        let rows = plates.iter().map(|plate @ Plate { found, count, spread, .. }| {
            let dish = [0, 1, 2].map(|part| Some(rounded(found.dish?[part], 1)));
            let pixel = found.pixel_size_um.map(significant);
            let spread = spread.as_ref();
            let amounts =
                [spread.map(|it| significant(it.dilution)), spread.map(|it| it.volume_ml)];
            let seen =
                (&found.image, count, found.confluent, &found.flags, rounded(found.coverage, 3));
            (
                seen,
                dish,
                pixel,
                &found.mask,
                spread.map(|it| &it.sample),
                amounts,
                plate.cfu_per_ml(),
            )
        });
        write_table(run.path(COUNTS), &COUNT_COLUMNS, rows)?;

        let total: usize = plates.iter().map(|plate| plate.count).sum();
        let confluent = plates.iter().filter(|plate| plate.found.confluent).count();
        let noun = if total == 1 { "colony" } else { "colonies" };
        let but =
            if confluent > 0 { format!(", {confluent} of them confluent") } else { String::new() };
        run.say(format!("Counted {total} {noun} on {}{but}.", counted(plates.len(), "plate")));
        let numbers = [("Plates", plates.len()), ("Colonies", total), ("Confluent", confluent)];
        let mut blocks =
            vec![Block::headlines(numbers.map(|(name, value)| Headline::new(name, value)))];
        if plates.iter().any(|plate| plate.found.sized_by_dish) {
            let text = format!(
                "Sizes are for a dish {} mm across; --dish-mm gives another.",
                settings.dish_mm
            );
            blocks.push(Block::paragraph(&text));
            run.say(text);
        }
        let shown = if dilutions.is_some() { 6 } else { 5 };
        let header = ["Photo", "Count", "Median diameter, mm", "Covered", "Flags", "CFU/ml"];
        let rows = plates.iter().map(|plate @ Plate { found, count, .. }| {
            let diameter = plate.diameter_mm.map_or("–".to_owned(), |it| format!("{it:.2}"));
            let (covered, cfu) =
                (format!("{:.1}%", 100.0 * found.coverage), scientific(plate.cfu_per_ml()));
            [found.image.clone(), count.to_string(), diameter, covered, found.flags.clone(), cfu]
                .into_iter()
                .take(shown)
        });
        blocks.push(Table::new(&header[..shown], rows).also_in(COUNTS).into());
        run.section("Counts", blocks);
        if dilutions.is_some() {
            samples(&plates, run)?;
        }
        let pictures = plates.into_iter().filter_map(|plate| plate.found.picture);
        run.section("Plates", [Block::grid(Width::Half, pictures)]);
        Ok(())
    }
}

/// Each sample's concentration, from its plates together.
fn samples(plates: &[Plate], run: &mut Run) -> Result<()> {
    let (mut names, mut usable) = (Vec::new(), HashMap::<&str, Vec<_>>::new());
    for Plate { found, count, spread, .. } in plates {
        let Some(spread) = spread else {
            run.warn(format!("{}: the table of dilutions has no row for it.", found.image));
            continue;
        };
        let own = usable.entry(&spread.sample).or_insert_with(|| {
            names.push(&*spread.sample);
            Vec::new()
        });
        own.extend((!found.confluent).then_some((*count, spread.undiluted_ml())));
    }
    let pooled = Vec::from_iter(names.into_iter().map(|name| (name, pool(&usable[name]))));
    for (name, Pooled { plates, colonies, .. }) in &pooled {
        if *plates == 0 {
            run.warn(format!("{name} has no concentration, as its plates are all confluent."));
        } else if *colonies > plates * MOST_COUNTABLE {
            run.warn(format!("{name} has no plate of {MOST_COUNTABLE} colonies or fewer, so its concentration may be too low."));
        }
    }
    let parts = |pooled: &Pooled| [0, 1, 2].map(|part| Some(significant(pooled.cfu_per_ml?[part])));
    let header = ["sample", "plates", "count", "cfu_per_ml", "cfu_per_ml_low", "cfu_per_ml_high"];
    let rows = pooled.iter().map(|(name, it)| (name, it.plates, it.colonies, parts(it)));
    write_table(run.path(SAMPLES), &header, rows)?;
    let rows = pooled.iter().map(|(name, it)| {
        let [cfu, low, high] = parts(it).map(scientific);
        [(*name).to_owned(), it.plates.to_string(), it.colonies.to_string(), cfu, low, high]
    });
    let header = ["Sample", "Plates used", "Colonies", "CFU/ml", "95% from", "95% to"];
    run.section("Samples", [Table::new(header, rows).also_in(SAMPLES).into()]);
    Ok(())
}
