//! Trains the bundled colony finder, on simulated plates and six of Makrai et al. (2023).
//!
//! ```text
//! cargo run --release --example colony_finder -- DATA OUT EPOCHS RATE SEED [EARLIER]
//! ```
//!
//! `DATA` is the folder of public data that `docs/plates.md` describes, which also gives the command
//! that made the bundled file. Training starts from the model file `EARLIER`, or from nothing.

use std::path::Path;

use bactolens::core::{Mask, Result, Silent};
use bactolens::io;
use bactolens::models::plates::{ColonyFinder, MarkedPlate, PlateRecipe};
use bactolens::plates::training_tile;
use bactolens::segment::plate::Disc;
use bactolens::store::{ModelFile, Provenance, SampleKind, Stored};
use ndarray::Array2;

/// The other three plates are kept for the test.
const PLATES: [&str; 6] =
    ["sp01_img04", "sp10_img04", "sp11_img01", "sp22_img24", "sp23_img03", "sp23_img19"];

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [data, out, epochs, rate, seed, earlier @ ..] = &arguments[..] else {
        return Err("expected DATA OUT EPOCHS RATE SEED [EARLIER]".into());
    };
    let mut recipe = PlateRecipe { simulated_share: 0.88, ..PlateRecipe::default() };
    let training = &mut recipe.training;
    (training.epochs, training.learning_rate, training.seed) =
        (epochs.parse()?, rate.parse()?, seed.parse()?);
    let start = match earlier.first() {
        Some(earlier) => ColonyFinder::load(&ModelFile::open(earlier)?)?,
        None => ColonyFinder::untrained(training.seed)?,
    };

    let folder = Path::new(data).join("colonies/makrai2023");
    let plates = PLATES.iter().map(|name| marked(&folder, name)).collect::<Result<Vec<_>>>()?;
    let checkpoints = Some((Path::new(out).with_extension("checkpoints"), &PLATES as _));
    let finder =
        recipe.fit(start, |rng| training_tile(&recipe, &plates, rng), checkpoints, &Silent)?;

    let mut file = ModelFile::new(SampleKind::Image);
    finder.save(&mut file)?;
    file.put(&Provenance {
        release: env!("CARGO_PKG_VERSION").to_owned(),
        data: "Simulated plates, and six of Makrai et al. (2023; CC BY 4.0)".to_owned(),
        samples: PLATES.len(),
        simulated: false,
    })?;
    Ok(file.write(out)?)
}

/// A plate whose colonies are the ellipses in their boxes.
fn marked(folder: &Path, name: &str) -> Result<MarkedPlate> {
    const BOX: [&str; 4] = ["bbox_x", "bbox_y", "bbox_width", "bbox_height"];
    let file = format!("{name}.jpg");
    let channels = io::open(folder.join("images").join(&file))?.stack(0)?.channels(0, 0)?;
    let (mut growth, mut colonies) = (Array2::default(channels[0].dim()), Vec::new());
    let table = io::Table::read(folder.join("boxes.csv"), &BOX)?;
    for row in table.rows().filter(|row| row.text("image_name") == Some(&file)) {
        let number =
            |column| -> Result<usize> { Ok(row.index(column)?.ok_or("a box is incomplete")?) };
        let [left, top, cols, rows] =
            [number(BOX[0])?, number(BOX[1])?, number(BOX[2])?, number(BOX[3])?];
        let [a, b] = [cols, rows].map(|side| side as f64 / 2.0);
        let (x, y) = (left as f64 + a - 0.5, top as f64 + b - 0.5);
        colonies.push(Disc { x, y, radius: (a * b).sqrt() });
        for (row, col) in
            (top..top + rows).flat_map(|row| (left..left + cols).map(move |col| (row, col)))
        {
            if let Some(covered) = growth.get_mut((row, col)) {
                *covered |= ((col as f64 - x) / a).hypot((row as f64 - y) / b) < 1.0;
            }
        }
    }
    MarkedPlate::new(&channels, &colonies, &Mask(growth))
}
