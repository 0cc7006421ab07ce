//! `cells` and `simulate cells`.

use std::path::PathBuf;

use bactolens::cells::{self, Simulation, count_cells};
use bactolens::core::Result;
use bactolens::sim::cells::{Imaging, Settings, Shape};
use bactolens::{Context, Outcome};

use super::named;

/// Count and outline the cells of microscope images
#[derive(clap::Args)]
#[command(after_help = "Example: bactolens cells images/ --out results")]
pub struct Cells {
    /// A file, several files or a folder
    #[arg(required = true)]
    input: Vec<PathBuf>,
    /// The folder for the tables, the masks and the report
    #[arg(long, value_name = "DIR", default_value = "bactolens-cells")]
    out: PathBuf,
    /// A file that `train` wrote, or `watershed` for ImageJ's way with bright cells [default: the bundled segmenter]
    #[arg(long)]
    model: Option<PathBuf>,
    /// The channel to find cells in, from 0 [default: the one that shows most of them]
    #[arg(long)]
    channel: Option<usize>,
    /// The usual width of a cell, in pixels [default: found in each image]
    #[arg(long, value_name = "PX")]
    cell_width: Option<f32>,
}

impl Cells {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let Self { input, out, model, channel, cell_width } = self;
        let settings = cells::Settings { model, channel, cell_width_px: cell_width };
        count_cells(&input, &settings, &out, context)
    }
}

/// Cells on a slide, with their labels under masks/
#[derive(clap::Args)]
#[command(after_help = "Example: bactolens simulate cells --seed 1 --imaging phase --out slides")]
pub struct Slides {
    /// Each seed has its own cells, stain and optics
    #[arg(long, default_value_t = 0)]
    seed: u32,
    /// The folder to write
    #[arg(long, value_name = "DIR", default_value = "bactolens-simulate")]
    out: PathBuf,
    /// The number of images
    #[arg(long, default_value_t = Simulation::default().images)]
    images: usize,
    /// The side of each image, in pixels
    #[arg(long, value_name = "PX", default_value_t = Settings::default().rows)]
    size: usize,
    /// The cells in each image, if there is room
    #[arg(long, default_value_t = Settings::default().cells)]
    cells: usize,
    /// The most cells in a cluster; hundreds give monolayers
    #[arg(long, value_name = "CELLS", default_value_t = Settings::default().largest_cluster)]
    largest_cluster: usize,
    /// About the share of cells that lie on top of others, 0 to 0.5
    #[arg(long, default_value_t = Settings::default().overlap)]
    overlap: f32,
    /// The usual width of a cell, in pixels
    #[arg(long, value_name = "PX", default_value_t = Settings::default().width_px)]
    cell_width: f32,
    /// rods, filaments, cocci, chains or mixed
    #[arg(long, default_value = "rods", value_parser = named::<Shape>)]
    shape: Shape,
    /// filled, nucleoid or membrane for fluorescence; or bright-field, phase or dic
    #[arg(long, default_value = "filled", value_parser = named::<Imaging>)]
    imaging: Imaging,
    /// How much dirt there is, 0 to 1
    #[arg(long, default_value_t = Settings::default().debris)]
    debris: f32,
    /// How far parts of an image are out of focus, 0 to 1
    #[arg(long, default_value_t = Settings::default().defocus)]
    defocus: f32,
    /// How uneven the light is, 0 to 1
    #[arg(long, default_value_t = Settings::default().uneven)]
    uneven: f32,
    /// The noise over a cell's contrast, 0.01 to 0.5
    #[arg(long, default_value_t = Settings::default().noise)]
    noise: f32,
}

impl Slides {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let field = Settings {
            rows: self.size,
            cols: self.size,
            cells: self.cells,
            largest_cluster: self.largest_cluster,
            overlap: self.overlap,
            width_px: self.cell_width,
            shape: self.shape,
            imaging: self.imaging,
            debris: self.debris,
            defocus: self.defocus,
            uneven: self.uneven,
            noise: self.noise,
        };
        Simulation { seed: self.seed, images: self.images, field }.write(&self.out, context)
    }
}
