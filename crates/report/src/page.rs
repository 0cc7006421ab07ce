//! The page that holds the blocks.

use std::fmt;

use crate::Block;
use crate::html::{Text, each};

/// One self-contained HTML page. It prints as the contents of the file.
#[derive(Clone, Debug)]
pub struct Report {
    title: String,
    subtitle: String,
    sections: Vec<String>,
    blocks: Vec<Block>,
    refresh_s: Option<u32>,
}

impl Report {
    /// An empty page. The subtitle says what was analysed.
    pub fn new(title: &str, subtitle: &str) -> Self {
        let (title, subtitle) = (title.to_owned(), subtitle.to_owned());
        Self { title, subtitle, sections: Vec::new(), blocks: Vec::new(), refresh_s: None }
    }

    /// Makes a browser load the page again after this many seconds, or never.
    pub fn refresh(&mut self, seconds: Option<u32>) -> &mut Self {
        self.refresh_s = seconds;
        self
    }

    /// Adds a block at the end.
    pub fn push(&mut self, block: impl Into<Block>) -> &mut Self {
        self.blocks.push(block.into());
        self
    }

    /// Adds a heading, which the top of the page links to, and blocks under it.
    pub fn section(&mut self, title: &str, blocks: impl IntoIterator<Item = Block>) -> &mut Self {
        let heading = format!(r#"<h2 id="section-{}">{}</h2>"#, self.sections.len(), Text(title));
        self.sections.push(title.to_owned());
        self.blocks.push(Block(heading));
        self.blocks.extend(blocks);
        self
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (title, subtitle) = (Text(&self.title), Text(&self.subtitle));
        let (style, release) = (include_str!("style.css"), env!("CARGO_PKG_VERSION"));
        let linked = self.sections.iter().enumerate().filter(|_| self.sections.len() > 2);
        let links =
            each(linked, |(at, title)| format!(r##"<a href="#section-{at}">{}</a>"##, Text(title)));
        let refresh =
            each(self.refresh_s, |s| format!("<meta http-equiv=\"refresh\" content=\"{s}\"/>\n"));
        writeln!(
            f,
            r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8"/>
<meta name="viewport" content="width=device-width, initial-scale=1"/>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'"/>
{refresh}<title>{title} · Bactolens</title>
<style>
{style}</style>
</head>
<body>
<header><small>Bactolens {release}</small><h1>{title}</h1><p>{subtitle}</p><nav>{links}</nav></header>
<main>"#
        )?;
        self.blocks.iter().try_for_each(|block| writeln!(f, "{}", block.0))?;
        writeln!(f, "</main>\n</body>\n</html>")
    }
}
