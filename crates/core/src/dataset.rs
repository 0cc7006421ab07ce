//! Labelled samples that are loaded on demand.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use crate::Result;

/// A list of samples that need not fit in memory.
pub trait Samples<S: Clone>: Send + Sync {
    /// The number of samples.
    fn count(&self) -> usize;

    /// Loads one sample; `index` is below [`count`](Self::count).
    fn load(&self, index: usize) -> Result<Cow<'_, S>>;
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
        Ok(Dataset {
            samples: Arc::new(converted.collect::<Result<Vec<T>>>()?),
            members: (0..self.count()).collect(),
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
}
