//! Dropping the regions of a mask that are too small or too thin to be cells.

use bactolens_core::Mask;
use bactolens_segment::{Connectivity, components, distance};
use serde::{Deserialize, Serialize};

/// The least size of a connected region, in pixels of the networks' input.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Filter {
    /// Its number of pixels.
    pub area: f64,
    /// Its thickness where it is thickest: the diameter of the largest disc inside it, to a pixel.
    pub width: f64,
}

impl Filter {
    /// The regions that pass, of a mask each of whose pixels is `zoom` of the networks' across.
    pub fn apply(self, mask: &Mask, zoom: f64) -> Mask {
        let labels = components(mask, Connectivity::Four).0;
        let regions = labels.fold(0, |most, &label| label.max(most)) as usize;
        let mut sizes = vec![(0_usize, 0.0_f32); regions + 1];
        for (&label, &depth) in labels.iter().zip(&distance(mask)) {
            let (area, deepest) = &mut sizes[label as usize];
            (*area, *deepest) = (*area + 1, deepest.max(depth));
        }
        let passes = |(area, deepest): (usize, f32)| {
            area as f64 * zoom * zoom >= self.area && 2.0 * f64::from(deepest) * zoom >= self.width
        };
        let kept: Vec<bool> = sizes.into_iter().map(passes).collect();
        Mask(labels.mapv(|label| label != 0 && kept[label as usize]))
    }
}

#[cfg(test)]
mod tests {
    use ndarray::{Array2, s};

    use super::*;

    #[test]
    fn specks_and_slivers_go_and_the_limits_follow_the_scale() {
        let mut cell = Array2::from_elem((60, 30), false);
        cell.slice_mut(s![5..25, 2..10]).fill(true);
        let mut mask = Mask(cell.clone());
        mask.0.slice_mut(s![2..58, 15..17]).fill(true);
        mask.0.slice_mut(s![40..44, 4..8]).fill(true);

        let filter = Filter { area: 20.0, width: 4.0 };
        assert_eq!(filter.apply(&mask, 1.0).0, cell);
        assert_eq!(filter.apply(&mask, 2.0), mask);
        assert!(!filter.apply(&mask, 0.4).0.iter().any(|&pixel| pixel));
    }
}
