//! Strip plots and box plots.

use crate::axis::Axis;
use crate::html::{Key, Text, each, figure};
use crate::{Block, Colour};

/// Repeated measurements of one thing.
#[derive(Clone, Debug, PartialEq)]
pub struct Strip {
    /// What was measured. Strips of one name are drawn together.
    pub name: String,
    /// Tells strips of one name apart, by colour. It may be empty.
    pub series: String,
    /// The measurements.
    pub values: Vec<f64>,
}

/// A row for each strip on a common axis, with a dot for each value and a bar at their mean.
pub fn strip_plot(title: &str, strips: impl IntoIterator<Item = Strip>) -> Block {
    rows(title, strips, |values, axis| {
        // The dots step up and down, so that equal values all show.
        let dots = each(values.iter().enumerate(), |(at, &value)| {
            format!(r#"<i style="{};top:{}px"></i>"#, left(axis, value), [8, 4, 12, 6, 10][at % 5])
        });
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        let bar = each(Some(mean).filter(|it| it.is_finite()), |mean| {
            format!(r#"<b style="{}"></b>"#, left(axis, mean))
        });
        bar + &dots
    })
}

/// A row for each strip on a common axis, with a box from its lower to its upper quartile and a bar
/// at its median. Whiskers reach the farthest values within 1.5 boxes, and dots mark the others.
pub fn box_plot(title: &str, strips: impl IntoIterator<Item = Strip>) -> Block {
    rows(title, strips, |values, axis| {
        let mut values = values.to_vec();
        values.sort_by(f64::total_cmp);
        let Some(last) = values.len().checked_sub(1) else { return String::new() };
        let [low, median, high] = [0.25, 0.5, 0.75].map(|share| {
            let rank = share * last as f64;
            let (below, above) = (values[rank as usize], values[rank.ceil() as usize]);
            below + rank.fract() * (above - below)
        });
        let usual = low - 1.5 * (high - low)..=high + 1.5 * (high - low);
        let (near, mut far): (Vec<f64>, Vec<f64>) =
            values.iter().partition(|&it| usual.contains(it));
        let stretch = |class: &str, from: f64, to: f64| {
            let width = 100.0 * (axis.share(to) - axis.share(from));
            format!(r#"<u class="{class}" style="{};width:{width:.1}%"></u>"#, left(axis, from))
        };
        far.dedup_by_key(|value| left(axis, *value));
        stretch("whiskers", *near.first().unwrap_or(&low), *near.last().unwrap_or(&high))
            + &stretch("box", low, high)
            + &format!(r#"<b style="{}"></b>"#, left(axis, median))
            + &each(far, |value| format!(r#"<i style="{};top:8px"></i>"#, left(axis, value)))
    })
}

fn left(axis: &Axis, value: f64) -> String {
    format!("left:{:.1}%", 100.0 * axis.share(value))
}

/// The frame of both plots, in which `marks` draws each strip's finite values.
fn rows(
    title: &str,
    strips: impl IntoIterator<Item = Strip>,
    marks: impl Fn(&[f64], &Axis) -> String,
) -> Block {
    let mut strips: Vec<Strip> = strips.into_iter().collect();
    strips.iter_mut().for_each(|strip| strip.values.retain(|value| value.is_finite()));
    let names = distinct(strips.iter().map(|strip| &*strip.name));
    let series = distinct(strips.iter().map(|strip| &*strip.series));
    let colour = |name: &str| {
        let turn = series.iter().position(|other| *other == name).unwrap_or(0);
        Colour::LINES[turn % Colour::LINES.len()]
    };
    let axis = Axis::spanning(strips.iter().flat_map(|strip| strip.values.iter().copied()));
    let left = |value: f64| left(&axis, value);
    let ticks = axis.sparse_ticks();

    let line = |Strip { series, values, .. }: &Strip| {
        format!(r#"<div style="color:{}">{}</div>"#, colour(series), marks(values, &axis))
    };
    let rules = each(&ticks, |&tick| format!(r#"<hr style="{}"/>"#, left(tick)));
    let rows = each(&names, |&name| {
        let lines = each(strips.iter().filter(|strip| strip.name == name), line);
        format!("<dt>{}</dt><dd>{rules}{lines}</dd>", Text(name))
    });
    let scale = each(&ticks, |&tick| {
        format!(r#"<span style="{}">{}</span>"#, left(tick), axis.label(tick))
    });
    let key = |&name: &&str| Key { name: name.to_owned(), colour: colour(name), dashed: false };
    let keys: Vec<Key> = series.iter().filter(|name| !name.is_empty()).map(key).collect();
    figure(title, &format!(r#"<dl class="strips">{rows}<dt></dt><dd>{scale}</dd></dl>"#), &keys)
}

fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = std::collections::HashSet::new();
    names.filter(|name| seen.insert(*name)).collect()
}
