//! The images to measure, with their strains and masks.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use bactolens_core::{Plane, Result, Stack};
use bactolens_io::{Input, open_each, read_listing, read_mask_listing};
use bactolens_segment::plate::Plate;

use super::Settings;
use crate::run::Position;
use crate::{Context, Error};

pub(super) type Dished = (Vec<Plane>, Plate, Option<f64>, Vec<String>);

pub(super) struct Sources {
    pub input: Input,
    #[cfg(feature = "models")]
    counter: crate::plates::Counter,
    /// By the real path of an image, or of a folder that holds it.
    strains: HashMap<PathBuf, String>,
    masks: Option<HashMap<PathBuf, PathBuf>>,
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn is_table(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    ["csv", "tsv", "txt"].iter().any(|known| extension.eq_ignore_ascii_case(known))
}

impl Sources {
    pub fn open(inputs: &[&Path], settings: &Settings, context: &Context) -> Result<Self> {
        let mut paths: Vec<PathBuf> = inputs.iter().map(PathBuf::from).collect();
        let mut entries = match inputs {
            [table] if is_table(table) && settings.masks.is_none() => {
                let entries = read_listing(table)?;
                paths = entries.iter().map(|entry| entry.path.clone()).collect();
                entries
            }
            // A folder that is not one of strains is still one of images.
            [folder] if folder.is_dir() => read_listing(folder).unwrap_or_default(),
            _ => Vec::new(),
        };
        if entries.iter().all(|entry| entry.label == entries[0].label) && paths[..] == *inputs {
            entries.clear();
        }
        if let Some(table) = &settings.labels {
            entries = read_listing(table)?;
        }
        let strains = entries.into_iter().map(|entry| (real(&entry.path), entry.label)).collect();

        let masks = match (&settings.masks, inputs) {
            (None, _) => None,
            (Some(masks), [images]) => {
                let listing = read_mask_listing(images, masks)?;
                let masked = listing.entries.iter().map(|entry| entry.image.clone());
                paths = masked.chain(listing.unmasked).collect();
                Some(listing.entries.into_iter().map(|it| (real(&it.image), it.mask)).collect())
            }
            (Some(masks), _) => {
                return Err(Error::at(masks, "masks go with one image or one folder").into());
            }
        };
        Ok(Self {
            #[cfg(feature = "models")]
            counter: crate::plates::Counter::open(&Default::default(), context)?,
            input: open_each(&paths)?.with_calibration(context.calibration),
            strains,
            masks,
        })
    }

    /// A photo's channels, its plate, its pixel size, and what makes the plate doubtful.
    #[cfg(feature = "models")]
    pub fn plate(&self, stack: &dyn Stack) -> Result<Dished> {
        let crate::plates::Counted { channels, plate, pixel_size_um, flags } =
            self.counter.count(stack)?;
        Ok((channels, plate, pixel_size_um, flags.into_iter().map(|(_, text)| text).collect()))
    }

    #[cfg(not(feature = "models"))]
    pub fn plate(&self, _: &dyn Stack) -> Result<Dished> {
        Err("finding the colonies of a plate needs the feature `models`".into())
    }

    pub fn strain(&self, position: usize) -> Option<String> {
        let path = real(self.input.path(position)?);
        path.ancestors().find_map(|path| self.strains.get(path)).cloned()
    }

    /// A position's label image, if masks were given.
    pub fn mask(&self, position: &Position) -> Result<Option<Box<dyn Stack>>> {
        let Some(masks) = &self.masks else { return Ok(None) };
        let path = masks.get(&real(position.path)).ok_or("no mask has this image's name")?;
        let earlier = (0..position.index).rev();
        let within = earlier.take_while(|&at| self.input.path(at) == Some(position.path)).count();
        let mask = open_each(&[path])?.stack(within)?;
        crate::run::check_sizes(&*position.stack, &*mask).map_err(|it| Error::at(path, it))?;
        Ok(Some(mask))
    }
}
