//! Finding each dye's image among channels named as laboratories name them.

use bactolens_core::{Plane, Stack};

use super::{StainError, StainTable};
use crate::view::focal_plane;

/// Other spellings of the start of a dye's name, longest first.
const SPELLINGS: [(&str, &str); 5] = [
    ("alexafluor", "alexa"),
    ("af", "alexa"),
    ("a", "alexa"),
    ("texasred", "txr"),
    ("txred", "txr"),
];

/// Images that are often taken with the stains, and say nothing of the species.
const BYSTANDERS: [&str; 11] = [
    "phase",
    "phasecontrast",
    "ph",
    "pc",
    "phc",
    "bf",
    "brightfield",
    "dic",
    "trans",
    "dapi",
    "hoechst",
];

/// The parts of a name between spaces and marks. The point of `Cy5.5` parts nothing.
fn words(name: &str) -> Vec<String> {
    let words = name.split(|letter: char| !letter.is_alphanumeric() && letter != '.');
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

/// What all spellings of a dye have in common.
pub(super) fn dye_key(name: &str) -> String {
    let plain = words(name).concat();
    let respelt = SPELLINGS.iter().find_map(|(spelling, usual)| {
        let number = plain.strip_prefix(spelling)?;
        number.bytes().all(|byte| byte.is_ascii_digit()).then(|| format!("{usual}{number}"))
    });
    respelt.unwrap_or(plain)
}

/// Whether some successive words of a channel's name spell a dye, as in `FISH Texas Red 200ms`.
fn names(channel: &str, dye: &str) -> bool {
    let (words, dye) = (words(channel), dye_key(dye));
    (1..=words.len().min(8)).any(|run| words.windows(run).any(|run| dye_key(&run.concat()) == dye))
}

/// One channel of a stack, of which the last frame counts.
struct Channel<'a> {
    name: &'a str,
    stack: &'a dyn Stack,
    index: usize,
}

fn channels(stack: &dyn Stack) -> impl Iterator<Item = Channel<'_>> {
    let names = stack.info().channel_names.iter().enumerate();
    names.map(move |(index, name)| Channel { name, stack, index })
}

/// The one channel that shows a dye: that of its very name, or else that whose name holds it.
fn find<'a>(channels: &'a [Channel], dye: &str) -> Result<Option<&'a Channel<'a>>, StainError> {
    let is_exact = |channel: &Channel| dye_key(channel.name) == dye_key(dye);
    let exact = channels.iter().any(is_exact);
    let mut found =
        channels.iter().filter(|c| if exact { is_exact(c) } else { names(c.name, dye) });
    match (found.next(), found.next()) {
        (Some(first), Some(second)) => Err(StainError::RepeatedChannel {
            dye: dye.to_owned(),
            first: first.name.to_owned(),
            second: second.name.to_owned(),
        }),
        (first, _) => Ok(first),
    }
}

/// One image of each dye of a [`StainTable`], as large as the movie's frames.
#[derive(Clone, Debug)]
pub struct Stains {
    pub(super) table: StainTable,
    pub(super) images: Vec<Plane>,
}

impl Stains {
    /// Reads the image of each dye from the `stills` that were taken after the movie, or else from
    /// the movie's last frame.
    ///
    /// Fails if a dye has no image, or if a still has a name that is not understood.
    pub fn read(
        table: StainTable,
        movie: &dyn Stack,
        stills: &[&dyn Stack],
    ) -> Result<Self, StainError> {
        let stills: Vec<_> = stills.iter().flat_map(|&stack| channels(stack)).collect();
        let filmed: Vec<_> = channels(movie).collect();
        let (mut found, mut missing) = (Vec::new(), Vec::new());
        for dye in &table.dyes {
            match find(&stills, dye)?.map_or_else(|| find(&filmed, dye), |still| Ok(Some(still)))? {
                Some(channel) => found.push(channel),
                None => missing.push(dye.clone()),
            }
        }
        if found.is_empty() && stills.is_empty() {
            return Err(StainError::NoStains { dyes: missing });
        } else if !missing.is_empty() {
            let found = filmed.iter().chain(&stills).map(|it| it.name.to_owned()).collect();
            return Err(StainError::Missing { dyes: missing, found });
        }
        let usual = StainTable::default().dyes;
        let known = || table.dyes.iter().chain(&usual).map(String::as_str).chain(BYSTANDERS);
        if let Some(odd) = stills.iter().find(|still| !known().any(|dye| names(still.name, dye))) {
            let (name, dyes) = (odd.name.to_owned(), table.dyes.clone());
            return Err(StainError::UnknownChannel { name, dyes });
        }

        let size = (movie.info().shape.rows, movie.info().shape.cols);
        let read = |(channel, dye): (&Channel, &String)| {
            let last = channel.stack.info().shape.frames.saturating_sub(1);
            let image = channel.stack.plane(focal_plane(channel.stack, last, channel.index))?;
            if image.dim() == size {
                Ok(image)
            } else {
                Err(StainError::Size { dye: dye.clone(), found: image.dim(), movie: size })
            }
        };
        let images = found.into_iter().zip(&table.dyes).map(read).collect::<Result<_, _>>()?;
        Ok(Self { table, images })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dyes_are_known_by_their_usual_spellings_and_no_others() {
        for channel in ["alexa488", "Alexa Fluor 488", "AF488", "A488", "FISH_Alexa-488 (200 ms)"] {
            assert!(names(channel, "Alexa488"), "{channel}");
        }
        for channel in ["TXR", "TxRed", "Texas Red", "texas_red"] {
            assert!(names(channel, "TxR"), "{channel}");
        }
        assert!(names("Cy-5", "Cy5") && names("TxR", "Texas Red"));
        assert!(!names("Cy5.5", "Cy5") && !names("Cy55", "Cy5") && !names("AF555", "Alexa488"));
    }
}
