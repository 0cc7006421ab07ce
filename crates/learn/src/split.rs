//! Seeded splits that keep each group together and each class in proportion.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use bactolens_core::Dataset;
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use crate::LearnError;
use crate::error::{listed, note};

/// One division of a data set, as ascending indices for [`Dataset::subset`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Split {
    /// The samples to fit to.
    pub train: Vec<usize>,
    /// The samples to test on, none of which shares a group with a training sample.
    pub test: Vec<usize>,
    /// Sentences for the user about classes that one part had to go without.
    pub notes: Vec<String>,
}

/// Holds out whole groups with about `share` of each class, in (0, 0.5].
///
/// Every class stays in the training part. Each is in the test part too unless the notes say
/// otherwise. Fails if no group can be spared.
pub fn hold_out<S: Clone>(data: &Dataset<S>, share: f64, seed: u64) -> Result<Split, LearnError> {
    Strata::new(data, data.groups())?.hold_out(share, seed)
}

/// Splits so that each sample is tested once, in `folds` folds or one per group if that is fewer.
///
/// Every class is in every training part unless that fold's notes say otherwise, as they must for
/// a class that lies in one group. Fails if no class could be learnt and tested.
pub fn k_fold<S: Clone>(
    data: &Dataset<S>,
    folds: usize,
    seed: u64,
) -> Result<Vec<Split>, LearnError> {
    if folds < 2 {
        return Err(LearnError::Folds(folds));
    }
    Strata::new(data, data.groups())?.k_fold(folds, seed)
}

#[derive(Default)]
struct Group {
    members: Vec<usize>,
    /// The number of samples of each class that is in the group.
    counts: BTreeMap<usize, usize>,
}

/// Some of the groups, as the number of samples that they have of each class.
#[derive(Clone)]
struct Part {
    counts: Vec<usize>,
    members: Vec<usize>,
}

impl Part {
    fn new(classes: usize) -> Self {
        Self { counts: vec![0; classes], members: Vec::new() }
    }

    fn add(&mut self, group: &Group) {
        group.counts.iter().for_each(|(&class, count)| self.counts[class] += count);
        self.members.extend(&group.members);
    }
}

/// How the classes are spread over the groups.
pub(crate) struct Strata<'a> {
    classes: &'a [String],
    groups: Vec<Group>,
    samples: usize,
    /// For each class, the number of samples.
    sizes: Vec<usize>,
    /// For each class, the number of groups that it is in.
    spread: Vec<usize>,
}

impl<'a> Strata<'a> {
    /// Takes each sample's group from `numbers`.
    pub(crate) fn new<S: Clone>(
        data: &'a Dataset<S>,
        numbers: &[usize],
    ) -> Result<Self, LearnError> {
        let classes = data.classes();
        let (mut sizes, mut spread) = (vec![0; classes.len()], vec![0; classes.len()]);
        let mut groups = BTreeMap::<usize, Group>::new();
        for (index, (&class, &number)) in data.labels().iter().zip(numbers).enumerate() {
            let group = groups.entry(number).or_default();
            group.members.push(index);
            let count = group.counts.entry(class).or_default();
            spread[class] += usize::from(*count == 0);
            sizes[class] += 1;
            *count += 1;
        }
        if groups.len() < 2 {
            return Err(LearnError::TooFewGroups(groups.len()));
        }
        let groups = groups.into_values().collect();
        Ok(Self { classes, groups, samples: numbers.len(), sizes, spread })
    }

    pub(crate) fn hold_out(&self, share: f64, seed: u64) -> Result<Split, LearnError> {
        if !(share > 0.0 && share <= 0.5) {
            return Err(LearnError::Share(share));
        }
        // Relative to what is held, so that far too few samples are worse than some too many.
        let misfit = |class: usize, held: usize| {
            let (size, held) = (self.sizes[class] as f64, held as f64);
            (held - share * size).powi(2) / (size * (held + 0.5))
        };
        let cost = |test: &Part, group: &Group| -> f64 {
            let change = |(&class, &count): (&usize, &usize)| {
                misfit(class, test.counts[class] + count) - misfit(class, test.counts[class])
            };
            group.counts.iter().map(change).sum()
        };
        let spared = |test: &Part, group: &Group| {
            let small = 2 * (test.members.len() + group.members.len()) <= self.samples;
            (small || test.members.is_empty()) && self.completed(test, group).next().is_none()
        };

        let mut rest = self.shuffled(&mut ChaCha8Rng::seed_from_u64(seed));
        let mut test = Part::new(self.classes.len());
        // First the best group for each class, beginning with those that have the least choice.
        let mut by_spread: Vec<usize> = (0..self.classes.len()).collect();
        by_spread.sort_by_key(|&class| self.spread[class]);
        for class in by_spread {
            if test.counts[class] > 0 || self.spread[class] < 2 {
                continue;
            }
            let choices = rest.iter().enumerate();
            let best = choices
                .filter(|(_, group)| group.counts.contains_key(&class) && spared(&test, group))
                .min_by(|a, b| cost(&test, a.1).total_cmp(&cost(&test, b.1)));
            if let Some((at, _)) = best {
                test.add(rest.swap_remove(at));
            }
        }
        for group in rest {
            if spared(&test, group) && cost(&test, group) < 0.0 {
                test.add(group);
            }
        }
        if test.members.is_empty() {
            return Err(self.confounded(|class| self.spread[class] == 1));
        }
        let notes = self.notes("Not tested", |class| test.counts[class] == 0);
        Ok(self.split(test, notes))
    }

    pub(crate) fn k_fold(&self, folds: usize, seed: u64) -> Result<Vec<Split>, LearnError> {
        /// Spreading every class over two folds is a colouring problem, which one greedy pass can
        /// miss when groups are few. Other orders then soon find a way, if there is one.
        const ATTEMPTS: usize = 50;

        let folds = folds.min(self.groups.len());
        let mut rng = ChaCha8Rng::seed_from_u64(seed);
        let mut order = self.shuffled(&mut rng);
        order.sort_by_key(|group| Reverse(group.members.len()));
        let stranded = |parts: &[Part]| {
            let avoidable = (0..self.classes.len()).filter(|&class| self.spread[class] > 1);
            avoidable.filter(|&class| parts.iter().any(|p| self.holds_all(p, class))).count()
        };
        let mut parts = self.deal(&order, folds);
        for _ in 0..ATTEMPTS {
            if stranded(&parts) == 0 {
                break;
            }
            let other = self.deal(&self.shuffled(&mut rng), folds);
            parts = std::cmp::min_by_key(parts, other, |parts| stranded(parts));
        }

        let lost = |class| parts.iter().any(|part| self.holds_all(part, class));
        if (0..self.classes.len()).all(|class| self.sizes[class] == 0 || lost(class)) {
            return Err(self.confounded(lost));
        }
        let split = |test: Part| {
            let problem = "Tested by a model that never saw it, which lowers the scores";
            let notes = self.notes(problem, |class| self.holds_all(&test, class));
            self.split(test, notes)
        };
        Ok(parts.into_iter().map(split).collect())
    }

    /// Gives each group in turn to the fold that has the least of its classes.
    fn deal(&self, order: &[&Group], folds: usize) -> Vec<Part> {
        let mut parts = vec![Part::new(self.classes.len()); folds];
        for group in order {
            let key = |part: &Part| {
                let crowding = group.counts.iter().map(|(&class, &count)| {
                    (count * part.counts[class]) as f64 / (self.sizes[class] as f64).powi(2)
                });
                // The bits of floats that are not negative sort as the floats do.
                let crowding = crowding.sum::<f64>().to_bits();
                (self.completed(part, group).count(), crowding, part.members.len())
            };
            if let Some(part) = parts.iter_mut().min_by_key(|part| key(part)) {
                part.add(group);
            }
        }
        parts
    }

    fn shuffled(&self, rng: &mut ChaCha8Rng) -> Vec<&Group> {
        let mut groups: Vec<&Group> = self.groups.iter().collect();
        groups.shuffle(rng);
        groups
    }

    /// The classes of which `part` would hold every sample once it had `group`.
    fn completed(&self, part: &Part, group: &Group) -> impl Iterator<Item = usize> {
        let whole = |class: usize| part.counts[class] + group.counts[&class] == self.sizes[class];
        group.counts.keys().copied().filter(move |&class| whole(class))
    }

    fn holds_all(&self, part: &Part, class: usize) -> bool {
        self.sizes[class] > 0 && part.counts[class] == self.sizes[class]
    }

    fn names(&self, chosen: impl Fn(usize) -> bool) -> impl Iterator<Item = &String> {
        let classes = self.classes.iter().enumerate();
        classes.filter(move |&(class, _)| self.sizes[class] > 0 && chosen(class)).map(|c| c.1)
    }

    fn confounded(&self, lost: impl Fn(usize) -> bool) -> LearnError {
        LearnError::Confounded(listed(self.names(lost)))
    }

    /// One sentence for each reason that `affected` classes have this problem.
    fn notes(&self, problem: &str, affected: impl Fn(usize) -> bool) -> Vec<String> {
        const REASONS: [&str; 3] =
            ["has only one sample", "lies in only one group", "lies in too few groups"];
        let reason = |class: usize| match (self.sizes[class], self.spread[class]) {
            (1, _) => REASONS[0],
            (_, 1) => REASONS[1],
            _ => REASONS[2],
        };
        let sentence = |why| {
            let names = self.names(|class| affected(class) && reason(class) == why);
            note(&format!("{problem}, since the class {why}"), names)
        };
        REASONS.into_iter().filter_map(sentence).collect()
    }

    fn split(&self, test: Part, notes: Vec<String>) -> Split {
        let mut test = test.members;
        test.sort_unstable();
        let train = (0..self.samples).filter(|index| test.binary_search(index).is_err()).collect();
        Split { train, test, notes }
    }
}
