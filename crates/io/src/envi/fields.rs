//! The `key = value` pairs of an ENVI header.

use std::collections::HashMap;

use crate::error::{Cause, fail};

/// The values by their keys, which are in lower case with single spaces. Lists have no braces.
pub(super) struct Fields(HashMap<String, String>);

impl Fields {
    pub(super) fn parse(text: &str) -> Result<Self, Cause> {
        let text = text.trim_start_matches('\u{feff}');
        let lines = text.split(['\n', '\r']).map(str::trim);
        let mut lines = lines.filter(|line| !line.is_empty() && !line.starts_with(';'));
        let first = lines.next().unwrap_or_default();
        if !first.get(..4).is_some_and(|start| start.eq_ignore_ascii_case("ENVI")) {
            let esri = ["NROWS", "NCOLS"].iter().all(|key| text.to_uppercase().contains(key));
            let kind = if esri { "an ESRI header (NROWS, NCOLS)" } else { "a header" };
            let start: String = first.chars().take(40).collect();
            fail!(Unsupported, "{kind} that is not ENVI: it starts with {start:?}, not \"ENVI\"");
        }
        let mut fields = HashMap::new();
        while let Some(line) = lines.next() {
            let Some((key, value)) = line.split_once('=') else { continue };
            let (key, mut value) = (crate::listing::spelling(key), value.trim().to_owned());
            // Some writers put the opening brace on a line of its own.
            if value.is_empty() && lines.clone().next().is_some_and(|next| next.starts_with('{')) {
                value.extend(lines.next());
            }
            if value.starts_with('{') {
                let mut closed = value.contains('}');
                while !closed {
                    let Some(line) = lines.next() else {
                        fail!(CutShort, "the braces of `{key}` are never closed");
                    };
                    value.extend(["\n", line]);
                    closed = line.contains('}');
                }
                value = value[1..value.rfind('}').unwrap_or(1)].trim().to_owned();
            }
            fields.insert(key, value);
        }
        Ok(Self(fields))
    }

    /// A value that is there and not empty.
    pub(super) fn text(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(String::as_str).filter(|value| !value.is_empty())
    }

    pub(super) fn whole(&self, key: &str) -> Result<Option<usize>, Cause> {
        let Some(text) = self.text(key) else { return Ok(None) };
        match text.split(';').next().and_then(decimal) {
            Some(number) if number >= 0.0 && number.fract() == 0.0 => Ok(Some(number as usize)),
            _ => fail!(Damaged, "`{key}` is {text:?}; expected a whole number from 0 up"),
        }
    }

    pub(super) fn required(&self, key: &str) -> Result<usize, Cause> {
        self.whole(key)?.ok_or_else(|| Cause::Missing(format!("the header has no `{key}`")))
    }

    /// A value that is a finite number.
    pub(super) fn number(&self, key: &str) -> Option<f64> {
        decimal(self.text(key)?)
    }

    /// The items of a list that are not empty.
    pub(super) fn items(&self, key: &str) -> Vec<&str> {
        let items = self.text(key).unwrap_or_default().split(',').map(str::trim);
        items.filter(|item| !item.is_empty()).collect()
    }

    /// A list of one number per band, with decimal points or commas.
    pub(super) fn per_band(&self, key: &str, bands: usize) -> Result<Option<Vec<f64>>, Cause> {
        let Some(text) = self.text(key) else { return Ok(None) };
        let split = |at_commas: bool| -> Vec<&str> {
            let parts =
                text.split(|c: char| c.is_whitespace() || c == ';' || at_commas && c == ',');
            parts.map(|part| part.trim_matches(',')).filter(|part| !part.is_empty()).collect()
        };
        let (plain, spaced) = (split(true), split(false));
        // With decimal commas, only the spaces tell where one number ends.
        let has_commas = !text.contains('.') && spaced.iter().all(|n| decimal(n).is_some());
        let items = if plain.len() != bands && has_commas { spaced } else { plain };
        if items.len() != bands {
            fail!(Mismatch, "the header has {bands} bands, but {} values in `{key}`", items.len());
        }
        let number = |item: &&str| match decimal(item) {
            Some(number) => Ok(number),
            None => fail!(Damaged, "`{key}` holds {item:?}; expected a number"),
        };
        items.iter().map(number).collect::<Result<_, _>>().map(Some)
    }
}

/// A finite number with a decimal point or comma.
pub(super) fn decimal(text: &str) -> Option<f64> {
    crate::table::parse_number(text.trim())
}
