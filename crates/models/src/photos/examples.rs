//! What a network learns from: the squares of photos, or a frozen base's features of them.

use std::sync::Arc;

use bactolens_core::{Dataset, Features, Photo, Progress, Result, Samples, Topic};
use ndarray::{Array1, Array3, ArrayView4, Axis, s};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::eye::{Eye, Scaling};
use super::reading::{Reading, each, method_of};
use super::{Jitter, View};
use crate::training::{Example, Examples, Fingerprint, Target};

/// The most bytes of features that a training holds.
const MOST_BYTES: usize = 16 << 30;

/// A reading whose values are the pixels of the view's squares.
pub(super) fn read_squares(
    samples: &dyn Samples<Photo>,
    index: usize,
    view: &View,
) -> Result<Reading> {
    Reading::of(samples, index, (view, method_of(view)), |_, squares| {
        Ok(squares.into_raw_vec_and_offset().0)
    })
}

/// (square, channel, row, column)
fn shaped<'a>(reading: &'a Reading, view: &View) -> Result<ArrayView4<'a, f32>> {
    let [channels, rows, cols] = view.shape();
    Ok(ArrayView4::from_shape((view.count(), channels, rows, cols), reading.values())?)
}

/// The features of photos.
pub(super) struct Seen<'a> {
    pub view: &'a View,
    pub eye: &'a Eye,
    /// The base's identity, if its features are worth remembering.
    pub frozen: Option<u64>,
}

impl Seen<'_> {
    /// Those of each square of a photo in turn.
    pub fn features(&self, samples: &dyn Samples<Photo>, index: usize) -> Result<Arc<Features>> {
        let describe = || {
            let reading = read_squares(samples, index, self.view)?;
            Ok(self.eye.features(shaped(&reading, self.view)?)?.into_flat())
        };
        match self.frozen {
            Some(_) => samples.remembered(index, self.topic(0), &describe),
            None => describe().map(Arc::new),
        }
    }

    fn topic(&self, part: usize) -> Topic {
        Topic { method: method_of(&(self.view, self.frozen)), part }
    }
}

/// Labelled photos, as squares that may be changed.
pub(super) struct Squares<'a> {
    data: &'a Dataset<Photo>,
    view: &'a View,
    jitter: &'a Jitter,
    /// For each photo, what its copies are drawn by. It comes from the pixels and not from the
    /// photo's place, so that every fold draws the same copies.
    seeds: Vec<u64>,
    /// The means of each channel's values, and of their squares.
    moments: [Array1<f32>; 2],
}

impl<'a> Squares<'a> {
    pub fn read(
        data: &'a Dataset<Photo>,
        view: &'a View,
        jitter: &'a Jitter,
        seed: u64,
        progress: &dyn Progress,
    ) -> Result<Self> {
        let photos = each("Cutting out", data.count(), progress, |index| {
            let reading = read_squares(data, index, view)?;
            let (squares, mut digest) = (shaped(&reading, view)?, Fingerprint::default());
            digest.array(squares);
            let moment = |power: i32| -> Array1<f32> {
                let channels = squares.axis_iter(Axis(1));
                channels
                    .map(|it| {
                        it.mapv(|value| f64::from(value).powi(power)).mean().unwrap_or(0.0) as f32
                    })
                    .collect()
            };
            Ok((method_of(&(digest.finish(), seed)), [moment(1), moment(2)]))
        })?;
        let mean = |which: usize| {
            let zeros = Array1::zeros(view.shape()[0]);
            photos.iter().fold(zeros, |sum, (_, moments)| sum + &moments[which])
                / photos.len() as f32
        };
        let seeds = photos.iter().map(|&(seed, _)| seed).collect();
        Ok(Self { data, view, jitter, seeds, moments: [mean(0), mean(1)] })
    }

    /// The scaling that gives these squares a mean of 0 and a deviation of 1.
    pub fn scaling(&self) -> Scaling {
        let [mean, square] = &self.moments;
        let std = (square - mean.pow2()).mapv(|variance| variance.max(1e-4).sqrt());
        Scaling { mean: mean.to_vec(), std: std.to_vec() }
    }

    /// The examples that a whole network learns from.
    pub fn examples(&'a self, eye: &'a Eye) -> Scaled<'a> {
        Scaled { squares: self, eye }
    }

    /// The photo itself is copy 0.
    fn copies(&self) -> usize {
        1 + self.jitter.copies
    }

    fn count(&self) -> usize {
        self.data.count() * self.copies() * self.view.count()
    }

    /// An example's photo, copy and square.
    fn place(&self, example: usize) -> [usize; 3] {
        let squares = self.view.count();
        [example / squares / self.copies(), example / squares % self.copies(), example % squares]
    }

    fn square(&self, reading: &Reading, [photo, copy, square]: [usize; 3]) -> Result<Array3<f32>> {
        let mut rng = ChaCha8Rng::seed_from_u64(self.seeds[photo]);
        rng.set_stream((copy as u64) << 32 | square as u64);
        let plain = shaped(reading, self.view)?.index_axis_move(Axis(0), square);
        Ok(if copy == 0 { plain.to_owned() } else { self.jitter.apply(plain, &mut rng) })
    }

    fn fingerprint(&self, eye: &Eye) -> [u8; 32] {
        let mut digest = Fingerprint::default();
        digest.value(&(self.view, self.jitter, &self.seeds, self.data.labels(), &eye.scaling));
        digest.finish()
    }
}

pub(super) struct Scaled<'a> {
    squares: &'a Squares<'a>,
    eye: &'a Eye,
}

impl Examples for Scaled<'_> {
    fn count(&self) -> usize {
        self.squares.count()
    }

    fn example(&self, index: usize, rng: &mut ChaCha8Rng) -> Result<Example> {
        let (Squares { data, view, jitter, .. }, place) = (self.squares, self.squares.place(index));
        let mut square = self.squares.square(&read_squares(*data, place[0], view)?, place)?;
        if jitter.varies() {
            square = jitter.apply(square.view(), rng);
        }
        let input = self.eye.scaled(square.view().insert_axis(Axis(0))).remove_axis(Axis(0));
        Ok(Example { input: input.into_dyn(), target: Target::Class(data.labels()[place[0]]) })
    }

    fn vary(&self) -> bool {
        self.squares.jitter.varies()
    }

    fn fingerprint(&self) -> [u8; 32] {
        self.squares.fingerprint(self.eye)
    }
}

/// The examples that a head learns from.
pub(super) struct Described {
    /// For each copy of each photo: the features of its squares, and its class.
    copies: Vec<(Arc<Features>, usize)>,
    squares: usize,
    fingerprint: [u8; 32],
}

impl Described {
    pub fn new(squares: &Squares<'_>, seen: &Seen<'_>, progress: &dyn Progress) -> Result<Self> {
        let &Squares { data, view, jitter, .. } = squares;
        let each_photo = view.count();
        let bytes = squares.count() * seen.eye.network.feature_width() * size_of::<f32>();
        if bytes > MOST_BYTES {
            return Err(format!(
                "the features of {} squares need {} GiB, and the limit is {}; lower \
                 augmentation.copies, or take the head `pooled`",
                squares.count(),
                bytes.div_ceil(1 << 30),
                MOST_BYTES >> 30
            )
            .into());
        }
        let count = data.count() * squares.copies();
        let copies = each("Computing features", count, progress, |index| {
            let [photo, copy, _] = squares.place(index * each_photo);
            let describe = || {
                let reading = read_squares(data, photo, view)?;
                let mut changed = shaped(&reading, view)?.to_owned();
                for (at, mut square) in changed.outer_iter_mut().enumerate() {
                    square.assign(&squares.square(&reading, [photo, copy, at])?);
                }
                Ok(seen.eye.features(changed.view())?.into_flat())
            };
            let part = method_of(&(jitter, squares.seeds[photo], copy)) as usize;
            let features = match copy {
                0 => seen.features(data, photo),
                _ => data.remembered(photo, seen.topic(part), &describe),
            };
            Ok((features?, data.labels()[photo]))
        })?;
        Ok(Self { copies, squares: each_photo, fingerprint: squares.fingerprint(seen.eye) })
    }
}

impl Examples for Described {
    fn count(&self) -> usize {
        self.copies.len() * self.squares
    }

    fn example(&self, index: usize, _: &mut ChaCha8Rng) -> Result<Example> {
        let (features, class) = &self.copies[index / self.squares];
        let width = features.len() / self.squares;
        let first = index % self.squares * width;
        let input = features.slice(s![first..first + width]).to_owned().into_dyn();
        Ok(Example { input, target: Target::Class(*class) })
    }

    fn vary(&self) -> bool {
        false
    }

    fn fingerprint(&self) -> [u8; 32] {
        self.fingerprint
    }
}
