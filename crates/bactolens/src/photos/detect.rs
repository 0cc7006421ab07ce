//! Telling photos of colonies from the images of a mother machine.

use std::path::Path;

use bactolens_core::{Result, Silent};
use bactolens_io::{open_each, read_listing};
use bactolens_traps::{Settings, survey};

use crate::mother_machine::is_one_trap;

/// Whether the first image of a listing that can be opened is a photo, and not of a mother machine.
pub(crate) fn holds_photos(listing: &Path) -> Result<bool> {
    for entry in read_listing(listing)? {
        let Ok(input) = open_each(&[&entry.path]) else { continue };
        let Ok(stack) = input.stack(0) else { continue };
        let info = stack.info();
        if info.shape.frames > 1 || entry.trap.is_some() || is_one_trap(&*stack) {
            return Ok(false);
        }
        if info.channel_names == ["red", "green", "blue"] {
            return Ok(true);
        }
        let chip = survey(&*stack, &Settings::default(), &Silent);
        return Ok(!chip.is_ok_and(|chip| chip.traps.len() >= 3));
    }
    Ok(false)
}
