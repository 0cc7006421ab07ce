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

impl Group {
    pub fn alone(path: PathBuf) -> Self {
        let member = Member { path, frame: 0, channel: Channel::default(), slice: 0 };
        Self { members: vec![member], ambiguous: false }
    }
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

    fn slice(&self) -> u64 {
        self.columns(Role::Slice).pop().map_or(0, |column| self.number(column))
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
        let is_derived =
            key.iter().any(|key| matches!(key, Key::Word(w) if DERIVED.contains(&&**w)));
        (0..key.len() - 1)
            .filter(|&at| !is_derived && matches!(key[at], Key::Word(_)))
            .collect::<Vec<_>>()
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

/// Makes plain words of the channel names that all channels share, such as a strain's `gfp`.
fn drop_shared_names(files: &mut [Named]) {
    if files.iter().all(|file| file.channel() == files[0].channel()) {
        return;
    }
    for column in 0..files[0].tokens.len() {
        if let Token::Channel(name) = files[0].tokens[column].clone()
            && files.iter().all(|file| file.tokens[column] == files[0].tokens[column])
        {
            files.iter_mut().for_each(|file| file.tokens[column] = Token::Word(name.clone()));
        }
    }
}

/// What the numbers that vary between files with one key mean. Numbers go by their column.
enum Reading {
    Clear {
        frame: Option<usize>,
        /// The numbers that separate positions.
        apart: Vec<usize>,
    },
    /// Any of these numbers may be the frame's.
    Ambiguous(Vec<usize>),
}

/// The columns of this role whose numbers differ within one of the sets of files.
fn varying(sets: &[Vec<&Named>], role: Role) -> Vec<usize> {
    let differs =
        |set: &Vec<&Named>, at| set.iter().any(|file| file.number(at) != set[0].number(at));
    let columns = sets[0][0].columns(role).into_iter();
    columns.filter(|&at| sets.iter().any(|set| differs(set, at))).collect()
}

fn read_numbers(files: &[Named]) -> Reading {
    let labelled = varying(&[files.iter().collect()], Role::Frame);
    // A number that only follows the channel, as in `gfp_200ms`, does not vary.
    let unlabelled = varying(&gather(files, |file| file.channel()), Role::Unknown);
    let tells_apart = |column: usize| {
        let place = |file: &Named| (file.number(column), file.channel(), file.slice());
        files.iter().map(place).collect::<HashSet<_>>().len() == files.len()
    };
    let is_counter = |&column: &usize| {
        let values: BTreeSet<_> = files.iter().map(|file| file.number(column)).collect();
        tells_apart(column) && values.iter().zip(values.iter().skip(1)).all(|(a, b)| b - a == 1)
    };
    let clear = |frame, apart| Reading::Clear { frame, apart };
    let all_precede = |label: usize| unlabelled.iter().all(|&column| column < label);
    match (&labelled[..], &unlabelled[..]) {
        // Other numbers then only accompany the frame's, as a time of day does.
        (&[.., frame], _) if tells_apart(frame) => clear(Some(frame), Vec::new()),
        (&[ref others @ .., frame], _) if all_precede(frame) => {
            clear(Some(frame), [others, &unlabelled].concat())
        }
        ([_, ..], _) => Reading::Ambiguous([labelled, unlabelled].concat()),
        ([], []) => clear(None, Vec::new()),
        // Each is the only frame of its movie.
        ([], _) if files[0].columns(Role::Frame).pop().is_some_and(all_precede) => {
            clear(None, unlabelled)
        }
        ([], &[frame]) => clear(Some(frame), Vec::new()),
        ([], several) => match several.iter().copied().rfind(is_counter) {
            None => Reading::Ambiguous(unlabelled),
            frame => clear(frame, Vec::new()),
        },
    }
}

/// Groups files whose names differ only in numbers and channels.
fn number_frames(mut files: Vec<Named>) -> Vec<Group> {
    drop_shared_names(&mut files);
    let member = |file: Named, frame| Member {
        frame,
        channel: file.channel(),
        slice: file.slice(),
        path: file.path,
    };
    match read_numbers(&files) {
        Reading::Clear { frame, apart } => {
            let numbered = |file: Named| {
                let frame = frame.map_or(0, |column| file.number(column));
                member(file, frame)
            };
            let group = |files: Vec<Named>| Group {
                members: files.into_iter().map(numbered).collect(),
                ambiguous: false,
            };
            gather(files, |file| file.numbers(&apart)).into_iter().map(group).collect()
        }
        Reading::Ambiguous(columns) => {
            let moments = gather(files, |file| file.numbers(&columns)).into_iter().zip(0..);
            let members =
                moments.flat_map(|(files, at)| files.into_iter().map(move |f| member(f, at)));
            vec![Group { members: members.collect(), ambiguous: true }]
        }
    }
}
