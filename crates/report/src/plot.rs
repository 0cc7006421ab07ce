//! Line plots.

use plotters::coord::types::RangedCoordf64;
use plotters::prelude::*;

use crate::axis::Axis;
use crate::html::{Key, Text, figure};
use crate::{Block, Colour};

/// Plotters rounds to whole units, so a plot is drawn this many times larger than it is shown.
const FINE: u32 = 4;

type Chart<'a, 'b> = ChartContext<'a, SVGBackend<'b>, Cartesian2d<RangedCoordf64, RangedCoordf64>>;
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

/// One line of a [`Plot`].
#[derive(Clone, Debug)]
pub struct Series {
    name: String,
    points: Vec<[f64; 2]>,
    /// The outline of a band around it.
    band: Vec<[f64; 2]>,
    colour: Option<Colour>,
    dashed: bool,
    dots: bool,
    joined: bool,
}

impl Series {
    /// A line through points `[x, y]`, with a gap at each point that is not finite.
    ///
    /// Series of one name share a colour and an entry in the legend. One without a name has no entry.
    pub fn new(name: &str, points: impl IntoIterator<Item = [f64; 2]>) -> Self {
        let points = points.into_iter().collect();
        Self {
            name: name.to_owned(),
            points,
            band: Vec::new(),
            colour: None,
            dashed: false,
            dots: false,
            joined: true,
        }
    }

    /// Sets the colour, which otherwise is the next of the palette.
    pub fn colour(self, colour: Colour) -> Self {
        Self { colour: Some(colour), ..self }
    }

    /// Shades this far above and below each point.
    pub fn spread(self, reaches: impl IntoIterator<Item = f64>) -> Self {
        let ends = self.points.iter().zip(reaches).map(|(&[x, y], r)| ([x, y - r], [x, y + r]));
        let (low, high): (Vec<_>, Vec<_>) = ends.unzip();
        Self {
            band: low.into_iter().chain(high.into_iter().rev()).filter(is_shown).collect(),
            ..self
        }
    }

    /// Makes the line dashed.
    pub fn dashed(self) -> Self {
        Self { dashed: true, ..self }
    }

    /// Puts a dot on each point.
    pub fn dots(self) -> Self {
        Self { dots: true, ..self }
    }

    /// Draws the points as dots, without the line.
    pub fn scattered(self) -> Self {
        Self { joined: false, ..self.dots() }
    }
}

/// Lines on linear axes that span them all, with a legend if they have several names.
#[derive(Clone, Debug)]
pub struct Plot {
    title: String,
    x_title: String,
    y_title: String,
    series: Vec<Series>,
    height: u32,
}

impl Plot {
    const WIDTH: u32 = 500;

    /// An empty plot. The titles of the axes should give their units.
    pub fn new(title: &str, x_title: &str, y_title: &str) -> Self {
        let [title, x_title, y_title] = [title, x_title, y_title].map(str::to_owned);
        Self { title, x_title, y_title, series: Vec::new(), height: 290 }
    }

    /// Adds a line, over those before it.
    pub fn series(mut self, series: Series) -> Self {
        self.series.push(series);
        self
    }

    /// Makes the plot nearly square, for two axes of one kind.
    pub(crate) fn tall(self) -> Self {
        Self { height: 400, ..self }
    }

    /// How each series is drawn. Once the colours run out they come again, dashed.
    fn keys(&self) -> Vec<Key> {
        let mut names: Vec<&str> = Vec::new();
        let keys = self.series.iter().map(|Series { name, colour, dashed, .. }| {
            let turn = names.iter().position(|other| other == name).unwrap_or(names.len());
            if colour.is_none() && turn == names.len() {
                names.push(name);
            }
            let (round, turn) = (turn / Colour::LINES.len(), turn % Colour::LINES.len());
            let dashed = *dashed || (colour.is_none() && round % 2 == 1);
            Key { name: name.clone(), colour: colour.unwrap_or(Colour::LINES[turn]), dashed }
        });
        keys.collect()
    }

    fn draw(&self, keys: &[Key], svg: &mut String) -> Drawn {
        let points = || {
            self.series.iter().flat_map(|s| s.points.iter().chain(&s.band)).filter(|p| is_shown(p))
        };
        let [x, y] = [0, 1].map(|axis| Axis::spanning(points().map(|point| point[axis])));
        let size = (Self::WIDTH * FINE, self.height * FINE);
        let area = SVGBackend::with_string(svg, size).into_drawing_area();
        let widest = y.label(y.range.start).len().max(y.label(y.range.end).len()) as u32;
        let mut chart = ChartBuilder::on(&area)
            .margin_top(6 * FINE)
            .margin_right(14 * FINE)
            .x_label_area_size(42 * FINE)
            .y_label_area_size((36 + 7 * widest) * FINE)
            .build_cartesian_2d(x.range.clone(), y.range.clone())?;
        let font = |size: u32| ("inherit", size * FINE).into_font().color(&RGBColor(80, 90, 102));
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(RGBColor(232, 235, 239).stroke_width(FINE))
            .axis_style(ink(Colour::Grey).stroke_width(FINE))
            .set_all_tick_mark_size(4 * FINE)
            .label_style(font(15))
            .axis_desc_style(font(16))
            .x_labels(x.ticks)
            .y_labels(y.ticks)
            .x_label_formatter(&|&value| x.label(value))
            .y_label_formatter(&|&value| y.label(value))
            .x_desc(&self.x_title)
            .y_desc(&self.y_title)
            .draw()?;
        // Many lines hide each other unless they are thin.
        let width = if keys.len() > 12 { FINE } else { 7 * FINE / 4 };
        for (series, key) in self.series.iter().zip(keys) {
            draw_series(&mut chart, series, key, width)?;
        }
        area.present()
    }
}

fn ink(colour: Colour) -> RGBColor {
    let [red, green, blue] = colour.rgb();
    RGBColor(red, green, blue)
}

/// Whether a point is finite, and small enough for an axis to span it without overflow.
fn is_shown(point: &[f64; 2]) -> bool {
    point.iter().all(|value| value.abs() < 1e300)
}

fn draw_series(chart: &mut Chart<'_, '_>, series: &Series, key: &Key, width: u32) -> Drawn {
    let style = ink(key.colour).stroke_width(width);
    if !series.band.is_empty() {
        let corners: Vec<_> = series.band.iter().map(|&[x, y]| (x, y)).collect();
        chart.draw_series([Polygon::new(corners, ink(key.colour).mix(0.18))])?;
    }
    for stretch in series.points.split(|point| !is_shown(point)) {
        let points = stretch.iter().map(|&[x, y]| (x, y));
        if series.joined && key.dashed {
            chart.draw_series(DashedLineSeries::new(points.clone(), 4 * FINE, 4 * FINE, style))?;
        } else if series.joined {
            chart.draw_series(LineSeries::new(points.clone(), style))?;
        }
        if series.dots || stretch.len() == 1 {
            chart.draw_series(points.map(|at| Circle::new(at, 7 * FINE / 2, style.filled())))?;
        }
    }
    Ok(())
}

impl From<Plot> for Block {
    fn from(plot: Plot) -> Self {
        let (keys, mut svg) = (plot.keys(), String::new());
        if let Err(error) = plot.draw(&keys, &mut svg) {
            return Self::warning(&format!("The plot “{}” failed: {error}", plot.title));
        }
        let mut legend: Vec<Key> = Vec::new();
        for key in keys.into_iter().filter(|key| !key.name.is_empty()) {
            if legend.iter().all(|other| other.name != key.name) {
                legend.push(key);
            }
        }
        let title = Text(&plot.title);
        let body = format!(r#"<div class="plot" role="img" aria-label="{title}">{svg}</div>"#);
        figure(&plot.title, &body, if legend.len() > 1 { &legend } else { &[] })
    }
}
