//! Clusters of cells as a kind of sample.

use std::path::{Path, PathBuf};

use bactolens_core::{Result, Source};
use bactolens_learn::{Calibrated, Calibrates};
use bactolens_models::burn::tensor::Device;
use bactolens_models::clusters::{ClusterClassifier, ClusterLearner, ClusterRecipe, Flag, count};
use bactolens_report::{Block, Picture, Width};
use bactolens_segment::cluster::{Cluster, Framing};
use bactolens_store::SampleKind;

use super::compare::{Method, compare};
use super::dataset::{PLACE, frames, labelled_clusters, place};
use crate::learning::{Kind, Labelled, Predictions};
use crate::run::Run;
use crate::{Context, Data, Reading, Recipe};

impl Kind for ClusterRecipe {
    type Sample = Cluster;
    type Classifier = ClusterClassifier;

    const SAMPLE: SampleKind = SampleKind::Photo;
    const NOUN: &'static str = "cluster";
    const PLACE: &'static [&'static str] = PLACE;
    const FOUND: &'static [&'static str] = &["flag"];
    const PICTURE_WIDTH: Width = Width::Sixth;

    fn into_recipe(self) -> Recipe {
        Recipe::Clusters(self)
    }

    fn summary(&self) -> String {
        let framing = match self.framing {
            Framing::NullBumper => "null bumper",
            Framing::BlendedBumper => "blended bumper",
            Framing::Mask => "masked",
        };
        let views = self.augmentation.turns * (1 + usize::from(self.augmentation.flips));
        format!("clusters of cells: {}, {framing}, {views}-fold", self.network)
    }

    fn check(&self) -> Result<()> {
        ClusterRecipe::check(self)
    }

    fn seed_mut(&mut self) -> &mut u64 {
        &mut self.training.seed
    }

    fn labelled(data: &Data, context: &Context) -> Result<Labelled<Cluster>> {
        labelled_clusters(data, context)
    }

    fn fingerprint(cluster: &Cluster) -> impl Iterator<Item = f32> {
        cluster.pixels().into_iter().copied()
    }

    fn learner(
        &self,
        device: Device,
        checkpoints: Option<PathBuf>,
    ) -> Result<impl Calibrates<Cluster, Raw = ClusterClassifier>> {
        let learner = ClusterLearner::new(self.clone(), &device)?;
        Ok(checkpoints.into_iter().fold(learner, ClusterLearner::with_checkpoints))
    }

    fn picture(cluster: &Cluster, title: &str) -> Option<Block> {
        let side = cluster.window().rows.max(cluster.window().cols);
        Some(Picture::new(title, cluster.framed(Framing::BlendedBumper, side).view()).into())
    }

    fn evaluated(model: Calibrated<ClusterClassifier>, data: &Data, run: &mut Run) -> Result<()> {
        let methods = [Method { name: "the model".into(), model }];
        if data.masks.is_some() { compare(&methods, data, run) } else { Ok(()) }
    }

    fn on_device(classifier: ClusterClassifier, device: &Device) -> ClusterClassifier {
        classifier.to_device(device)
    }

    /// One row for each cluster of an image, or for each piece of one that is split.
    fn answer(
        model: &Calibrated<ClusterClassifier>,
        inputs: &[&Path],
        _: &Reading,
        predictions: &mut Predictions,
        run: &mut Run,
    ) -> Result<()> {
        let input = run.context.open_each(inputs)?;
        run.context.progress.start("Classifying", input.positions() as u64);
        let answer = |run: &mut Run, index| {
            run.context.progress.advance(1);
            let (position, mut rows) = (run.open(&input, index)?, Vec::new());
            let pixel_size_um = position.stack.info().calibration.pixel_size_um;
            for (frame, image) in frames(&*position.stack)?.enumerate() {
                for counted in count(model, image?.view(), pixel_size_um)?.pieces {
                    let mut place = place(position.path, [frame, counted.number], &counted.piece);
                    place.cells.push(counted.flag.map_or("", Flag::name).into());
                    rows.push((place, counted.answer));
                }
            }
            Ok(rows)
        };
        run.stream(&input, answer, |rows| {
            rows.iter().try_for_each(|it| predictions.add(&it.0, &it.1))
        })
    }

    fn export(classifier: &ClusterClassifier, out: &Path) -> Result<()> {
        classifier.export_onnx(out)
    }
}
