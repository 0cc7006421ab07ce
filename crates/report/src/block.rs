//! The parts that a report is made of.

use serde::{Deserialize, Serialize};

use crate::html::{Text, each};

/// A finished part of a report: text, a table, a figure, or several blocks collected into one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Block(pub(crate) String);

/// How much of the page's width one figure of a grid takes. A narrow window shows fewer abreast.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    /// Two abreast, which suits plots.
    Half,
    /// Three abreast.
    Third,
    /// Six abreast, for small or tall pictures.
    Sixth,
}

/// A number that the reader should see first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Headline {
    name: String,
    value: String,
    detail: String,
}

impl Headline {
    /// A value under its name.
    pub fn new(name: &str, value: impl ToString) -> Self {
        Self { name: name.to_owned(), value: value.to_string(), detail: String::new() }
    }

    /// Adds a line of small print, such as an interval.
    pub fn detail(self, detail: impl ToString) -> Self {
        Self { detail: detail.to_string(), ..self }
    }
}

impl Block {
    /// A paragraph.
    pub fn paragraph(text: &str) -> Self {
        Self(format!("<p>{}</p>", Text(text)))
    }

    /// Text whose lines and spaces matter, such as settings.
    pub fn code(text: &str) -> Self {
        Self(format!("<pre>{}</pre>", Text(text)))
    }

    /// A notice of something that makes the results less sure.
    pub fn warning(text: &str) -> Self {
        Self(format!(r#"<p class="notice warning"><b>Warning</b> {}</p>"#, Text(text)))
    }

    /// A notice that results come from simulated data.
    pub fn simulated(text: &str) -> Self {
        Self(format!(r#"<p class="notice simulated"><b>Simulated</b> {}</p>"#, Text(text)))
    }

    /// A row of large numbers.
    pub fn headlines(headlines: impl IntoIterator<Item = Headline>) -> Self {
        let cards = each(headlines, |Headline { name, value, detail }| {
            let [name, value, detail] = [&name, &value, &detail].map(|text| Text(text));
            format!("<div><dt>{name}</dt><dd>{value}<small>{detail}</small></dd></div>")
        });
        Self(format!(r#"<dl class="headlines">{cards}</dl>"#))
    }

    /// Figures side by side, in as many rows as they need.
    pub fn grid(width: Width, figures: impl IntoIterator<Item = Block>) -> Self {
        let class = match width {
            Width::Half => "half",
            Width::Third => "third",
            Width::Sixth => "sixth",
        };
        Self(format!(r#"<div class="grid {class}">{}</div>"#, Self::from_iter(figures).0))
    }

    /// Blocks that are hidden until the reader opens them.
    pub fn collapsed(summary: &str, blocks: impl IntoIterator<Item = Block>) -> Self {
        let body = Self::from_iter(blocks).0;
        Self(format!("<details><summary>{}</summary>{body}</details>", Text(summary)))
    }
}

/// One block after another.
impl FromIterator<Block> for Block {
    fn from_iter<I: IntoIterator<Item = Block>>(blocks: I) -> Self {
        Self(each(blocks, |block| block.0 + "\n"))
    }
}
