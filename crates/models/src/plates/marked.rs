//! What the network learns from.

use std::f64::consts::TAU;

use bactolens_core::{Mask, Plane, Region, Result};
use bactolens_imaging::Point;
use bactolens_segment::plate::maps::{RADIUS, wanted};
use bactolens_segment::plate::{Disc, Dish, find_dishes};
use ndarray::{Array2, Array3};
use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use super::input::Input;
use super::scene::{Scene, check};
use super::{PlateError, SCALES, scale_for};
use crate::dense::Cut;
use crate::training::{Example, Maps, Target};

/// A square of a plate at about one of the [`SCALES`], and all that is true of it, in its pixels.
#[derive(Clone, Debug)]
pub struct Tile {
    /// Red, green and blue from 0 to 1 (channel, row, column).
    pub colours: Array3<f32>,
    /// The share of each pixel that growth covers.
    pub growth: Array2<f32>,
    /// At least those that reach into it.
    pub colonies: Vec<Disc>,
    /// The dish that it is a part of.
    pub dish: Dish,
}

impl Tile {
    /// The dish is moved a little, as far as a search for it may be off.
    pub(super) fn example(&self, rng: &mut ChaCha8Rng) -> Example {
        let (Dish { x, y, radius, .. }, (rows, cols)) = (self.dish, self.growth.dim());
        let mut off = |low: f64, high: f64| radius * rng.random_range(low..high);
        let (x, y) = (x + off(-0.008, 0.008), y + off(-0.008, 0.008));
        let dish = Dish { x, y, radius: radius + off(-0.02, 0.02), ..self.dish };
        let colours = self.colours.as_standard_layout();
        let input = Input::new(&Vec::from_iter(colours.outer_iter()), dish);
        let coarse = 2.0 * radius < (SCALES[0] * SCALES[1]).sqrt();
        let [values, weights] = wanted(&self.colonies, self.growth.view(), coarse);
        let target = Target::Maps(Maps { values, weights, logistic: RADIUS });
        Example { input: input.of(Region::whole(rows, cols)).into_dyn(), target }
    }
}

/// A plate at one scale, in 8 bits.
#[derive(Clone, Debug)]
struct Level {
    channels: Vec<Array2<u8>>,
    growth: Array2<u8>,
    colonies: Vec<Disc>,
    dish: Dish,
}

/// A photo of a plate in which every colony is marked. It takes about 6 MB.
#[derive(Clone, Debug)]
pub struct MarkedPlate(Vec<Level>);

impl MarkedPlate {
    /// Takes a photo's channels, its colonies, and the pixels that they or a lawn cover.
    pub fn new(channels: &[Plane], colonies: &[Disc], Mask(growth): &Mask) -> Result<Self> {
        check(channels)?;
        if growth.dim() != channels[0].dim() {
            return Err(
                PlateError::MaskSize { image: channels[0].dim(), mask: growth.dim() }.into()
            );
        }
        let dish = *find_dishes(channels).first().ok_or(PlateError::NoDish)?;
        let growth = Scene::new(&[growth.mapv(|it| 255 * u8::from(it)).into()], &dish, SCALES[0])?;
        let bytes = |plane: &Array2<f32>| plane.mapv(|value| (255.0 * value + 0.5) as u8);
        let level = |(scene, growth): (Scene, Scene)| Level {
            channels: scene.channels.iter().map(bytes).collect(),
            growth: bytes(&growth.channels[0]),
            colonies: colonies.iter().map(|&colony| scene.disc(colony)).collect(),
            dish: scene.dish(&dish),
        };
        let scenes = Scene::new(channels, &dish, SCALES[0])?.pyramid();
        Ok(Self(scenes.zip(growth.pyramid()).map(level).collect()))
    }

    /// The marked colonies' number.
    pub fn count(&self) -> usize {
        self.0[0].colonies.len()
    }

    /// A random tile, turned, zoomed and in other colours. Most are about a colony.
    pub fn tile(&self, side: usize, rng: &mut ChaCha8Rng) -> Tile {
        let chosen =
            (self.count() > 0 && rng.random_bool(0.6)).then(|| rng.random_range(0..self.count()));
        let own =
            chosen.map(|index| scale_for(self.0[0].colonies[index].radius / self.0[0].dish.radius));
        let any = [0, 0, 0, 0, 1, 1, 2].choose(rng).copied().unwrap_or(0);
        let level = &self.0[own.filter(|_| rng.random_bool(0.8)).unwrap_or(any)];
        let (about, reach) = match chosen.map(|index| level.colonies[index]) {
            Some(Disc { x, y, .. }) => ([x, y], 0.4 * side as f64),
            None => ([level.dish.x, level.dish.y], level.dish.radius),
        };
        let (out, (sin, cos)) =
            (reach * rng.random::<f64>().powf(0.35), (TAU * rng.random::<f64>()).sin_cos());
        let zoom = rng.random_range(-0.3_f64..0.3).exp();
        let centre = Point { x: about[0] + out * cos, y: about[1] + out * sin };
        let cut = Cut::random(centre, side, zoom as f32, rng);

        let planes: Vec<_> =
            level.channels.iter().map(|plane| cut.sample(plane.view()) / 255.0).collect();
        let placed = |x, y| cut.place(Point { x, y });
        let colony = |&Disc { x, y, radius }: &Disc| {
            let Point { x, y } = placed(x, y);
            Disc { x, y, radius: zoom * radius }
        };
        let Dish { x, y, radius, squash, axis } = level.dish;
        let (middle, end) = (placed(x, y), placed(x + axis[0] / zoom, y + axis[1] / zoom));
        let axis = [end.x - middle.x, end.y - middle.y];
        Tile {
            colours: recoloured(&planes, rng),
            growth: cut.sample(level.growth.view()) / 255.0,
            colonies: level.colonies.iter().map(colony).collect(),
            dish: Dish { x: middle.x, y: middle.y, radius: zoom * radius, squash, axis },
        }
    }
}

/// One plane or three under another light: with other saturation, balance, exposure and haze.
fn recoloured(planes: &[Array2<f32>], rng: &mut ChaCha8Rng) -> Array3<f32> {
    let (rows, cols) = planes[0].dim();
    let (paler, exposure) = (rng.random_range(-0.2_f32..1.0).powi(3), rng.random_range(0.55..1.15));
    let (haze, mut colours) = (rng.random_range(-0.05..0.12), Array3::zeros((3, rows, cols)));
    for (channel, mut plane) in colours.outer_iter_mut().enumerate() {
        let gain = exposure * rng.random_range(0.85..1.15);
        plane.scaled_add(gain * (1.0 - paler), &planes[channel % planes.len()]);
        planes.iter().for_each(|any| plane.scaled_add(gain * paler / planes.len() as f32, any));
    }
    colours.mapv_into(|value: f32| (value + haze).clamp(0.0, 1.0))
}
