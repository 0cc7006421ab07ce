//! A classifier of photos, behind a frame.

use std::borrow::Cow;
use std::path::{Path, PathBuf};

use bactolens_core::{Classifier, Dataset, Learner, Photo, Prediction, Progress, Result, Samples};
use bactolens_imaging::profile::{median, quantile};
use bactolens_learn::{Calibrated, Calibrates};
use bactolens_segment::cluster::Cluster;
use bactolens_store::{Classes, ModelFile, Section, Stored};
use burn::tensor::Device;
use ndarray::Axis;
use serde::{Deserialize, Serialize};

use super::{ClusterRecipe, MOST_CELLS, cells_in_class};
use crate::photos::{PhotoClassifier, PhotoLearner};

/// The sizes that a model was trained on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Sizes {
    pixel_size_um: Option<f64>,
    /// The area of the largest cluster, in pixels of that size.
    largest_area: f64,
}

impl Section for Sizes {
    const NAME: &'static str = "cluster_sizes";
}

impl Sizes {
    /// The cluster's pixels along one of the model's.
    fn zoom(&self, cluster: &Cluster) -> f64 {
        self.pixel_size_um.zip(cluster.pixel_size_um).map_or(1.0, |(own, given)| own / given)
    }

    fn area(&self, cluster: &Cluster) -> f64 {
        cluster.area() as f64 / self.zoom(cluster).powi(2)
    }

    fn fits(&self, cluster: &Cluster, recipe: &ClusterRecipe) -> bool {
        cluster.span() <= recipe.frame as f64 * self.zoom(cluster)
    }

    /// The frame covers as many micrometres as in training.
    fn framed(&self, cluster: &Cluster, recipe: &ClusterRecipe) -> Result<Photo> {
        /// Beyond this factor, cells are a pixel wide or a frame is millions of them.
        const MOST_ZOOM: f64 = 8.0;
        let zoom = self.zoom(cluster);
        if !(1.0 / MOST_ZOOM..=MOST_ZOOM).contains(&zoom) {
            let [own, given] =
                [self.pixel_size_um, cluster.pixel_size_um].map(Option::unwrap_or_default);
            return Err(format!(
                "the pixel size is {given} µm; expected within {MOST_ZOOM} times the model's {own}"
            )
            .into());
        }
        let side = (recipe.frame as f64 * zoom).round() as usize;
        Ok(Photo::new(cluster.framed(recipe.framing, side).insert_axis(Axis(0))))
    }
}

/// Clusters, each framed when it is asked for.
struct Framed {
    clusters: Dataset<Cluster>,
    recipe: ClusterRecipe,
    sizes: Sizes,
}

impl Samples<Photo> for Framed {
    fn count(&self) -> usize {
        self.clusters.count()
    }

    fn load(&self, index: usize) -> Result<Cow<'_, Photo>> {
        self.sizes.framed(&*self.clusters.load(index)?, &self.recipe).map(Cow::Owned)
    }
}

fn cells_in_classes(classes: &[String]) -> Result<Vec<usize>, String> {
    let cells = |name: &String| {
        cells_in_class(name).ok_or_else(|| {
            format!(
                "a class is called {name}; expected artefact, or a count from 1 to {MOST_CELLS}"
            )
        })
    };
    classes.iter().map(cells).collect()
}

/// A checked recipe, ready to be fitted. It calibrates what it fits.
#[derive(Clone, Debug)]
pub struct ClusterLearner {
    recipe: ClusterRecipe,
    photos: PhotoLearner,
}

impl ClusterLearner {
    /// Checks the recipe. Its network will run on `device`.
    pub fn new(recipe: ClusterRecipe, device: &Device) -> Result<Self> {
        recipe.check()?;
        Ok(Self { photos: PhotoLearner::new(recipe.of_frames(), device)?, recipe })
    }

    /// Keeps a checkpoint in this folder, from which the same training resumes.
    pub fn with_checkpoints(self, folder: PathBuf) -> Self {
        Self { photos: self.photos.with_checkpoints(folder), ..self }
    }
}

impl Learner<Cluster> for ClusterLearner {
    type Fitted = Calibrated<ClusterClassifier>;

    /// Clusters that do not fit the frame are left out, and so are most specks if they are many.
    fn fit(&self, data: &Dataset<Cluster>, progress: &dyn Progress) -> Result<Self::Fitted> {
        let (cells, recipe) = (cells_in_classes(data.classes())?, self.recipe.clone());
        let all = (0..data.count()).map(|index| data.load(index)).collect::<Result<Vec<_>>>()?;
        let known = Vec::from_iter(all.iter().filter_map(|it| Some(it.pixel_size_um? as f32)));
        let pixel_size_um = (!known.is_empty()).then(|| median(known).into());
        let mut sizes = Sizes { pixel_size_um, largest_area: 0.0 };
        let mut kept =
            Vec::from_iter((0..all.len()).filter(|&index| sizes.fits(&all[index], &recipe)));
        if kept.len() < all.len() {
            let (count, frame) = (all.len() - kept.len(), recipe.frame);
            progress.note(&format!("Clusters left out as larger than {frame} pixels: {count}."));
        }
        let holds_cells = |index: usize| cells[data.labels()[index]] > 0;
        let of_cells = kept.iter().filter(|&&index| holds_cells(index));
        let areas = Vec::from_iter(of_cells.map(|&index| sizes.area(&all[index]) as f32));
        // Specks that are smaller than nearly every cell are soon learnt, and may outnumber all else.
        let least = f64::from(quantile(areas.iter().copied(), 0.05));
        let is_speck = |index: usize| !holds_cells(index) && sizes.area(&all[index]) < least;
        let specks = kept.iter().filter(|&&index| is_speck(index)).count();
        let (every, mut turns) = (specks.div_ceil(areas.len() / 4 + 20), 0_usize..);
        kept.retain(|&index| {
            !is_speck(index) || turns.next().is_some_and(|turn| turn % every == 0)
        });
        sizes.largest_area = quantile(areas, 1.0).into();

        let clusters = data.subset(&kept);
        let framed = Framed { clusters: clusters.clone(), recipe: recipe.clone(), sizes };
        let Calibrated { classifier: photos, calibrator } =
            self.photos.fit(&clusters.with_samples(framed)?, progress)?;
        Ok(Calibrated {
            classifier: ClusterClassifier { recipe, sizes, cells, photos },
            calibrator,
        })
    }
}

impl Calibrates<Cluster> for ClusterLearner {
    type Raw = ClusterClassifier;

    fn seed(&self) -> u64 {
        self.recipe.training.seed
    }
}

/// Scores clusters by their number of cells. One that is too large is infinitely unfamiliar.
#[derive(Clone, Debug)]
pub struct ClusterClassifier {
    recipe: ClusterRecipe,
    sizes: Sizes,
    cells: Vec<usize>,
    photos: PhotoClassifier,
}

impl ClusterClassifier {
    /// The number of cells that each class stands for.
    pub fn cells(&self) -> &[usize] {
        &self.cells
    }

    /// Whether a cluster is larger than the frame, or than any of cells that was trained on.
    pub fn is_too_large(&self, cluster: &Cluster) -> bool {
        !self.sizes.fits(cluster, &self.recipe)
            || self.sizes.area(cluster) > self.sizes.largest_area
    }

    /// The same classifier, with its network on another device.
    pub fn to_device(self, device: &Device) -> Self {
        Self { photos: self.photos.to_device(device), ..self }
    }

    /// Writes its network as ONNX. The photo that it takes is a [framed](Cluster::framed) cluster.
    pub fn export_onnx(&self, path: &Path) -> Result<()> {
        self.photos.export_onnx(path)
    }
}

impl Classifier<Cluster> for ClusterClassifier {
    fn classes(&self) -> &[String] {
        self.photos.classes()
    }

    fn predict(&self, samples: &dyn Samples<Cluster>) -> Result<Vec<Prediction>> {
        const BATCH: usize = 128;
        let mut predictions = Vec::new();
        for batch in Vec::from_iter(0..samples.count()).chunks(BATCH) {
            let clusters = batch.iter().map(|&at| samples.load(at)).collect::<Result<Vec<_>>>()?;
            let frames = clusters.iter().map(|cluster| self.sizes.framed(cluster, &self.recipe));
            let found = self.photos.predict(&frames.collect::<Result<Vec<_>>>()?)?;
            predictions.extend(found.into_iter().zip(&clusters).map(|(found, cluster)| {
                match self.is_too_large(cluster) {
                    true => Prediction { unfamiliarity: f32::INFINITY, ..found },
                    false => found,
                }
            }));
        }
        Ok(predictions)
    }
}

impl Stored for ClusterClassifier {
    fn save(&self, file: &mut ModelFile) -> Result<()> {
        file.put(&self.recipe)?;
        file.put(&self.sizes)?;
        self.photos.save(file)
    }

    /// Loads it on the CPU.
    fn load(file: &ModelFile) -> Result<Self> {
        let (recipe, photos): (ClusterRecipe, _) = (file.get()?, PhotoClassifier::load(file)?);
        recipe.check().map_err(|error| file.invalid::<ClusterRecipe>(error))?;
        let cells = cells_in_classes(photos.classes()).map_err(|it| file.invalid::<Classes>(it))?;
        Ok(Self { recipe, sizes: file.get()?, cells, photos })
    }
}
