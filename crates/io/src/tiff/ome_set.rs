//! OME-TIFF: positions whose pages lie in one file or in several.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use bactolens_core::Stack;

use super::axes::Axes;
use super::directory::TiffFile;
use super::ome::{self, Image, Ome, Run};
use super::page::read_pages;
use super::{TiffStack, no_image};
use crate::error::{At, Cause, Result, fail};
use crate::format::{Container, extension};
use crate::page::Page;
use crate::positioned::read_metadata;

type Pages = Arc<[Result<Page, Cause>]>;

pub(super) struct OmeSet {
    /// The file that has the XML.
    path: PathBuf,
    images: Vec<Image>,
    /// The pages of the file that has the XML, which often holds every position.
    own_pages: OnceLock<Result<Pages>>,
}

/// The OME-XML of a companion file or a TIFF file.
pub(super) fn read_xml(path: &Path) -> Result<String, Cause> {
    if matches!(extension(path).as_str(), "ome" | "xml") {
        return Ok(String::from_utf8_lossy(&read_metadata(path)?).into_owned());
    }
    let descriptions = TiffFile::open(path)?.first_directory()?.descriptions()?;
    let xml = descriptions.into_iter().find(|text| ome::is_ome(text));
    xml.ok_or_else(|| Cause::Missing("the file has no OME-XML for the rest of its set".into()))
}

/// The file of this name in the same folder; the XML cannot point anywhere else.
pub(super) fn beside(path: &Path, name: &str) -> PathBuf {
    path.with_file_name(name.rsplit(['/', '\\']).next().unwrap_or(name))
}

impl OmeSet {
    pub fn open(path: &Path, xml: &str) -> Result<Self> {
        let (path, mut images) = match ome::parse(xml).at(path)? {
            Ome::Images(images) => (path.to_owned(), images),
            Ome::Elsewhere(name) => {
                let other = beside(path, &name);
                match read_xml(&other).and_then(|xml| ome::parse(&xml)) {
                    Ok(Ome::Images(images)) => Ok((other, images)),
                    Ok(Ome::Elsewhere(_)) => Err("it describes no image".to_owned()),
                    Err(cause) => Err(cause.to_string()),
                }
                .map_err(|cause| Cause::Missing(format!("its metadata is in {name}: {cause}")))
                .at(path)?
            }
        };
        let mut runs: Vec<_> = images.iter_mut().flat_map(|image| &mut image.runs).collect();
        // A TIFF file whose XML names a single file means itself, even after it was renamed.
        if extension(&path) != "ome" && runs.windows(2).all(|pair| pair[0].file == pair[1].file) {
            runs.iter_mut().for_each(|run| run.file = None);
        }
        Ok(Self { path, images, own_pages: OnceLock::new() })
    }

    fn file_of(&self, run: &Run) -> PathBuf {
        run.file.as_ref().map_or_else(|| self.path.clone(), |name| beside(&self.path, name))
    }

    /// Refuses XML that was copied from a smaller stack and would hide pages.
    fn check_covers(&self, pages: &Pages) -> Result<(), Cause> {
        let planes = |image: &Image| {
            image.frames.saturating_mul(image.channels).saturating_mul(image.slices)
        };
        let described = self.images.iter().map(planes).fold(0, usize::saturating_add);
        let found = pages.iter().flatten().filter(|page| !page.is_derived).count();
        if found > described {
            fail!(Ambiguous, "its OME-XML gives axes to {described} of its {found} images");
        }
        Ok(())
    }

    fn pages_of(&self, file: &Path) -> Result<Pages> {
        let read = || read_pages(file).map(Pages::from);
        if file == self.path { self.own_pages.get_or_init(read).clone() } else { read() }
    }
}

impl Container for OmeSet {
    fn positions(&self) -> usize {
        self.images.len()
    }

    fn stack(&self, position: usize) -> Result<Box<dyn Stack>> {
        let image = &self.images[position];
        let mut files = HashMap::new();
        for file in self.files(position) {
            let pages = self.pages_of(&file)?;
            files.insert(file, pages);
        }
        if let Some(pages) = files.get(&self.path) {
            self.check_covers(pages).at(&self.path)?;
        }
        let page_of = |file: &Path, index: usize| {
            let pages = &files[file];
            let found = pages.len();
            let absent =
                || Cause::CutShort(format!("it has {found} pages, but needs page {index}"));
            pages.get(index).cloned().unwrap_or_else(|| Err(absent())).at(file)
        };
        let first = page_of(&self.file_of(&image.runs[0]), image.runs[0].first_page)?;
        let axes = axes_of(image, &first).at(&self.path)?;
        let (mut pages, mut listed) = (HashMap::new(), 0);
        for run in image.runs.iter().filter(|run| axes.contains(run.first_plane)) {
            let (file, start) = (self.file_of(run), axes.page(run.first_plane));
            let count = run.pages.unwrap_or(usize::MAX).min(axes.pages() - start);
            listed += count;
            if listed > 4 * axes.pages() + image.runs.len() {
                let text = "its OME-XML lists the same planes again and again";
                return Err(Cause::Damaged(text.into()).at(&self.path));
            }
            for index in 0..count {
                pages.insert(start + index, page_of(&file, run.first_page.saturating_add(index))?);
            }
        }
        let in_order = (0..axes.pages())
            .map(|index| pages.remove(&index).ok_or_else(|| no_image(position, axes.plane(index))));
        let pages = in_order.collect::<Result<_, _>>().at(&self.path)?;
        Ok(Box::new(TiffStack::new(pages, axes, image.metadata.clone())?))
    }

    fn files(&self, position: usize) -> Vec<PathBuf> {
        let files = self.images[position].runs.iter().map(|run| self.file_of(run));
        files.collect::<BTreeSet<_>>().into_iter().collect()
    }
}

fn axes_of(image: &Image, first: &Page) -> Result<Axes, Cause> {
    let &Image { frames, channels, slices, rows, cols, .. } = image;
    let page = first.geometry;
    if (page.rows, page.cols) != (rows, cols) {
        fail!(Damaged, "its OME-XML states {rows} rows by {cols} columns, but a page has {page}");
    }
    Axes::new(frames, channels.div_ceil(page.samples), slices, &image.order)
}
