//! A spectrum in a few broad bins, which is enough to tell materials apart.

use bactolens_imaging::profile::quantile;

pub(crate) const BINS: usize = 8;

/// The mean reflectance in each of [`BINS`] stretches of the range.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Tint(pub(crate) [f32; BINS]);

impl Tint {
    const WHITE: Self = Self([1.0; BINS]);

    /// Each bin's median.
    pub(crate) fn median(tints: &[Self]) -> Self {
        Self(std::array::from_fn(|bin| quantile(tints.iter().map(|tint| tint.0[bin]), 0.5)))
    }

    /// The mean of the bins' products.
    #[inline(always)]
    fn dot(self, other: Self) -> f32 {
        let halves: [f32; 4] =
            std::array::from_fn(|b| self.0[b] * other.0[b] + self.0[b + 4] * other.0[b + 4]);
        ((halves[0] + halves[2]) + (halves[1] + halves[3])) / BINS as f32
    }

    /// The root mean square.
    #[inline(always)]
    pub(crate) fn size(self) -> f32 {
        self.dot(self).sqrt()
    }

    #[inline(always)]
    pub(crate) fn less(self, other: Self) -> Self {
        Self(std::array::from_fn(|bin| self.0[bin] - other.0[bin]))
    }

    /// The size of the difference from the nearest multiple of `other`, which shade does not change.
    #[inline(always)]
    pub(crate) fn unlike(self, other: Self) -> f32 {
        let along = self.dot(other);
        (self.dot(self) - along * along / other.dot(other).max(1e-12)).max(0.0).sqrt()
    }

    /// How far it is from any grey.
    pub(crate) fn colour(self) -> f32 {
        self.unlike(Self::WHITE)
    }

    /// A test for the tints that differ from this one by little more than a `share` of its size.
    pub(crate) fn resembled(self, share: f32) -> impl Fn(Self) -> bool + Copy + Sync {
        let most = (share * self.size() + 0.01).powi(2);
        move |other| other.less(self).dot(other.less(self)) < most
    }
}
