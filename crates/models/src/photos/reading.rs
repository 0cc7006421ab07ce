//! What is taken from each photo once, however many folds use it.

use std::fmt::Debug;
use std::sync::Arc;

use bactolens_core::{Features, Photo, Progress, Region, Result, Samples, Topic};
use ndarray::Array4;
use rayon::prelude::*;

use super::setting::Setting;
use super::{Frame, View, find_colony};
use crate::training::Fingerprint;

/// A photo's [`Setting`], followed by what a method makes of it.
pub(super) struct Reading(Arc<Features>);

impl Reading {
    /// Reads one photo, unless `samples` remember it under this `method`.
    pub fn of(
        samples: &dyn Samples<Photo>,
        index: usize,
        (view, method): (&View, u64),
        measure: impl Fn(&Photo, Array4<f32>) -> Result<Vec<f32>>,
    ) -> Result<Self> {
        let read = || {
            let photo = samples.load(index)?;
            let (centred, setting) = locate(&photo, view.frame)?;
            let values = measure(&photo, view.squares(&photo, centred, setting.background)?)?;
            Ok(Features::from_vec([&setting.numbers()[..], &values].concat()))
        };
        samples.remembered(index, Topic { method, part: 0 }, &read).map(Self)
    }

    fn numbers(&self) -> &[f32] {
        self.0.as_slice().expect("made from a vector")
    }

    pub fn setting(&self) -> Setting {
        Setting::from_numbers(self.numbers())
    }

    pub fn values(&self) -> &[f32] {
        &self.numbers()[Setting::WIDTH..]
    }

    pub fn features(&self) -> Features {
        Features::from_vec(self.values().to_vec())
    }
}

/// What the view is centred on, and the conditions around it.
pub(super) fn locate(photo: &Photo, frame: Frame) -> Result<(Region, Setting)> {
    let (channels, rows, cols) = photo.pixels.dim();
    if !matches!(channels, 1 | 3) || rows * cols == 0 {
        let found = format!("a photo has {channels} channels of {rows} rows by {cols} columns");
        return Err(format!("{found}; expected 1 or 3 channels that are not empty").into());
    }
    if let Some(subject) = photo.subject.filter(|it| it.rows * it.cols == 0 || !it.fits(rows, cols))
    {
        return Err(
            format!("{subject:?} is not in a photo of {rows} rows by {cols} columns").into()
        );
    }
    let whole = Region::whole(rows, cols);
    if frame == Frame::Whole {
        return Ok((whole, Setting::of(photo, None)));
    }
    let subject = photo.subject.or_else(|| find_colony(photo));
    Ok((
        subject.unwrap_or(whole),
        Setting { blank: subject.is_none(), ..Setting::of(photo, subject) },
    ))
}

/// A [`Topic::method`] for all that `decides` a description.
pub(super) fn method_of(decides: &impl Debug) -> u64 {
    let mut digest = Fingerprint::default();
    digest.value(decides);
    digest.finish()[..8].iter().fold(0, |sum, &byte| sum << 8 | u64::from(byte))
}

/// Does a task of `count` steps on all cores.
pub(super) fn each<T: Send>(
    task: &str,
    count: usize,
    progress: &dyn Progress,
    step: impl Fn(usize) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    progress.start(task, count as u64);
    (0..count).into_par_iter().map(|index| step(index).inspect(|_| progress.advance(1))).collect()
}
