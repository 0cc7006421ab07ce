//! The growth on a plate, and how it is painted.

use ndarray::Array2;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::canvas::{Canvas, Place, View, anywhere, length, offset};
use super::colour::{Paint, Rgb};
use super::dish::Dish;
use super::noise::{Noise, edge};
use super::sowing::{Colony, Sowing};
use super::strain::Strain;
use super::{ColonyTruth, DISH_RADIUS_MM, Settings};
use crate::random::Draw;

/// Growth without separate colonies, wherever some noise passes a level.
#[derive(Debug)]
struct Lawn {
    extent: Noise,
    level: f32,
    /// The remains of colonies, which pit it and scallop its edge.
    lumps: (Noise, f32),
    streaks: (Noise, f32),
    radius: f32,
}

impl Lawn {
    /// About how many millimetres inside it a place is.
    fn depth(&self, place: Place) -> f32 {
        let depth = (12.0 * (self.extent.at(place) - self.level)).min(self.radius - length(place));
        depth.min(1.2) + 1.5 * self.lumps.0.at(place)
    }
}

#[derive(Debug)]
pub(super) struct Culture {
    /// The largest first, so that small colonies lie on top.
    strains: Vec<Strain>,
    colonies: Vec<Colony>,
    lawn: Option<Lawn>,
    /// How strongly the wall mirrors the colonies beside it.
    mirrored: f32,
    ghost: Option<Ghost>,
}

/// The faint second image of each colony that the base of the dish mirrors, or its shadow there.
#[derive(Debug)]
struct Ghost {
    /// Where it lies: the colony's place times `scale`, and then moved.
    scale: f32,
    shift: Place,
    /// Its share of the colony's contrast, which is negative for a shadow.
    strength: f32,
    soft: f32,
}

/// Where a pixel lies in the colony that it is deepest in, and how deep it is in the next.
#[derive(Clone, Copy)]
struct Claim {
    colony: usize,
    /// From the centre, in radii.
    at: Place,
    depth: f32,
    rival: f32,
}

const UNCLAIMED: Claim = Claim { colony: usize::MAX, at: [0.0; 2], depth: -9.0, rival: -9.0 };

fn strains(settings: &Settings, dish: &Dish, rng: &mut ChaCha8Rng) -> Vec<Strain> {
    let mut strains: Vec<_> = settings.species.iter().map(|&kind| Strain::of(kind, dish)).collect();
    let count = if strains.is_empty() {
        1 + rng.random_range(0..10usize).saturating_sub(6).div_ceil(2)
    } else {
        0
    };
    for _ in 0..count {
        let radius = match rng.random_range(0..if settings.extreme { 20 } else { 14 }) {
            0..9 => rng.scale(0.3, 1.0),
            9..14 => rng.scale(1.0, 2.5),
            14..18 => rng.scale(2.2, 7.0),
            _ => rng.scale(0.14, 0.3),
        };
        strains.push(Strain::any(radius, dish, settings.extreme, rng));
    }
    // Crowded colonies starve.
    let largest = dish.radius * (0.15 / settings.colonies.unwrap_or(0) as f32).sqrt();
    strains.iter_mut().for_each(|strain| strain.radius_mm = strain.radius_mm.min(largest));
    strains.sort_by(|a, b| b.radius_mm.total_cmp(&a.radius_mm));
    strains
}

impl Culture {
    pub fn new(settings: &Settings, dish: &Dish, rng: &mut ChaCha8Rng) -> Self {
        let (strains, extreme) = (strains(settings, dish, rng), settings.extreme);
        let visible = strains[0].colour.distance(dish.agar) > 0.08;
        let lawn = (extreme && visible && rng.random_bool(0.07)).then(|| Lawn {
            extent: Noise::streaked(rng.scale(8.0, 40.0), rng.scale(25.0, 70.0), rng),
            level: rng.between(-1.2, 0.3),
            lumps: (Noise::new(rng.scale(0.6, 2.5), rng), rng.scale(0.02, 0.2)),
            streaks: (Noise::streaked(rng.scale(0.5, 3.0), 20.0, rng), rng.scale(0.02, 0.2)),
            radius: dish.radius - rng.between(1.0, 6.0),
        });
        let free = |place| lawn.as_ref().is_none_or(|lawn| lawn.depth(place) < 0.0);
        let mut sowing = Sowing::new(dish.radius, extreme, rng);
        let empty = extreme && rng.random_bool(0.03);
        for (index, strain) in strains.iter().enumerate() {
            let filling = (dish.radius / strain.radius_mm).powi(2) / strains.len() as f32;
            let count = match settings.colonies {
                Some(count) => (count + index) / strains.len(),
                None if empty => 0,
                None if extreme => {
                    let most = (filling * (0.3 + 0.2 * strain.radius_mm).min(1.1)).min(1200.0);
                    rng.scale(most / 12.0, most) as usize + 1
                }
                None => rng.scale(20.0, 250.0).min(0.15 * filling) as usize,
            };
            (0..count).for_each(|_| sowing.sow(index, &strains, free, rng));
        }
        let mirrored =
            if dish.plain { 0.0 } else { rng.sometimes(0.4, |rng| rng.between(0.15, 0.65)) };
        let ghost = (!dish.plain && !dish.opaque && rng.random_bool(0.4)).then(|| Ghost {
            scale: rng.between(0.94, 1.02),
            shift: anywhere(1.8, rng),
            strength: rng.scale(0.04, 0.2) * if rng.random_bool(0.75) { 1.0 } else { -1.0 },
            soft: rng.scale(0.1, 0.6),
        });
        Self { strains, colonies: sowing.colonies, lawn, mirrored, ghost }
    }

    pub fn truth(&self, view: &View) -> Vec<ColonyTruth> {
        let truth = |colony: &Colony| {
            let [x, y] = view.pixel(colony.centre);
            let radius = colony.radius * view.pixels_per_mm * view.squash.sqrt();
            ColonyTruth { x, y, radius, species: self.strains[colony.strain].species }
        };
        self.colonies.iter().map(truth).collect()
    }

    /// Gives how much of each pixel is covered, and by which colony.
    pub fn paint(&self, canvas: &mut Canvas, dish: &Dish) -> (Array2<f32>, Array2<u32>) {
        self.paint_surroundings(canvas, dish);
        let Canvas { view, pixels, .. } = canvas;
        let (mut growth, mut labels) = (vec![0.0f32; pixels.len()], vec![0; pixels.len()]);
        if let Some(lawn) = &self.lawn {
            view.all(|index, place| {
                let texture =
                    [&lawn.lumps, &lawn.streaks].map(|(noise, depth)| depth * noise.at(place));
                growth[index] = edge(lawn.depth(place), view.blur() + 0.15);
                let change = (self.strains[0].colour - dish.agar) * (0.9 + texture[0] + texture[1]);
                pixels[index] = pixels[index] + change * growth[index];
            });
        }
        let through = Rgb(dish.agar.0.map(|value| 1.0 / (value + 0.05)));
        for (number, strain) in self.strains.iter().enumerate() {
            let claims = self.claims(number, view, dish);
            for (index, claim) in claims.iter().enumerate().filter(|(_, claim)| claim.depth > -1.0)
            {
                let colony = &self.colonies[claim.colony];
                let blur = view.blur() / colony.radius;
                let cover = edge(claim.depth, blur + strain.soft) * (1.5 / blur).min(1.0).powi(2);
                if cover > 0.0 {
                    let under = (pixels[index] + Rgb::grey(0.05)) * through;
                    let colour = shade(strain, colony, claim, under, blur, dish);
                    pixels[index] = pixels[index].towards(colour, cover);
                    growth[index] = growth[index].max(edge(claim.depth, blur));
                }
                if claim.depth > 0.0 {
                    labels[index] = claim.colony as u32 + 1;
                }
            }
        }
        let size = (view.rows, view.cols);
        let whole = "one value for each pixel";
        (
            Array2::from_shape_vec(size, growth).expect(whole),
            Array2::from_shape_vec(size, labels).expect(whole),
        )
    }

    /// Halos, ghosts, and mirror images in the wall.
    fn paint_surroundings(&self, Canvas { view, pixels, stencil }: &mut Canvas, dish: &Dish) {
        for (number, strain) in self.strains.iter().enumerate() {
            let Some((paint, size, soft)) = strain.halo else { continue };
            for &Colony { centre, radius, .. } in
                self.colonies.iter().filter(|own| own.strain == number)
            {
                let radius = radius.min(2.0) * (size - 1.0) + radius;
                let blur = view.blur() + soft * radius.min(3.0);
                view.each([centre; 2], radius + blur / 2.0, |index, place| {
                    let cover = edge(radius - length(offset(centre, place)), blur);
                    stencil[index] =
                        stencil[index].max(cover * f32::from(length(place) < dish.radius));
                });
            }
            pixels
                .iter_mut()
                .zip(&mut *stencil)
                .for_each(|(pixel, cover)| paint.apply(pixel, std::mem::take(cover)));
        }
        for &Colony { centre, radius, strain, .. } in &self.colonies {
            if let Some(Ghost { scale, shift, strength, soft }) = self.ghost {
                let image = [0, 1].map(|axis| scale * centre[axis] + shift[axis]);
                let (change, blur) =
                    ((self.strains[strain].colour - dish.agar) * strength, view.blur() + soft);
                view.each([image; 2], radius + blur / 2.0, |index, place| {
                    let cover = edge(radius - length(offset(image, place)), blur);
                    pixels[index] = pixels[index] + change * cover;
                });
            }
            let (distance, blur) = (length(centre), view.blur() + 0.5 * radius);
            let beyond = dish.radius + 0.5 * radius + 0.7 * (dish.radius - distance);
            if self.mirrored > 0.0 && beyond < DISH_RADIUS_MM {
                let paint = Paint::cover(self.strains[strain].colour, self.mirrored);
                let image = centre.map(|part| part * beyond / distance);
                view.each([image; 2], radius + blur, |index, place| {
                    let off = length([length(offset(image, place)), length(place) - beyond]);
                    paint.apply(&mut pixels[index], edge(radius - off, blur));
                });
            }
        }
    }

    fn claims(&self, strain: usize, view: &View, dish: &Dish) -> Vec<Claim> {
        let mut claims = vec![UNCLAIMED; view.rows * view.cols];
        let Strain { margin, soft, fusion, .. } = &self.strains[strain];
        let reach = 1.0 + margin[0].1 + margin[1].1 + soft / 2.0 + 4.0 * fusion;
        for (colony, own) in
            self.colonies.iter().enumerate().filter(|(_, own)| own.strain == strain)
        {
            let (Colony { centre, radius, .. }, scale) = (*own, 1.0 / own.radius);
            view.each([centre; 2], reach * radius + view.blur(), |index, place| {
                let at = offset(centre, place).map(|part| part * scale);
                let distance = length(at).max(1e-4);
                // Each colony reads the noise on a circle of its own.
                let side = [0, 1].map(|axis| at[axis] / distance + centre[axis]);
                let extent =
                    1.0 + margin.iter().map(|(noise, depth)| depth * noise.at(side)).sum::<f32>();
                let depth =
                    (1.0 - distance / extent).min((dish.radius + 0.3 - length(place)) * scale);
                let claim = &mut claims[index];
                if depth > claim.depth {
                    *claim = Claim { colony, at, depth, rival: claim.depth };
                } else {
                    claim.rival = claim.rival.max(depth);
                }
            });
        }
        for claim in claims.iter_mut().filter(|claim| claim.depth - claim.rival < 4.0 * fusion) {
            let gain = fusion * (1.0 - (claim.depth - claim.rival) / (4.0 * fusion)).powi(2);
            (claim.depth, claim.rival) = (claim.depth + gain, claim.rival + gain);
        }
        claims
    }
}

/// The colour of a colony at a pixel where what lies under it is `under` times as bright as agar.
fn shade(
    strain: &Strain,
    colony: &Colony,
    claim: &Claim,
    under: Rgb,
    blur: f32,
    dish: &Dish,
) -> Rgb {
    let (out, at) = ((1.0 - claim.depth).min(1.0), claim.at);
    let ([ring, width, raised], (core, reach)) = (strain.ring, strain.core);
    let seam = edge(0.08 - (claim.depth - claim.rival), 0.2 + blur) * edge(claim.rival + 0.1, 0.2);
    let texture =
        strain.texture.1 * strain.texture.0.at([0, 1].map(|axis| at[axis] + colony.centre[axis]));
    let contrast = colony.vigour
        * (1.0 - strain.thinning * out * out
            + raised * edge(width - (out - ring).abs(), 2.0 * width))
        * (1.0 - strain.seam * seam)
        * (1.0 + texture / (1.0 + 4.0 * blur));
    let own = strain.colour.towards(core, edge(reach - out, reach + blur));
    let under = Rgb(under.0.map(|share| share.min(2.0)));
    let mut colour = dish.agar.towards(own, contrast) * Rgb::WHITE.towards(under, strain.clear);
    if let Some(&(lamp, _)) = dish.lamps.first() {
        colour =
            colour * (1.0 + strain.relief * (at[0] * lamp[0] + at[1] * lamp[1]) / length(lamp));
    }
    for &(lamp, size) in &dish.lamps {
        let spot =
            edge(size - length(offset(lamp, at)), size + blur) * (2.5 * size / blur).min(1.0);
        colour = colour.towards(Rgb::WHITE, strain.gloss * spot);
    }
    colour
}
