//! `signatures`, `simulate cube`, and the options for cubes and tables of spectra.

use std::path::PathBuf;
use std::str::FromStr;

use bactolens::core::Result;
use bactolens::hyperspectral::{CubeOptions, Simulation, find_signatures};
use bactolens::io::Columns;
use bactolens::{Context, Outcome, Reading, sim, spectral};

/// Two numbers, as in `430..780`.
fn span<T: FromStr>(text: &str) -> Result<[T; 2], &'static str> {
    let ends = text.split_once("..").or_else(|| text.split_once('-'));
    let parsed = ends.and_then(|(a, b)| Some([a.trim().parse().ok()?, b.trim().parse().ok()?]));
    parsed.ok_or("expected FIRST..LAST")
}

#[derive(clap::Args)]
#[command(next_help_heading = "Hyperspectral cubes")]
struct CubeArguments {
    /// The scan of a white standard [default: found beside the cube]
    #[arg(long)]
    white: Option<PathBuf>,
    /// The rows of a white bar in the cube, from 0
    #[arg(long, value_name = "FIRST..LAST", value_parser = span::<usize>, conflicts_with = "white")]
    white_rows: Option<[usize; 2]>,
    /// The scan with the shutter closed [default: found beside the cube]
    #[arg(long)]
    dark: Option<PathBuf>,
    /// The camera has subtracted the dark counts already
    #[arg(long, conflicts_with = "dark")]
    no_dark: bool,
    /// The cube holds reflectance times this number
    #[arg(long, value_name = "N", value_parser = crate::positive)]
    #[arg(conflicts_with_all = ["white", "white_rows", "dark"])]
    reflectance_scale: Option<f64>,
    /// The wavelengths to keep, in nm [default: 430..780, or the model's]
    #[arg(long, value_name = "FIRST..LAST", value_parser = span::<f64>)]
    range: Option<[f64; 2]>,
    /// The bands in the smoothing window
    #[arg(long, default_value_t = spectral::Settings::default().window)]
    window: usize,
    /// The wavelength at which colonies are told from agar
    #[arg(long, value_name = "NM", default_value_t = spectral::Settings::default().threshold_nm)]
    threshold_nm: f64,
    /// The least difference in reflectance between a colony and the agar
    #[arg(long, default_value_t = spectral::Settings::default().contrast)]
    contrast: f32,
    /// The radius of the smallest colony
    #[arg(long, value_name = "PX", default_value_t = spectral::Settings::default().min_radius_px)]
    min_radius: f32,
    /// Take a signature from all of a colony's pixels, and not only its core
    #[arg(long)]
    whole_colony: bool,
}

impl From<CubeArguments> for CubeOptions {
    fn from(given: CubeArguments) -> Self {
        let CubeArguments { white, white_rows, dark, no_dark, reflectance_scale, .. } = given;
        let CubeArguments { window, threshold_nm, contrast, whole_colony, .. } = given;
        let signatures = spectral::Settings {
            range_nm: given.range.unwrap_or(spectral::Settings::default().range_nm),
            min_radius_px: given.min_radius,
            window,
            threshold_nm,
            contrast,
            whole_colony,
        };
        Self { white, white_rows, dark, no_dark, reflectance_scale, signatures }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Tables of spectra or features")]
pub struct ReadingArguments {
    /// The column of labels, by its heading or its number from 1
    #[arg(long, value_name = "COLUMN")]
    label: Option<String>,
    /// The column of groups that a split must keep together
    #[arg(long, value_name = "COLUMN")]
    group: Option<String>,
    /// The columns of values, as in 'Band_*', 'area..perimeter' or '430..780', with commas between
    #[arg(long, value_name = "COLUMNS")]
    features: Option<String>,
    /// Cuts label and group from a cell or a spectrum's name: '(?<label>[a-z]+)_(?<group>\d+)'
    #[arg(long, value_name = "REGEX")]
    pattern: Option<String>,
    #[command(flatten)]
    cubes: CubeArguments,
}

impl From<ReadingArguments> for Reading {
    fn from(ReadingArguments { label, group, features, pattern, cubes }: ReadingArguments) -> Self {
        Self { columns: Columns { label, group, features, pattern }, cubes: cubes.into() }
    }
}

/// Find the colonies in hyperspectral cubes, and the reflectance spectrum of each
#[derive(clap::Args)]
#[command(after_help = "Example: bactolens signatures plate.hdr --white white.hdr --dark dark.hdr")]
pub struct Signatures {
    /// ENVI headers or data files, or a folder
    #[arg(required = true)]
    cube: Vec<PathBuf>,
    /// The folder for signatures.csv and the report
    #[arg(long, value_name = "DIR", default_value = "bactolens-signatures")]
    out: PathBuf,
    /// Also write each whole cube as reflectance
    #[arg(long)]
    keep_reflectance: bool,
    #[command(flatten)]
    options: CubeArguments,
}

impl Signatures {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        find_signatures(&self.cube, &self.options.into(), self.keep_reflectance, &self.out, context)
    }
}

/// Hyperspectral scans of blood agar with colonies of eight species, and their references
#[derive(clap::Args)]
#[command(after_help = "Example: bactolens simulate cube --seed 1 --plates 5 --out training")]
pub struct Cube {
    /// Each seed has its own strains, agar and lamp
    #[arg(long, default_value_t = 0)]
    seed: u32,
    /// The folder to write
    #[arg(long, value_name = "DIR", default_value = "bactolens-simulate")]
    out: PathBuf,
    /// The number of plates; one of the default size takes 117 MB
    #[arg(long, default_value_t = 1)]
    plates: usize,
    /// The colonies on each
    #[arg(long, default_value_t = sim::cube::Settings::default().colonies)]
    colonies: usize,
    /// The lines of a scan
    #[arg(long, default_value_t = sim::cube::Settings::default().rows)]
    rows: usize,
    /// The pixels of a line
    #[arg(long, default_value_t = sim::cube::Settings::default().cols)]
    cols: usize,
    /// The species, as in 'E. coli', with commas between [default: all eight]
    #[arg(long, value_delimiter = ',')]
    species: Option<Vec<sim::cube::Species>>,
}

impl Cube {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let Self { seed, out, plates, colonies, rows, cols, species } = self;
        let usual = sim::cube::Settings::default();
        let species = species.unwrap_or(usual.species);
        let plate = sim::cube::Settings { rows, cols, colonies, species, ..usual };
        Simulation { seed, plates, plate }.write(&out, context)
    }
}
