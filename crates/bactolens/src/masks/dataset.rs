//! Images and their masks on disk, as a data set.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use bactolens_core::{Dataset, Labels, Mask, Result, Samples, Silent, Source, Stack};
use bactolens_imaging::profile::{mean, quantile};
use bactolens_io::{MaskEntry, MaskListing, read_mask_listing};
use bactolens_models::masks::{MaskRecipe, MaskedImage, Subject};
use bactolens_segment::{Connectivity, components};
use bactolens_store::{ModelFile, SampleKind, Stored};
use bactolens_traps::{Contrast, Settings, survey};
use ndarray::Array2;

use super::traps::{check_contrast, contrast, masked_traps};
use super::view::{View, mask_values, to_mask};
use crate::learning::{Jobs, Seen, Target};
use crate::mother_machine::is_one_trap;
use crate::run::{check_sizes, counted, is_simulated};
use crate::{Context, Data, Error, Outcome};

/// A data set of masked images.
pub(crate) struct Masked<S: Clone = MaskedImage> {
    pub dataset: Dataset<S>,
    /// What the data set's groups are, as a noun.
    pub grouping: &'static str,
    pub simulated: bool,
}

/// One position of an entry, and its masks.
pub(crate) struct Pair {
    name: String,
    pub images: Box<dyn Stack>,
    masks: Box<dyn Stack>,
}

enum Item {
    /// Cut from a chip, which is too slow to do at each use.
    Held(MaskedImage),
    Frame {
        pair: Arc<Pair>,
        channels: Vec<usize>,
        frame: usize,
    },
}

struct Items(Vec<Item>);

impl Samples<MaskedImage> for Items {
    fn count(&self) -> usize {
        self.0.len()
    }

    fn load(&self, index: usize) -> Result<Cow<'_, MaskedImage>> {
        Ok(match &self.0[index] {
            Item::Held(masked) => Cow::Borrowed(masked),
            Item::Frame { pair, channels, frame } => Cow::Owned(pair.frame(channels, *frame)?),
        })
    }
}

impl Masked {
    /// Each frame is a sample or, for a recipe of traps, each trap in each frame of a chip.
    pub fn read(data: &Data, recipe: &MaskRecipe, context: &Context) -> Result<Self> {
        Self::gather(data, context, |pair| pair.items(recipe), Items)
    }
}

impl<S: Clone + 'static> Masked<S> {
    /// `items_of` gives the frames of each place in a pair, and `samples` joins them all.
    pub fn gather<I, T: Samples<S> + 'static>(
        data: &Data,
        context: &Context,
        items_of: impl Fn(Pair) -> Result<Vec<Vec<I>>>,
        samples: impl FnOnce(Vec<I>) -> T,
    ) -> Result<Self> {
        let MaskListing { entries, unmasked } = listing(data)?;
        if let Some(first) = unmasked.first() {
            let (count, first) = (counted(unmasked.len(), "image"), first.display());
            context
                .progress
                .note(&format!("Left out for lack of a mask: {count}, such as {first}."));
        }
        context.progress.start("Reading masks", entries.len() as u64);
        // For each item: the table's group, its file, and its place in that file.
        let (mut items, mut origins, mut simulated) = (Vec::new(), Vec::new(), false);
        for entry in &entries {
            for pair in Pair::all(entry, context)? {
                let (name, file) = (pair.name.clone(), entry.image.display().to_string());
                simulated |= is_simulated(&*pair.images);
                let parts = items_of(pair).map_err(|cause| Error::at(&entry.image, cause))?;
                for (place, part) in parts.into_iter().enumerate() {
                    let group = entry.group.clone().unwrap_or_else(|| file.clone());
                    let origin = [group, name.clone(), format!("{name} {place}")];
                    origins.extend(std::iter::repeat_n(origin, part.len()));
                    items.extend(part);
                }
            }
            context.progress.advance(1);
        }

        let widest =
            if entries.iter().any(|entry| entry.group.is_some()) { "group" } else { "file" };
        let several = |level: &usize| origins.iter().any(|it| it[*level] != origins[0][*level]);
        let level = (0..3).find(several).unwrap_or(0);
        let groups: Vec<&str> = origins.iter().map(|origin| &*origin[level]).collect();
        let dataset = Dataset::new(samples(items), &vec![""; groups.len()], &groups)?;
        Ok(Self { dataset, grouping: [widest, "position", "trap"][level], simulated })
    }

    /// Writes the model that a recipe made of these samples, each of which is a `noun`.
    pub fn write_model(
        &self,
        segmenter: &impl Stored,
        fingerprint: fn(&S) -> Vec<f32>,
        noun: &str,
        recipe: &dyn Jobs,
        target: Target,
    ) -> Result<Outcome> {
        let (mut file, count) = (ModelFile::new(SampleKind::Image), self.dataset.count());
        segmenter.save(&mut file)?;
        file.put(&Seen::of(&self.dataset, fingerprint)?)?;
        let main_file = Some(target.path().to_owned());
        target.write(file, count, self.simulated)?;
        let summary = format!(
            "Trained on {}{}, for {}. `evaluate --masks` scores it on others.",
            counted(count, noun),
            if self.simulated { " (simulated)" } else { "" },
            recipe.summary(),
        );
        Ok(Outcome { summary: vec![summary], failures: Vec::new(), main_file })
    }
}

fn listing(data: &Data) -> Result<MaskListing> {
    let masks =
        data.masks.as_ref().ok_or("a segmenter needs masks; say where they are with --masks")?;
    Ok(read_mask_listing(&data.path, masks)?)
}

impl Pair {
    fn all(MaskEntry { image, mask, .. }: &MaskEntry, context: &Context) -> Result<Vec<Self>> {
        let extension = mask.extension().unwrap_or_default().to_ascii_lowercase();
        if extension == "jpg" || extension == "jpeg" {
            return Err(
                Error::at(mask, "JPEG blurs a mask's values; save it as PNG or TIFF").into()
            );
        }
        let (images, masks) = (context.open(&[image])?, context.open(&[mask])?);
        let count = images.positions();
        if masks.positions() != count
            || (count > 1 && [image, mask].iter().any(|it| bactolens_io::is_image_folder(it)))
        {
            let problem = format!(
                "no mask has the name of an image in {}, nor are both one movie; list the pairs in \
                 a table with the columns path and mask",
                image.display()
            );
            return Err(Error::at(mask, problem).into());
        }
        let pair = |position| {
            let name = match count {
                1 => image.display().to_string(),
                _ => format!("{}, position {position}", image.display()),
            };
            let (images, masks) = (images.stack(position)?, masks.stack(position)?);
            check_sizes(&*images, &*masks).map_err(|cause| Error::at(mask, cause))?;
            Ok(Self { name, images, masks })
        };
        (0..count).map(pair).collect()
    }

    /// The first position of each of the data's first entries.
    pub fn first(data: &Data, entries: usize) -> Result<Vec<Self>> {
        let first = |entry| Ok(Self::all(entry, &Context::default())?.remove(0));
        listing(data)?.entries.iter().take(entries).map(first).collect()
    }

    /// What messages call a frame.
    pub fn frame_name(&self, frame: usize) -> String {
        match self.images.info().shape.frames {
            1 => self.name.clone(),
            _ => format!("{}, frame {frame}", self.name),
        }
    }

    /// A number for each value or colour of a frame's mask, and 0 for black.
    pub fn mask_values(&self, frame: usize) -> Result<Array2<u64>> {
        mask_values(&*self.masks, frame)
    }

    /// The objects of a frame's mask: one for each value, or each region if there is one value.
    pub fn labels(&self, frame: usize) -> Result<Labels> {
        self.labels_or(frame, |mask| Ok(components(mask, Connectivity::Four)))
    }

    /// As [`labels`](Self::labels), with another way to `part` a mask of one value.
    pub fn labels_or(&self, frame: usize, part: fn(&Mask) -> Result<Labels>) -> Result<Labels> {
        let mut numbers = HashMap::new();
        let labels = Labels(self.mask_values(frame)?.mapv(|value| {
            let next = numbers.len() as u32 + 1;
            if value == 0 { 0 } else { *numbers.entry(value).or_insert(next) }
        }));
        if numbers.len() == 1 { part(&Mask::from(&labels)) } else { Ok(labels) }
    }

    /// The frames of each trap, or those of the whole stack.
    fn items(self, recipe: &MaskRecipe) -> Result<Vec<Vec<Item>>> {
        if recipe.subject == Subject::Images || is_one_trap(&*self.images) {
            let (channels, pair) = (channels(&*self.images, recipe)?, Arc::new(self));
            let frame =
                |frame| Item::Frame { pair: pair.clone(), channels: channels.clone(), frame };
            return Ok(vec![(0..pair.images.info().shape.frames).map(frame).collect()]);
        }
        let settings = Settings { channel: recipe.channel, ..Settings::default() };
        let survey = survey(&*self.images, &settings, &Silent)?;
        check_contrast(&survey, recipe.subject, "the recipe's `channel`")?;
        let traps = masked_traps(&self.name, &*self.images, &*self.masks, &survey)?;
        Ok(traps.into_iter().map(|trap| trap.into_iter().map(Item::Held).collect()).collect())
    }

    fn frame(&self, channels: &[usize], frame: usize) -> Result<MaskedImage> {
        let info = self.images.info();
        Ok(MaskedImage {
            name: self.frame_name(frame),
            image: View::grey(&*self.images, channels.to_vec()).frame(frame)?,
            mask: to_mask(&View::masks(&*self.masks).frame(frame)?),
            pixel_size_um: info.calibration.pixel_size_um,
        })
    }

    /// How cells show, if this is a chip whose masks lie in its traps.
    fn chip_contrast(&self) -> Result<Option<Contrast>> {
        let Ok(survey) = survey(&*self.images, &Settings::default(), &Silent) else {
            return Ok(None);
        };
        let marked = |mask: &Mask| mask.0.iter().filter(|&&object| object).count();
        let traps = masked_traps("", &*self.images, &*self.masks, &survey)?;
        let in_traps: usize = traps.iter().flatten().map(|trap| marked(&trap.mask)).sum();
        let masks = View::masks(&*self.masks);
        let frames =
            (0..survey.frames.len()).map(|frame| Ok(marked(&to_mask(&masks.frame(frame)?))));
        Ok((2 * in_traps >= frames.sum::<Result<usize>>()?).then_some(survey.contrast))
    }

    /// How cells show in a single trap: in phase contrast its walls outshine them.
    fn trap_contrast(&self) -> Result<Contrast> {
        let info = self.images.info();
        let mut both = [Contrast::Phase, Contrast::Fluorescence].into_iter();
        if let Some(named) = both.find(|&contrast| named_channel(&*self.images, contrast).is_some())
        {
            return Ok(named);
        }
        let MaskedImage { image, mask, .. } = self.frame(&[0], info.shape.frames - 1)?;
        let pixels =
            |wanted| image.iter().zip(&mask.0).filter(move |it| *it.1 == wanted).map(|it| *it.0);
        let glows = mean(pixels(true)) > quantile(pixels(false), 0.97);
        Ok(if glows { Contrast::Fluorescence } else { Contrast::Phase })
    }
}

/// What the data's first image shows.
pub(crate) fn subject_of(data: &Data) -> Result<Subject> {
    let pair = Pair::first(data, 1)?.remove(0);
    let single = is_one_trap(&*pair.images);
    Ok(match if single { Some(pair.trap_contrast()?) } else { pair.chip_contrast()? } {
        None => Subject::Images,
        Some(Contrast::Phase) => Subject::PhaseTraps,
        Some(Contrast::Fluorescence) => Subject::FluorescentTraps,
    })
}

/// The channel that `traps` marked as showing this contrast, or that is called so.
fn named_channel(stack: &dyn Stack, contrast: Contrast) -> Option<usize> {
    let mut names = stack.info().channel_names.iter().map(|name| name.to_lowercase());
    names.position(|name| name.trim_end_matches(')').ends_with(contrast.name()))
}

/// The channels whose mean a recipe's segmenter is given.
pub(super) fn channels(stack: &dyn Stack, recipe: &MaskRecipe) -> Result<Vec<usize>> {
    let (count, names) = (stack.info().shape.channels, &stack.info().channel_names);
    let named = contrast(recipe.subject).and_then(|contrast| named_channel(stack, contrast));
    match recipe.channel.or(named) {
        _ if count == 1 => Ok(vec![0]),
        Some(channel) if channel < count => Ok(vec![channel]),
        None if *names == ["red", "green", "blue"] => Ok(vec![0, 1, 2]),
        _ => {
            Err(format!("it has {count} channels; the recipe's `channel` must name one, from 0")
                .into())
        }
    }
}

/// Numbers that hardly any other sample has.
pub(super) fn fingerprint(masked: &MaskedImage) -> Vec<f32> {
    fingerprint_of(&masked.image)
}

pub(crate) fn fingerprint_of(image: &Array2<f32>) -> Vec<f32> {
    image.iter().copied().step_by((image.len() / 1024) | 1).collect()
}
