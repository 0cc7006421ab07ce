//! Images and their masks as examples for the trainer.

use std::borrow::Cow;

use bactolens_core::{Mask, Progress, Region, Result, Samples, TileSize};
use bactolens_imaging::augment::Augmentation;
use ndarray::{Array2, Axis, Slice, stack};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::scale::{Scale, prepare, zoomed};
use super::{ImageProblem, MaskError, MaskRecipe, MaskedImage};
use crate::Architecture;
use crate::dense::windows::padded;
use crate::intensity::network_input;
use crate::training::{Example, Examples, Fingerprint, Target};

/// The memory for images at the model's scale. Those that do not fit are loaded at each use.
const CACHE_BYTES: usize = 2 << 30;

/// An image at the model's scale, and its filtered mask.
#[derive(Clone)]
struct Pair {
    image: Array2<f32>,
    mask: Array2<bool>,
}

/// The images of a data set, each of which has been read and checked.
pub(super) struct Prepared<'a> {
    data: &'a dyn Samples<MaskedImage>,
    recipe: &'a MaskRecipe,
    scale: Scale,
    kept: Vec<Option<Pair>>,
    /// The tiles that it takes to cover each image.
    tiles: Vec<usize>,
    digests: Vec<[u8; 32]>,
}

impl<'a> Prepared<'a> {
    pub(super) fn new(
        data: &'a dyn Samples<MaskedImage>,
        recipe: &'a MaskRecipe,
        scale: Scale,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let (count, tile) = (data.count(), recipe.tile);
        progress.start("Preparing images", count as u64);
        let (kept, tiles, digests) = Default::default();
        let mut prepared = Self { data, recipe, scale, kept, tiles, digests };
        let (mut pixels, mut on_objects) = (0, 0);
        for chunk in Vec::from_iter(0..count).chunks(2 * rayon::current_num_threads()) {
            for pair in chunk.par_iter().map(|&index| prepared.read(index)).collect::<Vec<_>>() {
                let pair = pair?;
                pixels += pair.mask.len();
                on_objects += pair.mask.iter().filter(|&&pixel| pixel).count();
                let mut digest = Fingerprint::default();
                digest.array(pair.image.view());
                digest.array(pair.mask.view());
                prepared.digests.push(digest.finish());
                prepared.tiles.push(pair.mask.len().div_ceil(tile.rows * tile.cols));
                let bytes = pixels * (size_of::<f32>() + size_of::<bool>());
                prepared.kept.push((bytes <= CACHE_BYTES).then_some(pair));
                progress.advance(1);
            }
        }
        match on_objects {
            0 => Err(MaskError::NoObjects(count).into()),
            all if all == pixels => Err(MaskError::NoBackground(count).into()),
            _ => Ok(prepared),
        }
    }

    fn read(&self, index: usize) -> Result<Pair> {
        let sample = self.data.load(index)?;
        let MaskedImage { name, image, mask: Mask(mask), pixel_size_um } = &*sample;
        let pair = || {
            if image.dim() != mask.dim() {
                return Err(ImageProblem::MaskSize { image: image.dim(), mask: mask.dim() });
            }
            let zoom = self.scale.zoom(image.dim(), *pixel_size_um)?;
            let mask = Mask(zoomed(mask.mapv(f32::from).view(), zoom)?.mapv(|share| share > 0.5));
            let Mask(mask) = self.recipe.filter.apply(&mask, 1.0);
            Ok(Pair { image: prepare(image.view(), zoom)?, mask })
        };
        Ok(pair().map_err(|problem| MaskError::Training { name: name.clone(), problem })?)
    }

    /// Random tiles of some of the images, changed as the recipe says if they are to be `varied`.
    pub(super) fn tiles(&self, images: &[usize], network: Architecture, varied: bool) -> Tiles<'_> {
        let each = images.iter().map(|&index| std::iter::repeat_n(index, self.tiles[index]));
        Tiles { prepared: self, sources: each.flatten().collect(), network, varied }
    }
}

pub(super) struct Tiles<'a> {
    prepared: &'a Prepared<'a>,
    /// The image that each of an epoch's tiles is cut from.
    sources: Vec<usize>,
    network: Architecture,
    varied: bool,
}

impl Examples for Tiles<'_> {
    fn count(&self) -> usize {
        self.sources.len()
    }

    fn example(&self, index: usize, rng: &mut ChaCha8Rng) -> Result<Example> {
        let (Prepared { recipe, kept, .. }, index) = (self.prepared, self.sources[index]);
        let pair = match &kept[index] {
            Some(pair) => Cow::Borrowed(pair),
            None => Cow::Owned(self.prepared.read(index)?),
        };
        let TileSize { rows, cols } = recipe.tile;
        // Drawn past the edges and moved back, or the pixels there would seldom be seen.
        let mut start = |length: usize, tile: usize| {
            let last = length.saturating_sub(tile);
            rng.random_range(0..=last + tile / 2).saturating_sub(tile / 4).min(last)
        };
        let (top, left) = (start(pair.mask.nrows(), rows), start(pair.mask.ncols(), cols));
        let region = Region { top, left, rows, cols };
        let mask = padded(pair.mask.view(), region).mapv(f32::from);
        let mut both = stack![Axis(0), padded(pair.image.view(), region), mask];

        let (moves, others) = split(&recipe.augmentation);
        if self.varied {
            moves.apply(&mut both, rng);
        }
        let classes = both.index_axis(Axis(0), 1).mapv(|share| usize::from(share > 0.5));
        both.slice_axis_inplace(Axis(0), Slice::from(..1));
        if self.varied {
            recipe.lighting.apply(both.index_axis_mut(Axis(0), 0), rng);
            others.apply(&mut both, rng);
        }
        Ok(Example { input: network_input(both, self.network), target: Target::Pixels(classes) })
    }

    fn vary(&self) -> bool {
        true
    }

    fn fingerprint(&self) -> [u8; 32] {
        let mut digest = Fingerprint::default();
        digest.value(&(self.prepared.recipe, self.varied, &self.sources, &self.prepared.digests));
        digest.finish()
    }
}

/// The changes that move pixels, and so the mask too, and all the others.
fn split(all: &Augmentation) -> (Augmentation, Augmentation) {
    let (mut moves, mut others) = (Augmentation::none(), all.clone());
    std::mem::swap(&mut moves.horizontal_flip, &mut others.horizontal_flip);
    std::mem::swap(&mut moves.vertical_flip, &mut others.vertical_flip);
    std::mem::swap(&mut moves.shift_scale_rotate, &mut others.shift_scale_rotate);
    (moves, others)
}
