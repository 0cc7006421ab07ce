//! Which of a batch's inputs to take.

use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

/// Some of a batch's inputs: its positions, images, cubes or a study's runs, counted from 0.
///
/// ```
/// use bactolens::Only;
///
/// assert_eq!("0,3-5".parse(), Ok(Only::Numbers(vec![0..=0, 3..=5])));
/// assert_eq!("2/8".parse(), Ok(Only::Share { job: 2, jobs: 8 }));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Only {
    /// The inputs with these numbers.
    Numbers(Vec<RangeInclusive<usize>>),
    /// One job's share, when the inputs are dealt out in turn.
    Share {
        /// This job, from 0.
        job: usize,
        /// The number of jobs.
        jobs: usize,
    },
}

impl Only {
    /// The chosen among `count` inputs, in order. A share may be empty.
    pub(super) fn among(&self, count: usize) -> Result<Vec<usize>, String> {
        match self {
            &Self::Share { job, jobs } => Ok((job..count).step_by(jobs.max(1)).collect()),
            Self::Numbers(ranges) => match ranges.iter().find(|range| *range.end() >= count) {
                Some(range) => Err(format!(
                    "--only asks for number {}, but there are {count}, counted from 0",
                    range.end()
                )),
                None => {
                    Ok((0..count).filter(|at| ranges.iter().any(|it| it.contains(at))).collect())
                }
            },
        }
    }
}

impl FromStr for Only {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let pair = |first: &str, second: &str| -> Option<(usize, usize)> {
            first.trim().parse().ok().zip(second.trim().parse().ok())
        };
        let range = |part: &str| {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            pair(first, last).filter(|(first, last)| first <= last).map(|(a, b)| a..=b)
        };
        let only = match text.split_once('/') {
            Some((job, jobs)) => {
                let share = pair(job, jobs).filter(|(job, jobs)| job < jobs);
                share.map(|(job, jobs)| Self::Share { job, jobs })
            }
            None => text.split(',').map(range).collect::<Option<_>>().map(Self::Numbers),
        };
        only.ok_or("expected numbers such as 0,3-5, or one of N jobs, from 0/N to (N-1)/N")
    }
}

impl fmt::Display for Only {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Share { job, jobs } => write!(f, "{job}/{jobs}"),
            Self::Numbers(ranges) => {
                let texts = ranges.iter().map(|range| match (range.start(), range.end()) {
                    (first, last) if first == last => first.to_string(),
                    (first, last) => format!("{first}-{last}"),
                });
                f.write_str(&Vec::from_iter(texts).join(","))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_input_is_in_one_share() {
        let shares = (0..4).flat_map(|job| Only::Share { job, jobs: 4 }.among(10).unwrap());
        let mut all = Vec::from_iter(shares);
        all.sort_unstable();
        assert_eq!(all, Vec::from_iter(0..10));
    }

    #[test]
    fn numbers_are_taken_once_and_must_exist() {
        let only: Only = "5, 1-2,2".parse().unwrap();
        assert_eq!((only.among(6).unwrap(), &*only.to_string()), (vec![1, 2, 5], "5,1-2,2"));
        assert!(only.among(5).unwrap_err().contains("number 5"));
        for slip in ["", "3-1", "4/4", "a", "1,,2", "-1"] {
            assert!(slip.parse::<Only>().is_err(), "{slip}");
        }
    }
}
