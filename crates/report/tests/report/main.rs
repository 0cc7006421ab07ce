//! The page, read back with an XML parser and a JPEG decoder.

mod pictures;
mod plots;
mod text;

use bactolens_report::{Block, Report};
use roxmltree::{Document, Node, ParsingOptions};

fn page(block: impl Into<Block>) -> String {
    Report::new("Title", "Subtitle").push(block).to_string()
}

/// Fails unless the page is well formed.
fn parse(page: &str) -> Document<'_> {
    Document::parse_with_options(page, ParsingOptions { allow_dtd: true, ..Default::default() })
        .unwrap()
}

fn elements<'a>(page: &'a Document<'a>, tag: &str) -> Vec<Node<'a, 'a>> {
    page.descendants().filter(|node| node.tag_name().name() == tag).collect()
}

/// The text within each element of one kind.
fn texts(page: &Document<'_>, tag: &str) -> Vec<String> {
    let text = |node: &Node<'_, '_>| {
        let pieces = node.descendants().filter(Node::is_text).filter_map(|piece| piece.text());
        pieces.map(str::trim).collect()
    };
    elements(page, tag).iter().map(text).collect()
}
