//! The pieces of markup that blocks share.

use std::fmt::{self, Write};

use crate::{Block, Colour};

/// Prints text so that it stays text, in an element or a quoted attribute of HTML or SVG.
pub(crate) struct Text<'a>(pub(crate) &'a str);

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            other => f.write_char(other),
        })
    }
}

/// The markup of each item, end to end.
pub(crate) fn each<T>(
    items: impl IntoIterator<Item = T>,
    markup: impl FnMut(T) -> String,
) -> String {
    items.into_iter().map(markup).collect()
}

/// One entry of a legend.
#[derive(Clone, Debug)]
pub(crate) struct Key {
    pub(crate) name: String,
    pub(crate) colour: Colour,
    pub(crate) dashed: bool,
}

/// `body` under its title, and above its legend if there are any keys.
pub(crate) fn figure(title: &str, body: &str, keys: &[Key]) -> Block {
    let entries = each(keys, |Key { name, colour, dashed }| {
        let line = if *dashed { "dotted" } else { "solid" };
        format!(r#"<li><i style="border-top:3px {line} {colour}"></i>{}</li>"#, Text(name))
    });
    let legend =
        if keys.is_empty() { entries } else { format!(r#"<ul class="legend">{entries}</ul>"#) };
    Block(format!("<figure><figcaption>{}</figcaption>{body}{legend}</figure>", Text(title)))
}
