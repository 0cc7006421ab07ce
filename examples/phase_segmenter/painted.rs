//! Made-up traps in phase contrast, of every look that a few random numbers can give.
//!
//! The real training images come from one laboratory. These stand for the others, and for what
//! those images lack: empty traps, cocci, and cells that fill a trap from wall to wall. Each level
//! and size is drawn from a wide range, and none is measured from an image.

use std::f32::consts::TAU;

use bactolens::core::Mask;
use bactolens::imaging::{bin, gaussian_blur};
use bactolens::models::masks::MaskedImage;
use ndarray::{Array2, Axis, Zip};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

const ROWS: usize = 192;
const COLS: usize = 24;
/// Shapes are drawn on a grid this many times as fine as the pixels. Lengths are in pixels.
const FINE: usize = 2;

/// A rod with round ends; a coccus has no shaft.
struct Capsule {
    centre: [f32; 2],
    /// The cosine and the sine of its angle to the trap.
    axis: [f32; 2],
    half_shaft: f32,
    radius: f32,
}

impl Capsule {
    /// How far a place (row, column) lies inside it; negative outside.
    fn depth(&self, place: [f32; 2]) -> f32 {
        let [down, right] = [0, 1].map(|axis| place[axis] - self.centre[axis]);
        let along = (down * self.axis[0] + right * self.axis[1]).abs() - self.half_shaft;
        let across = right * self.axis[0] - down * self.axis[1];
        self.radius - (along.max(0.0).powi(2) + across * across).sqrt()
    }
}

/// The chip around a column of cells. The chip is 0 and an empty trap is 1, before the optics.
struct Chip {
    trap: Capsule,
    /// The row of the closed end, which may lie above the image.
    top: f32,
    /// A piece of the chip that juts from one wall at that row, where the trap runs on.
    stop: Option<Capsule>,
    /// The row where the trap ends in the main channel, which may lie below the image.
    mouth: f32,
    /// The rows over which it widens before that.
    funnel: f32,
    /// How much darker it is at its walls than on its axis.
    dome: f32,
}

impl Chip {
    fn new(rng: &mut ChaCha8Rng) -> Self {
        let (radius, axis) = (rng.random_range(3.5..9.5), 12.0 + rng.random_range(-1.0..1.0));
        let top = if rng.random_bool(0.8) { rng.random_range(-4.0..25.0) } else { -20.0 };
        let upright =
            |centre, half_shaft, radius| Capsule { centre, axis: [1.0, 0.0], half_shaft, radius };
        let stop = rng.random_bool(0.4).then(|| {
            let size = radius * rng.random_range(0.6..1.4);
            upright([top - size + 2.0, axis - radius], rng.random_range(0.0..2.0), size)
        });
        let start = if stop.is_some() { -40.0 } else { top };
        Self {
            trap: upright([start + radius + 200.0, axis], 200.0, radius),
            top,
            stop,
            mouth: rng.random_range(140.0..210.0),
            funnel: rng.random_range(-10.0..25.0_f32).max(1.0),
            dome: rng.random_range(-0.3..0.4),
        }
    }

    /// The light at a place without cells.
    fn light(&self, place: [f32; 2]) -> f32 {
        let widening = 8.0 * (1.0 + (place[0] - self.mouth) / self.funnel).clamp(0.0, 2.0).powi(2);
        let walls = self.trap.depth(place) + widening;
        let open = self.stop.iter().fold(walls, |open, stop| open.min(-stop.depth(place)));
        (open + 0.5).clamp(0.0, 1.0) * (1.0 - self.dome * (1.0 - walls / self.trap.radius).max(0.0))
    }
}

/// The trap and its mask that `seed` gives.
pub fn painted(seed: u64) -> MaskedImage {
    let rng = &mut ChaCha8Rng::seed_from_u64(seed);
    let chip = Chip::new(rng);
    let cells = if rng.random_bool(0.3) { Vec::new() } else { cells(&chip, rng) };
    let (cell_level, rounded) = (rng.random_range(-0.3..0.65), rng.random_range(0.3..2.5));
    let shades: Vec<f32> = cells.iter().map(|_| rng.random_range(0.9..1.1)).collect();
    let grain = blotches(rng.random_range(1.0..3.0), rng) * rng.random_range(0.0..0.15);
    let stains = blotches(rng.random_range(2.0..8.0), rng) * rng.random_range(0.0..0.04);

    let mut depths = Array2::from_elem((FINE * ROWS, FINE * COLS), -1.0);
    let mut fine = depths.clone();
    Zip::indexed(&mut fine).and(&mut depths).for_each(|(row, col), light, depth| {
        let place = [row, col].map(|index| (index as f32 + 0.5) / FINE as f32);
        let mut shade = 1.0;
        for (cell, &own) in cells.iter().zip(&shades) {
            if (place[0] - cell.centre[0]).abs() < cell.half_shaft + cell.radius + 1.0 {
                let inside = cell.depth(place);
                (*depth, shade) = if inside > *depth { (inside, own) } else { (*depth, shade) };
            }
        }
        let body = (1.0 - cell_level) * shade + grain[[row, col]];
        let dimmed = 1.0 - body * (*depth / rounded + 0.3).clamp(0.0, 1.0);
        *light = chip.light(place) * (1.0 + stains[[row, col]]) * dimmed;
    });

    // Leaving out each cell's rim keeps neighbours apart, as in the real masks.
    let mask = Mask(bin(depths.view(), FINE).mapv(|depth| depth > 0.4));
    let mut scene = bin(fine.view(), FINE);
    main_channel(&mut scene, chip.mouth, rng);
    if rng.random_bool(0.4) {
        // Some chips drain into a second channel behind the closed end.
        scene.invert_axis(Axis(0));
        main_channel(&mut scene, ROWS as f32 - chip.top + rng.random_range(-8.0..8.0), rng);
        scene.invert_axis(Axis(0));
    }
    let image = photograph(scene, rng);
    MaskedImage { name: format!("painted trap {seed}"), image, mask, pixel_size_um: None }
}

/// A column of cells, which may start late, end early and have gaps.
fn cells(chip: &Chip, rng: &mut ChaCha8Rng) -> Vec<Capsule> {
    let &Chip { ref trap, top, mouth, .. } = chip;
    let radius = (trap.radius * rng.random_range(0.5..1.15)).clamp(2.5, trap.radius);
    let aspect = if rng.random_bool(0.2) { 1.1 } else { rng.random_range(1.5..6.0) };
    let (slack, lean) = (trap.radius - radius, rng.random::<f32>());
    let (squeeze, loose) = (rng.random_range(-0.3..0.4) * radius, rng.random_range(0.0..0.3));
    let mut row = if rng.random_bool(0.7) { top } else { rng.random_range(top..130.0) };
    let end = if rng.random_bool(0.4) { mouth } else { rng.random_range(row..mouth) };
    let (mut cells, side) = (Vec::new(), if rng.random() { 1.0 } else { -1.0 });
    while row <= end {
        let half_shaft = (radius * (aspect * rng.random_range(0.65..1.35) - 1.0)).max(0.0);
        let sin = (lean * rng.random_range(0.3..1.0) * slack / half_shaft.max(1.0)).min(0.6);
        let (cos, room) = ((1.0 - sin * sin).sqrt(), slack - sin * half_shaft);
        let reach = half_shaft * cos + radius;
        if row + reach > mouth - radius {
            break;
        }
        let centre = [row + reach, trap.centre[1] + room * rng.random_range(-1.0..1.0)];
        cells.push(Capsule { centre, axis: [cos, side * sin], half_shaft, radius });
        // Cells that lean slide past each other's ends.
        row += 2.0 * reach + squeeze - (half_shaft * sin).powi(2) / radius;
        row = row.max(centre[0] + 0.5 * radius);
        if rng.random_bool(loose) {
            row += rng.random_range(0.0..40.0);
        }
    }
    cells
}

/// Smooth noise of about unit variance on the fine grid, with grains of `size` pixels.
fn blotches(size: f32, rng: &mut ChaCha8Rng) -> Array2<f32> {
    let sigma = size * FINE as f32 / 2.0;
    let white =
        Array2::from_shape_simple_fn((FINE * ROWS, FINE * COLS), || rng.sample(StandardNormal));
    gaussian_blur(white.view(), sigma) * (3.5 * sigma)
}

/// Adds a channel from the row `edge` down: its glare, in which the trap fades, and its own bands.
fn main_channel(scene: &mut Array2<f32>, edge: f32, rng: &mut ChaCha8Rng) {
    let (glare, reach) = (rng.random_range(-0.3..1.5_f32).max(0.0), rng.random_range(4.0..60.0));
    let (fade, fading) = (rng.random_range(-0.4..0.7), rng.random_range(4.0..50.0));
    let (level, soft) = (rng.random_range(-0.5..1.5), rng.random_range(0.5..6.0));
    let (bands, period) = (rng.random_range(0.0..0.6), rng.random_range(6.0..60.0));
    let dirt = bin(blotches(3.0, rng).view(), FINE) * rng.random_range(-0.15..0.15_f32).max(0.0);
    // The trap's own light spills into the channel.
    let (through, spread) = (rng.random_range(-0.5..0.8_f32).max(0.0), rng.random_range(4.0..12.0));
    for ((row, col), light) in scene.indexed_iter_mut() {
        let past = row as f32 - edge;
        let inside = 1.0 / (1.0 + (-past / soft).exp());
        let own = level + bands * (TAU * past / period).sin() + dirt[[row, col]];
        let ghost = through * (-((col as f32 - 11.5) / spread).powi(2)).exp();
        *light *= 1.0 - fade * (-past.abs() / fading).exp();
        *light += glare * (-past.abs() / reach).exp() + inside * (own + ghost);
    }
}

/// Adds the halo and the blur of the optics, uneven light, and a camera's noise and saturation.
fn photograph(scene: Array2<f32>, rng: &mut ChaCha8Rng) -> Array2<f32> {
    let halo = gaussian_blur(scene.view(), rng.random_range(2.0..8.0)) * rng.random_range(0.0..0.8);
    let mut image = gaussian_blur((scene - halo).view(), rng.random_range(0.5..1.6));
    let (slope, noise) = (rng.random_range(-0.3..0.3), rng.random_range(0.0..0.04));
    let white = rng.random_range(1.0..4.0);
    for ((row, _), light) in image.indexed_iter_mut() {
        *light *= 1.0 + slope * (2.0 * row as f32 / ROWS as f32 - 1.0);
        *light = (*light + noise * rng.sample::<f32, _>(StandardNormal)).min(white);
    }
    image
}
