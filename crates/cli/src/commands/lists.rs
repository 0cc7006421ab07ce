//! `recipes` and `models`.

use std::path::PathBuf;

use bactolens::core::Result;
use bactolens::models::Architecture;
use bactolens::{Outcome, Recipe};

use super::printed;

/// List the built-in recipes, or print one as TOML to edit
#[derive(clap::Args)]
#[command(after_help = "Example: bactolens recipes hallstrom-r2plus1d > mine.toml")]
pub struct Recipes {
    /// A built-in recipe, or a recipe file to check and complete
    name: Option<PathBuf>,
}

impl Recipes {
    pub fn run(self) -> Result<Outcome> {
        if let Some(name) = self.name {
            return Ok(printed(Recipe::find(name)?.to_toml().lines().map(str::to_owned)));
        }
        let row = |name: &str| Ok([name.to_owned(), Recipe::builtin(name)?.summary()]);
        Ok(in_columns(&Recipe::names().map(row).collect::<Result<Vec<_>>>()?))
    }
}

/// List the networks, with their size, input and weights
#[derive(clap::Args)]
#[command(after_help = "Example: bactolens models")]
pub struct Models;

impl Models {
    pub fn run(self) -> Result<Outcome> {
        let header = ["network", "parameters", "input", "weights", "licence"].map(str::to_owned);
        let rows = Architecture::all().map(|network| {
            let shape = network.default_spec().batch_shape(1);
            let input = Vec::from_iter(shape[1..].iter().map(usize::to_string)).join("×");
            let (source, licence) =
                network.weights().map_or(("none".to_owned(), "–"), |weights| {
                    (format!("{} ({})", weights.source, weights.trained_on), weights.licence)
                });
            let parameters = network.parameter_count().to_string();
            [network.to_string(), parameters, input, source, licence.to_owned()]
        });
        Ok(in_columns(&Vec::from_iter([header].into_iter().chain(rows))))
    }
}

fn in_columns<const N: usize>(rows: &[[String; N]]) -> Outcome {
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0)
    });
    printed(rows.iter().map(|row| {
        let cells = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  "));
        cells.collect::<String>().trim_end().to_owned()
    }))
}
