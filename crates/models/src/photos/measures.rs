//! The features that classical learners take.

use bactolens_core::{Mask, Photo, Plane, Progress, Result, Samples};
use bactolens_morphology::{Metrics, Patch, PhotoView, cut_out};
use ndarray::{Array2, Array4, Axis, s};

use super::eye::Eye;
use super::reading::{Reading, each, method_of};
use super::rings::rings;
use super::{Measure, View};

/// Turns photos into features.
#[derive(Clone, Debug)]
pub(super) struct Measurer {
    view: View,
    measures: Vec<Measure>,
    /// There if a measure needs it.
    pub eye: Option<Eye>,
    /// What data sets remember the features by.
    method: u64,
}

impl Measurer {
    pub fn new(view: &View, measures: &[Measure], eye: Option<Eye>) -> Result<Self> {
        let method = method_of(&(view, measures, eye.as_ref().map(Eye::identity).transpose()?));
        Ok(Self { view: view.clone(), measures: measures.to_vec(), eye, method })
    }

    /// A reading of each photo, whose values are its features.
    pub fn read(
        &self,
        samples: &dyn Samples<Photo>,
        progress: &dyn Progress,
    ) -> Result<Vec<Reading>> {
        each("Describing photos", samples.count(), progress, |index| {
            Reading::of(samples, index, (&self.view, self.method), |photo, squares| {
                let parts = self.measures.iter().map(|&it| self.measure(it, photo, &squares));
                Ok(parts.collect::<Result<Vec<_>>>()?.concat())
            })
        })
    }

    fn measure(&self, measure: Measure, photo: &Photo, squares: &Array4<f32>) -> Result<Vec<f32>> {
        Ok(match measure {
            Measure::Network | Measure::Layers => {
                let eye = self.eye.as_ref().ok_or("the recipe has no network")?;
                let look = if measure == Measure::Layers { Eye::layers } else { Eye::features };
                let (features, mut means, mut first) = (look(eye, squares.view())?, Vec::new(), 0);
                for count in self.view.counts() {
                    let own = features.slice(s![first..first + count, ..]);
                    means.extend(own.sum_axis(Axis(0)) / count as f32);
                    first += count;
                }
                means
            }
            Measure::Rings => rings(squares.index_axis(Axis(0), 0), self.view.scales[0] as f32),
            Measure::Metrics => metrics(photo)?,
        })
    }
}

/// Those of the whole photo, if no colony is found in it.
fn metrics(photo: &Photo) -> Result<Vec<f32>> {
    /// The power of a length in each metric of shape.
    const POWERS: [i32; 8] = [2, 1, 1, 1, 0, 0, 1, 1];
    let planes: Vec<Plane> = photo.pixels.outer_iter().map(|it| it.to_owned().into()).collect();
    let view = PhotoView::new(&planes)?;
    let whole = || Patch::of_mask(&Mask(Array2::from_elem(view.dim(), true)));
    let patch = cut_out(&view).ok().map(|colony| colony.patch).or_else(whole);
    let mut values = Metrics::of(&view, &patch.ok_or("the photo is empty")?)?.values();
    let unit = photo.pixel_size_um.unwrap_or(photo.binning as f64);
    values.iter_mut().zip(POWERS).for_each(|(value, power)| *value *= unit.powi(power));
    Ok(values.map(|value| value as f32).into())
}
