//! A classifier's scores, as the reader should see them.

use bactolens_learn::{ClassScores, Estimate, Grouping, Roc, Scores};

use crate::{Block, Colour, Headline, Plot, Series, Table, Width, confusion_matrix};

/// The most classes whose curves can be told apart: each colour, solid and dashed.
const MOST_CURVES: usize = 2 * Colour::LINES.len();

fn diagonal(name: &str) -> Series {
    Series::new(name, [[0.0, 0.0], [1.0, 1.0]]).colour(Colour::Grey).dashed()
}

/// The ROC curve of all classes together, and that of each class against the rest.
///
/// With more than 14 classes it has only the first.
pub fn roc_plot(scores: &Scores) -> Plot {
    let curve = |name: &str, roc: &Option<Roc>, auc: Option<Estimate>| {
        let (roc, auc) = (roc.as_ref()?, auc?);
        let points = roc.false_positive_rate.iter().zip(&roc.true_positive_rate);
        Some(Series::new(&format!("{name} {:.3}", auc.value), points.map(|(&x, &y)| [x, y])))
    };
    let classes = scores.classes.iter().filter(|_| scores.classes.len() <= MOST_CURVES);
    let classes = classes.filter_map(|class| curve(&class.name, &class.roc, class.auc));
    let micro = curve("Micro average", &scores.micro_roc, scores.micro_auc);
    let plot = Plot::new("ROC curves and their AUC", "False positive rate", "True positive rate");
    let curves = micro.map(|series| series.colour(Colour::Grey)).into_iter().chain(classes);
    curves.chain([diagonal("")]).fold(plot.tall(), Plot::series)
}

/// How often the best guess is right against its probability, with 95% intervals.
pub fn reliability_plot(scores: &Scores) -> Plot {
    let bins = &scores.reliability;
    let intervals = bins.iter().map(|bin| {
        let ends = [bin.accuracy.low, bin.accuracy.high].map(|end| [bin.probability, end]);
        Series::new("95% interval", ends).colour(Colour::Sky)
    });
    let observed = bins.iter().map(|bin| [bin.probability, bin.accuracy.value]);
    let plot = Plot::new("Reliability", "Probability of the best guess", "Share that is right");
    let series = intervals.chain([Series::new("Observed", observed).dots()]);
    series.fold(plot.tall().series(diagonal("Perfect calibration")), Plot::series)
}

fn percentage(name: &str, share: Estimate) -> Headline {
    let [value, low, high] = [share.value, share.low, share.high].map(|share| 100.0 * share);
    Headline::new(name, format!("{value:.1}%")).detail(format!("{low:.1}–{high:.1}%"))
}

fn headlines(scores: &Scores) -> Block {
    let auc = scores.micro_auc.map(|Estimate { value, low, high }| {
        Headline::new("Micro AUC", format!("{value:.3}")).detail(format!("{low:.3}–{high:.3}"))
    });
    let answered = scores.answered_accuracy.filter(|_| scores.unknown_share.value > 0.0);
    let headlines = [
        Some(percentage("Accuracy", scores.accuracy)),
        auc,
        Some(percentage("Macro precision", scores.macro_precision)),
        Some(percentage("Macro recall", scores.macro_recall)),
        Some(percentage("Calibration error", scores.calibration_error)),
        Some(percentage("Unknown", scores.unknown_share)),
        answered.map(|accuracy| percentage("Accuracy if answered", accuracy)),
    ];
    Block::headlines(headlines.into_iter().flatten())
}

fn class_table(scores: &Scores) -> Table {
    let row = |class: &ClassScores| {
        let scores = [class.accuracy, class.precision, class.recall, class.specificity, class.auc]
            .map(|estimate| estimate.map_or("–".to_owned(), |estimate| format!("{estimate:.2}")));
        let name =
            format!("{}{}", class.name, if class.known { "" } else { " (not in the model)" });
        [name, class.samples.to_string(), class.unknown.to_string()].into_iter().chain(scores)
    };
    let titles = ["Accuracy", "Precision", "Recall (sensitivity)", "Specificity", "AUC"];
    let headings = ["Class", "Samples", "Unknown"].into_iter().chain(titles);
    Table::new(headings, scores.classes.iter().map(row))
}

/// All the scores with their split, intervals, warnings and plots: the body of a section.
impl From<&Scores> for Block {
    fn from(scores: &Scores) -> Self {
        let Scores { split, samples, groups, grouping, interval_method, .. } = scores;
        let groups = match (grouping, groups) {
            (Grouping::Sample, _) => String::new(),
            (_, 1) => format!(" from one {grouping}"),
            _ => format!(" from {groups} {grouping}s"),
        };
        let method = Self::paragraph(&format!(
            "Split: {split}. Samples tested: {samples}{groups}. Scores judge the best guess, even \
             where the answer was unknown. Ranges are 95% {interval_method}."
        ));
        let warnings = scores.notes.iter().map(|note| Self::warning(note)).collect();
        let plots = [roc_plot(scores), reliability_plot(scores)].map(Self::from);
        Self::from_iter([
            headlines(scores),
            method,
            warnings,
            class_table(scores).into(),
            Self::grid(Width::Half, plots),
            confusion_matrix(scores),
        ])
    }
}
