//! What the caller may decide in place of the images.

use serde::{Deserialize, Serialize};

/// How cells show in a channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Contrast {
    /// The chip is visible, and cells are darker than an empty trap.
    Phase,
    /// Cells are bright, and nothing else shows.
    Fluorescence,
}

impl Contrast {
    /// `phase` or `fluorescence`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Phase => "phase",
            Self::Fluorescence => "fluorescence",
        }
    }
}

/// The side of the raw image towards which a trap opens.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs)]
pub enum Opening {
    Top,
    Bottom,
    Left,
    Right,
}

impl Opening {
    /// Whether the trap lies along the image's rows.
    pub fn is_sideways(self) -> bool {
        matches!(self, Self::Left | Self::Right)
    }

    /// Whether the mouth has lower coordinates than the closed end.
    pub(crate) fn is_reversed(self) -> bool {
        matches!(self, Self::Top | Self::Left)
    }
}

/// Overrides for a [`survey`](crate::survey). By default everything is found from the images.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The channel to work in. By default a phase-contrast channel, if there is one.
    pub channel: Option<usize>,
    /// How cells show in that channel. Set it if a fluorescent medium lights up the chip.
    pub contrast: Option<Contrast>,
    /// Where every trap opens. Set it for a chip whose two ends look alike and hold no cells.
    pub opening: Option<Opening>,
}
