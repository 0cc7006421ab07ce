//! The paper's plots.

use bactolens_core::Dataset;
use bactolens_learn::{Answer, Scores};
use bactolens_models::clusters::Agreement;
use bactolens_report::{Block, Colour, Plot, Series, Strip, Width, box_plot, confusion_matrix};
use bactolens_segment::cluster::Cluster;

use super::compare::Counts;
use crate::run::Run;

/// One model's answers for the test clusters.
pub(super) struct Classified<'a> {
    pub name: &'a str,
    /// The cells that each of its classes stands for.
    pub cells: &'a [usize],
    pub answers: Vec<Answer>,
    pub scores: Scores,
}

/// Figures 3 and 4, and the confusion matrices.
pub(super) fn classes(models: &[Classified], test: &Dataset<Cluster>, run: &mut Run) {
    let boxes = |title: &str, value: fn(&Classified, &Answer) -> f64| {
        let strips = test.classes().iter().enumerate().flat_map(|(class, name)| {
            models.iter().map(move |model| {
                let own =
                    model.answers.iter().zip(test.labels()).filter(|(_, label)| **label == class);
                let values = own.map(|(answer, _)| value(model, answer)).collect();
                Strip { name: name.clone(), series: model.name.into(), values }
            })
        });
        box_plot(title, strips)
    };
    let plots = [
        boxes("Predicted cells, by true number", |model, answer| model.cells[answer.best] as f64),
        boxes("Confidence, by true number", |_, answer| answer.probability()),
    ];
    run.section("Clusters", [Block::grid(Width::Half, plots)]);
    let matrix = |Classified { name, scores, .. }: &Classified| {
        let text = format!("{name}: accuracy {} on {}.", scores.accuracy, scores.split);
        [Block::paragraph(&text), confusion_matrix(scores)]
    };
    run.section("Confusion", models.iter().flat_map(matrix));
}

/// Figure 5.
pub(super) fn parity(methods: &[Counts]) -> Block {
    let all = methods.iter().flat_map(|method| &method.images);
    let most = all.map(|image| image.cells).max().unwrap_or(0) as f64;
    let equal = Series::new("equal", [[0.0; 2], [most; 2]]).colour(Colour::Grey).dashed();
    let dots = |Counts { name, images, .. }: &Counts| {
        let slope = Agreement::slope(images).map_or("–".into(), |slope| format!("{slope:.2}"));
        let points = images.iter().map(|image| [image.found as f64, image.cells as f64]);
        Series::new(&format!("{name}, slope {slope}"), points).scattered()
    };
    let plot = Plot::new("Cells in each image", "Automatic count", "True count").series(equal);
    methods.iter().map(dots).fold(plot, Plot::series).into()
}
