//! TIFF's LZW, for noisy images, in which most codes stand for one or two bytes.
//!
//! Each code is a run of what has been decoded so far, with the 256 single bytes put in front. So
//! every code is one copy of a fixed size, with no branch to mispredict.

use crate::error::{Cause, fail};
use crate::memory;

const CLEAR: usize = 256;
const END: usize = 257;
const CODES: usize = 1 << 12;
/// How many bytes are copied for a run that is no longer.
const SHORT: usize = 8;

/// Fills `output`, of under 4 GiB, as far as `input` goes, and tells how far.
pub(super) fn decode(input: &[u8], output: &mut [u8]) -> Result<usize, Cause> {
    let end = CLEAR + output.len();
    let mut bytes = memory::zeros::<u8>(end + CODES)?;
    // The start and length of each code's run. The last takes those that find the table full.
    let mut runs = [[0_u32; 2]; CODES + 1];
    for byte in 0..CLEAR {
        (bytes[byte], runs[byte]) = (byte as u8, [byte as u32, 1]);
    }
    let (mut bit, mut at, mut known) = (0, CLEAR, END + 1);
    while at < end {
        let width = (known.ilog2() as usize + 1).min(12);
        let window = match &input[bit / 8..] {
            &[a, b, c, d, ..] => [a, b, c, d],
            _ if bit + width > 8 * input.len() => break,
            last => std::array::from_fn(|at| last.get(at).copied().unwrap_or(0)),
        };
        let code = (u32::from_be_bytes(window) << (bit % 8) >> (32 - width)) as usize;
        bit += width;
        match code {
            CLEAR => known = END + 1,
            END => break,
            _ if code >= known => fail!(Damaged, "its pixels hold the unknown LZW code {code}"),
            _ => {
                let [start, length] = runs[code].map(|value| value as usize);
                if length <= SHORT {
                    bytes.copy_within(start..start + SHORT, at);
                } else {
                    bytes.copy_within(start..start + length, at);
                }
                // The newest run ends with the first byte of this one.
                if start + length > at {
                    bytes[at + length - 1] = bytes[start];
                }
                runs[known] = [at as u32, length as u32 + 1];
                (at, known) = (at + length, (known + 1).min(CODES));
            }
        }
    }
    let decoded = &bytes[CLEAR..at.min(end)];
    output[..decoded.len()].copy_from_slice(decoded);
    Ok(decoded.len())
}
