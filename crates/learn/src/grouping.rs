//! Choosing which samples must stay on the same side of a split.

use std::fmt;

use serde::Serialize;

/// What the samples of one group have in common. It prints as a noun, such as `experiment`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Grouping {
    /// The value in the user's `group` column.
    Group,
    /// The experiment.
    Experiment,
    /// The stage position.
    Position,
    /// The file that they were cut from.
    SourceFile,
    /// Nothing: each sample stands alone.
    Sample,
}

impl fmt::Display for Grouping {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Group => "group",
            Self::Experiment => "experiment",
            Self::Position => "position",
            Self::SourceFile => "source file",
            Self::Sample => "sample",
        })
    }
}

/// What is known of where one sample came from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    /// The value in the `group` column.
    pub group: Option<String>,
    /// The experiment.
    pub experiment: Option<String>,
    /// The stage position, under a name that no other position of the experiment has.
    pub position: Option<String>,
    /// The file that the sample was cut from.
    pub source_file: Option<String>,
}

impl Origin {
    fn name(&self, grouping: Grouping) -> Option<&str> {
        match grouping {
            Grouping::Group => self.group.as_deref(),
            Grouping::Experiment => self.experiment.as_deref(),
            Grouping::Position => self.position.as_deref(),
            Grouping::SourceFile => self.source_file.as_deref(),
            Grouping::Sample => None,
        }
    }
}

/// Each sample's group, for [`Dataset::new`](bactolens_core::Dataset::new).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Groups {
    /// What the names stand for.
    pub by: Grouping,
    /// One name per sample.
    pub names: Vec<String>,
}

impl Groups {
    /// Groups by the first of `group` column, experiment, position and source file of which there
    /// are several, or else by single samples.
    ///
    /// Samples that lack the chosen value form one group, since they may well belong together.
    pub fn choose(origins: &[Origin]) -> Self {
        use Grouping::{Experiment, Group, Position, Sample, SourceFile};
        for by in [Group, Experiment, Position, SourceFile] {
            let names = || origins.iter().map(|origin| origin.name(by).unwrap_or_default());
            if names().min() != names().max() {
                return Self { by, names: names().map(str::to_owned).collect() };
            }
        }
        Self { by: Sample, names: (0..origins.len()).map(|index| index.to_string()).collect() }
    }
}
