//! Disjoint sets of numbered items.

/// A union-find forest in which a set's root is its lowest item.
pub(crate) struct Sets(Vec<usize>);

impl Sets {
    pub fn new(items: usize) -> Self {
        Self((0..items).collect())
    }

    pub fn root(&mut self, mut item: usize) -> usize {
        while self.0[item] != item {
            self.0[item] = self.0[self.0[item]];
            item = self.0[item];
        }
        item
    }

    /// Joins two items' sets and returns the root that is one no longer, if they were apart.
    pub fn join(&mut self, a: usize, b: usize) -> Option<usize> {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a.max(b)] = a.min(b);
        (a != b).then_some(a.max(b))
    }
}
