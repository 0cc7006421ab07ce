//! `train`, `evaluate`, `predict` and `export` for colony finders.

use std::borrow::Cow;
use std::f64::consts::PI;
use std::path::{Path, PathBuf};

use bactolens_core::{Dataset, Labels, Mask, Plane, Result, Samples};
use bactolens_io::{open_each, write_table};
use bactolens_learn::Overlap;
use bactolens_models::plates::{ColonyFinder, MarkedPlate, PlateRecipe};
use bactolens_report::{Block, Width};
use bactolens_segment::plate::{Disc, find_dishes};
use bactolens_segment::{Connectivity, Matches, distance, objects, peaks, watershed};
use bactolens_store::{ModelFile, Stored};
use ndarray::Array2;

use super::counter::photo;
use super::{Counter, Settings, outlined, training_tile};
use crate::learning::{Jobs, PREDICTIONS, Target, split_of_test};
use crate::masks::{MASKS, Masked, PREDICTED, Pair, Scored, fingerprint_of};
use crate::run::{Run, counted, unique_stems};
use crate::{Context, Data, Outcome, Reading, Recipe};

/// What one sample is called.
const NOUN: &str = "plate";
/// How much narrower than a colony, in pixels of radius, its neck to a neighbour is.
const NECK: f32 = 1.0;

/// A photo and its colonies.
#[derive(Clone)]
struct Sample {
    name: String,
    channels: Vec<Plane>,
    labels: Labels,
}

/// Photos are large, so each is read when it is used.
struct Pairs(Vec<Pair>);

impl Samples<Sample> for Pairs {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn load(&self, index: usize) -> Result<Cow<'_, Sample>> {
        let (pair, name) = (&self.0[index], self.0[index].frame_name(0));
        let channels = photo(&*pair.images).map_err(|cause| format!("{name}: {cause}"))?;
        Ok(Cow::Owned(Sample { name, channels, labels: pair.labels_or(0, parted)? }))
    }
}

/// The round colonies of a mask that does not number them.
fn parted(mask: &Mask) -> Result<Labels> {
    let (depth, mut markers) = (distance(mask), Labels(Array2::zeros(mask.0.dim())));
    (1..)
        .zip(peaks(depth.view(), NECK))
        .for_each(|(label, at)| markers.0[[at.row, at.col]] = label);
    Ok(watershed((-depth).view(), &markers, mask, Connectivity::Four)?)
}

/// Whether the data's first images all show a dish, which the marked objects are small beside.
pub(crate) fn shows_dishes(data: &Data) -> Result<bool> {
    for pair in Pair::first(data, 3)? {
        let Ok(channels) = photo(&*pair.images) else { return Ok(false) };
        let Some(&dish) = find_dishes(&channels).first() else { return Ok(false) };
        let objects = objects(&pair.labels(0)?);
        let is_colony = |x, y, area| dish.distance(x, y) < 1.0 && area < dish.radius.powi(2);
        if !objects.iter().all(|it| is_colony(it.x, it.y, it.area as f64)) {
            return Ok(false);
        }
    }
    Ok(true)
}

fn read(data: &Data, context: &Context) -> Result<Masked<Sample>> {
    Masked::gather(data, context, |pair| Ok(vec![vec![pair]]), Pairs)
}

fn fingerprint(sample: &Sample) -> Vec<f32> {
    fingerprint_of(&sample.channels[0].to_f32())
}

/// The bundled finder, trained further on these plates.
fn fit(
    recipe: &PlateRecipe,
    data: &Dataset<Sample>,
    checkpoints: Option<PathBuf>,
    context: &Context,
) -> Result<ColonyFinder> {
    context.progress.start("Preparing plates", data.count() as u64);
    let mut identity = Vec::new();
    let marked = |index| -> Result<_> {
        let sample = data.load(index)?;
        let Sample { name, channels, labels } = &*sample;
        let colonies = objects(labels).into_iter();
        let colonies =
            colonies.map(|it| Disc { x: it.x, y: it.y, radius: (it.area as f64 / PI).sqrt() });
        let colonies = Vec::from_iter(colonies);
        let plate = MarkedPlate::new(channels, &colonies, &Mask::from(labels));
        identity.push((fingerprint(&sample), colonies));
        context.progress.advance(1);
        Ok(plate.map_err(|cause| format!("{name}: {cause}"))?)
    };
    let plates = (0..data.count()).map(marked).collect::<Result<Vec<_>>>()?;
    if plates.iter().all(|plate| plate.count() == 0) {
        return Err(
            "no mask marks a colony; expected 0 on the agar, and other values on colonies".into()
        );
    }
    let start = ColonyFinder::bundled().to_device(&context.device.open()?);
    let checkpoints = checkpoints.map(|folder| (folder, &identity as _));
    recipe.fit(start, |rng| training_tile(recipe, &plates, rng), checkpoints, context.progress)
}

fn score(finder: &ColonyFinder, sample: &Sample, is_shown: bool) -> Result<Scored> {
    let Sample { name, channels, labels: truth } = sample;
    let plate =
        finder.find(channels, &Default::default()).map_err(|cause| format!("{name}: {cause}"))?;
    let (found, numbers) = (plate.labels(), |index: usize| (index + 1).to_string());
    Ok(Scored {
        name: name.clone(),
        overlap: Overlap::new(&Mask::from(&found), &Mask::from(truth)),
        matches: Some(Matches::new(&found, truth, 0.5)),
        picture: is_shown.then(|| outlined(name, channels, &plate, numbers).into()),
    })
}

fn load(model: &ModelFile, context: &Context) -> Result<ColonyFinder> {
    Ok(ColonyFinder::load(model)?.to_device(&context.device.open()?))
}

impl Jobs for PlateRecipe {
    fn summary(&self) -> String {
        "colonies on plates: colony-net".to_owned()
    }

    fn read(&self, keys: toml::Table) -> Result<Recipe> {
        let recipe: Self = crate::recipe::from_table(keys)?;
        recipe.check()?;
        Ok(Recipe::Plates(recipe))
    }

    fn with_seed(&self, seed: u64) -> Recipe {
        let mut recipe = self.clone();
        recipe.training.seed = seed;
        Recipe::Plates(recipe)
    }

    fn train(&self, data: &Data, model: &Path, context: &Context) -> Result<Outcome> {
        let target = Target::claim(model, data, &Recipe::Plates(self.clone()), context)?;
        let masked = read(data, context)?;
        let finder = fit(self, &masked.dataset, Some(target.checkpoints()), context)?;
        masked.write_model(&finder, fingerprint, NOUN, self, target)
    }

    fn cross_validate(&self, data: &Data, folds: usize, run: &mut Run) -> Result<()> {
        let context = run.context;
        let fit = |train: &_| fit(self, train, None, context);
        read(data, context)?.cross_validate(folds, self.training.seed, fit, score, NOUN, run)
    }

    fn evaluate(&self, model: &ModelFile, data: &Data, run: &mut Run) -> Result<()> {
        let (finder, masked) = (load(model, run.context)?, read(data, run.context)?);
        let split = split_of_test(model, &masked.dataset, fingerprint, NOUN, run)?;
        masked.evaluate(&finder, score, &split, NOUN, run)
    }

    fn predict(
        &self,
        model: &ModelFile,
        inputs: &[&Path],
        _: &Reading,
        run: &mut Run,
    ) -> Result<()> {
        let counter = Counter { finder: load(model, run.context)?, settings: Settings::default() };
        let input = open_each(inputs)?.with_calibration(run.context.calibration);
        let stems = unique_stems(&input);
        let found = run.each_position(&input, |run, position| {
            counter.analyse(
                position,
                Some(format!("{MASKS}/{}.ome.tif", stems[position.index])),
                run,
            )
        })?;
        let rows = found.iter().map(|it| {
            let area: f64 = it.colonies.iter().map(|colony| colony.area).sum();
            (&it.image, it.index, 0, it.colonies.len(), area.round(), &it.mask)
        });
        write_table(run.path(PREDICTIONS), &PREDICTED, rows)?;
        run.say(format!("Segmented {}.", counted(found.len(), NOUN)));
        run.section(
            "Plates",
            [Block::grid(Width::Half, found.into_iter().filter_map(|it| it.picture))],
        );
        Ok(())
    }

    fn export(&self, model: &ModelFile, out: &Path) -> Result<()> {
        Ok(ColonyFinder::load(model)?.export_onnx(out)?)
    }
}
