//! Decides from their names alone which files form one position.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::hash::Hash;
use std::path::{Path, PathBuf};

use super::name::{Role, Token, tokens};
use crate::format;

/// Words for images that were computed from a movie, and are not among its channels.
const DERIVED: [&str; 9] =
    ["mask", "masks", "label", "labels", "seg", "segmentation", "overlay", "preview", "copy"];

/// What tells one channel's files from another's.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Channel {
    pub numbers: Vec<u64>,
    pub name: Option<String>,
}

/// One file and its place in a position.
#[derive(Clone, Debug)]
pub(super) struct Member {
    pub path: PathBuf,
    pub frame: u64,
    pub channel: Channel,
    pub slice: u64,
}

/// The files of one position, at least one, in the order they came in.
pub(super) struct Group {
    pub members: Vec<Member>,
    /// Whether several numbers in the names could be the frame's. `frame` then numbers the files.
    pub ambiguous: bool,
}

/// A token, less what may differ between the files of a position.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Key {
    Word(String),
    Channel,
    Fixed(Role, u64),
    Free(Role),
    Slash,
}

struct Named {
    path: PathBuf,
    tokens: Vec<Token>,
}

impl Named {
    fn key(&self) -> Vec<Key> {
        let keys = self.tokens.iter().map(|token| match *token {
            Token::Word(ref word) => Key::Word(word.to_lowercase()),
            Token::Channel(_) => Key::Channel,
            Token::Number(role @ (Role::Position | Role::Item), value) => Key::Fixed(role, value),
            Token::Number(role, _) => Key::Free(role),
            Token::Slash => Key::Slash,
        });
        keys.chain([Key::Word(format::extension(&self.path))]).collect()
    }

    fn number(&self, column: usize) -> u64 {
        if let Token::Number(_, value) = self.tokens[column] { value } else { 0 }
    }

    fn numbers(&self, columns: &[usize]) -> Vec<u64> {
        columns.iter().map(|&column| self.number(column)).collect()
    }

    /// The places of the numbers that have this role.
    fn columns(&self, role: Role) -> Vec<usize> {
        let has_role = |&at: &usize| matches!(self.tokens[at], Token::Number(r, _) if r == role);
        (0..self.tokens.len()).filter(has_role).collect()
    }

    fn channel(&self) -> Channel {
        let mut names: Vec<&str> = Vec::new();
        for token in &self.tokens {
            match token {
                Token::Channel(name) if !names.iter().any(|n| n.eq_ignore_ascii_case(name)) => {
                    names.push(name);
                }
                _ => {}
            }
        }
        let name = Some(names.join(" ")).filter(|name| !name.is_empty());
        Channel { numbers: self.numbers(&self.columns(Role::Channel)), name }
    }
}

/// Gathers the items that have the same key, in the order of their first appearance.
pub(super) fn gather<T, K: Hash + Eq>(
    items: impl IntoIterator<Item = T>,
    key: impl Fn(&T) -> K,
) -> Vec<Vec<T>> {
    let mut places = HashMap::new();
    let mut groups: Vec<Vec<T>> = Vec::new();
    for item in items {
        let place = *places.entry(key(&item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(item);
    }
    groups
}

/// Groups files by the part of their paths below `root`.
pub(super) fn group(root: &Path, paths: Vec<PathBuf>) -> Vec<Group> {
    let named =
        |path: PathBuf| Named { tokens: tokens(path.strip_prefix(root).unwrap_or(&path)), path };
    let mut files: Vec<_> = paths.into_iter().map(named).collect();
    recognise_wells(&mut files);
    recognise_channels(&mut files);
    gather(files, Named::key).into_iter().flat_map(number_frames).collect()
}

/// Where `B1` stands in the place of `C1`, the C is a row of wells and not a channel.
fn recognise_wells(files: &mut [Named]) {
    let is_row_b =
        |pair: &[Token]| matches!(pair, [Token::Word(row), Token::Number(..)] if row == "B");
    let places: HashSet<usize> =
        files.iter().filter_map(|file| file.tokens.windows(2).position(is_row_b)).collect();
    for file in files {
        for &place in &places {
            if let Some(Token::Number(role @ Role::Channel, _)) = file.tokens.get_mut(place) {
                *role = Role::Item;
            }
        }
    }
}

/// Takes an unknown word for a channel's name if the names of two series differ in that word
/// alone, and it follows a position or channel number or stands where the other names a channel.
fn recognise_channels(files: &mut [Named]) {
    let keys: Vec<_> = files.iter().map(Named::key).collect();
    let blanked = |key: &[Key], at: usize| [&key[..at], &[Key::Channel], &key[at + 1..]].concat();
    let words = |key: &'_ [Key]| {
        let may_name = |key: &Key| matches!(key, Key::Word(word) if !DERIVED.contains(&&**word));
        (0..key.len() - 1).filter(|&at| may_name(&key[at])).collect::<Vec<_>>()
    };
    let distinct: HashSet<&[Key]> = keys.iter().map(Vec::as_slice).collect();
    let mut variants: HashMap<Vec<Key>, usize> = HashMap::new();
    for key in &distinct {
        words(key).into_iter().for_each(|at| *variants.entry(blanked(key, at)).or_default() += 1);
    }
    let is_place =
        |key: &Key| matches!(key, Key::Fixed(Role::Position, _) | Key::Free(Role::Channel));
    let channel_word = |key: &[Key]| {
        let is_numbered = key.iter().any(|key| matches!(key, Key::Fixed(..) | Key::Free(_)));
        words(key).into_iter().find(|&at| {
            let blanked = blanked(key, at);
            (is_numbered && distinct.contains(&*blanked))
                || (variants[&blanked] > 1 && key[..at].iter().any(is_place))
        })
    };
    let found: HashMap<_, _> = distinct.iter().map(|&key| (key, channel_word(key))).collect();
    for (file, key) in files.iter_mut().zip(&keys) {
        if let Some(at) = found[key.as_slice()]
            && let Token::Word(word) = &file.tokens[at]
        {
            file.tokens[at] = Token::Channel(word.clone());
        }
    }
}

/// Finds the frame number of files whose names differ only in numbers and channels.
fn number_frames(files: Vec<Named>) -> Vec<Group> {
    // A number that only follows the channel, as in `gfp_200ms`, does not vary.
    let channels = gather(&files, |file| file.channel());
    let varies = |&column: &usize| {
        channels.iter().any(|same| same.iter().any(|f| f.number(column) != same[0].number(column)))
    };
    let varying = |role| files[0].columns(role).into_iter().filter(varies).collect::<Vec<_>>();
    let (labelled, unlabelled) = (varying(Role::Frame), varying(Role::Unknown));
    let slices = varying(Role::Slice);
    let slice_of = |file: &Named| slices.last().map_or(0, |&column| file.number(column));
    let tells_apart = |column: usize| {
        let place = |file| (Named::number(file, column), file.channel(), file.numbers(&slices));
        files.iter().map(place).collect::<HashSet<_>>().len() == files.len()
    };
    let is_counter = |&column: &usize| {
        let values: BTreeSet<_> = files.iter().map(|file| file.number(column)).collect();
        let steps = values.iter().zip(values.iter().skip(1)).map(|(a, b)| b - a);
        tells_apart(column) && steps.eq(std::iter::repeat_n(1, values.len() - 1))
    };
    let has_label = !files[0].columns(Role::Frame).is_empty();
    // The numbers in `apart` separate positions.
    let (frame, apart) = match (&labelled[..], &unlabelled[..]) {
        // Other numbers then only accompany the frame's, as a time of day does.
        (&[.., frame], _) if tells_apart(frame) => (Some(frame), Vec::new()),
        (&[ref others @ .., frame], _) => (Some(frame), [others, &unlabelled].concat()),
        ([], _) if has_label => (None, unlabelled.clone()),
        ([], &[frame]) => (Some(frame), Vec::new()),
        ([], several) => (several.iter().copied().rfind(is_counter), Vec::new()),
    };
    let ambiguous = frame.is_none() && !has_label && !unlabelled.is_empty();
    let positions = gather(files, |file| file.numbers(&apart)).into_iter().map(|files| {
        let moments = gather(files, |file| ambiguous.then(|| file.numbers(&unlabelled)));
        let numbered = moments.into_iter().zip(0..).flat_map(|(files, moment)| {
            files.into_iter().map(move |file| Member {
                frame: frame.map_or(moment, |column| file.number(column)),
                channel: file.channel(),
                slice: slice_of(&file),
                path: file.path,
            })
        });
        Group { members: numbered.collect(), ambiguous }
    });
    positions.collect()
}
