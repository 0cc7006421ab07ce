//! The palette.

use std::fmt;

/// The colours of Okabe and Ito, which colour-blind readers can tell apart, and a grey.
///
/// Orange, sky blue and yellow stand out best on a grey picture. A colour prints as `#rrggbb`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Colour {
    /// Blue.
    Blue,
    /// Orange.
    Orange,
    /// Bluish green.
    Green,
    /// Reddish purple.
    Purple,
    /// Sky blue.
    Sky,
    /// Vermilion.
    Vermilion,
    /// Black.
    Black,
    /// Yellow, which is too pale for a line on white.
    Yellow,
    /// Grey, for what is only there to compare with.
    Grey,
}

impl Colour {
    /// The colours that a plot gives to its series, in order.
    pub(crate) const LINES: [Self; 7] = [
        Self::Blue,
        Self::Orange,
        Self::Green,
        Self::Purple,
        Self::Sky,
        Self::Vermilion,
        Self::Black,
    ];

    pub(crate) fn rgb(self) -> [u8; 3] {
        match self {
            Self::Blue => [0, 114, 178],
            Self::Orange => [230, 159, 0],
            Self::Green => [0, 158, 115],
            Self::Purple => [204, 121, 167],
            Self::Sky => [86, 180, 233],
            Self::Vermilion => [213, 94, 0],
            Self::Black => [30, 30, 30],
            Self::Yellow => [240, 228, 66],
            Self::Grey => [160, 166, 173],
        }
    }
}

impl fmt::Display for Colour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [red, green, blue] = self.rgb();
        write!(f, "#{red:02x}{green:02x}{blue:02x}")
    }
}
