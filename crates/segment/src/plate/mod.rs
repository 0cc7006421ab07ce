//! The dish and the colonies in a photo of an agar plate.
//!
//! [`find_dishes`] needs no training. Colonies are read from a network's maps of the dish at
//! several scales; [`maps`] says what those hold, and `bactolens-models` has the network.
//!
//! ```
//! use bactolens_segment::plate::find_dishes;
//! use ndarray::Array2;
//!
//! let inside = |row: usize, col: usize| (row as f64 - 150.0).hypot(col as f64 - 220.0) < 120.0;
//! let photo = Array2::from_shape_fn((300, 400), |(row, col)| 30 + 90 * u8::from(inside(row, col)));
//! let dish = find_dishes(&[photo.into()])[0];
//! assert!((dish.x - 220.0).abs() < 1.0 && (dish.radius - 120.0).abs() < 1.0);
//! ```

mod dish;
mod edges;
mod grid;
pub mod maps;
mod outline;
mod rings;
mod spots;

use bactolens_core::Labels;
use ndarray::Array2;
use rayon::prelude::*;

pub use self::dish::{Dish, find_dishes};
use self::grid::Grid;
use self::maps::{GROWTH, Level};

/// The share of the dish's radius within which growth is measured, clear of the wall.
const AGAR: f64 = 0.88;
/// A plate is confluent if growth covers this share of the agar, or if this share is growth that
/// belongs to no colony.
const MOST_COVERED: f64 = 0.5;
const MOST_UNCOUNTED: f64 = 0.06;

/// A circle, in pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Disc {
    /// The column of its centre.
    pub x: f64,
    /// The row of its centre.
    pub y: f64,
    /// Its radius.
    pub radius: f64,
}

impl Disc {
    /// How far a place is from its centre.
    pub fn distance(&self, x: f64, y: f64) -> f64 {
        ((x - self.x).powi(2) + (y - self.y).powi(2)).sqrt()
    }
}

/// One colony. Places and lengths are in pixels of the photo.
#[derive(Clone, Debug, PartialEq)]
pub struct Colony {
    /// The column of its centre.
    pub x: f64,
    /// The row of its centre.
    pub y: f64,
    /// Its mean radius, as if no other were in its way.
    pub radius: f64,
    /// The area within its outline.
    pub area: f64,
    /// From 0 to 1: how plainly it is a colony.
    pub score: f64,
    /// Whether part of its outline is a border with another.
    pub touching: bool,
    /// The corners `[x, y]` of its outline.
    pub outline: Vec<[f64; 2]>,
}

/// All that was found in one photo.
#[derive(Clone, Debug, PartialEq)]
pub struct Plate {
    /// The photo's rows and columns.
    pub size: (usize, usize),
    /// The dish.
    pub dish: Dish,
    /// From top to bottom. Tables and label images number them from 1.
    pub colonies: Vec<Colony>,
    /// The share of the agar that growth covers.
    pub coverage: f64,
    /// Whether colonies have run together, so that the count is too low.
    pub confluent: bool,
}

impl Plate {
    /// Reads the colonies of at least this score from `levels`, which go from fine to coarse.
    pub fn read(size: (usize, usize), dish: Dish, levels: &[Level], least_score: f64) -> Self {
        let in_photo = |x: f64, y: f64| x.min(y) > -0.5 && x < size.1 as f64 && y < size.0 as f64;
        let mut spots = spots::spots(levels, &dish, least_score);
        spots.retain(|spot| in_photo(spot.disc.x, spot.disc.y));
        spots.sort_by(|a, b| a.disc.y.total_cmp(&b.disc.y));
        let mut grid = Grid::new(&dish);
        spots.iter().for_each(|spot| grid.push(spot.disc, outline::REACH));
        let colony = |(index, spot): (usize, &spots::Spot)| {
            outline::colony(index, spot.score, &grid, &levels[spot.level])
        };
        let colonies: Vec<Colony> = spots.par_iter().enumerate().map(colony).collect();

        // The coarsest level but one sees far enough to tell a lawn from agar.
        let (mut agar, mut uncounted) = (0.0_f64, 0.0);
        if let Some(level) = levels.get(levels.len().saturating_sub(2)) {
            for ((row, col), &odds) in level.map(GROWTH).indexed_iter() {
                let [x, y] = level.place(col as f64, row as f64);
                if dish.distance(x, y) < AGAR && in_photo(x, y) {
                    let holds = |(_, disc): (_, Disc)| {
                        disc.distance(x, y) < outline::REACH * disc.radius + level.cell
                    };
                    let is_counted = || grid.near(Disc { x, y, radius: level.cell }).any(holds);
                    agar += level.cell.powi(2);
                    uncounted += level.cell.powi(2) * f64::from(odds > 0.0 && !is_counted());
                }
            }
        }
        let counted =
            colonies.iter().filter(|it| dish.distance(it.x, it.y) < AGAR).map(|it| it.area);
        let coverage = ((counted.sum::<f64>() + uncounted) / agar.max(1.0)).min(1.0);
        let confluent = coverage > MOST_COVERED || uncounted > MOST_UNCOUNTED * agar;
        Self { size, dish, colonies, coverage, confluent }
    }

    /// Each colony's number inside its outline. A small colony lies on top of a large one.
    pub fn labels(&self) -> Labels {
        let mut labels = Array2::zeros(self.size);
        let mut numbered: Vec<_> = (1..).zip(&self.colonies).collect();
        numbered.sort_by(|a, b| b.1.area.total_cmp(&a.1.area));
        numbered.iter().for_each(|(number, colony)| outline::fill(&mut labels, colony, *number));
        Labels(labels)
    }
}
