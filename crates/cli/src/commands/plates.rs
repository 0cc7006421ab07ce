//! `plates` and `simulate plate`.

use std::path::PathBuf;

use bactolens::core::Result;
use bactolens::plates::{Settings, Simulation, count_colonies};
use bactolens::{Context, Outcome, models, sim};

/// Count and measure the colonies in photos of agar plates
#[derive(clap::Args)]
#[command(after_help = "Example: bactolens plates photos --dilutions dilutions.csv --out counts")]
pub struct Plates {
    /// Photos of one dish each, or a folder
    #[arg(required = true)]
    input: Vec<PathBuf>,
    /// The folder for counts.csv, colonies.csv and the report
    #[arg(long, value_name = "DIR", default_value = "bactolens-plates")]
    out: PathBuf,
    /// A table with the columns image, dilution, volume_ml and optionally sample, for CFU/ml
    #[arg(long, value_name = "CSV")]
    dilutions: Option<PathBuf>,
    /// The dish's outer diameter, which gives sizes unless the pixel size is known
    #[arg(long, value_name = "MM", default_value_t = Settings::default().dish_mm)]
    dish_mm: f64,
    /// Take all of each photo for agar: for a square plate, or a view inside the dish
    #[arg(long, conflicts_with = "dish_mm")]
    no_dish: bool,
    /// The least score of a colony, from 0.1 to 1; lower finds fainter ones
    #[arg(long, value_name = "SCORE", default_value_t = Settings::default().colonies.min_score)]
    min_score: f64,
    /// A model of `train --masks`, in place of the bundled one
    #[arg(long, value_name = "FILE")]
    model: Option<PathBuf>,
    /// Also write each photo's label image under masks/, which can be corrected and trained on
    #[arg(long)]
    keep_masks: bool,
}

impl Plates {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let Self { input, out, dilutions, dish_mm, no_dish, min_score, model, keep_masks } = self;
        let colonies = models::plates::Settings { min_score };
        let settings = Settings { model, dish_mm, no_dish, colonies, dilutions, keep_masks };
        count_colonies(&input, &settings, &out, context)
    }
}

/// Photos of agar plates with colonies, writing, bubbles and glare, and their label images
#[derive(clap::Args)]
#[command(after_help = "Example: bactolens simulate plate --seed 1 --plates 5 --out plates")]
pub struct Plate {
    /// Each seed has its own colonies, agar, light and clutter
    #[arg(long, default_value_t = 0)]
    seed: u32,
    /// The folder to write
    #[arg(long, value_name = "DIR", default_value = "bactolens-simulate")]
    out: PathBuf,
    /// The number of plates
    #[arg(long, default_value_t = 1)]
    plates: usize,
    /// The colonies on each [default: up to 250 of each strain]
    #[arg(long)]
    colonies: Option<usize>,
    /// The side of a photo in pixels
    #[arg(long, value_name = "PX", default_value_t = sim::plate::Settings::default().size)]
    size: usize,
    /// Species with a look of their own on blood agar, as in 'E. coli', with commas between
    /// [default: any colonies on any agar]
    #[arg(long, value_delimiter = ',')]
    species: Vec<sim::cube::Species>,
    /// Give each plate one of the species in turn
    #[arg(long, requires = "species")]
    pure: bool,
    /// Also draw colonies that can hardly be seen, crowds, lawns, empty plates and much clutter
    #[arg(long)]
    extreme: bool,
}

impl Plate {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let Self { seed, out, plates, colonies, size, species, pure, extreme } = self;
        let plate = sim::plate::Settings { size, colonies, species, extreme };
        Simulation { seed, plates, pure, plate }.write(&out, context)
    }
}
