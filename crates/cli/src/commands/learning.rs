//! `train`, `predict`, `evaluate` and `export`.

use std::path::PathBuf;

use bactolens::core::Result;
use bactolens::mother_machine::watch;
use bactolens::photos::{Shows, predict_plates};
use bactolens::{Context, Data, Outcome, Recipe, SplitBy};

use super::hyperspectral::ReadingArguments;
use super::photos::PlateArguments;
use super::watch::Watching;
use super::{named, written};

#[derive(clap::Args)]
struct DataArguments {
    /// A folder per class, a table with the columns path and label, or a table of spectra
    #[arg(required_unless_present = "masks")]
    data: Option<PathBuf>,
    /// For a segmenter: the file or folder of DATA's masks. Without a path, DATA is a folder that
    /// holds both, or a table with the columns path and mask
    #[arg(long, value_name = "PATH")]
    masks: Option<Option<PathBuf>>,
    /// A table with the columns path and correction: another label, or `discard`
    #[arg(long, value_name = "TABLE", conflicts_with = "masks")]
    corrections: Option<PathBuf>,
    /// What a split keeps together: group, or random for nothing, which flatters the scores
    #[arg(long, default_value = "group", value_parser = named::<SplitBy>, conflicts_with = "masks")]
    split: SplitBy,
    /// Each photo is of one colony [default: told from the photos]
    #[arg(long, conflicts_with_all = ["plate", "masks"], help_heading = "Photos of colonies")]
    single: bool,
}

impl DataArguments {
    fn data(self, plates: PlateArguments, reading: ReadingArguments) -> Result<Data> {
        // In `--masks DATA`, the one path stands for both.
        let path = self.data.or(self.masks.clone().flatten()).ok_or("expected DATA")?;
        let mut data = Data::new(&path);
        data.masks = self.masks.map(|masks| masks.unwrap_or(path));
        (data.split, data.reading) = (self.split, reading.into());
        data.corrections = self.corrections;
        data.shows = match (plates.plate, self.single) {
            (true, _) => Shows::Plate,
            (_, true) => Shows::Colony,
            _ => Shows::Either,
        };
        data.finding = plates.finding();
        Ok(data)
    }
}

#[derive(clap::Args)]
struct RecipeArguments {
    /// A name from `bactolens recipes`, or a TOML file [default: the best for the data]
    #[arg(long)]
    recipe: Option<PathBuf>,
    /// The seed of all that is random [default: the recipe's]
    #[arg(long)]
    seed: Option<u32>,
}

impl RecipeArguments {
    fn recipe(self, data: &Data) -> Result<Recipe> {
        let recipe = self.recipe.map_or_else(|| Recipe::default_for(data), Recipe::find)?;
        Ok(self.seed.map(|seed| recipe.with_seed(seed.into())).unwrap_or(recipe))
    }
}

/// Train a model on labelled data
#[derive(clap::Args)]
#[command(after_help = "Example: bactolens train labels.csv --out species.safetensors")]
pub struct Train {
    #[command(flatten)]
    data: DataArguments,
    #[command(flatten)]
    recipe: RecipeArguments,
    /// The model file to write
    #[arg(long, value_name = "MODEL")]
    out: PathBuf,
    #[command(flatten)]
    plates: PlateArguments,
    #[command(flatten)]
    reading: ReadingArguments,
}

impl Train {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let data = self.data.data(self.plates, self.reading)?;
        bactolens::train(&data, &self.recipe.recipe(&data)?, &self.out, context)
    }
}

/// Name each sample in raw inputs with a trained model
#[derive(clap::Args)]
#[command(after_help = "Example: bactolens predict species.safetensors movie.ome.tif")]
pub struct Predict {
    /// A file that `train` wrote
    model: PathBuf,
    /// A file, several files or a folder
    #[arg(required_unless_present = "watch")]
    input: Vec<PathBuf>,
    /// Follow the frames of one mother-machine sample as they arrive in this folder
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["input", "only", "merge", "plate"])]
    watch: Option<PathBuf>,
    /// The folder for predictions.csv and the report
    #[arg(long, value_name = "DIR", default_value = "bactolens-predict")]
    out: PathBuf,
    #[command(flatten)]
    watching: Watching,
    #[command(flatten)]
    plates: PlateArguments,
    #[command(flatten)]
    reading: ReadingArguments,
}

impl Predict {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        if let Some(folder) = &self.watch {
            return watch(&self.model, folder, &self.watching.settings(), &self.out, context);
        }
        if self.plates.plate {
            return predict_plates(
                &self.model,
                &self.input,
                &self.plates.finding(),
                &self.out,
                context,
            );
        }
        bactolens::predict_with(&self.model, &self.input, &self.reading.into(), &self.out, context)
    }
}

/// Score a model on a test set, or a recipe by cross-validation
#[derive(clap::Args)]
#[command(after_help = "Example: bactolens evaluate test.csv --model species.safetensors")]
pub struct Evaluate {
    #[command(flatten)]
    data: DataArguments,
    /// A file that `train` wrote. Without one, a recipe is cross-validated
    #[arg(long, conflicts_with_all = ["recipe", "seed", "folds"])]
    model: Option<PathBuf>,
    #[command(flatten)]
    recipe: RecipeArguments,
    /// The most folds of the cross-validation
    #[arg(long, default_value_t = 5)]
    folds: usize,
    /// The folder for scores.json, answers.csv and the report
    #[arg(long, value_name = "DIR", default_value = "bactolens-evaluate")]
    out: PathBuf,
    #[command(flatten)]
    plates: PlateArguments,
    #[command(flatten)]
    reading: ReadingArguments,
}

impl Evaluate {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        let data = self.data.data(self.plates, self.reading)?;
        match self.model {
            Some(model) => bactolens::evaluate(&data, &model, &self.out, context),
            None => {
                let recipe = self.recipe.recipe(&data)?;
                bactolens::cross_validate(&data, &recipe, self.folds, &self.out, context)
            }
        }
    }
}

/// Write a model's network as ONNX
#[derive(clap::Args)]
#[command(after_help = "Example: bactolens export species.safetensors species.onnx")]
pub struct Export {
    /// A file that `train` wrote
    model: PathBuf,
    /// A name that ends in .onnx
    out: PathBuf,
}

impl Export {
    pub fn run(self, context: &Context) -> Result<Outcome> {
        bactolens::export(&self.model, &self.out, context)?;
        Ok(written(self.out))
    }
}
