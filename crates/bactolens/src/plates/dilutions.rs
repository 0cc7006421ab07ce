//! From counts to colony-forming units in a millilitre.

use std::collections::HashMap;
use std::path::Path;

use bactolens_core::{Result, Source};
use bactolens_io::{Input, Row, Table};
use statrs::distribution::{ContinuousCDF, Gamma};

use crate::Error;

/// More colonies than this crowd one another out, so such a plate is a sample's last resort.
pub(super) const MOST_COUNTABLE: usize = 300;

/// What was spread on one plate.
#[derive(Clone, Debug)]
pub(super) struct Spread {
    pub sample: String,
    /// The share of it that was the sample: at most 1.
    pub dilution: f64,
    pub volume_ml: f64,
}

impl Spread {
    pub fn undiluted_ml(&self) -> f64 {
        self.dilution * self.volume_ml
    }
}

/// What was spread on each input, where the table says.
pub(super) struct Dilutions(pub Vec<Option<Spread>>);

/// `0.001`, `1e-3`, `10^-3`, `-3`, `1:1000`, `1/1000` and `1000` are all one part in a thousand.
fn dilution(row: Row) -> Result<f64> {
    let text = row.text("dilution").unwrap_or_default();
    let number = |text: &str| text.trim().parse::<f64>().ok();
    let value = if let Some(power) = text.strip_prefix("10^") {
        number(power).map(|power| 10f64.powf(power))
    } else if let Some((part, whole)) = text.split_once([':', '/']) {
        number(part).zip(number(whole)).map(|(part, whole)| part / whole)
    } else {
        row.number("dilution")?.map(|value| if value < 0.0 { 10f64.powf(value) } else { value })
    };
    let share = value.map(|value| value.min(1.0 / value)).filter(|&share| share > 0.0);
    let problem = || format!("dilution is `{text}`; expected one such as 0.001, 10^-3 or 1:1000");
    Ok(share.ok_or_else(|| row.error(problem()))?)
}

fn volume_ml(row: Row) -> Result<f64> {
    /// More than a membrane filter takes. A larger number is microlitres in the wrong column.
    const MOST_ML: f64 = 10_000.0;
    let volume = row.number("volume_ml")?.or(row.number("volume_ul")?.map(|micro| micro / 1000.0));
    let problem = "expected a volume above 0 in a column `volume_ml` or `volume_ul`";
    Ok(volume.filter(|ml| *ml > 0.0 && *ml <= MOST_ML).ok_or_else(|| row.error(problem))?)
}

impl Dilutions {
    /// An `image` in the table is the end of an input's path, with or without its extension.
    pub fn read(path: &Path, input: &Input) -> Result<Self> {
        let mut named: HashMap<String, Vec<usize>> = HashMap::new();
        let plain = |text: &str| text.replace('\\', "/").trim_start_matches("./").to_owned();
        for index in 0..input.positions() {
            let file = input.path(index).unwrap_or(Path::new(""));
            let whole = std::path::absolute(file).unwrap_or_default();
            let mut names = Vec::new();
            for file in [file, &whole]
                .into_iter()
                .flat_map(|file| [file.to_owned(), file.with_extension("")])
            {
                let file = plain(&file.to_string_lossy());
                names.extend(file.match_indices('/').map(|(at, _)| file[at + 1..].to_owned()));
                names.push(file);
            }
            names.sort();
            names.dedup();
            names.into_iter().for_each(|name| named.entry(name).or_default().push(index));
        }

        let (table, mut spreads) =
            (Table::read(path, &["image", "dilution"])?, vec![None; input.positions()]);
        for row in table.rows() {
            let image = row.text("image").unwrap_or_default();
            let sample = row.text("sample").unwrap_or(image).to_owned();
            let spread = Spread { sample, dilution: dilution(row)?, volume_ml: volume_ml(row)? };
            let problem = match named.get(&plain(image)).map(Vec::as_slice) {
                None => continue,
                Some(&[index]) if spreads[index].replace(spread).is_none() => continue,
                Some([_]) => format!("{image} has a row already"),
                Some(_) => format!("several photos are called {image}; give more of its path"),
            };
            return Err(row.error(problem).into());
        }
        if spreads.iter().all(Option::is_none) {
            return Err(Error::at(path, "no `image` in it is the name of one of the photos").into());
        }
        Ok(Self(spreads))
    }
}

/// The plates of one sample taken together.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Pooled {
    pub plates: usize,
    pub colonies: usize,
    /// CFU/ml, and the ends of its exact 95% Poisson interval.
    pub cfu_per_ml: Option<[f64; 3]>,
}

/// Pools plates that are not confluent, each given as its count and its undiluted volume: all the
/// countable ones, or else the least crowded.
pub(super) fn pool(plates: &[(usize, f64)]) -> Pooled {
    let Some(fewest) = plates.iter().map(|plate| plate.0).min() else { return Pooled::default() };
    let used = || plates.iter().filter(|plate| plate.0 <= MOST_COUNTABLE.max(fewest));
    let (colonies, volume) = (used().map(|it| it.0).sum(), used().map(|it| it.1).sum::<f64>());
    let bound =
        |shape: usize, at| Gamma::new(shape as f64, 1.0).map_or(0.0, |it| it.inverse_cdf(at));
    let counts = [colonies as f64, bound(colonies, 0.025), bound(colonies + 1, 0.975)];
    Pooled {
        plates: used().count(),
        colonies,
        cfu_per_ml: Some(counts.map(|count| count / volume)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn countable_plates_are_pooled_with_the_interval_of_the_tables() {
        // Garwood's limits are 81.36 and 121.63 for a count of 100, and 0 and 3.689 for none.
        let Pooled { plates, colonies, cfu_per_ml } = pool(&[(850, 1e-2), (92, 1e-3), (8, 1e-4)]);
        assert_eq!((plates, colonies), (2, 100));
        let counts = cfu_per_ml.map(|all| all.map(|cfu| (cfu * 1.1e-3 * 100.0).round() / 100.0));
        assert_eq!(counts, Some([100.0, 81.36, 121.63]));
        assert_eq!(
            pool(&[(0, 1.0)]).cfu_per_ml.map(|all| all.map(|it| (it * 1e3).round())),
            Some([0.0, 0.0, 3689.0])
        );
        assert_eq!(pool(&[(850, 1e-2), (400, 1e-3)]).colonies, 400);
        assert_eq!(pool(&[]).cfu_per_ml, None);
    }
}
