//! Reads and writes at an offset, so that threads can share a file.

use std::fs::File;
use std::io;
use std::path::Path;

use crate::error::{Cause, fail};
use crate::{limits, memory};

#[cfg(unix)]
pub(crate) fn read_at(file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, buffer, offset)
}

#[cfg(unix)]
pub(crate) fn write_at(file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
    std::os::unix::fs::FileExt::write_all_at(file, bytes, offset)
}

#[cfg(windows)]
pub(crate) fn read_at(file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
    use std::os::windows::fs::FileExt;
    repeat(buffer.len(), |done| file.seek_read(&mut buffer[done..], offset + done as u64))
}

#[cfg(windows)]
pub(crate) fn write_at(file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
    use std::os::windows::fs::FileExt;
    repeat(bytes.len(), |done| file.seek_write(&bytes[done..], offset + done as u64))
}

/// Repeats a transfer that may stop early until `length` bytes have passed.
#[cfg(windows)]
fn repeat(length: usize, mut transfer: impl FnMut(usize) -> io::Result<usize>) -> io::Result<()> {
    let mut done = 0;
    while done < length {
        match transfer(done)? {
            0 => return Err(io::ErrorKind::UnexpectedEof.into()),
            count => done += count,
        }
    }
    Ok(())
}

/// Checks that a file of `length` bytes has `count` of them from `offset` on.
pub(crate) fn check_holds(length: u64, offset: u64, count: u64) -> Result<(), Cause> {
    let end = offset.saturating_add(count);
    if end > length {
        fail!(CutShort, "it has {length} bytes, but its data runs to byte {end}");
    }
    Ok(())
}

/// A block of metadata in a file of `length` bytes.
pub(crate) fn read_block(
    file: &File,
    length: u64,
    offset: u64,
    count: u64,
) -> Result<Vec<u8>, Cause> {
    check_holds(length, offset, count)?;
    limits::check_metadata(count)?;
    let mut bytes = memory::zeros(count as usize)?;
    read_at(file, offset, &mut bytes)?;
    Ok(bytes)
}

/// A file that is all metadata.
pub(crate) fn read_metadata(path: &Path) -> Result<Vec<u8>, Cause> {
    let length = regular_length(path)?;
    read_block(&File::open(path)?, length, 0, length)
}

/// The length of a file that another names, which must not be a pipe or the like.
pub(crate) fn regular_length(path: &Path) -> Result<u64, Cause> {
    match path.metadata()? {
        found if found.is_file() => Ok(found.len()),
        _ => fail!(Unsupported, "it is not an ordinary file"),
    }
}

/// The little-endian integer in up to 8 bytes.
pub(crate) fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}
