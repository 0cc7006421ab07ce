//! Turns many files into positions.

mod group;
mod name;
mod series;
mod stills;
mod walk;
mod watch;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bactolens_core::Stack;

use self::group::{Group, Member, gather, group};
use self::series::Series;
pub(crate) use self::stills::attach;
pub(crate) use self::walk::{find_images, is_clutter, natural_key};
pub use self::watch::{Arrival, Watch, Watched};
use crate::error::{Cause, Error, Result};
use crate::format::{self, Container};

/// Whether files are joined into positions.
#[derive(Clone, Copy)]
pub(crate) enum Grouping {
    /// As frames, channels and slices, by what their names say.
    ByName,
    Apart,
}

/// A position that has been found but not opened.
pub(crate) struct Position {
    /// The file or folder that it comes from.
    pub path: PathBuf,
    /// The path that gives it its place among the others.
    pub order: PathBuf,
    /// The stain images that were taken after it.
    pub stills: Vec<Position>,
    content: Content,
}

enum Content {
    /// A whole file. Its header is read again when needed, so that thousands of them cost little.
    File,
    Part(Arc<dyn Container>, usize),
    Series(Vec<Member>),
    Failed(Error),
}

impl From<Error> for Position {
    fn from(error: Error) -> Self {
        Self::new(&error.path.clone(), Content::Failed(error))
    }
}

impl Position {
    fn new(path: &Path, content: Content) -> Self {
        Self { path: path.to_owned(), order: path.to_owned(), stills: Vec::new(), content }
    }

    /// The positions of the container that `path` has opened.
    pub fn all_in(path: &Path, container: &Arc<dyn Container>) -> Vec<Self> {
        let part = |index| Self::new(path, Content::Part(Arc::clone(container), index));
        (0..container.positions()).map(part).collect()
    }

    /// Like [`open`](Self::open), with the colours and orientation that a viewer shows.
    pub fn picture(&self) -> Result<Box<dyn Stack>> {
        match &self.content {
            Content::File => format::open(&self.order)?.picture(0),
            Content::Part(container, index) => container.picture(*index),
            _ => self.open(),
        }
    }

    /// The files that it is read from, and those of its stills.
    pub fn files(&self) -> Vec<PathBuf> {
        let own = match &self.content {
            Content::File => {
                format::open(&self.order).map_or_else(|_| Vec::new(), |it| it.files(0))
            }
            Content::Part(container, index) => container.files(*index),
            Content::Series(members) => members.iter().map(|member| member.path.clone()).collect(),
            Content::Failed(_) => Vec::new(),
        };
        let stills = self.stills.iter().flat_map(Self::files);
        own.into_iter().chain([self.order.clone()]).chain(stills).collect()
    }

    pub fn open(&self) -> Result<Box<dyn Stack>> {
        match &self.content {
            Content::File => format::open(&self.order)?.stack(0),
            Content::Part(container, index) => container.stack(*index),
            Content::Series(members) => Ok(Box::new(Series::open(members)?)),
            Content::Failed(error) => Err(error.clone()),
        }
    }
}

/// The positions in a folder and its subfolders, in natural order.
pub(crate) fn positions_in(folder: &Path, grouping: Grouping) -> Result<Vec<Position>> {
    let found = find_images(folder)?;
    let mut positions = plan_folder(folder, found.images, grouping);
    positions.extend(found.failures.into_iter().map(Position::from));
    Ok(positions)
}

/// The positions in a folder's images. The path of a series is its folder.
fn plan_folder(folder: &Path, images: Vec<PathBuf>, grouping: Grouping) -> Vec<Position> {
    let mut positions = plan(folder, images, grouping);
    for position in &mut positions {
        if let Content::Series(members) = &position.content {
            let shared = shared_folder(members.iter().map(|member| &*member.path));
            position.path = if shared == folder { folder } else { shared }.to_owned();
        }
    }
    positions
}

/// The positions in files that were named one by one, in natural order.
pub(crate) fn positions_among(mut files: Vec<PathBuf>, grouping: Grouping) -> Vec<Position> {
    walk::sort_naturally(&mut files);
    let root = shared_folder(files.iter().map(PathBuf::as_path)).to_owned();
    plan(&root, files, grouping)
}

/// The innermost folder that holds all these files.
fn shared_folder<'a>(mut files: impl Iterator<Item = &'a Path>) -> &'a Path {
    let first = files.next().and_then(Path::parent).unwrap_or(Path::new(""));
    files.fold(first, |shared, file| {
        shared.ancestors().find(|folder| file.starts_with(folder)).unwrap_or(Path::new(""))
    })
}

/// Groups files that are in natural order, and reads about one header per position.
fn plan(root: &Path, files: Vec<PathBuf>, grouping: Grouping) -> Vec<Position> {
    let mut planner = Planner { unplaced: files.iter().cloned().collect(), positions: Vec::new() };
    let groups: Vec<Group> = match grouping {
        Grouping::ByName => group(root, files).into_iter().flat_map(stills::split).collect(),
        Grouping::Apart => files.into_iter().map(Group::alone).collect(),
    };
    groups.into_iter().for_each(|group| planner.place(group));
    planner.positions.sort_by_cached_key(|position| natural_key(&position.order));
    planner.positions
}

struct Planner {
    /// The files that no set of files has claimed.
    unplaced: HashSet<PathBuf>,
    positions: Vec<Position>,
}

impl Planner {
    fn place(&mut self, Group { members, ambiguous }: Group) {
        // What a file says of itself counts for more than its name.
        let mut rest = members.into_iter();
        let mut members = Vec::new();
        let mut is_movie = false;
        while let Some(member) = rest.next() {
            if !self.unplaced.contains(&member.path) {
                continue;
            }
            let container = format::open(&member.path);
            if container.as_ref().is_ok_and(|found| self.place_set(&member.path, found)) {
                continue;
            }
            let frame = member.frame;
            members.push(member);
            if members.iter().chain(rest.as_slice()).all(|other| other.frame == frame) {
                break;
            }
            if let Ok(stack) = container.and_then(|container| container.stack(0)) {
                is_movie = stack.info().shape.frames > 1;
                break;
            }
        }
        members.extend(rest.filter(|member| self.unplaced.contains(&member.path)));
        if is_movie {
            for members in gather(members, |member| member.frame) {
                self.place(Group { members, ambiguous: false });
            }
        } else if let Some(first) = members.first().map(|member| member.path.clone()) {
            let content = match &members[..] {
                [_] => Content::File,
                [.., last] if ambiguous => Content::Failed(ambiguity(&first, last)),
                _ => Content::Series(members),
            };
            self.positions.push(Position::new(&first, content));
        }
    }

    /// Places a container that has several positions or files, and tells whether it is one.
    fn place_set(&mut self, path: &Path, container: &Arc<dyn Container>) -> bool {
        if container.positions() == 1 && container.files(0).len() <= 1 {
            return false;
        }
        let files: Vec<_> = (0..container.positions()).map(|at| container.files(at)).collect();
        for (mut position, files) in Position::all_in(path, container).into_iter().zip(&files) {
            if let Some(file) = files.iter().find(|file| self.unplaced.contains(*file)) {
                position.path.clone_from(file);
            }
            self.positions.push(position);
        }
        for file in files.iter().flatten() {
            self.unplaced.remove(file);
        }
        true
    }
}

fn ambiguity(first: &Path, last: &Member) -> Error {
    let text = format!(
        "the names from this file to {} differ in several numbers, and do not say what \
         each one counts; label them, as in pos1_c2_t003.tif",
        last.path.display()
    );
    Cause::Ambiguous(text).at(first)
}
