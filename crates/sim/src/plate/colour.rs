//! Colours as a photo shows them, and what paint does to them.

use std::ops::{Add, Mul, Sub};

use rand_chacha::ChaCha8Rng;

use crate::random::Draw;

/// Red, green and blue, from 0 to 1 where they can be shown.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Rgb(pub [f32; 3]);

macro_rules! by_channel {
    ($($name:ident $method:ident),*) => {$(
        impl $name for Rgb {
            type Output = Self;
            #[inline(always)]
            fn $method(self, Self(other): Self) -> Self {
                Self(std::array::from_fn(|at| self.0[at].$method(other[at])))
            }
        }
    )*};
}
by_channel!(Add add, Sub sub, Mul mul);

impl Mul<f32> for Rgb {
    type Output = Self;
    #[inline(always)]
    fn mul(self, factor: f32) -> Self {
        self * Self::grey(factor)
    }
}

impl Rgb {
    pub const WHITE: Self = Self::grey(1.0);

    pub const fn grey(level: f32) -> Self {
        Self([level; 3])
    }

    pub fn any(rng: &mut ChaCha8Rng) -> Self {
        Self([(); 3].map(|()| rng.between(0.05, 0.95)))
    }

    /// With each channel changed by about this share.
    pub fn varied(self, share: f32, rng: &mut ChaCha8Rng) -> Self {
        Self(self.0.map(|value| value * (1.0 + rng.within(share))))
    }

    pub fn clamped(self) -> Self {
        Self(self.0.map(|value| value.clamp(0.0, 1.0)))
    }

    /// A share of the way to another colour.
    #[inline(always)]
    pub fn towards(self, other: Self, share: f32) -> Self {
        self + (other - self) * share
    }

    #[inline(always)]
    pub fn brightness(self) -> f32 {
        0.3 * self.0[0] + 0.59 * self.0[1] + 0.11 * self.0[2]
    }

    /// The root mean square of the channels' differences.
    pub fn distance(self, other: Self) -> f32 {
        ((self - other).0.iter().map(|value| value * value).sum::<f32>() / 3.0).sqrt()
    }
}

/// Lets some of a colour through, and adds light of its own.
#[derive(Clone, Copy, Debug)]
pub(super) struct Paint {
    passed: Rgb,
    added: Rgb,
}

impl Paint {
    /// A filter, as ink is.
    pub fn ink(passed: Rgb) -> Self {
        Self { passed, added: Rgb::default() }
    }

    /// Reflected light, which cannot pass white.
    pub fn light(added: Rgb) -> Self {
        Self { passed: Rgb::WHITE - added, added }
    }

    /// Hides this share of what is under it.
    pub fn cover(colour: Rgb, opacity: f32) -> Self {
        Self { passed: Rgb::grey(1.0 - opacity), added: colour * opacity }
    }

    /// Paints this share of a pixel.
    #[inline(always)]
    pub fn apply(self, pixel: &mut Rgb, share: f32) {
        *pixel = pixel.towards(*pixel * self.passed + self.added, share);
    }
}
