//! From one photo to its colonies, and all that makes their number less sure.

use std::path::Path;

use bactolens_core::{Plane, Result, Stack};
use bactolens_models::plates::{ColonyFinder, PlateError};
use bactolens_segment::plate::{Dish, Plate, find_dishes};
use bactolens_store::{ModelFile, Stored};

use super::Settings;
use super::figures::{SHOWN, outlined};
use super::tables::{Found, Row};
use crate::masks::write_labels;
use crate::run::{Position, Run, counted};
use crate::{Context, Error, Recipe};

/// The share of the agar that may lie outside the photo without a warning.
const MOST_CUT_OFF: f64 = 0.01;

/// A colony finder with the settings that it is used by.
pub struct Counter {
    pub(super) finder: ColonyFinder,
    pub(super) settings: Settings,
}

/// One photo and what it shows.
pub struct Counted {
    /// One for grey, or red, green and blue.
    pub channels: Vec<Plane>,
    /// The dish and its colonies.
    pub plate: Plate,
    /// As the photo states it, or else from the dish's diameter.
    pub pixel_size_um: Option<f64>,
    /// Why the count may be wrong: a word for tables, and a sentence.
    pub flags: Vec<(&'static str, String)>,
}

/// The channels of a stack that holds one photo.
pub(super) fn photo(stack: &dyn Stack) -> Result<Vec<Plane>> {
    let shape = stack.info().shape;
    if shape.frames * shape.slices > 1 {
        let planes = counted(shape.frames * shape.slices, "plane");
        return Err(format!("it has {planes} in time or depth; expected one photo").into());
    }
    stack.channels(0, 0)
}

impl Counter {
    /// Checks the settings, and loads their model on the device that was asked for.
    pub fn open(settings: &Settings, context: &Context) -> Result<Self> {
        settings.colonies.check()?;
        if !(5.0..=1000.0).contains(&settings.dish_mm) {
            return Err(format!("dish_mm is {}: expected 5 to 1000", settings.dish_mm).into());
        }
        let load = |path: &Path| -> Result<_> {
            let file = ModelFile::open(path)?;
            ColonyFinder::load(&file).or_else(|_| {
                let problem = format!(
                    "it is for {}; expected a model of `train --masks --recipe plates`",
                    Recipe::of_model(&file)?.summary()
                );
                Err(Error::at(path, problem).into())
            })
        };
        let finder = settings.model.as_deref().map_or_else(|| Ok(ColonyFinder::bundled()), load)?;
        Ok(Self { finder: finder.to_device(&context.device.open()?), settings: settings.clone() })
    }

    /// Reads a stack's one photo and finds its colonies. Fails with [`PlateError::NoDish`] if it
    /// shows no dish and the settings expect one.
    pub fn count(&self, stack: &dyn Stack) -> Result<Counted> {
        let (channels, settings) = (photo(stack)?, &self.settings);
        let size @ (rows, cols) = (stack.info().shape.rows, stack.info().shape.cols);
        let dishes =
            if settings.no_dish { vec![Dish::around(rows, cols)] } else { find_dishes(&channels) };
        let dish = *dishes.first().ok_or(PlateError::NoDish)?;
        let plate = self.finder.find_in(&channels, dish, &settings.colonies)?;

        let mut flags = Vec::new();
        if plate.confluent {
            let covered = 100.0 * plate.coverage;
            let text = format!(
                "growth has run together over {covered:.0}% of the agar, so the count is too low"
            );
            flags.push(("confluent", text));
        }
        let cut_off = dish.cut_off(size);
        if cut_off > MOST_CUT_OFF && !settings.no_dish {
            let text = format!(
                "{:.0}% of the agar lies outside the photo, and is not counted",
                100.0 * cut_off
            );
            flags.push(("cut", text));
        }
        if dishes.len() > 1 {
            let text = format!(
                "it shows {} dishes or lids, and only the one at x = {:.0}, y = {:.0} is counted",
                dishes.len(),
                dish.x,
                dish.y
            );
            flags.push(("several", text));
        }
        let by_dish = (!settings.no_dish).then(|| dish.pixel_size_um(settings.dish_mm));
        let pixel_size_um = stack.info().calibration.pixel_size_um.or(by_dish);
        Ok(Counted { channels, plate, pixel_size_um, flags })
    }

    /// One input of a run, whose label image goes to `mask` if that is given.
    pub(super) fn analyse(
        &self,
        position: &Position,
        mask: Option<String>,
        run: &mut Run,
    ) -> Result<Found> {
        let (image, info) = (position.path.display().to_string(), position.stack.info());
        let Counted { channels, plate, pixel_size_um, flags } =
            self.count(&*position.stack).map_err(|cause| match cause.downcast_ref() {
                Some(PlateError::NoDish) => {
                    format!("{cause}. If all of it is agar, give --no-dish").into()
                }
                _ => cause,
            })?;
        flags.iter().for_each(|(_, text)| run.warn(format!("{image}: {text}.")));
        if let Some(mask) = &mask {
            write_labels(plate.labels(), &run.path(mask), info)?;
        }
        let title = format!("{image}: {}", plate.colonies.len());
        let numbers = |index: usize| (index + 1).to_string();
        Ok(Found {
            picture: (run.rank() < SHOWN)
                .then(|| outlined(&title, &channels, &plate, numbers).into()),
            flags: Vec::from_iter(flags.iter().map(|flag| flag.0)).join(" "),
            dish: (!self.settings.no_dish).then_some([
                plate.dish.x,
                plate.dish.y,
                plate.dish.radius,
            ]),
            colonies: plate.colonies.iter().map(Row::from).collect(),
            sized_by_dish: pixel_size_um.is_some() && info.calibration.pixel_size_um.is_none(),
            index: position.index,
            confluent: plate.confluent,
            coverage: plate.coverage,
            image,
            pixel_size_um,
            mask,
        })
    }
}
