//! Labelled samples that are loaded on demand.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use crate::memo::Memo;
use crate::{Features, Result, Topic};

/// A list of samples that need not fit in memory.
pub trait Samples<S: Clone>: Send + Sync {
    /// The number of samples.
    fn count(&self) -> usize;

    /// Loads one sample; `index` is below [`count`](Self::count).
    fn load(&self, index: usize) -> Result<Cow<'_, S>>;

    /// What `describe` says of the sample at `index`. A [`Dataset`] and its subsets keep up to
    /// 2 GiB of the results, and so do not ask again on the same `topic`.
    fn remembered(
        &self,
        _index: usize,
        _topic: Topic,
        describe: &dyn Fn() -> Result<Features>,
    ) -> Result<Arc<Features>> {
        describe().map(Arc::new)
    }
}

impl<S: Clone + Send + Sync> Samples<S> for Vec<S> {
    fn count(&self) -> usize {
        self.len()
    }

    fn load(&self, index: usize) -> Result<Cow<'_, S>> {
        Ok(Cow::Borrowed(&self[index]))
    }
}

/// Samples with a class and a group each. Clones and subsets share the samples.
///
/// A group holds samples that are alike for reasons other than their class, such as the traps of
/// one experiment. Splits keep it together.
#[derive(Clone)]
pub struct Dataset<S: Clone> {
    samples: Arc<dyn Samples<S>>,
    memo: Arc<Memo>,
    members: Vec<usize>,
    classes: Vec<String>,
    labels: Vec<usize>,
    groups: Vec<usize>,
    qualities: Vec<Option<f32>>,
}

/// The lists that make a [`Dataset`] differ in length.
#[derive(Debug, thiserror::Error)]
#[error("{samples} samples need as many labels and groups, but have {labels} and {groups}")]
pub struct DatasetError {
    samples: usize,
    labels: usize,
    groups: usize,
}

/// The distinct names in sorted order, and each name's place among them.
fn number(names: &[impl AsRef<str>]) -> (Vec<String>, Vec<usize>) {
    let distinct: BTreeSet<&str> = names.iter().map(AsRef::as_ref).collect();
    let distinct: Vec<String> = distinct.into_iter().map(str::to_owned).collect();
    let place = |name: &str| distinct.partition_point(|other| other.as_str() < name);
    let places = names.iter().map(|name| place(name.as_ref())).collect();
    (distinct, places)
}

impl<S: Clone> Dataset<S> {
    /// Gives each sample a class name and a group name. Classes are numbered in sorted order.
    pub fn new(
        samples: impl Samples<S> + 'static,
        labels: &[impl AsRef<str>],
        groups: &[impl AsRef<str>],
    ) -> Result<Self, DatasetError> {
        let count = samples.count();
        if labels.len() != count || groups.len() != count {
            return Err(DatasetError {
                samples: count,
                labels: labels.len(),
                groups: groups.len(),
            });
        }
        let (classes, labels) = number(labels);
        Ok(Self {
            samples: Arc::new(samples),
            memo: Arc::default(),
            members: (0..count).collect(),
            classes,
            labels,
            groups: number(groups).1,
            qualities: vec![None; count],
        })
    }

    /// Says how fit for training the samples are, in their order; higher is better.
    pub fn with_qualities(mut self, qualities: impl IntoIterator<Item = Option<f32>>) -> Self {
        self.qualities.iter_mut().zip(qualities).for_each(|(slot, quality)| *slot = quality);
        self
    }

    /// Makes each sample a group of its own, so that splits are random.
    pub fn ungrouped(self) -> Self {
        Self { groups: (0..self.members.len()).collect(), ..self }
    }

    /// One sample's quality, if it was [given one](Self::with_qualities).
    pub fn quality(&self, index: usize) -> Option<f32> {
        *self.qualities.get(index)?
    }

    /// The class names, which a subset keeps even if it has no sample of one.
    pub fn classes(&self) -> &[String] {
        &self.classes
    }

    /// Each sample's index into [`classes`](Self::classes).
    pub fn labels(&self) -> &[usize] {
        &self.labels
    }

    /// Each sample's group number.
    pub fn groups(&self) -> &[usize] {
        &self.groups
    }

    /// The samples at `indices`, in that order.
    ///
    /// # Panics
    /// If an index is not below the number of samples.
    pub fn subset(&self, indices: &[usize]) -> Self {
        let pick = |values: &[usize]| indices.iter().map(|&index| values[index]).collect();
        Self {
            samples: Arc::clone(&self.samples),
            memo: Arc::clone(&self.memo),
            members: pick(&self.members),
            classes: self.classes.clone(),
            labels: pick(&self.labels),
            groups: pick(&self.groups),
            qualities: indices.iter().map(|&index| self.qualities[index]).collect(),
        }
    }

    /// The same classes and groups, with every sample replaced by what `convert` makes of it.
    pub fn try_map<T: Clone + Send + Sync + 'static>(
        &self,
        convert: impl Fn(&S) -> Result<T>,
    ) -> Result<Dataset<T>> {
        let converted = (0..self.count()).map(|index| convert(&*self.load(index)?));
        Ok(self.with_samples(converted.collect::<Result<Vec<T>>>()?)?)
    }

    /// The same classes and groups, with other samples in the same order.
    pub fn with_samples<T: Clone>(
        &self,
        samples: impl Samples<T> + 'static,
    ) -> Result<Dataset<T>, DatasetError> {
        let count = self.count();
        if samples.count() != count {
            return Err(DatasetError { samples: samples.count(), labels: count, groups: count });
        }
        Ok(Dataset {
            samples: Arc::new(samples),
            memo: Arc::default(),
            members: (0..count).collect(),
            classes: self.classes.clone(),
            labels: self.labels.clone(),
            groups: self.groups.clone(),
            qualities: self.qualities.clone(),
        })
    }
}

impl<S: Clone> Samples<S> for Dataset<S> {
    fn count(&self) -> usize {
        self.members.len()
    }

    fn load(&self, index: usize) -> Result<Cow<'_, S>> {
        self.samples.load(self.members[index])
    }

    fn remembered(
        &self,
        index: usize,
        topic: Topic,
        describe: &dyn Fn() -> Result<Features>,
    ) -> Result<Arc<Features>> {
        self.memo.get_or_make(self.members[index], topic, describe)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_subset_of_a_subset_keeps_samples_with_their_labels() -> Result<()> {
        let data = Dataset::new(vec![10, 20, 30], &["b", "a", "b"], &["x", "x", "y"])?;
        let last = data.subset(&[2, 0]).subset(&[0]);
        assert_eq!(last.classes(), ["a", "b"]);
        assert_eq!((*last.load(0)?, last.labels(), last.groups()), (30, &[1][..], &[1][..]));
        assert!(Dataset::new(vec![1], &["a", "b"], &["x"]).is_err());
        Ok(())
    }

    #[test]
    fn subsets_share_what_is_described() -> Result<()> {
        let data = Dataset::new(vec![10.0, 20.0], &["a", "b"], &["x", "y"])?;
        let (topic, refuse) = (Topic { method: 1, part: 0 }, || Err("not kept".into()));
        data.remembered(1, topic, &|| Ok(ndarray::array![*data.load(1)?]))?;
        assert_eq!(data.subset(&[1]).remembered(0, topic, &refuse)?[0], 20.0);
        assert!(data.remembered(0, topic, &refuse).is_err());
        assert!(data.remembered(1, Topic { part: 1, ..topic }, &refuse).is_err());
        Ok(())
    }
}
