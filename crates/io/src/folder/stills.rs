//! Tells the stain images that were taken after a movie from positions of their own.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

use super::group::{Channel, Group, Member, gather};
use super::name::{Role, Token, pattern, tokens};
use super::{Content, Position, shared_folder};
use crate::format;

/// Words that mark a file or folder as holding stains.
const MARKS: [&str; 5] = ["stains", "stain", "stained", "fish", "genotyping"];

/// Channels that may be imaged once, after the cells are fixed.
static DYE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i-u)\b(cy[0-9]|alexa|af[0-9]|atto|txr|texas|fitc|tritc|dapi|hoechst)")
});

/// Parts the dyes that have one image from the channels that are movies.
pub(super) fn split(group: Group) -> Vec<Group> {
    let is_dye = |file: &Member| file.channel.name.as_ref().is_some_and(|name| DYE.is_match(name));
    if !group.members.iter().any(is_dye) || group.members.iter().all(is_dye) {
        return vec![group];
    }
    let frames = |files: &[Member]| match gather(files, |file| file.frame).len() {
        1 => format::open(&files[0].path)
            .and_then(|file| file.stack(0))
            .ok()
            .map(|it| it.info().shape.frames),
        count => Some(count),
    };
    let channels = gather(group.members.clone(), |file| file.channel.clone());
    let (stills, filmed): (Vec<_>, Vec<_>) =
        channels.into_iter().partition(|files| is_dye(&files[0]) && frames(files) <= Some(1));
    // Of two frames, one may simply be missing.
    if stills.is_empty() || filmed.iter().all(|files| frames(files) <= Some(2)) {
        return vec![group];
    }
    let stills = stills.into_iter().flatten().map(|file| Member { frame: 0, ..file }).collect();
    vec![Group { members: filmed.concat(), ..group }, Group { members: stills, ambiguous: false }]
}

/// What a position's name says of it.
struct Name {
    /// The numbers of the stage position.
    place: Vec<u64>,
    dye: Option<String>,
    is_marked: bool,
    in_stains_folder: bool,
}

impl Name {
    fn of(position: &Position, root: &Path) -> Self {
        let path = position.order.strip_prefix(root).unwrap_or(&position.order);
        let in_stains_folder = path.parent().is_some_and(|folder| folder.ends_with(MARKS[0]));
        let mut name = Self { place: Vec::new(), dye: None, is_marked: false, in_stains_folder };
        for token in tokens(path) {
            match token {
                Token::Number(Role::Position, number) => name.place.push(number),
                Token::Channel(channel) if DYE.is_match(&channel) => name.dye = Some(channel),
                Token::Word(word) => name.is_marked |= MARKS.contains(&&*word.to_lowercase()),
                _ => {}
            }
        }
        name.place.dedup();
        if let (Content::Part(_, index), []) = (&position.content, &name.place[..]) {
            name.place.push(*index as u64);
        }
        name
    }
}

fn is_movie(position: &Position) -> bool {
    match &position.content {
        Content::Series(files) if files.iter().any(|file| file.frame != files[0].frame) => true,
        _ => position.open().is_ok_and(|stack| stack.info().shape.frames > 1),
    }
}

/// How far two paths begin alike, and then their files' names.
fn likeness(a: &Path, b: &Path) -> [usize; 2] {
    let names = [a, b].map(|path| path.file_name().unwrap_or_default());
    [[a.as_os_str(), b.as_os_str()], names].map(|[a, b]| {
        a.as_encoded_bytes().iter().zip(b.as_encoded_bytes()).take_while(|(a, b)| a == b).count()
    })
}

/// Moves each still to its movie: that of the same stage position whose path is most like its own.
///
/// A still has one frame, and a dye or a word such as `stains` in its path.
pub(crate) fn attach(positions: Vec<Position>) -> Vec<Position> {
    let root = shared_folder(positions.iter().map(|position| &*position.order));
    let names: Vec<Name> = positions.iter().map(|position| Name::of(position, root)).collect();
    let all = 0..positions.len();
    let is_still =
        |&at: &usize| (names[at].is_marked || names[at].dye.is_some()) && !is_movie(&positions[at]);
    let (stills, others): (Vec<usize>, Vec<usize>) = all.partition(is_still);
    let owner = |&still: &usize| {
        let same_place = others.iter().copied().filter(|&at| names[at].place == names[still].place);
        let owner =
            same_place.max_by_key(|&at| likeness(&positions[at].order, &positions[still].order))?;
        (names[still].in_stains_folder || is_movie(&positions[owner])).then_some((still, owner))
    };
    let moves: Vec<(usize, usize)> = stills.iter().filter_map(owner).collect();

    let mut positions: Vec<Option<Position>> = positions.into_iter().map(Some).collect();
    for (from, to) in moves {
        if let (Some(mut still), Some(movie)) = (positions[from].take(), &mut positions[to]) {
            // Only a series takes its channels' names from its files'.
            if let Content::File = still.content {
                let channel = Channel { numbers: Vec::new(), name: names[from].dye.clone() };
                let path = still.order.clone();
                still.content = Content::Series(vec![Member { path, frame: 0, channel, slice: 0 }]);
            }
            movie.stills.push(still);
        }
    }
    positions.into_iter().flatten().collect()
}
