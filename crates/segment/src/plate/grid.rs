//! Finding the discs near a place in a time that does not grow with their number.

use super::{Disc, Dish};

const SIDE: usize = 128;

/// Discs on a dish, listed in each square that they reach into.
pub(super) struct Grid {
    dish: Dish,
    squares: Vec<Vec<usize>>,
    pub discs: Vec<Disc>,
}

impl Grid {
    pub fn new(dish: &Dish) -> Self {
        Self { dish: *dish, squares: vec![Vec::new(); SIDE * SIDE], discs: Vec::new() }
    }

    fn squares(&self, Disc { x, y, radius }: Disc) -> impl Iterator<Item = usize> + use<> {
        let index =
            |at: f64| (((at / self.dish.radius + 1.0) * SIDE as f64 / 2.0) as usize).min(SIDE - 1);
        let [cols, rows] =
            [x - self.dish.x, y - self.dish.y].map(|at| index(at - radius)..=index(at + radius));
        rows.flat_map(move |row| cols.clone().map(move |col| row * SIDE + col))
    }

    /// Adds a disc, which is near all that lies within `reach` times its radius.
    pub fn push(&mut self, disc: Disc, reach: f64) {
        for square in self.squares(Disc { radius: reach * disc.radius, ..disc }) {
            self.squares[square].push(self.discs.len());
        }
        self.discs.push(disc);
    }

    /// Every disc near this one with its index, perhaps several times, and some that are further.
    pub fn near(&self, disc: Disc) -> impl Iterator<Item = (usize, Disc)> {
        let indices = self.squares(disc).flat_map(|square| &self.squares[square]);
        indices.map(|&index| (index, self.discs[index]))
    }
}
