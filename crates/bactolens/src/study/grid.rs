//! From a study's axes to what each run does.

use std::mem::discriminant;

use bactolens_core::Result;
use serde::{Deserialize, Serialize};
use toml::{Table, Value};

use crate::Recipe;

pub(super) const MOST_RUNS: u64 = 10_000;
/// The keys that an axis may change.
pub(super) const TRIAL_KEYS: [&str; 5] =
    ["recipe", "test_share", "train_share", "validation_share", "minutes"];

/// What one run does.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Trial {
    pub recipe: Recipe,
    /// Draws the split, and is the recipe's.
    pub seed: u64,
    /// The share of the samples that is tested on.
    pub test_share: f64,
    /// The share of each class, among the other samples, that is trained on.
    pub train_share: f64,
    /// The share of those that is set aside instead, as single samples.
    pub validation_share: Option<f64>,
    /// How much of each test movie is shown.
    pub minutes: Option<f64>,
}

impl Trial {
    fn new(keys: Table) -> Result<Self> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Keys {
            recipe: Table,
            test_share: Option<f64>,
            train_share: Option<f64>,
            validation_share: Option<f64>,
            minutes: Option<f64>,
        }
        let Keys { recipe, test_share, train_share, validation_share, minutes } =
            keys.try_into()?;
        let (test_share, train_share) = (test_share.unwrap_or(0.3), train_share.unwrap_or(1.0));
        let limits = [
            ("test_share", test_share, 0.01..=0.5),
            ("train_share", train_share, 0.001..=1.0),
            ("validation_share", validation_share.unwrap_or(0.1), 0.01..=0.5),
            ("minutes", minutes.unwrap_or(0.0), 0.0..=1e6),
        ];
        if let Some((key, value, range)) = limits.iter().find(|it| !it.2.contains(&it.1)) {
            return Err(
                format!("{key} is {value}; expected {} to {}", range.start(), range.end()).into()
            );
        }
        Ok(Self {
            recipe: Recipe::from_keys(recipe)?,
            seed: 0,
            test_share,
            train_share,
            validation_share,
            minutes,
        })
    }

    pub(super) fn with_seed(&self, seed: u64) -> Self {
        Self { recipe: self.recipe.with_seed(seed), seed, ..*self }
    }

    /// Whether the two differ only in how they test.
    pub(super) fn trains_as(&self, other: &Self) -> bool {
        let split = |trial: &Self| {
            (trial.seed, trial.test_share, trial.train_share, trial.validation_share)
        };
        split(self) == split(other) && self.recipe == other.recipe
    }
}

/// One thing that a study varies.
#[derive(Clone, Debug)]
pub(super) struct Axis {
    pub name: String,
    pub levels: Vec<Level>,
}

#[derive(Clone, Debug)]
pub(super) struct Level {
    pub name: String,
    /// Its place on a numeric axis.
    pub number: Option<f64>,
    changes: Table,
}

impl Axis {
    pub fn new((name, keys): (&String, &Table)) -> Result<Self> {
        let levels = match (keys.get("key"), keys.get("values"), keys.get("levels"), keys.len()) {
            (Some(Value::String(key)), Some(Value::Array(values)), None, 2) => {
                Some(values.iter().map(|value| Level::of_value(key, value)).collect())
            }
            (None, None, Some(Value::Array(levels)), 1) => {
                levels.iter().map(Level::named).collect()
            }
            _ => None,
        };
        let expected = "a `key` with its `values`, or `levels` that each have a `name`";
        let levels: Vec<Level> =
            levels.ok_or_else(|| format!("the axis {name} needs {expected}"))?;
        let is_repeated = |at: &usize| levels[..*at].iter().any(|it| it.name == levels[*at].name);
        if let Some(at) = (0..levels.len()).find(is_repeated) {
            return Err(format!("the axis {name} has the level {} twice", levels[at].name).into());
        }
        Ok(Self { name: name.clone(), levels })
    }
}

impl Level {
    /// A table of numbers, such as a tile's size, is named as `52×114` and placed by its first.
    fn of_value(key: &str, value: &Value) -> Self {
        let parts: Vec<&Value> = value.as_table().map_or(vec![value], |it| it.values().collect());
        let text = |part: &&Value| part.as_str().map_or_else(|| part.to_string(), str::to_owned);
        let number = |part: &&Value| part.as_float().or(part.as_integer().map(|n| n as f64));
        let nest = |inner, key: &str| Value::Table(Table::from_iter([(key.to_owned(), inner)]));
        let nested = key.rsplit('.').fold(value.clone(), nest);
        Self {
            name: Vec::from_iter(parts.iter().map(text)).join("×"),
            number: parts.first().and_then(number),
            changes: nested.as_table().cloned().unwrap_or_default(),
        }
    }

    fn named(level: &Value) -> Option<Self> {
        let mut changes = level.as_table()?.clone();
        Some(Self { name: changes.remove("name")?.as_str()?.to_owned(), number: None, changes })
    }
}

/// One level of each axis.
#[derive(Clone, Debug)]
pub(super) struct Cell {
    /// Each level's place on its axis.
    pub places: Vec<usize>,
    pub levels: Vec<String>,
    pub trial: Trial,
}

impl Cell {
    pub fn name(&self) -> String {
        self.levels.join(", ")
    }
}

/// Every combination of levels, each laid over the `shared` keys and checked.
pub(super) fn cells(shared: &Table, axes: &[Axis]) -> Result<Vec<Cell>> {
    let mut combinations = vec![Vec::new()];
    for axis in axes {
        let extend = |places: Vec<usize>| {
            (0..axis.levels.len()).map(move |at| [&places[..], &[at]].concat())
        };
        combinations = combinations.into_iter().flat_map(extend).collect();
    }
    let cell = |places: Vec<usize>| -> Result<Cell> {
        let (mut keys, mut levels) = (shared.clone(), Vec::new());
        for level in axes.iter().zip(&places).map(|(axis, &at)| &axis.levels[at]) {
            merge(&mut keys, level.changes.clone());
            levels.push(level.name.clone());
        }
        let trial = Trial::new(keys).map_err(|cause| format!("{}: {cause}", levels.join(", ")))?;
        Ok(Cell { places, levels, trial })
    };
    let cells = combinations.into_iter().map(cell).collect::<Result<Vec<_>>>()?;
    let kind = |cell: &Cell| discriminant(&cell.trial.recipe);
    if let Some(other) = cells.iter().find(|cell| kind(cell) != kind(&cells[0])) {
        let (first, other) = (cells[0].name(), other.name());
        return Err(format!("{first} and {other} have recipes for different kinds of data").into());
    }
    Ok(cells)
}

/// Writes `changes` over `table`, key by key.
pub(super) fn merge(table: &mut Table, changes: Table) {
    for (key, change) in changes {
        match (table.get_mut(&key), change) {
            (Some(Value::Table(held)), Value::Table(changes)) => merge(held, changes),
            (_, change) => drop(table.insert(key, change)),
        }
    }
}
