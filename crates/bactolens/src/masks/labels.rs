//! Label images as files.

use std::path::Path;

use bactolens_core::{Labels, PlaneIndex, Result, SampleType, StackInfo};
use bactolens_io::OmeTiffWriter;

use super::view::mask_info;

/// Writes the labels of a still `image`, in 16 bits where those are enough.
pub(crate) fn write_labels(Labels(labels): Labels, path: &Path, image: &StackInfo) -> Result<()> {
    let is_wide = labels.fold(0, |most, &label| label.max(most)) > u16::MAX.into();
    let sample_type = if is_wide { SampleType::U32 } else { SampleType::U16 };
    let writer = OmeTiffWriter::create(path, &StackInfo { sample_type, ..mask_info(image) })?;
    match is_wide {
        true => writer.write_samples(PlaneIndex::default(), labels.view())?,
        false => writer.write_samples(PlaneIndex::default(), labels.mapv(|it| it as u16).view())?,
    }
    Ok(writer.finish()?)
}
