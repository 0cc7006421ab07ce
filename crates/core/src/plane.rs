//! One image plane in its stored sample type.

use std::fmt;

use ndarray::{Array2, ArrayView2, s};
use serde::{Deserialize, Serialize};

/// A number type that images are stored in.
pub trait Sample: bytemuck::Pod + Default + PartialOrd + fmt::Debug + Send + Sync {
    /// The run-time name of this type.
    const TYPE: SampleType;

    /// The value as a float.
    fn to_f32(self) -> f32;

    /// The nearest value of this type; integers saturate.
    fn from_f32(value: f32) -> Self;

    /// Wraps an array (row, column) as a plane.
    fn into_plane(samples: Array2<Self>) -> Plane;

    /// The plane's samples, if they are of this type.
    fn view(plane: &Plane) -> Option<ArrayView2<'_, Self>>;
}

/// Rounds by adding and removing 2²³, which vectorises on every instruction set, unlike `round`
/// followed by a saturating cast. Exact for the 8- and 16-bit ranges.
#[inline(always)]
fn round_small(value: f32, min: f32, max: f32) -> i32 {
    const MAGIC: f32 = 12_582_912.0;
    let low = if value > min { value } else { min };
    let clamped = if low < max { low } else { max };
    (clamped + MAGIC).to_bits() as i32 - MAGIC.to_bits() as i32
}

macro_rules! sample_types {
    ($($variant:ident $ty:ident $name:literal |$value:ident| $convert:expr;)*) => {
        /// The type of a stack's samples. It prints and serialises under NumPy's names.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum SampleType {
            $(#[doc = concat!("`", stringify!($ty), "`")] #[serde(rename = $name)] $variant,)*
        }

        impl SampleType {
            /// The size of one sample in bytes.
            pub fn bytes(self) -> usize {
                match self { $(Self::$variant => size_of::<$ty>(),)* }
            }
        }

        impl fmt::Display for SampleType {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self { $(Self::$variant => $name,)* })
            }
        }

        /// An image (row, column) in its stored sample type.
        #[derive(Clone, Debug, PartialEq)]
        pub enum Plane {
            $(#[doc = concat!("`", stringify!($ty), "` samples")] $variant(Array2<$ty>),)*
        }

        impl Plane {
            /// The type of the samples.
            pub fn sample_type(&self) -> SampleType {
                match self { $(Self::$variant(_) => SampleType::$variant,)* }
            }
        }

        $(impl Sample for $ty {
            const TYPE: SampleType = SampleType::$variant;

            #[inline(always)]
            fn to_f32(self) -> f32 {
                self as f32
            }

            #[inline(always)]
            fn from_f32($value: f32) -> Self {
                $convert
            }

            fn into_plane(samples: Array2<Self>) -> Plane {
                Plane::$variant(samples)
            }

            fn view(plane: &Plane) -> Option<ArrayView2<'_, Self>> {
                match plane {
                    Plane::$variant(samples) => Some(samples.view()),
                    _ => None,
                }
            }
        })*
    };
}

sample_types! {
    U8 u8 "uint8" |v| round_small(v, 0.0, 255.0) as u8;
    U16 u16 "uint16" |v| round_small(v, 0.0, 65_535.0) as u16;
    U32 u32 "uint32" |v| v.round() as u32;
    I8 i8 "int8" |v| round_small(v, -128.0, 127.0) as i8;
    I16 i16 "int16" |v| round_small(v, -32_768.0, 32_767.0) as i16;
    I32 i32 "int32" |v| v.round() as i32;
    F32 f32 "float32" |v| v;
    F64 f64 "float64" |v| f64::from(v);
}

/// Runs one generic expression on a [`Plane`]'s array, whatever its sample type.
///
/// ```
/// use bactolens_core::{Plane, with_samples};
/// let plane = Plane::from(ndarray::Array2::<u8>::zeros((2, 3)));
/// assert_eq!(with_samples!(&plane, samples => samples.len()), 6);
/// ```
#[macro_export]
macro_rules! with_samples {
    ($plane:expr, $samples:ident => $body:expr) => {
        match $plane {
            $crate::Plane::U8($samples) => $body,
            $crate::Plane::U16($samples) => $body,
            $crate::Plane::U32($samples) => $body,
            $crate::Plane::I8($samples) => $body,
            $crate::Plane::I16($samples) => $body,
            $crate::Plane::I32($samples) => $body,
            $crate::Plane::F32($samples) => $body,
            $crate::Plane::F64($samples) => $body,
        }
    };
}

/// Runs one generic expression with a name bound to the Rust type of a [`SampleType`].
///
/// ```
/// use bactolens_core::{SampleType, with_sample_type};
/// assert_eq!(with_sample_type!(SampleType::I16, T => size_of::<T>()), 2);
/// ```
#[macro_export]
macro_rules! with_sample_type {
    ($kind:expr, $name:ident => $body:expr) => {
        $crate::with_sample_type!(@each $kind, $name, $body,
            U8 u8, U16 u16, U32 u32, I8 i8, I16 i16, I32 i32, F32 f32, F64 f64)
    };
    (@each $kind:expr, $name:ident, $body:expr, $($variant:ident $ty:ty),*) => {
        match $kind {
            $($crate::SampleType::$variant => {
                type $name = $ty;
                $body
            })*
        }
    };
}

impl<T: Sample> From<Array2<T>> for Plane {
    fn from(samples: Array2<T>) -> Self {
        T::into_plane(samples)
    }
}

impl Plane {
    /// The number of rows and of columns.
    pub fn dim(&self) -> (usize, usize) {
        with_samples!(self, samples => samples.dim())
    }

    /// The samples as floats, unscaled.
    pub fn to_f32(&self) -> Array2<f32> {
        with_samples!(self, samples => samples.mapv(Sample::to_f32))
    }

    /// A copy of one region, or `None` if it reaches outside the plane.
    pub fn crop(&self, region: Region) -> Option<Plane> {
        let (rows, cols) = self.dim();
        region
            .fits(rows, cols)
            .then(|| with_samples!(self, samples => region.of(samples.view()).to_owned().into()))
    }
}

/// A rectangle of pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Region {
    /// The first row.
    pub top: usize,
    /// The first column.
    pub left: usize,
    /// The height.
    pub rows: usize,
    /// The width.
    pub cols: usize,
}

impl Region {
    /// All of an image of this size.
    pub fn whole(rows: usize, cols: usize) -> Self {
        Self { top: 0, left: 0, rows, cols }
    }

    /// Whether the region lies inside an image of this size.
    pub fn fits(self, rows: usize, cols: usize) -> bool {
        self.top.saturating_add(self.rows) <= rows && self.left.saturating_add(self.cols) <= cols
    }

    /// The smallest region that holds both.
    pub fn union(self, other: Self) -> Self {
        let (top, left) = (self.top.min(other.top), self.left.min(other.left));
        let bottom = (self.top + self.rows).max(other.top + other.rows);
        let right = (self.left + self.cols).max(other.left + other.cols);
        Self { top, left, rows: bottom - top, cols: right - left }
    }

    /// This region of an image (row, column).
    ///
    /// # Panics
    /// If the region does not [fit](Self::fits) the image.
    pub fn of<T>(self, image: ArrayView2<'_, T>) -> ArrayView2<'_, T> {
        image.slice_move(s![self.top..self.top + self.rows, self.left..self.left + self.cols])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_round_to_the_nearest_integer_and_saturate() {
        let values = [-3.0, 0.4, 0.6, 254.7, 1e9, f32::NAN];
        assert_eq!(values.map(u8::from_f32), [0, 0, 1, 255, 255, 0]);
        assert_eq!([-40_000.0, -2.6, 32_766.8].map(i16::from_f32), [-32_768, -3, 32_767]);
        assert!((0..=u16::MAX).all(|value| u16::from_f32(value.to_f32()) == value));
    }

    #[test]
    fn a_crop_keeps_the_type_and_stays_inside() {
        let plane = Plane::from(ndarray::array![[1u16, 2, 3], [4, 5, 6]]);
        let region = Region { top: 1, left: 1, rows: 1, cols: 2 };
        assert_eq!(plane.crop(region), Some(ndarray::array![[5u16, 6]].into()));
        assert_eq!(plane.crop(Region { cols: 3, ..region }), None);
    }
}
