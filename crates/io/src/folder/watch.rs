//! The frames of a folder, one at a time, while a microscope writes them.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use bactolens_core::{Plane, PlaneIndex, Region, Shape, Stack, StackInfo};

use super::group::{Channel, Member};
use super::name::{Role, Token, tokens};
use super::series::{Series, step};
use super::{Content, Grouping, Position, attach, find_images, plan_folder};
use crate::error::{At, Cause, Result};

/// A file is read once its size and time have not changed for this long.
const SETTLING: Duration = Duration::from_millis(500);

/// One frame of one position, read whole.
pub struct Arrival {
    /// Numbers the positions in the order in which their first frames arrived. See
    /// [`Watch::positions`] for the order that [`open`](crate::open) would give them.
    pub id: usize,
    info: StackInfo,
    planes: Vec<Plane>,
}

/// A stack of one frame.
impl Stack for Arrival {
    fn info(&self) -> &StackInfo {
        &self.info
    }

    fn region(&self, index: PlaneIndex, region: Region) -> bactolens_core::Result<Plane> {
        self.info.shape.check(index, region)?;
        let plane = &self.planes[index.channel * self.info.shape.slices + index.slice];
        Ok(plane.crop(region).ok_or("the frame is smaller than its header says")?)
    }
}

/// A position of a watched folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Watched {
    /// The [`id`](Arrival::id) of its frames, once one has arrived.
    pub id: Option<usize>,
    /// Its file, or the folder of its files.
    pub path: PathBuf,
    /// Why its next frame cannot be read yet, if a file of it is there.
    pub obstacle: Option<String>,
}

/// How far one position has been read.
#[derive(Clone)]
struct Cursor {
    /// A file of its first frame, and its place in that file.
    first: (PathBuf, usize),
    frames: usize,
    /// The files' own number for the last frame that was read.
    number: Option<u64>,
}

type Stamp = (u64, Option<SystemTime>);

/// A folder that is being filled. Files are grouped as [`open`](crate::open) groups them.
///
/// A frame is handed over once all its files are there, have stopped changing and can be read to
/// their ends. Until then its position waits, and the others go on.
pub struct Watch {
    folder: PathBuf,
    files: Vec<PathBuf>,
    found: Vec<Position>,
    watched: Vec<Watched>,
    cursors: Vec<Cursor>,
    /// When each file was first seen as it is now.
    stamps: HashMap<PathBuf, (Stamp, Instant)>,
}

impl Watch {
    /// Starts with the frames that are already there. The folder must exist, and may be empty.
    pub fn new(folder: impl AsRef<Path>) -> Result<Self> {
        let folder = folder.as_ref().to_owned();
        folder.read_dir().at(&folder)?;
        let (files, found, watched, cursors, stamps) = Default::default();
        Ok(Self { folder, files, found, watched, cursors, stamps })
    }

    /// The positions as of the last [`poll`](Self::poll), in natural order.
    pub fn positions(&self) -> &[Watched] {
        &self.watched
    }

    /// Gives `take` the next frame of each position that has one ready, and counts them. It does
    /// not wait.
    pub fn poll(&mut self, mut take: impl FnMut(Arrival)) -> Result<usize> {
        let files = match find_images(&self.folder) {
            Err(error) if matches!(error.cause, Cause::Missing(_)) => Vec::new(),
            found => found?.images,
        };
        // Grouping reads headers, which may have been incomplete the last time.
        if files != self.files || self.watched.iter().any(|it| it.obstacle.is_some()) {
            for file in &files {
                self.stamps.entry(file.clone()).or_insert_with(|| (stamp(file), Instant::now()));
            }
            self.found = attach(plan_folder(&self.folder, files.clone(), Grouping::ByName));
            self.files = files;
        }
        let found = std::mem::take(&mut self.found);
        let mut count = 0;
        let visit = |position: &Position| {
            let outcome = self.advance(position).map(|arrival| {
                count += usize::from(arrival.is_some());
                arrival.map(&mut take)
            });
            let obstacle = outcome.err().map(|error| error.to_string());
            Watched { id: self.id(position), path: position.path.clone(), obstacle }
        };
        self.watched = found.iter().map(visit).collect();
        self.found = found;
        Ok(count)
    }

    fn id(&self, position: &Position) -> Option<usize> {
        self.cursors.iter().position(|Cursor { first: (file, part), .. }| match &position.content {
            Content::Series(members) => members.iter().any(|member| member.path == *file),
            _ => (&position.order, place(position)) == (file, *part),
        })
    }

    fn advance(&mut self, position: &Position) -> bactolens_core::Result<Option<Arrival>> {
        let id = self.id(position).unwrap_or(self.cursors.len());
        let first = (position.order.clone(), place(position));
        let fresh = Cursor { first, frames: 0, number: None };
        let mut cursor = self.cursors.get(id).cloned().unwrap_or(fresh);
        let members =
            if let Content::Series(members) = &position.content { &members[..] } else { &[] };

        let (stack, frame) = if members.iter().any(|member| member.frame != members[0].frame) {
            let Some(files) = next_files(members, &cursor)? else { return Ok(None) };
            self.check_settled(files.iter().map(|file| &file.path))?;
            cursor.number = Some(files[0].frame);
            (Box::new(Series::open(&files)?) as Box<dyn Stack>, 0)
        } else {
            self.check_settled(members.iter().map(|file| &file.path).chain([&position.order]))?;
            let stack = position.open()?;
            let frames = stack.info().shape.frames;
            if cursor.frames >= frames {
                return Ok(None);
            } else if frames == 1 && self.names_a_channel(&position.order) {
                let text = "its channels are known once its second frame begins";
                return Err(Cause::Missing(text.into()).at(&position.order).into());
            }
            (stack, cursor.frames)
        };

        let shape = Shape { frames: 1, ..stack.info().shape };
        let planes = shape.planes().map(|index| stack.plane(PlaneIndex { frame, ..index }));
        let planes = planes.collect::<bactolens_core::Result<_>>()?;
        cursor.frames += 1;
        match self.cursors.get_mut(id) {
            Some(known) => *known = cursor,
            None => self.cursors.push(cursor),
        }
        Ok(Some(Arrival { id, info: StackInfo { shape, ..stack.info().clone() }, planes }))
    }

    fn names_a_channel(&self, file: &Path) -> bool {
        let tokens = tokens(file.strip_prefix(&self.folder).unwrap_or(file));
        tokens.iter().any(|it| matches!(it, Token::Channel(_) | Token::Number(Role::Channel, _)))
    }

    fn check_settled<'a>(&mut self, files: impl Iterator<Item = &'a PathBuf>) -> Result<()> {
        let mut outcome = Ok(());
        for file in files {
            let now = (stamp(file), Instant::now());
            let seen = self.stamps.entry(file.clone()).or_insert(now);
            if seen.0 != now.0 {
                *seen = now;
            }
            if seen.1.elapsed() < SETTLING {
                outcome = Err(Cause::Missing("the file may still be growing".into()).at(file));
            }
        }
        outcome
    }
}

fn stamp(file: &Path) -> Stamp {
    file.metadata().map_or((0, None), |about| (about.len(), about.modified().ok()))
}

fn place(position: &Position) -> usize {
    if let Content::Part(_, index) = position.content { index } else { 0 }
}

/// The files of a series' next frame, or `None` if it has not begun. Fails while it lacks one that
/// the first frame has, or if only a later frame is there.
fn next_files(members: &[Member], cursor: &Cursor) -> Result<Option<Vec<Member>>> {
    let numbers = Vec::from_iter(members.iter().map(|file| file.frame).collect::<BTreeSet<_>>());
    let files = |number: u64| members.iter().filter(move |file| file.frame == number);
    let fault = |text: &str, number: u64| {
        let file = files(number).next().unwrap_or(&members[0]);
        Err(Cause::Missing(text.into()).at(&file.path))
    };
    let last = cursor.frames.checked_sub(1).and_then(|at| numbers.get(at).copied());
    if let Some(number) = cursor.number.filter(|&number| last != Some(number)) {
        return fault("the frames before this one have changed since it was read", number);
    }
    let Some(&number) = numbers.get(cursor.frames) else { return Ok(None) };
    if last.is_some_and(|last| number - last != step(&numbers)) {
        return fault("the frame before this one is missing", number);
    }
    let kinds = |number| files(number).map(|file| (&file.channel, file.slice));
    let usual: Vec<(&Channel, u64)> = kinds(numbers[0]).collect();
    if !usual.iter().all(|kind| kinds(number).any(|own| own == *kind)) {
        return fault("another channel or slice of this frame is missing", number);
    }
    let is_usual = |file: &&Member| usual.contains(&(&file.channel, file.slice));
    Ok(Some(files(number).filter(is_usual).cloned().collect()))
}
