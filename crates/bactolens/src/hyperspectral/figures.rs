//! Plates and spectra in the report.

use std::path::Path;

use bactolens_core::{Bands, Spectrum};
use bactolens_learn::{Answer, UNKNOWN};
use bactolens_report::{Block, Colour, Mark, Picture, Plot, Series, Width};
use bactolens_spectral::Plate;
use ndarray::Axis;

use crate::run::Run;

/// The most plates and tables that one report draws.
const SHOWN: usize = 40;
const COLOURS: [Colour; 8] = [
    Colour::Sky,
    Colour::Orange,
    Colour::Green,
    Colour::Purple,
    Colour::Blue,
    Colour::Vermilion,
    Colour::Yellow,
    Colour::Black,
];

/// A model's classes, and its answer for each spectrum.
pub(super) type Named<'a> = (&'a [String], &'a [Answer]);

/// Spectra that are drawn alike.
struct Set<'a> {
    name: &'a str,
    colour: Colour,
    members: Vec<usize>,
}

/// One set for each label that was given.
fn sets<'a>((classes, answers): Named<'a>) -> Vec<Set<'a>> {
    let labels = classes.iter().map(String::as_str).zip(COLOURS.into_iter().cycle());
    let sets = labels.chain([(UNKNOWN, Colour::Grey)]).map(|(name, colour)| {
        let members = (0..answers.len()).filter(|&at| answers[at].label(classes) == name);
        Set { name, colour, members: members.collect() }
    });
    sets.filter(|set| !set.members.is_empty()).collect()
}

fn points(bands: &Bands, values: impl IntoIterator<Item = f32>) -> Vec<[f64; 2]> {
    let place = |band: usize| if let Bands::At(at) = bands { at[band] } else { band as f64 };
    values.into_iter().enumerate().map(|(band, value)| [place(band), value.into()]).collect()
}

/// Adds each set's mean and standard deviation to a plot.
fn with_means(plot: Plot, sets: &[Set], spectra: &[&Spectrum]) -> Plot {
    sets.iter().fold(plot, |plot, set| {
        let rows: Vec<_> = set.members.iter().map(|&at| spectra[at].values.view()).collect();
        let Ok(rows) = ndarray::stack(Axis(0), &rows) else { return plot };
        let mean = points(&spectra[0].bands, rows.sum_axis(Axis(0)) / rows.nrows() as f32);
        let deviations = rows.std_axis(Axis(0), 0.0).mapv(f64::from);
        plot.series(Series::new(set.name, mean).spread(deviations).colour(set.colour))
    })
}

/// Whether the report has room for one more input; if not, it says so.
fn has_room(run: &mut Run) -> bool {
    if run.rank() >= SHOWN {
        run.warn(format!("The report draws only the first {SHOWN} inputs; the tables hold all."));
    }
    run.rank() < SHOWN
}

/// Passes on a plate's notes, and shows it in colour beside its spectra.
pub(super) fn show_plate(
    run: &mut Run,
    path: &Path,
    plate: &Plate,
    source: &str,
    named: Option<Named>,
) {
    plate.notes.iter().for_each(|note| run.warn(format!("{}: {note}", path.display())));
    if !has_room(run) {
        return;
    }
    let all =
        Set { name: "colonies", colour: Colour::Sky, members: (0..plate.colonies.len()).collect() };
    let sets = named.map_or_else(|| vec![all], sets);
    let title = format!("Colonies found: {}", plate.colonies.len());
    let mut picture = Picture::colour(&title, plate.colours().view())
        .mark(Mark::polygon(plate.dish.iter().copied(), Colour::Grey));
    for Set { name, colour, members } in &sets {
        let outline =
            |&at: &usize| Mark::polygon(plate.colonies[at].outline.iter().copied(), *colour);
        picture = picture.marks(members.iter().map(outline)).key(*colour, name);
    }
    let agar = points(&plate.agar.bands, plate.agar.values.iter().copied());
    let plot =
        Plot::new("Signatures: mean and standard deviation", "Wavelength (nm)", "Reflectance")
            .series(Series::new("agar", agar).colour(Colour::Grey).dashed());
    let signatures: Vec<_> = plate.colonies.iter().map(|colony| &colony.signature).collect();
    let figures = [picture.into(), with_means(plot, &sets, &signatures).into()];
    run.section(
        &path.display().to_string(),
        [Block::paragraph(source), Block::grid(Width::Half, figures)],
    );
}

/// Shows the spectra of a table by the label that they were given.
pub(super) fn show_table(run: &mut Run, path: &Path, spectra: &[Spectrum], named: Named) {
    if has_room(run) {
        let axis = if matches!(*spectra[0].bands, Bands::At(_)) { "Band" } else { "Feature" };
        let plot = Plot::new("Each label's mean and standard deviation", axis, "Value");
        let plot = with_means(plot, &sets(named), &Vec::from_iter(spectra));
        run.section(&path.display().to_string(), [Block::grid(Width::Half, [plot.into()])]);
    }
}
