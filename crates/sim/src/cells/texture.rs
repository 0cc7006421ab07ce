//! Random patterns, and the blur of a lens.

use bactolens_imaging::gaussian_blur;
use bactolens_imaging::resize::resize;
use ndarray::{Array2, Zip};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::raster::Raster;
use crate::random::{Draw, Seed};

impl Raster<'_> {
    /// Smooth noise with a deviation near 1, whose blobs are `grain` cell widths across.
    pub fn clouds(&self, grain: f32, rng: &mut ChaCha8Rng) -> Array2<f32> {
        let (rows, cols) = self.spots.dim();
        let knots = [rows, cols].map(|side| (side as f32 / (grain * self.width)) as usize + 2);
        let coarse = Array2::from_shape_simple_fn(knots, || rng.normal(1.0));
        resize(coarse.view(), rows, cols).expect("no axis is empty")
    }

    /// A Gaussian blur of `sigma` cell widths.
    pub fn blur(&self, image: &Array2<f32>, sigma: f32) -> Array2<f32> {
        gaussian_blur(image.view(), sigma * self.width)
    }

    /// An image through a lens that blurs by `sigma` cell widths where it is in focus.
    pub fn lens(
        &self,
        image: &Array2<f32>,
        sigma: f32,
        defocus: f32,
        rng: &mut ChaCha8Rng,
    ) -> Array2<f32> {
        let (mut sharp, soft) =
            (self.blur(image, sigma), self.blur(image, sigma.hypot(0.25 * defocus)));
        let height = self.clouds(rng.random_range(4.0..20.0), rng);
        Zip::from(&mut sharp).and(&soft).and(&height).for_each(|sharp, soft, height| {
            *sharp += (soft - *sharp) * (0.5 + 0.5 * height).clamp(0.0, 1.0);
        });
        sharp
    }

    /// The bright or dense spots inside cells, such as granules and foci: up to `most` in each.
    pub fn granules(&self, most: usize, rng: &mut ChaCha8Rng) -> Array2<f32> {
        let (size, polar) = (rng.scale(0.08, 0.22), rng.random_bool(0.4));
        let mut places = |reach: &f32| {
            let count = rng.random_range(0..=most);
            Vec::from_iter((0..count).map(|_| {
                let along = if polar { rng.within(1.0).signum() } else { rng.within(1.0) };
                [
                    along * (reach / 2.0 + 0.1),
                    rng.within(if polar { 0.1 } else { 0.3 }),
                    rng.factor(0.3),
                ]
            }))
        };
        let all: Vec<_> = self.reaches.iter().map(&mut places).collect();
        self.paint(|spot, _| {
            let each = all[spot.body].iter().map(|[along, across, height]| {
                height * bell((spot.along - along).hypot(spot.across - across) / size)
            });
            each.sum()
        })
    }
}

/// A Gaussian of height 1 and deviation 1.
pub(super) fn bell(x: f32) -> f32 {
    if x.abs() > 4.0 { 0.0 } else { (-0.5 * x * x).exp() }
}

/// One image of all layers, which are painted alike. Where two overlap, it has the larger value and
/// the share `both` of the smaller.
pub(super) fn piled(
    layers: &[Raster],
    both: f32,
    paint: impl Fn(&Raster, &mut ChaCha8Rng) -> Array2<f32>,
    rng: &mut ChaCha8Rng,
) -> Array2<f32> {
    let look = Seed(rng.random());
    let mut image = paint(&layers[0], &mut look.stream());
    for upper in &layers[1..] {
        image.zip_mut_with(&paint(upper, &mut look.stream()), |lower, &upper| {
            let upper = 1.2 * upper;
            *lower = lower.max(upper) + both * lower.min(upper);
        });
    }
    image
}
