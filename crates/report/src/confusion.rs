//! Confusion and correlation matrices.

use std::cmp::Reverse;

use bactolens_learn::{ClassScores, Scores};

use crate::html::{Text, each, figure};
use crate::{Block, Colour, Table};

/// A larger matrix does not fit a page.
const MOST_CLASSES: usize = 32;

/// The counts of true class against best guess, shaded by their share of the true class.
///
/// With more than 32 classes it is a table of the commonest mistakes.
pub fn confusion_matrix(scores: &Scores) -> Block {
    if scores.classes.len() > MOST_CLASSES {
        return commonest_mistakes(scores);
    }
    let guesses = scores.classes.iter().filter(|class| class.known);
    let head = each(guesses, |class| format!("<th><span>{}</span></th>", Text(&class.name)));
    let row = |(class, counts): (&ClassScores, &Vec<usize>)| {
        let cells = each(counts, |&count| cell(count, class.samples));
        format!("<tr><th>{}</th>{cells}</tr>", Text(&class.name))
    };
    let body = each(scores.classes.iter().zip(&scores.confusion), row);
    matrix("True class (rows) against best guess (columns)", "confusion", &body, &head)
}

fn cell(count: usize, samples: usize) -> String {
    if count == 0 {
        return r#"<td class="none">0</td>"#.to_owned();
    }
    shaded(count, count as f64 / samples as f64, Colour::Blue)
}

fn shaded(text: impl std::fmt::Display, share: f64, colour: Colour) -> String {
    // Even one sample in a thousand gets a visible tint.
    let opacity = (255.0 * (0.08 + 0.92 * share)) as u8;
    let ink = if share > 0.65 { ";color:#fff" } else { "" };
    format!(r#"<td style="background:{colour}{opacity:02x}{ink}">{text}</td>"#)
}

/// The correlation of each pair of `names`, by their indices: blue if positive, vermilion if
/// negative, and a dash if there is none.
pub fn correlation_matrix(
    title: &str,
    names: &[&str],
    correlation: impl Fn(usize, usize) -> Option<f64>,
) -> Block {
    let cell = |r: Option<f64>| match r {
        Some(r) if r < 0.0 => shaded(format!("{r:.2}"), -r, Colour::Vermilion),
        Some(r) => shaded(format!("{r:.2}"), r, Colour::Blue),
        None => r#"<td class="none">–</td>"#.to_owned(),
    };
    let head = each(names, |name| format!("<th><span>{}</span></th>", Text(name)));
    let body = each(names.iter().enumerate(), |(row, name)| {
        let cells = each(0..names.len(), |col| cell(correlation(row, col)));
        format!("<tr><th>{}</th>{cells}</tr>", Text(name))
    });
    matrix(title, "confusion dense", &body, &head)
}

fn matrix(title: &str, class: &str, body: &str, foot: &str) -> Block {
    let table = format!(
        r#"<div class="table"><table class="{class}"><tbody>{body}</tbody><tfoot><tr><th></th>{foot}</tr></tfoot></table></div>"#
    );
    figure(title, &table, &[])
}

fn commonest_mistakes(scores: &Scores) -> Block {
    let mut mistakes = Vec::new();
    for (truth, counts) in scores.classes.iter().zip(&scores.confusion) {
        let guesses = scores.classes.iter().zip(counts);
        let wrong = guesses.filter(|&(guess, &count)| count > 0 && guess.name != truth.name);
        mistakes.extend(wrong.map(|(guess, &count)| (count, &truth.name, &guess.name)));
    }
    mistakes.sort_by_key(|&(count, ..)| Reverse(count));
    let rows = mistakes.iter().take(MOST_CLASSES);
    let rows = rows.map(|&(count, truth, guess)| [truth.clone(), guess.clone(), count.to_string()]);
    let table = Block::from(Table::new(["True class", "Best guess", "Samples"], rows));
    figure("The commonest mistakes", &table.0, &[])
}
