//! Labelled clusters: from images with instance masks, or from a folder of crops for each class.

use bactolens_core::{Labels, Result, Samples, Source, Stack};
use bactolens_io::Entry;
use bactolens_learn::Origin;
use bactolens_models::clusters::{ClusterRecipe, MOST_CELLS, cells_in_class, class_name};
use bactolens_segment::cluster::Cluster;
use ndarray::Array2;

use crate::cells::{Finder, View};
use crate::learning::{Gathered, Labelled, Place};
use crate::masks::{Masked, Pair};
use crate::run::{Position, is_simulated, rounded};
use crate::{Context, Data, Error};

/// The columns that say where a cluster is.
pub(super) const PLACE: &[&str] = &["frame", "cluster", "x", "y"];

/// One frame, and its true cells.
pub(super) struct Field {
    pub name: String,
    pub image: Array2<f32>,
    pub cells: Labels,
    pub pixel_size_um: Option<f64>,
}

/// A stack's frames, in the channel that shows most bright cells.
pub(super) fn frames(stack: &dyn Stack) -> Result<impl Iterator<Item = Result<Array2<f32>>>> {
    let view = View::choose(stack, &Finder::watershed())?;
    Ok((0..stack.info().shape.frames).map(move |frame| Ok(view.frame(frame)?.0)))
}

pub(super) fn place(
    input: impl Into<std::path::PathBuf>,
    numbers: [usize; 2],
    cluster: &Cluster,
) -> Place {
    let window = cluster.window();
    let middle = [(window.left, window.cols), (window.top, window.rows)]
        .map(|(first, count)| rounded(first as f64 + (count - 1) as f64 / 2.0, 1).to_string());
    Place { input: input.into(), cells: [numbers.map(|it| it.to_string()), middle].concat() }
}

/// What `read` makes of each frame of the data, which is not kept itself.
pub(super) fn each_field<T: Clone + Send + Sync + 'static>(
    data: &Data,
    context: &Context,
    read: impl Fn(usize, Field) -> Result<T>,
) -> Result<Masked<T>> {
    let of_pair = |pair: Pair| {
        let pixel_size_um = pair.images.info().calibration.pixel_size_um;
        let field = |(frame, image): (usize, Result<_>)| {
            let (name, cells) = (pair.frame_name(frame), pair.labels(frame)?);
            read(frame, Field { name, image: image?, cells, pixel_size_um })
        };
        Ok(vec![frames(&*pair.images)?.enumerate().map(field).collect::<Result<_>>()?])
    };
    Masked::gather(data, context, of_pair, |all| all)
}

impl Field {
    /// Its clusters with their numbers of cells. Those that no class or frame holds are split, as
    /// they will be in counting.
    fn clusters(&self) -> Vec<(Cluster, usize)> {
        let is_too_large = |cluster: &Cluster| {
            cluster.span() > ClusterRecipe::FRAME as f64
                || Cluster::census(std::slice::from_ref(cluster), &self.cells)[0] > MOST_CELLS
        };
        let pieces = Cluster::split(Cluster::find(self.image.view()), is_too_large);
        let mut pieces = Vec::from_iter(pieces.into_iter().map(|(_, piece)| piece));
        pieces.iter_mut().for_each(|piece| piece.pixel_size_um = self.pixel_size_um);
        let counts = Cluster::census(&pieces, &self.cells);
        pieces.into_iter().zip(counts).filter(|&(_, cells)| cells <= MOST_CELLS).collect()
    }
}

pub(super) fn labelled_clusters(data: &Data, context: &Context) -> Result<Labelled<Cluster>> {
    let gathered =
        if data.masks.is_some() { of_masks(data, context)? } else { of_crops(data, context)? };
    gathered.finish(data, [PLACE[0], PLACE[1]], |clusters| clusters, context)
}

fn of_masks(data: &Data, context: &Context) -> Result<Gathered<Cluster>> {
    let fields =
        each_field(data, context, |frame, field| Ok((frame, field.clusters(), field.name)))?;
    let mut gathered = Gathered { simulated: fields.simulated, ..Gathered::default() };
    for (index, group) in fields.dataset.groups().iter().enumerate() {
        let (frame, clusters, name) = fields.dataset.load(index)?.into_owned();
        for (number, (cluster, cells)) in clusters.into_iter().enumerate() {
            let (named, file) = (fields.grouping == "group", Some(group.to_string()));
            let group = file.clone().filter(|_| named);
            gathered.origins.push(Origin {
                group,
                source_file: file,
                experiment: None,
                position: None,
            });
            gathered.places.push(place(&name, [frame, number], &cluster));
            gathered.labels.push(class_name(cells));
            gathered.samples.push(cluster);
        }
    }
    Ok(gathered)
}

fn of_crops(data: &Data, context: &Context) -> Result<Gathered<Cluster>> {
    let (entries, mut gathered) = (bactolens_io::read_listing(&data.path)?, Gathered::default());
    context.progress.start("Reading crops", entries.len() as u64);
    for entry in entries {
        let cells = cells_in_class(&entry.label).ok_or_else(|| {
            let problem = format!(
                "a class is called {}; expected artefact or a count from 1 to {MOST_CELLS}, or \
                 whole images with --masks",
                entry.label
            );
            Error::at(&data.path, problem)
        })?;
        let entry = Entry { label: class_name(cells), ..entry };
        let input = context.open_each(&[&entry.path])?;
        for index in 0..input.positions() {
            let mut read = || -> Result<()> {
                let stack = input.stack(index)?;
                gathered.simulated |= is_simulated(&*stack);
                for (frame, image) in frames(&*stack)?.enumerate() {
                    let mut cluster = Cluster::of_crop(image?.view()).ok_or("the crop is blank")?;
                    cluster.pixel_size_um = stack.info().calibration.pixel_size_um;
                    let place =
                        place(input.path(index).unwrap_or(&entry.path), [frame, 0], &cluster);
                    gathered.push(cluster, &entry, place, None);
                }
                Ok(())
            };
            if let Err(cause) = read() {
                gathered.failures.push(Position::failure(&input, index, cause));
            }
        }
        context.progress.advance(1);
    }
    Ok(gathered)
}
