//! Places and movements in an image.

use std::ops::{Add, Mul, Sub};

use serde::{Deserialize, Serialize};

/// A place in an image, in pixels from the centre of the first pixel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// The column.
    pub x: f64,
    /// The row.
    pub y: f64,
}

/// How far something has moved, in pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Shift {
    /// Downwards.
    pub rows: f64,
    /// To the right.
    pub cols: f64,
}

impl Shift {
    /// The distance moved.
    pub fn length(self) -> f64 {
        self.rows.hypot(self.cols)
    }
}

impl Add<Shift> for Point {
    type Output = Self;

    fn add(self, shift: Shift) -> Self {
        Self { x: self.x + shift.cols, y: self.y + shift.rows }
    }
}

impl Add for Shift {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { rows: self.rows + other.rows, cols: self.cols + other.cols }
    }
}

impl Sub for Shift {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + other * -1.0
    }
}

impl Mul<f64> for Shift {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self { rows: self.rows * factor, cols: self.cols * factor }
    }
}
