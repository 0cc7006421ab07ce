//! Memory that is fetched in the shadow of a matrix product.
//!
//! A product does much arithmetic for what it reads. So while it runs, it brings in what the next
//! block, or the transforms after it, will need.

use std::cell::Cell;

use crate::memory::LINE;
use crate::pointer::Ptr;

/// Runs of memory, to be fetched in equal instalments.
#[derive(Default)]
pub(crate) struct Prefetch {
    /// The start of each run, and its cache lines.
    runs: Vec<(Ptr, usize)>,
    lines_per_instalment: usize,
    /// The next run, and the next line of it.
    next: Cell<(usize, usize)>,
}

impl Prefetch {
    /// Spreads `runs`, each a start and a number of floats, over this many `instalments`.
    pub fn new(mut runs: Vec<(Ptr, usize)>, instalments: usize) -> Self {
        runs.iter_mut().for_each(|(_, len)| *len = len.div_ceil(LINE));
        let lines: usize = runs.iter().map(|(_, lines)| lines).sum();
        Self { runs, lines_per_instalment: lines.div_ceil(instalments), next: Cell::default() }
    }

    #[inline(always)]
    pub fn instalment(&self) {
        let ((mut run, mut line), mut due) = (self.next.get(), self.lines_per_instalment);
        while due > 0
            && let Some(&(start, lines)) = self.runs.get(run)
        {
            let end = lines.min(line + due);
            (line..end).for_each(|line| start.add(line * LINE).prefetch());
            due -= end - line;
            (run, line) = if end == lines { (run + 1, 0) } else { (run, end) };
        }
        self.next.set((run, line));
    }
}
