//! From a photo to its colonies.

use std::path::Path;

use bactolens_core::{Plane, Result};
use bactolens_segment::plate::maps::{CENTRE, Level, MAPS, RADII, STRIDE, USUAL_RADIUS};
use bactolens_segment::plate::{Dish, Plate, find_dishes};
use bactolens_store::{ModelFile, Section, Stored};
use burn::module::Module;
use burn::tensor::Device;
use ndarray::{Array3, s};
use serde::{Deserialize, Serialize};

use super::input::{self, CHANNELS, Input};
use super::scene::{Scene, check};
use super::{PlateError, PlateRecipe, SCALES};
use crate::dense::each_window;
use crate::training::SettingError;
use crate::{ModelError, Network, NetworkSpec};

/// A dish with this many colonies is read again at twice the first scale, which parts tiny ones.
/// On any other, that would add little but specks and the dots of print.
const CROWD: usize = 1000;

/// What counts as a colony.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The least score of a colony, from 0.1 to 1. Lower values find fainter colonies, and more that
    /// are none.
    pub min_score: f64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { min_score: 0.5 }
    }
}

impl Settings {
    /// Names the first setting that is out of range.
    pub fn check(&self) -> Result<(), SettingError> {
        SettingError::check("min_score", self.min_score, 0.1..=1.0)
    }
}

/// A trained network that finds colonies.
#[derive(Clone, Debug)]
pub struct ColonyFinder {
    pub(super) recipe: PlateRecipe,
    pub(super) network: Network,
}

impl ColonyFinder {
    /// The bundled finder, on the CPU.
    pub fn bundled() -> Self {
        let file = ModelFile::from_bytes(include_bytes!("../../bundled/plates.safetensors"));
        Self::load(&file.expect("the bundled file is sound")).expect("it holds a colony finder")
    }

    /// One with random weights, on the CPU, that takes nothing for a colony.
    pub fn untrained(seed: u64) -> Result<Self> {
        let network = network(seed)?;
        let mut tensors = network.tensors();
        tensors.entry("head.bias".to_owned()).and_modify(|bias| bias[CENTRE] = -4.0);
        Ok(Self { recipe: PlateRecipe::default(), network: network.with_tensors(tensors)? })
    }

    /// The recipe of its latest training.
    pub fn recipe(&self) -> &PlateRecipe {
        &self.recipe
    }

    /// The same finder, running on another device.
    pub fn to_device(self, device: &Device) -> Self {
        // Through `valid`, or the running statistics of its clones would move too.
        Self { network: self.network.valid().to_device(device), ..self }
    }

    /// Writes the network as ONNX, with metadata that say how to make its input and read its maps.
    pub fn export_onnx(&self, path: &Path) -> Result<(), ModelError> {
        let preprocessing = serde_json::json!({
            "input": format!("Resample the dish to each of {SCALES:?} pixels across. {}", input::described()),
            "output": format!(
                "A cell is {STRIDE} pixels a side. Colonies are the peaks of `centre`, which like \
                 `inside` and `growth` holds log odds. The radius in pixels is {USUAL_RADIUS} * \
                 exp(`radius`); a scale answers for {RADII:?}, and the first for less too."
            ),
        });
        let maps = ["centre", "inside", "growth", "radius"].map(str::to_owned);
        self.network.export_onnx(path, &maps, &preprocessing)
    }

    /// Finds the plainest dish in a photo's `channels` (one for grey, or three), and its colonies.
    pub fn find(&self, channels: &[Plane], settings: &Settings) -> Result<Plate> {
        check(channels)?;
        self.find_in(channels, *find_dishes(channels).first().ok_or(PlateError::NoDish)?, settings)
    }

    /// Finds the colonies of a dish whose place is known.
    pub fn find_in(&self, channels: &[Plane], dish: Dish, settings: &Settings) -> Result<Plate> {
        check(channels)?;
        settings.check()?;
        let scenes = Scene::new(channels, &dish, SCALES[0])?.pyramid();
        let mut levels =
            scenes.map(|scene| self.level(&scene, &dish)).collect::<Result<Vec<_>>>()?;
        let read =
            |levels: &[Level]| Plate::read(channels[0].dim(), dish, levels, settings.min_score);
        let (plate, has_detail) = (read(&levels), 2.0 * dish.radius > 1.25 * SCALES[0]);
        if plate.colonies.len() < CROWD || !has_detail {
            return Ok(plate);
        }
        levels.insert(0, self.level(&Scene::new(channels, &dish, 2.0 * SCALES[0])?, &dish)?);
        Ok(read(&levels))
    }

    fn level(&self, scene: &Scene, dish: &Dish) -> Result<Level> {
        let planes: Vec<_> = scene.channels.iter().map(|plane| plane.view()).collect();
        let (input, size) = (Input::new(&planes, scene.dish(dish)), planes[0].dim());
        let mut maps = Array3::zeros((MAPS, size.0.div_ceil(STRIDE), size.1.div_ceil(STRIDE)));
        each_window(
            &self.network,
            size,
            |region| Ok(input.of(region)),
            |at, own| {
                maps.slice_mut(s![.., at.top..at.top + at.rows, at.left..at.left + at.cols])
                    .assign(&own);
            },
        )?;
        let origin = scene.in_photo([(STRIDE - 1) as f64 / 2.0; 2]);
        Ok(Level { maps, origin, cell: STRIDE as f64 * scene.pixel })
    }
}

fn network(seed: u64) -> Result<Network> {
    let spec = NetworkSpec::new("colony-net".parse()?, CHANNELS, MAPS);
    Ok(Network::new(&spec, seed, &Device::flex())?)
}

impl Section for PlateRecipe {
    const NAME: &'static str = "colony_finder";
}

impl Stored for ColonyFinder {
    fn save(&self, file: &mut ModelFile) -> Result<()> {
        file.put(&self.recipe)?;
        Ok(self.network.save_tensors(file, <PlateRecipe as Section>::NAME)?)
    }

    /// Loads it on the CPU.
    fn load(file: &ModelFile) -> Result<Self> {
        let recipe = file.get()?;
        Ok(Self {
            recipe,
            network: network(0)?.load_tensors(file, <PlateRecipe as Section>::NAME)?,
        })
    }
}
