//! Writes ENVI cubes.

use std::io::{BufWriter, Write};
use std::path::Path;

use bactolens_core::{Cube, CubeInfo, Sample, SampleType, with_sample_type};

use super::{DataType, Interleave};
use crate::error::{At, Cause, Result};
use crate::write::{PendingFile, write_whole};

/// Writes a cube as `header` and a `.raw` file beside it, a row at a time.
///
/// Samples are rounded to the nearest value of `sample_type`, which ENVI must have: any but `int8`.
pub fn write_envi(
    cube: &dyn Cube,
    header: impl AsRef<Path>,
    sample_type: SampleType,
    interleave: Interleave,
) -> Result<()> {
    let header = header.as_ref().with_extension("hdr");
    let code = DataType::CODES.iter().find(|(_, own)| *own == DataType::Plain(sample_type));
    let Some(&(code, _)) = code else {
        return Err(Cause::Unsupported(format!("ENVI has no {sample_type} samples")).at(&header));
    };
    let data = PendingFile::create(header.with_extension("raw"))?;
    let file = BufWriter::with_capacity(1 << 20, data.open()?);
    with_sample_type!(sample_type, T => write_samples::<T>(cube, interleave, file))
        .at(data.destination())?;
    data.finish()?;
    write_whole(&header, text(cube.info(), code, interleave))
}

fn write_samples<T: Sample>(
    cube: &dyn Cube,
    interleave: Interleave,
    mut file: impl Write,
) -> std::io::Result<()> {
    let CubeInfo { rows, cols, bands, .. } = *cube.info();
    // A piece is what lies together in the file: one band of a row in BSQ, else all of them.
    let (together, [band_step, col_step]) = match interleave {
        Interleave::Bil => (bands, [cols, 1]),
        Interleave::Bip => (bands, [1, bands]),
        Interleave::Bsq => (1, [0, 1]),
    };
    let (mut line, mut piece) = (vec![0.0; cols], vec![T::default(); together * cols]);
    for first in (0..bands).step_by(together.max(1)) {
        for row in 0..rows {
            for band in 0..together {
                cube.read(row, first + band, &mut line);
                let places = piece.iter_mut().skip(band * band_step).step_by(col_step);
                places.zip(&line).for_each(|(sample, &value)| *sample = T::from_f32(value));
            }
            file.write_all(bytemuck::cast_slice(&piece))?;
        }
    }
    file.flush()
}

fn text(info: &CubeInfo, code: usize, interleave: Interleave) -> String {
    let CubeInfo { rows, cols, bands, .. } = *info;
    let interleave = format!("{interleave:?}").to_lowercase();
    let order = u8::from(cfg!(target_endian = "big"));
    let mut text = format!(
        "ENVI\nsamples = {cols}\nlines = {rows}\nbands = {bands}\nheader offset = 0\n\
         file type = ENVI Standard\ndata type = {code}\ninterleave = {interleave}\n\
         byte order = {order}\n"
    );
    if let Some(description) = &info.description {
        text += &format!("description = {{{}}}\n", description.replace('}', ")"));
    }
    let list = |items: Vec<String>| format!("{{\n{}\n}}", items.join(",\n"));
    if let Some(wavelengths) = &info.wavelengths_nm {
        let wavelengths = list(wavelengths.iter().map(f64::to_string).collect());
        text += &format!("wavelength units = nm\nwavelength = {wavelengths}\n");
    }
    if !info.bad_bands.is_empty() {
        let good = (0..bands).map(|band| u8::from(!info.bad_bands.contains(&band)).to_string());
        text += &format!("bbl = {}\n", list(good.collect()));
    }
    for (key, value) in
        [("reflectance scale factor", info.reflectance_scale), ("tint", info.exposure)]
    {
        text.extend(value.map(|value| format!("{key} = {value}\n")));
    }
    text
}
