//! Splits the path of one file into words and numbers, and tells what each may mean.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

/// What a number in a name counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Role {
    Position,
    Channel,
    Frame,
    Slice,
    /// Things that are never parts of one movie: samples, traps, folders.
    Item,
    /// Nothing in the name says.
    Unknown,
}

/// A piece of a name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Token {
    Word(String),
    /// The name of a channel.
    Channel(String),
    Number(Role, u64),
    /// The end of a folder's name.
    Slash,
}

/// The role that a word gives to the number after it.
fn role_after(word: &str) -> Option<Role> {
    Some(match word.to_lowercase().as_str() {
        "position" | "positions" | "pos" | "p" | "xy" | "s" | "site" | "stage" | "scene"
        | "series" | "fov" | "field" | "point" | "loc" | "location" | "m" => Role::Position,
        "channel" | "channels" | "chan" | "ch" | "c" | "w" | "wavelength" => Role::Channel,
        "frame" | "frames" | "fr" | "time" | "timepoint" | "tp" | "t" => Role::Frame,
        "z" | "slice" | "plane" => Role::Slice,
        "trap" | "chamber" | "trench" | "lane" | "well" | "tile" | "roi" | "chip" | "sample"
        | "strain" | "isolate" | "plate" | "dish" | "colony" | "replicate" | "rep" | "still" => {
            Role::Item
        }
        _ => return None,
    })
}

pub(super) fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

/// Contrast methods, fluorescent proteins, stains and laser lines.
static CHANNEL: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?ix-u)^(
            (phase|ph|pc)([\ _-]?contrast)? | phc | bf | bright[\ _-]?field | dic | trans(mitted)?
            | fluo(r|rescence)? | (e|sf|m|msf|tag)?[bcgyr]fp | m?(cherry|venus|scarlet|kate|orange)
            | m?(turquoise|neongreen|citrine|cerulean) | tdtomato | dsred | dapi | hoechst | fitc
            | tritc | txr(ed)? | texas[\ _-]?red | sytox | syto | red | green | blue
            | cy[2357] | (alexa|af|atto)[0-9]{3} | [3-7][0-9]{2}nm
        )((?u:[^a-z]) | $ | (t|z|xy|pos|position|time|frames?)[0-9])",
    )
});

/// Micro-Manager 1.4 labels nothing: frame, channel name, slice.
static MICRO_MANAGER: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?i:img)_([0-9]{9})_(.*)_([0-9]{3})$"));

/// The tokens of a file's path, without its extension.
pub(super) fn tokens(path: &Path) -> Vec<Token> {
    let mut tokens = Vec::new();
    for folder in path.parent().into_iter().flat_map(Path::iter) {
        split(&folder.to_string_lossy(), Role::Item, &mut tokens);
        tokens.push(Token::Slash);
    }
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    match MICRO_MANAGER.captures(&stem).map(|captures| captures.extract()) {
        Some((_, [frame, channel, slice])) => tokens.extend([
            number(Role::Frame, frame),
            Token::Channel(channel.to_owned()),
            number(Role::Slice, slice),
        ]),
        None => split(&stem, Role::Unknown, &mut tokens),
    }
    tokens
}

fn number(role: Role, digits: &str) -> Token {
    digits.parse().map_or_else(|_| Token::Word(digits.into()), |value| Token::Number(role, value))
}

/// Splits off the characters at the start that pass a test.
fn take<'a>(text: &mut &'a str, test: impl Fn(char) -> bool) -> &'a str {
    let (taken, rest) = text.split_at(text.find(|letter| !test(letter)).unwrap_or(text.len()));
    *text = rest;
    taken
}

fn is_digit(letter: char) -> bool {
    letter.is_ascii_digit()
}

fn is_separator(letter: char) -> bool {
    letter.is_ascii() && !letter.is_ascii_alphanumeric()
}

/// Appends the tokens of one file or folder name, in which a bare number has the role `bare`.
fn split(mut text: &str, bare: Role, tokens: &mut Vec<Token>) {
    loop {
        let gap = take(&mut text, is_separator);
        if text.is_empty() {
            return;
        }
        if let Some(name) = CHANNEL.captures(text).and_then(|captures| captures.get(1)) {
            tokens.push(Token::Channel(name.as_str().to_owned()));
            text = &text[name.end()..];
        } else if text.starts_with(is_digit) {
            let digits = take(&mut text, is_digit);
            match text.strip_prefix('.') {
                // A measurement such as -0.32 describes the image and counts nothing.
                Some(mut rest) if !gap.is_empty() && rest.starts_with(is_digit) => {
                    tokens
                        .push(Token::Word(format!("{gap}{digits}.{}", take(&mut rest, is_digit))));
                    text = rest;
                }
                _ => tokens.push(number(bare, digits)),
            }
        } else {
            let word = take(&mut text, |letter| !is_separator(letter) && !is_digit(letter));
            let (prefix, label) = split_label(word);
            // A lone capital that stands apart from the number is a name, as in `strain_C_001`.
            let mut rest = text;
            if !matches!(label.as_bytes(), [b'A'..=b'S' | b'U'..=b'Z']) {
                take(&mut rest, |letter| "_- =".contains(letter));
            }
            let digits = take(&mut rest, is_digit);
            match role_after(label).filter(|_| !digits.is_empty()) {
                Some(role) => {
                    split(prefix, bare, tokens);
                    tokens.push(number(role, digits));
                    text = rest;
                    // MetaMorph appends the channel's name: `w1Phase 100x_s3`.
                    if label.eq_ignore_ascii_case("w") && names_a_channel(text) {
                        tokens.push(Token::Channel(take(&mut text, |c| c != '_').to_owned()));
                    }
                }
                None => tokens.push(Token::Word(word.to_owned())),
            }
        }
    }
}

fn names_a_channel(mut text: &str) -> bool {
    let word = take(&mut text, char::is_alphabetic);
    !word.is_empty() && role_after(word).is_none()
}

/// Parts a word from a label that is glued to its end, as in `ecoliPos` and `ecolixy`.
fn split_label(word: &str) -> (&str, &str) {
    let bytes = word.as_bytes();
    let is_hump =
        |&at: &usize| bytes[at - 1].is_ascii_lowercase() && bytes[at].is_ascii_uppercase();
    let start = match word.strip_suffix("xy") {
        _ if role_after(word).is_some() => 0,
        Some(prefix) => prefix.len(),
        None => (1..bytes.len()).rfind(is_hump).unwrap_or(0),
    };
    word.split_at(start)
}
