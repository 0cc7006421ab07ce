//! CSV tables, in and out.

mod read;
mod spectra;
mod write;

use std::borrow::Cow;

pub(crate) use self::read::parse_number;
pub use self::read::{Row, Table};
pub use self::spectra::{Columns, Labelling, SpectraTable};
pub use self::write::{TableWriter, write_table};

/// Whether a spreadsheet would evaluate this text, were it not for any apostrophes before it.
fn looks_like_formula(text: &str) -> bool {
    let bare = text.trim_start_matches('\'');
    let is_number = bare.parse::<f64>().is_ok_and(f64::is_finite);
    !is_number
        && (bare.starts_with(['\t', '\r'])
            || bare.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']))
}

/// Puts an apostrophe before text that a spreadsheet would evaluate.
fn guard(text: &str) -> Cow<'_, str> {
    if looks_like_formula(text) { format!("'{text}").into() } else { text.into() }
}

/// Undoes [`guard`].
fn unguard(text: &str) -> &str {
    text.strip_prefix('\'').filter(|rest| looks_like_formula(rest)).unwrap_or(text)
}
